//! JSON with comments, as a syntax tree that keeps every byte.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::split_bom;
use crate::install::Problem;

/// Comments are the only liberty that most hosts allow.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Document<'a> {
    bom: &'a str,
    tree: CstRootNode,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Problem> {
        Self::parse_with(text, false)
    }

    pub fn parse_with(text: &'a str, allow_trailing_commas: bool) -> Result<Self, Problem> {
        let (bom, json) = split_bom(text);
        let syntax = ParseOptions {
            allow_trailing_commas,
            ..SYNTAX
        };
        let tree = CstRootNode::parse(json, &syntax).map_err(|error| Problem::Syntax {
            format: "JSON",
            cause: error.to_string(),
        })?;
        if tree.value().is_some() && tree.object_value().is_none() {
            return Err(Problem::Shape {
                key: "the top".to_owned(),
                expected: "an object",
            });
        }
        Ok(Self { bom, tree })
    }

    pub fn render(&self) -> String {
        format!("{}{}", self.bom, self.tree)
    }

    pub fn has_bom(&self) -> bool {
        !self.bom.is_empty()
    }

    pub fn has_comments(&self) -> bool {
        self.tree.children().iter().any(holds_comment)
    }

    /// The object that these keys lead to, if it exists.
    pub fn object(&self, keys: &[&str]) -> Result<Option<CstObject>, Problem> {
        let mut found = self.tree.object_value();
        for key in keys {
            let Some(parent) = found else { break };
            found = child(&parent, key, "an object", CstObjectProp::object_value)?;
        }
        Ok(found)
    }

    /// The object at the top, created if need be.
    pub fn top(&self) -> CstObject {
        self.tree.object_value_or_set()
    }

    /// The object under `key` at the top, created if need be.
    pub fn section(&self, key: &str) -> Result<CstObject, Problem> {
        // Looking first refuses a value of another type, which the next line would overwrite.
        self.object(&[key])?;
        Ok(self.top().object_value_or_set(key))
    }
}

/// The list under `key`, if it exists.
pub fn list(parent: &CstObject, key: &str) -> Result<Option<CstArray>, Problem> {
    child(parent, key, "a list", CstObjectProp::array_value)
}

/// The list under `key`, created if need be.
pub fn list_or_new(parent: &CstObject, key: &str) -> Result<CstArray, Problem> {
    Ok(list(parent, key)?.unwrap_or_else(|| parent.array_value_or_set(key)))
}

fn child<T>(
    parent: &CstObject,
    key: &str,
    expected: &'static str,
    cast: impl Fn(&CstObjectProp) -> Option<T>,
) -> Result<Option<T>, Problem> {
    let mut named = parent.properties();
    named.retain(|property| property.decoded_name().as_deref() == Some(key));
    match named.as_slice() {
        [] => Ok(None),
        [property] => cast(property).map(Some).ok_or_else(|| Problem::Shape {
            key: format!("`{key}`"),
            expected,
        }),
        // Hosts differ on which of the two counts, so neither is safe to edit.
        _ => Err(Problem::DuplicateKey(key.to_owned())),
    }
}

pub fn get(object: &CstObject, key: &str) -> Option<Value> {
    object.get(key)?.to_serde_value()
}

pub fn get_text(object: &CstObject, key: &str) -> Option<String> {
    serde_json::from_value(get(object, key)?).ok()
}

pub fn get_texts(object: &CstObject, key: &str) -> Option<Vec<String>> {
    serde_json::from_value(get(object, key)?).ok()
}

/// Gives `key` this value or none. An equal value keeps its spelling.
pub fn set(object: &CstObject, key: &str, value: Option<&Value>) {
    match (object.get(key), value) {
        (Some(old), Some(new)) if old.to_serde_value().as_ref() != Some(new) => {
            old.set_value(input(new));
        }
        (Some(old), None) => old.remove(),
        (None, Some(new)) => drop(object.append(key, input(new))),
        _ => {}
    }
}

/// Null for a text that is no JSON.
pub fn value_of(text: &str) -> Value {
    let document = Document::parse_with(text, true).ok();
    document
        .and_then(|it| it.tree.to_serde_value())
        .unwrap_or_default()
}

/// Removes the list or object that a removal has emptied, unless a comment lives in it or the file
/// had it `before`.
pub fn prune(container: impl Into<CstNode>, before: &Value) {
    let container = container.into();
    let keys = container
        .ancestors()
        .filter_map(|it| it.as_object_prop()?.decoded_name());
    let keys: Vec<_> = keys.collect();
    if container.children_exclude_trivia_and_tokens().is_empty()
        && let Some(property) = container
            .parent()
            .and_then(|parent| parent.as_object_prop())
        && !holds_comment(&container)
        && keys
            .iter()
            .rev()
            .fold(before, |value, key| &value[key])
            .is_null()
    {
        property.remove();
    }
}

pub fn holds_comment(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(holds_comment)
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}
