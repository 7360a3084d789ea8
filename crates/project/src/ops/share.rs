//! Moving records between the private and the shared shelf.

use std::collections::HashSet;

use crumbtrail_model::doc::Problem;
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;

use super::{Changed, titled};
use crate::store::{Record, Shelf, Store, Undo, not_found};
use crate::{Error, Project, Result};

/// The records to move.
#[derive(Clone, Copy, Debug)]
pub enum Chosen<'a> {
    Named(&'a [String]),
    /// All of a kind that are not in the archive, and that nothing keeps private.
    All(Kind),
}

impl Project {
    /// A goal moves with its checkpoints and dead ends, and they only with it. All move, or none.
    pub fn move_to(&self, shelf: Shelf, chosen: Chosen) -> Result<Changed> {
        let mut store = Store::write(self)?;
        let (mut named, mut held_back) = (Vec::<Record>::new(), 0);
        match chosen {
            Chosen::Named(refs) => {
                for typed in refs {
                    let target = store
                        .target(typed)?
                        .ok_or_else(|| not_found("record", typed))?;
                    if named.iter().all(|other| other.place != target.record.place) {
                        named.push(target.record);
                    }
                }
            }
            Chosen::All(kind) => {
                let all = store.records(kind).iter();
                for record in
                    all.filter(|record| !record.place.archived && record.place.shelf != shelf)
                {
                    match store.refuse_obstacles(record, shelf) {
                        Ok(()) => named.push(record.clone()),
                        Err(_) => held_back += 1,
                    }
                }
            }
        }
        if shelf == Shelf::Shared && !self.is_initialised() {
            return Err(Error::NotInitialised);
        }
        // So that what follows a goal finds it moved.
        named.sort_by_key(|record| record.place.kind != Kind::Goal);
        let mut records = Vec::new();
        for record in &named {
            records.extend(store.move_family(record, shelf)?);
        }
        let word = shelf.word();
        let mut summary = match (&named[..], records.len()) {
            ([one], 0) => format!("{} is already {word}", titled(&one.summary.title)),
            ([one], _) => format!("made {} {word}", titled(&one.summary.title)),
            (_, 0) => format!("there is nothing to make {word}"),
            _ => format!("made {} {word}", text::count(records.len(), "record")),
        };
        store.commit(&summary, Undo::Allowed)?;
        if held_back > 0 {
            let count = text::count(held_back, "record");
            summary += &format!("; a mark or a secret keeps {count} private");
        }
        let left_shared = records.iter().filter(|_| shelf == Shelf::Private);
        let left_shared: Vec<_> = left_shared
            .map(|moved| self.display(&moved.place.on(Shelf::Shared)))
            .collect();
        let paths: Vec<_> = left_shared.iter().map(String::as_str).collect();
        // A command line holds only so many.
        let has = |paths| self.git().and_then(|git| git.history_has(paths)) == Some(true);
        if paths.chunks(100).any(has) {
            summary += if named.len() == 1 {
                "; git's history still holds it"
            } else {
                "; git's history still holds what was committed"
            };
        }
        let records = records.iter().map(|moved| store.locate(moved)).collect();
        Ok(Changed { summary, records })
    }
}

/// The secret or mark that keeps a record out of the repository.
fn obstacle(record: &Record) -> Option<&Problem> {
    (record.summary.secrets.first()).or(record.summary.mark.as_ref())
}

fn follows_goal(record: &Record) -> bool {
    matches!(record.place.kind, Kind::Checkpoint | Kind::DeadEnd)
}

impl Store<'_> {
    /// How many private records `share` would refuse, for their own sake or their family's.
    pub(super) fn count_unshareable(&self) -> usize {
        fn head(record: &Record) -> &str {
            let goal = record.summary.goal.as_deref();
            goal.filter(|_| follows_goal(record)).unwrap_or(record.id())
        }
        let private = || (self.all_records()).filter(|record| record.place.shelf == Shelf::Private);
        let held = private().filter(|record| obstacle(record).is_some());
        let held: HashSet<_> = held.map(head).collect();
        private()
            .filter(|record| held.contains(head(record)))
            .count()
    }

    fn refuse_obstacles(&self, record: &Record, shelf: Shelf) -> Result {
        for member in self.family(record) {
            if let Some(obstacle) = obstacle(&member).filter(|_| shelf == Shelf::Shared) {
                let place = format!("{}:{}", self.project.display(&member.place), obstacle.line);
                return Err(Error::Refused(format!(
                    "{place} {}; remove it before sharing",
                    obstacle.message
                )));
            }
        }
        Ok(())
    }

    /// Returns those that moved, in their new places.
    fn move_family(&mut self, record: &Record, shelf: Shelf) -> Result<Vec<Record>> {
        let goal = (record.summary.goal.as_ref()).and_then(|id| self.find(Kind::Goal, id));
        if let Some(goal) = goal.filter(|goal| follows_goal(record) && goal.place.shelf != shelf) {
            let noun = record.place.kind.noun();
            return Err(Error::Refused(format!(
                "a {noun} lives on its goal's shelf; move {} instead",
                goal.reference()
            )));
        }
        self.refuse_obstacles(record, shelf)?;
        let mut moved = Vec::new();
        for member in self.family(record) {
            let (from, to) = (member.place.on(shelf.other()), member.place.on(shelf));
            if self.bytes(&from)?.is_some() {
                self.relocate(&from, &to)?;
                moved.extend(self.find(to.kind, to.id()).cloned());
            }
        }
        Ok(moved)
    }
}
