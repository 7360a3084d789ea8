//! Which work is on this branch: its own, what came along when it was made, and what was merged in.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use crumbtrail_core::Project;
use crumbtrail_core::git::{BranchHistory, Origin, Worktree, is_record};
use crumbtrail_model::Checkpoint;
use jiff::Timestamp;

use crate::files::file_hash;

/// How many branches back work is followed, each made from the one before.
const MAX_ORIGINS: usize = 5;

/// The other branches, seen from the one that is checked out. Each question goes to git only once.
pub struct Branches<'a> {
    project: &'a Project,
    history: OnceCell<Option<BranchHistory<'a>>>,
    /// The earlier names of this branch, and the branches that it was made from.
    origins: OnceCell<Vec<Origin>>,
    in_head: OnceCell<Vec<String>>,
    is_over: RefCell<HashMap<String, bool>>,
}

impl<'a> Branches<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self {
            project,
            history: OnceCell::new(),
            origins: OnceCell::new(),
            in_head: OnceCell::new(),
            is_over: RefCell::default(),
        }
    }

    /// Whether what was done on `branch` at that time is offered here.
    pub fn is_here(&self, branch: Option<&String>, at: Timestamp) -> bool {
        if self.project.worktree.is_none() || branch == self.project.branch.as_ref() {
            return true;
        }
        match branch {
            Some(name) => self.came_along(name, at) || self.is_over(name),
            None => self.is_on_default(),
        }
    }

    fn history(&self) -> Option<&BranchHistory<'a>> {
        let read = || self.project.worktree.as_ref().map(Worktree::branch_history);
        self.history.get_or_init(read).as_ref()
    }

    fn exists(&self, branch: &String) -> bool {
        self.project
            .branches()
            .is_none_or(|all| all.local.contains(branch))
    }

    fn is_on_default(&self) -> bool {
        let branches = self.project.branches();
        branches.is_some_and(|all| all.default.is_none() || all.default == self.project.branch)
    }

    fn came_along(&self, branch: &String, at: Timestamp) -> bool {
        let origins = self.origins.get_or_init(|| {
            let (Some(history), Some(here)) = (self.history(), &self.project.branch) else {
                return Vec::new();
            };
            let former = history.former_names(here);
            let first = history.origin_of(here);
            let made_from = std::iter::successors(first, |later| history.origin_of(&later.branch));
            let renamed = former.into_iter().filter(|name| !self.exists(name));
            let renamed = renamed.map(|branch| Origin {
                branch,
                until: Timestamp::MAX,
            });
            made_from.take(MAX_ORIGINS).chain(renamed).collect()
        });
        origins
            .iter()
            .any(|origin| origin.branch == *branch && at < origin.until)
    }

    /// Whether this is the default branch, and `branch` is deleted or merged into it.
    fn is_over(&self, branch: &String) -> bool {
        let is_merged = || {
            let in_head = self.in_head.get_or_init(|| {
                let worktrees = self.project.worktree.iter().flat_map(Worktree::all);
                let in_use: Vec<_> = worktrees.filter_map(|worktree| worktree.branch()).collect();
                let merged = self.project.git().and_then(|git| git.merged_branches());
                merged
                    .into_iter()
                    .flatten()
                    .filter(|name| !in_use.contains(name))
                    .collect()
            });
            // A branch without commits of its own only looks merged.
            in_head.contains(branch) && !self.commits_on(branch).is_empty()
        };
        let judge = || self.is_on_default() && (!self.exists(branch) || is_merged());
        *self
            .is_over
            .borrow_mut()
            .entry(branch.clone())
            .or_insert_with(judge)
    }

    fn commits_on(&self, branch: &str) -> Vec<String> {
        self.history()
            .map(|history| history.commits_on(branch))
            .unwrap_or_default()
    }

    /// Whether the work of a checkpoint from another branch is in HEAD, by a merge, a rebase or a
    /// squash. `file` is the checkpoint's own.
    pub fn has_merged(&self, saved: &Checkpoint, file: &str) -> bool {
        let project = self.project;
        let Some(((branch, git), status)) = saved
            .branch
            .as_ref()
            .zip(project.git())
            .zip(project.status())
        else {
            return false;
        };
        let is_ours = saved.branch == project.branch || self.came_along(branch, Timestamp::MIN);
        let is_pending = saved
            .files
            .iter()
            .any(|file| status.changed.contains(&file.path));
        if is_ours || is_pending || !self.is_over(branch) {
            return false;
        }
        // A branch that only brought its records along has left the work to be done.
        let had_code = || {
            let commits = self.commits_on(branch);
            let files = git.files_of(&commits.iter().map(String::as_str).collect::<Vec<_>>());
            files.is_some_and(|files| !files.is_empty())
        };
        if self.exists(branch) {
            return !saved.files.is_empty() || had_code();
        }
        if saved
            .files
            .iter()
            .any(|it| file_hash(project, &it.path).as_ref() == Some(&it.hash))
        {
            return true;
        }
        // The branch is deleted, which is also what becomes of one that is given up.
        let Some(commit) = saved.commit.as_deref() else {
            return false;
        };
        let (Some(mut own), Some(later)) =
            (git.files_only_in(commit), git.commits_after(commit, 200))
        else {
            // This clone never had the branch, so the checkpoint came with a merge.
            return git.content_at("HEAD", file).is_some();
        };
        let is_in_head = own.is_empty() && had_code();
        own.extend(saved.files.iter().map(|file| file.path.clone()));
        own.retain(|path| !is_record(path));
        is_in_head
            || later
                .iter()
                .any(|commit| commit.files.iter().any(|path| own.contains(path)))
    }
}
