//! What the outside world lends to this crate.

use std::path::PathBuf;

use crumbtrail_recall::Proxy;
use jiff::Timestamp;

#[derive(Clone, Debug)]
pub struct Env {
    /// The user's data folder for Crumbtrail.
    pub data: PathBuf,
    /// The cache for the embedding model.
    pub models: PathBuf,
    /// The user's home. Folders below it are never taken to be part of a project at the home.
    pub home: Option<PathBuf>,
    /// This program, as hosts and git should start it later.
    pub program: PathBuf,
    pub clock: fn() -> Timestamp,
    /// Looks up a variable that the user's configuration names, such as one that holds a key.
    pub var: fn(&str) -> Option<String>,
    pub proxy: fn() -> Option<Proxy>,
}

impl Env {
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub(crate) fn config_file(&self) -> PathBuf {
        self.data.join(crate::config::FILE)
    }

    pub(crate) fn projects(&self) -> PathBuf {
        self.data.join("projects")
    }
}
