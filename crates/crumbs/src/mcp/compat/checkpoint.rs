//! agent-checkpoint-mcp. A plan is a private goal, its steps are tasks, and a save is a checkpoint.

use std::path::Path;

use crumbtrail_import::checkpoint_db::{StepStatus, Steps, UNKNOWN_WORK, done_items};
use crumbtrail_model::checkpoint::{Stated, Update};
use crumbtrail_model::doc::Mark;
use crumbtrail_model::goal::{Goal, Status};
use crumbtrail_model::plan::GoalFields;
use crumbtrail_model::{Text, text};
use crumbtrail_project::ops::{Change, GoalEdit, Manner, PastSave, Save, SaveTo};
use crumbtrail_project::{Error, Project, Result, Shelf};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{invalid, plain, sync};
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

fn steps_of(goal: &Goal) -> Vec<String> {
    let kept = goal
        .tasks
        .iter()
        .filter(|task| task.status != Mark::Dropped);
    kept.map(|task| task.title.clone()).collect()
}

/// The current step, the total, and how that step stands.
fn place(goal: &Goal) -> (usize, usize, StepStatus) {
    let last_done = goal.tasks.iter().rfind(|task| task.status == Mark::Done);
    let (task, status) = match (goal.current_task(), last_done) {
        (current, _) if goal.status == Status::Blocked => {
            (current.or(last_done), StepStatus::Blocked)
        }
        (None, Some(done)) => (Some(done), StepStatus::Done),
        (current, _) if goal.status.is_open() => (current, StepStatus::InProgress),
        (current, _) => (current, StepStatus::Done),
    };
    (
        task.map_or(1, |task| goal.position(task)),
        goal.progress().1.max(1),
        status,
    )
}

/// Like `2/3 (done)`.
fn place_in_words((step, total, status): (usize, usize, StepStatus)) -> String {
    format!("{step}/{total} ({})", status.word())
}

fn step_of(save: &PastSave) -> String {
    match &save.stated {
        Some(stated) => stated.place.as_str().to_owned(),
        None => place_in_words(place(&save.goal)),
    }
}

fn plan_of(goal: &Goal) -> String {
    let steps = steps_of(goal).into_iter().zip(1..);
    let steps = steps.map(|(title, number)| format!("{number}. {title}"));
    let lines = [goal.outcome.clone()].into_iter().chain(steps);
    lines
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

fn done_of(save: &PastSave) -> String {
    if let Some(stated) = &save.stated {
        return stated.done.as_str().to_owned();
    }
    let items: Vec<_> = save
        .checkpoint
        .done
        .iter()
        .map(|item| format!("- {item}"))
        .collect();
    if items.is_empty() && save.is_snapshot {
        UNKNOWN_WORK.to_owned()
    } else {
        items.join("\n")
    }
}

fn save(mut call: Call) -> Result<String> {
    #[derive(Deserialize)]
    struct Arguments {
        plan: Text,
        current_step: usize,
        total_steps: usize,
        step_status: String,
        what_was_done: Text,
        what_remains: Text,
    }
    let arguments: Arguments = call.arguments()?;
    let status: StepStatus = arguments
        .step_status
        .parse()
        .or_else(|cause: String| invalid(format!("step_status: {cause}")))?;
    let (project, steps) = (
        &call.project,
        Steps::parse(&arguments.plan, arguments.total_steps),
    );
    let current = arguments.current_step.max(1);
    let goal = goal_for(project, &steps, status.finished(current))?;
    let wanted = steps
        .titles
        .iter()
        .zip(1..)
        .map(|(title, number)| (title.clone(), status.mark_of(number, current)));
    let wanted: Vec<_> = wanted.collect();
    let set_status = |status| {
        project
            .change_plan(&[Change::close(Some(goal.id().to_owned()), status, None)])
            .map(drop)
    };
    let standing = status.of_goal(current, steps.titles.len());
    let open = if standing == Status::Blocked {
        standing
    } else {
        Status::Active
    };
    let planned = sync::tasks(project, &goal, &wanted, |_| true);
    let planned = planned.and_then(|()| sync::order(project, goal.id(), &wanted));
    let planned = planned.and_then(|()| revise_outcome(project, &goal, &steps));
    let planned = planned.and_then(|()| {
        if open == goal.status {
            Ok(())
        } else {
            set_status(open)
        }
    });
    // The save itself must not be lost to a rule about plans, such as another session's claim.
    let done: std::result::Result<_, _> = done_items(&arguments.what_was_done)
        .iter()
        .map(|item| item.parse())
        .collect();
    let stated = Stated {
        place: place_in_words((arguments.current_step, arguments.total_steps, status)).parse()?,
        plan: arguments.plan,
        done: arguments.what_was_done,
    };
    let saved = project.checkpoint_in(
        Manner::Restating(&stated),
        &Save {
            to: SaveTo::Goal(goal.id().to_owned()),
            private: false,
            update: Update {
                next: Some(arguments.what_remains),
                done: done?,
                ..Update::default()
            },
        },
    )?;
    let planned = planned.and_then(|()| {
        if standing.is_open() {
            Ok(())
        } else {
            set_status(standing)
        }
    });
    let mut lines = Vec::new();
    for save in project.saves(1, |other| other.id() == goal.id())? {
        let (number, at) = (save.number, save.at);
        lines.push(format!(
            "Checkpoint #{number} saved at {at:.0}: step {}.",
            &*stated.place
        ));
    }
    lines.push(format!("Goal: {}", saved.reference));
    lines.extend(
        planned
            .err()
            .map(|error: Error| format!("The plan's steps were left as they were: {error}")),
    );
    lines.extend(saved.notices);
    plain(&lines.join("\n"))
}

/// The plan's prose is the goal's outcome, unless someone has written another.
fn revise_outcome(project: &Project, goal: &Goal, steps: &Steps) -> Result {
    if steps.prose == goal.outcome {
        return Ok(());
    }
    let last = project.saves(1, |other| other.id() == goal.id())?.pop();
    let stated = last.and_then(|save| save.stated);
    let prose = stated.map(|stated| Steps::parse(&stated.plan, steps_of(goal).len()).prose);
    if !goal.outcome.is_empty() && prose.as_ref() != Some(&goal.outcome) {
        return Ok(());
    }
    let mut edit = GoalEdit::default();
    edit.fields.outcome = Some(steps.prose.parse()?);
    let goal = Some(goal.id().to_owned());
    project
        .change_plan(&[Change::EditGoal { goal, edit }])
        .map(drop)
}

/// The open goal that has this plan, else the latest one that it is a revision of, else a new one.
fn goal_for(project: &Project, steps: &Steps, finished: usize) -> Result<Goal> {
    let mut open = project.goals(false)?;
    open.retain(|goal| goal.only_on.is_none());
    open.sort_by_key(|goal| std::cmp::Reverse(goal.updated));
    let mut revised = None;
    for listed in open {
        let id = &listed.located.reference.id;
        let Some(goal) = project.goal_document(id)?.map(|doc| Goal::read(id, &doc)) else {
            continue;
        };
        let titles = steps_of(&goal);
        if titles == steps.titles {
            return Ok(goal);
        }
        if revised.is_none() && steps.continues(finished, &titles, goal.progress().0) {
            revised = Some(goal);
        }
    }
    if let Some(goal) = revised {
        return Ok(goal);
    }
    let fields = GoalFields {
        title: Some(steps.title().parse()?),
        outcome: Some(steps.prose.parse()?),
        ..GoalFields::default()
    };
    let added = project.change_plan(&[Change::AddGoal {
        edit: GoalEdit {
            fields,
            ..GoalEdit::default()
        },
        tasks: Vec::new(),
        private: true,
        allow_duplicate: true,
    }])?;
    Ok(added.focus.goal)
}

fn get(call: Call) -> Result<String> {
    let project = &call.project;
    let Some(mut save) = project.saves(1, is_kept)?.pop() else {
        return plain(&format!(
            "No checkpoint is saved for {}. This is a fresh start.",
            project.root().display()
        ));
    };
    // Its tasks may have been ticked since, and a snapshot adds to the save before it.
    let (goal, checkpoint) = sync::read(project, save.goal.id())?;
    let marks = |goal: &Goal| {
        let tasks: Vec<_> = goal.tasks.iter().map(|task| task.status).collect();
        (tasks, goal.status == Status::Blocked)
    };
    let stated = (save.stated.take()).filter(|_| plan_of(&goal) == plan_of(&save.goal));
    let plan =
        (stated.as_ref()).map_or_else(|| plan_of(&goal), |stated| stated.plan.as_str().to_owned());
    save.stated = stated.filter(|_| marks(&goal) == marks(&save.goal));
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
        project.root().display(),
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
        call.project.saves(limit.unwrap_or(20), is_kept)?,
        call.project.root().display(),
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
    let mut goals = call.project.goals(true)?;
    goals.retain(|goal| goal.located.shelf == Shelf::Private);
    let is_private = |goal: &Goal| {
        goals
            .iter()
            .any(|listed| listed.located.reference == goal.reference)
    };
    let saves = call
        .project
        .saves(usize::MAX, |goal| is_kept(goal) && is_private(goal))?;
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
    call.project
        .change_plan(&ids.into_iter().map(archive).collect::<Vec<_>>())?;
    plain(&format!(
        "Cleared {count}. `crumbs undo` brings them back, and `crumbs forget` removes a plan for good."
    ))
}
