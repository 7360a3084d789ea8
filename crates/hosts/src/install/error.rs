//! Why a host's settings were left alone.

use std::io;
use std::path::{Path, PathBuf};

use crate::SERVER_NAME;

/// A problem and the file that has it.
#[derive(Debug, thiserror::Error)]
#[error("{} {problem}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub problem: Problem,
}

/// Worded to follow the name of a file.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Read(io::Error),
    #[error("cannot be written: {0}")]
    Write(io::Error),
    #[error("is read-only")]
    ReadOnly,
    #[error("is not UTF-8 text")]
    Encoding,
    #[error("is not valid {format}: {cause}")]
    Syntax { format: &'static str, cause: String },
    #[error("should hold {expected} at {key}")]
    Shape { key: String, expected: &'static str },
    #[error("has the key `{0}` twice")]
    DuplicateKey(String),
    #[error("already has an MCP server named `{SERVER_NAME}` that is not Crumbtrail")]
    Clash,
    #[error("is there already, and is not Crumbtrail's")]
    Taken,
    #[error("was written by a newer Crumbtrail")]
    Newer,
    #[error("was changed by another program just now")]
    Changed,
}

impl Problem {
    pub(super) fn at(self, path: &Path) -> Error {
        Error {
            path: path.to_owned(),
            problem: self,
        }
    }

    /// Whether somebody else's entry has our name.
    pub fn is_clash(&self) -> bool {
        matches!(self, Self::Clash | Self::Taken)
    }

    /// What the user can do before trying again.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Read(_) | Self::Write(_) => "check the file and its folder, then try again",
            Self::ReadOnly => "make it writable, then try again",
            Self::Encoding => "save it as UTF-8, then try again",
            Self::Syntax { .. } | Self::Shape { .. } | Self::DuplicateKey(_) => {
                "correct the file, then try again"
            }
            Self::Clash => "rename or remove that server, then try again",
            Self::Taken => "rename or remove that file, then try again",
            Self::Newer => "update Crumbtrail, then try again",
            Self::Changed => "try again",
        }
    }
}
