//! A short account of how code differs from its excerpt.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::excerpt::{self, GAP};

const MAX_LINES: usize = 12;
/// The excerpt holds only the two ends of long code, so only so much of each is compared.
const END_LINES: usize = 150;

/// Removed and added lines, marked `-` and `+`. Empty if the change is beyond the excerpt.
pub(crate) fn describe(excerpt: &str, code: &[u8]) -> String {
    let old: Vec<_> = excerpt.lines().map(str::trim_end).collect();
    let mut lines = excerpt::display_lines(code);
    let mut new: Vec<_> = lines.by_ref().take(END_LINES).collect();
    let tail: Vec<_> = lines.rev().take(END_LINES).collect();
    new.extend(tail.into_iter().rev());
    shortened(&old, &new)
}

/// Removed and added lines between two whole versions of some code, marked `-` and `+`.
pub fn difference(old: &[u8], new: &[u8]) -> String {
    let [old, new] = [old, new].map(|code| excerpt::display_lines(code).collect::<Vec<_>>());
    shortened(&old.iter().map(String::as_str).collect::<Vec<_>>(), &new)
}

fn shortened(old: &[&str], new: &[String]) -> String {
    let new: Vec<_> = new.iter().map(String::as_str).collect();
    // Indentation is shown only when nothing else differs, or it would bury the real change.
    let mut changes = compare(old, &new, str::trim_start);
    if changes.is_empty() {
        changes = compare(old, &new, |line| line);
    }
    if changes.len() > MAX_LINES {
        let hidden = changes.split_off(MAX_LINES - 1).len();
        changes.push(format!("… and {hidden} more lines"));
    }
    changes.join("\n")
}

fn compare(old: &[&str], new: &[&str], key: fn(&str) -> &str) -> Vec<String> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(|line| key(line)));
    input.update_after(new.iter().map(|line| key(line)));

    let mut changes = Vec::new();
    let mut show = |sign: char, lines: &[&str]| {
        let filled = lines.iter().filter(|line| !line.is_empty());
        changes.extend(filled.map(|line| format!("{sign} {line}")));
    };
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    for hunk in Diff::compute(Algorithm::Histogram, &input).hunks() {
        let (removed, added) = (&old[widen(hunk.before)], &new[widen(hunk.after)]);
        let Some(gap) = removed.iter().position(|line| line.trim() == GAP) else {
            show('-', removed);
            show('+', added);
            continue;
        };
        // What stands in place of the gap may well have been there all along.
        let (above, below) = (&removed[..gap], &removed[gap + 1..]);
        let (first, rest) = added.split_at(above.len().min(added.len()));
        show('-', above);
        show('+', first);
        show('-', below);
        show('+', &rest[rest.len().saturating_sub(below.len())..]);
    }
    changes
}
