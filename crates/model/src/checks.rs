//! The latest result of each test, lint, build and type check.

use jiff::Timestamp;
use serde::Serialize;

use crate::shell::{Stash, covers};
use crate::trail::{Entry, Event, Run};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Check {
    #[serde(flatten)]
    pub run: Run,
    pub finished: Timestamp,
    /// Files were edited after it, so the result may no longer hold.
    pub edited_since: bool,
    /// It failed, and was run again with no clear result.
    pub was_rerun: bool,
}

/// A run, and the checks whose latest result it is.
struct Current<'a> {
    run: &'a Run,
    entry: &'a Entry,
    names: Vec<&'a String>,
    was_rerun: bool,
}

/// The runs that are the latest result of some check, oldest first. `entries` must be in the order
/// of time.
///
/// Only a later run of the same check on the same code replaces a result: `go test ./tax` says
/// nothing about `go test ./cart`, nor does a run in another worktree or with the changes stashed.
/// A run with no clear result does not replace a failure.
pub fn latest(entries: &[&Entry]) -> Vec<Check> {
    let mut current: Vec<Current> = Vec::new();
    let (mut edited_at, mut is_stashed) = (None, false);
    for entry in entries {
        for event in &entry.events {
            match event {
                Event::Edited { .. }
                | Event::EditedOutside {
                    worktree: Some(_), ..
                } => (edited_at, is_stashed) = (Some(entry.at), false),
                Event::Ran(run) => {
                    let is_other_code = is_stashed && run.stash != Some(Stash::PoppedBeforeChecks);
                    if !names(run).is_empty() && !run.is_typo() && !is_other_code {
                        add(&mut current, run, entry);
                    }
                    is_stashed = run.stash.map_or(is_stashed, |stash| stash == Stash::Pushed);
                }
                _ => {}
            }
        }
    }
    let check = |it: Current| Check {
        run: it.run.clone(),
        finished: it.entry.at,
        edited_since: edited_at > Some(it.entry.at),
        was_rerun: it.was_rerun,
    };
    current.into_iter().map(check).collect()
}

fn add<'a>(current: &mut Vec<Current<'a>>, run: &'a Run, entry: &'a Entry) {
    let is_clear = run.failed() || run.exit.is_some();
    let tests_passed = run.test && is_clear && !run.failed();
    let repeats = |earlier: &String| {
        (names(run).iter()).any(|name| name == earlier || (tests_passed && covers(name, earlier)))
    };
    for earlier in current.iter_mut() {
        if earlier.entry.worktree != entry.worktree {
            continue;
        }
        if is_clear || !earlier.run.failed() {
            earlier.names.retain(|name| !repeats(name));
        } else {
            earlier.was_rerun |= earlier.names.iter().any(|name| repeats(name));
        }
    }
    current.retain(|earlier| !earlier.names.is_empty());
    current.push(Current {
        run,
        entry,
        names: names(run).iter().collect(),
        was_rerun: false,
    });
}

/// Trails of the first release mark a test without naming it.
fn names(run: &Run) -> &[String] {
    if run.test && run.checks.is_empty() {
        std::slice::from_ref(&run.command)
    } else {
        &run.checks
    }
}
