//! Picking fields out of JSON whose shape changes from one release of a host to the next.

use std::path::PathBuf;

use serde_json::Value;

/// A hook's payload lacks something that its event must hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the hook's payload has no `{field}`")]
pub struct PayloadError {
    pub field: &'static str,
}

/// Lookups that treat an absent, blank or mistyped field alike.
pub(crate) trait Fields {
    fn text(&self, key: &str) -> Option<&str>;

    fn flag(&self, key: &str) -> bool;

    fn list(&self, key: &str) -> &[Value];

    /// An exit code or a status.
    fn code(&self, key: &str) -> Option<i32>;

    fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(str::to_owned)
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        self.text(key).map(PathBuf::from)
    }

    fn required(&self, field: &'static str) -> Result<&str, PayloadError> {
        self.text(field).ok_or(PayloadError { field })
    }
}

impl Fields for Value {
    fn text(&self, key: &str) -> Option<&str> {
        self[key].as_str().filter(|text| !text.trim().is_empty())
    }

    fn flag(&self, key: &str) -> bool {
        self[key] == true
    }

    fn code(&self, key: &str) -> Option<i32> {
        self[key].as_i64()?.try_into().ok()
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }
}

/// The arguments of an unknown tool that name files, going by their keys.
pub(crate) fn named_files(arguments: &Value) -> Vec<PathBuf> {
    const MAX_PATH: usize = 1024;
    let is_for_file = |key: &str| {
        let key = key.to_lowercase();
        ["path", "file", "source", "destination"]
            .iter()
            .any(|word| key.contains(word))
    };
    let values = arguments.as_object().into_iter().flatten();
    let values = values
        .filter(|(key, _)| is_for_file(key))
        .map(|(_, value)| value);
    let values = values.flat_map(|value| {
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
    });
    let texts = values.filter_map(Value::as_str);
    let paths = texts.filter(|text| (1..MAX_PATH).contains(&text.len()) && !text.contains('\n'));
    paths.map(PathBuf::from).collect()
}

/// The prompt of a payload. It is blank when the user sent only an image.
pub(crate) fn prompt(payload: &Value) -> Result<&str, PayloadError> {
    payload["prompt"]
        .as_str()
        .ok_or(PayloadError { field: "prompt" })
}

/// The visible text of a message's content: a string, or parts of which some have a `text`.
pub(crate) fn prose(content: &Value) -> Option<String> {
    let parts: Vec<&str> = match content {
        Value::String(text) => vec![text],
        Value::Array(parts) => parts
            .iter()
            .filter(|part| !part.flag("thought"))
            .filter_map(|part| part.text("text"))
            .collect(),
        _ => return None,
    };
    let text = parts.join("\n");
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}
