//! Progressor's core. Its goals, tasks, detours, ideas and instructions are ours by other names.

mod actions;
mod given;

use crumbtrail_app::{change_plan, show};
use crumbtrail_core::{Project, Result};
use crumbtrail_model::goal::Ending;
use crumbtrail_model::{Kind, Status};
use crumbtrail_work::{Change, Position};
use serde_json::Value;

use self::actions::{add, add_card, add_goal, claimed, status};
use self::given::{Given, NewTask, needed};
use super::invalid;
use crate::mcp::schema::{flag, list, object, one_of, text};
use crate::mcp::tools::{Call, Tool, answer};

const fn writing(
    name: &'static str,
    description: &'static str,
    schema: fn() -> Value,
    run: fn(Call) -> Result<String>,
) -> Tool {
    Tool {
        name,
        description,
        read_only: false,
        schema,
        run,
    }
}

fn tasks() -> Value {
    list(object(
        [
            ("title", text()),
            ("summary", text()),
            ("code", list(text())),
            ("done", flag()),
        ],
        &["title"],
    ))
}

pub static TOOLS: &[Tool] = &[
    Tool {
        read_only: true,
        ..writing(
            "get_status",
            "The goal in hand with its tasks, the standing instructions and the other goals.",
            || object([], &[]),
            status,
        )
    },
    Tool {
        read_only: true,
        ..writing(
            "get_item",
            "Any item with its details, file and line.",
            || object([("ref", text())], &["ref"]),
            |mut call| {
                let given: Given = call.arguments()?;
                answer(&show(&call.project, &needed("ref", given.reference)?)?)
            },
        )
    },
    writing(
        "add_goal",
        "Add a goal, unclaimed. The answer has its ref.",
        || {
            object(
                [
                    ("title", text()),
                    ("id", text()),
                    ("outcome", text()),
                    ("tasks", tasks()),
                    ("allow_duplicate", flag()),
                    ("done", flag()),
                ],
                &["title"],
            )
        },
        add_goal,
    ),
    writing(
        "update_goal",
        "Change a goal's title or outcome.",
        || {
            object(
                [("goal", text()), ("title", text()), ("outcome", text())],
                &["goal"],
            )
        },
        |call| {
            change(call, |_, given| {
                Ok(Change::EditGoal {
                    edit: given.goal_edit(),
                    goal: Some(needed("goal", given.goal)?),
                })
            })
        },
    ),
    writing(
        "move_goal",
        "Put a goal before or after another.",
        || {
            object(
                [("goal", text()), ("before", text()), ("after", text())],
                &["goal"],
            )
        },
        |call| {
            change(call, |_, given| {
                let to = match (given.before, given.after) {
                    (Some(other), None) => Position::Before(other),
                    (None, Some(other)) => Position::After(other),
                    _ => return invalid("pass either `before` or `after`"),
                };
                Ok(Change::MoveGoal {
                    goal: needed("goal", given.goal)?,
                    to,
                })
            })
        },
    ),
    writing(
        "drop_goal",
        "Give a goal up.",
        || object([("goal", text()), ("reason", text())], &["goal", "reason"]),
        |call| {
            change(call, |_, given| {
                Ok(Change::close(
                    Some(needed("goal", given.goal)?),
                    Status::Dropped,
                    given.reason,
                ))
            })
        },
    ),
    writing(
        "claim_goal",
        "Take up a goal. `takeover` takes it from a live session.",
        || object([("goal", text()), ("takeover", flag())], &["goal"]),
        |call| {
            change(call, |_, given| {
                Ok(Change::Claim {
                    goal: Some(needed("goal", given.goal)?),
                    takeover: given.takeover,
                })
            })
        },
    ),
    writing(
        "release_goal",
        "Pause the claimed goal.",
        || object([], &[]),
        |call| match claimed(&call.project)? {
            None => Ok("No goal is claimed.".to_owned()),
            goal => answer(&change_plan(&call.project, &[Change::Release { goal }])?),
        },
    ),
    writing(
        "complete_goal",
        "Finish the claimed goal.",
        || object([], &[]),
        |call| change(call, |_, _| Ok(Change::close(None, Status::Done, None))),
    ),
    writing(
        "add_tasks",
        "Add tasks to the claimed goal.",
        || object([("tasks", tasks())], &["tasks"]),
        |mut call| {
            let given: Given = call.arguments()?;
            let changes = given.tasks.0.iter().map(|task| Change::AddTask {
                goal: None,
                edit: task.edit(),
            });
            add(&call.project, changes.collect(), &given.tasks.0, false)
        },
    ),
    writing(
        "start_task",
        "Start a task.",
        || object([("task", text())], &["task"]),
        |call| {
            change(call, |project, given| {
                Ok(Change::StartTask {
                    which: given.which(project)?,
                })
            })
        },
    ),
    writing(
        "complete_task",
        "Finish a task, adding to its files.",
        || {
            object(
                [
                    ("task", text()),
                    ("code", list(text())),
                    ("summary", text()),
                ],
                &["task"],
            )
        },
        |call| {
            change(call, |project, given| {
                Ok(Change::FinishTask {
                    which: given.which(project)?,
                    edit: given.task_edit(),
                })
            })
        },
    ),
    writing(
        "update_task",
        "Change a task, replacing its files.",
        || {
            object(
                [
                    ("task", text()),
                    ("title", text()),
                    ("summary", text()),
                    ("code", list(text())),
                ],
                &["task"],
            )
        },
        |call| {
            change(call, |project, given| {
                Ok(Change::EditTask {
                    which: given.which(project)?,
                    edit: given.task_edit(),
                    reopen: false,
                })
            })
        },
    ),
    writing(
        "drop_task",
        "Give a task up.",
        || object([("task", text()), ("reason", text())], &["task", "reason"]),
        |call| {
            change(call, |project, given| {
                Ok(Change::DropTask {
                    which: given.which(project)?,
                    reason: given.reason,
                })
            })
        },
    ),
    writing(
        "start_detour",
        "Leave the current task for something that cannot wait.",
        || {
            object(
                [("title", text()), ("reason", text())],
                &["title", "reason"],
            )
        },
        |call| {
            change(call, |_, given| {
                Ok(Change::StartDetour {
                    goal: None,
                    title: needed("title", given.title)?,
                    reason: needed("reason", given.reason)?,
                })
            })
        },
    ),
    writing(
        "end_detour",
        "End the open detour. `return` may add tasks; with `recalibrate` they replace the unfinished ones.",
        || {
            object(
                [
                    ("ending", one_of(&["merge back", "return", "recalibrate"])),
                    ("tasks", tasks()),
                ],
                &["ending"],
            )
        },
        |call| {
            change(call, |_, given| {
                let ending = needed("ending", given.ending)?;
                let tasks = if ending == Ending::Merge {
                    &[]
                } else {
                    &given.tasks.0[..]
                };
                let tasks = tasks.iter().map(NewTask::edit);
                Ok(Change::EndDetour {
                    goal: None,
                    ending,
                    tasks: tasks.collect(),
                })
            })
        },
    ),
    writing(
        "record_idea",
        "Park an idea for later.",
        || object([("title", text()), ("note", text())], &["title"]),
        |mut call| {
            let given: Given = call.arguments()?;
            let text = format!("{}\n{}", &*needed("title", given.title)?, &*given.note);
            add_card(&call.project, Kind::Idea, text.parse()?)
        },
    ),
    writing(
        "promote_idea",
        "Make an idea a task of the claimed goal, or a goal.",
        || {
            object(
                [("idea", text()), ("to", one_of(&["task", "goal"]))],
                &["idea", "to"],
            )
        },
        |call| {
            change(call, |_, given| {
                let as_goal = match given.to.as_deref() {
                    Some(to @ ("task" | "goal")) => Some(to == "goal"),
                    _ => return invalid("`to` must be `task` or `goal`"),
                };
                Ok(Change::Promote {
                    idea: needed("idea", given.idea)?,
                    as_goal,
                    goal: None,
                })
            })
        },
    ),
    writing(
        "add_standing_instruction",
        "Keep an instruction of the user's for every later session.",
        || object([("text", text())], &["text"]),
        |mut call| {
            let given: Given = call.arguments()?;
            add_card(&call.project, Kind::Rule, needed("text", given.text)?)
        },
    ),
];

fn change(
    mut call: Call,
    change: impl FnOnce(&Project, Given) -> Result<Change>,
) -> Result<String> {
    let given = call.arguments()?;
    answer(&change_plan(
        &call.project,
        &[change(&call.project, given)?],
    )?)
}
