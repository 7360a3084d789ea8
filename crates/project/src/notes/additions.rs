//! Files the cards that a write adds, so that it need not survey all the others.
//!
//! A card that something else puts in the same folder during the write's few milliseconds is
//! taken for filed, and reaches the hooks with the next survey.

use super::folders::Folder;
use super::survey::file_card;
use super::table::{Filings, Rows, Table};
use crate::Project;
use crate::store::{Record, Store};

/// More are left to a survey.
const MAX_CARDS: usize = 50;

/// New cards, for folders that the table is up to date with.
pub struct Additions(Vec<Record>);

impl Additions {
    /// Call before the files are written. `None` if it takes a survey to file them.
    pub fn of(project: &Project, cards: impl Iterator<Item = Record>) -> Option<Self> {
        let additions = Self(cards.take(MAX_CARDS + 1).collect());
        let stands_alone = |card: &Record| !card.place.archived && card.summary.links.is_empty();
        let can_be_filed = (1..=MAX_CARDS).contains(&additions.0.len())
            && additions.0.iter().all(stands_alone)
            && !project.is_any_behind(&additions.folders(project));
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
        let folders: Vec<_> = folders.map(|folder| folder.stamped(project)).collect();
        let (filed, mut changes) = (Filings::new(), Rows::default());
        for card in &self.0 {
            let placed = store.placed_anew(card);
            file_card(project.now(), card, placed.as_ref(), None, &mut changes);
        }
        for folder in folders {
            folder.file(&filed, &mut changes);
        }
        Table::of(project).amend(&changes);
    }
}
