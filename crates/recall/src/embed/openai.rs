//! OpenAI's `/embeddings`, which Ollama and llama.cpp also serve.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::json;

use super::embedding::{checked, cosine};
use super::{EmbedError, Embedder};
use crate::remote::{Endpoint, Secret};

/// Far below OpenAI's limit, so that a local server on a CPU answers in time.
const BATCH: usize = 32;
/// The model could be any, so its baseline is measured, on texts that share no subject.
const UNRELATED: [&str; 4] = [
    "Water the tomatoes before noon",
    "The linker reports a duplicate symbol",
    "Chapter three needs a shorter ending",
    "Compare mortgage rates from two banks",
];

/// Any model behind an OpenAI-compatible endpoint.
#[derive(Debug)]
pub struct OpenAiEmbedder {
    endpoint: Endpoint,
    key: Option<Secret>,
    name: String,
    model: String,
    baseline: OnceLock<f32>,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    index: usize,
    embedding: Vec<f32>,
}

impl OpenAiEmbedder {
    /// The endpoint's address includes the version, as in `http://localhost:11434/v1`.
    pub fn new(endpoint: Endpoint, model: &str, key: Option<Secret>) -> Self {
        Self {
            // llama.cpp answers to any name, so a name alone does not identify a model.
            model: format!("openai/{}/{model}", endpoint.host()),
            name: model.to_owned(),
            endpoint,
            key,
            baseline: OnceLock::new(),
        }
    }
}

impl Embedder for OpenAiEmbedder {
    fn model(&self) -> &str {
        &self.model
    }

    fn is_offline(&self) -> bool {
        false
    }

    fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.endpoint.mask(text).into_string().into()
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
        let headers = self.key.iter().map(Secret::bearer).collect();
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in texts.chunks(BATCH) {
            let input: Vec<_> = batch.iter().map(|text| self.endpoint.mask(text)).collect();
            let body = json!({ "model": self.name, "input": input, "encoding_format": "float" });
            let Reply { mut data } =
                self.endpoint
                    .post("/embeddings", &headers, &body.to_string())?;
            data.sort_by_key(|item| item.index);
            if !data.iter().map(|item| item.index).eq(0..batch.len()) {
                return Err(self
                    .endpoint
                    .bad_reply("not one vector for each text")
                    .into());
            }
            vectors.extend(data.into_iter().map(|item| item.embedding));
        }
        Ok(vectors)
    }

    fn baseline(&self, _query: &str) -> Result<f32, EmbedError> {
        if let Some(&known) = self.baseline.get() {
            return Ok(known);
        }
        let vectors = checked(self, &UNRELATED)?;
        let neighbours = vectors.iter().zip(vectors.iter().cycle().skip(1));
        let mean = neighbours.map(|(a, b)| cosine(a, b)).sum::<f32>() / vectors.len() as f32;
        Ok(*self.baseline.get_or_init(|| mean.max(0.0)))
    }
}
