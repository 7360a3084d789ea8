//! Git. This file reads its folder directly, because the per-tool hooks may not start a process;
//! [`query`] asks the program. `gix-discover` needs Rust 1.95, and would only find the folder.

mod answer;
mod blame;
mod changes;
mod history;
mod ignored;
mod pending;
mod query;
mod reflog;
mod removals;
mod status;

pub use self::blame::CommitDetails;
pub use answer::GitError;
pub use history::{RecordChange, ShelfHistory};
pub use pending::Pending;
pub use query::{Branches, Git, LoggedCommit, Start, is_record};
pub use reflog::{BranchHistory, Origin, Stash};
pub use removals::Removal;
pub use status::{AskedStatus, Status};

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk;

/// One work tree of a repository.
#[derive(Clone, Debug)]
pub struct Worktree {
    pub root: PathBuf,
    /// Its own git folder.
    dir: PathBuf,
    /// The git folder that all worktrees share.
    pub common: PathBuf,
}

fn read_line(path: &Path) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    Some(text.trim().to_owned())
}

impl Worktree {
    /// The work tree whose top is exactly `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let mut dir = root.join(".git");
        if fs::metadata(&dir).ok()?.is_file() {
            dir = root.join(read_line(&dir)?.strip_prefix("gitdir:")?.trim());
        }
        dir.join("HEAD").exists().then(|| Self {
            root: root.to_owned(),
            common: match read_line(&dir.join("commondir")) {
                Some(common) => disk::normalise(&dir.join(common)),
                None => dir.clone(),
            },
            dir,
        })
    }

    pub fn git_folder(&self) -> &Path {
        &self.dir
    }

    /// Empty for the main worktree. It survives a move, and differs from that of an earlier
    /// worktree of the same name.
    pub fn id(&self) -> String {
        if self.dir == self.common {
            String::new()
        } else {
            linked_id(&self.dir)
        }
    }

    /// `None` on a detached HEAD, except during a rebase, which will return to its branch.
    pub fn branch(&self) -> Option<String> {
        let head = read_line(&self.dir.join("HEAD"))?;
        let name = match head.strip_prefix("ref:").map(str::trim) {
            Some("refs/heads/.invalid") => Git::new(&self.root).head_ref()?, // reftable
            Some(name) => name.to_owned(),
            None => (["rebase-merge", "rebase-apply"].iter())
                .find_map(|state| read_line(&self.dir.join(state).join("head-name")))?,
        };
        name.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// The main worktree; a bare repository has none.
    pub fn main(&self) -> Option<Self> {
        if self.dir == self.common {
            Some(self.clone())
        } else {
            Self::at(self.common.parent()?).filter(|main| main.dir == self.common)
        }
    }

    /// Every worktree of the repository whose folder exists.
    pub fn all(&self) -> Vec<Self> {
        let linked = fs::read_dir(self.common.join("worktrees"));
        let linked = linked.into_iter().flatten().flatten().filter_map(|dir| {
            let link = dir.path().join(read_line(&dir.path().join("gitdir"))?);
            Self::at(disk::normalise(&link).parent()?)
        });
        self.main().into_iter().chain(linked).collect()
    }

    /// Whether the worktree with this id is gone for good, and not locked on an absent drive.
    pub fn was_removed(&self, id: &str) -> bool {
        let Some((name, _)) = id.rsplit_once('@') else {
            return false;
        };
        let dir = self.common.join("worktrees").join(name);
        let is_locked = dir.join("locked").exists() && linked_id(&dir) == id;
        id != self.id() && !is_locked && self.all().iter().all(|other| other.id() != id)
    }
}

/// Git writes `commondir` once, when it adds the worktree.
fn linked_id(dir: &Path) -> String {
    let added = fs::metadata(dir.join("commondir")).map(|metadata| disk::modified(&metadata));
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    format!("{name}@{}", added.unwrap_or_default().as_millisecond())
}
