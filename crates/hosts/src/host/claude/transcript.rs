//! Claude Code's transcript: a tree of records, each of which names its parent.

use std::collections::HashMap;

use crumbtrail_model::conversation::{Item, Kind, Message, Source};
use crumbtrail_model::observed::Runtime;
use serde_json::{Value, json};

use super::Claude;
use crate::Host;
use crate::payload::{Fields, prose};
use crate::transcript::{Event, Reader, Step, request};
use crate::{markup, protocol, questions};

/// In the result of a tool call that the user refused, what follows this is their reason.
const REFUSAL_REASON: &str = "the user said:\n";

#[derive(Default)]
pub(super) struct ClaudeReader {
    /// The calls that have no result yet, by id.
    calls: HashMap<String, Value>,
    /// A slash command, until the next record shows whether it went to the model.
    command: Option<Message>,
}

impl Reader for ClaudeReader {
    fn read(&mut self, record: &Value, step: &mut Step) {
        let is_main = !record.flag("isSidechain");
        match record.text("type").unwrap_or_default() {
            kind @ ("user" | "assistant") => {
                step.folder = record.path("cwd");
                step.branch = record.string("gitBranch").filter(|name| name != "HEAD");
                step.events.extend(copied_from(record).map(Event::ForkOf));
                if is_main && kind == "user" {
                    self.user(record, step);
                } else if is_main {
                    self.assistant(record, step);
                }
                self.tools(record, is_main, step);
            }
            "system" if is_main && record["subtype"] == "compact_boundary" => {
                step.events.push(Event::Compacted);
            }
            "attachment" if is_main && record["attachment"]["type"] == "queued_command" => {
                let queued = &record["attachment"];
                let text = prose(&queued["prompt"]).unwrap_or_default();
                step.say(Kind::Report, subagent_report(&text));
                if queued
                    .text("commandMode")
                    .is_none_or(|mode| mode == "prompt")
                    && is_typed(queued)
                {
                    step.add(request(&text));
                }
            }
            // Earlier releases have no other record of a message that was typed in mid-turn.
            "queue-operation" if record["operation"] == "enqueue" => {
                let text = prose(&record["content"]).unwrap_or_default();
                if !text.starts_with(['/', '{']) {
                    step.add(request(&text).via(Source::Queue));
                }
            }
            _ => {}
        }
    }
}

impl ClaudeReader {
    fn user(&mut self, record: &Value, step: &mut Step) {
        let Some(text) = prose(&record["message"]["content"]) else {
            return;
        };
        let command = self.command.take();
        step.say(Kind::Report, subagent_report(&text));
        if record.flag("isCompactSummary") {
            step.say(Kind::Summary, Some(summary(&text)));
        } else if record.flag("isMeta") || !is_typed(record) {
            // A custom command is followed by the prompt that it stands for.
            command.into_iter().for_each(|command| step.add(command));
        } else if let Some(typed) = slash_command(&text) {
            let is_for_model = typed.starts_with("/plan ");
            let message = placed(request(&typed), record);
            if is_for_model {
                step.add(message);
            } else {
                self.command = Some(message);
            }
        } else {
            step.add(placed(request(&text), record));
        }
    }

    fn assistant(&mut self, record: &Value, step: &mut Step) {
        if let Some(command) = self.command.take() {
            step.add(command);
        }
        let message = &record["message"];
        if record.flag("isApiErrorMessage") {
            step.events.push(Event::Failed(super::failure(record)));
            step.add_reset(&record["quotaLimits"]["resetsAt"]);
        } else if message["model"] != "<synthetic>" {
            step.events.push(Event::Runtime(Runtime {
                model: protocol::model(message),
                effort: record.string("effort"),
                ..super::runtime()
            }));
            step.add(Message {
                id: record.string("uuid"),
                ..Message::new(Kind::Answer, prose(&message["content"]).unwrap_or_default())
            });
        }
    }

    fn tools(&mut self, record: &Value, is_main: bool, step: &mut Step) {
        for block in record["message"].list("content") {
            if block["type"] == "tool_use" {
                if is_main {
                    call(block, step);
                }
                if block["name"] != "TodoWrite" {
                    self.calls
                        .extend(block.string("id").map(|id| (id, without_content(block))));
                }
            } else if block["type"] == "tool_result" {
                let details = &record["toolUseResult"];
                let call = block
                    .text("tool_use_id")
                    .and_then(|id| self.calls.remove(id));
                if is_main {
                    let is_plan = call
                        .as_ref()
                        .is_some_and(|call| call["name"] == "ExitPlanMode");
                    result(block, details, is_plan, step);
                }
                if let Some(call) = call
                    && (is_main
                        || !call
                            .text("name")
                            .is_some_and(|name| name.starts_with("Task")))
                {
                    step.add_tool(|it| Claude.parse(it), payload(&call, block, details));
                }
            }
        }
    }
}

fn call(block: &Value, step: &mut Step) {
    let input = &block["input"];
    step.events.push(Event::Called);
    match block.text("name").unwrap_or_default() {
        "ExitPlanMode" => step.add_plan(input.text("plan"), input.text("planFilePath")),
        "Write" => step.add_plan_file(".claude", input.text("file_path"), input.text("content")),
        "AskUserQuestion" => step.add(questions::asked(input.list("questions"))),
        // The whole list is in the call, which may be all that there is.
        "TodoWrite" => step.add_tool(
            |it| Claude.parse(it),
            payload(block, &Value::Null, &Value::Null),
        ),
        _ => {}
    }
}

/// Goes by the result where it can, since its call may be in a part of the file that was read before.
fn result(block: &Value, details: &Value, is_plan: bool, step: &mut Step) {
    let text = prose(&block["content"]).unwrap_or_default();
    if block.flag("is_error") {
        if text.starts_with("The user doesn't want to proceed") {
            step.events
                .extend(is_plan.then_some(Event::Talk(Item::PlanRejected)));
            if let Some((_, reason)) = text.split_once(REFUSAL_REASON) {
                step.add(request(reason));
            }
        }
    } else if text.starts_with("User has approved your plan") {
        // The user may have edited it.
        step.add_plan(details.text("plan"), details.text("filePath"));
        step.events.push(Event::Talk(Item::PlanApproved));
    } else if details["answers"].is_object() {
        let answer_to =
            |_, it: &Value| &details["answers"][it.text("question").unwrap_or_default()];
        step.add(questions::chosen(details.list("questions"), answer_to));
    } else if details["status"] == "completed" && details.text("prompt").is_some() {
        step.say(Kind::Report, prose(&details["content"]));
    }
}

/// `/branch` marks each copied record. `--fork-session` leaves only the model's answers marked.
fn copied_from(record: &Value) -> Option<String> {
    let origin = (record["forkedFrom"].text("sessionId")).or(record.text("requestSessionId"))?;
    (record.text("sessionId") != Some(origin) && !record.flag("isSidechain"))
        .then(|| origin.to_owned())
}

/// Whether a person wrote this prompt, as far as its record says.
fn is_typed(record: &Value) -> bool {
    record["origin"]
        .text("kind")
        .is_none_or(|kind| kind == "human")
        && record["promptSource"] != "system"
}

/// After a rewind, the next prompt has the same parent as the one that it replaces.
fn placed(request: Message, record: &Value) -> Message {
    Message {
        id: record.string("uuid"),
        parent: (record.get("parentUuid")).map(|parent| format!("after {parent}")),
        ..request
    }
}

/// The command as it was typed: `/fix-issue refunds fail`.
fn slash_command(text: &str) -> Option<String> {
    text.strip_prefix("<command-")?;
    let name = markup::content(text, "command-name")?;
    let arguments = markup::content(text, "command-args").unwrap_or_default();
    Some(format!("{name} {arguments}").trim_end().to_owned())
}

/// What a subagent that ran in the background has sent back.
fn subagent_report(text: &str) -> Option<&str> {
    markup::content(markup::content(text, "task-notification")?, "result")
}

/// Without the model's notes before it, and the instructions to the model after it.
fn summary(text: &str) -> &str {
    let start = ["\nSummary:", "\n\n"]
        .iter()
        .find_map(|mark| text.split_once(mark));
    let text = start.map_or(text, |(_, rest)| rest);
    let ends = [
        "\nIf you need specific details from before compaction",
        "\nPlease continue the conversation from where",
        "\nContinue the conversation from where",
    ];
    &text[..ends
        .iter()
        .filter_map(|end| text.rfind(end))
        .min()
        .unwrap_or(text.len())]
}

/// A call that never gets a result must not keep a whole file in memory.
fn without_content(call: &Value) -> Value {
    let is_needed = |key: &str| !matches!(key, "content" | "old_string" | "new_string" | "edits");
    let input = call["input"].as_object().into_iter().flatten();
    let input = input.filter(|(key, _)| is_needed(key));
    let input: serde_json::Map<_, _> = input.map(|(key, it)| (key.clone(), it.clone())).collect();
    json!({"name": call["name"], "input": input})
}

fn payload(call: &Value, result: &Value, details: &Value) -> Value {
    let event = if result.flag("is_error") {
        "PostToolUseFailure"
    } else {
        "PostToolUse"
    };
    let text = prose(&result["content"]);
    let response = match call.text("name") {
        // These results hold whole files and images.
        Some("Read" | "Edit" | "MultiEdit" | "Write") => &Value::Null,
        _ if details.is_object() => details,
        _ => &json!({"stdout": text}),
    };
    json!({
        "hook_event_name": event, "tool_name": call["name"], "tool_input": call["input"],
        "tool_response": response, "error": text,
    })
}
