//! What hooks and git have seen since the checkpoint.

use super::files::{self, counted};
use super::lines::{line, on, short};
use crate::activity::Work;
use crate::brief::layout::Part;
use crate::brief::{Brief, Drift, Focus, Observed, Standing, Stashed};
use crate::checks::Check;
use crate::frame::quote;
use crate::labels::UNSAVED;
use crate::observed::TodoState;
use crate::text::{ago, count, from_now};
use crate::trail::Run;

pub(super) fn since(brief: &Brief, observed: &Observed) -> String {
    let (agent, standing) = (quote(&observed.agent), observed.standing.words());
    let when = ago(observed.active, brief.now);
    let mut who = match observed.standing {
        Standing::Own => standing.to_owned(),
        Standing::Live => format!("{agent}, {standing}, active {when}"),
        _ => format!("{agent}, {standing} {when}"),
    };
    if let Some(resets) = observed.limit_resets.filter(|&at| at > brief.now) {
        who += &format!(", limit resets {}", from_now(resets, brief.now));
    }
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
pub(super) fn state(observed: &Observed, stashed: &[Stashed]) -> Vec<Part> {
    let work = &observed.work;
    let last_failure = (work.last_run.as_ref())
        .filter(|run| run.failed() && run.checks.is_empty() && !run.test && !run.is_typo());
    let unfinished = observed.unfinished.as_ref();
    let unfinished = unfinished.map(|command| format!("`{}`", short(command, 160)));
    let mut parts = files::uncommitted(observed);
    parts.extend(failures("  check failed: ", &work.checks));
    parts.extend(results("  check passed", "passed", &work.checks));
    let unclear = "had no clear result";
    parts.extend(results(
        &format!("  check {unclear}"),
        unclear,
        &work.checks,
    ));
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
    parts.extend(files::settled(observed, stashed));
    parts.extend(todos("  todos", work));
    parts
}

/// What the goal's sessions left at the checkpoint, as far as that still holds.
pub(super) fn before_checkpoint(brief: &Brief) -> Vec<Part> {
    let mut parts = failures(
        "Last run before that checkpoint, failed: ",
        &brief.failed_checks,
    );
    let label = "Last run before that checkpoint, passed";
    parts.extend(results(label, "passed", &brief.passed_checks));
    parts.push(files::from_before(
        &brief.uncommitted,
        brief.uncommitted_size,
    ));
    parts.push(files::from_before_elsewhere(&brief.uncommitted_elsewhere));
    if (brief.observed.as_ref()).is_none_or(|observed| observed.work.todos.is_empty()) {
        parts.extend(todos("Todos", &brief.whole_work));
    }
    parts
}

/// The commands of the checks that have this `result`, the latest first.
fn results(label: &str, result: &str, checks: &[Check]) -> [Part; 2] {
    [(false, ""), (true, ", before later edits")].map(|(edited_since, when)| {
        let is_chosen = |it: &&Check| it.run.result() == result && it.edited_since == edited_since;
        let commands: Vec<_> = checks
            .iter()
            .rev()
            .filter(is_chosen)
            .map(command_of)
            .collect();
        line(
            &format!("{label}{when}: "),
            counted(commands.into_iter(), ", ", 130),
            240,
        )
    })
}

fn command_of(check: &Check) -> String {
    format!("{}`{}`", folder_of(check), short(&check.run.command, 110))
}

/// Where it ran, unless that is the top or its command says so.
fn folder_of(check: &Check) -> String {
    let name = check.run.checks.first();
    match name.and_then(|name| name.split_once(": ")) {
        Some((folder, _)) if !check.run.command.contains(folder) => {
            format!("in {}, ", short(folder, 80))
        }
        _ => String::new(),
    }
}

/// The latest few with their causes, and the commands of the others.
fn failures(label: &str, checks: &[Check]) -> Vec<Part> {
    const WITH_CAUSE: usize = 3;
    let failed: Vec<_> = checks
        .iter()
        .rev()
        .filter(|check| check.run.failed())
        .collect();
    let (latest, older) = failed.split_at(failed.len().min(WITH_CAUSE));
    let describe = |(nth, check): (usize, &&Check)| {
        let since = match (check.was_rerun, check.edited_since) {
            (true, _) => " (a later run had no clear result)",
            (false, true) => " (not rerun after later edits)",
            (false, false) => "",
        };
        let max = if nth == 0 { 480 } else { 280 };
        line(
            label,
            format!(
                "{}{}{since}",
                folder_of(check),
                short(&check.run.to_string(), max)
            ),
            600,
        )
    };
    let mut parts: Vec<_> = latest.iter().enumerate().map(describe).collect();
    let older = older.iter().map(|check| command_of(check));
    parts.push(line(
        "  checks that failed earlier, and have not passed since: ",
        counted(older, ", ", 160),
        260,
    ));
    parts
}

/// Agents abandon their lists, so one from an earlier turn is marked, and then left out.
fn todos(noun: &str, work: &Work) -> Vec<Part> {
    let list = |which, states: &[TodoState], max| {
        let chosen = (states.iter()).flat_map(|&s| work.todos.iter().filter(move |t| t.state == s));
        let texts: Vec<_> = chosen.map(|todo| quote(&todo.text)).collect();
        line(
            &format!("{noun} {which}: "),
            counted(texts.into_iter(), "; ", max),
            max + 120,
        )
    };
    let open = [TodoState::InProgress, TodoState::Pending];
    match work.requests_since_todos {
        0 => vec![
            list("open", &open, 320),
            list("done", &[TodoState::Done], 140),
        ],
        1 => vec![list("open before the last request", &open, 240)],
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
