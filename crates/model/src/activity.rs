//! What a trail adds up to.

use jiff::{SignedDuration, Timestamp};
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

/// The work that a brief offered to a session.
#[derive(Clone, Debug, Default)]
pub struct Offered {
    pub at: Timestamp,
    pub goal: Option<String>,
    /// Another session was at work on that goal.
    pub claimed: bool,
    pub sessions: Vec<String>,
    /// Those of the `sessions` that were still live.
    pub live: Vec<String>,
    /// The sessions that got only a few lines beside the work.
    pub mentioned: Vec<String>,
}

/// The state of a session after all of its trail.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub host: String,
    pub started: Timestamp,
    /// Where it last worked; if it never did, where it last was.
    pub worktree: String,
    pub branch: Option<String>,
    pub was_there_at: Timestamp,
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
    /// Oldest first. A brief that only reminded it of its own work offered nothing.
    pub offers: Vec<Offered>,
    /// HEAD when it began.
    pub base: Option<String>,
    pub is_scripted: bool,
    /// Crumbtrail started it for the user, so it is no aside even if nobody reads along.
    pub was_launched: bool,
    pub was_handed_work: bool,
    pub is_fork: bool,
    /// The session that it was forked from.
    pub parent: Option<String>,
    pub limit_resets: Option<Timestamp>,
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
            (state.started, state.was_there_at) = (first.at, place.at);
            state.host.clone_from(&place.host);
            state.worktree.clone_from(&place.worktree);
            state.branch.clone_from(&place.branch);
        }
        let mut just_asked = None;
        for entry in entries {
            let asked = just_asked.take();
            for event in &entry.events {
                let at = match (event, asked) {
                    // A brief that comes with a request is there before the agent reads that.
                    (Event::Briefed { .. }, Some(asked)) => asked,
                    _ => entry.at,
                };
                state.apply(at, event);
                if matches!(event, Event::Asked { .. }) {
                    just_asked = entry.at.checked_sub(SignedDuration::from_nanos(1)).ok();
                }
                if matches!(event, Event::Edited { .. }) {
                    state.edited_on.clone_from(&entry.branch);
                }
            }
        }
        state
    }

    /// The latest offer of a goal.
    pub fn goal_offer(&self) -> Option<&Offered> {
        self.offers.iter().rfind(|offer| offer.goal.is_some())
    }

    pub fn was_offered(&self, goal: &str) -> bool {
        self.goal_offer()
            .is_some_and(|offer| offer.goal.as_deref() == Some(goal))
    }

    fn apply(&mut self, at: Timestamp, event: &Event) {
        match event {
            Event::Started { resumed, process } => {
                // A person can resume what a script began.
                (self.ended, self.is_scripted) = (false, self.is_scripted && !resumed);
                self.rebriefed = *resumed && self.owed_brief;
                self.process = process.clone().or(self.process.take());
            }
            Event::Missing { paths } => self.missing.clone_from(paths),
            Event::Briefed {
                goal,
                claimed,
                trails,
                live,
                mentioned,
            } => {
                self.owed_brief = false;
                if goal.is_some() || !trails.is_empty() || !mentioned.is_empty() {
                    self.offers.push(Offered {
                        at,
                        goal: goal.clone(),
                        claimed: *claimed,
                        sessions: trails.clone(),
                        live: live.clone(),
                        mentioned: mentioned.clone(),
                    });
                }
            }
            Event::Base { commit } => _ = self.base.get_or_insert_with(|| commit.clone()),
            Event::Launched { with_work } => {
                (self.was_launched, self.was_handed_work) = (true, *with_work)
            }
            Event::Scripted => self.is_scripted = true,
            Event::Forked { parent } => {
                self.is_fork = true;
                self.parent = parent.clone().or(self.parent.take());
            }
            Event::LimitResets { at } => self.limit_resets = Some(*at),
            Event::Asked { .. } => {
                (self.turn, self.ended, self.rebriefed) = (Turn::Open, false, false);
                self.limit_resets = None;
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
            | Event::LeftRunning { .. }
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
    #[serde(skip)]
    pub first_commit_at: Option<Timestamp>,
    #[serde(skip)]
    pub last_commit_at: Option<Timestamp>,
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
                        work.first_commit_at.get_or_insert(entry.at);
                        work.last_commit_at = Some(entry.at);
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

    /// Whether a check fails on the code as it is, or the agent's latest todo list has open entries.
    pub fn has_loose_ends(&self) -> bool {
        let is_open =
            |todo: &Todo| matches!(todo.state, TodoState::Pending | TodoState::InProgress);
        (self.checks.iter()).any(|check| check.run.failed() && !check.edited_since)
            || (self.requests_since_todos == 0 && self.todos.iter().any(is_open))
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
