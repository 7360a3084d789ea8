//! Adds to a trail what no hook reports: the transcript's new events, and files changed by commands.

use std::collections::HashSet;
use std::fs;

use crumbtrail_core::stamp::CLOCK_LAG;
use crumbtrail_core::{Mode, Project, disk, files};
use crumbtrail_model::activity::{State, Work};
use crumbtrail_model::mask;
use crumbtrail_model::trail::{Entry, Event, MAX_PATHS};
use jiff::{SignedDuration, Timestamp};

use crate::home::is_switched_off;
use crate::limits::note_limit;
use crate::recorded::RecordedSession;
use crate::trail_file::{new_entry, session_files, trail_files, trail_of};
use crate::transcript::{Followed, follow_transcript};

const MAX_FILES_WITHOUT_GIT: usize = 20_000;

/// Reads a session's trail, and first adds to it what has happened since its last hook.
pub fn catch_up_with(project: &Project, session: &str) -> Option<RecordedSession> {
    let mut recorded = RecordedSession::read(&trail_of(project, session))?;
    add_unreported(project, &mut recorded);
    Some(recorded)
}

/// Gives each trail that has no conversation yet what its transcript still holds. Hosts delete
/// their transcripts after some weeks, so this does not wait until a session is looked at.
pub fn fill_in_conversations(project: &Project) {
    let ids = |folder| session_files(project, folder).map(|(id, _)| id);
    let kept: HashSet<_> = ids(files::CONVERSATIONS).collect();
    let lacking = ids(files::TRAILS).filter(|id| !kept.contains(id));
    for id in lacking.take_while(|_| !project.is_late()) {
        catch_up_with(project, &id);
    }
}

/// What is found is kept if the trail can be written, and never counts as a heartbeat.
fn add_unreported(project: &Project, session: &mut RecordedSession) {
    let entry = |at, events| Entry {
        at,
        host: session.state.host.clone(),
        worktree: session.state.worktree.clone(),
        branch: session.state.branch.clone(),
        ..new_entry(project, None, events)
    };
    let trail = trail_of(project, &session.id);
    let mut events = follow_transcript(project, &Followed::of(session, &trail));
    if project.mode != Mode::ReadOnly {
        note_limit(
            &project.env,
            &session.state.host,
            session.heartbeat,
            &events,
        );
    }
    let mut entries = Vec::new();
    if let Some(changes) = changed_by_commands(project, session) {
        let edits = changes
            .into_iter()
            .map(|(at, paths)| entry(at, vec![Event::Edited { paths }]));
        entries.extend(edits);
        events.extend((!session.state.unscanned.is_empty()).then_some(Event::Scanned));
    }
    entries.extend((!events.is_empty()).then(|| entry(session.heartbeat, events)));
    if entries.is_empty() {
        return;
    }
    // A trail that has moved on meanwhile will be caught up with again.
    if project.mode != Mode::ReadOnly
        && let Ok(tail) = trail.tail()
        && trail.heartbeat() == Some(session.heartbeat)
        && let Some(unchanged) = trail.modified()
    {
        let _ = tail.append(&entries, unchanged);
    }
    session.entries.extend(entries);
    session.state = State::of(&session.entries);
}

/// The changed files whose times fall within a command of this session, under the end of that
/// command. `None` if there is nothing to look for, or no way to look.
fn changed_by_commands(
    project: &Project,
    session: &RecordedSession,
) -> Option<Vec<(Timestamp, Vec<String>)>> {
    let state = &session.state;
    let mut windows = state.unscanned.clone();
    if !session.is_live(project.now()) {
        let end = session.heartbeat + SignedDuration::from_secs(if state.ended { 0 } else { 10 });
        windows.extend(state.running.iter().map(|&(_, began)| (began, end)));
    }
    let earliest = windows.iter().map(|&(began, _)| began - CLOCK_LAG).min()?;
    if state.worktree != project.worktree_id {
        return None;
    }
    let candidates = match &project.worktree {
        Some(_) => {
            let commits = Work::of(session.after(earliest)).commits;
            let commits: Vec<_> = commits.iter().map(|commit| commit.sha.as_str()).collect();
            let mut changed = project.status()?.changed.clone();
            changed.extend(project.git()?.files_of(&commits).unwrap_or_default());
            changed.into_iter().collect()
        }
        None => files_without_git(project),
    };
    let claimed = edits_since(project, earliest);
    let mut found: Vec<(Timestamp, Vec<String>)> = Vec::new();
    let changes = candidates.into_iter().filter_map(|path| {
        let full = project.root.join(&path);
        let during = |at| windows.iter().find(|w| w.0 - CLOCK_LAG <= at && at <= w.1);
        let (at, window) = match fs::symlink_metadata(&full) {
            Ok(file) => (disk::changed(&file), during(disk::changed(&file))?),
            Err(_) if state.missing.contains(&path) => return None,
            // A deleted file has no time, but its folder changed then or later.
            Err(_) => {
                let folder = full
                    .ancestors()
                    .find_map(|above| fs::metadata(above).ok())?;
                let at = disk::changed(&folder);
                if at < earliest {
                    return None;
                }
                (earliest, during(at).or(windows.last())?)
            }
        };
        let is_known = claimed
            .iter()
            .any(|(when, known)| *known == path && *when >= at);
        (!is_known && !is_switched_off(project, &full)).then(|| {
            (
                window.1.min(session.heartbeat),
                mask::mask(&path).into_owned(),
            )
        })
    });
    for (at, path) in changes.take(MAX_PATHS) {
        match found.iter_mut().find(|(end, _)| *end == at) {
            Some((_, paths)) => paths.push(path),
            None => found.push((at, vec![path])),
        }
    }
    found.sort();
    Some(found)
}

/// The edits that any session here is already known to have made.
fn edits_since(project: &Project, since: Timestamp) -> Vec<(Timestamp, String)> {
    let trails = trail_files(project)
        .into_iter()
        .take_while(|&(_, beat)| beat >= since);
    let entries = trails.flat_map(|(trail, _)| trail.entries_with(&["edited"]));
    let mut edits = Vec::new();
    for entry in entries.filter(|e| e.at >= since && e.worktree == project.worktree_id) {
        for event in entry.events {
            if let Event::Edited { paths } = event {
                edits.extend(paths.into_iter().map(|path| (entry.at, path)));
            }
        }
    }
    edits
}

fn files_without_git(project: &Project) -> Vec<String> {
    let is_built = |name: &std::ffi::OsStr| {
        ["node_modules", "target", "__pycache__", "venv"]
            .iter()
            .any(|built| name == *built)
    };
    let mut walk = ignore::WalkBuilder::new(&project.root);
    let walk = walk.require_git(false).git_global(false).parents(false);
    let files = walk
        .filter_entry(move |entry| !is_built(entry.file_name()))
        .build();
    let files = files.take(MAX_FILES_WITHOUT_GIT).flatten();
    let files = files.filter(|file| file.file_type().is_some_and(|kind| kind.is_file()));
    let relative = |file: ignore::DirEntry| {
        let path = file.path().strip_prefix(&project.root).ok()?.to_str()?;
        Some(path.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    files.filter_map(relative).collect()
}
