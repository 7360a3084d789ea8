//! Tools that send their whole list each time, in terms of changes to a plan.

use crumbtrail_app::{change_plan, goal_file};
use crumbtrail_core::{Error, Project, Result};
use crumbtrail_model::doc::Mark;
use crumbtrail_model::goal::Task;
use crumbtrail_model::{Checkpoint, Goal, text};
use crumbtrail_work::{Change, TaskEdit, WhichTask, resume};

/// A goal as it stands, with its checkpoint on this branch.
pub fn read(project: &Project, goal: &str) -> Result<(Goal, Checkpoint)> {
    match resume(project, Some(goal))?.focus {
        Some(focus) => Ok((focus.goal, focus.checkpoint.unwrap_or_default())),
        None => super::invalid(format!("`{goal}` is not a goal")),
    }
}

/// Makes the plan of `goal` have each of `wanted` with its mark, and drops the other tasks that
/// `may_drop`.
pub fn tasks(
    project: &Project,
    goal: &Goal,
    wanted: &[(String, Mark)],
    may_drop: impl Fn(&Task) -> bool,
) -> Result {
    let which = |task: &Task| WhichTask {
        goal: Some(goal.id().to_owned()),
        task: Some(task.id.clone()),
    };
    let mut changes = Vec::new();
    let (found, others) = pair(goal, wanted);
    // Adding a task is allowed under another session's claim, and marking one is not. So that
    // nothing is half done, the refusal comes first.
    let marks = found
        .iter()
        .map(|task| task.map_or(Mark::Pending, |task| task.status));
    if marks.ne(wanted.iter().map(|&(_, mark)| mark))
        && let Some(holder) = resume(project, Some(goal.id()))?
            .focus
            .and_then(|focus| focus.claimed_by)
    {
        let title = text::gist(&goal.title, 100);
        return Err(Error::Refused(format!(
            "\"{title}\" is claimed by {}",
            holder.name
        )));
    }
    for task in others.into_iter().filter(|task| may_drop(task)) {
        if !task.status.is_open() {
            changes.push(Change::EditTask {
                which: which(task),
                edit: TaskEdit::default(),
                reopen: true,
            });
        }
        let reason = Some("It is no longer on the list".parse()?);
        changes.push(Change::DropTask {
            which: which(task),
            reason,
        });
    }
    for ((title, _), _) in wanted.iter().zip(found).filter(|(_, task)| task.is_none()) {
        let (goal, edit) = (Some(goal.id().to_owned()), TaskEdit::titled(title.parse()?));
        changes.push(Change::AddTask { goal, edit });
    }
    let grown = apply(project, &changes)?;
    let (found, _) = pair(grown.as_ref().unwrap_or(goal), wanted);
    let differing = wanted
        .iter()
        .zip(found)
        .filter_map(|(&(_, mark), task)| Some((task?, mark)));
    let mut differing: Vec<_> = differing
        .filter(|(task, mark)| task.status != *mark)
        .collect();
    // Only one task can be in progress, so that one starts last.
    differing.sort_by_key(|&(_, mark)| mark == Mark::InProgress);
    let mut changes = Vec::new();
    for (task, mark) in differing {
        let edit = TaskEdit::default;
        if mark == Mark::Done {
            changes.push(Change::FinishTask {
                which: which(task),
                edit: edit(),
            });
            continue;
        }
        if task.status != Mark::Pending {
            changes.push(Change::EditTask {
                which: which(task),
                edit: edit(),
                reopen: true,
            });
        }
        if mark == Mark::InProgress {
            changes.push(Change::StartTask { which: which(task) });
        }
    }
    apply(project, &changes).map(drop)
}

/// Puts the tasks that are `wanted` in that order.
pub fn order(project: &Project, goal: &str, wanted: &[(String, Mark)]) -> Result {
    let goal = Goal::read(goal, &goal_file(project, goal)?.unwrap_or_default());
    let tasks: Vec<_> = pair(&goal, wanted).0.into_iter().flatten().collect();
    if tasks.is_sorted_by_key(|task| goal.position(task)) {
        return Ok(());
    }
    let change = Change::OrderTasks {
        goal: Some(goal.id().to_owned()),
        tasks: tasks.iter().map(|task| task.id.clone()).collect(),
    };
    apply(project, &[change]).map(drop)
}

fn apply(project: &Project, changes: &[Change]) -> Result<Option<Goal>> {
    let changed = (!changes.is_empty()).then(|| change_plan(project, changes));
    Ok(changed.transpose()?.map(|changed| changed.focus.goal))
}

/// The task that each of `wanted` is, and the other tasks.
fn pair<'g>(goal: &'g Goal, wanted: &[(String, Mark)]) -> (Vec<Option<&'g Task>>, Vec<&'g Task>) {
    let mut others: Vec<_> = goal
        .tasks
        .iter()
        .filter(|task| task.status != Mark::Dropped)
        .collect();
    let found = wanted.iter().map(|(title, _)| {
        let is_it = |task: &&Task| {
            text::same_words(
                task.title.trim_end_matches('.'),
                title.trim_end_matches('.'),
            )
        };
        others.iter().position(is_it).map(|at| others.remove(at))
    });
    (found.collect(), others)
}
