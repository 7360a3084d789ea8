//! Compares every card about code with its row in the cache, and rewrites the rows that differ.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crumbtrail_core::{Index, Record, Store, Superseded, Undo};
use crumbtrail_core::{Project, Result};
use crumbtrail_model::Kind;

use super::entry::{CachedNote, Stamps};
use super::folders::{Stamped, card_folders};
use super::locate::{LocatedNote, follow_all, search_project};
use super::table::{Changes, Row, Rows, Table};

/// How long a hook spends on an update. The next update goes on from there.
const IN_A_HOOK: Duration = Duration::from_secs(1);

/// Commits the store's changes, and updates the cache if they touch a card that can be about code.
/// Operations commit through this, so none has to know which caches there are.
pub fn commit(store: &mut Store, summary: &str, undo: Undo) -> Result {
    let changed = store.commit(summary, undo)?;
    if changed.iter().any(|place| place.kind.can_be_about_code()) {
        CacheUpdate::begin(store).finish(store);
    }
    Ok(())
}

/// Every card about code that is not archived, with where its code is now.
pub fn locate_all(store: &mut Store) -> Vec<LocatedNote> {
    CacheUpdate::begin(store).run(store, true).0
}

/// Opens the store, and [locates all](locate_all) cards in it.
pub fn open_with_notes(project: &Project, to_write: bool) -> Result<(Store<'_>, Vec<LocatedNote>)> {
    let open = if to_write {
        Store::open_to_write
    } else {
        Store::open
    };
    let mut store = open(project)?;
    let located = locate_all(&mut store);
    Ok((store, located))
}

/// Updates the cache from a hook, after code has moved.
pub fn update_cache(project: &Project) {
    // Listing the folders cannot be cut short, and must not cost a late hook its answer.
    if !project.is_late()
        && !card_folders(project).is_empty()
        && let Ok(mut store) = Store::open(project)
    {
        CacheUpdate::begin(&mut store).finish(&store);
    }
}

/// Updates the cache if cards have come or gone by other means, such as `git pull`.
pub fn update_cache_if_behind(project: &Project) {
    let folders = card_folders(project);
    if Table::new(project, &Index::open(&project.data, false)).is_any_behind(&folders) {
        update_cache(project);
    }
}

/// An update that has taken the folders' stamps. That must come before the store lists the folders,
/// or a file that arrives in between would be missed for good.
pub struct CacheUpdate {
    folders: Vec<Stamped>,
}

impl CacheUpdate {
    pub fn begin(store: &mut Store) -> Self {
        let mut folders = Vec::new();
        if store.journal.writable {
            let all = card_folders(store.project).into_iter();
            folders.extend(all.map(|folder| folder.stamped(store.project)));
        }
        Kind::all_that(Kind::can_be_about_code).for_each(|kind| store.list_again(kind));
        Self { folders }
    }

    /// Returns whether there was time for every card.
    pub fn finish(self, store: &Store) -> bool {
        self.folders.is_empty() || self.run(store, false).1
    }

    /// Skips the cards whose row is still valid, unless `all` is set. Returns the others, and
    /// whether there was time for them all.
    fn run(self, store: &Store, all: bool) -> (Vec<LocatedNote>, bool) {
        let (project, cards) = (store.project, current_cards(store));
        let table = Table::new(project, &store.index);
        let (rows, mut changes) = (table.all(), Changes::default());
        let mut stamps = Stamps::new(project);
        let is_outdated = |card: &&Card| all || !card.has_valid_row(&rows, &mut stamps);
        let outdated: Vec<_> = cards.iter().filter(is_outdated).collect();

        let (mut located, mut without_row) = (Vec::new(), 0);
        for card in outdated {
            let row = rows.get(&card.record.place);
            without_row += usize::from(row.is_none());
            match card.located(row, store.skipped_files() > 0) {
                Some(card) => located.push(card),
                None => update_row(card.record, None, row, &mut changes),
            }
        }
        let deadline = (project.deadline()).map(|end| end.min(Instant::now() + IN_A_HOOK));
        let followed = follow_all(store, &mut located, &mut stamps, deadline);
        let searched = followed.and_then(|()| search_project(store, &mut located, deadline));
        // To look once more for code that is known to be gone is an extra, and not worth a warning.
        let is_unsought = |card: &LocatedNote| {
            card.now().is_missing() && !card.superseded && card.entry.searched.is_none()
        };
        let is_complete =
            searched.is_some() || (followed.is_some() && !located.iter().any(is_unsought));

        for located in &located {
            let row = rows.get(&located.record.place);
            update_row(&located.record, Some(located), row, &mut changes);
        }
        // A card that was not read is not gone, and leaves its folder behind.
        if store.skipped_files() == 0 {
            if rows.len() + without_row > cards.len() {
                let here: HashSet<_> = cards.iter().map(|card| &card.record.place).collect();
                let gone = rows.keys().filter(|place| !here.contains(place));
                changes
                    .cards
                    .extend(gone.map(|place| (place.clone(), None)));
            }
            changes.folders = self.folders;
        }
        if store.journal.writable {
            table.update(&changes);
        }
        (located, is_complete)
    }
}

/// The notes, decisions and dead ends that are not archived.
fn current_cards<'s>(store: &'s Store) -> Vec<Card<'s>> {
    let kinds: Vec<_> = Kind::all_that(Kind::can_be_about_code).collect();
    store.refresh_in_parallel(&kinds);
    let all = kinds.iter().flat_map(|&kind| store.records(kind));
    let superseded = Superseded::by_any_of(all.clone());
    let cards = all
        .filter(|record| !record.place.archived)
        .map(|record| Card {
            superseded: superseded.contains(&record.place),
            foreign: record.summary.about.is_some() && store.is_foreign(record),
            record,
        });
    store.journal.read(|| cards.collect())
}

/// A note, decision or dead end, with what only the store can tell of it.
struct Card<'s> {
    record: &'s Record,
    superseded: bool,
    foreign: bool,
}

impl Card<'_> {
    /// What was known of its code, if its file is still the same.
    fn known(&self, row: &Row) -> Option<CachedNote> {
        CachedNote::of(row).filter(|known| known.hash == self.record.hash)
    }

    /// The row of missing code never is, since that code may have turned up anywhere.
    fn has_valid_row(&self, rows: &Rows, stamps: &mut Stamps) -> bool {
        let Some(row) = rows.get(&self.record.place) else {
            return false;
        };
        let holds = |known: CachedNote| {
            (row.keys[0].is_none(), known.foreign) == (self.superseded, self.foreign)
                && !known.now.is_missing()
                && stamps.are_unchanged(&known)
        };
        row.stamp == self.record.stamp
            && match self.record.summary.about {
                Some(_) => self.known(row).is_some_and(holds),
                None => row.entry.is_empty(),
            }
    }

    /// `None` if it is about no code. If `others_unread`, the card that supersedes it may be one.
    fn located(&self, row: Option<&Row>, others_unread: bool) -> Option<LocatedNote> {
        let (record, about) = (self.record, self.record.summary.about.as_ref()?);
        let known = row.and_then(|row| self.known(row));
        let new = || CachedNote::new(&record.hash, &record.summary.digest, about.clone());
        let was_superseded = row.is_some_and(|row| row.keys[0].is_none());
        Some(LocatedNote {
            record: record.clone(),
            superseded: self.superseded || (others_unread && was_superseded),
            entry: CachedNote {
                foreign: self.foreign,
                ..known.unwrap_or_else(new)
            },
        })
    }
}

/// Adds a card's row to `changes`, unless it equals the `old` one.
fn update_row(
    card: &Record,
    located: Option<&LocatedNote>,
    old: Option<&Row>,
    changes: &mut Changes,
) {
    let entry = located.and_then(|located| postcard::to_stdvec(&located.entry).ok());
    let in_force = located.filter(|located| !located.superseded);
    let written = in_force.map(|located| located.about().site.key());
    let found = in_force.map(|located| located.now().site.key());
    let moved_to = if found == written { None } else { found };
    let row = Row {
        keys: [written, moved_to],
        stamp: card.stamp,
        entry: entry.unwrap_or_default(),
    };
    if Some(&row) != old {
        changes.cards.push((card.place.clone(), Some(row)));
    }
}
