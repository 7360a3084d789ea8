//! What an installer is told about the computer that it works on.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Machine {
    pub platform: Platform,
    pub home: PathBuf,
    /// Crumbtrail's data folder, which keeps the backups.
    pub data: PathBuf,
    /// The absolute path of the running binary. Text, since settings files can hold nothing else.
    pub binary: String,
    pub env: HashMap<OsString, OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Unix,
    Windows,
}

impl Platform {
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else {
        Self::Unix
    };
}

/// Whose settings to edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The user's own, for every project.
    User,
    /// Those in the work tree with this root, which are usually committed.
    Project(PathBuf),
}

impl Machine {
    /// The folder that holds a copy of every settings file from before each change.
    pub fn backups(&self) -> PathBuf {
        self.data.join("backups")
    }

    /// The program that a shell would start for `name`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, Some(self.var("PATH")?), &self.home).ok()
    }

    /// The folder that a variable names. Hosts take an empty one as unset.
    pub(super) fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        self.var(variable)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    }

    pub(super) fn var(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.env.iter().find(|(key, _)| match self.platform {
            Platform::Unix => *key == name,
            Platform::Windows => key.eq_ignore_ascii_case(name),
        })?;
        Some(value)
    }
}

pub(super) fn same_file(a: &Path, b: &Path) -> bool {
    a == b || matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
