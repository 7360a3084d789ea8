//! Searching and listing. Every statement names its project.

use std::collections::HashMap;

use crumbtrail_embed::{Posting, Prior};
use crumbtrail_model::team::{Key, MemoryId, Offer, Removal, Standing, States, Stored, Wanted};
use tokio_postgres::Row;

use super::rows::{SLOT_COLUMN, from_word, numbers, select_stored, stored};
use super::sql::{Parameter, column, query, vector};
use super::{Caller, Database, Head, statements};
use crate::Result;

pub(crate) type Postings = HashMap<String, Vec<Posting<Key>>>;

/// What it takes to score a record exactly.
pub(crate) struct Candidate {
    pub prior: Prior,
    pub quotes: Vec<Key>,
    pub embedding: Vec<u8>,
    /// The record that it is a version of.
    pub record: Key,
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
                record: Key(row.try_get::<_, Option<i64>>(4)?.unwrap_or(row.try_get(0)?)),
            };
            Ok((Key(row.try_get(0)?), candidate))
        };
        rows.iter().map(candidate).collect()
    }

    /// The current versions of these records, and of the dead ends of those that are goals. Each comes
    /// with the key that it is stored under.
    pub(crate) async fn families(&self, project: &str, keys: &[Key]) -> Result<Vec<(Key, Stored)>> {
        let rows = self
            .rows(statements::MEMORIES, &[&project, &numbers(keys)])
            .await?;
        rows.iter()
            .map(|row| Ok((Key(row.try_get(SLOT_COLUMN)?), stored(row)?)))
            .collect()
    }

    pub(crate) async fn heads(&self, project: &str, keys: &[Key]) -> Result<Vec<Head>> {
        let rows = self
            .rows(Head::OF_RECORDS, &[&project, &numbers(keys)])
            .await?;
        rows.iter().map(Head::read).collect()
    }

    /// The current goals that quote any of these dead ends.
    pub(crate) async fn quoting(&self, project: &str, keys: &[Key]) -> Result<Vec<Head>> {
        let rows = self
            .rows(Head::QUOTING, &[&project, &numbers(keys)])
            .await?;
        rows.iter().map(Head::read).collect()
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
                    "FROM crumbs_memories m LEFT JOIN crumbs_records r ON r.project = m.project AND r.memory_id = m.id
                         AND (r.record_key = $2 OR r.owner_key = $2)
                     WHERE m.project = $1 AND m.record_key = $2
                     ORDER BY r.memory_id IS NULL, m.saved_at DESC, m.created_at DESC, m.id LIMIT $3 OFFSET $4"
                );
                self.rows(statement, &[&project, &Key::of(id).0, &limit, &offset])
                    .await
            }
            None => {
                // A goal that has since been finished on another branch is not open.
                let statement = select_stored!(
                    "FROM crumbs_records r JOIN crumbs_memories m ON m.project = r.project AND m.id = r.memory_id
                     WHERE r.project = $1 AND r.is_goal AND (r.standing = 'open' OR NOT $2)
                       AND (m.unresolved_question != '' OR NOT $3)
                       AND NOT ($2 AND EXISTS (
                           SELECT 1 FROM crumbs_records f JOIN crumbs_memories fm ON fm.project = f.project AND fm.id = f.memory_id
                           WHERE f.project = $1 AND (f.record_key = m.record_key OR f.owner_key = m.record_key)
                             AND f.standing != 'open' AND fm.created_at > m.created_at))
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
        let known = "SELECT m.id, coalesce(r.in_conflict, true) FROM crumbs_memories m
                     LEFT JOIN crumbs_records r ON r.project = m.project AND r.memory_id = m.id
                         AND (r.record_key = m.record_key OR r.owner_key = m.record_key)
                     WHERE m.project = $1 AND m.id = ANY ($2)";
        let known = self.rows(known, &[&project, &ids]).await?;
        let known = known
            .iter()
            .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)));
        let is_unsettled: HashMap<&str, bool> = known.collect::<Result<_>>()?;
        let mut wanted = Wanted::default();
        for (&id, text) in offer.memory_ids.iter().zip(&ids) {
            match is_unsettled.get(text.as_str()) {
                None => wanted.missing.push(id),
                Some(true) => wanted.unsettled.push(id),
                Some(false) => {}
            }
        }
        let values: [&dyn Parameter; 2] = [&project, &numbers(&offer.keys)];
        let stored = "SELECT DISTINCT record_key FROM crumbs_memories WHERE project = $1 AND record_key = ANY ($2)";
        wanted.stored = column(&self.rows(stored, &values).await?)?
            .into_iter()
            .map(Key)
            .collect();
        for row in self.rows(FORGOTTEN, &values).await? {
            let (key, wordings) = (Key(row.try_get(0)?), row.try_get::<_, Option<Vec<i64>>>(1)?);
            wanted.forgotten.push(key);
            wanted.removed.extend(wordings.map(|wordings| Removal {
                key,
                text: wordings.into_iter().map(Key).collect(),
                private: false,
            }));
        }
        Ok(wanted)
    }
}

pub(super) const FORGOTTEN: &str = "SELECT record_key, wordings FROM crumbs_forgotten WHERE project = $1 AND record_key = ANY ($2)";
