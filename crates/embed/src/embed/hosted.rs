//! What all embedders on a server have in common.

use std::borrow::Cow;

use super::{EmbedError, Embedder};
use crate::remote::{Endpoint, Masked, RemoteError};

/// A model, and the server that it is on.
#[derive(Debug)]
pub(super) struct Hosted {
    pub endpoint: Endpoint,
    /// See [`Embedder::model`].
    pub model: String,
}

/// How to ask a server for vectors. That makes an [`Embedder`], and it only ever sees masked text.
pub(super) trait Protocol: Send + Sync {
    /// The most texts to ask for at a time.
    const BATCH: usize;

    fn hosted(&self) -> &Hosted;

    fn ask(&self, texts: &[Masked]) -> Result<Vec<Vec<f32>>, RemoteError>;

    /// See [`Embedder::baseline`].
    fn unrelated_cosine(&self) -> Result<f32, EmbedError> {
        Ok(0.0)
    }
}

impl<P: Protocol> Embedder for P {
    fn model(&self) -> &str {
        &self.hosted().model
    }

    fn is_offline(&self) -> bool {
        false
    }

    fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.hosted().endpoint.mask(text).into_string().into()
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
        let endpoint = &self.hosted().endpoint;
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in texts.chunks(P::BATCH) {
            let masked: Vec<_> = batch.iter().map(|text| endpoint.mask(text)).collect();
            vectors.extend(self.ask(&masked)?);
        }
        Ok(vectors)
    }

    fn baseline(&self, _query: &str) -> Result<f32, EmbedError> {
        self.unrelated_cosine()
    }
}
