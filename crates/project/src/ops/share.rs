//! Moving a record between the private and the shared shelf.

use crumbtrail_model::record::Kind;

use super::{Changed, titled};
use crate::store::{Shelf, Store, Undo, not_found};
use crate::{Error, Project, Result};

impl Project {
    /// A goal moves with its checkpoints and dead ends, and they only with it.
    pub fn move_to(&self, shelf: Shelf, typed: &str) -> Result<Changed> {
        let mut store = Store::write(self)?;
        let record = store
            .target(typed)?
            .ok_or_else(|| not_found("record", typed))?
            .record;
        if shelf == Shelf::Shared && !self.is_initialised() {
            return Err(Error::NotInitialised);
        }
        let goal = record
            .summary
            .goal
            .as_ref()
            .and_then(|id| store.find(Kind::Goal, id));
        let follows_goal = matches!(record.place.kind, Kind::Checkpoint | Kind::DeadEnd);
        if let Some(goal) = goal.filter(|goal| follows_goal && goal.place.shelf != shelf) {
            let noun = record.place.kind.noun();
            return Err(Error::Refused(format!(
                "a {noun} lives on its goal's shelf; move {} instead",
                goal.reference()
            )));
        }
        let (mut records, mut left_shared) = (Vec::new(), Vec::new());
        for member in store.family(&record) {
            let obstacle = (member.summary.secrets.first()).or(member.summary.mark.as_ref());
            if let Some(obstacle) = obstacle.filter(|_| shelf == Shelf::Shared) {
                let place = format!("{}:{}", self.display(&member.place), obstacle.line);
                return Err(Error::Refused(format!(
                    "{place} {}; remove it before sharing",
                    obstacle.message
                )));
            }
            let (from, to) = (member.place.on(shelf.other()), member.place.on(shelf));
            if store.bytes(&from)?.is_some() {
                left_shared.extend((shelf == Shelf::Private).then(|| self.display(&from)));
                store.relocate(&from, &to)?;
                records.extend(
                    store
                        .find(to.kind, to.id())
                        .map(|moved| store.locate(moved)),
                );
            }
        }
        let name = titled(&record.summary.title);
        let mut summary = match records.is_empty() {
            true => format!("{name} is already {}", shelf.word()),
            false => format!("made {name} {}", shelf.word()),
        };
        store.commit(&summary, Undo::Allowed)?;
        let paths: Vec<_> = left_shared.iter().map(String::as_str).collect();
        if !paths.is_empty() && self.git().and_then(|git| git.history_has(&paths)) == Some(true) {
            summary += "; git's history still holds it";
        }
        Ok(Changed { summary, records })
    }
}
