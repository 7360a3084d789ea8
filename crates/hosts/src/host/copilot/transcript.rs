//! Copilot CLI's `events.jsonl`. Its commands and edits are left to its hooks.
//!
//! A hook reads on between a call and its result, so each record has to speak for itself.

use crumbtrail_model::conversation::{Item, Kind, Message};
use crumbtrail_model::observed::{Failure, Runtime};
use serde_json::Value;

use super::runtime;
use crate::payload::Fields;
use crate::transcript::{Event, Reader, Step, request};
use crate::{plans, questions};

pub(super) struct CopilotReader;

impl Reader for CopilotReader {
    fn read(&mut self, record: &Value, step: &mut Step) {
        let (data, id) = (&record["data"], record.string("id"));
        let kind = record.text("type").unwrap_or_default();
        let text = data.text("content").unwrap_or_default();
        if !record["agentId"].is_null() {
            if kind == "assistant.message" && data.list("toolRequests").is_empty() {
                step.say(Kind::Report, Some(text));
            }
            return;
        }
        match kind {
            // A rewind cuts the file short and leaves no mark. The file is then read again from
            // this first record, and replaces what was read before.
            "session.start" => {
                let turns = usize::MAX;
                step.events.push(Event::Talk(Item::RewoundTurns { turns }));
            }
            "user.message" if is_typed(data) => step.add(Message {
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
            "tool.execution_start" => call(data, step),
            "tool.execution_complete" => result(data, step),
            "session.task_complete" => step.say(Kind::Answer, data.text("summary")),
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

/// Skills, schedules, other agents and autopilot send prompts too.
fn is_typed(message: &Value) -> bool {
    message.text("source").is_none_or(|source| source == "user")
        && !message.flag("isAutopilotContinuation")
}

fn call(call: &Value, step: &mut Step) {
    let arguments = &call["arguments"];
    match call.text("toolName").unwrap_or_default() {
        "ask_user" => step.add(questions::asked(std::slice::from_ref(arguments))),
        "create" => {
            let path = arguments.text("path").filter(|path| is_plan_file(path));
            if let (Some(_), Some(plan)) = (path, arguments.text("file_text")) {
                step.add(plans::message(plan, path));
            }
        }
        // This is what the user is asked to approve. The plan's file may have been edited since.
        "exit_plan_mode" => step.say(Kind::Plan, arguments.text("summary")),
        _ => {}
    }
}

/// `session-state/<session>/plan.md`
fn is_plan_file(path: &str) -> bool {
    let mut names = path.rsplit(['/', '\\']);
    names.next() == Some("plan.md") && names.nth(1) == Some("session-state")
}

/// A result does not name its tool, and its text alone could be that of any file or command.
fn result(call: &Value, step: &mut Step) {
    let telemetry = &call["toolTelemetry"];
    let text = call["result"].text("content").unwrap_or_default();
    let shown = call["result"].text("detailedContent").unwrap_or_default();
    if telemetry["properties"]["outcome"] == "answered" {
        let asked = &telemetry["restrictedProperties"];
        let answer_to = |_, _: &Value| &asked["answer"];
        step.add(questions::chosen(std::slice::from_ref(asked), answer_to));
    } else if text.starts_with("Plan approved") && shown.starts_with("✅ Plan approved") {
        step.events.push(Event::Talk(Item::PlanApproved));
    } else if let Some(feedback) = text.strip_prefix("Plan not approved. User feedback:")
        && shown.starts_with("📝 Plan changes requested")
    {
        let feedback = feedback.split("\n\nPlease update the plan").next();
        step.say(Kind::Request, feedback.map(str::trim));
    }
}
