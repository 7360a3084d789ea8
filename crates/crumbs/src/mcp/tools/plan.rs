use std::collections::BTreeMap;

use crumbtrail_app::change_plan;
use crumbtrail_core::{Error, Result};
use crumbtrail_model::goal::{Ending, Gate, GateState};
use crumbtrail_model::plan::{GoalFields, TaskFields};
use crumbtrail_model::{Status, Text};
use crumbtrail_work::{Change, GoalEdit, Position, TaskEdit, WhichTask};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Tool, answer};
use crate::mcp::schema::{List, flag, given, list, object, one_of, parameters, text};

pub const TOOL: Tool = Tool {
    name: "plan",
    description: "Change plans, all or nothing",
    read_only: false,
    schema,
    run,
};

/// The fields of a change are described here and not one by one, which would not fit the list's limit.
const FIELDS_BY_OP: &str = "Fields by op. Any: goal (default: last named, or yours). \
    add_goal, edit_goal: title outcome criteria waits_on status reason milestone deployment \
    gates ({implementation|tests|review|deploy: not-started|in-progress|done|failing|blocked}); \
    add_goal also tasks private. claim: takeover. move_goal: before|after. \
    *_task: task (ref, title or number; default: current or next); add, edit, finish also title \
    summary files waits_on. drop_*: reason. start_detour: title reason. end_detour: ending \
    (merge|return|recalibrate) tasks (return adds, recalibrate replaces). idea_*: idea";

fn schema() -> Value {
    let ops = [
        "add_goal",
        "edit_goal",
        "claim",
        "release",
        "finish_goal",
        "drop_goal",
        "move_goal",
        "add_task",
        "edit_task",
        "start_task",
        "finish_task",
        "drop_task",
        "reopen_task",
        "start_detour",
        "end_detour",
        "idea_to_task",
        "idea_to_goal",
    ];
    let task = [
        ("title", text()),
        ("summary", text()),
        ("files", list(text())),
        ("waits_on", list(text())),
    ];
    let change = [
        ("op", one_of(&ops)),
        ("goal", text()),
        ("task", text()),
        ("idea", text()),
        ("title", text()),
        ("outcome", text()),
        ("criteria", list(text())),
        ("tasks", list(object(task, &[]))),
        ("summary", text()),
        ("files", list(text())),
        ("waits_on", list(text())),
        ("reason", text()),
        ("ending", text()),
        ("status", text()),
        ("milestone", text()),
        ("deployment", text()),
        ("gates", json!({"type": "object"})),
        ("before", text()),
        ("after", text()),
        ("takeover", flag()),
        ("private", flag()),
    ];
    let changes = list(object(change, &["op"]));
    parameters([("changes", changes, FIELDS_BY_OP)], &["changes"])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    changes: List<Requested>,
}

/// Each op takes only its own fields, so that one sent in error is not silently dropped.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
enum Requested {
    AddGoal(GoalArguments),
    EditGoal(GoalArguments),
    Claim {
        goal: Option<String>,
        #[serde(default)]
        takeover: bool,
    },
    Release {
        goal: Option<String>,
    },
    FinishGoal {
        goal: Option<String>,
    },
    DropGoal {
        goal: Option<String>,
        reason: Option<Text>,
    },
    MoveGoal {
        goal: String,
        before: Option<String>,
        after: Option<String>,
    },
    AddTask(TaskArguments),
    EditTask(TaskArguments),
    StartTask(Which),
    FinishTask(TaskArguments),
    DropTask {
        goal: Option<String>,
        task: Name,
        reason: Option<Text>,
    },
    ReopenTask(Which),
    StartDetour {
        goal: Option<String>,
        title: Text,
        reason: Text,
    },
    EndDetour {
        goal: Option<String>,
        ending: Ending,
        #[serde(default)]
        tasks: List<NewTask>,
    },
    IdeaToTask {
        idea: String,
        goal: Option<String>,
    },
    IdeaToGoal {
        idea: String,
    },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GoalArguments {
    goal: Option<String>,
    title: Option<Text>,
    outcome: Option<Text>,
    criteria: Option<List<Text>>,
    tasks: List<NewTask>,
    waits_on: Option<List<String>>,
    status: Option<Status>,
    reason: Option<Text>,
    milestone: Option<Text>,
    deployment: Option<Text>,
    gates: BTreeMap<Gate, GateState>,
    private: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TaskArguments {
    goal: Option<String>,
    task: Option<Name>,
    title: Option<Text>,
    summary: Option<Text>,
    files: Option<List<Text>>,
    waits_on: Option<List<Name>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Which {
    goal: Option<String>,
    task: Option<Name>,
}

/// A task's ref, title or number.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct Name(String);

impl From<Value> for Name {
    fn from(value: Value) -> Self {
        Self(
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        )
    }
}

/// A task in full, or just its title.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct NewTask(TaskEdit);

impl TryFrom<Value> for NewTask {
    type Error = serde_json::Error;

    fn try_from(value: Value) -> serde_json::Result<Self> {
        let value = if value.is_string() {
            json!({"title": value})
        } else {
            value
        };
        serde_json::from_value(value).map(|task: TaskArguments| Self(task.split().1))
    }
}

impl TaskArguments {
    fn split(self) -> (Which, TaskEdit) {
        let fields = TaskFields {
            title: self.title,
            summary: self.summary,
            files: given(self.files),
        };
        let after =
            given(self.waits_on).map(|names| names.into_iter().map(|name| name.0).collect());
        (
            Which {
                goal: self.goal,
                task: self.task,
            },
            TaskEdit { fields, after },
        )
    }
}

impl From<Which> for WhichTask {
    fn from(Which { goal, task }: Which) -> Self {
        let task = task.map(|name| name.0);
        Self { goal, task }
    }
}

impl GoalArguments {
    fn split(self) -> (Option<String>, GoalEdit, Vec<TaskEdit>) {
        let fields = GoalFields {
            title: self.title,
            outcome: self.outcome,
            criteria: given(self.criteria),
            milestone: self.milestone,
            deployment: self.deployment,
            gates: self.gates,
        };
        let edit = GoalEdit {
            fields,
            status: self.status,
            reason: self.reason,
            after: given(self.waits_on),
        };
        (self.goal, edit, tasks(self.tasks))
    }
}

fn tasks(list: List<NewTask>) -> Vec<TaskEdit> {
    list.0.into_iter().map(|task| task.0).collect()
}

impl Requested {
    fn change(self) -> Result<Change> {
        Ok(match self {
            Self::AddGoal(goal) => {
                let (private, (_, edit, tasks)) = (goal.private, goal.split());
                Change::AddGoal {
                    edit,
                    tasks,
                    private,
                    allow_duplicate: false,
                }
            }
            Self::EditGoal(goal) if goal.private || !goal.tasks.0.is_empty() => {
                return Err(Error::Invalid(
                    "`edit_goal` takes neither `tasks` nor `private`; use `add_task` for tasks"
                        .into(),
                ));
            }
            Self::EditGoal(goal) => {
                let (goal, edit, _) = goal.split();
                Change::EditGoal { goal, edit }
            }
            Self::Claim { goal, takeover } => Change::Claim { goal, takeover },
            Self::Release { goal } => Change::Release { goal },
            Self::FinishGoal { goal } => Change::close(goal, Status::Done, None),
            Self::DropGoal { goal, reason } => Change::close(goal, Status::Dropped, reason),
            Self::MoveGoal {
                goal,
                before,
                after,
            } => match (before, after) {
                (Some(other), None) => Change::MoveGoal {
                    goal,
                    to: Position::Before(other),
                },
                (None, Some(other)) => Change::MoveGoal {
                    goal,
                    to: Position::After(other),
                },
                _ => {
                    return Err(Error::Invalid(
                        "`move_goal` needs either `before` or `after`".into(),
                    ));
                }
            },
            Self::AddTask(task) => {
                let (which, edit) = task.split();
                Change::AddTask {
                    goal: which.goal,
                    edit,
                }
            }
            Self::EditTask(task) => {
                let (which, edit) = task.split();
                Change::EditTask {
                    which: which.into(),
                    edit,
                    reopen: false,
                }
            }
            Self::ReopenTask(which) => Change::EditTask {
                which: which.into(),
                edit: TaskEdit::default(),
                reopen: true,
            },
            Self::StartTask(which) => Change::StartTask {
                which: which.into(),
            },
            Self::FinishTask(task) => {
                let (which, edit) = task.split();
                Change::FinishTask {
                    which: which.into(),
                    edit,
                }
            }
            Self::DropTask { goal, task, reason } => Change::DropTask {
                which: Which {
                    goal,
                    task: Some(task),
                }
                .into(),
                reason,
            },
            Self::StartDetour {
                goal,
                title,
                reason,
            } => Change::StartDetour {
                goal,
                title,
                reason,
            },
            Self::EndDetour {
                goal,
                ending,
                tasks: new,
            } => Change::EndDetour {
                goal,
                ending,
                tasks: tasks(new),
            },
            Self::IdeaToTask { idea, goal } => Change::Promote {
                idea,
                as_goal: Some(false),
                goal,
            },
            Self::IdeaToGoal { idea } => Change::Promote {
                idea,
                as_goal: Some(true),
                goal: None,
            },
        })
    }
}

fn run(mut call: Call) -> Result<String> {
    let Arguments { changes } = call.arguments()?;
    let changes: Vec<_> = changes
        .0
        .into_iter()
        .map(Requested::change)
        .collect::<Result<_>>()?;
    answer(&change_plan(&call.project, &changes)?)
}
