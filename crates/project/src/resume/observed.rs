//! What hooks and git have seen of the unsaved work.

use std::path::Path;

use crumbtrail_model::brief::{Observed, OtherWorktree, Size, Standing};
use crumbtrail_model::conversation::{Kind, Said};

use super::{Choice, Survey};
use crate::git::{AskedStatus, Git, Status, Worktree};
use crate::sessions::requests_in;
use crate::{Project, disk};

impl Survey<'_> {
    pub(super) fn observed(&self, choice: &Choice, mut said: Vec<Said>) -> Option<Observed> {
        let project = self.store.project;
        let (last, since) = choice.trails.last()?;
        let (mut work, standing) = (choice.work(), last.standing(project));
        work.asked = requests_in(&said);
        // After a compaction the host has just given its summary to this very session.
        said.retain(|said| said.kind != Kind::Summary || standing != Standing::Own);
        let away = project.other_worktree(&last.state.worktree);
        let away_status = away.as_ref().and_then(|away| project.status_of(away));
        let status = if last.state.worktree == project.worktree_id {
            project.status()
        } else {
            away_status.as_ref()
        };
        let root = away.as_ref().map_or(&project.root, |away| &away.root);
        let git = Git::new(root).until(project.deadline);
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
                .map(|(seen, _)| seen.id.clone())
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
            other_worktrees: project.take_other_worktrees(&mut work.edited_outside),
            unfinished: unfinished.map(|(command, _)| command.clone()),
            last_words: last.state.last_words.clone(),
            conversation: said,
            work,
        })
    }
}

impl Project {
    /// The worktree with this id, unless that is this one.
    pub(super) fn other_worktree(&self, id: &str) -> Option<Worktree> {
        if id == self.worktree_id {
            return None;
        }
        (self.worktree.as_ref()?.all().into_iter()).find(|other| other.id() == id)
    }

    fn status_of(&self, worktree: &Worktree) -> Option<Status> {
        AskedStatus::of(Git::new(&worktree.root).until(self.deadline), worktree)?.wait()
    }

    /// Takes those of the absolute `paths` that are in a worktree of this repository.
    pub(super) fn take_other_worktrees(&self, paths: &mut Vec<String>) -> Vec<OtherWorktree> {
        let mut groups: Vec<(Worktree, Vec<String>)> = Vec::new();
        paths.retain(|path| {
            let Some(worktree) = self.worktree_holding(Path::new(path)) else {
                return true;
            };
            let relative = Path::new(path)
                .strip_prefix(&worktree.root)
                .unwrap_or(Path::new(path));
            let relative = relative
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            match groups
                .iter_mut()
                .find(|(known, _)| known.root == worktree.root)
            {
                Some((_, edited)) => edited.push(relative),
                None => groups.push((worktree, vec![relative])),
            }
            false
        });
        let describe = |(worktree, edited): (Worktree, Vec<String>)| OtherWorktree {
            folder: worktree.root.display().to_string(),
            branch: worktree.branch(),
            uncommitted: self
                .status_of(&worktree)
                .map(|status| status.changed_among(&edited)),
            edited,
        };
        groups.into_iter().map(describe).collect()
    }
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
