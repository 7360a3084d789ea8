//! Holds every card about code against the table, and files what has changed.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crumbtrail_model::note::KINDS;
use jiff::Timestamp;
use rayon::prelude::*;

use super::Placed;
use super::filing::{self, Entry, Stamps};
use super::folders::Stamped;
use super::table::{Changes, Filing, Filings, Table};
use crate::disk::Stamp;
use crate::store::{Index, Record, Store};
use crate::{Project, Result};

/// How long a hook spends on a survey. The next one goes on from there.
const IN_A_HOOK: Duration = Duration::from_secs(1);
const CARDS_FOR_A_THREAD: usize = 500;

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
            store.begin_survey().refile(|| ());
        }
    }

    /// As [`Project::refile_notes`], but only if cards have come or gone.
    pub(crate) fn refile_notes_if_behind(&self) {
        let folders = self.card_folders();
        if Table::new(self, &Index::open(&self.data, false)).is_any_behind(&folders) {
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

    /// Those that are not archived.
    fn cards_to_survey(&self) -> Vec<Card<'_>> {
        self.sweep_ahead(&KINDS);
        let all = KINDS.map(|kind| self.records(kind)).into_iter().flatten();
        let superseded: HashSet<_> = (all.clone())
            .flat_map(|card| (card.summary.links.iter()).map(|id| (card.place.kind, id.as_str())))
            .collect();
        let current = all.filter(|record| !record.place.archived);
        let cards = current.map(|record| Card {
            superseded: !superseded.is_empty()
                && superseded.contains(&(record.place.kind, record.id())),
            foreign: record.summary.about.is_some() && self.is_foreign(record),
            record,
        });
        self.journal.read(|| cards.collect())
    }
}

impl Begun<'_> {
    pub fn all(self) -> Vec<Placed> {
        self.run(true, || ()).0
    }

    /// Does something else `meanwhile`. Returns whether there was time for every card.
    pub fn refile<T>(self, meanwhile: impl FnOnce() -> T) -> (bool, T) {
        if self.folders.is_empty() {
            return (true, meanwhile());
        }
        let (_, is_complete, result) = self.run(false, meanwhile);
        (is_complete, result)
    }

    /// Unless `all` cards are wanted, those that the table still speaks for are passed over.
    fn run<T>(self, all: bool, meanwhile: impl FnOnce() -> T) -> (Vec<Placed>, bool, T) {
        let (store, project) = (self.store, self.store.project);
        let (cards, now) = (store.cards_to_survey(), project.now());
        let table = Table::new(project, &store.index);
        let (filed, mut changes) = (table.all(), Changes::default());
        let mut stamps = Stamps::new(project);
        let mut outdated: Vec<&Card> = Vec::new();
        let result = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                // One chunk for each thread, since a chunk gives each file of code one `stat`.
                let size = cards.len().div_ceil(rayon::current_num_threads());
                let chunks = cards.par_chunks(size.max(CARDS_FOR_A_THREAD));
                outdated.par_extend(chunks.flat_map_iter(|cards| {
                    let (filed, mut stamps) = (&filed, stamps.clone());
                    let is_wanted =
                        move |card: &&Card| all || !card.is_as_filed(filed, &mut stamps, now);
                    cards.iter().filter(is_wanted)
                }));
            });
            meanwhile()
        });

        let (mut placed, mut unfiled) = (Vec::new(), 0);
        for card in outdated {
            let filing = filed.get(&card.record.place);
            unfiled += usize::from(filing.is_none());
            match card.placed(filing, store.unswept() > 0) {
                Some(card) => placed.push(card),
                None => file_card(now, card.record, None, filing, &mut changes),
            }
        }
        let deadline = (project.deadline).map(|end| end.min(Instant::now() + IN_A_HOOK));
        let followed = store.follow(&mut placed, &mut stamps, deadline);
        let searched = followed.and_then(|()| store.search(&mut placed, deadline));
        // To look once more for code that is known to be gone is an extra, and not worth a warning.
        let is_unsought = |card: &Placed| {
            card.now().is_missing() && !card.superseded && card.entry.searched.is_none()
        };
        let is_complete =
            searched.is_some() || (followed.is_some() && !placed.iter().any(is_unsought));

        for placed in &placed {
            let filing = filed.get(&placed.record.place);
            file_card(now, &placed.record, Some(placed), filing, &mut changes);
        }
        // A card that was not read is not gone, and leaves its folder behind.
        if store.unswept() == 0 {
            if filed.len() + unfiled > cards.len() {
                let here: HashSet<_> = cards.iter().map(|card| &card.record.place).collect();
                let gone = filed.keys().filter(|place| !here.contains(place));
                changes
                    .cards
                    .extend(gone.map(|place| (place.clone(), None)));
            }
            changes.folders = self.folders;
        }
        if store.journal.writable {
            table.update(&changes);
        }
        (placed, is_complete, result)
    }
}

/// A note, decision or dead end, with what only the store can tell of it.
struct Card<'s> {
    record: &'s Record,
    superseded: bool,
    foreign: bool,
}

impl Card<'_> {
    /// What was known of its code, if its file is still the same.
    fn known(&self, filing: &Filing) -> Option<Entry> {
        Entry::of(filing).filter(|known| known.hash == self.record.hash)
    }

    /// Whether the table still speaks for it. Missing code may have turned up anywhere.
    fn is_as_filed(&self, filed: &Filings, stamps: &mut Stamps, now: Timestamp) -> bool {
        let Some(filing) = filed.get(&self.record.place) else {
            return false;
        };
        let holds = |known: Entry| {
            (filing.keys[0].is_none(), known.foreign) == (self.superseded, self.foreign)
                && !known.now.is_missing()
                && stamps.bear_out(&known)
        };
        filing.stamp == stamp_of_card(self.record, now)
            && match self.record.summary.about {
                Some(_) => self.known(filing).is_some_and(holds),
                None => filing.entry.is_empty(),
            }
    }

    /// `None` if it is about no code. If `others_unread`, the card that supersedes it may be one.
    fn placed(&self, filing: Option<&Filing>, others_unread: bool) -> Option<Placed> {
        let (record, about) = (self.record, self.record.summary.about.as_ref()?);
        let known = filing.and_then(|filing| self.known(filing));
        let new = || Entry::new(&record.hash, &record.summary.digest, about.clone());
        let was_superseded = filing.is_some_and(|filing| filing.keys[0].is_none());
        Some(Placed {
            record: record.clone(),
            superseded: self.superseded || (others_unread && was_superseded),
            entry: Entry {
                foreign: self.foreign,
                ..known.unwrap_or_else(new)
            },
        })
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
    filed: Option<&Filing>,
    changes: &mut Changes,
) {
    let entry = placed.and_then(|placed| postcard::to_stdvec(&placed.entry).ok());
    let in_force = placed.filter(|placed| !placed.superseded);
    let written = in_force.map(|placed| placed.about().site.key());
    let found = in_force.map(|placed| placed.now().site.key());
    let moved_to = if found == written { None } else { found };
    let filing = Filing {
        keys: [written, moved_to],
        stamp: stamp_of_card(card, now),
        entry: entry.unwrap_or_default(),
    };
    if Some(&filing) != filed {
        changes.cards.push((card.place.clone(), Some(filing)));
    }
}
