//! The marks that keep a record, or all of a project's records, on this machine.

use crate::doc::{Doc, Problem};

/// The keys that can hold a mark, in a record's front matter and in `config.toml`.
pub const KEYS: [&str; 4] = ["sensitivity", "commit_progress", "sensitive", "private"];

/// Whether `key: value` is a mark. A value that is not understood counts as one, since it was more
/// likely typed to protect than to permit.
pub fn is_mark(key: &str, value: &str) -> bool {
    let permits: &[&str] = match key {
        "sensitivity" => &["normal", "private", "public", "none", ""],
        "commit_progress" => &["true", "yes", "on", "1", ""],
        _ => &["false", "no", "off", "0", ""],
    };
    !(permits.iter()).any(|word| word.eq_ignore_ascii_case(value.trim()))
}

/// The line that marks a record as sensitive.
pub fn mark(doc: &Doc) -> Option<Problem> {
    KEYS.into_iter().find_map(|key| {
        let value = doc.get(key).filter(|value| is_mark(key, value))?;
        let value = crate::text::clip(&crate::frame::quote(value), 40);
        let message = format!("is marked `{key}: {value}`");
        Some(Problem::at(doc.key_line(key), message))
    })
}
