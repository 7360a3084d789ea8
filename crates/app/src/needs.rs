//! What cannot go on without the user, each with the command that helps.

use std::borrow::Cow;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crumbtrail_core::{Env, Project, Record};
use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::Standing;
use crumbtrail_model::conversation::{self, Said};
use crumbtrail_model::{Kind, Ref, Status, frame, text};
use crumbtrail_sessions::{RecordedSession, free_agent, limits, open_question};
use crumbtrail_work::{Choice, LatestGoal, Selector};
use jiff::Timestamp;
use serde::Serialize;

use crate::log::name_of_work;
use crate::watch::{Checkout, current_checkout};

/// In the order of their urgency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NeedKind {
    /// An agent waits for an answer.
    Question,
    /// A session was cut off, and nobody has saved its work or gone on with it.
    CutOff,
    Blocked,
    /// A goal's checkpoint names a blocker, though its status is not `blocked`.
    Blocker,
}

#[derive(Clone, Debug, Serialize)]
pub struct Need {
    pub kind: NeedKind,
    /// The goal's if it is blocked, else the session's.
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub title: String,
    /// The blockers, the question, or what cut the session off.
    pub reasons: Vec<String>,
    pub agent: Option<String>,
    /// The worktree.
    pub path: PathBuf,
    pub branch: Option<String>,
    pub at: Timestamp,
    pub command: String,
    /// As [`Checkout::key`].
    #[serde(skip)]
    pub worktree: Option<String>,
}

impl NeedKind {
    pub fn words(self) -> &'static str {
        match self {
            Self::Question => "waits for an answer",
            Self::CutOff => "unsaved",
            Self::Blocked => "blocked",
            Self::Blocker => "has a blocker",
        }
    }
}

/// Stored text for a list: one masked line.
pub(crate) fn short(stored: &str) -> String {
    text::clip(&frame::quote(stored), 200)
}

/// A word for a shell. PowerShell reads these quotes too.
fn quoted(word: &str) -> Cow<'_, str> {
    // Only a NUL cannot be quoted, and no path or name of a file has one.
    shlex::try_quote(word).unwrap_or_default()
}

/// `program`, run in the project's worktree from anywhere.
fn command_of(program: &str, project: &Project, arguments: &[&str]) -> String {
    // Windows takes `/` in a path, but its shells leave `~` alone.
    let slashed = |path: &Path| path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let home = project.env.home.as_ref().filter(|_| cfg!(unix));
    let folder = match home.and_then(|home| project.root.strip_prefix(home).ok()) {
        Some(below) => format!("~/{}", quoted(&slashed(below))),
        None => quoted(&slashed(&project.root)).into_owned(),
    };
    let arguments: Vec<_> = arguments.iter().map(|word| quoted(word)).collect();
    format!("{program} -C {folder} {}", arguments.join(" "))
}

/// A ref as an argument: its id, unless that would be read as a flag.
pub fn as_argument(reference: &Ref) -> String {
    match reference.bare() {
        id if id.starts_with('-') => reference.to_string(),
        id => id,
    }
}

/// A `crumbs` command that works from any folder.
pub fn command_in(project: &Project, arguments: &[&str]) -> String {
    command_of("crumbs", project, arguments)
}

/// For an agent at its limit. Without a name, `handoff` looks for an agent itself.
pub fn handoff_command(env: &Env) -> String {
    let words = ["crumbs", "handoff"].into_iter().chain(free_agent(env));
    words.collect::<Vec<_>>().join(" ")
}

/// `None` unless something stands in the goal's way.
pub(crate) fn of_goal(project: &Project, latest: &LatestGoal) -> Option<Need> {
    let (goal, reference) = (
        &latest.focus.goal,
        as_argument(&latest.focus.goal.reference),
    );
    let reasons: Vec<_> = latest.focus.blockers().map(|it| short(it)).collect();
    let (kind, arguments) = match goal.status {
        Status::Blocked => (
            NeedKind::Blocked,
            ["goal", "edit", &reference, "--status", "active"],
        ),
        // Also a paused one: claiming another goal pauses it, which is just what an agent does that is stuck.
        status if status.is_open() && !reasons.is_empty() => (
            NeedKind::Blocker,
            ["checkpoint", "--goal", &reference, "--blocker", ""],
        ),
        _ => return None,
    };
    let command = match &latest.branch {
        Some(branch) if latest.is_elsewhere => command_of("git", project, &["switch", branch]),
        _ => command_in(project, &arguments),
    };
    let Checkout { key, root, .. } = current_checkout(project);
    Some(Need {
        reference: goal.reference.clone(),
        title: short(&goal.title),
        agent: None,
        path: root,
        worktree: key,
        branch: latest.branch.clone(),
        at: latest.at,
        kind,
        reasons,
        command,
    })
}

/// The questions and cut-offs of `sessions`, which are this worktree's. `offered` is the work that
/// its brief is about.
pub(crate) fn of_sessions(
    selector: &Selector,
    offered: &Choice,
    sessions: &[&RecordedSession],
) -> Vec<Need> {
    let (store, project) = (selector.store, selector.store.project);
    let Checkout { key, root, .. } = current_checkout(project);
    let need = |kind, session: &RecordedSession, title: Option<String>, reason, command| Need {
        reference: Ref::to(&session.id),
        title: short(&title.unwrap_or_default()),
        reasons: vec![reason],
        agent: Some(session.name().to_owned()),
        path: root.clone(),
        worktree: key.clone(),
        branch: session.state.branch.clone(),
        at: session.heartbeat,
        kind,
        command,
    };
    let (mut needs, mut cut_off) = (Vec::new(), Vec::new());
    for &session in sessions {
        if let Some(question) = open_question(project, session) {
            let title = name_of_work(store, session, &Work::of(&session.entries));
            let command = read_command(project, session, question.at);
            let reason = gist_of(&question);
            needs.push(need(NeedKind::Question, session, title, reason, command));
        } else if session.standing(project).is_cut_off() {
            cut_off.push(&session.id);
        }
    }
    if cut_off.is_empty() {
        return needs;
    }
    let goals = store.records(Kind::Goal).iter().filter(|it| it.is_open());
    let pieces = goals.map(|goal| selector.about(goal));
    for piece in pieces.chain(selector.unsaved()) {
        let Some((last, _)) = piece.last_worker().filter(|_| !piece.is_one_shot()) else {
            continue;
        };
        // A goal's unsaved work comes first, and is told only once.
        let Some(nth) = cut_off.iter().position(|id| **id == last.id) else {
            continue;
        };
        cut_off.swap_remove(nth);
        let command = match piece.goal {
            None if !offered.has(last) => read_command(project, last, last.heartbeat),
            goal => go_on_command(project, last, goal),
        };
        let title = piece.goal.map(|goal| goal.summary.title.clone());
        let title = title.or_else(|| name_of_work(store, last, &piece.work()));
        let reason = what_was_left(last.standing(project), &piece.work());
        needs.push(need(NeedKind::CutOff, last, title, reason, command));
    }
    needs
}

fn what_was_left(standing: Standing, work: &Work) -> String {
    match work.edited.len() {
        0 => standing.words().to_owned(),
        files => {
            let files = text::count(files, "file");
            format!("{}, after editing {files}", standing.words())
        }
    }
}

/// An answer's question is at its end.
fn gist_of(question: &Said) -> String {
    let text = question.text.trim_end();
    match question.kind {
        conversation::Kind::Answer => {
            let line = text.rsplit('\n').next().unwrap_or(text);
            text::shorten(&frame::quote(line), 300)
        }
        conversation::Kind::Plan => short(&format!("A plan to approve: {text}")),
        _ => short(text),
    }
}

fn read_command(project: &Project, session: &RecordedSession, at: Timestamp) -> String {
    let (session, at) = (as_argument(&Ref::to(&session.id)), format!("{at:.0}"));
    command_in(project, &["show", &session, "--turns", "--at", &at])
}

/// With the same agent, unless that is at its limit.
fn go_on_command(project: &Project, session: &RecordedSession, goal: Option<&Record>) -> String {
    let host = session.state.host.as_str();
    let is_limited = limits(&project.env).iter().any(|it| it.agent == host);
    let agent = if is_limited {
        free_agent(&project.env)
    } else {
        crumbtrail_hosts::find(host).map(|it| it.name())
    };
    let goal = goal.map(|goal| as_argument(&goal.reference()));
    let mut arguments = vec!["handoff"];
    arguments.extend(agent);
    arguments.extend(goal.iter().flat_map(|goal| ["--goal", goal]));
    command_in(project, &arguments)
}
