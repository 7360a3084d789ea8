//! What a brief says, in order of priority.

mod lines;
mod observed;
mod stated;

use self::lines::{cards, line, of_goal, on, part, said, short};
use self::observed::{activity, drift, run, since};
pub(super) use self::stated::status_line;
use self::stated::{done_tasks, headline, next_step, plan};
use super::SKIPPED;
use super::labels::{FOREIGN, FROM_TEAM, UNACCEPTED};
use super::layout::Part;
use super::{Brief, OtherWork};
use crate::checkpoint::Checkpoint;
use crate::frame::quote;
use crate::text::ago;

pub(super) fn parts(brief: &Brief, room: usize) -> Vec<Part> {
    let none = Checkpoint::default();
    let focus = brief.focus.as_ref();
    let saved = focus.and_then(|f| f.checkpoint.as_ref()).unwrap_or(&none);
    let foreign = focus.map_or(&[][..], |focus| &focus.foreign);
    // What was skipped bears on all the rest, so it must not be crowded out by it.
    let warnings = brief.warnings.iter().map(|warning| short(warning, 240));
    let (skipped, warnings): (Vec<_>, _) = warnings.partition(|text| text.starts_with(SKIPPED));
    let mut skipped = Some(part("Warning: ", skipped, 400).of("warning"));
    let mut parts = Vec::new();
    if let Some(focus) = focus {
        parts.push(line("", headline(brief, focus), 360));
        parts.extend(next_step(brief, focus, saved));
        parts.extend(skipped.take());
        parts.extend(rules(brief, room));
        parts.extend(plan(focus, saved));
    }
    if let Some(observed) = &brief.observed {
        let lines = activity(observed);
        let colon = if lines.iter().all(|part| part.entries.is_empty()) {
            ": nothing more"
        } else {
            ":"
        };
        parts.push(line("", since(brief, observed) + colon, 260));
        parts.extend(lines);
    }
    parts.extend(skipped);
    let uncommitted = brief.uncommitted.iter().map(|path| quote(path));
    parts.extend([
        line(
            "Last test run, before that checkpoint, failed: ",
            brief.failed_test.as_ref().map(run).unwrap_or_default(),
            420,
        ),
        (part("Uncommitted from before: ", uncommitted.collect(), 160)
            .joined(", ")
            .at_most(300))
        .of("file"),
    ]);
    if focus.is_none() {
        parts.extend(rules(brief, room));
    }
    parts.push(drift(&brief.drift));
    parts.extend(cards(
        "Already ruled out",
        &brief.dead_ends,
        "dead end",
        800,
    ));
    let done = saved.done.iter().rev();
    let explored = saved.explored.iter().rev();
    parts.extend([
        of_goal("Direction", [&saved.direction], foreign, 300),
        of_goal("Open question", [&saved.question], foreign, 300),
    ]);
    parts.extend(cards("Decided", &brief.decisions, "decision", 300));
    let others = brief.others.iter().map(|other| other_work(brief, other));
    let is_idle = focus.is_none() && brief.observed.is_none() && !brief.others.is_empty();
    let pointer = is_idle.then(|| "To take up other work, see `crumbs show REF`.".to_owned());
    parts.push((of_goal("Done, do not redo", done, foreign, 500).joined("; ")).of("done item"));
    parts.extend(focus.map(done_tasks));
    parts.extend([
        (of_goal("Explored", explored, foreign, 240).joined("; ")).of("explored item"),
        line(
            "Nothing is under way here. ",
            pointer.unwrap_or_default(),
            160,
        ),
        line("Last runtime: ", quote(&brief.runtime.to_string()), 160),
        (part("Other open work: ", others.collect(), 500).at_most(1000)).of("other open item"),
        (part("Warning: ", warnings, 400).at_most(900)).of("warning"),
    ]);
    if brief.from_team {
        for part in parts
            .iter_mut()
            .filter(|it| !it.label.starts_with(UNACCEPTED))
        {
            part.label = part.label.replace(FOREIGN, FROM_TEAM);
        }
    }
    parts
}

pub(super) fn subagent_parts(brief: &Brief, room: usize) -> Vec<Part> {
    let status = brief.focus.as_ref().map(status_line);
    let mut parts = vec![line("", status.unwrap_or_default(), 700)];
    parts.extend(rules(brief, room * 2));
    parts
}

pub(super) fn way_to_more(brief: &Brief) -> String {
    match &brief.focus {
        Some(_) if brief.from_team => "add --json to `crumbs resume --team`".to_owned(),
        Some(focus) => {
            let goal = quote(&focus.goal.reference.to_string());
            format!("see `crumbs show {goal}`, `goal ls`, `rule ls` and `check`")
        }
        None => "see `crumbs log`, `goal ls`, `rule ls` and `check`".to_owned(),
    }
}

/// Together they take a quarter of the room at most, accepted ones first.
fn rules(brief: &Brief, room: usize) -> [Part; 2] {
    let [own, _] = cards("Rule", &brief.rules, "rule", room / 4);
    let taken: usize = own
        .entries
        .iter()
        .map(|e| e.len() + own.label.len() + 1)
        .sum();
    let left = (room / 4).saturating_sub(taken);
    let [_, foreign] = cards(UNACCEPTED, &brief.rules, "rule", left);
    [
        Part {
            whole: true,
            ..own.at_most(room / 4)
        },
        foreign.at_most(left),
    ]
}

fn other_work(brief: &Brief, other: &OtherWork) -> String {
    let (title, place) = (said(&other.title, 90), on(other.branch.as_ref()));
    let reference = short(&other.reference.to_string(), 100);
    let (state, when) = (quote(&other.state), ago(other.at, brief.now));
    format!("{title} ({reference}){place}, {state}, {when}")
}
