//! What this machine remembers of its last sync with one remote. It holds no text.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use crumbtrail_core::{Error, Result, disk};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub format: u32,
    /// Empty until the user has agreed to a first sync.
    pub machine: String,
    /// The ref, which changes with the key.
    pub reference: String,
    pub commit: Option<String>,
    pub generation: u64,
    /// Each private record's content, by a digest of its path.
    pub records: BTreeMap<String, String>,
    /// Each session's stamp here and its content there, by a digest of its id.
    pub sessions: BTreeMap<String, [String; 2]>,
    /// The contents that each uncommitted file has had, by a digest of its worktree and path.
    pub versions: BTreeMap<String, Vec<String>>,
    /// A digest of each of the other machines' snapshots as it was applied.
    pub applied: BTreeMap<String, String>,
}

impl State {
    /// Without a state nothing counts as removed, and both sides are merged. So a damaged one costs nothing.
    pub fn read(path: &Path) -> Result<Self> {
        let state: Self = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::default(),
            read => {
                serde_json::from_slice(&read.map_err(Error::io("read", path))?).unwrap_or_default()
            }
        };
        if state.format > FORMAT {
            return Err(Error::Newer(path.to_owned()));
        }
        Ok(state)
    }

    pub fn write(&mut self, path: &Path) -> Result {
        self.format = FORMAT;
        disk::replace(path, serde_json::json!(self).to_string().as_bytes())
    }
}
