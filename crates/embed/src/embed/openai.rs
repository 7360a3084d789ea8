//! OpenAI's `/embeddings`, which Ollama and llama.cpp also serve.

use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::json;

use super::EmbedError;
use super::embedding::{checked, cosine};
use super::hosted::{Hosted, Protocol};
use crate::remote::{Endpoint, Masked, RemoteError, Secret};

/// The model could be any, so its baseline is measured, on texts that share no subject.
const UNRELATED: [&str; 4] = [
    "Water the tomatoes before noon",
    "The linker reports a duplicate symbol",
    "Chapter three needs a shorter ending",
    "Compare mortgage rates from two banks",
];

/// An [`Embedder`](crate::Embedder) for any model behind an OpenAI-compatible endpoint.
#[derive(Debug)]
pub struct OpenAiEmbedder {
    hosted: Hosted,
    key: Option<Secret>,
    name: String,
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
        let name = model.to_owned();
        // llama.cpp answers to any name, so a name alone does not identify a model.
        let model = format!("openai/{}/{name}", endpoint.host());
        Self {
            hosted: Hosted { endpoint, model },
            name,
            key,
            baseline: OnceLock::new(),
        }
    }
}

impl Protocol for OpenAiEmbedder {
    /// Far below OpenAI's limit, so that a local server on a CPU answers in time.
    const BATCH: usize = 32;

    fn hosted(&self) -> &Hosted {
        &self.hosted
    }

    fn ask(&self, texts: &[Masked]) -> Result<Vec<Vec<f32>>, RemoteError> {
        let endpoint = &self.hosted.endpoint;
        let headers = self.key.iter().map(Secret::bearer).collect();
        let body = json!({ "model": self.name, "input": texts, "encoding_format": "float" });
        let Reply { mut data } = endpoint.post("/embeddings", &headers, &body.to_string())?;
        data.sort_by_key(|item| item.index);
        if !data.iter().map(|item| item.index).eq(0..texts.len()) {
            return Err(endpoint.bad_reply("not one vector for each text"));
        }
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }

    fn unrelated_cosine(&self) -> Result<f32, EmbedError> {
        if let Some(&known) = self.baseline.get() {
            return Ok(known);
        }
        let vectors = checked(self, &UNRELATED)?;
        let neighbours = vectors.iter().zip(vectors.iter().cycle().skip(1));
        let mean = neighbours.map(|(a, b)| cosine(a, b)).sum::<f32>() / vectors.len() as f32;
        Ok(*self.baseline.get_or_init(|| mean.max(0.0)))
    }
}
