//! A goal and its saves, in that tool's terms.

use crumbtrail_app::PastSave;
use crumbtrail_import::checkpoint_db::{StepStatus, UNKNOWN_WORK};
use crumbtrail_model::doc::Mark;
use crumbtrail_model::{Goal, Status};

pub(super) fn steps_of(goal: &Goal) -> Vec<String> {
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
pub(super) fn place_in_words((step, total, status): (usize, usize, StepStatus)) -> String {
    format!("{step}/{total} ({})", status.word())
}

pub(super) fn step_of(save: &PastSave) -> String {
    match &save.stated {
        Some(stated) => stated.place.as_str().to_owned(),
        None => place_in_words(place(&save.goal)),
    }
}

pub(super) fn plan_of(goal: &Goal) -> String {
    let steps = steps_of(goal).into_iter().zip(1..);
    let steps = steps.map(|(title, number)| format!("{number}. {title}"));
    let lines = [goal.outcome.clone()].into_iter().chain(steps);
    lines
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

pub(super) fn done_of(save: &PastSave) -> String {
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
