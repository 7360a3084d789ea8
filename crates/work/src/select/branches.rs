//! Which work is on this branch: its own, what came along when it was made, and what was merged in.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use crumbtrail_core::Project;
use crumbtrail_core::git::{BranchHistory, Origin, Worktree, is_record};
use crumbtrail_model::Checkpoint;
use crumbtrail_model::checkpoint::SavedFile;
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

    pub fn has_head_moved_since(&self, since: Timestamp) -> bool {
        self.history()
            .is_some_and(|history| history.has_moved_since(since))
    }

    /// Whether a checkpoint's work has come into the default branch from another. `file` is its own.
    pub fn has_merged(&self, saved: &Checkpoint, file: &str) -> bool {
        self.try_has_merged(saved, file) == Some(true)
    }

    fn try_has_merged(&self, saved: &Checkpoint, file: &str) -> Option<bool> {
        // Any other branch has the work of the one that it was made from, too.
        if !self.is_on_default() {
            return Some(false);
        }
        let (branch, git) = saved.branch.as_ref().zip(self.project.git())?;
        let files: Vec<_> = saved.files.iter().map(|file| file.path.clone()).collect();
        if !self.project.status()?.changed_among(&files).is_empty() {
            return Some(false);
        }
        let code_on = |branch: &str| {
            let commits = self.commits_on(branch);
            git.files_of(&commits.iter().map(String::as_str).collect::<Vec<_>>())
        };
        if saved.branch == self.project.branch {
            // It was saved here, and then the changes went along to a new branch.
            let later = self.history()?.visited_from(branch, saved.saved?);
            let has_work = |it: &&String| {
                code_on(it).is_some_and(|code| code.iter().any(|path| files.contains(path)))
            };
            let branch = later.iter().take(MAX_ORIGINS).find(has_work)?;
            return self.is_in_head(branch, self.commits_on(branch).first()?, true);
        }
        if self.came_along(branch, Timestamp::MIN) {
            return Some(false);
        }
        let tip = match self.commits_on(branch).into_iter().next() {
            _ if self.exists(branch) => git.commit_named(&format!("refs/heads/{branch}")),
            last => last
                .or(saved.commit.clone())
                .and_then(|it| git.commit_named(&it)),
        };
        let Some(tip) = tip else {
            // This clone never had the branch, so the checkpoint came with a merge.
            return Some(git.content_at("HEAD", file).is_some());
        };
        // A branch that only brought its records along has left the work to be done.
        let is_here = |it: &SavedFile| file_hash(self.project, &it.path).as_ref() == Some(&it.hash);
        self.is_in_head(
            branch,
            &tip,
            saved.files.iter().any(is_here) || !code_on(branch)?.is_empty(),
        )
    }

    /// Whether HEAD has the changes of a branch that ends at `tip`: by a merge, a rebase or a squash.
    fn is_in_head(&self, branch: &String, tip: &str, has_code: bool) -> Option<bool> {
        let git = self.project.git()?;
        let mut own = git.files_only_in(tip)?;
        own.retain(|path| !is_record(path));
        if own.is_empty() {
            return Some(has_code);
        }
        let mut later = git.commits_after(tip, 200)?;
        later.retain(|commit| commit.files.iter().any(|path| own.contains(path)));
        let touches_all = own
            .iter()
            .all(|path| later.iter().any(|it| it.files.contains(path)));
        // Others may have changed the same files, so a branch that is still there must match exactly.
        let matches = || {
            later
                .iter()
                .take(5)
                .any(|commit| git.are_same(tip, &commit.sha, &own))
        };
        Some(touches_all && (!self.exists(branch) || matches()))
    }
}
