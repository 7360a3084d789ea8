//! What can go wrong, each with a stable code and a way out.

use std::io;
use std::path::{Path, PathBuf};

use crumbtrail_embed::{EmbedError, LlmError};
use crumbtrail_model::TooLong;
use crumbtrail_model::plan::PlanError;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Who reads a hint: it names commands for one, tools for the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    CommandLine,
    Mcp,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("cannot use the journal: {0}")]
    Journal(#[from] rusqlite::Error),
    #[error("the data folder {} cannot be written from here", .0.display())]
    DataReadOnly(PathBuf),
    #[error("another crumbs process has held this project's lock for over {0} seconds")]
    Busy(u64),
    #[error("{} was written by a newer release of Crumbtrail", .0.display())]
    Newer(PathBuf),
    #[error("{place}: {problem}; the file was left as it is")]
    Damaged { place: String, problem: String },
    #[error("Crumbtrail is switched off for this project")]
    Off,
    #[error("this project has no shared shelf")]
    NotInitialised,
    #[error("no {what} matches `{typed}`")]
    NotFound { what: &'static str, typed: String },
    #[error("`{typed}` could mean:\n  {}", candidates.join("\n  "))]
    Ambiguous {
        typed: String,
        candidates: Vec<String>,
    },
    #[error("\"{title}\" is not in this worktree; it was last seen on {branch}")]
    Elsewhere {
        id: String,
        title: String,
        branch: String,
    },
    #[error("\"{title}\" is claimed by {holder}, active {active}")]
    Claimed {
        id: String,
        title: String,
        holder: String,
        active: String,
    },
    #[error("this session has no goal")]
    NoGoal,
    #[error("\"{title}\" was dropped")]
    Dropped { id: String, title: String },
    #[error("the open goal {reference} already has the title \"{title}\"")]
    Duplicate { reference: String, title: String },
    #[error("that would make a cycle: {}", .0.join(" waits on "))]
    Cycle(Vec<String>),
    #[error("{path} has changed since \"{operation}\"")]
    ChangedSince { path: String, operation: String },
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    TooLong(#[from] TooLong),
    #[error("no language model is configured")]
    NoLanguageModel(PathBuf),
    /// A model could not be fetched, opened or asked; the message says why.
    #[error("{0}")]
    Model(String),
    #[error("this project is not connected to a team server")]
    NotLoggedIn,
    /// The team server does not take the token; the message says why.
    #[error("{0}")]
    TeamRefused(String),
    #[error("{0}")]
    TeamReadOnly(String),
    /// The team server gave no usable answer; the message says why.
    #[error("{0}")]
    TeamFailed(String),
    /// The request makes no sense; the message says why.
    #[error("{0}")]
    Invalid(String),
    /// The request makes sense, but not now; the message says why and what to do.
    #[error("{0}")]
    Refused(String),
    /// As [`Error::Invalid`], where scripts tell the causes apart by their codes.
    #[error("{message}")]
    Rejected { code: &'static str, message: String },
    #[error("change {number} failed, so none was made: {source}")]
    InBatch { number: usize, source: Box<Error> },
}

impl Error {
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            action,
            path: path.to_owned(),
            source,
        }
    }

    pub fn rejected(code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self::Rejected { code, message }
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::Io { .. } | Self::Journal(_) => "IO_FAILED",
            Self::DataReadOnly(_) => "DATA_READ_ONLY",
            Self::Busy(_) => "BUSY",
            Self::Newer(_) => "NEWER_FORMAT",
            Self::Damaged { .. } => "DAMAGED",
            Self::Off => "OFF",
            Self::NotInitialised => "NOT_INITIALISED",
            Self::NotFound { .. } => "NOT_FOUND",
            Self::Ambiguous { .. } => "AMBIGUOUS",
            Self::Elsewhere { .. } => "ELSEWHERE",
            Self::Claimed { .. } => "CLAIMED",
            Self::NoGoal => "NO_GOAL",
            Self::Duplicate { .. } => "ALREADY_EXISTS",
            Self::Cycle(_) => "CYCLE",
            Self::ChangedSince { .. } => "CHANGED_SINCE",
            Self::NoLanguageModel(_) => "NOT_CONFIGURED",
            Self::Model(_) => "MODEL_FAILED",
            Self::NotLoggedIn => "NOT_LOGGED_IN",
            Self::TeamRefused(_) | Self::TeamReadOnly(_) => "TEAM_REFUSED",
            Self::TeamFailed(_) => "TEAM_FAILED",
            Self::TooLong(_) => "TOO_LONG",
            Self::Invalid(_) | Self::Plan(PlanError::Empty(_)) => "INVALID",
            Self::Dropped { .. } | Self::Plan(_) | Self::Refused(_) => "REFUSED",
            Self::Rejected { code, .. } => code,
            Self::InBatch { source, .. } => source.code(),
        }
    }

    pub fn hint(&self, surface: Surface) -> Option<String> {
        let either = |command: &str, tool: &str| match surface {
            Surface::CommandLine => command.to_owned(),
            Surface::Mcp => tool.to_owned(),
        };
        Some(match self {
            Self::DataReadOnly(_) => either(
                "in an agent's sandbox, use the crumbtrail MCP tool instead (`checkpoint`, `plan`, `card` or `note`); after `crumbs init`, shared records can be written from here",
                "ask the user to run `crumbs doctor`",
            ),
            Self::Busy(_) => "try again; if it stays so, look for a suspended crumbs process".into(),
            Self::Newer(_) => "upgrade Crumbtrail; nothing was changed".into(),
            Self::Damaged { .. } => {
                "fix that line and try again; `crumbs tidy --write` resolves most conflicts".into()
            }
            Self::Off => either(
                "to switch it on, run `crumbs on`",
                "carry on without it; the user can run `crumbs on`",
            ),
            Self::NotInitialised => "to keep records in the repository, run `crumbs init`".into(),
            Self::NotFound { what: "project", .. } => either(
                "`crumbs projects` lists the known ones",
                "call `projects` for the known ones, or pass a folder's path",
            ),
            Self::NotFound { what: "goal" | "task" | "record", .. } => either(
                "`crumbs goal ls` lists the goals, and `crumbs show GOAL` what is in one",
                "call `show` without a ref for the goals, or with a goal's for what is in it",
            ),
            Self::Ambiguous { .. } => "use one of these in full".into(),
            Self::Elsewhere { id, .. } => {
                format!("work on it there, or copy it here with `crumbs restore {id}`")
            }
            Self::Claimed { id, .. } => either(
                &format!("to take it over, run `crumbs goal claim {id} --takeover`"),
                "pick other work, or, if the user agrees, call `plan` with op `claim` and `takeover`",
            ),
            Self::NoGoal => either(
                "name one, claim one with `crumbs goal claim REF`, or start one with `crumbs goal add`",
                "pass `goal`, or first call `plan` with op `claim` or `add_goal`",
            ),
            Self::Dropped { id, .. } => either(
                &format!("to revive it, run `crumbs goal edit {id} --status planned`"),
                "to revive it, call `plan` with op `edit_goal` and status `planned`",
            ),
            Self::Duplicate { .. } => either(
                "use that goal, or pass --allow-duplicate",
                "use that goal, or choose another title",
            ),
            Self::ChangedSince { .. } => {
                "`crumbs log REF` lists its versions, and `crumbs restore REF --version N` brings one back".into()
            }
            Self::NoLanguageModel(file) => format!(
                "add a [language_model] table to {}; `crumbs capture --help` has an example",
                file.display()
            ),
            Self::NotLoggedIn | Self::TeamRefused(_) | Self::TeamReadOnly(_) => either(
                "get a token from whoever runs the server, and run `crumbs login URL`",
                "carry on without the team; the user can run `crumbs login URL`",
            ),
            Self::InBatch { source, .. } => return source.hint(surface),
            _ => return None,
        })
    }
}

pub fn not_found(what: &'static str, typed: &str) -> Error {
    let typed = crumbtrail_model::excerpt::line(typed, 100);
    Error::NotFound { what, typed }
}

impl From<EmbedError> for Error {
    fn from(error: EmbedError) -> Self {
        Self::Model(error.to_string())
    }
}

impl From<LlmError> for Error {
    fn from(error: LlmError) -> Self {
        Self::Model(error.to_string())
    }
}
