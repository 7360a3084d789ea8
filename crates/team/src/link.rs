//! What one project on this machine remembers of its team server. It holds no text of any record.

use std::collections::{BTreeMap, BTreeSet};

use crumbtrail_core::{Project, Result, files};
use crumbtrail_model::team::{Extent, Key, MemoryId};
use serde::{Deserialize, Serialize};

use crate::file;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Link {
    pub server: String,
    pub project: String,
    /// What the user has seen a preview of, and agreed to send there.
    pub approved: Reach,
    /// What an idle MCP server sends.
    pub background: Reach,
    /// Each record as it was at the last push, and a goal on each of its branches.
    pub records: BTreeMap<Key, MemoryId>,
    /// The records that this machine sent, noted before they were.
    pub sent: BTreeSet<Key>,
    /// Those that the user last pushed from the private shelf.
    pub sent_private: BTreeSet<Key>,
    /// The records that this machine took off the server as sensitive or private, and where it did.
    pub withdrawn: BTreeMap<Key, String>,
    /// The checkpoints whose removal the server has been told of.
    pub removed_checkpoints: BTreeSet<Key>,
    /// Forgotten here, and not yet known to be forgotten there.
    pub to_forget: BTreeSet<Forgetting>,
    /// A digest of the shelves at the last push that ran to its end.
    pub settled: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Forgetting {
    /// The project that is to forget it. Empty if none was known, and then the next one asked.
    pub project: String,
    pub extent: Extent,
    pub key: Key,
}

impl Forgetting {
    pub fn is_for(&self, project: &str) -> bool {
        self.project.is_empty() || self.project == project
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    #[default]
    Nothing,
    Shared,
    /// Both shelves.
    Private,
}

impl Link {
    pub fn leads_to(&self, server: &str, project: &str) -> bool {
        self.server == server && self.project == project
    }

    /// Consent is for one place. What was to be forgotten still is: the server may only have moved.
    pub fn lead_to(&mut self, server: &str, project: &str) {
        if !self.leads_to(server, project) {
            *self = Self {
                server: server.to_owned(),
                project: project.to_owned(),
                to_forget: std::mem::take(&mut self.to_forget),
                sent: std::mem::take(&mut self.sent),
                ..Self::default()
            };
        }
    }
}

pub fn load_link(project: &Project) -> Result<Link> {
    file::read(&project.data.join(files::TEAM_LINK))
}

pub fn update_link<R>(project: &Project, change: impl FnOnce(&mut Link) -> R) -> Result<R> {
    file::update(&project.data.join(files::TEAM_LINK), change)
}
