//! The uncommitted changes as a masked diff, new files too, cut to a size.

use crumbtrail_core::Project;
use crumbtrail_model::{mask, text};

/// A file gets no diff in less.
const MIN_BYTES: usize = 300;
const MAX_FILES: usize = 60;
const NAMES_BYTES: usize = 1200;

/// Small diffs come whole, and the large ones share what is left of `room`.
pub fn changes_within(project: &Project, room: usize) -> String {
    let (Some(git), Some(status)) = (project.git(), project.status()) else {
        return String::new();
    };
    if status.changed.is_empty() {
        return "\n## Uncommitted changes\n\nThere are none.\n".to_owned();
    }
    let paths: Vec<_> = status.changed.iter().collect();
    let (shown, rest) = paths.split_at(paths.len().min(MAX_FILES));
    let mut diffs: Vec<_> = shown
        .iter()
        .map(|&path| (path, git.diff_of(path)))
        .collect();
    diffs.sort_by_key(|(_, diff)| diff.as_ref().map(String::len));
    let (mut left, mut left_out) = (room.saturating_sub(NAMES_BYTES + 200), rest.to_vec());
    let (mut parts, count) = (Vec::new(), diffs.len());
    for (nth, (path, diff)) in diffs.into_iter().enumerate() {
        let share = (left / (count - nth)).max(MIN_BYTES).min(left);
        let part = diff.map(|diff| {
            fenced(
                "diff",
                &cut(&mask::printable(&diff), share.saturating_sub(20)),
            )
        });
        match part.filter(|part| share >= MIN_BYTES && part.len() <= left) {
            Some(part) => {
                left -= part.len();
                parts.push((path, part));
            }
            None => left_out.push(path),
        }
    }
    parts.sort();
    let mut text = parts
        .into_iter()
        .fold("\n## Uncommitted changes\n\n".to_owned(), |all, (_, it)| {
            all + &it
        });
    if !left_out.is_empty() {
        let names = left_out
            .iter()
            .map(|it| it.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        let names = text::clip(&mask::printable(&names), NAMES_BYTES);
        text += &format!(
            "\nNot shown, {}: {names}\n",
            text::count(left_out.len(), "more changed file")
        );
    }
    text
}

/// Whole lines, with a count of the rest.
fn cut(diff: &str, bytes: usize) -> String {
    if diff.len() <= bytes {
        return diff.to_owned();
    }
    let mut size = 40;
    let kept = diff.split_inclusive('\n').take_while(|line| {
        size += line.len();
        size <= bytes
    });
    let kept: String = kept.collect();
    let rest = text::count(diff[kept.len()..].lines().count(), "more line");
    format!("{kept}[{rest} left out]")
}

/// A code block that nothing in `code` can end.
pub fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", code.trim_end())
}
