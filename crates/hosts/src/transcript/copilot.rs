//! Copilot CLI's `events.jsonl`. Its tool calls are left to its hooks.

use crumbtrail_model::conversation::{Kind, Message};
use crumbtrail_model::observed::{Failure, Runtime};
use serde_json::Value;

use super::{Event, Reader, Step, request};
use crate::host::copilot::runtime;
use crate::payload::Fields;

pub(crate) struct CopilotReader;

impl Reader for CopilotReader {
    fn read(&mut self, record: &Value, step: &mut Step) {
        if !record["agentId"].is_null() {
            return;
        }
        let (data, id) = (&record["data"], record.string("id"));
        let text = data.text("content").unwrap_or_default();
        match record.text("type").unwrap_or_default() {
            "user.message" => step.add(Message {
                id,
                ..request(text)
            }),
            "assistant.message" => {
                step.events.push(Event::Runtime(Runtime {
                    model: data.string("model"),
                    ..runtime()
                }));
                step.add(Message {
                    id,
                    ..Message::new(Kind::Answer, text)
                });
            }
            "session.model_change" => step.events.push(Event::Runtime(Runtime {
                model: data.string("newModel"),
                effort: data.string("reasoningEffort"),
                ..runtime()
            })),
            "session.compaction_complete" if data.flag("success") => {
                step.events.push(Event::Compacted);
                step.say(Kind::Summary, data.text("summaryContent"));
            }
            "session.error" => step
                .events
                .push(Event::Failed(match data.text("errorType") {
                    Some("rate_limit" | "quota") => Failure::UsageLimit,
                    _ => Failure::ApiError,
                })),
            _ => {}
        }
    }
}
