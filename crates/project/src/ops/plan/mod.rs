//! Changing plans. Any number of changes, to any goals, happen together or not at all.

mod goals;
mod tasks;
mod waiting;

use crumbtrail_model::Text;
use crumbtrail_model::brief::Focus;
use crumbtrail_model::goal::{Ending, Goal, Status};
use crumbtrail_model::plan::{GoalFields, Plan, TaskFields};
use crumbtrail_model::record::{Kind, Ref};
use serde::Serialize;

use crate::resume::Survey;
use crate::store::{Record, Store, Undo};
use crate::{Error, Project, Result};

const MAX_CHANGES: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct GoalEdit {
    pub fields: GoalFields,
    pub status: Option<Status>,
    pub reason: Option<Text>,
    /// The goals that it waits on, replacing the earlier list.
    pub after: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct TaskEdit {
    pub fields: TaskFields,
    /// The tasks and goals that it waits on, replacing the earlier list.
    pub after: Option<Vec<String>>,
}

impl TaskEdit {
    pub fn titled(title: Text) -> Self {
        let mut edit = Self::default();
        edit.fields.title = Some(title);
        edit
    }
}

/// Without a `task` it is the one in progress, or for a start the next one that is ready.
#[derive(Clone, Debug, Default)]
pub struct WhichTask {
    /// The goal that it must be in; without one, the goal at hand is only searched first.
    pub goal: Option<String>,
    pub task: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Position {
    Before(String),
    After(String),
}

/// Where `goal` is `None` it is the one last named in the batch, else the session's own, else the
/// one that the brief would offer.
#[derive(Clone, Debug)]
pub enum Change {
    AddGoal {
        edit: GoalEdit,
        tasks: Vec<TaskEdit>,
        private: bool,
        allow_duplicate: bool,
    },
    EditGoal {
        goal: Option<String>,
        edit: GoalEdit,
    },
    MoveGoal {
        goal: String,
        to: Position,
    },
    Claim {
        goal: Option<String>,
        takeover: bool,
    },
    Release {
        goal: Option<String>,
    },
    AddTask {
        goal: Option<String>,
        edit: TaskEdit,
    },
    EditTask {
        which: WhichTask,
        edit: TaskEdit,
        reopen: bool,
    },
    StartTask {
        which: WhichTask,
    },
    /// Files in `edit` are added, not replaced.
    FinishTask {
        which: WhichTask,
        edit: TaskEdit,
    },
    DropTask {
        which: WhichTask,
        reason: Option<Text>,
    },
    /// Puts the tasks with these ids in this order.
    OrderTasks {
        goal: Option<String>,
        tasks: Vec<String>,
    },
    StartDetour {
        goal: Option<String>,
        title: Text,
        reason: Text,
    },
    EndDetour {
        goal: Option<String>,
        ending: Ending,
        tasks: Vec<TaskEdit>,
    },
    /// Turns an idea into a goal, or into a last task of `goal`. Left open, it becomes a task if
    /// the session has a goal or one is named.
    Promote {
        idea: String,
        as_goal: Option<bool>,
        goal: Option<String>,
    },
}

impl Change {
    /// Finishes or drops a goal.
    pub fn close(goal: Option<String>, status: Status, reason: Option<Text>) -> Self {
        let edit = GoalEdit {
            status: Some(status),
            reason,
            ..GoalEdit::default()
        };
        Self::EditGoal { goal, edit }
    }
}

/// What one change did.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub summary: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlanChanged {
    /// That of the last change.
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub steps: Vec<Step>,
    /// The goal of the last change, as it stands now.
    #[serde(flatten)]
    pub focus: Focus,
    pub notices: Vec<String>,
}

/// A batch of changes under way.
struct Batch<'s, 'p> {
    store: &'s mut Store<'p>,
    /// The id of the goal last named.
    near: Option<String>,
    notices: Vec<String>,
}

impl Project {
    /// The goal named, or else the one that a change to the plan would go to.
    pub fn plan(&self, goal: Option<&str>) -> Result<Goal> {
        let store = Store::read(self)?;
        store.goal(&store.goal_meant(goal)?)
    }

    pub fn change_plan(&self, changes: &[Change]) -> Result<PlanChanged> {
        if changes.len() > MAX_CHANGES {
            return Err(Error::Invalid(format!(
                "a batch holds at most {MAX_CHANGES} changes"
            )));
        }
        let mut store = Store::write(self)?;
        let notices = store.take_notice().into_iter().collect();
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
        let (goal, mut notices) = (batch.goal(Some(&last.reference.id))?, batch.notices);
        let focus = store.focus(&goal, &[])?;
        let summaries: Vec<_> = steps.iter().map(|step| step.summary.as_str()).collect();
        store.commit(&summaries.join("; "), Undo::Allowed)?;
        drop(store);
        notices.extend(self.attempts_near_plan(changes));
        Ok(PlanChanged {
            reference: last.reference.clone(),
            steps,
            focus,
            notices,
        })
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
        self.store.goal_meant(typed.map(String::as_str))
    }
}

impl Store<'_> {
    /// The goal named, else the session's own, else the one on offer, else the only open one.
    fn goal_meant(&self, typed: Option<&str>) -> Result<Record> {
        if let Some(typed) = typed {
            return self.resolve(Kind::Goal, typed);
        }
        let meant = self.own_goal().or_else(|| {
            let survey = Survey::new(self);
            let offered = survey.goal_in_hand().or_else(|| survey.latest().goal);
            let offered = offered.and_then(|goal| self.find(Kind::Goal, goal.id()));
            let mut open = (self.records(Kind::Goal).iter()).filter(|goal| goal.is_open());
            offered.or(open.next().filter(|_| open.next().is_none()))
        });
        meant.cloned().ok_or(Error::NoGoal)
    }

    /// Edits a goal's file. Hand-typed items get their ids with it.
    fn edit_plan<T, E>(
        &mut self,
        goal: &Record,
        edit: impl FnOnce(&mut Plan) -> Result<T, E>,
    ) -> Result<(Record, T)>
    where
        Error: From<E>,
    {
        let goal = &self.rejoin(goal)?;
        let mut plan = Plan::open(goal.id(), self.doc_to_edit(&goal.place)?);
        let value = edit(&mut plan)?;
        Ok((self.put(&goal.place, &plan.into_doc()), value))
    }

    /// Brings a goal and its checkpoints back from the archive.
    fn unarchive(&mut self, goal: &Record) -> Result<Record> {
        if !goal.place.archived {
            return Ok(goal.clone());
        }
        let mut members = self.family(goal);
        members.retain(|member| member.place.archived);
        // What `tidy` folded out of a checkpoint was never saved as one, and stays where it is.
        members.retain(|m| m.place.kind != Kind::Checkpoint || m.summary.at.is_some());
        for member in members {
            self.relocate(&member.place, &member.place.in_archive(false))?;
        }
        self.resolve(Kind::Goal, goal.id())
    }

    /// Makes a goal active, reopening it if it was finished. A blocked one stays so, unless `unblock`.
    pub(super) fn activate(&mut self, goal: &Record, unblock: bool) -> Result<Record> {
        if goal.summary.status == Some(Status::Dropped) {
            let (id, title) = (goal.id().to_owned(), goal.summary.title.clone());
            return Err(Error::Dropped { id, title });
        }
        let goal = self.rejoin(goal)?;
        let goal = self.unarchive(&goal)?;
        match goal.summary.status {
            Some(Status::Active) => Ok(goal),
            Some(Status::Blocked) if !unblock => Ok(goal),
            _ => Ok(self
                .edit_plan(&goal, |plan| plan.set_status(Status::Active, None))?
                .0),
        }
    }
}
