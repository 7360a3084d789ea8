//! YAML edits that change only their own lines.
//!
//! `yaml-edit` makes the edit and keeps the comments. A second parser then has to read exactly the
//! intended value, or nothing is written.

use serde_json::{Map, Value, json};
use yaml_edit::{Document, Mapping, YamlFile, YamlNode};

use super::split_bom;
use crate::install::Problem;

/// The value that these keys lead to, or null.
pub fn get(text: &str, keys: &[&str]) -> Result<Value, Problem> {
    let top = parse(text)?;
    Ok(keys.iter().fold(&top, |value, key| &value[key]).clone())
}

/// Sets or removes the value that these keys lead to. Mappings that a removal empties go too.
pub fn set(text: &str, keys: &[&str], value: Option<Value>) -> Result<String, Problem> {
    set_keeping(text, keys, value, "")
}

/// As [`set`], but a mapping or list stays, though empty, if `original` has one in its place.
pub fn set_keeping(
    text: &str,
    keys: &[&str],
    value: Option<Value>,
    original: &str,
) -> Result<String, Problem> {
    let before = parse(text)?;
    let mut wanted = before.clone();
    change(
        &mut wanted,
        keys,
        value,
        "the top",
        &parse(original).unwrap_or_default(),
    )?;
    if wanted == before {
        return Ok(text.to_owned());
    }
    let (bom, body) = split_bom(text);
    match edit(body, &before, &wanted) {
        Some(edited) if parse(&edited).is_ok_and(|read| read == wanted) => {
            Ok(format!("{bom}{edited}"))
        }
        _ => Err(Problem::Shape {
            key: format!("`{}`", keys.join(".")),
            expected: "plain indented YAML, without anchors or aliases,",
        }),
    }
}

fn parse(text: &str) -> Result<Value, Problem> {
    let parsed = serde_saphyr::from_str::<Option<Map<String, Value>>>(split_bom(text).1);
    let top = parsed.map_err(|error| Problem::Syntax {
        format: "YAML",
        // Its own report quotes the line, which may hold a token.
        cause: error.without_snippet().to_string(),
    })?;
    Ok(top.unwrap_or_default().into())
}

fn change(
    holder: &mut Value,
    keys: &[&str],
    new: Option<Value>,
    at: &str,
    original: &Value,
) -> Result<(), Problem> {
    let Some((&key, rest)) = keys.split_first() else {
        *holder = new
            .or_else(|| original.is_array().then(|| Value::Array(Vec::new())))
            .unwrap_or_default();
        return Ok(());
    };
    if holder.is_null() {
        *holder = Map::new().into();
    }
    let fields = holder.as_object_mut().ok_or_else(|| Problem::Shape {
        key: at.to_owned(),
        expected: "a mapping",
    })?;
    let child = fields.entry(key).or_insert(Value::Null);
    change(child, rest, new, &format!("`{key}`"), &original[key])?;
    if child.is_null()
        || (child.as_object().is_some_and(Map::is_empty) && !original[key].is_object())
    {
        fields.shift_remove(key);
    }
    Ok(())
}

fn edit(text: &str, before: &Value, wanted: &Value) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let top = file.ensure_document().as_mapping()?;
    update(&top, before, wanted)?;
    let edited = file.to_string();
    if !top.is_empty() {
        return Some(edited);
    }
    // The library writes `{}` for a file whose last key has gone.
    let lines = edited.split_inclusive('\n');
    Some(lines.filter(|line| line.trim() != "{}").collect())
}

/// Changes only those entries of `mapping` in which `before` and `wanted` differ.
fn update(mapping: &Mapping, before: &Value, wanted: &Value) -> Option<()> {
    let wanted = wanted.as_object()?;
    for key in before.as_object().into_iter().flat_map(Map::keys) {
        if !wanted.contains_key(key) {
            mapping.remove(key);
        }
    }
    for (key, new) in wanted {
        match (&before[key], new, mapping.get_sequence(key)) {
            (old, ..) if old == new => {}
            _ if *new == json!({}) || *new == json!([]) => mapping.set(key, node(new)?),
            (old, Value::Object(_), _) => {
                if mapping.get_mapping(key).is_none() {
                    mapping.set(key, Mapping::new_pending_block());
                }
                update(&mapping.get_mapping(key)?, old, new)?;
            }
            (Value::Array(old), Value::Array(new), Some(list)) => {
                // Items that stay keep their lines, and so their comments.
                let mut rest = new.iter().peekable();
                let gone = (0..old.len()).filter(|&at| rest.next_if_eq(&&old[at]).is_none());
                let gone: Vec<_> = gone.collect();
                for item in rest {
                    list.push(node(item)?);
                }
                for at in gone.into_iter().rev() {
                    list.remove(at);
                }
            }
            _ => mapping.set(key, node(new)?),
        }
    }
    Some(())
}

/// The value spelled as JSON, which YAML includes. Quoted, a text such as `no` stays a text.
fn node(value: &Value) -> Option<YamlNode> {
    format!("v: {value}").parse::<Document>().ok()?.get("v")
}

#[test]
fn comments_below_a_removed_entry_stay() {
    let text = "plugins:\n  enabled:\n  - ours\n  # - later\n\n# The model\nmodel: gpt\n";
    let edited = set(text, &["plugins", "enabled"], None).unwrap();
    assert_eq!(edited, "  # - later\n\n# The model\nmodel: gpt\n");
}
