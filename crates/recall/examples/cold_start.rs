//! Opens the local model, embeds one query, and ranks it against 10,000 stored embeddings.
//!
//! Usage: `cold_start MODEL_CACHE`. Time the whole process. It leaves out what a real store adds,
//! which is reading the rows.

use std::convert::Infallible;
use std::env;
use std::path::Path;

use crumbtrail_recall::{
    Corpus, CorpusSize, EmbedError, Embedder, Embedding, LocalEmbedder, ModelFiles, Posting, Prior,
    Query, rank,
};

const DOCUMENTS: u32 = 10_000;

/// One embedding many times over, with each term in a tenth of the documents.
struct Synthetic(Embedding);

impl Corpus for Synthetic {
    type Id = u32;
    type Error = Infallible;

    fn size(&self) -> Result<CorpusSize, Infallible> {
        Ok(CorpusSize {
            documents: DOCUMENTS.into(),
            total_length: u64::from(DOCUMENTS) * 100,
        })
    }

    fn postings(&self, _term: &str) -> Result<Vec<Posting<u32>>, Infallible> {
        let posting = |id| Posting {
            id,
            count: 1,
            length: 100,
            prior: Prior::Current,
        };
        Ok((0..DOCUMENTS).step_by(10).map(posting).collect())
    }

    fn embeddings(&self, mut visit: impl FnMut(u32, Prior, &[u8])) -> Result<(), Infallible> {
        (0..DOCUMENTS).for_each(|id| visit(id, Prior::Current, self.0.as_bytes()));
        Ok(())
    }
}

/// Makes vectors that pass for the local model's, without running it.
struct Constant;

impl Embedder for Constant {
    fn model(&self) -> &str {
        LocalEmbedder::MODEL
    }

    fn is_offline(&self) -> bool {
        true
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
        Ok(vec![vec![1.0; 384]; texts.len()])
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cache = env::args_os()
        .nth(1)
        .ok_or("usage: cold_start MODEL_CACHE")?;
    let model = LocalEmbedder::open(&ModelFiles::in_cache(Path::new(&cache)))?;
    let mut query = Query::new("continue simplifying the checkout header");
    query.add_meaning(&model)?;
    let corpus = Synthetic(Embedding::of(&Constant, &["a document"])?.remove(0));
    let Ok(hits) = rank(&corpus, &query, 10);
    println!("{:?}", hits[0]);
    Ok(())
}
