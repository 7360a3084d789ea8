//! Argument schemas, written by hand: every byte of them is paid for in each model request, and
//! derived ones are several times the size.

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

pub fn text() -> Value {
    json!({"type": "string"})
}

pub fn flag() -> Value {
    json!({"type": "boolean"})
}

pub fn number() -> Value {
    json!({"type": "integer"})
}

pub fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

pub fn one_of(words: &[&str]) -> Value {
    json!({"type": "string", "enum": words})
}

pub fn object<const N: usize>(properties: [(&str, Value); N], required: &[&str]) -> Value {
    let properties: Map<_, _> = properties
        .into_iter()
        .map(|(name, schema)| (name.to_owned(), schema))
        .collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

/// A tool's parameters, each with its name, its schema and its description.
pub fn parameters<const N: usize>(all: [(&str, Value, &str); N], required: &[&str]) -> Value {
    object(
        all.map(|(name, schema, about)| (name, described(schema, about))),
        required,
    )
}

pub fn described(mut schema: Value, description: &str) -> Value {
    schema["description"] = description.into();
    schema
}

/// A list for which a model may send its one element alone.
#[derive(Debug)]
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = match Value::deserialize(deserializer)? {
            Value::Array(values) => values,
            Value::Null => Vec::new(),
            one => vec![one],
        };
        let list: Result<_, _> = values.into_iter().map(serde_json::from_value).collect();
        list.map(Self).map_err(serde::de::Error::custom)
    }
}

pub fn given<T>(list: Option<List<T>>) -> Option<Vec<T>> {
    list.map(|List(values)| values)
}
