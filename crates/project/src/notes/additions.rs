//! Files the cards that a write adds, so that it need not survey all the others. Among 100,000
//! records `note add` takes under 0.1 s this way, and a survey takes about 0.5 s.
//!
//! A card that something else puts in the same folder during the write's few milliseconds is
//! taken for filed, and reaches the hooks with the next survey.

use super::folders::Folder;
use super::survey::file_card;
use super::table::{Changes, Table};
use crate::Project;
use crate::store::{Record, Store};

/// More are left to a survey.
const MAX_CARDS: usize = 50;

/// New cards, for folders that the table is up to date with.
pub struct Additions(Vec<Record>);

impl Additions {
    /// Call before the files are written. `None` if it takes a survey to file them.
    pub fn of(store: &Store, cards: impl Iterator<Item = Record>) -> Option<Self> {
        let project = store.project;
        let additions = Self(cards.take(MAX_CARDS + 1).collect());
        let stands_alone = |card: &Record| !card.place.archived && card.summary.links.is_empty();
        let can_be_filed = (1..=MAX_CARDS).contains(&additions.0.len())
            && additions.0.iter().all(stands_alone)
            && !Table::new(project, &store.index).is_any_behind(&additions.folders(project));
        can_be_filed.then_some(additions)
    }

    fn folders(&self, project: &Project) -> Vec<Folder> {
        let mut folders = project.card_folders();
        folders.retain(|folder| {
            let mut places = self.0.iter().map(|card| &card.place);
            places.any(|place| (place.shelf, place.kind) == (folder.shelf, folder.kind))
        });
        folders
    }

    /// Call once they are written.
    pub fn file(self, store: &Store) {
        let project = store.project;
        let folders = self.folders(project).into_iter();
        let mut changes = Changes {
            folders: folders.map(|folder| folder.stamped(project)).collect(),
            cards: Vec::new(),
        };
        for card in &self.0 {
            let placed = store.placed_anew(card);
            file_card(project.now(), card, placed.as_ref(), None, &mut changes);
        }
        Table::new(project, &store.index).update(&changes);
    }
}
