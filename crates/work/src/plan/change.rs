//! The changes that can be made to plans, and what each answers.

use crumbtrail_model::brief::Focus;
use crumbtrail_model::goal::Ending;
use crumbtrail_model::plan::{GoalFields, TaskFields};
use crumbtrail_model::{Ref, Status, Text};
use serde::Serialize;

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
