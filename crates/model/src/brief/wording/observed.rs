//! What hooks and git have seen since the checkpoint.

use super::lines::{line, on, part, said, short};
use crate::activity::{Work, says_go_on};
use crate::brief::labels::UNSAVED;
use crate::brief::layout::Part;
use crate::brief::{Brief, Drift, Focus, Observed, Standing};
use crate::frame::quote;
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
    match &brief.focus {
        Some(Focus {
            checkpoint: Some(_),
            ..
        }) => format!("Since that checkpoint ({who})"),
        Some(_) => format!("Since work on it began ({who})"),
        None => format!("{UNSAVED}{} ({who})", on(brief.branch.as_ref())),
    }
}

pub(super) fn activity(observed: &Observed) -> Vec<Part> {
    let work = &observed.work;
    let is_uncommitted = |path| (observed.uncommitted.as_ref()).is_none_or(|u| u.contains(path));
    let (open, closed): (Vec<_>, Vec<_>) =
        work.edited.iter().rev().partition(|&p| is_uncommitted(p));
    let files = |label, paths: Vec<&String>, share| {
        let paths = paths.into_iter().map(|path| quote(path));
        part(label, paths.collect(), share).joined(", ").of("file")
    };
    let open_label = match observed.uncommitted {
        Some(_) => "  edited, uncommitted: ",
        None => "  edited: ",
    };
    let closed_label = match work.commits.len() == observed.lost_commits.len() {
        true => "  edited, no uncommitted change left: ",
        false => "  edited and committed: ",
    };
    let commits = work.commits.iter().rev();
    let commits = commits.map(|commit| {
        let lost = if observed.lost_commits.contains(&commit.sha) {
            " (not in HEAD)"
        } else {
            ""
        };
        format!(
            "{:.7} {}{lost}",
            quote(&commit.sha),
            said(&commit.subject, 80)
        )
    });
    let test_label = &format!(
        "  last test run {}: ",
        work.last_test.as_ref().map_or("", Run::result)
    );
    let todos = |label, states: &[TodoState]| {
        let chosen = states
            .iter()
            .flat_map(|&s| work.todos.iter().filter(move |t| t.state == s));
        let texts = chosen.map(|todo| quote(&todo.text));
        part(label, texts.collect(), 200).joined("; ").of("todo")
    };
    let (asked, unshown) = requests(work);
    let unshown = (unshown > 0).then(|| {
        format!(
            "{}; see `crumbs show {}`",
            count(unshown, "other request"),
            quote(&observed.session)
        )
    });
    let unfinished = observed
        .unfinished
        .as_ref()
        .map(|c| format!("`{}`", short(c, 160)));
    let last_words = observed.last_words.as_ref().map(|words| said(words, 600));
    vec![
        part("  asked: ", asked, 700).of("request"),
        line("  and ", unshown.unwrap_or_default(), 100),
        files(open_label, open, 360),
        line(
            test_label,
            work.last_test.as_ref().map(run).unwrap_or_default(),
            520,
        ),
        line(
            "  failed, not rerun since: ",
            work.last_failure.as_ref().map(run).unwrap_or_default(),
            420,
        ),
        line(
            "  started, no result seen: ",
            unfinished.unwrap_or_default(),
            200,
        ),
        part("  committed: ", commits.collect(), 200)
            .joined(", ")
            .of("commit"),
        files(closed_label, closed, 160),
        todos(
            "  todos open: ",
            &[TodoState::InProgress, TodoState::Pending],
        ),
        todos("  todos done: ", &[TodoState::Done]),
        line("  last words: ", last_words.unwrap_or_default(), 240),
    ]
}

/// The main request and the last, then those that were acted on, then the latest; and the number
/// of the rest.
fn requests(work: &Work) -> (Vec<String>, usize) {
    const SHOWN: usize = 4;
    let mut ranked: Vec<_> = work.asked.iter().enumerate().collect();
    let main = work.main_request();
    ranked.sort_by_key(|&(nth, ask)| {
        let is_needed = Some(ask) == main || nth + 1 == work.asked.len();
        std::cmp::Reverse((
            is_needed,
            !says_go_on(ask),
            work.acted_on.contains(ask),
            nth,
        ))
    });
    ranked.truncate(SHOWN);
    ranked.sort_unstable();
    let shown = ranked.iter().map(|(_, ask)| said(ask, 1200));
    (shown.collect(), work.asked.len() - ranked.len())
}

pub(super) fn run(run: &Run) -> String {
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
