//! The ranking. `docs/internals/ranking.md` explains it and has its figures.
//!
//! A score is a sum of log-odds: from meaning, from words, and from the document's prior. Fusing
//! ranks instead would give a list that shares one stray word with the query as much say as a list
//! that is sure.

mod corpus;
mod memory;
mod query;
mod stop_words;
mod terms;

use hashbrown::HashMap;

pub use self::corpus::{Corpus, CorpusSize, Posting, Prior};
pub use self::memory::MemoryCorpus;
pub use self::query::Query;
use self::query::TermSet;
pub use self::stop_words::{is_stop_word, is_vague};
pub use self::terms::Terms;

/// BM25's usual constants.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// The local model was trained with a softmax over 20 × cosine, which makes that its log-odds.
const LOG_ODDS_PER_COSINE: f32 = 20.0;
/// A smaller corpus counts as this large. Three notes say nothing about which words are rare.
const MIN_DOCUMENTS: u64 = 30;
/// Words convince by themselves when a document has this share of the query's weight.
pub const CONVINCING_COVERAGE: f32 = 0.5;
/// The cosine that the closest of [`MIN_DOCUMENTS`] unrelated documents seldom passes, and how
/// that rises with ten times as many. These two were chosen on the evaluation sets.
const CHANCE_COSINE: f32 = 0.3;
const CHANCE_COSINE_PER_DECADE: f32 = 0.06;

/// A document that matches a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit<Id> {
    pub id: Id,
    /// Higher is better. It only compares the hits of one query.
    pub score: f32,
    /// An unrelated document could match this well, so hooks should not offer it.
    pub weak: bool,
    /// The share of the query that it contains, with rare terms counting for more.
    pub coverage: f32,
    /// 1 − cosine for the closest chunk, if both sides have a vector from the same model.
    pub distance: Option<f32>,
    /// The query's words that the document has, as they were typed.
    pub matched: Vec<String>,
}

/// What is known about one document.
#[derive(Default)]
struct Evidence {
    prior: Prior,
    bm25: f32,
    /// The share of the query that it contains, with rare terms counting for more.
    coverage: f32,
    terms: TermSet,
    cosine: Option<f32>,
}

/// The best `limit` documents, best first. It fails only if the corpus does.
pub fn rank<C: Corpus>(
    corpus: &C,
    query: &Query,
    limit: usize,
) -> Result<Vec<Hit<C::Id>>, C::Error> {
    let size = corpus.size()?;
    let mut found = match_words(corpus, size, query)?;
    if query.probe.is_some() {
        corpus.cosines(query, |id, prior, cosine| {
            let evidence = found.entry(id).or_default();
            (evidence.prior, evidence.cosine) = (prior, Some(cosine));
        })?;
    }
    let baseline = query.probe.as_ref().map_or(0.0, |probe| probe.baseline);
    let convincing_cosine = baseline + (1.0 - baseline) * chance_cosine(size);

    let guess_cosine = cosine_guesser(found.values().filter_map(|evidence| evidence.cosine));
    let mut scored: Vec<_> = found
        .iter()
        .map(|(id, evidence)| {
            let cosine = evidence
                .cosine
                .unwrap_or_else(|| guess_cosine(evidence.coverage));
            // Below the baseline, differences are mostly noise and should only break ties.
            let lift = cosine - baseline;
            let meaning = LOG_ODDS_PER_COSINE * lift.max(lift / 10.0);
            // BM25 counts a shared word in full, however much of the query is missing.
            let words = evidence.bm25 * evidence.coverage;
            (meaning + words + evidence.prior.log_odds(), id, evidence)
        })
        .collect();
    let best_first =
        |a: &(f32, &C::Id, _), b: &(f32, &C::Id, _)| b.0.total_cmp(&a.0).then(a.1.cmp(b.1));
    if limit < scored.len() {
        scored.select_nth_unstable_by(limit, best_first);
        scored.truncate(limit);
    }
    scored.sort_unstable_by(best_first);

    let hits = scored.into_iter().map(|(score, id, evidence)| Hit {
        id: id.clone(),
        score,
        weak: evidence.coverage < CONVINCING_COVERAGE
            && evidence
                .cosine
                .is_none_or(|cosine| cosine < convincing_cosine),
        coverage: evidence.coverage,
        distance: evidence.cosine.map(|cosine| 1.0 - cosine),
        matched: query.as_typed(evidence.terms),
    });
    Ok(hits.collect())
}

fn match_words<C: Corpus>(
    corpus: &C,
    size: CorpusSize,
    query: &Query,
) -> Result<HashMap<C::Id, Evidence>, C::Error> {
    let documents = size.documents.max(MIN_DOCUMENTS) as f32;
    let mean_length = size.total_length.max(1) as f32 / size.documents.max(1) as f32;
    let mut found: HashMap<C::Id, Evidence> = HashMap::new();
    let mut total_weight = 0.0;
    for (n, term) in query.terms.iter().enumerate() {
        let postings = corpus.postings(&term.text)?;
        let having = postings.len() as f32;
        let weight = ((documents.max(having) + 1.0) / (having + 0.5)).ln();
        total_weight += weight;
        found.reserve(postings.len());
        for posting in postings {
            let (count, length) = (posting.count as f32, posting.length as f32 / mean_length);
            let evidence = found.entry(posting.id).or_default();
            evidence.prior = posting.prior;
            evidence.bm25 += weight * count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length));
            evidence.coverage += weight;
            evidence.terms |= 1 << n;
        }
    }
    for evidence in found.values_mut() {
        evidence.coverage /= total_weight;
    }
    Ok(found)
}

/// Guesses the cosine of a document that has no vector yet from its coverage: like the closest
/// document if it has all of the query's words, like the median one if it has none. Counting it
/// as zero would bury the newest records, which are the ones still waiting to be embedded.
fn cosine_guesser(cosines: impl Iterator<Item = f32>) -> impl Fn(f32) -> f32 {
    let mut cosines: Vec<f32> = cosines.collect();
    let closest = cosines.iter().copied().reduce(f32::max).unwrap_or(0.0);
    let median = match cosines.len() {
        0 => 0.0,
        len => *cosines.select_nth_unstable_by(len / 2, f32::total_cmp).1,
    };
    move |coverage| median + (closest - median) * coverage
}

/// How close the closest of this many unrelated documents may come by chance.
///
/// The corpus's own cosines are no guide: all of its documents may be about the query.
fn chance_cosine(size: CorpusSize) -> f32 {
    let decades = (size.documents as f32 / MIN_DOCUMENTS as f32).log10();
    CHANCE_COSINE + CHANCE_COSINE_PER_DECADE * decades.max(0.0)
}
