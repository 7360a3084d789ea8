//! The database. Apart from `schema`, every statement is the same for both kinds.

mod address;
mod heads;
mod read;
mod rows;
mod schema;
mod sql;
pub mod statements;
mod tokens;
mod write;

use std::time::Duration;

use deadpool_postgres::{Client, Manager, Pool, Runtime};
use tokio_postgres::error::SqlState;

pub use self::address::connect;
pub(crate) use self::heads::Head;
pub(crate) use self::read::{Candidate, Postings};
pub(crate) use self::tokens::Caller;
pub use self::tokens::{Issued, Token};
pub(crate) use self::write::{Indexed, Prepared};
use crate::{Error, Result};

/// For a free connection, and for a new one.
const TIMEOUT: Duration = Duration::from_secs(10);
/// The database ends a statement after 30 s by itself, unless it has stopped answering altogether.
const FROZEN: Duration = Duration::from_secs(35);
/// With the waits between them, these tries span up to five seconds: enough for a fail-over.
const TRIES: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Postgres,
    Cockroach,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Postgres => "postgresql",
            Self::Cockroach => "cockroachdb",
        }
    }

    /// What each connection is set to. Without an iterative scan, pgvector's index gives up after
    /// `ef_search` rows, however many of them a filter or a deletion has taken. At CockroachDB's default
    /// isolation, every read would wait for a push that is under way.
    pub fn session(self) -> &'static str {
        match self {
            Self::Postgres => {
                "SET statement_timeout = '30s'; SET idle_in_transaction_session_timeout = '30s';
                 SET hnsw.iterative_scan = relaxed_order; SET hnsw.ef_search = 200"
            }
            Self::Cockroach => {
                "SET statement_timeout = '30s'; SET idle_in_transaction_session_timeout = '30s';
                 SET default_transaction_isolation = 'read committed'"
            }
        }
    }
}

#[derive(Clone)]
pub struct Database {
    pool: Pool,
    dialect: Dialect,
}

impl Database {
    /// Connects, finds out what kind of database it is, and brings its tables up to date.
    pub async fn open(url: &str, connections: usize) -> Result<Self> {
        let mut first = connect(url).await?;
        let version = sql::query(&first, "SELECT version()", &[]).await?;
        let dialect = if sql::only::<&str>(&version)?.contains("CockroachDB") {
            Dialect::Cockroach
        } else {
            Dialect::Postgres
        };
        schema::migrate(&mut first, dialect).await?;

        let (config, tls) = address::parse(url)?;
        let pool = Pool::builder(Manager::new(config, tls))
            .max_size(connections)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(TIMEOUT))
            .create_timeout(Some(TIMEOUT))
            .post_create(deadpool_postgres::Hook::async_fn(move |client, _| {
                let set = client.batch_execute(dialect.session());
                Box::pin(async { set.await.map_err(deadpool_postgres::HookError::Backend) })
            }))
            .build()
            .map_err(|_| Error::Internal("making the pool"))?;
        Ok(Self { pool, dialect })
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// One try, and a short one: a health check should not wait out a failure.
    pub(crate) async fn is_up(&self) -> bool {
        let ping = async { sql::query(&**self.pool.get().await?, "SELECT 1", &[]).await };
        matches!(tokio::time::timeout(TIMEOUT / 3, ping).await, Ok(Ok(_)))
    }

    /// Runs `work` on a connection, and all of it again if it met a conflict or lost the database.
    /// A lost commit may have succeeded, so `work` must be one that can be done twice.
    async fn retrying<T, F>(&self, work: impl Fn(Client) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let mut tries = 0;
        loop {
            tries += 1;
            let outcome = match self.pool.get().await {
                Ok(client) => (tokio::time::timeout(FROZEN, work(client)).await)
                    .unwrap_or(Err(Error::Timeout)),
                Err(error) => Err(error.into()),
            };
            match outcome {
                Err(error) if tries < TRIES && may_pass(&error) => back_off(tries).await,
                outcome => return outcome,
            }
        }
    }
}

fn may_pass(error: &Error) -> bool {
    let Error::Database(error) = error else {
        return false;
    };
    let Some(state) = error.code() else {
        let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref());
        let is_lost = |io: &std::io::Error| io.kind() != std::io::ErrorKind::TimedOut;
        return error.is_closed() || cause.is_some_and(is_lost);
    };
    let passing = [
        SqlState::T_R_SERIALIZATION_FAILURE,
        SqlState::T_R_STATEMENT_COMPLETION_UNKNOWN,
        SqlState::T_R_DEADLOCK_DETECTED,
        SqlState::ADMIN_SHUTDOWN,
        SqlState::CRASH_SHUTDOWN,
        SqlState::CANNOT_CONNECT_NOW,
    ];
    passing.contains(state) || state.code().starts_with("08")
}

/// From 10 ms up to 2 s, less up to a half so that two who collided do not again.
async fn back_off(tries: u32) {
    let longest = Duration::from_millis(5 << tries.min(9)).min(Duration::from_secs(2));
    let chance = getrandom::u32().unwrap_or(0) % 500;
    tokio::time::sleep(longest * (1000 - chance) / 1000).await;
}
