//! The cards that concern some files: the per-tool hooks' question.
//!
//! It writes nothing, and does not take the project's lock. The table names the candidates, and a
//! `stat` of each shows whether it has changed. Only a folder that cards came into since the last
//! survey is listed, so without an index all of them are.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;

use crumbtrail_model::card::Card;
use crumbtrail_model::doc::Doc;
use crumbtrail_model::note::{About, Note, Reach, Site};
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;

use super::filing::Entry;
use super::table::{Filing, Lookup, Table};
use super::{Whereabouts, stamp_of};
use crate::Project;
use crate::disk::Stamp;
use crate::store::{Index, Place, Shelf};

/// A card that is in force, and a file or folder that it may concern.
#[derive(Clone, Debug)]
pub struct Near {
    pub place: Place,
    pub path: String,
    entry: Entry,
}

impl Near {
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

    /// Where the last survey found the code.
    pub fn surveyed(&self) -> &Whereabouts {
        &self.entry.now
    }

    /// Whether the card is on one file, and not on a folder or pattern that takes this one in.
    pub fn is_on_file(&self) -> bool {
        let sites = [&self.about().site, &self.surveyed().site];
        sites
            .iter()
            .any(|site| site.reach == Reach::Exact && site.path == self.path)
    }

    pub fn read(&self, project: &Project) -> Option<(Card, Note)> {
        let doc = Doc::from_bytes(&project.read_record(&self.place).ok()??);
        Some((Card::read(&doc), Note::read(self.place.kind, &doc)?))
    }
}

/// The cards met so far, by place.
#[derive(Default)]
struct Candidates {
    entries: BTreeMap<Place, Entry>,
    /// By decisions that the table has not seen.
    superseded: HashSet<String>,
}

impl Candidates {
    fn add(&mut self, project: &Project, place: Place, file: Stamp, filed: Option<&Filing>) {
        let stamp = Some(Stamp::of_content(file.size, file.modified()));
        let known = filed.and_then(Entry::of);
        let entry = match filed.is_some_and(|filed| filed.stamp == stamp) {
            true => known,
            false => self.reread(project, &place, known),
        };
        self.entries.extend(entry.map(|entry| (place, entry)));
    }

    fn reread(&mut self, project: &Project, place: &Place, known: Option<Entry>) -> Option<Entry> {
        let bytes = project.read_record(place).ok()??;
        let hash = text::digest(&bytes);
        if known.as_ref().is_some_and(|known| known.hash == hash) {
            return known;
        }
        let doc = Doc::from_bytes(&bytes);
        let card = Card::read(&doc);
        if place.kind == Kind::Decision {
            self.superseded.extend(card.supersedes.iter().cloned());
        }
        let note = Note::read(place.kind, &doc)?;
        let mut entry = Entry::new(&hash, &note.digest(place.kind, &card), note.about(&card));
        let known = known.filter(|known| known.about.site == note.site);
        let is_own = (known.as_ref()).is_some_and(|k| !k.foreign && k.words == entry.words);
        entry.foreign = place.shelf == Shelf::Shared && !is_own;
        entry.now = known.map_or(entry.now, |known| known.now);
        Some(entry)
    }
}

impl Project {
    /// Each card once, with the first of `paths` that it concerns.
    pub(crate) fn notes_near(&self, paths: &[String]) -> Vec<Near> {
        let Candidates {
            entries,
            superseded,
        } = self.candidates(paths);
        let (now, mut ids) = (self.now(), HashSet::new());
        let near = entries.into_iter().filter_map(|(place, entry)| {
            let concerned = |site: &Site| paths.iter().find(|path| site.covers(path));
            let path = concerned(&entry.now.site).or_else(|| concerned(&entry.about.site))?;
            let is_over = entry.about.is_expired(now)
                || (place.kind == Kind::Decision && superseded.contains(place.id()));
            (!is_over && ids.insert((place.kind, place.id().to_owned()))).then(|| Near {
                path: path.clone(),
                place,
                entry,
            })
        });
        near.collect()
    }

    fn candidates(&self, paths: &[String]) -> Candidates {
        let mut candidates = Candidates::default();
        let folders = match paths {
            [] => Vec::new(),
            _ => self.card_folders(),
        };
        if folders.is_empty() {
            return candidates;
        }
        let keys = paths.iter().flat_map(|path| Site::keys_of(path));
        let keys: BTreeSet<_> = keys.collect();
        let index = Index::open(&self.data, false);
        let Lookup { matches, behind } = Table::new(self, &index).look_up(&keys, &folders);
        for (place, filing) in &matches {
            if let Ok(file) = fs::symlink_metadata(self.path_of(place)) {
                candidates.add(self, place.clone(), Stamp::of(&file), Some(filing));
            }
        }
        for (folder, filed) in behind {
            let files = self.shelf(folder.shelf).list(folder.kind, false);
            for (place, file) in files.unwrap_or_default() {
                let stamp = Some(Stamp::of_content(file.size, file.modified()));
                let is_filed = filed.get(&place).is_some_and(|filed| filed.stamp == stamp);
                if !is_filed && !matches.contains_key(&place) && !self.is_late() {
                    candidates.add(self, place, file, None);
                }
            }
        }
        candidates
    }

    /// Hands `take` each card with the whereabouts of its code, until it returns `false`. A card
    /// whose code is known to be in another file is left out. Cards of one file should be adjacent.
    pub(crate) fn follow_near<'n>(
        &self,
        cards: &'n [Near],
        mut take: impl FnMut(&'n Near, Whereabouts) -> bool,
    ) {
        for cards in cards.chunk_by(|a, b| a.path == b.path) {
            let path = &cards[0].path;
            let stamp = stamp_of(self, path);
            let (code, text) = (std::cell::OnceCell::new(), std::cell::OnceCell::new());
            for near in cards {
                let (written, surveyed) = (&near.about().site, near.surveyed());
                let now = if !near.is_on_file() {
                    Whereabouts::unchecked(written)
                } else if surveyed.site.path == *path && near.entry.has_seen(path, &stamp) {
                    surveyed.clone()
                } else if let Some((_, note)) = near.read(self) {
                    let code = code.get_or_init(|| self.code(path));
                    Whereabouts::in_file(&note, code, text.get_or_init(|| code.text(path)).as_ref())
                } else {
                    continue;
                };
                let is_elsewhere = now.is_missing() && surveyed.site.path != *path;
                if !is_elsewhere && !take(near, now) {
                    return;
                }
            }
        }
    }
}
