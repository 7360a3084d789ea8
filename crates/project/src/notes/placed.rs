//! Works out where the code of cards is now.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use crumbtrail_anchor::Anchor;
use crumbtrail_model::doc::Doc;
use crumbtrail_model::note::{About, Note, Reach};
use crumbtrail_model::record::Summary;

use super::filing::{Entry, Stamps};
use super::tree::{Tree, in_time};
use super::{Whereabouts, anchor_of};
use crate::Project;
use crate::store::{Place, Record, Store};

/// A card about code, and where that code is.
#[derive(Clone, Debug)]
pub struct Placed {
    pub record: Record,
    pub superseded: bool,
    pub(super) entry: Entry,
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

impl Store<'_> {
    /// A card that has just been written, if it is about code.
    pub(crate) fn placed_anew(&self, record: &Record) -> Option<Placed> {
        let mut entry = Entry::new(
            &record.hash,
            &record.summary.digest,
            record.summary.about.clone()?,
        );
        entry.foreign = self.is_foreign(record);
        let mut placed = Placed {
            record: record.clone(),
            superseded: false,
            entry,
        };
        let stamps = &mut Stamps::new(self.project);
        self.follow(std::slice::from_mut(&mut placed), stamps, None)?;
        Some(placed)
    }

    /// Looks again wherever a file has changed: where a card says, then where its code last was.
    /// `None`, here and below, if time ran out.
    pub(super) fn follow(
        &self,
        all: &mut [Placed],
        stamps: &mut Stamps,
        deadline: Option<Instant>,
    ) -> Option<()> {
        let project = self.project;
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for placed in all.iter_mut() {
            if !stamps.bear_out(&placed.entry) {
                by_file
                    .entry(placed.about().site.path.clone())
                    .or_default()
                    .push(placed);
            }
        }
        for (written, cards) in by_file {
            // Hooks name a file by its real path, so a card on a link is filed under that.
            let path = project.relative(&project.root.join(Path::new(&written)));
            let path = path.filter(|_| !written.ends_with('/'));
            let path = path.unwrap_or_else(|| written.clone());
            let basis = vec![(written.clone(), stamps.of(&written).to_owned())];
            let code = project.code(&path);
            let text = code.text(&path);
            for placed in cards {
                deadline.map_or(Some(()), in_time)?;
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
                    entry.basis.push((last.clone(), stamps.of(last).to_owned()));
                    let code = project.code(last);
                    now = Whereabouts::in_file(&note, &code, code.text(last).as_ref());
                }
                (entry.now, entry.searched) = (now, None);
            }
        }
        Some(())
    }

    /// Looks through the project for missing code, unless nothing has changed since the last time.
    pub(super) fn search(&self, all: &mut [Placed], deadline: Option<Instant>) -> Option<()> {
        let is_lost = |placed: &&mut Placed| placed.now().is_missing() && !placed.superseded;
        let with_anchor = |placed: &Placed| anchor_of(&placed.note(self)?)?.ok();
        let mut lost: Vec<(Anchor, &mut Placed)> = (all.iter_mut().filter(is_lost))
            .filter_map(|placed| Some((with_anchor(placed)?, placed)))
            .collect();
        if lost.is_empty() {
            return Some(());
        }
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
