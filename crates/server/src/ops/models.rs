//! The models, which block, as the server's tasks use them.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::thread::available_parallelism;

use crumbtrail_embed::{Embedder, LanguageModel, LlmError};
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use crate::{Error, Result};

/// For how many seconds a model's failure counts against the server's health. It must end by
/// itself, since a server that is taken out of service gets no call that could succeed.
const ILL_FOR: i64 = 60;

pub(crate) struct Models {
    embedder: Arc<dyn Embedder>,
    /// One for each core. More embedding at once would only take more memory.
    cores: Arc<Semaphore>,
    language_model: Option<LanguageModel>,
    embedder_health: Health,
    language_model_health: Health,
}

/// The second of the last call, if that failed.
#[derive(Default)]
struct Health(AtomicI64);

impl Health {
    fn note(&self, failed: bool) {
        let at = if failed {
            Timestamp::now().as_second()
        } else {
            0
        };
        self.0.store(at, Ordering::Relaxed);
    }

    fn is_good(&self) -> bool {
        Timestamp::now().as_second() - self.0.load(Ordering::Relaxed) > ILL_FOR
    }
}

impl Models {
    pub fn new(embedder: Arc<dyn Embedder>, language_model: Option<LanguageModel>) -> Self {
        Self {
            embedder,
            cores: Arc::new(Semaphore::new(
                available_parallelism().map_or(1, usize::from),
            )),
            language_model,
            embedder_health: Health::default(),
            language_model_health: Health::default(),
        }
    }

    /// Whether the embedder works, and the language model if there is one. This goes by their last
    /// calls: anyone may ask, and a call costs time or money.
    pub fn health(&self) -> (bool, Option<bool>) {
        let language_model = self.language_model.as_ref();
        let language_model = language_model.map(|_| self.language_model_health.is_good());
        (self.embedder_health.is_good(), language_model)
    }

    pub async fn embedding<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Embedder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (core, embedder) = (
            self.cores.clone().acquire_owned().await,
            self.embedder.clone(),
        );
        let outcome = spawn_blocking(move || {
            let _held = core;
            work(embedder.as_ref())
        });
        let outcome = outcome.await.map_err(|_| Error::Internal("embedding"))?;
        self.embedder_health
            .note(matches!(outcome, Err(Error::Embedder(_))));
        outcome
    }

    /// `None` if there is no language model.
    pub async fn asking<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&LanguageModel) -> Result<T, LlmError> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(model) = self.language_model.clone() else {
            return Ok(None);
        };
        let answer = spawn_blocking(move || ask(&model)).await;
        let answer = answer.map_err(|_| Error::Internal("asking the language model"))?;
        self.language_model_health
            .note(matches!(answer, Err(LlmError::Remote(_))));
        Ok(Some(answer?))
    }
}
