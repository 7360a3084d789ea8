//! Finds the goal that a change means, and edits that goal's file.

use crumbtrail_core::{Error, Result};
use crumbtrail_core::{Record, Store};
use crumbtrail_model::plan::Plan;
use crumbtrail_model::{Kind, Status};

use crate::select::Selector;

/// The goal named, else the session's own, else the one on offer, else the only open one.
pub fn goal_meant(store: &Store, typed: Option<&str>) -> Result<Record> {
    if let Some(typed) = typed {
        return store.resolve(Kind::Goal, typed);
    }
    let meant = store.own_goal().or_else(|| {
        let selector = Selector::catch_up(store);
        let offered = selector
            .goal_in_hand()
            .or(selector.latest_goal().map(|(goal, _)| goal));
        let offered = offered
            .or_else(|| selector.latest().goal)
            .and_then(|goal| store.find(Kind::Goal, goal.id()));
        let mut open = (store.records(Kind::Goal).iter()).filter(|goal| goal.is_open());
        match (open.next(), open.next()) {
            (only, None) => offered.or(only),
            _ => offered,
        }
    });
    meant.cloned().ok_or(Error::NoGoal)
}

/// Edits a goal's file. Hand-typed items get their ids with it.
pub fn edit_plan<T, E>(
    store: &mut Store,
    goal: &Record,
    edit: impl FnOnce(&mut Plan) -> Result<T, E>,
) -> Result<(Record, T)>
where
    Error: From<E>,
{
    let goal = &store.rejoin(goal)?;
    let mut plan = Plan::open(goal.id(), store.doc_to_edit(&goal.place)?);
    let value = edit(&mut plan)?;
    Ok((store.put(&goal.place, &plan.into_doc()), value))
}

/// Brings a goal and its checkpoints back from the archive.
pub fn unarchive(store: &mut Store, goal: &Record) -> Result<Record> {
    if !goal.place.archived {
        return Ok(goal.clone());
    }
    let mut members = store.family(goal);
    members.retain(|member| member.place.archived);
    // What `tidy` folded out of a checkpoint was never saved as one, and stays where it is.
    members.retain(|m| m.place.kind != Kind::Checkpoint || m.summary.at.is_some());
    for member in members {
        store.relocate(&member.place, &member.place.in_archive(false))?;
    }
    store.resolve(Kind::Goal, goal.id())
}

/// Makes a goal active, reopening it if it was finished. A blocked one stays so, unless `unblock`.
pub fn activate(store: &mut Store, goal: &Record, unblock: bool) -> Result<Record> {
    if goal.summary.status == Some(Status::Dropped) {
        let (id, title) = (goal.id().to_owned(), goal.summary.title.clone());
        return Err(Error::Dropped { id, title });
    }
    let goal = store.rejoin(goal)?;
    let goal = unarchive(store, &goal)?;
    match goal.summary.status {
        Some(Status::Active) => Ok(goal),
        Some(Status::Blocked) if !unblock => Ok(goal),
        _ => Ok(edit_plan(store, &goal, |plan| plan.set_status(Status::Active, None))?.0),
    }
}
