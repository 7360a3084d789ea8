//! Codex: `sessions/<year>/<month>/<day>/rollout-….jsonl`, compressed once it is old.
//!
//! Completed items are the stable view of the work. Earlier releases wrote only messages and the
//! model's own calls, which are read where no item speaks for them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crumbtrail_model::observed::{Failure, Runtime};
use serde_json::{Value, json};

use super::{Act, Archive, Header, Reader, Story, User, files_below};
use crate::payload::{Fields, prose};
use crate::{Host, ShellCall, Tool, patch, protocol, todos};

pub const ARCHIVE: Archive = Archive {
    host: "codex",
    files,
    header,
    markers: &[
        r#""session_meta""#,
        r#""turn_context""#,
        r#""event_msg""#,
        r#""call_id""#,
    ],
    reader: |host| {
        let calls = HashMap::new();
        Box::new(Rollout { host, calls })
    },
};

fn files(user: &User, _: &[PathBuf]) -> Vec<PathBuf> {
    let top = user
        .folder_in("CODEX_HOME")
        .unwrap_or(user.home.join(".codex"));
    ["sessions", "archived_sessions"]
        .iter()
        .flat_map(|folder| files_below(&top.join(folder), 3))
        .collect()
}

fn header(record: &Value, _: &Path, _: &[PathBuf]) -> Option<Header> {
    let meta = Some(&record["payload"]).filter(|_| record["type"] == "session_meta")?;
    let parent = meta.string("parent_thread_id");
    Some(Header {
        is_subagent: parent.is_some() || !meta["source"]["subagent"].is_null(),
        session: meta.string("session_id").or(parent).or(meta.string("id"))?,
        folder: meta.path("cwd"),
    })
}

struct Rollout {
    host: &'static dyn Host,
    /// The commands and patches that have no result yet, by id.
    calls: HashMap<String, Tool>,
}

impl Reader for Rollout {
    fn read(&mut self, record: &Value, story: &mut Story) {
        let payload = &record["payload"];
        match (
            record.text("type").unwrap_or_default(),
            payload.text("type").unwrap_or_default(),
        ) {
            ("session_meta", _) => {
                story.branch = payload["git"].string("branch");
                let provider = payload
                    .text("model_provider")
                    .filter(|name| *name != "openai");
                story.acts.push(Act::Ran(protocol::runtime(
                    provider.unwrap_or("OpenAI"),
                    "codex",
                )));
            }
            ("turn_context", _) => {
                story.folder = payload.path("cwd");
                story.acts.push(Act::Ran(Runtime {
                    model: payload.string("model"),
                    effort: payload.string("effort"),
                    ..Runtime::default()
                }));
            }
            ("event_msg", "item_completed") => {
                story.hear(self.host.utterance(record));
                self.item(&payload["item"], story);
            }
            ("event_msg", "user_message") => self.message("UserMessage", payload, story),
            ("event_msg", "agent_message") => self.message("AgentMessage", payload, story),
            ("event_msg", "task_complete") if !payload["error"].is_null() => {
                let is_limit = payload["error"]["codex_error_info"] == "usage_limit_exceeded";
                story.acts.push(Act::Failed(if is_limit {
                    Failure::UsageLimit
                } else {
                    Failure::ApiError
                }));
            }
            ("response_item", "function_call" | "custom_tool_call") => self.call(payload, story),
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                let call = payload.text("call_id").and_then(|id| self.calls.remove(id));
                story.acts.extend(
                    call.and_then(|call| finished(call, &payload["output"]))
                        .map(Act::Used),
                );
            }
            _ => {}
        }
    }
}

impl Rollout {
    fn message(&self, kind: &str, payload: &Value, story: &mut Story) {
        let item = json!({"type": kind, "content": payload["message"]});
        story.hear(
            self.host
                .utterance(&json!({"payload": {"type": "item_completed", "item": item}})),
        );
    }

    fn item(&mut self, item: &Value, story: &mut Story) {
        self.calls.remove(item.text("id").unwrap_or_default());
        let tool = match item.text("type") {
            Some("CommandExecution") if item["status"] != "declined" => Tool::Shell(ShellCall {
                command: command_line(&item["command"]),
                exit: item.code("exit_code"),
                output: item.string("aggregated_output").unwrap_or_default(),
                dir: None,
            }),
            Some("FileChange") if item["status"] == "completed" => {
                let changes = item["changes"].as_object().into_iter().flatten();
                let paths = changes
                    .flat_map(|(path, change)| [Some(path.into()), change.path("move_path")]);
                Tool::Edit(paths.flatten().collect())
            }
            _ => return,
        };
        story.acts.push(Act::Used(tool));
    }

    fn call(&mut self, call: &Value, story: &mut Story) {
        story.acts.push(Act::Called);
        let arguments: Value =
            serde_json::from_str(call.text("arguments").unwrap_or_default()).unwrap_or_default();
        let tool = match call.text("name").unwrap_or_default() {
            "update_plan" => {
                let plan = todos::replace(&arguments["plan"], "step");
                return story
                    .acts
                    .extend(plan.map(|plan| Act::Used(Tool::Todos(plan))));
            }
            "apply_patch" => Tool::Edit(patch::paths(
                call.text("input")
                    .or(arguments.text("input"))
                    .unwrap_or_default(),
            )),
            "shell" | "shell_command" | "exec_command" => {
                let command = arguments
                    .string("cmd")
                    .unwrap_or_else(|| command_line(&arguments["command"]));
                match patch::paths_in_command(&command) {
                    Some(paths) => Tool::Edit(patch::within(
                        &arguments.path("workdir").unwrap_or_default(),
                        paths,
                    )),
                    None => Tool::Shell(ShellCall {
                        command,
                        ..ShellCall::default()
                    }),
                }
            }
            _ => return,
        };
        self.calls
            .extend(call.string("call_id").map(|id| (id, tool)));
    }
}

/// What was typed, without the shell that was started to run it.
fn command_line(command: &Value) -> String {
    let words: Vec<_> = command
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    match words[..] {
        [] => command.as_str().unwrap_or_default().to_owned(),
        [_, .., "-lc" | "-c" | "-Command", script] => script.to_owned(),
        _ => words.join(" "),
    }
}

/// A call with what the model was told of its result: JSON, or some status lines and the output.
fn finished(call: Tool, told: &Value) -> Option<Tool> {
    let told = prose(told)?;
    let (exit, output) = match serde_json::from_str::<Value>(&told) {
        Ok(json) => (json["metadata"].code("exit_code"), json.string("output")),
        Err(_) => {
            let (status, output) = told.split_once("Output:").unwrap_or((&told, ""));
            let labels = ["Exit code: ", "Process exited with code "];
            let mut codes = status
                .lines()
                .flat_map(|line| labels.map(|label| line.strip_prefix(label)));
            (
                codes.find_map(|code| code?.trim().parse().ok()),
                Some(output.to_owned()),
            )
        }
    };
    match call {
        Tool::Shell(call) => Some(Tool::Shell(ShellCall {
            exit: Some(exit?),
            output: output.unwrap_or_default(),
            ..call
        })),
        edit => (exit == Some(0) || told.starts_with("Success")).then_some(edit),
    }
}
