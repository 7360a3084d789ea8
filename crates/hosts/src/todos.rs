//! Hosts' todo lists, which differ only in their field names.

use crumbtrail_model::observed::{Todo, TodoChange, TodoState};
use serde_json::Value;

use crate::payload::Fields;

/// A whole list, whose entries have a `status` and their wording under `text_key`.
pub(crate) fn replace(list: &Value, text_key: &str) -> Option<TodoChange> {
    let todo = |entry: &Value| {
        Some(Todo {
            text: entry.string(text_key)?,
            state: state(&entry["status"]).unwrap_or(TodoState::Pending),
        })
    };
    let todos = list.as_array()?.iter().filter_map(todo).collect();
    Some(TodoChange::Replace { todos })
}

pub(crate) fn state(status: &Value) -> Option<TodoState> {
    match status.as_str()? {
        "pending" | "blocked" => Some(TodoState::Pending),
        "in_progress" => Some(TodoState::InProgress),
        "completed" => Some(TodoState::Done),
        "cancelled" | "deleted" => Some(TodoState::Dropped),
        _ => None,
    }
}
