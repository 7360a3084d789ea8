//! agent-checkpoint-mcp. A plan is a private goal, its steps are tasks, and a save is a checkpoint.

mod save;
mod words;

use std::path::Path;

use crumbtrail_app::{PastSave, change_plan, past_saves};
use crumbtrail_core::{Result, Shelf};
use crumbtrail_import::checkpoint_db::StepStatus;
use crumbtrail_model::{Goal, Status};
use crumbtrail_model::{Text, text};
use crumbtrail_work::{Change, list_goals};
use serde::Deserialize;
use serde_json::{Value, json};

use self::save::save;
use self::words::{done_of, plan_of, step_of};
use super::{plain, sync};
use crate::context::Context;
use crate::mcp::schema::{self, flag, object, one_of};
use crate::mcp::tools::{Call, Tool};

/// The argument that names the project.
pub const FOLDER: &str = "project_dir";
/// The reason on a goal whose saves were cleared.
const CLEARED: &str = "Its checkpoints were cleared";

pub static TOOLS: &[Tool] = &[
    Tool {
        name: "save_checkpoint",
        description: "Save your place in a plan. Send the whole plan as numbered lines, all that is done so far, and the next action.",
        read_only: false,
        schema: || {
            let properties = [
                ("plan", schema::text()),
                ("current_step", integer()),
                ("total_steps", integer()),
                ("step_status", one_of(&StepStatus::WORDS)),
                ("what_was_done", schema::text()),
                ("what_remains", schema::text()),
                (FOLDER, schema::text()),
            ];
            let required: Vec<_> = properties[..6].iter().map(|&(name, _)| name).collect();
            object(properties, &required)
        },
        run: save,
    },
    Tool {
        name: "get_checkpoint",
        description: "Where this project's plan stands. Call it before work that may be a continuation.",
        read_only: true,
        schema: || object([(FOLDER, schema::text())], &[]),
        run: get,
    },
    Tool {
        name: "list_checkpoints",
        description: "This project's saves, newest first.",
        read_only: true,
        schema: || object([("limit", integer()), (FOLDER, schema::text())], &[]),
        run: list,
    },
    Tool {
        name: "clear_checkpoints",
        description: "Archive this project's private plans. Without `confirm` it only counts. Ask the user first.",
        read_only: false,
        schema: || object([("confirm", flag()), (FOLDER, schema::text())], &[]),
        run: clear,
    },
];

fn integer() -> Value {
    json!({"type": "integer"})
}

/// The folder that [`FOLDER`] means: it may start with `~`, or name a file.
pub fn folder(context: &Context, named: Value) -> Value {
    let Some(path) = named.as_str().map(Path::new) else {
        return named;
    };
    let below_home = path.strip_prefix("~").ok().zip(context.env.home.as_ref());
    let mut path = below_home.map_or(path.to_owned(), |(below, home)| home.join(below));
    if path.is_file() {
        path.pop();
    }
    path.to_string_lossy().into()
}

fn is_kept(goal: &Goal) -> bool {
    goal.status != Status::Dropped && goal.reason.as_deref() != Some(CLEARED)
}

fn get(call: Call) -> Result<String> {
    let project = &call.project;
    let Some(mut save) = past_saves(project, 1, is_kept)?.pop() else {
        return plain(&format!(
            "No checkpoint is saved for {}. This is a fresh start.",
            project.root.display()
        ));
    };
    // Its tasks may have been ticked since, and a snapshot adds to the save before it.
    let (goal, checkpoint) = sync::read(project, save.goal.id())?;
    let marks = |goal: &Goal| {
        let tasks: Vec<_> = goal.tasks.iter().map(|task| task.status).collect();
        (tasks, goal.status == Status::Blocked)
    };
    let stated = if plan_of(&goal) == plan_of(&save.goal) {
        save.stated.take()
    } else {
        None
    };
    let plan =
        (stated.as_ref()).map_or_else(|| plan_of(&goal), |stated| stated.plan.as_str().to_owned());
    save.stated = if marks(&goal) == marks(&save.goal) {
        stated
    } else {
        None
    };
    // A stated save stands by itself, whatever was saved on this branch before.
    if save.stated.is_none() || checkpoint.saved == save.checkpoint.saved {
        save.checkpoint = checkpoint;
    }
    save.goal = goal;
    let step = step_of(&save);
    let origin = if save.is_snapshot {
        "recovered from a transcript"
    } else {
        "saved by the working agent"
    };
    plain(&format!(
        "# Resume point — step {step}\n\n\
         Last checkpoint: {:.0} · session `{:.8}` · {origin}\nProject: {}\n\n\
         ## The plan\n{plan}\n\n\
         ## What was already done (do NOT redo this)\n{}\n\n\
         ## What remains in the current step (step {}) — continue HERE\n{}\n",
        save.at,
        save.session,
        project.root.display(),
        done_of(&save),
        step.split('/').next().unwrap_or_default(),
        save.checkpoint.next,
    ))
}

fn list(mut call: Call) -> Result<String> {
    #[derive(Deserialize)]
    struct Arguments {
        limit: Option<usize>,
    }
    let Arguments { limit } = call.arguments()?;
    let (saves, root) = (
        past_saves(&call.project, limit.unwrap_or(20), is_kept)?,
        call.project.root.display(),
    );
    if saves.is_empty() {
        return plain(&format!("No checkpoint is saved for {root}."));
    }
    let line = |save: &PastSave| {
        let mut done = text::one_line(&done_of(save));
        if done.chars().count() > 80 {
            done = format!("{done:.77}...");
        }
        let kind = if save.is_snapshot {
            " [precompact]"
        } else {
            ""
        };
        format!(
            "#{}  {:.0}  session {:.8}  step {}{kind}  — {done}",
            save.number,
            save.at,
            save.session,
            step_of(save)
        )
    };
    let lines: Vec<_> = saves.iter().map(line).collect();
    plain(&format!(
        "Checkpoint history for {root} (newest first):\n\n{}",
        lines.join("\n")
    ))
}

/// Shared goals are the team's, and are left alone.
fn clear(mut call: Call) -> Result<String> {
    #[derive(Deserialize)]
    struct Arguments {
        #[serde(default)]
        confirm: bool,
    }
    let Arguments { confirm } = call.arguments()?;
    let mut goals = list_goals(&call.project, true)?;
    goals.retain(|goal| goal.located.shelf == Shelf::Private);
    let is_private = |goal: &Goal| {
        goals
            .iter()
            .any(|listed| listed.located.reference == goal.reference)
    };
    let saves = past_saves(&call.project, usize::MAX, |goal| {
        is_kept(goal) && is_private(goal)
    })?;
    let count = text::count(saves.len(), "checkpoint");
    if !confirm || saves.is_empty() {
        return plain(&format!(
            "This project has {count} to clear. Nothing was changed; pass confirm=true to clear them."
        ));
    }
    let reason: Text = CLEARED.parse()?;
    let ids: std::collections::BTreeSet<_> = saves.iter().map(|save| save.goal.id()).collect();
    let archive =
        |id: &str| Change::close(Some(id.to_owned()), Status::Archived, Some(reason.clone()));
    change_plan(
        &call.project,
        &ids.into_iter().map(archive).collect::<Vec<_>>(),
    )?;
    plain(&format!(
        "Cleared {count}. `crumbs undo` brings them back, and `crumbs forget` removes a plan for good."
    ))
}
