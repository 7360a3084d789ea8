//! What can go wrong, for an operator or for a caller.

use std::error::Error as _;

use crumbtrail_embed::{EmbedError, LlmError};
use deadpool_postgres::PoolError;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting or a request makes no sense; the message says why.
    #[error("{0}")]
    Invalid(String),
    #[error("the database cannot be used: {}", explain(.0))]
    Database(#[from] tokio_postgres::Error),
    #[error("the database did not answer in time")]
    Timeout,
    /// The database is not one that this release can work with; the message says why.
    #[error("{0}")]
    Unfit(String),
    #[error("a stored memory cannot be read")]
    Unreadable,
    #[error("this state was forgotten on purpose, and is not taken in again")]
    Forgotten,
    #[error(transparent)]
    Embedder(#[from] EmbedError),
    #[error("the language model failed: {0}")]
    LanguageModel(#[from] LlmError),
    #[error("{0} failed unexpectedly")]
    Internal(&'static str),
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Invalid(_) => "INVALID",
            Self::Database(_) | Self::Timeout => "DATABASE_FAILED",
            Self::Unfit(_) => "DATABASE_UNFIT",
            Self::Forgotten => "FORGOTTEN",
            Self::Embedder(_) | Self::LanguageModel(_) => "MODEL_FAILED",
            Self::Unreadable | Self::Internal(_) => "INTERNAL",
        }
    }

    /// What may be logged. The message of a database or a model can quote what it was sent.
    pub(crate) fn for_log(&self) -> String {
        match self {
            Self::Database(error) => match error.code() {
                Some(state) => format!("SQLSTATE {}", state.code()),
                None => explain(error),
            },
            Self::Timeout | Self::Unreadable | Self::Internal(_) => self.to_string(),
            _ => self.code().to_owned(),
        }
    }
}

impl From<PoolError> for Error {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => Self::Database(error),
            _ => Self::Timeout,
        }
    }
}

/// The driver's own message is little more than "db error".
fn explain(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(said), _) => match said.hint() {
            Some(hint) => format!("{} ({hint})", said.message()),
            None => said.message().to_owned(),
        },
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
