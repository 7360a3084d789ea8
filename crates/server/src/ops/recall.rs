//! Recall, by the ranking that is used locally.
//!
//! That ranking reads every vector. Here the vector index names the nearest records and the words
//! name the best matches, and only those are scored in full. Their scores are the local ones.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use crumbtrail_embed::{Corpus, CorpusSize, Hit, Posting, Prior, Query, rank};
use crumbtrail_model::team::{Key, Recall, Recalled, Retrieved};

use super::states::add_dead_ends;
use super::{check_context, check_limit, ensure};
use crate::db::{Caller, Candidate, Postings};
use crate::{Result, Server};

/// How many candidates each side names for every hit that is wanted, and at least.
const DEPTH_PER_HIT: usize = 4;
const MIN_DEPTH: usize = 40;

/// What the database gave for one query.
struct Fetched {
    size: CorpusSize,
    postings: Postings,
    candidates: HashMap<Key, Candidate>,
}

impl Server {
    pub(crate) async fn recall(&self, caller: &Caller, recall: Recall) -> Result<Recalled> {
        check_context(&recall.context)?;
        check_limit(recall.limit)?;
        ensure(!recall.context.trim().is_empty(), || {
            "`context` must say in a few words what to recall".into()
        })?;
        let hits = self.search(caller, &recall).await?;
        if hits.is_empty() {
            return Ok(Recalled::default());
        }
        let keys: Vec<Key> = hits.iter().map(|&(record, _)| record).collect();
        let families = self.database.families(caller.project(), &keys).await?;
        let retrieved = hits.iter().flat_map(|(record, hit)| {
            // Whichever side of a conflict was found, the other comes with it.
            let heads = families.iter().filter(|(_, it)| it.memory.key() == *record);
            let (found, others): (Vec<_>, Vec<_>) = heads.partition(|(slot, _)| *slot == hit.id);
            let is_conflict = found.iter().any(|(_, it)| it.conflict);
            let rivals = others
                .into_iter()
                .filter(move |(_, it)| is_conflict && it.conflict);
            found.into_iter().chain(rivals).map(|(_, stored)| {
                let mut stored = stored.clone();
                add_dead_ends(&mut stored.memory, &families);
                Retrieved {
                    stored,
                    distance: hit.distance,
                    score: hit.score,
                    weak: hit.weak,
                    matched: hit.matched.clone(),
                }
            })
        });
        let retrieved: Vec<_> = retrieved.collect();
        Ok(self.sum_up(retrieved, recall.welcome).await)
    }

    /// The best current version of each record that is found, with that record's key.
    async fn search(&self, caller: &Caller, recall: &Recall) -> Result<Vec<(Key, Hit<Key>)>> {
        let (database, project, goals_only) = (&self.database, caller.project(), recall.goals_only);
        let size = caller.sizes[usize::from(goals_only)];
        let depth = (recall.limit * DEPTH_PER_HIT).max(MIN_DEPTH);
        let words = Query::new(&recall.context);
        let by_meaning = async {
            let mut query = words.clone();
            let query = self.models.embedding(move |embedder| {
                query.add_meaning(embedder)?;
                Ok(query)
            });
            let query = query.await?;
            let nearest = match query.vector() {
                Some(vector) => {
                    database
                        .nearest(project, goals_only, &vector, depth)
                        .await?
                }
                None => Vec::new(),
            };
            Ok((query, nearest))
        };
        let by_words = database.postings(project, goals_only, words.terms().collect());
        let ((query, mut keys), postings) = tokio::try_join!(by_meaning, by_words)?;

        let mut fetched = Fetched {
            size,
            postings,
            candidates: HashMap::new(),
        };
        let Ok(by_words) = rank(&fetched, &words, depth);
        keys.extend(by_words.iter().map(|hit| hit.id));
        fetched.candidates = database.candidates(project, &keys).await?;
        let mut hits = fetched.rank_candidates(&query);
        hits.truncate(recall.limit);
        Ok(hits)
    }
}

impl Fetched {
    fn rank_candidates(mut self, query: &Query) -> Vec<(Key, Hit<Key>)> {
        // The other postings must stay, as they say how rare each word is. Under one id, they are
        // scored as one record and not as thousands.
        let mut other = None;
        for posting in self.postings.values_mut().flatten() {
            if !self.candidates.contains_key(&posting.id) {
                posting.id = *other.get_or_insert(posting.id);
            }
        }
        let Ok(mut hits) = rank(&self, query, usize::MAX);
        hits.retain(|hit| self.candidates.contains_key(&hit.id));
        // As locally, a dead end is no better and no surer a hit than a goal whose text includes it.
        let mut bounds = HashMap::new();
        for goal in &hits {
            let quotes = self.candidates[&goal.id].quotes.iter();
            bounds.extend(quotes.map(|&dead_end| (dead_end, (goal.score.next_down(), goal.weak))));
        }
        for hit in &mut hits {
            if let Some(&(score, weak)) = bounds.get(&hit.id) {
                (hit.score, hit.weak) = (hit.score.min(score), hit.weak | weak);
            }
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut seen = HashSet::new();
        let hits = hits
            .into_iter()
            .map(|hit| (self.candidates[&hit.id].record, hit));
        hits.filter(|&(record, _)| seen.insert(record)).collect()
    }
}

impl Corpus for Fetched {
    type Id = Key;
    type Error = Infallible;

    fn size(&self) -> Result<CorpusSize, Infallible> {
        Ok(self.size)
    }

    fn postings(&self, term: &str) -> Result<Vec<Posting<Key>>, Infallible> {
        Ok(self.postings.get(term).cloned().unwrap_or_default())
    }

    fn embeddings(&self, mut visit: impl FnMut(Key, Prior, &[u8])) -> Result<(), Infallible> {
        for (&key, candidate) in &self.candidates {
            visit(key, candidate.prior, &candidate.embedding);
        }
        Ok(())
    }
}
