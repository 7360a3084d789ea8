//! Statements with typed parameters, sent in one round trip.
//!
//! Nothing is prepared ahead. So the plan of each statement knows its project, which is what lets
//! PostgreSQL go straight to that partition, and neither database has to infer a type.

use jiff::Timestamp;
use serde_json::Value;
use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{GenericClient, Row};

use crate::{Error, Result};

pub trait Parameter: Sync {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type);
}

macro_rules! parameters {
    ($($rust:ty => $sql:ident,)+) => {$(
        impl Parameter for $rust {
            fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
                (self, Type::$sql)
            }
        }
    )+};
}

parameters! {
    bool => BOOL,
    i64 => INT8,
    Option<i64> => INT8,
    Vec<i64> => INT8_ARRAY,
    &str => TEXT,
    String => TEXT,
    Vec<&str> => TEXT_ARRAY,
    Vec<String> => TEXT_ARRAY,
    &[u8] => BYTEA,
    Timestamp => TIMESTAMPTZ,
    Value => JSONB,
    Option<Value> => JSONB,
}

pub async fn query(
    client: &impl GenericClient,
    statement: &str,
    parameters: &[&dyn Parameter],
) -> Result<Vec<Row>> {
    let typed: Vec<_> = parameters.iter().map(|value| value.typed()).collect();
    Ok(client.query_typed(statement, &typed).await?)
}

/// The first column of the first row.
pub fn only<'r, T: FromSql<'r>>(rows: &'r [Row]) -> Result<T> {
    Ok(rows.first().ok_or(Error::Unreadable)?.try_get(0)?)
}

/// The first column of every row.
pub fn column<'r, T: FromSql<'r>>(rows: &'r [Row]) -> Result<Vec<T>> {
    rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
}

/// A vector as text, the one form that both databases take. Five decimals are more than the stored
/// vectors have.
pub fn vector(numbers: &[f32]) -> String {
    use std::fmt::Write;
    let mut text = String::with_capacity(numbers.len() * 10);
    for number in numbers {
        let before = if text.is_empty() { '[' } else { ',' };
        let _ = write!(text, "{before}{}e-5", (number * 1e5).round() as i32);
    }
    text + "]"
}
