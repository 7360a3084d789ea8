//! all-MiniLM-L6-v2, run in this process.

mod bert;
mod files;
mod kernels;
mod weights;
mod wordpiece;

use std::{fs, io, mem};

use self::bert::Bert;
pub use self::files::{FetchError, ModelFiles, Progress, Source};
use self::weights::Weights;
use self::wordpiece::Tokenizer;
use super::{EmbedError, Embedder};

/// The model reads English. In another script it sees little but the script, and unrelated
/// sentences come about this close.
const OTHER_SCRIPT_BASELINE: f32 = 0.6;
/// The most that go through the model together: work for many threads, in 19 MB.
const PASS_TOKENS: usize = 4096;

/// The default embedder. Opening it reads the vocabulary; the weights are only mapped.
pub struct LocalEmbedder {
    tokenizer: Tokenizer,
    bert: Bert,
}

impl LocalEmbedder {
    /// What [`Embedder::model`] answers, for callers that have not opened the model.
    pub const MODEL: &str = "all-MiniLM-L6-v2";

    /// Opens installed files. It never downloads them.
    pub fn open(files: &ModelFiles) -> Result<Self, EmbedError> {
        if !files.is_installed() {
            return Err(EmbedError::NotInstalled(files.folder().to_owned()));
        }
        let path = files.vocabulary();
        let wrong = || io::Error::other("it is not the model's vocabulary");
        let tokenizer = fs::read_to_string(&path)
            .and_then(|text| Tokenizer::new(text, bert::VOCABULARY).ok_or_else(wrong))
            .map_err(|cause| EmbedError::Damaged { path, cause })?;
        let path = files.weights();
        let bert = Weights::open(&path)
            .and_then(Bert::new)
            .map_err(|cause| EmbedError::Damaged { path, cause })?;
        Ok(Self { tokenizer, bert })
    }

    /// What the model sees of a text: at most 256 tokens.
    pub fn token_ids(&self, text: &str) -> Vec<u32> {
        self.tokenizer.ids(text)
    }
}

impl Embedder for LocalEmbedder {
    fn model(&self) -> &str {
        Self::MODEL
    }

    fn is_offline(&self) -> bool {
        true
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
        let mut vectors = Vec::with_capacity(texts.len());
        let (mut pass, mut tokens) = (Vec::new(), 0);
        for ids in texts.iter().map(|text| self.token_ids(text)) {
            if tokens + ids.len() > PASS_TOKENS {
                vectors.extend(self.bert.embed(&mem::take(&mut pass)));
                tokens = 0;
            }
            tokens += ids.len();
            pass.push(ids);
        }
        vectors.extend(self.bert.embed(&pass));
        Ok(vectors)
    }

    fn baseline(&self, query: &str) -> Result<f32, EmbedError> {
        let letters = || query.chars().filter(|c| c.is_alphabetic());
        let other = letters().filter(|c| !c.is_ascii()).count();
        Ok(OTHER_SCRIPT_BASELINE * other as f32 / letters().count().max(1) as f32)
    }
}
