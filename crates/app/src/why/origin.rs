//! Which sessions' edits went into a commit, also after git has rewritten it.

use std::cmp::Reverse;

use crumbtrail_core::Project;
use crumbtrail_core::git::CommitDetails;
use crumbtrail_model::excerpt;
use crumbtrail_model::observed::Commit;
use crumbtrail_model::trail::Event;
use crumbtrail_sessions::{catch_up_with, trail_files};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

/// Git counts whole seconds.
const SECOND: SignedDuration = SignedDuration::from_secs(1);
/// A commit is seen when its command ends, which may be after a long run of tests.
const SEEN_WITHIN: SignedDuration = SignedDuration::from_hours(1);
/// How many of the recorded commits git is asked about.
const MAX_CANDIDATES: usize = 200;

pub struct Change {
    /// `None` if it is not committed.
    pub commit: Option<CommitDetails>,
    pub files: Vec<String>,
    /// The text of the one line that was asked about.
    pub line: Option<String>,
}

/// How a session is known to be behind a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// It made that very commit.
    Commit,
    /// It made a commit that was rebased, amended or squashed into that one.
    Rewritten,
    /// It only edited the file in the time before. Somebody else may have written the line.
    Edited,
}

#[derive(Clone)]
pub struct Edit {
    pub session: String,
    pub at: Timestamp,
    pub link: Link,
}

/// A commit that a session made.
struct Made {
    commit: Commit,
    at: Timestamp,
    session: String,
    /// That session's edits of the files since its commit before.
    edits: Vec<Timestamp>,
}

/// Newest first.
pub fn edits_behind(project: &Project, change: &Change) -> Vec<Edit> {
    let (mut made, mut edits) = (Vec::new(), Vec::new());
    for (trail, _) in trail_files(project) {
        if trail.has_unread_transcript() {
            catch_up_with(project, &trail.id);
        }
        let (mut entries, mut own) = (trail.all_entries(), Vec::new());
        entries.sort_by_key(|entry| entry.at);
        for (at, event) in entries
            .iter()
            .flat_map(|it| it.events.iter().map(|event| (it.at, event)))
        {
            let session = trail.id.clone();
            match event {
                Event::Edited { paths } if paths.iter().any(|it| change.files.contains(it)) => {
                    own.push(at);
                    edits.push(Edit {
                        session,
                        at,
                        link: Link::Edited,
                    });
                }
                Event::Committed(commit) => made.push(Made {
                    commit: commit.clone(),
                    at,
                    session,
                    edits: std::mem::take(&mut own),
                }),
                _ => {}
            }
        }
    }
    made.sort_by_key(|it| Reverse(it.at));
    let found = change
        .commit
        .as_ref()
        .and_then(|commit| recorded_as(project, change, commit, &made));
    let mut edits = match found {
        Some((link, commits)) => {
            let of = |made: &Made| {
                // The edits may have been another session's, or have been made through the shell.
                let times = if made.edits.is_empty() {
                    vec![made.at]
                } else {
                    made.edits.clone()
                };
                let session = made.session.clone();
                times.into_iter().map(move |at| Edit {
                    session: session.clone(),
                    at,
                    link,
                })
            };
            commits.into_iter().flat_map(of).collect()
        }
        None => {
            let (from, until) = time_of_editing(project, change);
            edits.retain(|edit| from < edit.at && edit.at <= until);
            edits
        }
    };
    edits.sort_by_key(|edit| Reverse(edit.at));
    edits
}

/// The sessions' commits that `commit` is, or was made of.
fn recorded_as<'m>(
    project: &Project,
    change: &Change,
    commit: &CommitDetails,
    made: &'m [Made],
) -> Option<(Link, Vec<&'m Made>)> {
    let git = project.git()?;
    let all = |is_it: &dyn Fn(&Made) -> bool| {
        Some(made.iter().filter(|it| is_it(it)).collect::<Vec<_>>()).filter(|it| !it.is_empty())
    };
    let same = all(&|it| commit.sha.starts_with(&it.commit.sha));
    let subject = excerpt::line(&commit.subject, 120);
    let rebased = || {
        let same_subject = all(&|it| {
            it.commit.subject == subject
                && commit.authored <= it.at
                && it.at < commit.authored + SEEN_WITHIN
        })?;
        Some(vec![*same_subject.last()?])
    };
    // A squashed commit adds the lines of its parts, and its message often lists their subjects.
    let squashed = || {
        let path = change.files.first()?;
        let added = change
            .line
            .clone()
            .map(|it| vec![it])
            .or_else(|| git.lines_added(&commit.sha, path))?;
        let until = commit.committed + SECOND;
        let listed: Vec<_> = commit
            .body
            .lines()
            .map(|it| excerpt::line(it.trim_start_matches([' ', '*', '-']), 120))
            .collect();
        let is_part = |it: &&Made| {
            let is_listed = listed.contains(&it.commit.subject);
            // One that is still in the history was not squashed into this.
            let is_gone = || {
                git.distance(&it.commit.sha)
                    .is_none_or(|(only_there, _)| only_there > 0)
            };
            let adds = |lines: Vec<String>| {
                lines
                    .iter()
                    .any(|line| added.contains(line) && (is_listed || line.len() > 8))
            };
            match git.lines_added(&it.commit.sha, path) {
                _ if is_listed && change.line.is_none() => true,
                Some(lines) => adds(lines) && is_gone(),
                None => is_listed && !it.edits.is_empty(),
            }
        };
        let earlier = made
            .iter()
            .filter(|it| it.at <= until && !commit.sha.starts_with(&it.commit.sha));
        let parts: Vec<_> = earlier
            .filter(|it| !it.edits.is_empty())
            .take(MAX_CANDIDATES)
            .filter(is_part)
            .collect();
        (!parts.is_empty()).then_some(parts)
    };
    match same {
        // The session that squashed is not the one that wrote it.
        Some(same) if same.iter().all(|it| it.edits.is_empty()) => {
            Some(squashed().map_or((Link::Commit, same), |it| (Link::Rewritten, it)))
        }
        Some(same) => Some((Link::Commit, same)),
        None => Some((Link::Rewritten, rebased().or_else(squashed)?)),
    }
}

/// From the files' commit before this one, until this one.
fn time_of_editing(project: &Project, change: &Change) -> (Timestamp, Timestamp) {
    let (parent, until) = match &change.commit {
        Some(commit) => (format!("{}^", commit.sha), commit.authored + SECOND),
        None => ("HEAD".to_owned(), Timestamp::MAX),
    };
    let files: Vec<_> = change.files.iter().take(100).map(String::as_str).collect();
    let before = project
        .git()
        .and_then(|git| git.last_commit(&parent, &files));
    (before.map_or(Timestamp::MIN, |it| it.authored), until)
}
