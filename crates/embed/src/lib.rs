//! Finds records again from half a memory of them.
//!
//! The crate knows nothing of shelves or databases. It never prints, reads no configuration, and
//! does nothing until it is called. Every call blocks.
//!
//! - **Indexing.** [`Terms::of`] gives a document's words and [`Embedding::of`] its meaning. The
//!   caller stores both, and serves them through [`Corpus`]; [`MemoryCorpus`] does so in memory.
//!   [`WorkState::index_text`] and [`Rejection::index_text`] say which text to index.
//! - **Searching.** [`rank`] turns a [`Query`] into [`Hit`]s. Vectors are optional on both sides.
//! - **Embedders.** [`LocalEmbedder`] runs in this process from [`ModelFiles`]. [`OpenAiEmbedder`]
//!   and [`BedrockEmbedder`] call a server.
//! - **Language models.** [`LanguageModel`] turns free text into a [`WorkState`], and work states
//!   into a paragraph.
//! - **Servers** are reached through an [`Endpoint`], which masks all text that it is to send.
//!
//! ```
//! use crumbtrail_embed::{MemoryCorpus, Prior, Query, rank};
//!
//! let mut corpus = MemoryCorpus::default();
//! corpus.add("Speed up the nightly build", Prior::Current, None);
//! let header = corpus.add("Simplify the checkout header", Prior::Current, None);
//!
//! let Ok(hits) = rank(&corpus, &Query::new("continue simplifying the header"), 5);
//! assert_eq!(hits[0].id, header);
//! assert_eq!(hits[0].matched, ["simplifying", "header"]);
//! assert!(!hits[0].weak);
//! ```

mod embed;
mod llm;
mod rank;
mod remote;
mod state;

pub use self::embed::{
    AwsCredentials, BedrockAuth, BedrockEmbedder, EmbedError, Embedder, Embedding, FetchError,
    LocalEmbedder, ModelFiles, OpenAiEmbedder, Progress, Source,
};
pub use self::llm::{LanguageModel, LlmError, Provider};
pub use self::rank::{
    CONVINCING_COVERAGE, Corpus, CorpusSize, Hit, MemoryCorpus, Posting, Prior, Query, Terms,
    is_stop_word, is_vague, rank,
};
pub use self::remote::{Endpoint, Mask, Network, Proxy, RemoteError, Secret};
pub use self::state::{Rejection, WorkState};

/// Changes when the same text would get other [`Terms`] or another [`Embedding`]. Store it with
/// an index, and rebuild the index when it differs.
pub const INDEX_VERSION: u32 = 1;
