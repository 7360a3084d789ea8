//! Adding and forgetting memories. Each request is one transaction, which can be repeated.

use crumbtrail_embed::{Embedding, Terms};
use crumbtrail_model::Kind;
use crumbtrail_model::team::{Key, Memory, MemoryId, Outcome};
use jiff::Timestamp;
use tokio_postgres::{Client, Transaction};

use super::read::FORGOTTEN;
use super::rows::{self, numbers, word};
use super::sql::{Parameter, column, only, query, vector};
use super::{Database, Dialect};
use crate::Result;

/// A memory that is ready to be written. The slow work is done before the transaction begins.
pub(crate) struct Prepared {
    pub memory: Memory,
    pub replaces: Option<MemoryId>,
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
            writer.unindex(keys.clone()).await?;
            let remove = "DELETE FROM crumbs_memories WHERE project = $1 AND record_key = ANY ($2) RETURNING id";
            let removed = writer.run(remove, &[&project, keys]).await?.len();
            writer.transaction.commit().await?;
            Ok(removed as u64)
        })
        .await
    }

    /// Removes every version of these records, of their dead ends, and of whatever quotes them.
    /// The `successors` take the place of the goals that did. Returns how many memories went.
    pub(crate) async fn forget(
        &self,
        project: &str,
        keys: &[Key],
        successors: &[Indexed],
    ) -> Result<u64> {
        let keys = &numbers(keys);
        self.retrying(|mut client| async move {
            let writer = Writer::begin(&mut client, self.dialect, project).await?;
            let mark = "INSERT INTO crumbs_forgotten (project, record_key)
                        SELECT $1, k FROM unnest($2) AS keys (k) ON CONFLICT DO NOTHING";
            writer.run(mark, &[&project, keys]).await?;
            let tied =
                "project = $1 AND (record_key = ANY ($2) OR goal_key = ANY ($2) OR quotes && $2)";
            let current = format!("SELECT record_key FROM crumbs_records WHERE {tied}");
            let current = column(&writer.run(&current, &[&project, keys]).await?)?;
            writer.unindex(current).await?;
            let remove = format!("DELETE FROM crumbs_memories WHERE {tied} RETURNING id");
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
        let transaction = client.transaction().await?;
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
            context,
            pushed_by,
        } = &new.prepared;
        let is_new =
            rows::insert(&self.transaction, self.project, memory, context, pushed_by).await?;
        // A wrong clock must not make one version current for years.
        let at = memory.at.min(self.now);
        let current = "SELECT memory_id, saved_at <= $3 FROM crumbs_records WHERE project = $1 AND record_key = $2";
        let current = self
            .run(current, &[&self.project, &memory.key().0, &at])
            .await?;
        let is_older = current.first().map(|row| row.try_get(1)).transpose()? == Some(false);
        let mut takes_over = match current.first() {
            None => true,
            Some(row) => {
                let follows = replaces.map(String::from) == Some(row.try_get(0)?);
                (is_new || follows) && !is_older
            }
        };
        if takes_over && !is_new {
            // Whoever pushes chooses the ids, and may have used this one for another record.
            let own =
                "SELECT 1 FROM crumbs_memories WHERE project = $1 AND id = $2 AND record_key = $3";
            let id = memory.memory_id.to_string();
            takes_over = !self
                .run(own, &[&self.project, &id, &memory.key().0])
                .await?
                .is_empty();
        }
        if takes_over {
            if !current.is_empty() {
                self.unindex(vec![memory.key().0]).await?;
            }
            self.index(new, at).await?;
            Ok(Outcome::Stored)
        } else if is_older && (is_new || replaces.is_some()) {
            Ok(Outcome::Behind)
        } else {
            Ok(Outcome::Known)
        }
    }

    async fn index(&self, new: &Indexed, at: Timestamp) -> Result {
        let (project, memory) = (&self.project, &new.prepared.memory);
        let (key, is_goal) = (&memory.key().0, &(memory.kind == Kind::Goal));
        let length = &i64::from(new.terms.length);
        let record =
            "INSERT INTO crumbs_records (project, record_key, memory_id, is_goal, goal_key,
                          quotes, standing, saved_at, length, embedding)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
        let values: [&dyn Parameter; 10] = [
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
