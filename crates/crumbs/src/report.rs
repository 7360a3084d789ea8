//! The binary's one error type.

use std::io;

use crumbtrail_core::{Error, Surface};

pub type Result<T = Outcome> = std::result::Result<T, Report>;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Success,
    /// Exit code 1, with the finding already on standard output.
    Finding,
}

impl Outcome {
    pub fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Success }
    }
}

/// The thing, the cause and the way out.
#[derive(Debug)]
pub struct Report {
    pub code: &'static str,
    pub message: String,
    pub hint: Option<String>,
}

impl Report {
    /// Exit code 2.
    pub const USAGE: &str = "USAGE";
    /// The reader has gone, which is no failure.
    pub const CLOSED_PIPE: &str = "CLOSED_PIPE";

    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), None);
        Self {
            code,
            message,
            hint,
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        let hint = Some(hint.into());
        Self { hint, ..self }
    }
}

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        Self {
            code: error.code(),
            message: error.to_string(),
            hint: error.hint(Surface::CommandLine),
        }
    }
}

impl From<io::Error> for Report {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::new(Self::CLOSED_PIPE, ""),
            _ => Self::new("IO_FAILED", error.to_string()),
        }
    }
}
