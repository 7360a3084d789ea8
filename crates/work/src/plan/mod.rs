//! Changing plans. Any number of changes, to any goals, happen together or not at all.

mod change;
mod edit;
mod goals;
mod tasks;
mod waiting;

pub use change::{Change, GoalEdit, PlanChanged, Position, Step, TaskEdit, WhichTask};
pub use edit::activate;

use crumbtrail_core::{Error, Project, Result};
use crumbtrail_core::{Record, Store, Undo};
use crumbtrail_model::{Goal, Kind};
use crumbtrail_sessions::take_notice;

use self::edit::goal_meant;
use crate::focus::focus_of;
use crate::select::Selector;

const MAX_CHANGES: usize = 1000;

/// A batch of changes under way.
struct Batch<'s, 'p> {
    store: &'s mut Store<'p>,
    /// The id of the goal last named.
    near: Option<String>,
    notices: Vec<String>,
}

/// The goal named, or else the one that a change to the plan would go to.
pub fn plan_of(project: &Project, goal: Option<&str>) -> Result<Goal> {
    let store = Store::open(project)?;
    store.goal(&goal_meant(&store, goal)?)
}

pub fn apply_changes(project: &Project, changes: &[Change]) -> Result<PlanChanged> {
    if changes.len() > MAX_CHANGES {
        return Err(Error::Invalid(format!(
            "a batch holds at most {MAX_CHANGES} changes"
        )));
    }
    let mut store = Store::open_to_write(project)?;
    let notices = take_notice(&mut store).into_iter().collect();
    let had_goal = store.sessions.goal_of(&project.session.id).is_some();
    let mut batch = Batch {
        store: &mut store,
        near: None,
        notices,
    };
    let mut steps = Vec::new();
    for (change, number) in changes.iter().zip(1..) {
        steps.push(batch.apply(change).map_err(|error| match changes.len() {
            1 => error,
            _ => Error::InBatch {
                number,
                source: Box::new(error),
            },
        })?);
    }
    let last = steps
        .last()
        .ok_or_else(|| Error::Invalid("no change was given".into()))?;
    let (goal, notices) = (batch.goal(Some(&last.reference.id))?, batch.notices);
    if !had_goal {
        adopt_earlier_sessions(&mut store);
    }
    let focus = focus_of(&store, &goal, &[])?;
    let summaries: Vec<_> = steps.iter().map(|step| step.summary.as_str()).collect();
    crumbtrail_notes::commit(&mut store, &summaries.join("; "), Undo::Allowed)?;
    Ok(PlanChanged {
        reference: last.reference.clone(),
        steps,
        focus,
        notices,
    })
}

/// Gives the acting session's first goal the work that this session has taken over.
fn adopt_earlier_sessions(store: &mut Store) {
    let own = store.sessions.goal_of(&store.project.session.id);
    let Some(goal) = own.and_then(|id| store.find(Kind::Goal, id)) else {
        return;
    };
    let selector = Selector::catch_up(store).stating([&goal.summary.title]);
    let earlier = selector.brought_along().into_iter();
    let earlier: Vec<_> = earlier
        .map(|(session, since)| (session.id.clone(), since))
        .collect();
    let goal = goal.id().to_owned();
    drop(selector);
    for (session, since) in earlier {
        let row = store.sessions.row_mut(&session);
        (row.goal, row.covered) = (Some(goal.clone()), row.covered.max(since));
    }
}

impl Batch<'_, '_> {
    fn apply(&mut self, change: &Change) -> Result<Step> {
        let step = match change {
            Change::AddGoal {
                edit,
                tasks,
                private,
                allow_duplicate,
            } => self.add_goal(edit, tasks, *private, *allow_duplicate),
            Change::EditGoal { goal, edit } => self.edit_goal(&self.goal(goal.as_ref())?, edit),
            Change::MoveGoal { goal, to } => self.move_goal(&self.goal(Some(goal))?, to),
            Change::Claim { goal, takeover } => self.claim(&self.goal(goal.as_ref())?, *takeover),
            Change::Release { goal } => self.release(&self.goal(goal.as_ref())?),
            Change::AddTask { goal, edit } => self.add_task(&self.goal(goal.as_ref())?, edit),
            Change::EditTask {
                which,
                edit,
                reopen,
            } => self.edit_task(which, edit, *reopen),
            Change::StartTask { which } => self.start_task(which),
            Change::FinishTask { which, edit } => self.finish_task(which, edit),
            Change::DropTask { which, reason } => self.drop_task(which, reason.as_deref()),
            Change::OrderTasks { goal, tasks } => {
                self.order_tasks(&self.goal(goal.as_ref())?, tasks)
            }
            Change::StartDetour {
                goal,
                title,
                reason,
            } => self.start_detour(&self.goal(goal.as_ref())?, title, reason),
            Change::EndDetour {
                goal,
                ending,
                tasks,
            } => self.end_detour(&self.goal(goal.as_ref())?, *ending, tasks),
            Change::Promote {
                idea,
                as_goal,
                goal,
            } => self.promote(idea, *as_goal, goal.as_ref()),
        }?;
        self.near = Some(step.reference.id.clone());
        Ok(step)
    }

    fn goal(&self, typed: Option<&String>) -> Result<Record> {
        let typed = typed.or(self.near.as_ref());
        goal_meant(self.store, typed.map(String::as_str))
    }
}
