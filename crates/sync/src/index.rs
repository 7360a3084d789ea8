//! What the remote holds. A content is named by [`Key::name`](crate::key::Key::name).

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Index {
    pub format: u32,
    /// Counts the syncs that changed anything, so that an old state cannot pass for a new one.
    pub generation: u64,
    /// The private records, by their paths on the shelf.
    pub records: BTreeMap<String, String>,
    pub sessions: BTreeMap<String, String>,
    pub goals_of_sessions: BTreeMap<String, GoalOfSession>,
    /// When each goal was last worked on, by its id and then by branch.
    pub visits: BTreeMap<String, BTreeMap<String, Timestamp>>,
    /// Digests of what this user wrote or accepted.
    pub trusted: BTreeSet<String>,
    /// Digests of ids.
    pub forgotten: BTreeSet<String>,
    /// Digests of the ids of records that were synced, and have since been marked as sensitive.
    pub marked: BTreeSet<String>,
    /// By machine and worktree.
    pub snapshots: BTreeMap<String, Snapshot>,
}

/// As the journal has it. The later of two is the greater.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GoalOfSession {
    pub covered: Timestamp,
    pub active: Timestamp,
    pub goal: String,
    pub name: String,
}

/// One worktree's uncommitted changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub at: Timestamp,
    pub branch: Option<String>,
    pub head: Option<String>,
    pub files: BTreeMap<String, ChangedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// The contents that it has had there, oldest first and ending with the present one.
    pub versions: Vec<String>,
    pub is_executable: bool,
}

/// In place of a content's name, for a file that is not there.
pub const ABSENT: &str = "";

impl ChangedFile {
    pub fn content(&self) -> &str {
        self.versions.last().map_or(ABSENT, String::as_str)
    }
}

impl Index {
    pub fn contents(&self) -> BTreeSet<&str> {
        let files = self
            .snapshots
            .values()
            .flat_map(|it| it.files.values())
            .map(ChangedFile::content);
        let named = self
            .records
            .values()
            .chain(self.sessions.values())
            .map(String::as_str);
        named.chain(files).filter(|&name| name != ABSENT).collect()
    }
}
