//! What hooks and git have seen of the unsaved work.

use crumbtrail_core::git::Git;
use crumbtrail_model::brief::{Observed, Standing};
use crumbtrail_model::checks::Check;
use crumbtrail_model::conversation::{Kind, Said};
use crumbtrail_model::observed::Commit;
use crumbtrail_sessions::requests_in;
use jiff::{SignedDuration, Timestamp};

use crate::files::{last_written, size_of, without_trace};
use crate::select::{Choice, Selector};
use crate::worktrees::{other_worktree, status_of, take_other_worktrees};

pub fn observed_work(
    selector: &Selector,
    choice: &Choice,
    mut said: Vec<Said>,
) -> Option<Observed> {
    let project = selector.store.project;
    let (last, since) = choice.last_worker()?;
    let (first, _) = choice
        .trails
        .iter()
        .min_by_key(|(it, _)| it.state.started)?;
    let (mut work, standing) = (choice.work(), last.standing(project));
    work.asked = requests_in(&said);
    // After a compaction the host has just given its summary to this very session.
    said.retain(|said| said.kind != Kind::Summary || standing != Standing::Own);
    let away = other_worktree(project, &last.state.worktree);
    let away_status = away.as_ref().and_then(|away| status_of(project, away));
    let status = if last.state.worktree == project.worktree_id {
        project.status()
    } else {
        away_status.as_ref()
    };
    let root = away.as_ref().map_or(&project.root, |away| &away.root);
    let git = Git::new(root).until(project.deadline());
    mark_outdated(
        &mut work.checks,
        status.and_then(|status| last_written(root, status)),
    );
    let uncommitted = status.map(|status| status.changed_among(&work.edited));
    let is_over = !matches!(standing, Standing::Own | Standing::Live);
    let unfinished = (last.state.running.last()).filter(|(_, began)| is_over && *began > since);
    let commits = status.and(work.first_commit_at);
    let commits = commits.and_then(|first| find_commits(git, &work.commits, first));
    let Commits { lost, mut files } = commits.unwrap_or_default();
    files.retain(|path| work.edited.contains(path));
    let changes = status
        .zip(uncommitted.as_ref())
        .filter(|(_, paths)| !paths.is_empty());
    let sessions = choice.trails.iter().map(|(session, _)| session.id.clone());
    Some(Observed {
        session: last.id.clone(),
        sessions: sessions.collect(),
        agent: last.name().to_owned(),
        lost_commits: lost,
        committed: files,
        without_trace: status
            .map(|it| without_trace(git, it, &work.edited, first.start()))
            .unwrap_or_default(),
        earlier_sessions: choice
            .trails
            .iter()
            .take_while(|(it, _)| it.id != last.id)
            .count(),
        standing,
        limit_resets: if standing == Standing::UsageLimit {
            last.state.limit_resets
        } else {
            None
        },
        active: last.heartbeat,
        size: changes.and_then(|(status, paths)| size_of(git, root, status, paths)),
        other_uncommitted: changes.map_or(0, |(status, own)| {
            status.changed.len().saturating_sub(own.len())
        }),
        uncommitted,
        worktree: away.as_ref().map(|away| away.root.display().to_string()),
        other_worktrees: take_other_worktrees(project, &mut work.edited_outside),
        unfinished: unfinished.map(|(command, _)| command.clone()),
        last_words: last.state.last_words.clone(),
        conversation: said,
        work,
    })
}

/// No hook sees what the user edits.
pub fn mark_outdated(checks: &mut [Check], last_written: Option<Timestamp>) {
    for check in checks {
        check.edited_since |= last_written > Some(check.finished);
    }
}

#[derive(Default)]
struct Commits {
    /// Those that HEAD does not have.
    lost: Vec<String>,
    /// What the others changed.
    files: Vec<String>,
}

fn find_commits(git: Git, seen: &[Commit], first: Timestamp) -> Option<Commits> {
    // A hook reports a commit only when the whole command has ended.
    let mut log = git.commits_since(first - SignedDuration::from_hours(24))?;
    let (mut kept, mut lost) = (Vec::new(), Vec::new());
    for commit in seen {
        let same = log.iter().position(|it| it.sha.starts_with(&commit.sha));
        match same.or_else(|| log.iter().position(|it| it.is(commit))) {
            Some(index) => kept.push(log.remove(index).sha),
            None => lost.push(commit.sha.clone()),
        }
    }
    let files = git.files_of(&kept.iter().map(String::as_str).collect::<Vec<_>>())?;
    Some(Commits { lost, files })
}
