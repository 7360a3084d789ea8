//! What hooks and git have seen of the unsaved work.

use std::path::Path;

use crumbtrail_core::disk;
use crumbtrail_core::git::{Git, Status};
use crumbtrail_model::brief::{Observed, Size, Standing};
use crumbtrail_model::conversation::{Kind, Said};
use crumbtrail_sessions::requests_in;

use crate::select::{Choice, Selector};
use crate::worktrees::{other_worktree, status_of, take_other_worktrees};

pub fn observed_work(
    selector: &Selector,
    choice: &Choice,
    mut said: Vec<Said>,
) -> Option<Observed> {
    let project = selector.store.project;
    let (last, since) = choice.trails.last()?;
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
    let uncommitted = status.map(|status| status.changed_among(&work.edited));
    let is_over = !matches!(standing, Standing::Own | Standing::Live);
    let unfinished = (last.state.running.last()).filter(|(_, began)| is_over && began > since);
    let commits: Vec<_> = work
        .commits
        .iter()
        .map(|commit| commit.sha.as_str())
        .collect();
    let changes = status
        .zip(uncommitted.as_ref())
        .filter(|(_, paths)| !paths.is_empty());
    Some(Observed {
        session: last.id.clone(),
        sessions: choice
            .trails
            .iter()
            .map(|(session, _)| session.id.clone())
            .collect(),
        agent: last.name().to_owned(),
        lost_commits: status
            .and_then(|_| git.not_in_head(&commits))
            .unwrap_or_default(),
        earlier_sessions: choice.trails.len() - 1,
        standing,
        active: last.heartbeat,
        size: changes.and_then(|(status, paths)| size(git, root, status, paths)),
        other_uncommitted: changes.map_or(0, |(status, own)| status.changed.len() - own.len()),
        uncommitted,
        worktree: away.as_ref().map(|away| away.root.display().to_string()),
        other_worktrees: take_other_worktrees(project, &mut work.edited_outside),
        unfinished: unfinished.map(|(command, _)| command.clone()),
        last_words: last.state.last_words.clone(),
        conversation: said,
        work,
    })
}

/// How far `paths` are from HEAD. A file that git does not know yet counts with all its lines.
fn size(git: Git, root: &Path, status: &Status, paths: &[String]) -> Option<Size> {
    let tracked = match status.head {
        Some(_) => git.changed_lines()?,
        None => Default::default(),
    };
    let of_new_file = |path: &String| {
        let content = disk::read_bounded(&root.join(path)).unwrap_or_default();
        let is_text = memchr::memchr(0, &content).is_none();
        let added = content.split_inclusive(|&byte| byte == b'\n').count() * usize::from(is_text);
        Size { added, removed: 0 }
    };
    let sizes = (paths.iter()).map(|path| {
        tracked
            .get(path)
            .copied()
            .unwrap_or_else(|| of_new_file(path))
    });
    Some(sizes.fold(Size::default(), |sum, size| Size {
        added: sum.added + size.added,
        removed: sum.removed + size.removed,
    }))
}
