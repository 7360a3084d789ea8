//! Searching and listing. Every statement names its project.

use std::collections::{HashMap, HashSet};

use crumbtrail_embed::{Posting, Prior};
use crumbtrail_model::team::{Key, MemoryId, Offer, Standing, States, Stored, Wanted};
use tokio_postgres::Row;

use super::rows::{from_word, numbers, select_stored, stored};
use super::sql::{Parameter, column, query, vector};
use super::{Caller, Database, statements};
use crate::Result;

pub(crate) type Postings = HashMap<String, Vec<Posting<Key>>>;

/// What it takes to score a record exactly.
pub(crate) struct Candidate {
    pub prior: Prior,
    pub quotes: Vec<Key>,
    pub embedding: Vec<u8>,
}

impl Database {
    /// One statement by itself.
    pub(super) async fn rows(
        &self,
        statement: &str,
        values: &[&dyn Parameter],
    ) -> Result<Vec<Row>> {
        self.retrying(|client| async move { query(&**client, statement, values).await })
            .await
    }

    /// Their priors are not known yet.
    pub(crate) async fn postings(
        &self,
        project: &str,
        goals_only: bool,
        terms: Vec<&str>,
    ) -> Result<Postings> {
        let rows = self
            .rows(statements::POSTINGS, &[&project, &goals_only, &terms])
            .await?;
        let of_term = |row: &Row| {
            let [keys, times, lengths]: [Vec<i64>; 3] =
                [row.try_get(1)?, row.try_get(2)?, row.try_get(3)?];
            let postings = keys.into_iter().zip(times).zip(lengths);
            let postings = postings.map(|((key, times), length)| Posting {
                id: Key(key),
                count: times as u32,
                length: length as u32,
                prior: Prior::Current,
            });
            Ok((row.try_get(0)?, postings.collect()))
        };
        rows.iter().map(of_term).collect()
    }

    /// The records of the nearest `limit` chunks, by the vector index.
    pub(crate) async fn nearest(
        &self,
        project: &str,
        goals_only: bool,
        to: &[f32],
        limit: usize,
    ) -> Result<Vec<Key>> {
        let values: [&dyn Parameter; 4] = [&project, &goals_only, &vector(to), &(limit as i64)];
        let rows = self.rows(statements::NEAREST, &values).await?;
        Ok(column(&rows)?.into_iter().map(Key).collect())
    }

    pub(crate) async fn candidates(
        &self,
        project: &str,
        keys: &[Key],
    ) -> Result<HashMap<Key, Candidate>> {
        let rows = self
            .rows(statements::CANDIDATES, &[&project, &numbers(keys)])
            .await?;
        let candidate = |row: &Row| {
            let candidate = Candidate {
                prior: match from_word(row.try_get(1)?)? {
                    Standing::Open => Prior::Current,
                    Standing::Finished => Prior::Finished,
                    Standing::Superseded => Prior::Superseded,
                },
                quotes: row
                    .try_get::<_, Vec<i64>>(2)?
                    .into_iter()
                    .map(Key)
                    .collect(),
                embedding: row.try_get(3)?,
            };
            Ok((Key(row.try_get(0)?), candidate))
        };
        rows.iter().map(candidate).collect()
    }

    /// The current versions of these records, and of the dead ends of those that are goals.
    pub(crate) async fn families(&self, project: &str, keys: &[Key]) -> Result<Vec<Stored>> {
        let rows = self
            .rows(statements::MEMORIES, &[&project, &numbers(keys)])
            .await?;
        rows.iter().map(stored).collect()
    }

    /// The current goals that quote any of these dead ends.
    pub(crate) async fn quoting(&self, project: &str, keys: &[Key]) -> Result<Vec<Stored>> {
        let statement = select_stored!(
            "FROM crumbs_records r JOIN crumbs_memories m ON m.project = r.project AND m.id = r.memory_id
             WHERE r.project = $1 AND r.is_goal AND r.quotes && $2"
        );
        let rows = self.rows(statement, &[&project, &numbers(keys)]).await?;
        rows.iter().map(stored).collect()
    }

    /// The keys that are named by what others have pushed in connection with `keys`.
    pub(crate) async fn touched_by_others(
        &self,
        caller: &Caller,
        keys: &[Key],
    ) -> Result<Vec<i64>> {
        let statement = "SELECT record_key, goal_key, quotes FROM crumbs_memories
                         WHERE project = $1 AND pushed_by <> $3
                           AND (record_key = ANY ($2) OR goal_key = ANY ($2) OR quotes && $2)";
        let (project, name) = (caller.project(), caller.identity.name.as_str());
        let mut touched = Vec::new();
        for row in self
            .rows(statement, &[&project, &numbers(keys), &name])
            .await?
        {
            touched.push(row.try_get(0)?);
            touched.extend(row.try_get::<_, Option<i64>>(1)?);
            touched.extend(row.try_get::<_, Vec<i64>>(2)?);
        }
        Ok(touched)
    }

    pub(crate) async fn states(&self, project: &str, states: &States) -> Result<Vec<Stored>> {
        let (limit, offset) = (states.limit as i64, i64::from(states.offset));
        let rows = match &states.record_id {
            Some(id) => {
                let statement = select_stored!(
                    "FROM crumbs_memories m JOIN crumbs_records r ON r.project = m.project AND r.record_key = m.record_key
                     WHERE m.project = $1 AND m.record_key = $2
                     ORDER BY m.id = r.memory_id DESC, m.saved_at DESC, m.created_at DESC, m.id LIMIT $3 OFFSET $4"
                );
                self.rows(statement, &[&project, &Key::of(id).0, &limit, &offset])
                    .await
            }
            None => {
                let statement = select_stored!(
                    "FROM crumbs_records r JOIN crumbs_memories m ON m.project = r.project AND m.id = r.memory_id
                     WHERE r.project = $1 AND r.is_goal AND (r.standing = 'open' OR NOT $2)
                       AND (m.unresolved_question != '' OR NOT $3)
                     ORDER BY r.saved_at DESC, r.record_key LIMIT $4 OFFSET $5"
                );
                let (open, asking) = (&states.open_only, &states.with_question);
                self.rows(statement, &[&project, open, asking, &limit, &offset])
                    .await
            }
        };
        rows?.iter().map(stored).collect()
    }

    pub(crate) async fn wanted(&self, project: &str, offer: &Offer) -> Result<Wanted> {
        let ids: Vec<String> = offer.memory_ids.iter().map(MemoryId::to_string).collect();
        let known = "SELECT id FROM crumbs_memories WHERE project = $1 AND id = ANY ($2)";
        let known = self.rows(known, &[&project, &ids]).await?;
        let known: HashSet<&str> = column(&known)?.into_iter().collect();
        let offered = offer.memory_ids.iter().zip(&ids);
        let missing = offered.filter(|(_, text)| !known.contains(text.as_str()));
        let forgotten = self
            .rows(FORGOTTEN, &[&project, &numbers(&offer.keys)])
            .await?;
        Ok(Wanted {
            missing: missing.map(|(&id, _)| id).collect(),
            forgotten: column(&forgotten)?.into_iter().map(Key).collect(),
        })
    }
}

pub(super) const FORGOTTEN: &str =
    "SELECT record_key FROM crumbs_forgotten WHERE project = $1 AND record_key = ANY ($2)";
