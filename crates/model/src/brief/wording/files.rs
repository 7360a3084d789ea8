//! The files that the work has changed, and its commits.

use super::lines::{line, on, part, said, short};
use crate::brief::layout::Part;
use crate::brief::{Observed, OtherWorktree, Size, Stashed};
use crate::frame::quote;
use crate::text::count;

pub(super) fn uncommitted(observed: &Observed) -> Vec<Part> {
    let edited = &observed.work.edited;
    let mut own = match &observed.uncommitted {
        Some(paths) => list(paths, 380),
        None => list(edited, 380),
    };
    if let Some(paths) = &observed.uncommitted {
        own += &size_of(paths, observed.size);
    }
    let label = match observed.uncommitted {
        Some(_) => "  edited, uncommitted: ",
        None => "  edited: ",
    };
    let others = observed.other_uncommitted;
    let others = (others > 0).then(|| format!("{}, not seen edited here", count(others, "file")));
    let worktrees = observed.other_worktrees.iter().map(other_worktree);
    vec![
        line(label, own, 480),
        line("  also uncommitted: ", others.unwrap_or_default(), 80),
        part("  in the worktree ", worktrees.collect(), 600).of("worktree"),
    ]
}

/// The checkpoint's files that are still uncommitted.
pub(super) fn from_before(paths: &[String], size: Option<Size>) -> Part {
    let names = counted(paths.iter().map(|path| short(path, 140)), ", ", 220);
    line(
        "Uncommitted from before: ",
        names + &size_of(paths, size),
        320,
    )
}

pub(super) fn from_before_elsewhere(worktrees: &[OtherWorktree]) -> Part {
    let entries = worktrees.iter().map(other_worktree).collect();
    part("Uncommitted from before, in the worktree ", entries, 600).of("worktree")
}

fn size_of(paths: &[String], size: Option<Size>) -> String {
    match size {
        Some(Size { added, removed }) if !paths.is_empty() => {
            format!(
                " ({}, +{added} -{removed} lines)",
                count(paths.len(), "file")
            )
        }
        _ => String::new(),
    }
}

pub(super) fn stashed(stashes: &[Stashed]) -> Part {
    let entries = stashes.iter().map(|Stashed { name, files }| {
        format!(
            "{}; `git stash pop {name}` brings that back",
            list(files, 160)
        )
    });
    part("Stashed, not in the work tree: ", entries.collect(), 320).of("stash entry")
}

fn other_worktree(other: &OtherWorktree) -> String {
    let place = format!("{}{}", short(&other.folder, 200), on(other.branch.as_ref()));
    match &other.uncommitted {
        Some(paths) if paths.is_empty() => {
            format!(
                "{place}, edited, no uncommitted change left: {}",
                list(&other.edited, 120)
            )
        }
        Some(paths) => format!("{place}, edited, uncommitted: {}", list(paths, 260)),
        None => format!("{place}, edited: {}", list(&other.edited, 260)),
    }
}

pub(super) fn settled(observed: &Observed, stashed: &[Stashed]) -> Vec<Part> {
    let work = &observed.work;
    let is_clean = |path: &String| {
        (observed.uncommitted.as_ref()).is_some_and(|open| !open.contains(path))
            && stashed.iter().all(|stash| !stash.files.contains(path))
    };
    let clean = work.edited.iter().filter(|path| is_clean(path)).cloned();
    let (committed, other): (Vec<_>, Vec<_>) =
        clean.partition(|path| observed.committed.contains(path));
    let (lost, other): (Vec<_>, Vec<_>) = other
        .into_iter()
        .partition(|path| observed.without_trace.contains(path));
    let commits = work.commits.iter().map(|commit| {
        let is_lost = observed.lost_commits.contains(&commit.sha);
        let lost = if is_lost { " (not in HEAD)" } else { "" };
        format!(
            "{:.7} {}{lost}",
            quote(&commit.sha),
            said(&commit.subject, 80)
        )
    });
    let commits: Vec<_> = commits.rev().collect();
    vec![
        line(
            "  committed: ",
            counted(commits.into_iter(), ", ", 190),
            240,
        ),
        line("  edited and committed: ", list(&committed, 110), 200),
        line(
            "  edited, no uncommitted change left: ",
            list(&other, 110),
            200,
        ),
        line(
            "  edited, but git shows no such change here: ",
            list(&lost, 110),
            200,
        ),
        line(
            "  edited outside the project: ",
            list(&work.edited_outside, 110),
            200,
        ),
    ]
}

/// The last of `paths` first, and the number of those that do not fit in about `max` bytes.
pub(super) fn list(paths: &[String], max: usize) -> String {
    counted(paths.iter().rev().map(|path| short(path, 140)), ", ", max)
}

/// As many of `items` as fit in `max` bytes, at least one, and the number of the rest.
pub(super) fn counted(
    items: impl ExactSizeIterator<Item = String>,
    joint: &str,
    max: usize,
) -> String {
    let (all, mut size) = (items.len(), 0);
    let fitting = items.take_while(|item| {
        let is_first = size == 0;
        size += item.len() + joint.len();
        is_first || size <= max
    });
    let shown: Vec<_> = fitting.collect();
    match all - shown.len() {
        0 => shown.join(joint),
        more => format!("{} and {more} more", shown.join(joint)),
    }
}
