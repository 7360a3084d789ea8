//! Gemini CLI.

mod transcript;

mod shell;

use std::path::Path;

use crumbtrail_model::observed::{Runtime, TodoChange};
use serde_json::{Value, json};

use self::transcript::GeminiReader;
use crate::identity::with_session;
use crate::payload::{Fields, PayloadError, prompt, prose};
use crate::transcript::Reader;
use crate::transcript::tail::Tail;
use crate::{Facts, Hook, HookEvent, Host, Reply, SERVER_NAME, ShellCall, Source, Start, Tool};
use crate::{plans, protocol, request, todos};

/// The reason for holding a stop comes back as a prompt. This element tells it from the user's.
const REMINDER_TAG: &str = "crumbtrail_reminder";

/// Under the name that `setup` uses, Gemini CLI would merge the two entries and start both.
const EXTENSION_SERVER: &str = "crumbtrail-plugin";

pub(crate) struct Gemini;

const START: Start = Start {
    exit_at_limit: Some(173),
    ..Start::new(
        &["gemini"],
        Some(&["--prompt-interactive="]),
        [&[], &["--prompt="]],
    )
};
const FACTS: Facts = Facts {
    announces_compaction: false,
    one_shot_arguments: &["-p", "--prompt"],
    ..Facts::new("gemini", "Gemini CLI", "GEMINI_CLI", START)
};

impl Host for Gemini {
    fn facts(&self) -> &Facts {
        &FACTS
    }

    fn parse(&self, payload: &Value) -> Result<Option<Hook>, PayloadError> {
        let event = match payload.required("hook_event_name")? {
            "SessionStart" => HookEvent::SessionStart(protocol::source(payload)),
            "BeforeAgent" => HookEvent::Prompt(request::own_words(prompt(payload)?)),
            "BeforeTool" => HookEvent::BeforeTool(tool(payload)?),
            "AfterTool" => HookEvent::AfterTool(finished(payload)?),
            "AfterAgent" => HookEvent::Stop {
                last_words: final_answer(payload),
            },
            "SessionEnd" => HookEvent::SessionEnd,
            // That includes `PreCompress`, which fires before every request to the model.
            _ => return Ok(None),
        };
        let mut hook = protocol::hook(payload, event, runtime())?;
        // On resume the path names a file that is thrown away; later events name the real one.
        hook.transcript
            .take_if(|_| hook.event == HookEvent::SessionStart(Source::Resume));
        Ok(Some(hook))
    }

    fn reply(&self, payload: &Value, hook: &Hook, reply: &Reply) -> Option<String> {
        match (&hook.event, reply) {
            (HookEvent::BeforeTool(_), Reply::Refuse(reason)) => {
                Some(json!({ "decision": "deny", "reason": reason }).to_string())
            }
            // Nothing else tells the MCP server which session is calling.
            (HookEvent::BeforeTool(Tool::Ours { .. }), _) => {
                let input = with_session(&payload["tool_input"], &hook.session);
                let output = json!({ "hookEventName": "BeforeTool", "tool_input": input });
                Some(json!({ "hookSpecificOutput": output }).to_string())
            }
            (event, Reply::Context(text)) if self.delivers_context(event) => {
                protocol::context(payload, text)
            }
            (HookEvent::Stop { .. }, Reply::Hold(reason)) => Some(protocol::hold(&format!(
                "<{REMINDER_TAG}>{reason}</{REMINDER_TAG}>"
            ))),
            _ => None,
        }
    }

    fn delivers_context(&self, event: &HookEvent) -> bool {
        use HookEvent::*;
        matches!(event, SessionStart(_) | Prompt(_) | AfterTool(_))
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(GeminiReader::default()))
    }
}

pub(crate) fn runtime() -> Runtime {
    protocol::runtime("Google", "gemini-cli")
}

fn tool(payload: &Value) -> Result<Tool, PayloadError> {
    let input = &payload["tool_input"];
    let file = || input.required("file_path").map(|path| vec![path.into()]);
    Ok(match payload.required("tool_name")? {
        "read_file" => Tool::Read(file()?),
        "read_many_files" => {
            let patterns = input.list("include").iter().filter_map(Value::as_str);
            Tool::Read(
                patterns
                    .filter(|path| !path.contains(['*', '?', '{']))
                    .map(Into::into)
                    .collect(),
            )
        }
        "grep_search" => {
            let folder = input.path("dir_path").unwrap_or_default();
            let shown = payload["tool_response"]
                .text("llmContent")
                .unwrap_or_default();
            let files = shown.lines().filter_map(|line| line.strip_prefix("File: "));
            Tool::Read(files.map(|file| folder.join(file)).collect())
        }
        "replace" | "write_file" => {
            // In plan mode a relative path does not start from the project.
            let written = payload["tool_response"]["returnDisplay"].text("filePath");
            match written.filter(|path| plans::is_plan_file(".gemini", path)) {
                Some(plan) => Tool::Edit(vec![plan.into()]),
                None => Tool::Edit(file()?),
            }
        }
        "run_shell_command" => Tool::Shell(ShellCall {
            command: input.required("command")?.to_owned(),
            dir: input.path("dir_path"),
            ..ShellCall::default()
        }),
        "write_todos" => todos_written(input).map_or(Tool::Other, Tool::Todos),
        name => {
            // The tool's name is ambiguous when a server's name has an underscore.
            let from_name = || name.strip_prefix("mcp_")?.split('_').next();
            match payload["mcp_context"]
                .text("server_name")
                .or_else(from_name)
            {
                Some(SERVER_NAME | EXTENSION_SERVER) => Tool::Ours { call: None },
                Some(_) => Tool::of_other_server(input),
                None => Tool::Other,
            }
        }
    })
}

fn finished(payload: &Value) -> Result<Option<Tool>, PayloadError> {
    let response = &payload["tool_response"];
    Ok(match tool(payload)? {
        Tool::Shell(call) => shell::outcome(response).map(|(exit, output)| {
            Tool::Shell(ShellCall {
                exit,
                output: output.to_owned(),
                ..call
            })
        }),
        tool => response["error"].is_null().then_some(tool),
    })
}

fn todos_written(input: &Value) -> Option<TodoChange> {
    todos::replace(&input["todos"], "description")
}

/// `prompt_response` strings together all that the model has said since the prompt. Only the
/// transcript shows where the last answer begins.
fn final_answer(payload: &Value) -> Option<String> {
    let all = payload.text("prompt_response")?.trim();
    if all == "[no response text]" {
        return None;
    }
    let ending = |tail: &Tail| words(tail).find(|text| all.ends_with(text));
    let last = payload
        .text("transcript_path")
        .and_then(|path| Tail::search(Path::new(path), ending));
    Some(last.unwrap_or_else(|| all.to_owned()))
}

/// The model's answers, newest first.
fn words(tail: &Tail) -> impl Iterator<Item = String> {
    tail.records([r#""gemini""#])
        .filter(|record| record["type"] == "gemini" && record.text("model").is_some())
        .filter_map(|answer| prose(&answer["content"]))
}
