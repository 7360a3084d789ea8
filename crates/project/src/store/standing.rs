//! Whether a record still counts, and whose words it holds.

use crumbtrail_model::record::{Kind, Ref};

use super::{Record, Shelf, Store};

impl Store<'_> {
    /// Whether the goal or task that `reference` names still wants work. What cannot be found does
    /// not, so that a deleted goal blocks nobody.
    pub fn is_open(&self, reference: &Ref) -> bool {
        let goal = self
            .find(Kind::Goal, &reference.id)
            .filter(|goal| goal.is_open());
        goal.is_some_and(|goal| match &reference.item {
            Some(item) => {
                (self.goal(goal)).is_ok_and(|g| g.task(item).is_some_and(|t| t.status.is_open()))
            }
            None => true,
        })
    }

    /// Whether a record's text came with the repository, rather than from this user's tool.
    pub fn is_foreign(&self, record: &Record) -> bool {
        match record.place.kind {
            Kind::Rule => !self.ledger.trusts(&self.journal, &record.summary.digest),
            // By its words, because anchoring a note anew rewrites its file.
            Kind::Note => {
                record.place.shelf == Shelf::Shared
                    && !self.ledger.trusts(&self.journal, &record.summary.digest)
            }
            Kind::Goal | Kind::Checkpoint => {
                record.place.shelf == Shelf::Shared
                    && !self.journal.wrote(record.id(), &record.hash)
            }
            _ => {
                record.place.shelf == Shelf::Shared
                    && (!self.journal.wrote(record.id(), &record.hash)
                        || self.journal.is_kept_foreign(&record.summary.digest))
            }
        }
    }
}
