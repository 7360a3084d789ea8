//! What a brief says, in order of priority. Every stored text passes through [`frame::quote`].

use super::layout::Part;
use super::{Brief, Drift, Focus, Observed, OtherWork, Quoted, Standing};
use crate::activity::{Work, says_go_on};
use crate::checkpoint::Checkpoint;
use crate::frame::quote;
use crate::goal::{Status, Task};
use crate::observed::TodoState;
use crate::text::{ago, clip, count, same_words};
use crate::trail::Run;

const RESUMING: &str = "Resuming";
const UP_NEXT: &str = "Next on the roadmap:";
const UNSAVED: &str = "Unsaved work, as observed";
const FOREIGN: &str = " (the repository's text)";
const FROM_TEAM: &str = " (the team's text)";
const UNACCEPTED: &str = "Not accepted as a rule";

/// How every line but a headline starts. [`part`] holds the wording to this list.
const LABELS: [&str; 24] = [
    "  ",
    "Next",
    "Blocked",
    "Waits on",
    "Claimed by",
    "Rule",
    UNACCEPTED,
    "Intent",
    "Outcome",
    "Done",
    "Task",
    "Detour",
    "Since",
    "Changed by others",
    "Already ruled out",
    "Decided",
    "Direction",
    "Open question",
    "Explored",
    "Last ",
    "Uncommitted",
    "Nothing is under way",
    "Other open work",
    "Warning",
];

pub(super) fn is_headline(line: &str) -> bool {
    let names_a_goal = line.starts_with(RESUMING) || line.starts_with(UP_NEXT);
    (names_a_goal && line.contains("\" (crumb://"))
        || line.starts_with(UNSAVED)
        || line.starts_with("Nothing is under way here. ")
}

pub(super) fn is_labelled(line: &str) -> bool {
    line.starts_with("Not shown: ") || LABELS.iter().any(|label| line.starts_with(label))
}

fn part(label: &str, entries: Vec<String>, share: usize) -> Part {
    debug_assert!(label.is_empty() || is_labelled(label), "{label}");
    Part {
        label: label.to_owned(),
        entries,
        joint: None,
        noun: "line",
        share,
        limit: share * 4,
        whole: false,
    }
}

fn line(label: &str, text: String, share: usize) -> Part {
    let entries = (!text.is_empty()).then_some(text);
    part(label, entries.into_iter().collect(), share)
}

impl Part {
    fn of(self, noun: &'static str) -> Self {
        Self { noun, ..self }
    }

    fn joined(self, joint: &'static str) -> Self {
        let joint = Some(joint);
        Self { joint, ..self }
    }

    fn at_most(self, limit: usize) -> Self {
        Self { limit, ..self }
    }
}

fn short(stored: &str, max: usize) -> String {
    clip(&quote(stored), max)
}

/// Stored text between quotation marks that it cannot close.
fn said(stored: &str, max: usize) -> String {
    format!("\"{}\"", short(stored, max).replace('"', "'"))
}

/// Stored texts under a label that says so if they are the repository's and not this user's.
fn stated<S: AsRef<str>>(
    label: &str,
    texts: impl IntoIterator<Item = S>,
    foreign: bool,
    share: usize,
) -> Part {
    let texts = texts.into_iter().filter(|text| !text.as_ref().is_empty());
    let entries = texts.map(|text| match foreign {
        true => said(text.as_ref(), usize::MAX),
        false => quote(text.as_ref()),
    });
    let source = if foreign { FOREIGN } else { "" };
    part(&format!("{label}{source}: "), entries.collect(), share)
}

/// As [`stated`], for texts of the goal: each starts with one of its statements, or ends with one.
fn of_goal<S: AsRef<str>>(
    label: &str,
    texts: impl IntoIterator<Item = S>,
    foreign: &[String],
    share: usize,
) -> Part {
    let texts: Vec<S> = texts.into_iter().collect();
    let has = |text: &str, part: &String| {
        text.starts_with(part) || text.ends_with(part) || text.ends_with(&format!("{part})"))
    };
    let is_foreign = texts
        .iter()
        .take(50)
        .any(|text| foreign.iter().any(|part| has(text.as_ref(), part)));
    stated(label, texts, is_foreign, share)
}

fn cards(label: &str, cards: &[Quoted], noun: &'static str, share: usize) -> [Part; 2] {
    [false, true].map(|foreign| {
        let chosen = cards.iter().filter(|card| card.foreign == foreign);
        stated(label, chosen.map(|card| &card.text), foreign, share).of(noun)
    })
}

pub(super) fn parts(brief: &Brief, room: usize) -> Vec<Part> {
    let none = Checkpoint::default();
    let focus = brief.focus.as_ref();
    let saved = focus.and_then(|f| f.checkpoint.as_ref()).unwrap_or(&none);
    let foreign = focus.map_or(&[][..], |focus| &focus.foreign);
    let mut parts = Vec::new();
    if let Some(focus) = focus {
        parts.push(line("", headline(brief, focus), 360));
        parts.extend(next_step(brief, focus, saved));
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
    parts.push(line("Changed by others: ", drift(&brief.drift), 280));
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
    let warnings = brief.warnings.iter().map(|warning| short(warning, 240));
    parts.extend([
        (of_goal("Done, do not redo", done, foreign, 500).joined("; ")).of("done item"),
        (of_goal("Explored", explored, foreign, 240).joined("; ")).of("explored item"),
        line(
            "Nothing is under way here. ",
            pointer.unwrap_or_default(),
            160,
        ),
        line("Last runtime: ", quote(&brief.runtime.to_string()), 160),
        (part("Other open work: ", others.collect(), 500).at_most(1000)).of("other open item"),
        (part("Warning: ", warnings.collect(), 400).at_most(900)).of("warning"),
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

pub(super) fn status_line(focus: &Focus) -> String {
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
    let saved = focus.checkpoint.as_ref().map(|saved| saved.next.as_str());
    let saved = saved.filter(|&next| focus.next_action() == Some(next));
    let next = saved.or(task.map(|task| task.title.as_str()));
    pieces.extend(next.map(|next| format!("Next: {}", said(next, 200))));
    pieces.join(" · ")
}

fn on(branch: Option<&String>) -> String {
    branch.map_or_else(String::new, |branch| format!(" on {}", short(branch, 80)))
}

fn headline(brief: &Brief, focus: &Focus) -> String {
    let goal = &focus.goal;
    let verb = match goal.status {
        Status::Planned => UP_NEXT,
        _ => RESUMING,
    };
    let reference = short(&goal.reference.to_string(), 100);
    let mut line = format!("{verb} {} ({reference})", said(&goal.title, 140));
    line += &on(brief.branch.as_ref());
    match (goal.current_task(), goal.progress()) {
        (Some(task), (_, all)) => line += &format!(", task {} of {all}", goal.position(task)),
        (None, (done, all @ 1..)) => line += &format!(", {done} of {} done", count(all, "task")),
        _ => {}
    }
    if !matches!(goal.status, Status::Active | Status::Planned) {
        line += &format!(", {}", goal.status.word());
    }
    if let Some(saved) = &focus.checkpoint {
        let elsewhere = saved
            .branch
            .as_ref()
            .filter(|_| saved.branch != brief.branch);
        let when = saved.saved.map(|at| ago(at, brief.now));
        line += &when.map_or_else(String::new, |when| format!(", saved {when}"));
        line += &on(elsewhere);
    }
    line
}

fn next_step(brief: &Brief, focus: &Focus, saved: &Checkpoint) -> [Part; 4] {
    let goal = &focus.goal;
    let reason = goal
        .reason
        .iter()
        .filter(|_| goal.status == Status::Blocked);
    let holder = focus.claimed_by.as_ref().map(|holder| {
        let (name, when) = (quote(&holder.name), ago(holder.active, brief.now));
        format!("{name}, which may still be running (active {when})")
    });
    let awaited = focus.waits_on.iter().map(|title| said(title, 100));
    [
        of_goal("Next", focus.next_action(), &focus.foreign, 700),
        of_goal(
            "Blocked",
            saved.blockers.iter().chain(reason),
            &focus.foreign,
            400,
        )
        .of("blocker"),
        part("Waits on: ", awaited.collect(), 200).joined(", "),
        line("Claimed by ", holder.unwrap_or_default(), 160),
    ]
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

fn plan(focus: &Focus, saved: &Checkpoint) -> Vec<Part> {
    let (goal, foreign) = (&focus.goal, &focus.foreign);
    let describe = |task: &Task| {
        let summary = task.summary.as_ref().map(|summary| format!(": {summary}"));
        let (title, summary) = (&task.title, summary.unwrap_or_default());
        format!("{title} [{}]{summary}", task.id)
    };
    let detour = goal.open_detour().map(|detour| {
        let reason = detour
            .reason
            .as_ref()
            .map(|why| format!(" (because: {why})"));
        format!("{}{}", detour.title, reason.unwrap_or_default())
    });
    let task = match detour {
        Some(_) => "Task to come back to",
        None => "Task in progress",
    };
    let outdated = Some(saved.next.as_str()).filter(|&next| focus.next_action() != Some(next));
    let intent = Some(&saved.intent).filter(|intent| !same_words(intent, &goal.title));
    vec![
        of_goal("Intent", intent, foreign, 240),
        of_goal(
            "Next, as saved before a task was finished",
            outdated,
            foreign,
            240,
        ),
        of_goal("Detour, still open", detour, foreign, 300),
        of_goal(task, goal.current_task().map(describe), foreign, 300),
        of_goal(
            "Task up next",
            focus.next_task.as_ref().map(describe),
            foreign,
            200,
        ),
        of_goal("Outcome", [&goal.outcome], foreign, 160),
        of_goal("Done when", &goal.criteria, foreign, 160).joined("; "),
    ]
}

fn since(brief: &Brief, observed: &Observed) -> String {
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

fn activity(observed: &Observed) -> Vec<Part> {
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

fn run(run: &Run) -> String {
    quote(&run.to_string())
}

fn drift(drift: &Drift) -> String {
    let mut files: Vec<_> = drift.files.iter().take(4).map(|f| short(f, 80)).collect();
    files.extend((drift.files.len() > 4).then(|| format!("and {} more", drift.files.len() - 4)));
    let (files, commits) = (files.join(", "), count(drift.commits, "commit"));
    let what = match drift {
        Drift { behind: 1.., .. } => {
            format!(
                "HEAD is {} behind the checkpoint",
                count(drift.behind, "commit")
            )
        }
        Drift { commits: 0, .. } if files.is_empty() => return String::new(),
        Drift { commits: 0, .. } => files,
        Drift { .. } if files.is_empty() => {
            return format!("{commits}, none touching the work's files");
        }
        Drift { touching: 0, .. } => format!("{commits}, and apart from them {files}"),
        Drift { touching: 1, .. } => format!("{commits}, one touching {files}"),
        Drift { touching, .. } => format!("{commits}, {touching} touching {files}"),
    };
    format!("{what}; recheck the next action")
}

fn other_work(brief: &Brief, other: &OtherWork) -> String {
    let (title, place) = (said(&other.title, 90), on(other.branch.as_ref()));
    let reference = short(&other.reference.to_string(), 100);
    let (state, when) = (quote(&other.state), ago(other.at, brief.now));
    format!("{title} ({reference}){place}, {state}, {when}")
}
