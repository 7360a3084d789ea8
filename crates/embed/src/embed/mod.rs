//! From text to vectors.

mod bedrock;
mod chunks;
mod embedding;
mod hosted;
mod local;
mod openai;
mod sigv4;

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

pub use self::bedrock::{BedrockAuth, BedrockEmbedder};
pub use self::embedding::Embedding;
pub(crate) use self::embedding::Probe;
pub use self::local::{FetchError, LocalEmbedder, ModelFiles, Progress, Source};
pub use self::openai::OpenAiEmbedder;
pub use self::sigv4::AwsCredentials;
use crate::remote::RemoteError;

/// A model that turns texts into vectors.
///
/// Callers seldom need [`embed`](Self::embed): [`Embedding::of`] prepares documents, and
/// [`Query::add_meaning`](crate::Query::add_meaning) a query.
pub trait Embedder: Send + Sync {
    /// Names the model. Vectors are only ever compared with vectors made under the same name.
    fn model(&self) -> &str;

    /// Whether it works without a network, and so may be used by a hook.
    fn is_offline(&self) -> bool;

    /// One vector for each text, in order, of any magnitude. A long text may be cut.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError>;

    /// The cosine that `query` typically has with unrelated text. Some models put every pair of
    /// texts above 0.5, which would otherwise make every hit look convincing.
    fn baseline(&self, _query: &str) -> Result<f32, EmbedError> {
        Ok(0.0)
    }

    /// Hides what must not reach the model. It sees a text before that is cut into chunks, since
    /// half of a secret may not look like one.
    fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        text.into()
    }
}

/// Why there are no vectors. Ranking still works, on words alone.
#[derive(Debug, thiserror::Error)]
pub enum EmbedError {
    #[error("the embedding model is not installed in {}", .0.display())]
    NotInstalled(PathBuf),
    #[error("could not load {}: {cause}", path.display())]
    Damaged { path: PathBuf, cause: io::Error },
    #[error("{model} gave vectors that are missing, empty, not finite or of unequal length")]
    BadVectors { model: String },
    #[error(transparent)]
    Remote(#[from] RemoteError),
}
