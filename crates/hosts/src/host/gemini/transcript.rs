//! Gemini CLI's chat file: a log of changes. A message is written again, under the same id,
//! whenever it gains a call or a result. Running out of quota leaves no trace in it.

use std::collections::HashSet;

use crumbtrail_model::conversation::{Item, Kind, Message};
use crumbtrail_model::observed::Runtime;
use serde_json::{Value, json};

use super::Gemini;
use crate::Host;
use crate::payload::{Fields, prose};
use crate::transcript::{Event, Reader, Step, request};
use crate::{markup, questions};

#[derive(Default)]
pub(super) struct GeminiReader {
    /// The ids of the calls whose results have been read.
    finished: HashSet<String>,
    /// A compaction is a summary in the user's name, and then the removal of what it sums up.
    summary: Option<String>,
}

impl Reader for GeminiReader {
    fn read(&mut self, record: &Value, step: &mut Step) {
        for message in record["$set"].list("messages") {
            step.set_time(message);
            self.read(message, step);
        }
        if let Some(id) = record.string("$rewindTo") {
            step.events.push(Event::Talk(Item::RewoundTo { id }));
        }
        if !record["$patch"].list("removeIds").is_empty() && self.summary.is_some() {
            step.events.push(Event::Compacted);
            step.say(Kind::Summary, self.summary.take());
        }
        let (text, id) = (
            prose(&record["content"]).unwrap_or_default(),
            record.string("id"),
        );
        match (record.text("type"), record.string("model")) {
            (Some("user"), _)
                if text
                    .lines()
                    .any(|it| it.trim_start().starts_with("<state_snapshot>")) =>
            {
                self.summary = markup::content(&text, "state_snapshot").map(str::to_owned);
            }
            (Some("user"), _) => {
                // Files that the user named with `@` are attached after this line.
                let typed = text.split("--- Content from referenced files ---").next();
                step.add(Message {
                    id,
                    ..request(typed.unwrap_or_default())
                });
            }
            // Answers without a model are the host's own, such as the one that takes note of a summary.
            (Some("gemini"), model @ Some(_)) => {
                step.events.push(Event::Runtime(Runtime {
                    model,
                    ..super::runtime()
                }));
                step.add(Message {
                    id,
                    ..Message::new(Kind::Answer, text)
                });
            }
            _ => {}
        }
        for call in record.list("toolCalls") {
            self.call(call, step);
        }
    }
}

impl GeminiReader {
    fn call(&mut self, call: &Value, step: &mut Step) {
        let (arguments, response) = (
            &call["args"],
            &call["result"][0]["functionResponse"]["response"],
        );
        step.events.push(Event::Called);
        let is_over = !response.is_null() || call["status"] == "success";
        if !is_over
            || call
                .string("id")
                .is_some_and(|id| !self.finished.insert(id))
        {
            return;
        }
        let output = response.text("output").unwrap_or_default();
        match call.text("name").unwrap_or_default() {
            // In plan mode the call's own path is relative to the folder of plans.
            "write_file" | "replace" => {
                let file = &call["resultDisplay"];
                step.add_plan_file(".gemini", file.text("filePath"), file.text("newContent"));
            }
            "exit_plan_mode" if output.starts_with("Plan approved") => {
                step.events.push(Event::Talk(Item::PlanApproved));
            }
            "exit_plan_mode" => {
                let feedback = output.split_once("User feedback:").map(|(_, rest)| rest);
                step.say(
                    Kind::Request,
                    feedback.and_then(|it| it.split("\n\nThe plan is stored").next()),
                );
            }
            "ask_user" => {
                let answers: Value = serde_json::from_str(output).unwrap_or_default();
                let answer_to = |nth: usize, _: &Value| &answers["answers"][nth.to_string()];
                step.add(questions::asked(arguments.list("questions")));
                step.add(questions::chosen(arguments.list("questions"), answer_to));
            }
            _ if output.starts_with("Subagent '") => {
                step.say(
                    Kind::Report,
                    output.split_once("\nResult:").map(|(_, result)| result),
                );
            }
            _ => {}
        }
        step.add_tool(|it| Gemini.parse(it), payload(call, response));
    }
}

fn payload(call: &Value, response: &Value) -> Value {
    let error = Some(&response["error"]).filter(|error| !error.is_null());
    let error = error.or(Some(&call["status"]).filter(|status| *status != "success"));
    json!({
        "hook_event_name": "AfterTool", "tool_name": call["name"], "tool_input": call["args"],
        "tool_response": {"llmContent": response["output"], "returnDisplay": call["resultDisplay"], "error": error},
    })
}
