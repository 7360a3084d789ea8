//! The latest result of each test, lint, build and type check.

use jiff::Timestamp;
use serde::Serialize;

use crate::trail::{Entry, Event, Run};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Check {
    #[serde(flatten)]
    pub run: Run,
    pub finished: Timestamp,
    /// Files were edited after it, so the result may no longer hold.
    pub edited_since: bool,
}

/// The runs that still speak for some check, oldest first. `entries` must be in the order of time.
///
/// Only a later run of the same check replaces a result: `go test ./tax` says nothing about
/// `go test ./cart`. A run with no clear result does not replace a failure.
pub fn latest(entries: &[&Entry]) -> Vec<Check> {
    let mut current: Vec<(&Run, Timestamp, Vec<&String>)> = Vec::new();
    let mut edited_at = None;
    for entry in entries {
        for event in &entry.events {
            match event {
                Event::Edited { .. }
                | Event::EditedOutside {
                    worktree: Some(_), ..
                } => edited_at = Some(entry.at),
                Event::Ran(run) if !names(run).is_empty() && !run.is_typo() => {
                    let is_clear = run.failed() || run.exit.is_some();
                    current.retain_mut(|(earlier, _, speaks_for)| {
                        if is_clear || !earlier.failed() {
                            speaks_for.retain(|name| !names(run).contains(name));
                        }
                        !speaks_for.is_empty()
                    });
                    current.push((run, entry.at, names(run).iter().collect()));
                }
                _ => {}
            }
        }
    }
    let check = |(run, finished, _): (&Run, _, _)| Check {
        run: run.clone(),
        finished,
        edited_since: edited_at > Some(finished),
    };
    current.into_iter().map(check).collect()
}

/// Trails of the first release mark a test without naming it.
fn names(run: &Run) -> &[String] {
    if run.test && run.checks.is_empty() {
        std::slice::from_ref(&run.command)
    } else {
        &run.checks
    }
}
