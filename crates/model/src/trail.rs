//! The lines of a trail: what hooks saw one session do.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::excerpt::{self, Verdict};
use crate::observed::{Commit, Failure, Runtime, TodoChange};
use crate::shell::{Analysis, Stash};

/// The version of a trail's lines. Lines of a later one are skipped and never rewritten.
pub const FORMAT: u32 = 1;

/// The most files that one event names, and that a condensed trail remembers.
pub const MAX_PATHS: usize = 2000;

/// One line: everything that one hook call recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub format: u32,
    pub at: Timestamp,
    /// The host's name for `--agent`.
    pub host: String,
    /// Empty for the main worktree.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub worktree: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// A hash of the payload, to notice a hook that is installed twice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<u64>,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Started {
        resumed: bool,
        process: Option<Process>,
    },
    /// A script started it, and nobody reads along.
    Scripted,
    /// `crumbs run`, `handoff` or `capture` started it.
    Launched {
        /// It was given earlier work to go on with.
        with_work: bool,
    },
    /// It began as a copy of another session's conversation.
    Forked {
        /// `None` until the transcript says.
        parent: Option<String>,
    },
    /// HEAD when it began. No commit up to that one can hold its edits.
    Base {
        commit: String,
    },
    /// Tracked files that were already missing, so their deletion is not this session's work.
    Missing {
        paths: Vec<String>,
    },
    /// What a brief offered the session: a goal, and the trails of other sessions.
    Briefed {
        goal: Option<String>,
        /// Another session was at work on that goal.
        claimed: bool,
        trails: Vec<String>,
        /// Those of the trails whose sessions were still live.
        live: Vec<String>,
        /// The sessions that got only a few lines beside the work.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        mentioned: Vec<String>,
    },
    /// Both ends of a request. The conversation has it whole.
    Asked {
        text: String,
    },
    Edited {
        paths: Vec<String>,
    },
    /// An edit in another worktree, or outside the repository.
    EditedOutside {
        /// Absolute.
        path: String,
        /// The id of the worktree that it is in, or the folder of another repository.
        worktree: Option<String>,
    },
    Running {
        command: String,
    },
    Ran(Run),
    /// A command goes on after its call, and the host will report on it under this id.
    LeftRunning {
        job: String,
        command: String,
    },
    /// The files that commands changed until now have been looked for.
    Scanned,
    Committed(Commit),
    Todos(TodoChange),
    Said {
        text: String,
    },
    Runtime(Runtime),
    /// Where the host's transcript is, and how much of it an import has put into the trail.
    Transcript {
        path: String,
        cursor: u64,
    },
    Compacting,
    /// Things that the session has been told, and is not told again before a compaction.
    Shown {
        keys: Vec<String>,
    },
    /// How annotated code stood before a tool call, to tell afterwards what the call changed. It
    /// holds only digests.
    Watching {
        call: String,
        states: std::collections::BTreeMap<String, String>,
    },
    /// An edit removed annotated code, which one of the next may put somewhere else.
    Displaced,
    Reminded,
    Stopped,
    Failed {
        why: Failure,
    },
    /// When the usage limit that cut it off ends.
    LimitResets {
        at: Timestamp,
    },
    Ended,
    #[serde(other)]
    Unknown,
}

impl Event {
    /// Whether it is something that the agent did to the project.
    pub fn is_action(&self) -> bool {
        use Event::{Committed, Edited, EditedOutside, Ran};
        matches!(
            self,
            Edited { .. } | EditedOutside { .. } | Committed(_) | Ran(_)
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    pub began: Timestamp,
    /// `None` if it was not seen, or was another command's.
    pub exit: Option<i32>,
    /// The telling lines of a failure's output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub error: String,
    pub test: bool,
    /// The checks in the command, each with its folder unless that is the top: `web: vitest run`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stash: Option<Stash>,
}

impl Run {
    /// A finished command. Where the shell hides its exit code, its output decides.
    pub fn new(
        command: String,
        analysis: &Analysis,
        began: Timestamp,
        exit: Option<i32>,
        output: &str,
    ) -> Self {
        let hidden = analysis.hides_exit && exit.is_some();
        let is_check = !analysis.checks.is_empty();
        let is_cut = (analysis.line_limit).is_some_and(|limit| output.lines().count() >= limit);
        let seems_fine = exit == Some(0) && !is_cut;
        let (exit, failed) = match hidden.then(|| excerpt::verdict(output)) {
            Some(Verdict::Failed) => (exit.filter(|&code| code != 0), true),
            Some(Verdict::Passed) if seems_fine => (exit, false),
            Some(Verdict::PartPassed) if seems_fine && !analysis.drops_lines => (exit, false),
            Some(_) if (is_check && exit == Some(0)) || output.trim().is_empty() => (None, false),
            // A filter that matched no test.
            None if analysis.runs_tests && exit == Some(0) && excerpt::ran_no_test(output) => {
                (None, false)
            }
            _ => (exit, exit.is_some_and(|code| code != 0)),
        };
        let error = if failed {
            excerpt::error(output)
        } else {
            String::new()
        };
        Self {
            command,
            began,
            exit,
            error,
            test: analysis.runs_tests,
            checks: Vec::new(),
            stash: analysis.stash,
        }
    }

    pub fn failed(&self) -> bool {
        self.exit.is_some_and(|code| code != 0) || !self.error.is_empty()
    }

    /// Whether it failed because the program, script, target, file or flag does not exist here.
    pub fn is_typo(&self) -> bool {
        const SIGNS: [&str; 14] = [
            "does not contain recipe",
            "file or directory not found",
            "flag provided but not defined",
            "missing script",
            "no rule to make target",
            "no such command",
            "no task",
            "script not found",
            "unexpected argument '-",
            "unknown command",
            "unknown flag",
            "unknown option",
            "unrecognized arguments",
            "unrecognized subcommand",
        ];
        let error = self.error.to_lowercase();
        // After a line about a failing test, these words may be that test's own.
        let mut lines = error.split(" | ");
        let is_sign = |line: &str| SIGNS.iter().any(|sign| line.contains(sign));
        let is_result = |line: &str| line.contains("fail") || line.contains("assert");
        let first = lines.find(|line| is_sign(line) || is_result(line));
        matches!(self.exit, Some(126 | 127))
            || first.is_some_and(|line| {
                is_sign(line) && !line.contains("needed by") && !line.starts_with("e ")
            })
    }

    pub fn result(&self) -> &'static str {
        match self.exit {
            _ if self.failed() => "failed",
            Some(_) => "passed",
            None => "had no clear result",
        }
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`", crate::text::clip(&self.command, 160))?;
        match (self.exit, self.error.as_str()) {
            (None | Some(0), "") => Ok(()),
            (None, error) => write!(f, ": {error}"),
            (Some(code), "") => write!(f, " (exit {code})"),
            (Some(code), error) => write!(f, " (exit {code}): {error}"),
        }
    }
}

/// The host's process. A pid means something only inside its `scope`: one boot of one container.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub scope: String,
}

impl Entry {
    /// `None` for a torn line, or one of a later format.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let entry: Self = serde_json::from_slice(line).ok()?;
        (entry.format <= FORMAT).then_some(entry)
    }
}

/// Whether a later release wrote this line.
pub fn is_newer(line: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    serde_json::from_slice(line).is_ok_and(|line: Versioned| line.format > FORMAT)
}

/// Splits old `entries` into the events that a brief would still miss, and the edits, commands and
/// commits that only the session's full record needs.
pub fn condense(mut entries: Vec<Entry>) -> (Vec<Entry>, Vec<Entry>) {
    const OF_A_KIND: usize = 40;
    let is_ask = |event: &Event| matches!(event, Event::Asked { .. });
    let first_ask = entries.iter().position(|e| e.events.iter().any(is_ask));
    let (mut paths, mut checks) = (HashSet::new(), HashSet::new());
    let mut kept = HashMap::new();
    let mut older = Vec::new();
    for (index, entry) in entries.iter_mut().enumerate().rev() {
        let mut is_needed = |event: &Event| {
            let limit = match event {
                Event::EditedOutside { path, .. } => {
                    return paths.insert(path.clone()) && paths.len() < MAX_PATHS;
                }
                Event::Edited { paths: edited } => {
                    let known = paths.len();
                    paths.extend(edited.iter().cloned());
                    return known < MAX_PATHS && known < paths.len();
                }
                Event::Ran(run) if !run.checks.is_empty() && checks.len() < OF_A_KIND => {
                    return checks.insert((run.checks.clone(), run.result()));
                }
                Event::Asked { .. } if Some(index) == first_ask => return true,
                Event::Running { .. } | Event::Shown { .. } | Event::Watching { .. } => 0,
                Event::Committed(_) | Event::Todos(TodoChange::Set { .. }) => OF_A_KIND,
                _ => 3,
            };
            let count = kept.entry(std::mem::discriminant(event)).or_insert(0);
            *count += 1;
            *count <= limit
        };
        let removed = entry.events.extract_if(.., |event| !is_needed(event));
        let events: Vec<_> = removed.filter(Event::is_action).collect();
        if !events.is_empty() {
            older.push(Entry {
                events,
                ..entry.clone()
            });
        }
    }
    entries.retain(|entry| !entry.events.is_empty());
    older.reverse();
    (entries, older)
}
