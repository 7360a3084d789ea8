//! Work that a session did in another of the repository's worktrees.

use std::path::Path;

use crumbtrail_core::Project;
use crumbtrail_core::git::{AskedStatus, Git, Status, Worktree};
use crumbtrail_model::brief::OtherWorktree;
use crumbtrail_sessions::other_holder_of;

/// The worktree with this id, unless that is this one.
pub fn other_worktree(project: &Project, id: &str) -> Option<Worktree> {
    if id == project.worktree_id {
        return None;
    }
    (project.worktree.as_ref()?.all().into_iter()).find(|other| other.id() == id)
}

pub fn status_of(project: &Project, worktree: &Worktree) -> Option<Status> {
    AskedStatus::of(Git::new(&worktree.root).until(project.deadline()))
        .wait()
        .ok()
}

/// Takes those of the absolute `paths` that are in a worktree, of this repository or another.
pub fn take_other_worktrees(project: &Project, paths: &mut Vec<String>) -> Vec<OtherWorktree> {
    let mut groups: Vec<(Worktree, Vec<String>)> = Vec::new();
    paths.retain(|path| {
        let own = || {
            project
                .worktree
                .clone()
                .filter(|it| Path::new(path).starts_with(&it.root))
        };
        let Some(worktree) = other_holder_of(project, Path::new(path)).or_else(own) else {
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
        uncommitted: status_of(project, &worktree).map(|status| status.changed_among(&edited)),
        edited,
    };
    groups.into_iter().map(describe).collect()
}
