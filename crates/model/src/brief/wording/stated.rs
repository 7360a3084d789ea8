//! What the goal and its checkpoint state.

use super::lines::{line, of_goal, on, part, said, short};
use crate::brief::layout::Part;
use crate::brief::{Brief, Focus, Lead};
use crate::checkpoint::Checkpoint;
use crate::doc::Mark;
use crate::frame::quote;
use crate::goal::{Status, Task};
use crate::labels::{RESUMING, UP_NEXT};
use crate::text::{ago, count, same_words};

const FINISH: &str = "every task is done; finish the goal if it is met";

pub fn status_line(focus: &Focus) -> String {
    let goal = &focus.goal;
    let mut pieces = vec![format!("Goal: {}", said(&goal.title, 120))];
    if let Some(detour) = goal.open_detour() {
        pieces.push(format!("Detour: {}", said(&detour.title, 120)));
    } else if let Some(task) = goal.current_task() {
        let (place, all) = (goal.position(task), goal.progress().1);
        pieces.push(format!("Task {place} of {all}: {}", said(&task.title, 120)));
    }
    let task = goal
        .open_detour()
        .and(goal.current_task())
        .or(focus.next_task.as_ref());
    let next = match focus.lead() {
        Some(Lead::Saved(next)) => Some(next),
        _ => task.map(|task| task.title.as_str()),
    };
    pieces.extend(next.map(|next| format!("Next: {}", said(next, 200))));
    pieces.join(" · ")
}

pub(super) fn headline(brief: &Brief, focus: &Focus) -> String {
    let goal = &focus.goal;
    let verb = match goal.status {
        Status::Planned => UP_NEXT,
        _ => RESUMING,
    };
    let reference = short(&goal.reference.to_string(), 100);
    let mut line = format!("{verb} {}", said(&goal.title, 140));
    if !brief.is_for_chat {
        line += &format!(" ({reference})");
    }
    if goal.status != Status::Planned {
        line += &on(brief.branch.as_ref());
    }
    match (goal.current_task(), goal.progress()) {
        (Some(task), (_, all)) => line += &format!(", task {} of {all}", goal.position(task)),
        (None, (done, all @ 1..)) => line += &format!(", {done} of {} done", count(all, "task")),
        _ => {}
    }
    if !matches!(goal.status, Status::Active | Status::Planned) {
        line += &format!(", {}", goal.status.word());
    }
    if let Some(saved) = &focus.checkpoint {
        let elsewhere = if saved.branch != brief.branch {
            saved.branch.as_ref()
        } else {
            None
        };
        let when = saved.saved.map(|at| ago(at, brief.now));
        line += &when.map_or_else(String::new, |when| format!(", saved {when}"));
        line += &on(elsewhere);
    }
    line
}

pub(super) fn next_step(brief: &Brief, focus: &Focus) -> [Part; 4] {
    let holder = focus.claimed_by.as_ref().map(|holder| {
        let (name, when) = (quote(&holder.name), ago(holder.active, brief.now));
        format!("{name}, which may still be running (active {when})")
    });
    let next = focus.lead().map(|lead| match lead {
        Lead::Saved(next) => next.to_owned(),
        Lead::Detour(detour) => match &detour.reason {
            Some(why) => format!("{} (a detour, because: {why})", detour.title),
            None => format!("{} (a detour)", detour.title),
        },
        Lead::Task(task) => describe(task),
        Lead::Finish => FINISH.to_owned(),
    });
    let awaited = focus.waits_on.iter().map(|title| said(title, 100));
    [
        of_goal("Next", next, &focus.foreign, 700),
        of_goal("Blocked", focus.blockers(), &focus.foreign, 400).of("blocker"),
        part("Waits on: ", awaited.collect(), 200).joined(", "),
        line("Claimed by ", holder.unwrap_or_default(), 160),
    ]
}

fn describe(task: &Task) -> String {
    let summary = task.summary.as_ref().map(|summary| format!(": {summary}"));
    format!(
        "{} [{}]{}",
        task.title,
        task.id,
        summary.unwrap_or_default()
    )
}

/// The goal and its plan, less what [`next_step`] has said.
pub(super) fn plan(focus: &Focus, saved: &Checkpoint) -> Vec<Part> {
    let (goal, foreign, lead) = (&focus.goal, &focus.foreign, focus.lead());
    let detour = goal.open_detour();
    let current = match detour {
        Some(_) => "Task to come back to",
        None => "Task in progress",
    };
    let detour = detour.filter(|&detour| lead != Some(Lead::Detour(detour)));
    let detour = detour.map(|detour| match &detour.reason {
        Some(why) => format!("{} (because: {why})", detour.title),
        None => detour.title.clone(),
    });
    let task = |task: Option<&Task>| {
        let unsaid = task.filter(|&task| lead != Some(Lead::Task(task)));
        unsaid.map(describe)
    };
    let outdated = focus.outdated_action();
    let intent = Some(&saved.intent).filter(|intent| !same_words(intent, &goal.title));
    vec![
        of_goal("Intent", intent, foreign, 240),
        of_goal("Earlier next action, perhaps done", outdated, foreign, 240),
        of_goal("Detour, still open", detour, foreign, 300),
        of_goal(current, task(goal.current_task()), foreign, 300),
        of_goal("Task up next", task(focus.next_task.as_ref()), foreign, 200),
        of_goal("Outcome", [&goal.outcome], foreign, 160),
        of_goal("Done when", &goal.criteria, foreign, 160).joined("; "),
    ]
}

/// The last in the plan first.
pub(super) fn done_tasks(focus: &Focus) -> Part {
    let tasks = focus.goal.tasks.iter().rev();
    let done = tasks.filter(|task| task.status == Mark::Done);
    let titles = done.map(|task| &task.title);
    (of_goal("Tasks done", titles, &focus.foreign, 160).joined("; ")).of("done task")
}
