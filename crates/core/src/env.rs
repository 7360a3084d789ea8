//! The user's folders, variables and clock. The front end passes them in, and nothing else reads them.

use std::path::{Path, PathBuf};

use crumbtrail_embed::Proxy;
use crumbtrail_model::record::Alias;
use jiff::Timestamp;

use crate::files;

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
    /// Translates another tool's ref. It gives nothing for any other text.
    pub aliases: fn(&str) -> Vec<Alias>,
}

impl Env {
    /// Keeps everything in `data`, and knows no home, variable or proxy. For tests.
    pub fn in_folder(data: &Path) -> Self {
        Self {
            data: data.to_owned(),
            models: data.join(files::MODELS),
            home: None,
            program: "crumbs".into(),
            clock: Timestamp::now,
            var: |_| None,
            proxy: || None,
            aliases: |_| Vec::new(),
        }
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub fn config_file(&self) -> PathBuf {
        self.data.join(files::CONFIG)
    }

    pub(crate) fn projects(&self) -> PathBuf {
        self.data.join(files::PROJECTS)
    }
}
