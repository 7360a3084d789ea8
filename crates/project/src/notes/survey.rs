//! Works out where the code of every card is now, and files that in the table.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use crumbtrail_anchor::Anchor;
use crumbtrail_model::doc::Doc;
use crumbtrail_model::note::{About, KINDS, Note, Reach};
use crumbtrail_model::record::Summary;

use super::filing::{self, Entry, FOLDERS, NOWHERE};
use super::table::{Filing, Slot, Table};
use super::tree::{Tree, in_time};
use super::{Whereabouts, anchor_of};
use crate::store::{Place, Record, Store};
use crate::{Project, Result, disk};

/// How long a hook spends on a survey. The next one goes on from there.
const IN_A_HOOK: Duration = Duration::from_secs(1);

/// A card about code, and where that code is.
#[derive(Clone, Debug)]
pub struct Placed {
    pub record: Record,
    pub superseded: bool,
    entry: Entry,
}

impl Placed {
    /// A card that is on no shelf, such as one from git's history, judged by the file that it names.
    pub fn of_file(project: &Project, place: &Place, doc: &Doc) -> Option<Self> {
        let (note, summary) = (
            Note::read(place.kind, doc)?,
            Summary::of(place.kind, place.id(), doc),
        );
        let mut entry = Entry::new("", &summary.digest, summary.about.clone()?);
        if note.site.reach == Reach::Exact {
            let code = project.code(&note.site.path);
            entry.now = Whereabouts::in_file(&note, &code, code.text(&note.site.path).as_ref());
        }
        let record = Record {
            place: place.clone(),
            hash: String::new(),
            size: 0,
            modified: project.now(),
            summary,
        };
        let superseded = false;
        Some(Self {
            record,
            superseded,
            entry,
        })
    }

    pub fn about(&self) -> &About {
        &self.entry.about
    }

    pub fn now(&self) -> &Whereabouts {
        &self.entry.now
    }

    pub fn is_foreign(&self) -> bool {
        self.entry.foreign
    }

    fn note(&self, store: &Store) -> Option<Note> {
        let place = &self.record.place;
        Note::read(place.kind, &store.doc(place).ok()?)
    }
}

impl Project {
    /// Opens the store, with every card about code that is not archived.
    pub(crate) fn survey(&self, to_write: bool) -> Result<(Store<'_>, Vec<Placed>)> {
        let store = match to_write {
            true => Store::write(self)?,
            false => Store::read(self)?,
        };
        // Before the folders are listed, so that a later change cannot hide behind their stamps.
        let mut new: HashMap<_, _> = self.stamp_folders().collect();
        let table = Table::of(self);
        let old = table.all();
        let deadline = self.deadline.map(|end| end.min(Instant::now() + IN_A_HOOK));

        let mut all = store.placed_as_filed(&old);
        store.follow(&mut all, deadline);
        store.search(&mut all, deadline);

        let cards = KINDS.into_iter().flat_map(|kind| store.records(kind));
        for record in cards.filter(|record| !record.place.archived) {
            new.insert(filing::slot_of(&record.place), self.filing(record));
        }
        for placed in &all {
            let filing = new
                .entry(filing::slot_of(&placed.record.place))
                .or_default();
            filing.entry = serde_json::to_string(&placed.entry).unwrap_or_default();
            if !placed.superseded {
                filing.keys = [placed.about().site.key(), placed.now().site.key()].into();
            }
        }
        if old != new && store.journal.writable {
            table.replace(&new);
        }
        Ok((store, all))
    }

    /// Brings the table up to date for the per-tool hooks. They work without, only more slowly.
    pub(crate) fn refile_notes(&self) -> Vec<Placed> {
        // A sweep cannot be cut short, and must not cost a late hook the answer that it has ready.
        let is_late = self.deadline.is_some_and(|end| in_time(end).is_none());
        let survey = (!is_late && !self.card_folders().is_empty()).then(|| self.survey(false).ok());
        survey.flatten().map_or(Vec::new(), |(_, placed)| placed)
    }

    /// As [`Project::refile_notes`], but only if cards have come or gone.
    pub(crate) fn refile_notes_if_behind(&self) {
        let folders = self.card_folders();
        if folders.is_empty() {
            return;
        }
        let filed = Table::of(self).under(&[FOLDERS.into()].into());
        if folders.iter().any(|folder| folder.is_behind(&filed)) {
            self.refile_notes();
        }
    }

    fn stamp_folders(&self) -> impl Iterator<Item = (Slot, Filing)> {
        self.card_folders().into_iter().map(|folder| {
            // A short wait after a write spares every hook that follows a listing of the folder.
            let stamp = match filing::unsettled_for(disk::changed(&folder.metadata), self.now()) {
                Some(wait) if wait > Duration::from_millis(50) => String::new(),
                wait => {
                    std::thread::sleep(wait.unwrap_or_default());
                    disk::stamp(&folder.metadata)
                }
            };
            let filing = Filing {
                keys: [FOLDERS.to_owned()].into(),
                stamp,
                entry: String::new(),
            };
            (folder.slot(), filing)
        })
    }

    fn filing(&self, record: &Record) -> Filing {
        Filing {
            keys: [NOWHERE.to_owned()].into(),
            stamp: match filing::unsettled_for(record.modified, self.now()) {
                Some(_) => String::new(),
                None => filing::card_stamp(record.size, record.modified),
            },
            entry: String::new(),
        }
    }
}

impl Store<'_> {
    /// The cards about code, with what was known of it if their files are still the same.
    fn placed_as_filed(&self, filed: &HashMap<Slot, Filing>) -> Vec<Placed> {
        let cards = || KINDS.into_iter().flat_map(|kind| self.records(kind));
        let superseded: HashSet<_> = cards()
            .flat_map(|card| {
                card.summary
                    .links
                    .iter()
                    .map(|id| (card.place.kind, id.as_str()))
            })
            .collect();
        let place = |record: &Record| {
            let about = record.summary.about.clone()?;
            let known = filed.get(&filing::slot_of(&record.place));
            let known = known.and_then(|known| serde_json::from_str::<Entry>(&known.entry).ok());
            let mut entry = (known.filter(|known| known.hash == record.hash))
                .unwrap_or_else(|| Entry::new(&record.hash, &record.summary.digest, about));
            entry.foreign = self.is_foreign(record);
            Some(Placed {
                superseded: superseded.contains(&(record.place.kind, record.id())),
                record: record.clone(),
                entry,
            })
        };
        let current = cards().filter(|record| !record.place.archived);
        current.filter_map(place).collect()
    }

    /// Looks again wherever a file has changed: where a card says, then where its code last was.
    fn follow(&self, all: &mut [Placed], deadline: Option<Instant>) {
        let project = self.project;
        let mut stamps = HashMap::new();
        let mut stamp = |path: &str| {
            let known = stamps.entry(path.to_owned());
            (known.or_insert_with(|| filing::settled_stamp_of(project, path))).clone()
        };
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for placed in all.iter_mut() {
            let Entry { about, basis, .. } = &placed.entry;
            let holds = |(path, seen): &(String, String)| !seen.is_empty() && stamp(path) == *seen;
            if about.site.reach != Reach::Glob && (basis.is_empty() || !basis.iter().all(holds)) {
                by_file
                    .entry(about.site.path.clone())
                    .or_default()
                    .push(placed);
            }
        }
        for (written, cards) in by_file {
            // Hooks name a file by its real path, so a card on a link is filed under that.
            let path = project.relative(&project.root.join(Path::new(&written)));
            let path = path.filter(|_| !written.ends_with('/'));
            let path = path.unwrap_or_else(|| written.clone());
            let basis = vec![(written.clone(), stamp(&written))];
            let code = project.code(&path);
            let text = code.text(&path);
            for placed in cards {
                if deadline.is_some_and(|deadline| in_time(deadline).is_none()) {
                    return;
                }
                let Some(note) = placed.note(self) else {
                    continue;
                };
                let (entry, mut now) = (
                    &mut placed.entry,
                    Whereabouts::in_file(&note, &code, text.as_ref()),
                );
                entry.basis.clone_from(&basis);
                let last = &entry.now.site.path;
                if !now.is_missing() {
                    now.site.path.clone_from(&path);
                } else if *last != written {
                    entry.basis.push((last.clone(), stamp(last)));
                    let code = project.code(last);
                    now = Whereabouts::in_file(&note, &code, code.text(last).as_ref());
                }
                (entry.now, entry.searched) = (now, None);
            }
        }
    }

    /// Looks through the project for missing code, unless nothing has changed since the last time.
    fn search(&self, all: &mut [Placed], deadline: Option<Instant>) -> Option<()> {
        let is_lost = |placed: &&mut Placed| placed.now().is_missing() && !placed.superseded;
        let with_anchor = |placed: &Placed| anchor_of(&placed.note(self)?)?.ok();
        let mut lost: Vec<(Anchor, &mut Placed)> = (all.iter_mut().filter(is_lost))
            .filter_map(|placed| Some((with_anchor(placed)?, placed)))
            .collect();
        lost.first()?;
        let tree = Tree::list(self.project, deadline)?;
        lost.retain(|(_, placed)| placed.entry.searched.as_ref() != Some(&tree.state));
        // What went missing long ago must not use up the time of what has just moved.
        lost.sort_by_key(|(_, placed)| placed.entry.searched.is_some());
        let anchors: Vec<_> = lost.iter().map(|(anchor, _)| anchor).collect();
        let suspects = tree.suspects(&anchors)?;
        for ((anchor, placed), suspects) in lost.into_iter().zip(suspects) {
            let (entry, written) = (&mut placed.entry, placed.record.summary.about.as_ref()?);
            let from = &written.site.path;
            let outcome = tree.offer(&suspects, from, |files| anchor.relocate(from, files))?;
            let found = Whereabouts::of(&written.site, outcome);
            if !found.is_missing() {
                // Not yet seen under a stamp, so the next survey confirms it.
                entry.basis.push((found.site.path.clone(), String::new()));
                entry.now = found;
                continue;
            }
            let in_own_file = |place: &String| place.starts_with(&format!("{from}:"));
            entry.now.candidates.retain(in_own_file);
            entry.now.candidates.extend(found.candidates);
            entry.searched = Some(tree.state.clone());
        }
        Some(())
    }
}
