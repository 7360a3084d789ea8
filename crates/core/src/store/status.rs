//! Whether a record still counts, and whose words it holds.

use std::collections::HashMap;

use crumbtrail_model::record::{Body, Trust};
use crumbtrail_model::{Kind, Ref};

use super::Store;
use super::records::Record;
use crate::shelf::{Place, Shelf};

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

    /// The acting session's goal, while that is open and in this worktree.
    pub fn own_goal(&self) -> Option<&Record> {
        let goal = self.sessions.goal_of(&self.project.session.id)?;
        self.find(Kind::Goal, goal).filter(|goal| goal.is_open())
    }

    /// Whether a record's text came with the repository, rather than from this user.
    pub fn is_foreign(&self, record: &Record) -> bool {
        let digest = &record.summary.digest;
        let wrote_file = || self.journal.wrote(record.id(), &record.hash);
        let is_private = record.place.shelf == Shelf::Private;
        let is_trusted = match record.place.kind.properties().trust {
            Trust::OwnFile => is_private || wrote_file(),
            Trust::OwnFileAndWords => {
                is_private || (wrote_file() && !self.journal.is_kept_foreign(digest))
            }
            Trust::OwnWords => is_private || self.sessions.trusts(&self.journal, digest),
            Trust::Accepted => self.sessions.trusts(&self.journal, digest),
        };
        !is_trusted
    }
}

/// Which cards later ones have replaced, as a decision does with `--supersedes`.
pub struct Superseded<'r>(HashMap<(Kind, &'r str), &'r Record>);

impl<'r> Superseded<'r> {
    /// What any of `records` supersedes. A card can only replace one of its own kind.
    pub fn by_any_of(records: impl IntoIterator<Item = &'r Record>) -> Self {
        let mut replaced = HashMap::new();
        let is_card = |record: &&Record| record.place.kind.properties().body == Body::Card;
        for card in records.into_iter().filter(is_card) {
            for id in &card.summary.links {
                replaced
                    .entry((card.place.kind, id.as_str()))
                    .or_insert(card);
            }
        }
        Self(replaced)
    }

    pub fn successor_of(&self, place: &Place) -> Option<&'r Record> {
        self.0.get(&(place.kind, place.id())).copied()
    }

    pub fn contains(&self, place: &Place) -> bool {
        self.successor_of(place).is_some()
    }
}

#[test]
fn only_a_card_of_the_same_kind_supersedes_one() {
    let record = |kind, id: &str, keys: &str| {
        let text = format!("---\n{keys}\n---\n# {id}\n");
        let place = Place::new(Shelf::Shared, kind, id);
        Record::from_bytes(place, text.as_bytes(), Default::default())
    };
    let records = [
        record(Kind::Decision, "postgres", "supersedes: sqlite"),
        record(Kind::Goal, "launch", "after: migrate"),
    ];
    let superseded = Superseded::by_any_of(&records);
    let successor = |kind, id| superseded.successor_of(&Place::new(Shelf::Private, kind, id));
    assert_eq!(
        successor(Kind::Decision, "sqlite").map(Record::id),
        Some("postgres")
    );
    assert!(successor(Kind::Rule, "sqlite").is_none());
    assert!(successor(Kind::Goal, "migrate").is_none());
}
