//! Goals as they were last changed, on whichever branch that was.
//!
//! Each branch has its own copy of a shared goal. The brief goes by the copy here; a list of all
//! work must not, or it would miss a goal that was blocked on another branch.

use crumbtrail_core::{Elsewhere, Record, Shelf, Store, time};
use crumbtrail_model::brief::Focus;
use crumbtrail_model::{Checkpoint, Doc, Goal, Kind, Status};
use jiff::Timestamp;

use crate::focus::focus_on;

#[derive(Clone, Debug)]
pub struct LatestGoal {
    /// With the newest checkpoint of any branch.
    pub focus: Focus,
    /// Where it was blocked, or else last saved or changed.
    pub branch: Option<String>,
    /// The copy here is older, or there is none.
    pub is_elsewhere: bool,
    pub at: Timestamp,
}

/// The goals that `is_wanted` accepts, here or only on other branches.
pub fn latest_goals(store: &Store, is_wanted: impl Fn(&Record) -> bool) -> Vec<LatestGoal> {
    let far_checkpoints = store.elsewhere(Kind::Checkpoint);
    let latest = |record: &Record, far: Option<Elsewhere>| {
        let goal = match &far {
            Some(far) => Goal::read(record.id(), &Doc::from_bytes(&far.content)),
            None => store.goal(record).ok()?,
        };
        let (changed, changed_on) = match &far {
            Some(far) => (far.record.modified, far.branch.clone()),
            None => last_written(store, record)
                .unwrap_or_else(|| (record.modified, store.project.branch.clone())),
        };
        let checkpoint = newest_checkpoint(store, record.id(), &far_checkpoints);
        let saved = checkpoint.as_ref();
        let branch = match saved {
            Some(saved) if far.is_none() && goal.status != Status::Blocked => saved.branch.clone(),
            _ => changed_on,
        };
        Some(LatestGoal {
            at: changed.max(saved.and_then(|it| it.saved).unwrap_or(changed)),
            focus: Focus {
                checkpoint,
                ..focus_on(store, goal, record, &[])
            },
            is_elsewhere: far.is_some(),
            branch,
        })
    };
    let near = store.records(Kind::Goal).iter().filter(|it| is_wanted(it));
    let near = near.filter_map(|record| latest(record, newer_copy(store, record)));
    let far = store.elsewhere(Kind::Goal).into_iter();
    let far = far.filter(|far| is_wanted(&far.record));
    near.chain(far.filter_map(|far| latest(&far.record.clone(), Some(far))))
        .collect()
}

/// A goal's newest checkpoint, here or among the `far` ones.
pub(crate) fn newest_checkpoint(
    store: &Store,
    goal: &str,
    far: &[Elsewhere],
) -> Option<Checkpoint> {
    let near = store.of_goal(Kind::Checkpoint, goal).into_iter();
    let near = near.rev().find(|record| !record.place.archived);
    let newer = near.and_then(|record| newer_copy(store, record));
    let is_later = |far: &&Elsewhere| {
        far.record.goal() == Some(goal)
            && !far.record.place.archived
            && near.is_none_or(|near| far.record.at() >= near.at())
    };
    let later = far.iter().chain(&newer).filter(is_later);
    let doc = match later.max_by_key(|far| far.record.at()) {
        Some(far) => Doc::from_bytes(&far.content),
        None => store.doc(&near?.place).ok()?,
    };
    Some(Checkpoint::read(&doc))
}

/// When and on which branch a command last wrote this very content.
fn last_written(store: &Store, record: &Record) -> Option<(Timestamp, Option<String>)> {
    let sql = "SELECT at, branch FROM versions WHERE id = ? AND hash = ? AND operation NOT NULL
               ORDER BY number DESC LIMIT 1";
    let rows = store.journal.rows(sql, [record.id(), &record.hash], |row| {
        Ok((store.project.clock().in_past(time(row, 0)?), row.get(1)?))
    });
    rows.ok()?.pop()
}

/// What a command has since made of this very content, on another branch that still exists. Two
/// copies that were both changed are equally current.
fn newer_copy(store: &Store, record: &Record) -> Option<Elsewhere> {
    if record.place.shelf == Shelf::Private {
        return None;
    }
    let condition = "number = (
            SELECT max(later.number)
            FROM versions AS ours CROSS JOIN versions AS next CROSS JOIN versions AS later
            WHERE ours.id = ?1 AND ours.hash = ?2
                AND next.id = ?1 AND next.before = ours.number AND next.operation NOT NULL
                AND later.id = ?1 AND later.path = ?3 AND later.operation NOT NULL
                AND later.branch IS next.branch AND later.branch IS NOT ?4
        )
        AND hash != ?2 AND number > (
            SELECT coalesce(max(number), 0) FROM versions
            WHERE id = ?1 AND hash = ?2 AND operation NOT NULL
        )";
    let project = store.project;
    let values = (
        record.id(),
        &record.hash,
        record.place.path(),
        &project.branch,
    );
    let version = store.journal.versions(condition, values, 1).ok()?.pop()?;
    let exists = match &version.branch {
        Some(name) => project.branches()?.local.contains(name),
        None => store.siblings().iter().any(|it| it.branch.is_none()),
    };
    let (record, content) = version.record().zip(version.content)?;
    exists.then_some(Elsewhere {
        record,
        branch: version.branch,
        content,
    })
}
