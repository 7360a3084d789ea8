//! What hooks and git have seen since the checkpoint.

use super::files::{self, counted};
use super::lines::{line, on, short};
use crate::activity::Work;
use crate::brief::layout::Part;
use crate::brief::{Brief, Drift, Focus, Observed, Standing};
use crate::checks::Check;
use crate::frame::quote;
use crate::labels::UNSAVED;
use crate::observed::TodoState;
use crate::text::{ago, count};
use crate::trail::Run;

pub(super) fn since(brief: &Brief, observed: &Observed) -> String {
    let (agent, standing) = (quote(&observed.agent), observed.standing.words());
    let when = ago(observed.active, brief.now);
    let mut who = match observed.standing {
        Standing::Own => standing.to_owned(),
        Standing::Live => format!("{agent}, {standing}, active {when}"),
        _ => format!("{agent}, {standing} {when}"),
    };
    if observed.earlier_sessions > 0 {
        who += &format!(
            ", after {}",
            count(observed.earlier_sessions, "earlier session")
        );
    }
    if let Some(folder) = &observed.worktree {
        who += &format!(", in the worktree {}", short(folder, 200));
    }
    match &brief.focus {
        Some(Focus {
            checkpoint: Some(_),
            ..
        }) => format!("Since that checkpoint ({who})"),
        Some(_) => format!("Since work on it began ({who})"),
        None => format!("{UNSAVED}{} ({who})", on(brief.branch.as_ref())),
    }
}

/// Where the work stands: files, checks and todos.
pub(super) fn state(observed: &Observed) -> Vec<Part> {
    let work = &observed.work;
    let last_failure = (work.last_run.as_ref())
        .filter(|run| run.failed() && run.checks.is_empty() && !run.test && !run.is_typo());
    let unfinished = observed.unfinished.as_ref();
    let unfinished = unfinished.map(|command| format!("`{}`", short(command, 160)));
    let mut parts = files::uncommitted(observed);
    parts.extend(checks(&work.checks));
    parts.extend([
        line(
            "  last command failed: ",
            last_failure.map(run).unwrap_or_default(),
            420,
        ),
        line(
            "  started, no result seen: ",
            unfinished.unwrap_or_default(),
            200,
        ),
    ]);
    parts.extend(files::settled(observed));
    parts.extend(todos(work));
    parts
}

/// Every failure, the latest first, and then the other results.
fn checks(checks: &[Check]) -> Vec<Part> {
    let mut parts = failures("  check failed: ", checks);
    for result in ["passed", "had no clear result"] {
        for edited_since in [false, true] {
            let chosen = (checks.iter().rev())
                .filter(|check| check.run.result() == result && check.edited_since == edited_since);
            let commands = chosen.map(|check| format!("`{}`", short(&check.run.command, 110)));
            let commands = counted(commands.collect::<Vec<_>>().into_iter(), ", ", 130);
            let when = if edited_since {
                ", before later edits"
            } else {
                ""
            };
            parts.push(line(&format!("  check {result}{when}: "), commands, 220));
        }
    }
    parts
}

/// The latest few with their causes, and the commands of the others.
pub(super) fn failures(label: &str, checks: &[Check]) -> Vec<Part> {
    const WITH_CAUSE: usize = 3;
    let failed: Vec<_> = checks
        .iter()
        .rev()
        .filter(|check| check.run.failed())
        .collect();
    let (latest, older) = failed.split_at(failed.len().min(WITH_CAUSE));
    let describe = |(nth, check): (usize, &&Check)| {
        let since = if check.edited_since {
            " (not rerun after later edits)"
        } else {
            ""
        };
        let max = if nth == 0 { 480 } else { 280 };
        line(
            label,
            format!("{}{since}", short(&check.run.to_string(), max)),
            600,
        )
    };
    let mut parts: Vec<_> = latest.iter().enumerate().map(describe).collect();
    let older = older
        .iter()
        .map(|check| format!("`{}`", short(&check.run.command, 110)));
    parts.push(line(
        "  checks that failed earlier, not rerun: ",
        counted(older, ", ", 160),
        260,
    ));
    parts
}

/// Agents abandon their lists, so one from an earlier turn is marked, and then left out.
fn todos(work: &Work) -> Vec<Part> {
    let list = |label, states: &[TodoState], max| {
        let chosen = (states.iter()).flat_map(|&s| work.todos.iter().filter(move |t| t.state == s));
        let texts: Vec<_> = chosen.map(|todo| quote(&todo.text)).collect();
        line(label, counted(texts.into_iter(), "; ", max), max + 120)
    };
    let open = [TodoState::InProgress, TodoState::Pending];
    match work.requests_since_todos {
        0 => vec![
            list("  todos open: ", &open, 320),
            list("  todos done: ", &[TodoState::Done], 140),
        ],
        1 => vec![list("  todos open before the last request: ", &open, 240)],
        _ => Vec::new(),
    }
}

fn run(run: &Run) -> String {
    quote(&run.to_string())
}

pub(super) fn drift(drift: &Drift) -> Part {
    const RECHECK: &str = "; recheck the next action";
    if drift.behind > 0 {
        let commits = count(drift.behind, "commit");
        let behind = format!("HEAD is {commits} behind the checkpoint{RECHECK}");
        return line("Missing here: ", behind, 280);
    }
    let mut files: Vec<_> = drift.files.iter().take(4).map(|f| short(f, 80)).collect();
    files.extend((drift.files.len() > 4).then(|| format!("and {} more", drift.files.len() - 4)));
    let (files, commits) = (files.join(", "), count(drift.commits, "commit"));
    let changed = match (drift.commits, drift.touching) {
        (0, _) if files.is_empty() => String::new(),
        (0, _) => format!("{files}{RECHECK}"),
        _ if files.is_empty() => format!("{commits}, none touching the work's files"),
        (_, 0) => format!("{commits}, and apart from them {files}{RECHECK}"),
        (1, _) => format!("{commits}, touching {files}{RECHECK}"),
        (_, 1) => format!("{commits}, one touching {files}{RECHECK}"),
        (_, touching) => format!("{commits}, {touching} touching {files}{RECHECK}"),
    };
    line("Changed by others: ", changed, 280)
}
