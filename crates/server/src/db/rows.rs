//! Between a memory and its row.

use crumbtrail_model::team::{Key, Memory, State, Stored};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use tokio_postgres::{GenericClient, Row};

use super::sql::query;
use crate::{Error, Result};

/// The start of a statement whose rows [`stored`] reads. It goes on with the two tables, `m` and `r`.
macro_rules! select_stored {
    ($rest:literal) => {
        concat!(
            "SELECT m.project, m.id, m.record_id, m.kind, m.standing, m.title, m.intent,
                    m.explored_directions, m.rejected_directions, m.current_direction,
                    m.unresolved_question, m.next_experiment, m.done, m.blockers, m.details,
                    m.pushed_by, m.saved_at, m.created_at, r.memory_id IS NOT NULL,
                    coalesce(r.in_conflict, false), r.record_key ",
            $rest
        )
    };
}
pub(super) use select_stored;

/// The last column of such a row: the key that a current version is stored under.
pub const SLOT_COLUMN: usize = 20;

pub fn stored(row: &Row) -> Result<Stored> {
    Ok(Stored {
        project_id: row.try_get(0)?,
        memory: Memory {
            memory_id: from_word(row.try_get(1)?)?,
            record_id: row.try_get(2)?,
            kind: from_word(row.try_get(3)?)?,
            standing: from_word(row.try_get(4)?)?,
            title: row.try_get(5)?,
            work_state: State {
                intent: row.try_get(6)?,
                explored_directions: row.try_get(7)?,
                rejected_directions: row.try_get(8)?,
                current_direction: row.try_get(9)?,
                unresolved_question: row.try_get(10)?,
                next_experiment: row.try_get(11)?,
                done: row.try_get(12)?,
                blockers: row.try_get(13)?,
            },
            details: serde_json::from_value(row.try_get(14)?).map_err(|_| Error::Unreadable)?,
            at: row.try_get(16)?,
        },
        pushed_by: row.try_get(15)?,
        created_at: row.try_get(17)?,
        current: row.try_get(18)?,
        conflict: row.try_get(19)?,
    })
}

/// Returns whether the memory is new.
pub async fn insert(
    client: &impl GenericClient,
    project: &str,
    memory: &Memory,
    context: &str,
    pushed_by: &str,
) -> Result<bool> {
    let statement = "INSERT INTO crumbs_memories (
            project, id, record_id, record_key, goal_key, quotes, kind, standing, title, intent,
            explored_directions, rejected_directions, current_direction, unresolved_question,
            next_experiment, done, blockers, details, source_context, pushed_by, saved_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21)
        ON CONFLICT DO NOTHING RETURNING id";
    let state = &memory.work_state;
    let details = serde_json::to_value(&memory.details).map_err(|_| Error::Unreadable)?;
    let rows = query(
        client,
        statement,
        &[
            &project,
            &memory.memory_id.to_string(),
            &memory.record_id,
            &memory.key().0,
            &memory.goal_key().map(|key| key.0),
            &numbers(&memory.quotes()),
            &word(memory.kind),
            &word(memory.standing),
            &memory.title,
            &state.intent,
            &state.explored_directions,
            &state.rejected_directions,
            &state.current_direction,
            &state.unresolved_question,
            &state.next_experiment,
            &state.done,
            &state.blockers,
            &details,
            &context,
            &pushed_by,
            &memory.at,
        ],
    )
    .await?;
    Ok(!rows.is_empty())
}

pub fn numbers(keys: &[Key]) -> Vec<i64> {
    keys.iter().map(|key| key.0).collect()
}

/// A kind or a standing, spelled as in JSON.
pub fn word(value: impl Serialize) -> String {
    let json = serde_json::to_value(value).unwrap_or_default();
    json.as_str().unwrap_or_default().to_owned()
}

pub fn from_word<T: DeserializeOwned>(word: &str) -> Result<T> {
    T::deserialize(word.into_deserializer()).map_err(|_: value::Error| Error::Unreadable)
}
