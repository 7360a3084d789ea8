//! Codex's rollout.
//!
//! Completed items are the stable view of the work. Earlier releases wrote only events and the
//! model's own calls, which are read where no item speaks for them.

use std::collections::HashMap;

use crumbtrail_model::conversation::{Item, Kind};
use crumbtrail_model::observed::{Failure, Runtime};
use serde_json::Value;

use crate::payload::{Fields, prose};
use crate::transcript::{Event, Reader, Step, request};
use crate::{ShellCall, Tool, markup, patch, protocol, questions, todos};

/// What the user's choice to go ahead with a proposed plan sends.
const PLAN_APPROVALS: [&str; 2] = ["Implement the plan.", "PLEASE IMPLEMENT THIS PLAN:"];

/// The errors that last until an allowance is renewed or raised.
const LIMITS: [&str; 5] = [
    "api_key_spend_limit_exceeded",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "session_budget_exceeded",
    "usage_limit_exceeded",
];

#[derive(Default)]
pub(super) struct CodexReader {
    /// The commands and patches that have no result yet, by id.
    calls: HashMap<String, Tool>,
    /// The latest questions to the user.
    questions: Vec<Value>,
    /// The allowance that was last seen to be nearest its end.
    fullest_window: Value,
    /// A fork repeats its parent's `session_meta` after its own.
    has_read_meta: bool,
}

impl Reader for CodexReader {
    fn read(&mut self, record: &Value, step: &mut Step) {
        let payload = &record["payload"];
        match record.text("type").unwrap_or_default() {
            "session_meta" => {
                if !std::mem::replace(&mut self.has_read_meta, true) {
                    step.events
                        .extend(payload.string("forked_from_id").map(Event::ForkOf));
                }
                step.branch = payload["git"].string("branch");
                let provider = payload
                    .text("model_provider")
                    .filter(|name| *name != "openai");
                let runtime = protocol::runtime(provider.unwrap_or("OpenAI"), "codex");
                step.events.push(Event::Runtime(runtime));
            }
            "turn_context" => {
                step.folder = payload.path("cwd");
                step.events.push(Event::Runtime(Runtime {
                    model: payload.string("model"),
                    effort: payload.string("effort"),
                    ..Runtime::default()
                }));
            }
            "compacted" => {
                step.events.push(Event::Compacted);
                step.say(Kind::Summary, payload.text("message").map(summary));
            }
            "event_msg" => self.event(payload, step),
            "response_item" => self.model_item(payload, step),
            _ => {}
        }
    }
}

impl CodexReader {
    fn event(&mut self, event: &Value, step: &mut Step) {
        match event.text("type").unwrap_or_default() {
            "item_completed" => self.item(&event["item"], step),
            "user_message" => user(&event["message"], step),
            "agent_message" => agent(&event["message"], step),
            "exec_command_end" => self.command(event.text("call_id"), event, step),
            "patch_apply_end" if event.flag("success") => {
                self.change(event.text("call_id"), event, step)
            }
            "thread_rolled_back" => {
                let turns = event["num_turns"].as_u64().and_then(|n| n.try_into().ok());
                step.events
                    .extend(turns.map(|turns| Event::Talk(Item::RewoundTurns { turns })));
            }
            "token_count" => {
                let windows = ["primary", "secondary"].map(|name| &event["rate_limits"][name]);
                let used = |window: &&Value| window["used_percent"].as_f64().map(|it| it as u32);
                let fullest = windows
                    .into_iter()
                    .filter(|it| it.is_object())
                    .max_by_key(used);
                if let Some(window) = fullest {
                    self.fullest_window = window.clone();
                }
            }
            "task_complete" if !event["error"].is_null() => {
                let error = event["error"].text("codex_error_info");
                let why = if error.is_some_and(|error| LIMITS.contains(&error)) {
                    Failure::UsageLimit
                } else {
                    Failure::ApiError
                };
                step.events.push(Event::Failed(why));
                if error == Some("usage_limit_exceeded") {
                    step.add_reset(&self.fullest_window["resets_at"]);
                }
            }
            _ => {}
        }
    }

    fn item(&mut self, item: &Value, step: &mut Step) {
        match item.text("type").unwrap_or_default() {
            "UserMessage" => user(&item["content"], step),
            "AgentMessage" => agent(&item["content"], step),
            "Plan" => step.say(Kind::Plan, item.text("text")),
            "CommandExecution" => self.command(item.text("id"), item, step),
            "FileChange" => self.change(item.text("id"), item, step),
            _ => {}
        }
    }

    fn command(&mut self, id: Option<&str>, run: &Value, step: &mut Step) {
        let call = self.calls.remove(id.unwrap_or_default());
        match call {
            _ if run["status"] == "declined" => {}
            // A patch that was sent through the shell.
            Some(edit @ Tool::Edit(_)) if run["exit_code"] == 0 => {
                step.events.push(Event::Used(edit))
            }
            _ => step.events.push(Event::Used(Tool::Shell(ShellCall {
                command: command_line(&run["command"]),
                exit: run.code("exit_code"),
                output: run.string("aggregated_output").unwrap_or_default(),
                dir: run.text("cwd").and_then(super::folder_of),
                job: None,
            }))),
        }
    }

    fn change(&mut self, id: Option<&str>, change: &Value, step: &mut Step) {
        self.calls.remove(id.unwrap_or_default());
        if change
            .text("status")
            .is_none_or(|status| status == "completed")
        {
            let files = change["changes"].as_object().into_iter().flatten();
            let paths = files.flat_map(|(path, it)| [Some(path.into()), it.path("move_path")]);
            step.events
                .push(Event::Used(Tool::Edit(paths.flatten().collect())));
        }
    }

    fn model_item(&mut self, item: &Value, step: &mut Step) {
        match item.text("type").unwrap_or_default() {
            "function_call" | "custom_tool_call" => self.call(item, step),
            "function_call_output" | "custom_tool_call_output" => self.output(item, step),
            "message" if item["role"] == "user" => {
                let text = prose(&item["content"]).unwrap_or_default();
                let notice = markup::content(&text, "subagent_notification").unwrap_or_default();
                let notice: Value = serde_json::from_str(notice).unwrap_or_default();
                step.say(Kind::Report, notice["status"].text("completed"));
            }
            "agent_message" if item["recipient"] == "/root" => {
                let text = prose(&item["content"]).unwrap_or_default();
                step.say(
                    Kind::Report,
                    text.split_once("Payload:").map(|(_, report)| report),
                );
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &Value, step: &mut Step) {
        step.events.push(Event::Called);
        let arguments: Value =
            serde_json::from_str(call.text("arguments").unwrap_or_default()).unwrap_or_default();
        let tool = match call.text("name").unwrap_or_default() {
            "update_plan" => {
                let plan = todos::replace(&arguments["plan"], "step");
                return step
                    .events
                    .extend(plan.map(|plan| Event::Used(Tool::Todos(plan))));
            }
            "request_user_input" => {
                self.questions = arguments.list("questions").to_vec();
                return step.add(questions::asked(&self.questions));
            }
            "apply_patch" => {
                let patch = call.text("input").or(arguments.text("input"));
                Tool::Edit(patch::paths(patch.unwrap_or_default()))
            }
            "shell" | "shell_command" | "exec_command" => {
                let command = arguments.string("cmd");
                let command = command.unwrap_or_else(|| command_line(&arguments["command"]));
                let dir = arguments.path("workdir");
                match patch::paths_in_command(&command) {
                    Some(paths) => Tool::Edit(patch::within(&dir.unwrap_or_default(), paths)),
                    None => Tool::Shell(ShellCall {
                        command,
                        dir,
                        ..ShellCall::default()
                    }),
                }
            }
            _ => return,
        };
        self.calls
            .extend(call.string("call_id").map(|id| (id, tool)));
    }

    fn output(&mut self, item: &Value, step: &mut Step) {
        let told = prose(&item["output"]).unwrap_or_default();
        let json: Value = serde_json::from_str(&told).unwrap_or_default();
        if let Some(call) = item.text("call_id").and_then(|id| self.calls.remove(id)) {
            step.events.extend(finished(call, &told).map(Event::Used));
        } else if json["answers"].is_object() {
            let answer_to =
                |_, it: &Value| &json["answers"][it.text("id").unwrap_or_default()]["answers"];
            step.add(questions::chosen(&self.questions, answer_to));
        }
    }
}

fn user(content: &Value, step: &mut Step) {
    let request = request(&prose(content).unwrap_or_default());
    if PLAN_APPROVALS
        .iter()
        .any(|start| request.text.starts_with(start))
    {
        step.events.push(Event::Talk(Item::PlanApproved));
    }
    step.add(request);
}

fn agent(content: &Value, step: &mut Step) {
    let text = prose(content).unwrap_or_default();
    step.say(
        Kind::Answer,
        Some(markup::without_elements(&text, &["proposed_plan"])),
    );
    step.say(Kind::Plan, markup::content(&text, "proposed_plan"));
}

/// Without the line that introduces it to the model.
fn summary(message: &str) -> &str {
    match message.split_once('\n') {
        Some((first, rest)) if first.starts_with("Another language model started") => rest,
        _ => message,
    }
}

/// What was typed, without the shell that was started to run it.
fn command_line(command: &Value) -> String {
    let words = command.as_array().into_iter().flatten();
    let words: Vec<_> = words.filter_map(Value::as_str).collect();
    match words[..] {
        [] => command.as_str().unwrap_or_default().to_owned(),
        [_, .., "-lc" | "-c" | "-Command", script] => script.to_owned(),
        _ => words.join(" "),
    }
}

/// A call with what the model was told of its result.
fn finished(call: Tool, told: &str) -> Option<Tool> {
    let (exit, output) = super::result_in(told);
    match call {
        Tool::Shell(call) => Some(Tool::Shell(ShellCall {
            exit: Some(exit?),
            output,
            ..call
        })),
        edit => (exit == Some(0) || told.starts_with("Success")).then_some(edit),
    }
}
