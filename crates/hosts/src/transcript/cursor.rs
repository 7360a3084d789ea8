//! Cursor's transcript: messages with a role, and no times.

use crumbtrail_model::conversation::Kind;
use serde_json::Value;

use super::{Reader, Step, request};
use crate::markup;
use crate::payload::{Fields, prose};

pub(crate) struct CursorReader;

impl Reader for CursorReader {
    fn read(&mut self, record: &Value, step: &mut Step) {
        let text = prose(&record["message"]["content"]).unwrap_or_default();
        match record.text("role") {
            Some("user") => step.add(request(
                markup::content(&text, "user_query").unwrap_or(&text),
            )),
            Some("assistant") => step.say(Kind::Answer, Some(text)),
            _ => {}
        }
    }
}
