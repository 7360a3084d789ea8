//! `save_checkpoint`: finds the plan's goal, brings its tasks into line, and saves.

use crumbtrail_app::{change_plan, checkpoint, goal_file, past_saves};
use crumbtrail_core::{Error, Project, Result};
use crumbtrail_import::checkpoint_db::{StepStatus, Steps, done_items};
use crumbtrail_model::checkpoint::{Update, Verbatim};
use crumbtrail_model::plan::GoalFields;
use crumbtrail_model::{Goal, Status, Text};
use crumbtrail_work::{Change, GoalEdit, Save, SaveTo, list_goals};
use serde::Deserialize;

use super::words::{place_in_words, steps_of};
use crate::mcp::compat::{invalid, plain, sync};
use crate::mcp::tools::Call;

pub(super) fn save(mut call: Call) -> Result<String> {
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
        change_plan(
            project,
            &[Change::close(Some(goal.id().to_owned()), status, None)],
        )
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
    let stated = Verbatim {
        place: place_in_words((arguments.current_step, arguments.total_steps, status)).parse()?,
        plan: arguments.plan,
        done: arguments.what_was_done,
    };
    let saved = checkpoint(
        project,
        &Save {
            to: SaveTo::Goal(goal.id().to_owned()),
            replace_done: true,
            verbatim: stated.clone(),
            update: Update {
                next: Some(arguments.what_remains),
                done: done?,
                ..Update::default()
            },
            ..Save::default()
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
    for save in past_saves(project, 1, |other| other.id() == goal.id())? {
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
    let last = past_saves(project, 1, |other| other.id() == goal.id())?.pop();
    let stated = last.and_then(|save| save.stated);
    let prose = stated.map(|stated| Steps::parse(&stated.plan, steps_of(goal).len()).prose);
    if !goal.outcome.is_empty() && prose.as_ref() != Some(&goal.outcome) {
        return Ok(());
    }
    let mut edit = GoalEdit::default();
    edit.fields.outcome = Some(steps.prose.parse()?);
    let goal = Some(goal.id().to_owned());
    change_plan(project, &[Change::EditGoal { goal, edit }]).map(drop)
}

/// The open goal that has this plan, else the latest one that it is a revision of, else a new one.
fn goal_for(project: &Project, steps: &Steps, finished: usize) -> Result<Goal> {
    let mut open = list_goals(project, false)?;
    open.retain(|goal| goal.only_on.is_none());
    open.sort_by_key(|goal| std::cmp::Reverse(goal.updated));
    let mut revised = None;
    for listed in open {
        let id = &listed.located.reference.id;
        let Some(goal) = goal_file(project, id)?.map(|doc| Goal::read(id, &doc)) else {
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
    let added = change_plan(
        project,
        &[Change::AddGoal {
            edit: GoalEdit {
                fields,
                ..GoalEdit::default()
            },
            tasks: Vec::new(),
            private: true,
            allow_duplicate: true,
        }],
    )?;
    Ok(added.focus.goal)
}
