//! Cursor's transcript: messages with a role, and calls without their results. It has no times,
//! and no answers to questions.

use crumbtrail_model::conversation::{Item, Kind};
use serde_json::Value;

use crate::payload::{Fields, prose};
use crate::request::CURSOR_PLAN_APPROVAL;
use crate::transcript::{Event, Reader, Step, request};
use crate::{markup, questions};

pub(super) struct CursorReader;

impl Reader for CursorReader {
    fn read(&mut self, record: &Value, step: &mut Step) {
        let text = prose(&record["message"]["content"]).unwrap_or_default();
        match record.text("role") {
            Some("user") => {
                let text = markup::without_elements(&text, &["timestamp", "user_info"]);
                let request = request(markup::content(&text, "user_query").unwrap_or(&text));
                if request.text.ends_with(CURSOR_PLAN_APPROVAL) {
                    step.events.push(Event::Talk(Item::PlanApproved));
                }
                step.add(request);
            }
            Some("assistant") => {
                // This stands in for the model's reasoning.
                let text = text.trim_end_matches("[REDACTED]").trim_end();
                step.say(Kind::Answer, Some(text));
                for block in record["message"].list("content") {
                    call(block, step);
                }
            }
            _ => {}
        }
    }
}

fn call(block: &Value, step: &mut Step) {
    let input = &block["input"];
    match block.text("name") {
        Some("CreatePlan") => step.say(Kind::Plan, input.text("plan")),
        Some("AskQuestion") => step.add(questions::asked(input.list("questions"))),
        _ => {}
    }
}
