//! Works out where the code of cards is now.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use crumbtrail_anchor::Anchor;
use crumbtrail_core::{Place, Project};
use crumbtrail_core::{Record, Store};
use crumbtrail_model::Doc;
use crumbtrail_model::note::{About, Note, Reach, Site};
use crumbtrail_model::summary::Summary;

use super::entry::{CachedNote, Stamps};
use crate::code::{Code, Location, Tree, anchor_of, code_at, in_time, renamed_folder};

/// A card about code, and where that code is.
#[derive(Clone, Debug)]
pub struct LocatedNote {
    pub record: Record,
    pub superseded: bool,
    pub(super) entry: CachedNote,
}

impl LocatedNote {
    /// A card that is on no shelf, such as one from git's history, judged by the file that it names.
    pub fn of_file(project: &Project, place: &Place, doc: &Doc) -> Option<Self> {
        let (note, summary) = (
            Note::read(place.kind, doc)?,
            Summary::of(place.kind, place.id(), doc),
        );
        let mut entry = CachedNote::new("", &summary.digest, summary.about.clone()?);
        if note.site.reach == Reach::Exact {
            let code = code_at(project, &note.site.path);
            entry.now = Location::in_file(&note, &code, code.text(&note.site.path).as_ref());
        }
        let record = Record {
            place: place.clone(),
            hash: String::new(),
            size: 0,
            stamp: None,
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

    pub fn now(&self) -> &Location {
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

/// A card that has just been written, if it is about code.
pub fn locate_new(store: &Store, record: &Record) -> Option<LocatedNote> {
    let mut entry = CachedNote::new(
        &record.hash,
        &record.summary.digest,
        record.summary.about.clone()?,
    );
    entry.foreign = store.is_foreign(record);
    let mut located = LocatedNote {
        record: record.clone(),
        superseded: false,
        entry,
    };
    let stamps = &mut Stamps::new(store.project);
    follow_all(store, std::slice::from_mut(&mut located), stamps, None)?;
    Some(located)
}

/// Looks again wherever a file has changed: where a card says, then where its code last was.
/// `None`, here and below, if time ran out.
pub fn follow_all(
    store: &Store,
    all: &mut [LocatedNote],
    stamps: &mut Stamps,
    deadline: Option<Instant>,
) -> Option<()> {
    let project = store.project;
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for located in all.iter_mut() {
        if !stamps.are_unchanged(&located.entry) {
            by_file
                .entry(located.about().site.path.clone())
                .or_default()
                .push(located);
        }
    }
    for (written, cards) in by_file {
        // Hooks name a file by its real path, so a card on a link is cached under that.
        let path = project.relative(&project.root.join(Path::new(&written)));
        let path = if written.ends_with('/') { None } else { path };
        let path = path.unwrap_or_else(|| written.clone());
        let basis = vec![(written.clone(), stamps.of(&written))];
        let code = code_at(project, &path);
        let text = code.text(&path);
        for located in cards {
            deadline.map_or(Some(()), in_time)?;
            let Some(note) = located.note(store) else {
                continue;
            };
            let (entry, mut now) = (
                &mut located.entry,
                Location::in_file(&note, &code, text.as_ref()),
            );
            entry.basis.clone_from(&basis);
            let last = &entry.now.site.path;
            let is_folder_gone =
                note.site.reach == Reach::Directory && matches!(code, Code::Absent);
            if is_folder_gone {
                entry.basis.push((last.clone(), stamps.of(last)));
                if project.root.join(last).is_dir() {
                    now = entry.now.clone();
                }
            } else if !now.is_missing() {
                now.site.path.clone_from(&path);
            } else if *last != written {
                entry.basis.push((last.clone(), stamps.of(last)));
                let code = code_at(project, last);
                now = Location::in_file(&note, &code, code.text(last).as_ref());
            }
            (entry.now, entry.searched) = (now, None);
        }
    }
    Some(())
}

/// Looks through the project for missing code, unless nothing has changed since the last time.
pub fn search_project(
    store: &Store,
    all: &mut [LocatedNote],
    deadline: Option<Instant>,
) -> Option<()> {
    search_folders(store.project, all, deadline)?;
    let is_lost = |located: &&mut LocatedNote| located.now().is_missing() && !located.superseded;
    let with_anchor = |located: &LocatedNote| anchor_of(&located.note(store)?)?.ok();
    let mut lost: Vec<(Anchor, &mut LocatedNote)> = (all.iter_mut().filter(is_lost))
        .filter_map(|located| Some((with_anchor(located)?, located)))
        .collect();
    if lost.is_empty() {
        return Some(());
    }
    let tree = Tree::list(store.project, deadline)?;
    lost.retain(|(_, located)| located.entry.searched.as_ref() != Some(&tree.state));
    // What went missing long ago must not use up the time of what has just moved.
    lost.sort_by_key(|(_, located)| located.entry.searched.is_some());
    let anchors: Vec<_> = lost.iter().map(|(anchor, _)| anchor).collect();
    let suspects = tree.suspects(&anchors)?;
    for ((anchor, located), suspects) in lost.into_iter().zip(suspects) {
        let (entry, written) = (&mut located.entry, located.record.summary.about.as_ref()?);
        let from = &written.site.path;
        let outcome = tree.offer(&suspects, from, |files| anchor.relocate(from, files))?;
        let found = Location::of(&written.site, outcome);
        if !found.is_missing() {
            // Not yet seen under a stamp, so the next update confirms it.
            entry.basis.push((found.site.path.clone(), None));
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

fn search_folders(
    project: &Project,
    all: &mut [LocatedNote],
    deadline: Option<Instant>,
) -> Option<()> {
    let is_lost = |located: &&mut LocatedNote| {
        let Location { site, trouble, .. } = located.now();
        site.reach == Reach::Directory && trouble.is_some() && !located.superseded
    };
    let lost: Vec<_> = all.iter_mut().filter(is_lost).collect();
    if lost.is_empty() {
        return Some(());
    }
    let tree = Tree::list(project, deadline)?;
    for LocatedNote { entry, .. } in lost {
        if entry.searched.replace(tree.state.clone()).as_ref() != Some(&tree.state)
            && let Some(folder) = renamed_folder(project, &tree, entry.about.site.stem())
        {
            entry.now = Location::unchecked(&Site::folder(&folder));
            entry.basis.push((entry.now.site.path.clone(), None));
        }
    }
    Some(())
}
