//! Adding and forgetting memories. Each request is one transaction, which can be repeated.

use crumbtrail_embed::{Embedding, Terms};
use crumbtrail_model::Kind;
use crumbtrail_model::team::{Key, Lineage, Memory, MemoryId, Outcome, Removal};
use jiff::Timestamp;
use tokio_postgres::{Client, IsolationLevel, Transaction};

use super::heads::{Head, Pushed, Relation};
use super::read::FORGOTTEN;
use super::rows::{self, numbers, word};
use super::sql::{Parameter, column, only, query, vector};
use super::{Database, Dialect};
use crate::Result;

/// A memory that is ready to be written. The slow work is done before the transaction begins.
pub(crate) struct Prepared {
    pub memory: Memory,
    pub replaces: Option<MemoryId>,
    pub lineage: Option<Lineage>,
    /// The text that a captured state came from.
    pub context: String,
    pub pushed_by: String,
}

pub(crate) struct Indexed {
    pub prepared: Prepared,
    pub terms: Terms,
    pub embedding: Embedding,
}

impl Database {
    /// What this returns has been committed.
    pub(crate) async fn store(
        &self,
        project: &str,
        memories: &[Indexed],
        revive: bool,
    ) -> Result<Vec<Outcome>> {
        self.retrying(|mut client| async move {
            let writer = Writer::begin(&mut client, self.dialect, project).await?;
            if revive {
                let keys = memories.iter().flat_map(|new| ties(&new.prepared.memory));
                let lift =
                    "DELETE FROM crumbs_forgotten WHERE project = $1 AND record_key = ANY ($2)";
                writer
                    .run(lift, &[&project, &keys.collect::<Vec<_>>()])
                    .await?;
            }
            let outcomes = writer.store(memories).await?;
            writer.transaction.commit().await?;
            Ok(outcomes)
        })
        .await
    }

    /// Returns how many memories went.
    pub(crate) async fn drop_versions(&self, project: &str, keys: &[Key]) -> Result<u64> {
        let keys = &numbers(keys);
        self.retrying(|mut client| async move {
            let writer = Writer::begin(&mut client, self.dialect, project).await?;
            let current = "SELECT record_key FROM crumbs_records
                           WHERE project = $1 AND (record_key = ANY ($2) OR owner_key = ANY ($2))";
            writer.unindex(column(&writer.run(current, &[&project, keys]).await?)?).await?;
            let remove = "DELETE FROM crumbs_memories WHERE project = $1 AND record_key = ANY ($2) RETURNING id";
            let removed = writer.run(remove, &[&project, keys]).await?.len();
            writer.transaction.commit().await?;
            Ok(removed as u64)
        })
        .await
    }

    /// Removes every version of these records, of their dead ends, and of whatever quotes them.
    /// The `successors` take the place of the goals that did. Those among the `removals` may come
    /// back. Returns how many memories went.
    pub(crate) async fn forget(
        &self,
        project: &str,
        keys: &[Key],
        removals: &[Removal],
        successors: &[Indexed],
    ) -> Result<u64> {
        let keys = &numbers(keys);
        self.retrying(|mut client| async move {
            let writer = Writer::begin(&mut client, self.dialect, project).await?;
            let mark = "INSERT INTO crumbs_forgotten (project, record_key, wordings) VALUES ($1, $2, $3)
                        ON CONFLICT DO NOTHING";
            for Removal { key, text, .. } in removals {
                writer.run(mark, &[&project, &key.0, &numbers(text)]).await?;
            }
            let is_for_good = |key: &i64| removals.iter().all(|removal| removal.key.0 != *key);
            let for_good: Vec<i64> = keys.iter().copied().filter(is_for_good).collect();
            let mark = "INSERT INTO crumbs_forgotten (project, record_key)
                        SELECT DISTINCT $1, k FROM unnest($2) AS keys (k)
                        ON CONFLICT (project, record_key) DO UPDATE SET wordings = NULL";
            writer.run(mark, &[&project, &for_good]).await?;
            let tied = "record_key = ANY ($2) OR goal_key = ANY ($2) OR quotes && $2";
            let current = format!("SELECT record_key FROM crumbs_records WHERE project = $1 AND ({tied} OR owner_key = ANY ($2))");
            let current = column(&writer.run(&current, &[&project, keys]).await?)?;
            writer.unindex(current).await?;
            let remove = format!("DELETE FROM crumbs_memories WHERE project = $1 AND ({tied}) RETURNING id");
            let removed = writer.run(&remove, &[&project, keys]).await?.len();
            writer.store(successors).await?;
            writer.transaction.commit().await?;
            Ok(removed as u64)
        })
        .await
    }
}

/// The records that a memory cannot outlive.
fn ties(memory: &Memory) -> Vec<i64> {
    let mut keys = memory.quotes();
    keys.push(memory.key());
    keys.extend(memory.goal_key());
    numbers(&keys)
}

/// A transaction that has its project to itself.
struct Writer<'c> {
    transaction: Transaction<'c>,
    project: &'c str,
    /// The database's, since servers' clocks differ.
    now: Timestamp,
}

impl<'c> Writer<'c> {
    async fn begin(client: &'c mut Client, dialect: Dialect, project: &'c str) -> Result<Self> {
        let transaction = match dialect {
            Dialect::Postgres => client.build_transaction(),
            // Only its reads do without that level.
            Dialect::Cockroach => client
                .build_transaction()
                .isolation_level(IsolationLevel::Serializable),
        };
        let transaction = transaction.start().await?;
        if dialect == Dialect::Postgres {
            // An acknowledgement is a promise, even where the database's default is not to keep it.
            let durable = "SELECT set_config('synchronous_commit', 'on', true)
                           WHERE current_setting('synchronous_commit') = 'off'";
            transaction.batch_execute(durable).await?;
        }
        let lock = "SELECT now() FROM crumbs_projects WHERE project = $1 FOR UPDATE";
        let now = only(&query(&transaction, lock, &[&project]).await?)?;
        Ok(Self {
            transaction,
            project,
            now,
        })
    }

    async fn run(
        &self,
        statement: &str,
        values: &[&dyn Parameter],
    ) -> Result<Vec<tokio_postgres::Row>> {
        query(&self.transaction, statement, values).await
    }

    async fn store(&self, memories: &[Indexed]) -> Result<Vec<Outcome>> {
        let tied: Vec<Vec<i64>> = memories
            .iter()
            .map(|new| ties(&new.prepared.memory))
            .collect();
        let forgotten = self
            .run(FORGOTTEN, &[&self.project, &tied.concat()])
            .await?;
        let forgotten: Vec<i64> = column(&forgotten)?;
        let mut outcomes = Vec::new();
        for (new, ties) in memories.iter().zip(&tied) {
            outcomes.push(if ties.iter().any(|key| forgotten.contains(key)) {
                Outcome::Forgotten
            } else {
                self.add(new).await?
            });
        }
        Ok(outcomes)
    }

    async fn add(&self, new: &Indexed) -> Result<Outcome> {
        let Prepared {
            memory,
            replaces,
            lineage,
            context,
            pushed_by,
        } = &new.prepared;
        let (key, id) = (memory.key(), memory.memory_id);
        let is_new =
            rows::insert(&self.transaction, self.project, memory, context, pushed_by).await?;
        // Whoever pushes chooses the ids, and may have used this one for another record.
        let own =
            "SELECT 1 FROM crumbs_memories WHERE project = $1 AND id = $2 AND record_key = $3";
        if !is_new
            && self
                .run(own, &[&self.project, &id.to_string(), &key.0])
                .await?
                .is_empty()
        {
            return Ok(Outcome::Known);
        }
        let rows = self
            .run(Head::OF_RECORDS, &[&self.project, &vec![key.0]])
            .await?;
        let mut heads = rows.iter().map(Head::read).collect::<Result<Vec<_>>>()?;
        let itself = heads
            .extract_if(.., |head| head.stored.memory.memory_id == id)
            .next();
        let pushed = Pushed {
            memory,
            lineage: lineage.as_ref(),
            replaces: *replaces,
            is_new,
        };
        let removed: Vec<_> = heads
            .extract_if(.., |head| pushed.removes(head))
            .map(|it| it.slot.0)
            .collect();
        if !removed.is_empty() {
            self.unindex(removed).await?;
        }
        let relations = heads.iter().map(|head| {
            // A wrong clock must not make one version current for years.
            let head_at = head.stored.memory.at.min(head.stored.created_at);
            pushed.relation_to(head, memory.at.min(self.now) < head_at)
        });
        let relations: Vec<_> = relations.collect();
        let has = |relation| relations.contains(&relation);
        // One that lost its place earlier is not made current again by a conflict alone.
        let is_overtaken = !is_new && has(Relation::Conflicts) && !has(Relation::Replaces);
        if itself.is_none() && (has(Relation::Behind) || is_overtaken) {
            return Ok(Outcome::Behind);
        } else if itself.is_none() && has(Relation::Redundant) {
            return Ok(Outcome::Known);
        }
        let (replaced, others): (Vec<_>, Vec<_>) = heads
            .iter()
            .zip(&relations)
            .partition(|(_, relation)| **relation == Relation::Replaces);
        if !replaced.is_empty() {
            self.unindex(replaced.iter().map(|(head, _)| head.slot.0).collect())
                .await?;
        }
        let slot = match &itself {
            Some(head) => head.slot,
            None if others.iter().any(|(head, _)| head.slot == key) => Key::of(&id.to_string()),
            None => key,
        };
        if itself.is_none() {
            self.index(new, slot).await?;
        }
        let is_conflict = has(Relation::Conflicts);
        let lineage = lineage
            .as_ref()
            .and_then(|it| serde_json::to_value(it).ok());
        let update = "UPDATE crumbs_records SET in_conflict = $3, lineage = coalesce($4, lineage)
                      WHERE project = $1 AND record_key = $2";
        self.run(update, &[&self.project, &slot.0, &is_conflict, &lineage])
            .await?;
        for (head, relation) in &others {
            let rivals = others.iter().filter(|(other, _)| other.slot != head.slot);
            let is_in_conflict = **relation == Relation::Conflicts
                || rivals
                    .into_iter()
                    .any(|(other, _)| head.conflicts_with(other));
            self.run(
                update,
                &[
                    &self.project,
                    &head.slot.0,
                    &is_in_conflict,
                    &None::<serde_json::Value>,
                ],
            )
            .await?;
        }
        Ok(
            match (is_conflict, itself.is_some() && replaced.is_empty()) {
                (true, _) => Outcome::Conflict,
                (_, true) => Outcome::Known,
                (_, false) => Outcome::Stored,
            },
        )
    }

    /// Makes a memory current, under the key `slot`.
    async fn index(&self, new: &Indexed, slot: Key) -> Result {
        let (project, memory) = (&self.project, &new.prepared.memory);
        let (key, is_goal) = (&slot.0, &(memory.kind == Kind::Goal));
        let at = memory.at.min(self.now);
        let length = &i64::from(new.terms.length);
        let record =
            "INSERT INTO crumbs_records (project, record_key, memory_id, is_goal, goal_key,
                          quotes, standing, saved_at, length, embedding, owner_key)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)";
        let values: [&dyn Parameter; 11] = [
            project,
            key,
            &memory.memory_id.to_string(),
            is_goal,
            &memory.goal_key().map(|key| key.0),
            &numbers(&memory.quotes()),
            &word(memory.standing),
            &at,
            length,
            &new.embedding.as_bytes(),
            &Some(memory.key().0).filter(|owner| owner != key),
        ];
        self.run(record, &values).await?;

        let counts = new.terms.counts.iter();
        let (terms, times): (Vec<&str>, Vec<i64>) = counts
            .map(|(term, &n)| (term.as_str(), i64::from(n)))
            .unzip();
        let words = "INSERT INTO crumbs_terms (project, record_key, is_goal, length, term, times)
                     SELECT $1, $2, $3, $4, t, n FROM unnest($5, $6) AS words (t, n)";
        self.run(words, &[project, key, is_goal, length, &terms, &times])
            .await?;

        // One at a time, as CockroachDB asks for vectors.
        let chunk = "INSERT INTO crumbs_vectors (project, record_key, is_goal, chunk, embedding)
                     VALUES ($1, $2, $3, $4, $5::VECTOR)";
        for (nth, numbers) in (0_i64..).zip(new.embedding.vectors()) {
            self.run(chunk, &[project, key, is_goal, &nth, &vector(&numbers)])
                .await?;
        }
        match memory.goal_key() {
            Some(_) => Ok(()),
            None => self.count(*is_goal, 1, *length).await,
        }
    }

    async fn unindex(&self, keys: Vec<i64>) -> Result {
        let these = "WHERE project = $1 AND record_key = ANY ($2)";
        for table in ["crumbs_terms", "crumbs_vectors"] {
            self.run(
                &format!("DELETE FROM {table} {these}"),
                &[&self.project, &keys],
            )
            .await?;
        }
        let records = format!(
            "DELETE FROM crumbs_records {these} RETURNING is_goal, length, goal_key IS NULL"
        );
        for row in self.run(&records, &[&self.project, &keys]).await? {
            if row.try_get(2)? {
                self.count(row.try_get(0)?, -1, -row.try_get::<_, i64>(1)?)
                    .await?;
            }
        }
        Ok(())
    }

    /// As locally, a goal's dead ends are not counted: their text has been, with the goal's.
    async fn count(&self, is_goal: bool, records: i64, length: i64) -> Result {
        let statement = "UPDATE crumbs_projects SET records = records + $2, length = length + $3,
                         goals = goals + $4, goal_length = goal_length + $5 WHERE project = $1";
        let [goals, goal_length] = [records, length].map(|n| n * i64::from(is_goal));
        self.run(
            statement,
            &[&self.project, &records, &length, &goals, &goal_length],
        )
        .await?;
        Ok(())
    }
}
