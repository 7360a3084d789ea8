//! The earlier time that a command failed with the same error, and what changed before it passed.
//!
//! This runs in the hook after a failed command, so it reads the trails and nothing else.

use crumbtrail_core::{Project, host_title};
use crumbtrail_model::trail::{Entry, Event, Run};
use crumbtrail_model::{frame, text};
use crumbtrail_sessions::{is_first_showing, last_compaction, trail_files};
use jiff::Timestamp;

use crate::documents::said;

/// How much is searched, from the newest trail back. It bounds the time that a failure costs.
const MAX_TRAILS: usize = 100;
const MAX_BYTES: u64 = 4 << 20;
/// Of each kind of change.
const MAX_LISTED: usize = 6;

/// From a failure to the first time that the same command passed.
#[derive(Debug)]
struct Fix<'e> {
    failed: &'e Run,
    passed: Timestamp,
    host: &'e str,
    edited: Vec<&'e str>,
    commands: Vec<&'e str>,
    commits: Vec<&'e str>,
}

/// What to tell a session whose command has just failed with `error`, once.
pub fn earlier_fix(project: &Project, error: &str) -> Option<String> {
    let wanted = signature(error);
    if wanted.len() <= 2 {
        return None;
    }
    // One search for its longest word rules out nearly all trails.
    let word = wanted.iter().max_by_key(|word| word.len())?;
    let mut room = MAX_BYTES;
    for (trail, _) in trail_files(project).into_iter().take(MAX_TRAILS) {
        let bytes = std::fs::read(&trail.path).unwrap_or_default();
        let Some(left) = room.checked_sub(bytes.len() as u64) else {
            break;
        };
        room = left;
        let mut remembered = bytes.as_slice();
        if trail.id == project.session.id {
            // It still knows all that came after its last compaction.
            remembered = &bytes[..last_compaction(&bytes)];
        }
        let entries = entries_from_failure(remembered, word, &wanted);
        if let Some(fix) = last_fix(&entries, &wanted) {
            let key = text::digest(format!("fix {}", wanted.join(" ")));
            let is_news = is_first_showing(project, key);
            return is_news.then(|| frame::wrap(&fix.lines(project.now()).join("\n")));
        }
    }
    None
}

/// The entries from the first failure with the `wanted` signature, which has `word` in it.
fn entries_from_failure(trail: &[u8], word: &str, wanted: &[&str]) -> Vec<Entry> {
    let lines = |from: usize| trail[from..].split(|&byte| byte == b'\n');
    let is_wanted = |event: &Event| matches!(event, Event::Ran(run) if fails_with(run, wanted));
    let mut starts = memchr::memmem::find_iter(trail, word)
        .map(|at| memchr::memrchr(b'\n', &trail[..at]).map_or(0, |end| end + 1));
    let first = starts.find(|&start| {
        let line = lines(start).next();
        let line = line.filter(|line| memchr::memmem::find(line, br#""error":"#).is_some());
        line.and_then(Entry::parse)
            .is_some_and(|entry| entry.events.iter().any(is_wanted))
    });
    let rest = first.into_iter().flat_map(lines);
    rest.filter_map(Entry::parse).collect()
}

fn fails_with(run: &Run, wanted: &[&str]) -> bool {
    run.failed() && signature(&run.error) == wanted
}

fn last_fix<'e>(entries: &'e [Entry], wanted: &[&str]) -> Option<Fix<'e>> {
    let (mut open, mut fixed): (Option<Fix>, _) = (None, None);
    for entry in entries {
        for event in &entry.events {
            match (event, &mut open) {
                // Whatever was changed since the failure before did not help.
                (Event::Ran(run), _) if fails_with(run, wanted) => {
                    open = Some(Fix {
                        failed: run,
                        passed: entry.at,
                        host: &entry.host,
                        edited: Vec::new(),
                        commands: Vec::new(),
                        commits: Vec::new(),
                    });
                }
                (Event::Ran(run), Some(fix)) if run.exit == Some(0) => {
                    if run.command == fix.failed.command {
                        fix.passed = entry.at;
                        fixed = open.take();
                    } else if !run.test {
                        fix.commands.push(&run.command);
                    }
                }
                (Event::Edited { paths }, Some(fix)) => {
                    fix.edited.extend(paths.iter().map(String::as_str));
                }
                (Event::Committed(commit), Some(fix)) => fix.commits.push(&commit.subject),
                _ => {}
            }
        }
    }
    fixed
}

impl Fix<'_> {
    fn lines(&self, now: Timestamp) -> Vec<String> {
        let short = |stored: &str| text::clip(&frame::quote(stored), 120);
        let list = |label: &str, all: &[&str], show: &dyn Fn(&str) -> String| {
            let mut seen = std::collections::HashSet::new();
            let distinct: Vec<_> = all.iter().filter(|&item| seen.insert(item)).collect();
            let mut shown: Vec<_> = distinct
                .iter()
                .take(MAX_LISTED)
                .map(|item| show(item))
                .collect();
            let more = distinct.len() - shown.len();
            shown.extend((more > 0).then(|| format!("and {more} more")));
            (!shown.is_empty()).then(|| format!("  {label}: {}", shown.join(", ")))
        };
        let changes = [
            list("edited", &self.edited, &short),
            list("ran", &self.commands, &|command| {
                format!("`{}`", short(command))
            }),
            list("committed", &self.commits, &|subject| said(&short(subject))),
        ];
        let changes: Vec<_> = changes.into_iter().flatten().collect();
        let (who, when) = (short(host_title(self.host)), text::ago(self.passed, now));
        let outcome = if changes.is_empty() {
            "It then passed with no change seen, so it may be flaky."
        } else {
            "It passed after these changes; judge whether they apply now:"
        };
        let command = short(&self.failed.command);
        let headline =
            format!("`{command}` failed with this error before ({who}, {when}). {outcome}");
        [vec![headline], changes].concat()
    }
}

/// The words of an error, without the numbers that differ between two occurrences of it: lines,
/// columns, durations, addresses and tallies. A status such as 500 stays.
fn signature(error: &str) -> Vec<&str> {
    const TALLIES: [&str; 8] = [
        "passed", "failed", "passing", "failing", "skipped", "ignored", "total", "ms",
    ];
    let words = error.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_telling = |word: &&str| {
        if !word.starts_with(|c: char| c.is_ascii_digit()) {
            return !word.is_empty();
        }
        let (before, rest) = error.split_at(word.as_ptr().addr() - error.as_ptr().addr());
        let after = &rest[word.len()..];
        let is_place = before.ends_with([':', '.', '(', ',']) || before.ends_with("line ");
        let is_fraction = (after.strip_prefix('.'))
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let is_tally = TALLIES.iter().any(|t| after.trim_start().starts_with(t));
        let is_plain = word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_digit());
        is_plain && !is_place && !is_fraction && !is_tally
    };
    words.filter(is_telling).collect()
}

#[cfg(test)]
mod tests {
    use super::signature;

    #[test]
    fn an_error_is_the_same_wherever_and_however_fast_it_occurs() {
        for (one, other) in [
            (
                "src/a.rs:10:5: error[E0308]",
                "src/a.rs:212:17: error[E0308]",
            ),
            ("a.py, line 3 | KeyError", "a.py, line 41 | KeyError"),
            (
                "1 failed, 7 passed in 0.31s",
                "2 failed, 12 passed in 11.02s",
            ),
            (
                "a.ts(3,7): fault at 0x7ffe (12 ms)",
                "a.ts(9,1): fault at 0x10aa (340 ms)",
            ),
        ] {
            assert_eq!(signature(one), signature(other));
        }
    }

    #[test]
    fn codes_and_names_tell_errors_apart() {
        for (one, other) in [
            ("expected 302, got 500", "expected 302, got 404"),
            ("error[E0308]", "error[E0599]"),
            ("KeyError: 'tax'", "KeyError: 'total'"),
        ] {
            assert_ne!(signature(one), signature(other));
        }
    }
}
