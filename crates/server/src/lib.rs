//! The team server: one memory for many people and machines.
//!
//! A [`Server`] holds nothing that matters. All state is in a [`Database`], which is PostgreSQL with
//! pgvector or CockroachDB, so any number of servers can share one and any can be killed.
//! [`Server::router`] is the whole service, for a socket ([`Server::serve`]) or for Lambda.
//!
//! `http` admits a request and translates it, `ops` does what it asks, and only `db` knows SQL. The
//! bodies are those of [`crumbtrail_model::team`].

pub mod db;
mod error;
mod http;
mod ops;
mod settings;

use std::sync::Arc;

use crumbtrail_embed::{Embedder, LanguageModel};

pub use self::db::Database;
pub use self::error::{Error, Result};
pub use self::http::{Log, runtime, stop_signal};
pub use self::settings::Settings;

pub struct Server {
    database: Database,
    models: ops::Models,
    settings: Settings,
    buckets: http::Buckets,
    strangers: http::Strangers,
    log: Log,
}

impl Server {
    /// The `embedder` must give the local model's 384 dimensions, as the tables do.
    pub fn new(
        database: Database,
        embedder: Arc<dyn Embedder>,
        language_model: Option<LanguageModel>,
        settings: Settings,
        log: Log,
    ) -> Arc<Self> {
        Arc::new(Self {
            database,
            models: ops::Models::new(embedder, language_model),
            buckets: http::Buckets::new(settings.rate),
            strangers: http::Strangers::new(settings.rate),
            settings,
            log,
        })
    }
}
