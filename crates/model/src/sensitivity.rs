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

/// The line that marks a record as sensitive. One that is no good YAML counts too, such as a key
/// given twice, or `sensitive = true`.
pub fn mark(doc: &Doc) -> Option<Problem> {
    let read = KEYS
        .into_iter()
        .filter_map(|key| Some((doc.key_line(key), key, doc.get(key)?)));
    let front = (0..doc.body_start()).filter(|&index| !doc.line(index).starts_with([' ', '\t']));
    let typed = front.filter_map(|index| {
        let (name, value) = doc.line(index).split('#').next()?.split_once([':', '='])?;
        let key = KEYS
            .into_iter()
            .find(|key| key.eq_ignore_ascii_case(name.trim()))?;
        let value = value.trim().trim_matches(['"', '\'']);
        (!["~", "null", "[]"].contains(&value)).then_some((index, key, value))
    });
    let (index, key, value) = read
        .chain(typed)
        .find(|(_, key, value)| is_mark(key, value))?;
    let value = crate::text::clip(&crate::frame::quote(value), 40);
    Some(Problem::at(index, format!("is marked `{key}: {value}`")))
}

#[test]
fn a_mistyped_mark_is_a_mark() {
    let is_marked =
        |front: &str| mark(&Doc::parse(&format!("---\n{front}\n---\n# Title\n"))).is_some();
    for front in [
        "sensitive = true",
        "sensitive: false\nsensitive: true",
        "Private:yes",
    ] {
        assert!(is_marked(front), "{front}");
    }
    for front in [
        "sensitive = false",
        "sensitive: 'no' # not yet",
        "title: private: yes",
    ] {
        assert!(!is_marked(front), "{front}");
    }
}
