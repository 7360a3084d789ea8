//! Judging notes against the code, and anchoring them on it anew.

use std::collections::BTreeSet;

use crumbtrail_core::{Place, Project, Result};
use crumbtrail_core::{Store, Undo};
use crumbtrail_model::note::{Note, Reach, Site, is_within};
use crumbtrail_model::text;
use crumbtrail_model::{Doc, Kind};
use serde::Serialize;

use super::listed::{ListedNote, listed_notes};
use crate::cache::{CacheUpdate, LocatedNote, open_with_notes};
use crate::code::{Staleness, pin_notes, prepare_pin, site_named};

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
    /// Whether any is still stale or missing, after the update if there was one.
    pub needs_attention: bool,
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

/// Judges notes, expired ones too, and the decisions and dead ends that are about code.
pub fn verify_notes(project: &Project, verify: &NoteVerify) -> Result<NotesVerified> {
    let (store, located) = open_with_notes(project, verify.update)?;
    let mut chosen: Vec<_> = located
        .iter()
        .filter(|located| !located.superseded)
        .collect();
    if let Some(typed) = &verify.only {
        let id = crumbtrail_model::record::Ref::typed(typed).bare();
        if chosen.iter().any(|located| located.record.id() == id) {
            chosen.retain(|located| located.record.id() == id);
        } else {
            let top = site_named(project, typed)?;
            let is_below =
                |site: &Site| is_within(site.stem(), top.stem()) || top.covers(site.stem());
            chosen
                .retain(|located| is_below(&located.now().site) || is_below(&located.about().site));
        }
    }
    let tally = Tally::of(chosen.iter().map(|located| located.now().staleness));
    if verify.stale_only {
        chosen.retain(|located| Tally::of([located.now().staleness]).needs_attention());
    }
    let notes = listed_notes(&store, chosen.iter().copied());
    let updated = verify.update.then(|| anchor_anew(store, &chosen));
    let updated = updated.transpose()?;
    let anchored: BTreeSet<_> = updated.iter().flatten().collect();
    chosen.retain(|located| !anchored.contains(&located.record.place));
    Ok(NotesVerified {
        needs_attention: Tally::of(chosen.iter().map(|it| it.now().staleness)).needs_attention(),
        updated: updated.as_ref().map(Vec::len),
        tally,
        notes,
    })
}

/// Rewrites the cards whose code was found, and returns their places. The others stay as they are.
pub fn anchor_anew(mut store: Store, cards: &[&LocatedNote]) -> Result<Vec<Place>> {
    let project = store.project;
    let (mut drafts, mut pinnings) = (Vec::new(), Vec::new());
    for located in cards {
        let (place, written, now) = (&located.record.place, &located.about().site, located.now());
        // Lines stay lines, though the symbol around them is known.
        let site = Site {
            symbol: written.symbol.as_ref().and(now.site.symbol.clone()),
            ..now.site.clone()
        };
        if site.reach == Reach::Exact
            && !now.is_missing()
            && let Ok(pinning) = prepare_pin(project, site)
            && pinning.now.digest.is_some()
            && let Ok(doc) = store.doc_to_edit(place)
            && let Some(note) = Note::read(place.kind, &doc)
        {
            drafts.push((located, doc, note));
            pinnings.push(pinning);
        }
    }
    pin_notes(
        project,
        drafts.iter_mut().map(|(_, _, note)| note).zip(pinnings),
    );
    let places: Vec<_> = drafts.iter().map(|it| it.0.record.place.clone()).collect();
    // The journal would take a decision that this user rewrote to be in this user's words.
    let (borrowed, own): (Vec<_>, Vec<_>) = (drafts.into_iter())
        .partition(|(located, ..)| located.is_foreign() && located.record.place.kind != Kind::Note);
    let put = |store: &mut Store, drafts: Vec<(&&LocatedNote, Doc, Note)>| {
        for (located, mut doc, note) in drafts {
            note.write(located.record.place.kind, &mut doc);
            store.put(&located.record.place, &doc);
        }
    };
    put(&mut store, own);
    let summary = format!("anchored {} anew", text::count(places.len(), "note"));
    store.commit(&summary, Undo::Allowed)?;
    put(&mut store, borrowed);
    store.commit_unremembered()?;
    CacheUpdate::begin(&mut store).finish(&store);
    Ok(places)
}
