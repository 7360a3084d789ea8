//! What a trail adds up to.

use jiff::Timestamp;
use serde::Serialize;

use crate::checks::{self, Check};
use crate::observed::{Commit, Failure, Runtime, Todo, TodoChange, TodoState};
use crate::trail::{Entry, Event, Process, Run};

/// Where a session's last turn stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Turn {
    #[default]
    Answered,
    Open,
    Failed(Failure),
}

/// The state of a session after all of its trail.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub host: String,
    pub started: Timestamp,
    /// Where it last worked; if it never did, where it last was.
    pub worktree: String,
    pub branch: Option<String>,
    /// The branch of its last edit.
    pub edited_on: Option<String>,
    /// The worktrees that it edited files in without being there.
    pub other_worktrees: std::collections::BTreeSet<String>,
    pub runtime: Runtime,
    pub process: Option<Process>,
    pub turn: Turn,
    pub ended: bool,
    pub transcript: Option<String>,
    pub last_words: Option<String>,
    /// The goal that its brief offered, and whether another session was at work on it.
    pub offered: Option<(String, bool)>,
    /// The sessions whose trails it was given, when, and whether they were live then.
    pub inherited: Vec<(String, Timestamp, bool)>,
    pub missing: Vec<String>,
    /// Commands that began and have no result.
    pub running: Vec<(String, Timestamp)>,
    /// When commands ran whose changes to files have not been looked for.
    pub unscanned: Vec<(Timestamp, Timestamp)>,
    pub reminded: bool,
    /// A compaction began, and no brief has followed.
    pub owed_brief: bool,
    /// The brief that a compaction was owed has just been given at a resume.
    pub rebriefed: bool,
}

impl State {
    pub fn of(entries: &[Entry]) -> Self {
        let mut state = Self::default();
        let last_work = (entries.iter()).rfind(|e| e.events.iter().any(Event::is_action));
        if let (Some(first), Some(place)) = (entries.first(), last_work.or(entries.last())) {
            state.started = first.at;
            state.host.clone_from(&place.host);
            state.worktree.clone_from(&place.worktree);
            state.branch.clone_from(&place.branch);
        }
        for entry in entries {
            for event in &entry.events {
                state.apply(entry.at, event);
                if matches!(event, Event::Edited { .. }) {
                    state.edited_on.clone_from(&entry.branch);
                }
            }
        }
        state
    }

    fn apply(&mut self, at: Timestamp, event: &Event) {
        match event {
            Event::Started { resumed, process } => {
                self.ended = false;
                self.rebriefed = *resumed && self.owed_brief;
                self.process = process.clone().or(self.process.take());
            }
            Event::Missing { paths } => self.missing.clone_from(paths),
            Event::Briefed {
                goal,
                claimed,
                trails,
                live,
            } => {
                self.owed_brief = false;
                let offered = goal.clone().map(|goal| (goal, *claimed));
                self.offered = offered.or(self.offered.take());
                let trails = trails
                    .iter()
                    .map(|trail| (trail.clone(), at, live.contains(trail)));
                self.inherited.extend(trails);
            }
            Event::Asked { .. } => {
                (self.turn, self.ended, self.rebriefed) = (Turn::Open, false, false);
                self.last_words = None;
                self.running.clear();
            }
            Event::Running { command } => self.running.push((command.clone(), at)),
            Event::Ran(run) => {
                self.running.retain(|(command, _)| *command != run.command);
                self.unscanned.push((run.began, at));
            }
            Event::Scanned => self.unscanned.clear(),
            Event::Said { text } => self.last_words = Some(text.clone()),
            Event::Runtime(runtime) => self.runtime.update(runtime.clone()),
            Event::Transcript { path, .. } => self.transcript = Some(path.clone()),
            Event::Compacting => (self.owed_brief, self.rebriefed) = (true, false),
            Event::Reminded => self.reminded = true,
            Event::Stopped => {
                self.turn = Turn::Answered;
                self.running.clear();
            }
            Event::Failed { why } => self.turn = Turn::Failed(*why),
            Event::Ended => self.ended = true,
            Event::EditedOutside { worktree, .. } => self.other_worktrees.extend(worktree.clone()),
            Event::Edited { .. }
            | Event::Committed(_)
            | Event::Todos(_)
            | Event::Shown { .. }
            | Event::Watching { .. }
            | Event::Displaced
            | Event::Unknown => {}
        }
    }
}

/// What one or more sessions did in a stretch of time.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Work {
    pub asked: Vec<String>,
    /// The requests that were followed by an edit or a commit.
    #[serde(skip)]
    pub acted_on: Vec<String>,
    /// Least recently edited first.
    pub edited: Vec<String>,
    /// As `edited`, for absolute paths in other worktrees or outside the repository.
    pub edited_outside: Vec<String>,
    pub commits: Vec<Commit>,
    /// The latest result of each check, oldest first.
    pub checks: Vec<Check>,
    /// The last command of all.
    #[serde(skip)]
    pub last_run: Option<Run>,
    pub last_test: Option<Run>,
    /// The last command to fail that has not passed since, unless that is `last_test`.
    pub last_failure: Option<Run>,
    pub todos: Vec<Todo>,
    /// How many requests came after the todo list last changed.
    #[serde(skip)]
    pub requests_since_todos: usize,
    /// The last edit or commit.
    pub changed_at: Option<Timestamp>,
    pub asked_at: Option<Timestamp>,
}

impl Work {
    /// `entries` must be in the order of time.
    pub fn of<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        let mut work = Self {
            checks: checks::latest(&entries),
            ..Self::default()
        };
        let mut todos: Vec<(Option<&str>, Todo)> = Vec::new();
        let (mut edited, mut outside) = (Vec::new(), Vec::new());
        let mut last_run = None;
        let mut failures: Vec<&Run> = Vec::new();
        for entry in entries {
            for event in &entry.events {
                match event {
                    Event::Asked { text } => {
                        work.asked.retain(|earlier| earlier != text);
                        work.asked.push(text.clone());
                        work.asked_at = Some(entry.at);
                        work.requests_since_todos += 1;
                    }
                    Event::Edited { paths } => {
                        edited.extend(paths);
                        work.note_change(entry.at);
                    }
                    Event::EditedOutside { path, worktree } => {
                        outside.push(path);
                        if worktree.is_some() {
                            work.note_change(entry.at);
                        }
                    }
                    Event::Committed(commit) => {
                        if !work.commits.contains(commit) {
                            work.commits.push(commit.clone());
                        }
                        work.note_change(entry.at);
                    }
                    Event::Ran(run) => {
                        // A test command that passes alone settles a longer one that it was part of.
                        let settles = |earlier: &Run| {
                            let is_part =
                                run.test && !run.failed() && earlier.command.contains(&run.command);
                            (run.exit.is_some() || run.failed())
                                && (earlier.command == run.command || is_part)
                        };
                        failures.retain(|earlier| !settles(earlier));
                        failures.extend(run.failed().then_some(run));
                        last_run = Some(run);
                        if run.test {
                            work.last_test = Some(run.clone());
                        }
                    }
                    Event::Todos(change) => {
                        let before = todos.clone();
                        change_todos(&mut todos, change);
                        if todos != before {
                            work.requests_since_todos = 0;
                        }
                    }
                    _ => {}
                }
            }
        }
        (work.edited, work.edited_outside) = (by_last_mention(edited), by_last_mention(outside));
        work.last_run = last_run.cloned();
        let failure = failures
            .pop()
            .filter(|&f| Some(f) != work.last_test.as_ref());
        work.last_failure = failure.cloned();
        work.todos = todos.into_iter().map(|(_, todo)| todo).collect();
        work
    }

    fn note_change(&mut self, at: Timestamp) {
        self.changed_at = Some(at);
        if let Some(ask) = self.asked.last().filter(|ask| !self.acted_on.contains(ask)) {
            self.acted_on.push(ask.clone());
        }
    }

    /// The request that says best what the work is: the first that was acted on, unless it only
    /// said to go on with an earlier one.
    pub fn main_request(&self) -> Option<&String> {
        let first = self.acted_on.first().or(self.asked.first())?;
        let until = self.asked.iter().position(|ask| ask == first)?;
        let (earlier, later) = self.asked.split_at(until + 1);
        let telling = earlier
            .iter()
            .rev()
            .chain(later)
            .find(|ask| !says_go_on(ask));
        telling.or(Some(first))
    }

    pub fn is_empty(&self) -> bool {
        self.asked_at.is_none()
            && self.changed_at.is_none()
            && self.last_test.is_none()
            && self.last_failure.is_none()
            && self.todos.is_empty()
    }
}

fn by_last_mention(paths: Vec<&String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let latest = paths.into_iter().rev().filter(|path| seen.insert(*path));
    let mut paths: Vec<_> = latest.cloned().collect();
    paths.reverse();
    paths
}

/// Whether a request only tells the agent to carry on with what went before.
pub fn says_go_on(request: &str) -> bool {
    const OPENERS: [&str; 14] = [
        "continue",
        "resume",
        "proceed",
        "go on",
        "go ahead",
        "carry on",
        "keep going",
        "pick up",
        "take over",
        "finish",
        "do it",
        "yes",
        "ok",
        "继续",
    ];
    let request = request.to_lowercase();
    let words: Vec<_> = request
        .split(|c: char| !c.is_alphanumeric())
        .filter(|w| !w.is_empty())
        .collect();
    let padded = format!(" {} ", words.join(" "));
    let is_vague = words.len() <= 3 || (words.len() <= 10 && padded.contains(" where "));
    is_vague
        && OPENERS
            .iter()
            .any(|opener| padded.contains(&format!(" {opener} ")))
}

fn change_todos<'a>(todos: &mut Vec<(Option<&'a str>, Todo)>, change: &'a TodoChange) {
    match change {
        TodoChange::Replace { todos: new } => {
            *todos = new.iter().map(|todo| (None, todo.clone())).collect();
        }
        TodoChange::Set { id, text, state } => {
            if let Some((_, todo)) = todos.iter_mut().find(|(known, _)| *known == Some(id)) {
                todo.state = state.unwrap_or(todo.state);
                if let Some(text) = text {
                    todo.text.clone_from(text);
                }
            } else if let Some(text) = text.clone() {
                let state = state.unwrap_or(TodoState::Pending);
                todos.push((Some(id), Todo { text, state }));
            }
        }
    }
}
