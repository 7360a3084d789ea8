//! What git's reflogs tell: new commits, where a branch came from, and what is stashed.

use crumbtrail_model::excerpt;
use crumbtrail_model::observed::Commit;
use jiff::{SignedDuration, Timestamp};

use super::{Git, Worktree};
use crate::disk;

/// About what a line of a reflog takes.
const ENTRY_BYTES: u64 = 200;

struct Entry {
    /// The commit that the ref was moved to.
    sha: String,
    at: Timestamp,
    message: String,
}

pub struct Stash {
    /// As in `stash@{0}`.
    pub name: String,
    pub sha: String,
    pub at: Timestamp,
}

/// The branch that another was made from.
pub struct Origin {
    pub branch: String,
    /// What was done on it until then is on the new branch too.
    pub until: Timestamp,
}

/// Where a worktree's HEAD has been lately.
pub struct BranchHistory<'w> {
    worktree: &'w Worktree,
    head: Vec<Entry>,
}

impl Entry {
    /// `OLD NEW Name <mail> SECONDS ZONE`, a tab, and the message.
    fn from_file(line: &str) -> Option<Self> {
        let (head, message) = line.split_once('\t')?;
        Self::new(head.split(' ').nth(1)?, head.rsplit(' ').nth(1)?, message)
    }

    /// `NEW name@{SECONDS} message`.
    fn from_git(line: &str) -> Option<Self> {
        let (head, message) = line.split_once("} ")?;
        Self::new(head.split(' ').next()?, head.rsplit_once('{')?.1, message)
    }

    fn new(sha: &str, seconds: &str, message: &str) -> Option<Self> {
        let at = Timestamp::from_second(seconds.parse().ok()?).ok()?;
        (sha.len() >= 40).then(|| Self {
            sha: sha.to_owned(),
            at,
            message: message.to_owned(),
        })
    }

    fn new_commit(&self) -> Option<Commit> {
        let (action, subject) = self.message.split_once(": ")?;
        let is_new = matches!(
            action.split(' ').next()?,
            "commit" | "cherry-pick" | "revert" | "am"
        );
        is_new.then(|| Commit {
            sha: self.sha.chars().take(12).collect(),
            subject: excerpt::line(subject, 120),
        })
    }

    /// The branches that a checkout left and went to.
    fn switch(&self) -> Option<(&str, &str)> {
        self.message
            .strip_prefix("checkout: moving from ")?
            .split_once(" to ")
    }
}

impl Worktree {
    /// About the last `count` entries, oldest first. Only with reftables does this start a process.
    fn reflog(&self, name: &str, count: u64) -> Vec<Entry> {
        if self.common.join("reftable").is_dir() {
            let (format, count) = ("--format=%H %gd %gs", format!("-{count}"));
            let arguments = ["reflog", "show", "--date=unix", format, &count, name, "--"];
            let log = Git::new(&self.root).run(&arguments).unwrap_or_default();
            return log.lines().rev().filter_map(Entry::from_git).collect();
        }
        let folder = if name == "HEAD" {
            &self.dir
        } else {
            &self.common
        };
        let log =
            disk::tail(&folder.join("logs").join(name), count * ENTRY_BYTES).unwrap_or_default();
        String::from_utf8_lossy(&log)
            .lines()
            .filter_map(Entry::from_file)
            .collect()
    }

    /// The commits made here since `since`.
    pub fn commits_since(&self, since: Timestamp) -> Vec<Commit> {
        let log = self.reflog("HEAD", 20);
        let recent = log
            .iter()
            .filter(|entry| entry.at.as_second() >= since.as_second());
        recent.filter_map(Entry::new_commit).collect()
    }

    /// The latest few, newest first.
    pub fn stashes(&self) -> Vec<Stash> {
        let entries = self.reflog("refs/stash", 10).into_iter().rev().enumerate();
        let stash = |(nth, Entry { sha, at, .. })| Stash {
            name: format!("stash@{{{nth}}}"),
            sha,
            at,
        };
        entries.map(stash).collect()
    }

    pub fn branch_history(&self) -> BranchHistory<'_> {
        BranchHistory {
            worktree: self,
            head: self.reflog("HEAD", 1000),
        }
    }
}

impl BranchHistory<'_> {
    fn of_branch(&self, branch: &str) -> Vec<Entry> {
        self.worktree.reflog(&format!("refs/heads/{branch}"), 1000)
    }

    /// The latest commits that were made on a branch. Also knows of a deleted one, if that was
    /// checked out in this worktree.
    pub fn commits_on(&self, branch: &str) -> Vec<String> {
        let mut is_on_it = false;
        let made_here = self.head.iter().filter(|entry| {
            is_on_it = entry.switch().map_or(is_on_it, |(_, to)| to == branch);
            is_on_it
        });
        let (mut all, own): (Vec<_>, _) = (made_here.collect(), self.of_branch(branch));
        all.extend(&own);
        let commits = all.into_iter().rev().filter_map(Entry::new_commit);
        commits.take(20).map(|commit| commit.sha).collect()
    }

    /// The branch that was checked out at that time, if the worktree has left it since.
    pub fn left_after(&self, at: Timestamp) -> Option<&str> {
        let mut later = self.head.iter().filter(|entry| entry.at > at);
        later.find_map(Entry::switch).map(|(from, _)| from)
    }

    /// Whether a commit, a pull, a reset or the like has touched HEAD after `since`.
    pub fn has_moved_since(&self, since: Timestamp) -> bool {
        self.head
            .last()
            .is_some_and(|entry| entry.at.as_second() >= since.as_second())
    }

    /// Whether a reset, a stash or a rebase has replaced files after `since`.
    pub fn was_reset_since(&self, since: Timestamp) -> bool {
        let mut recent = self
            .head
            .iter()
            .rev()
            .take_while(|entry| entry.at.as_second() >= since.as_second());
        recent
            .any(|entry| entry.message.starts_with("reset") || entry.message.starts_with("rebase"))
    }

    /// The branches that this worktree went to from `branch` after `since`, the latest first.
    pub fn visited_from(&self, branch: &str, since: Timestamp) -> Vec<String> {
        let recent = self
            .head
            .iter()
            .rev()
            .take_while(|entry| entry.at.as_second() >= since.as_second());
        let switches = recent
            .filter_map(Entry::switch)
            .filter(|(from, _)| *from == branch);
        switches.map(|(_, to)| to.to_owned()).collect()
    }

    /// What a branch was called before `git branch -m`.
    pub fn former_names(&self, branch: &str) -> Vec<String> {
        let name = |entry: &Entry| {
            let names = entry.message.strip_prefix("Branch: renamed refs/heads/")?;
            Some(names.split(' ').next()?.to_owned())
        };
        self.of_branch(branch).iter().filter_map(name).collect()
    }

    /// Set if this worktree went to the new `branch` from the one that it was made from. A branch
    /// for a new worktree has none: the changed files did not come along.
    pub fn origin_of(&self, branch: &str) -> Option<Origin> {
        let created = self.of_branch(branch).into_iter().next()?;
        let start = created.message.strip_prefix("branch: Created from ")?;
        let mut later = self.head.iter().filter(|entry| entry.at >= created.at);
        let (left, at) = later.find_map(|entry| {
            let (from, to) = entry.switch()?;
            (to == branch).then_some((from, entry.at))
        })?;
        // `origin/main` counts as `main`.
        let is_start = ["HEAD", left].contains(&start) || start.ends_with(&format!("/{left}"));
        // A reflog counts whole seconds. Of the last one, what came after a return cannot be told.
        let has_returned = later.any(|entry| entry.switch().is_some_and(|(_, to)| to == left));
        is_start.then(|| Origin {
            branch: left.to_owned(),
            until: at + SignedDuration::from_secs(i64::from(!has_returned)),
        })
    }
}
