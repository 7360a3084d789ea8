//! What ranking needs to know about the documents.

use std::hash::Hash;

use super::Query;

/// The documents that one query searches, prepared ahead with [`Terms::of`](crate::Terms::of) and
/// [`Embedding::of`](crate::Embedding::of).
///
/// To search only some documents, leave the others out of every answer.
pub trait Corpus {
    /// Names a document. Of two equal hits, the one with the lesser id comes first.
    type Id: Clone + Hash + Ord;
    type Error;

    fn size(&self) -> Result<CorpusSize, Self::Error>;

    /// One posting for each document that has `term`, in any order.
    fn postings(&self, term: &str) -> Result<Vec<Posting<Self::Id>>, Self::Error>;

    /// Visits the [stored bytes](crate::Embedding::as_bytes) of each document that has any. It is
    /// not called for a query without a vector.
    ///
    /// A store with a vector index may visit just the nearest documents, together with those that
    /// it gave postings for. All calls to [`postings`](Self::postings) come first.
    fn embeddings(&self, visit: impl FnMut(Self::Id, Prior, &[u8])) -> Result<(), Self::Error>;

    /// Visits the [`Query::cosine`] of each of those embeddings. A store that has worked them out
    /// ahead can answer without reading the embeddings again.
    fn cosines(
        &self,
        query: &Query,
        mut visit: impl FnMut(Self::Id, Prior, f32),
    ) -> Result<(), Self::Error> {
        self.embeddings(|id, prior, embedding| {
            if let Some(cosine) = query.cosine(embedding) {
                visit(id, prior, cosine);
            }
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CorpusSize {
    pub documents: u64,
    /// The sum of every document's [`Terms::length`](crate::Terms::length).
    pub total_length: u64,
}

/// One term in one document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Posting<Id> {
    pub id: Id,
    /// From [`Terms::counts`](crate::Terms::counts).
    pub count: u32,
    /// The document's [`Terms::length`](crate::Terms::length).
    pub length: u32,
    pub prior: Prior,
}

/// How likely a document is to be wanted, before the query is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prior {
    #[default]
    Current,
    /// Done, dropped or archived: half as likely.
    Finished,
    /// There is a newer version: a quarter as likely.
    Superseded,
}

impl Prior {
    pub(super) fn log_odds(self) -> f32 {
        let odds: f32 = match self {
            Self::Current => 1.0,
            Self::Finished => 0.5,
            Self::Superseded => 0.25,
        };
        odds.ln()
    }
}
