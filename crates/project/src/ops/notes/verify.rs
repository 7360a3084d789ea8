//! Judging notes against the code, and anchoring them on it anew.

use crumbtrail_model::note::{Note, Reach, Site, is_within};
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;
use serde::Serialize;

use super::{ListedNote, Staleness};
use crate::notes::Placed;
use crate::store::{Store, Undo};
use crate::{Project, Result};

#[derive(Clone, Debug, Default)]
pub struct NoteVerify {
    /// Only the notes at or below this path, or the one with this id.
    pub only: Option<String>,
    /// List, and so update, only the stale and the missing.
    pub stale_only: bool,
    /// Anchor the listed notes on the code as it is now.
    pub update: bool,
}

#[derive(Clone, Debug)]
pub struct NotesVerified {
    /// Of all that were judged, listed or not, before any update.
    pub tally: Tally,
    pub notes: Vec<ListedNote>,
    pub updated: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub verified: usize,
    pub stale: usize,
    pub unknown: usize,
    pub missing: usize,
}

impl Tally {
    pub fn of(all: impl IntoIterator<Item = Staleness>) -> Self {
        let mut tally = Self::default();
        for staleness in all {
            match staleness {
                Staleness::Verified => tally.verified += 1,
                Staleness::Stale => tally.stale += 1,
                Staleness::Missing => tally.missing += 1,
                Staleness::Unknown => tally.unknown += 1,
            }
        }
        tally
    }

    pub fn needs_attention(&self) -> bool {
        self.stale + self.missing > 0
    }
}

impl Project {
    /// Judges notes, expired ones too, and the decisions and dead ends that are about code.
    pub fn verify_notes(&self, verify: &NoteVerify) -> Result<NotesVerified> {
        let (store, placed) = self.survey(verify.update)?;
        let mut chosen: Vec<_> = placed.iter().filter(|placed| !placed.superseded).collect();
        if let Some(typed) = &verify.only {
            let id = crumbtrail_model::record::Ref::typed(typed).bare();
            if chosen.iter().any(|placed| placed.record.id() == id) {
                chosen.retain(|placed| placed.record.id() == id);
            } else {
                let top = self.site(typed)?;
                let is_below =
                    |site: &Site| is_within(site.stem(), top.stem()) || top.covers(site.stem());
                chosen.retain(|placed| {
                    is_below(&placed.now().site) || is_below(&placed.about().site)
                });
            }
        }
        let tally = Tally::of(chosen.iter().map(|placed| placed.now().staleness));
        if verify.stale_only {
            chosen.retain(|placed| Tally::of([placed.now().staleness]).needs_attention());
        }
        Ok(NotesVerified {
            tally,
            notes: store.listed_notes(chosen.iter().copied()),
            updated: verify
                .update
                .then(|| store.anchor_anew(&chosen))
                .transpose()?,
        })
    }
}

impl Store<'_> {
    /// Rewrites the cards whose code was found, and counts them. The others stay as they are.
    pub(super) fn anchor_anew(mut self, cards: &[&Placed]) -> Result<usize> {
        let project = self.project;
        let (mut drafts, mut pinnings) = (Vec::new(), Vec::new());
        for placed in cards {
            let (place, written, now) = (&placed.record.place, &placed.about().site, placed.now());
            // Lines stay lines, though the symbol around them is known.
            let site = Site {
                symbol: written.symbol.as_ref().and(now.site.symbol.clone()),
                ..now.site.clone()
            };
            if site.reach == Reach::Exact
                && !now.is_missing()
                && let Ok(pinning) = project.pinning(site)
                && pinning.now.digest.is_some()
                && let Ok(doc) = self.doc_to_edit(place)
                && let Some(note) = Note::read(place.kind, &doc)
            {
                drafts.push((placed, doc, note));
                pinnings.push(pinning);
            }
        }
        project.pin(drafts.iter_mut().map(|(_, _, note)| note).zip(pinnings));
        let count = drafts.len();
        // The journal would take a decision that this user rewrote to be in this user's words.
        let (borrowed, own): (Vec<_>, Vec<_>) = (drafts.into_iter()).partition(|(placed, ..)| {
            placed.is_foreign() && placed.record.place.kind != Kind::Note
        });
        for (drafts, is_remembered) in [(own, true), (borrowed, false)] {
            for (placed, mut doc, note) in drafts {
                note.write(placed.record.place.kind, &mut doc);
                self.put(&placed.record.place, &doc);
            }
            match is_remembered {
                true => self.commit(
                    &format!("anchored {} anew", text::count(count, "note")),
                    Undo::Allowed,
                )?,
                false => self.commit_unremembered()?,
            }
        }
        drop(self);
        project.refile_notes();
        Ok(count)
    }
}
