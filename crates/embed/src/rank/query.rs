//! What the user asked, prepared for ranking.

use std::ops::Range;

use super::stop_words::{framing, is_stop_word};
use super::terms::{Side, scan};
use crate::embed::{EmbedError, Embedder, Probe};

/// A bit for each of a query's terms. Its width is also the limit on their number, which bounds
/// the look-ups when a prompt has a whole log pasted in.
pub(super) type TermSet = u128;
const MAX_TERMS: usize = TermSet::BITS as usize;
const MAX_BYTES: usize = 16 << 10;

/// A query. It matches by words alone until it is [given meaning](Self::add_meaning).
#[derive(Clone, Debug)]
pub struct Query {
    text: String,
    pub(super) terms: Vec<Term>,
    pub(super) probe: Option<Probe>,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub text: String,
    typed: Range<usize>,
}

impl Query {
    /// Any text will do: there is no syntax.
    pub fn new(text: &str) -> Self {
        let end = text
            .char_indices()
            .map(|(at, _)| at)
            .find(|&at| at >= MAX_BYTES);
        let text = &text[..end.unwrap_or(text.len())];

        let (mut telling, mut stop_words) = (Vec::<Term>::new(), Vec::new());
        scan(text, Side::Query, &mut |term, typed| {
            let terms = if is_stop_word(typed) {
                &mut stop_words
            } else {
                &mut telling
            };
            if terms.len() < MAX_TERMS && terms.iter().all(|known| known.text != term) {
                let start = typed.as_ptr().addr() - text.as_ptr().addr();
                terms.push(Term {
                    text: term,
                    typed: start..start + typed.len(),
                });
            }
        });
        // One stop word by itself is what someone is looking for. "Do it again" is about nothing.
        let alone = telling.is_empty() && stop_words.len() == 1;
        Self {
            text: text.to_owned(),
            terms: if alone { stop_words } else { telling },
            probe: None,
        }
    }

    /// As [`Query::new`], for what somebody asks about the past. Its filler and its words of time are
    /// no terms, unless it has no others.
    pub fn asked(text: &str) -> Self {
        let mut query = Self::new(text);
        let framing = framing(&query.text);
        let is_subject = |term: &Term| !framing.iter().any(|it| it.contains(&term.typed.start));
        if query.terms.iter().any(is_subject) {
            query.terms.retain(is_subject);
        }
        query
    }

    /// Embeds the query. After an error it is as it was, and still good for ranking by words.
    pub fn add_meaning(&mut self, embedder: &dyn Embedder) -> Result<(), EmbedError> {
        self.probe = Probe::new(embedder, &self.text)?;
        Ok(())
    }

    /// The unit vector that [`add_meaning`](Self::add_meaning) gave it, for a database's index.
    pub fn vector(&self) -> Option<Vec<f32>> {
        self.probe.as_ref().map(Probe::vector)
    }

    /// How close the closest chunk of a [stored embedding](crate::Embedding::as_bytes) is. `None`
    /// if the query has no vector, or one of another model.
    pub fn cosine(&self, embedding: &[u8]) -> Option<f32> {
        self.probe.as_ref()?.similarity(embedding)
    }

    /// What ranking will ask [`Corpus::postings`](crate::Corpus::postings) for, so that a store
    /// can fetch it all at once.
    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().map(|term| term.text.as_str())
    }

    /// The stretches of the query behind `terms`, joined where they touch.
    pub(super) fn as_typed(&self, terms: TermSet) -> Vec<String> {
        let chosen = self
            .terms
            .iter()
            .enumerate()
            .filter(|(n, _)| terms >> n & 1 == 1);
        let mut spans: Vec<Range<usize>> = chosen.map(|(_, term)| term.typed.clone()).collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        spans
            .into_iter()
            .map(|span| self.text[span].to_owned())
            .collect()
    }
}

#[test]
fn a_questions_filler_and_words_of_time_are_no_terms() {
    for (text, terms) in [
        (
            "What did we try for the export last month, and why did it fail",
            "export",
        ),
        ("the cookie bug 3 days ago", "cooki bug"),
        ("upload failed: monthly report", "upload fail month report"),
        ("what happened yesterday?", "happen yesterday"),
    ] {
        assert_eq!(
            Query::asked(text).terms().collect::<Vec<_>>().join(" "),
            terms
        );
    }
}
