//! A corpus that lives in memory.

use std::collections::HashMap;
use std::convert::Infallible;

use super::corpus::{Corpus, CorpusSize, Posting, Prior};
use super::terms::Terms;
use crate::embed::Embedding;

/// For a few candidates, and for tests. Ids count up from 0 in the order of adding.
#[derive(Clone, Debug, Default)]
pub struct MemoryCorpus {
    documents: Vec<(Prior, Option<Embedding>)>,
    postings: HashMap<String, Vec<Posting<usize>>>,
    total_length: u64,
}

impl MemoryCorpus {
    pub fn add(&mut self, text: &str, prior: Prior, embedding: Option<Embedding>) -> usize {
        let id = self.documents.len();
        let Terms { counts, length } = Terms::of(text);
        for (term, count) in counts {
            let posting = Posting {
                id,
                count,
                length,
                prior,
            };
            self.postings.entry(term).or_default().push(posting);
        }
        self.total_length += u64::from(length);
        self.documents.push((prior, embedding));
        id
    }
}

impl Corpus for MemoryCorpus {
    type Id = usize;
    type Error = Infallible;

    fn size(&self) -> Result<CorpusSize, Infallible> {
        Ok(CorpusSize {
            documents: self.documents.len() as u64,
            total_length: self.total_length,
        })
    }

    fn postings(&self, term: &str) -> Result<Vec<Posting<usize>>, Infallible> {
        Ok(self.postings.get(term).cloned().unwrap_or_default())
    }

    fn embeddings(&self, mut visit: impl FnMut(usize, Prior, &[u8])) -> Result<(), Infallible> {
        for (id, (prior, embedding)) in self.documents.iter().enumerate() {
            if let Some(embedding) = embedding {
                visit(id, *prior, embedding.as_bytes());
            }
        }
        Ok(())
    }
}
