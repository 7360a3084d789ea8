//! The cards that concern some files: the per-tool hooks' question.
//!
//! It writes nothing, and does not take the project's lock. The table names the candidates, and a
//! `stat` of each shows whether it has changed. Only a folder that cards came into since the last
//! update is listed, so without an index all of them are.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;

use crumbtrail_core::stamp::Stamp;
use crumbtrail_core::{Index, Journal, Record, Superseded};
use crumbtrail_core::{Place, Project, Shelf, ShelfFolder};
use crumbtrail_model::note::{About, Note, Reach, Site, is_within};
use crumbtrail_model::{Card, Doc, text};

use super::entry::{CachedNote, stamp_of};
use super::folders::card_folders;
use super::table::{Lookup, Row, Rows, Table};
use crate::code::{Location, code_at};

/// A card that is in force, and a file or folder that it may concern.
#[derive(Clone, Debug)]
pub struct NoteMatch {
    pub place: Place,
    pub path: String,
    entry: CachedNote,
    /// Set if only this shelf, of another worktree, has the card.
    far: Option<ShelfFolder>,
}

impl NoteMatch {
    pub fn about(&self) -> &About {
        &self.entry.about
    }

    /// Changes with what the card says.
    pub fn words(&self) -> &str {
        &self.entry.words
    }

    pub fn is_foreign(&self) -> bool {
        self.entry.foreign
    }

    /// Where the last update found the code.
    pub fn cached(&self) -> &Location {
        &self.entry.now
    }

    /// Whether the card is on one file, and not on a folder or pattern that takes this one in.
    pub fn is_on_file(&self) -> bool {
        let sites = [&self.about().site, &self.cached().site];
        sites
            .iter()
            .any(|site| site.reach == Reach::Exact && site.path == self.path)
    }

    pub fn read(&self, project: &Project) -> Option<(Card, Note)> {
        let shelf = self
            .far
            .clone()
            .unwrap_or_else(|| project.shelf(self.place.shelf));
        let doc = Doc::from_bytes(&shelf.read(&self.place).ok()??);
        Some((Card::read(&doc), Note::read(self.place.kind, &doc)?))
    }
}

/// The cards met so far, by place.
#[derive(Default)]
struct Candidates {
    entries: BTreeMap<Place, CachedNote>,
    /// The cards that had to be read again. The cache does not know what they supersede.
    reread: Vec<Record>,
    far: BTreeMap<Place, ShelfFolder>,
}

impl Candidates {
    fn add(&mut self, project: &Project, place: Place, file: Stamp, row: Option<&Row>) {
        let known = row.and_then(CachedNote::of);
        let entry = if row.is_some_and(|row| row.stamp == Some(file)) {
            known
        } else {
            self.reread(project, &place, known)
        };
        self.entries.extend(entry.map(|entry| (place, entry)));
    }

    /// Adds the user's own cards that another worktree has and this one does not have yet.
    fn add_far(&mut self, project: &Project, found: Vec<(String, Rows)>) -> Option<()> {
        found.first()?;
        let (worktrees, here) = (
            project.worktree.as_ref()?.all(),
            project.shelf(Shelf::Shared),
        );
        let journal = Journal::open(&project.data, false, project.now()).ok()?;
        for (id, rows) in found {
            let Some(there) = worktrees.iter().find(|worktree| worktree.id() == id) else {
                continue;
            };
            let shelf = ShelfFolder::shared(&there.root, &id, there.branch());
            for (place, row) in rows {
                let holds = |it: &CachedNote| {
                    let file = shelf.read(&place).ok().flatten();
                    !it.foreign
                        && file.is_some_and(|bytes| text::digest(bytes) == it.hash)
                        && journal.holds_on(&here, &place, &it.hash)
                };
                if let Some(far) = CachedNote::of(&row).filter(holds) {
                    // Where its code is there says nothing of where it is here.
                    let entry = CachedNote {
                        foreign: false,
                        ..CachedNote::new(&far.hash, &far.words, far.about)
                    };
                    self.entries.entry(place.clone()).or_insert(entry);
                    self.far.insert(place, shelf.clone());
                }
            }
        }
        Some(())
    }

    fn reread(
        &mut self,
        project: &Project,
        place: &Place,
        known: Option<CachedNote>,
    ) -> Option<CachedNote> {
        let bytes = project.read_record(place).ok()??;
        if (known.as_ref()).is_some_and(|known| known.hash == text::digest(&bytes)) {
            return known;
        }
        let record = Record::from_bytes(place.clone(), &bytes, project.now());
        self.reread.push(record.clone());
        let mut entry =
            CachedNote::new(&record.hash, &record.summary.digest, record.summary.about?);
        let known = known.filter(|known| known.about.site == entry.about.site);
        let is_own = (known.as_ref()).is_some_and(|k| !k.foreign && k.words == entry.words);
        entry.foreign = place.shelf == Shelf::Shared && !is_own;
        entry.now = known.map_or(entry.now, |known| known.now);
        Some(entry)
    }
}

/// Each card once, with the first of `paths` that it concerns.
pub fn notes_on(project: &Project, paths: &[String]) -> Vec<NoteMatch> {
    let Candidates {
        entries,
        reread,
        mut far,
    } = find_candidates(project, paths);
    let superseded = Superseded::by_any_of(&reread);
    let (now, mut ids) = (project.now(), HashSet::new());
    let matched = entries.into_iter().filter_map(|(place, entry)| {
        let concerned = |site: &Site| paths.iter().find(|path| site.covers(path));
        let path = concerned(&entry.now.site).or_else(|| concerned(&entry.about.site))?;
        let is_over = entry.about.is_expired(now) || superseded.contains(&place);
        (!is_over && ids.insert((place.kind, place.id().to_owned()))).then(|| NoteMatch {
            path: path.clone(),
            far: far.remove(&place),
            place,
            entry,
        })
    });
    matched.collect()
}

/// The files and folders with cards that the last update saw at or below any of `paths`.
pub fn annotated_below(project: &Project, paths: &[String]) -> BTreeSet<String> {
    if paths.is_empty() || card_folders(project).is_empty() {
        return BTreeSet::new();
    }
    let index = Index::open(&project.data, false);
    let table = Table::new(project, &index);
    let below = |path: &String| {
        let rows = table.below(path);
        let seen = rows.values().filter_map(CachedNote::of).map(|it| it.now);
        seen.filter(|now| !now.is_missing() && now.site.reach != Reach::Glob)
            .map(|now| now.site.stem().to_owned())
            .filter(|site| is_within(site, path))
            .collect::<Vec<_>>()
    };
    paths.iter().flat_map(below).collect()
}

fn find_candidates(project: &Project, paths: &[String]) -> Candidates {
    let mut candidates = Candidates::default();
    if paths.is_empty() {
        return candidates;
    }
    let folders = card_folders(project);
    let has_siblings =
        (project.worktree.as_ref()).is_some_and(|it| it.common.join("worktrees").is_dir());
    if folders.is_empty() && !has_siblings {
        return candidates;
    }
    let keys = paths.iter().flat_map(|path| Site::keys_of(path));
    let keys: BTreeSet<_> = keys.collect();
    let index = Index::open(&project.data, false);
    let table = Table::new(project, &index);
    if has_siblings {
        candidates.add_far(project, table.look_elsewhere(&keys));
    }
    let Lookup { matches, behind } = table.look_up(&keys, &folders);
    for (place, row) in &matches {
        if let Ok(file) = fs::symlink_metadata(project.path_of(place)) {
            candidates.add(project, place.clone(), Stamp::of(&file), Some(row));
        }
    }
    for (folder, rows) in behind {
        let files = project
            .shelf(folder.shelf)
            .list(folder.kind, false)
            .map(|it| it.records);
        for (place, file) in files.unwrap_or_default() {
            let is_cached = rows
                .get(&place)
                .is_some_and(|rows| rows.stamp == Some(file));
            if !is_cached && !matches.contains_key(&place) && !project.is_late() {
                candidates.add(project, place, file, None);
            }
        }
    }
    candidates
}

/// Hands `take` each card with the location of its code, until it returns `false`. A card
/// whose code is known to be in another file is left out. Cards of one file should be adjacent.
pub fn locate_matches<'n>(
    project: &Project,
    cards: &'n [NoteMatch],
    mut take: impl FnMut(&'n NoteMatch, Location) -> bool,
) {
    for cards in cards.chunk_by(|a, b| a.path == b.path) {
        let path = &cards[0].path;
        let stamp = stamp_of(project, path);
        let (code, text) = (std::cell::OnceCell::new(), std::cell::OnceCell::new());
        for matched in cards {
            let (written, cached) = (&matched.about().site, matched.cached());
            let now = if !matched.is_on_file() {
                Location::unchecked(written)
            } else if cached.site.path == *path && matched.entry.has_seen(path, stamp) {
                cached.clone()
            } else if let Some((_, note)) = matched.read(project) {
                let code = code.get_or_init(|| code_at(project, path));
                Location::in_file(&note, code, text.get_or_init(|| code.text(path)).as_ref())
            } else {
                continue;
            };
            let is_elsewhere = now.is_missing() && cached.site.path != *path;
            if !is_elsewhere && !take(matched, now) {
                return;
            }
        }
    }
}
