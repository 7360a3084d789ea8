//! Holds every card about code against the table, and files what has changed.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crumbtrail_model::note::KINDS;
use jiff::Timestamp;

use super::Placed;
use super::filing::{self, Entry};
use super::folders::Stamped;
use super::placed::Stamps;
use super::table::{Filing, Rows, Slot, Table};
use crate::disk::Stamp;
use crate::store::{Record, Store};
use crate::{Project, Result};

/// How long a hook spends on a survey. The next one goes on from there.
const IN_A_HOOK: Duration = Duration::from_secs(1);

/// A survey that has taken the folders' stamps. That must come before the store lists them, so that
/// no change can hide behind a stamp.
pub struct Begun<'s> {
    store: &'s Store<'s>,
    folders: Vec<Stamped>,
}

impl Project {
    /// Opens the store, with every card about code that is not archived.
    pub(crate) fn survey(&self, to_write: bool) -> Result<(Store<'_>, Vec<Placed>)> {
        let store = match to_write {
            true => Store::write(self)?,
            false => Store::read(self)?,
        };
        let placed = store.begin_survey().all();
        Ok((store, placed))
    }

    /// Brings the table up to date for the per-tool hooks. They work without, only more slowly.
    pub(crate) fn refile_notes(&self) {
        // Listing the folders cannot be cut short, and must not cost a late hook its answer.
        if !self.is_late()
            && !self.card_folders().is_empty()
            && let Ok(store) = Store::read(self)
        {
            store.begin_survey().refile();
        }
    }

    /// As [`Project::refile_notes`], but only if cards have come or gone.
    pub(crate) fn refile_notes_if_behind(&self) {
        if self.is_any_behind(&self.card_folders()) {
            self.refile_notes();
        }
    }
}

impl Store<'_> {
    pub(crate) fn begin_survey(&self) -> Begun<'_> {
        let folders = self.project.card_folders().into_iter();
        let folders = folders.filter(|_| self.journal.writable);
        Begun {
            folders: folders.map(|folder| folder.stamped(self.project)).collect(),
            store: self,
        }
    }
}

impl Begun<'_> {
    pub fn all(self) -> Vec<Placed> {
        self.run(true).0
    }

    /// Returns whether there was time for every card.
    pub fn refile(self) -> bool {
        self.folders.is_empty() || self.run(false).1
    }

    /// Unless `all` cards are wanted, those that the table still speaks for are passed over.
    fn run(self, all: bool) -> (Vec<Placed>, bool) {
        let (store, project) = (self.store, self.store.project);
        store.sweep_ahead(&KINDS);
        let cards = KINDS.map(|kind| store.records(kind)).into_iter().flatten();
        let superseded: HashSet<_> = (cards.clone())
            .flat_map(|card| (card.summary.links.iter()).map(|id| (card.place.kind, id.as_str())))
            .collect();
        let (table, now) = (Table::of(project), project.now());
        let (rows, mut changes) = (table.all(), Rows::default());
        let (mut filed, mut stamps) = (rows.filings(), Stamps::new(project));

        let (mut placed, mut filings) = (Vec::new(), Vec::new());
        store.journal.read(|| {
            for card in cards.filter(|card| !card.place.archived) {
                let filing = filed.remove(&Slot::of(&card.place));
                let Some(about) = &card.summary.about else {
                    file_card(now, card, None, filing, &mut changes);
                    continue;
                };
                // The card that supersedes it may be among those that were not read.
                let stays_superseded =
                    store.unswept() > 0 && filing.is_some_and(|f| f.keys[0].is_none());
                let superseded =
                    stays_superseded || superseded.contains(&(card.place.kind, card.id()));
                let foreign = store.is_foreign(card);
                let known = filing.as_ref().and_then(Entry::of);
                let known = known.filter(|known| known.hash == card.hash);
                let mut still_holds = |(filing, known): (Filing, &Entry)| {
                    filing.stamp == stamp_of_card(card, now)
                        && (filing.keys[0].is_none(), known.foreign) == (superseded, foreign)
                        && !known.now.is_missing()
                        && stamps.bear_out(known)
                };
                if !all && filing.zip(known.as_ref()).is_some_and(&mut still_holds) {
                    continue;
                }
                let new = || Entry::new(&card.hash, &card.summary.digest, about.clone());
                placed.push(Placed {
                    record: card.clone(),
                    superseded,
                    entry: Entry {
                        foreign,
                        ..known.unwrap_or_else(new)
                    },
                });
                filings.push(filing);
            }
        });
        let deadline = (project.deadline).map(|end| end.min(Instant::now() + IN_A_HOOK));
        let followed = store.follow(&mut placed, &mut stamps, deadline);
        let searched = followed.and_then(|()| store.search(&mut placed, deadline));
        // To look once more for code that is known to be gone is an extra, and not worth a warning.
        let is_unsought = |card: &Placed| {
            card.now().is_missing() && !card.superseded && card.entry.searched.is_none()
        };
        let is_complete =
            searched.is_some() || (followed.is_some() && !placed.iter().any(is_unsought));

        for (placed, filing) in placed.iter().zip(filings) {
            file_card(now, &placed.record, Some(placed), filing, &mut changes);
        }
        // A card that was not read is not gone, and leaves its folder behind.
        if store.unswept() == 0 {
            let gone = filed.keys().filter(|slot| !slot.name.is_empty());
            gone.for_each(|&slot| changes.push(slot, None));
            (self.folders.iter()).for_each(|folder| folder.file(&filed, &mut changes));
        }
        if store.journal.writable {
            table.amend(&changes);
        }
        (placed, is_complete)
    }
}

fn stamp_of_card(card: &Record, now: Timestamp) -> Option<Stamp> {
    let is_settled = filing::unsettled_for(card.modified, now).is_none();
    is_settled.then(|| Stamp::of_content(card.size, card.modified))
}

/// Adds a card's row to `changes`, unless it is `filed` so already.
pub fn file_card(
    now: Timestamp,
    card: &Record,
    placed: Option<&Placed>,
    filed: Option<Filing>,
    changes: &mut Rows,
) {
    let entry = placed.and_then(|placed| postcard::to_stdvec(&placed.entry).ok());
    let in_force = placed.filter(|placed| !placed.superseded);
    let written = in_force.map(|placed| placed.about().site.key());
    let found = in_force.map(|placed| placed.now().site.key());
    let filing = Some(Filing {
        keys: [
            written.as_deref(),
            found.as_deref().filter(|_| found != written),
        ],
        stamp: stamp_of_card(card, now),
        entry: entry.as_deref().unwrap_or_default(),
    });
    if filing != filed {
        changes.push(Slot::of(&card.place), filing);
    }
}
