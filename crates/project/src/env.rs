//! What the outside world lends to this crate.

use std::path::PathBuf;

use jiff::Timestamp;

#[derive(Clone, Debug)]
pub struct Env {
    /// The user's data folder for Crumbtrail.
    pub data: PathBuf,
    /// The user's home. Folders below it are never taken to be part of a project at the home.
    pub home: Option<PathBuf>,
    /// This program, as git should start it to merge records.
    pub program: PathBuf,
    pub clock: fn() -> Timestamp,
}

impl Env {
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub(crate) fn projects(&self) -> PathBuf {
        self.data.join("projects")
    }
}
