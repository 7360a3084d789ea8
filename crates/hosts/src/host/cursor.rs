//! Cursor. It cannot be pointed at a scripted model, so this follows its documentation alone.

use std::path::PathBuf;

use crumbtrail_model::observed::{Failure, Runtime};
use serde_json::{Value, json};

use crate::payload::{Fields, PayloadError, prompt};
use crate::transcript::Reader;
use crate::transcript::cursor::CursorReader;
use crate::{Hook, HookEvent, Host, Reply, SERVER_NAME, ShellCall, Source, Tool};
use crate::{Variables, identity, request};

pub(super) struct Cursor;

impl Host for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    /// It runs Claude Code's hooks too, with its own payloads.
    fn has_sent(&self, payload: &Value, _: Variables) -> bool {
        payload.text("cursor_version").is_some()
    }

    fn parse(&self, payload: &Value) -> Result<Option<Hook>, PayloadError> {
        let event = match payload.required("hook_event_name")? {
            "sessionStart" => HookEvent::SessionStart(Source::Startup),
            "beforeSubmitPrompt" => HookEvent::Prompt(request::own_words(prompt(payload)?)),
            "preToolUse" => HookEvent::BeforeTool(tool(payload)?),
            // Only this event says whose server a tool is.
            "beforeMCPExecution" if payload["mcp_server_name"] == SERVER_NAME => {
                let call = Some(identity::call_of(&unpacked(&payload["tool_input"])));
                HookEvent::BeforeTool(Tool::Ours { call })
            }
            "postToolUse" => HookEvent::AfterTool(Some(succeeded(payload)?)),
            "postToolUseFailure" => HookEvent::AfterTool(failed(payload)),
            "preCompact" => HookEvent::BeforeCompaction,
            "stop" => match payload.text("status") {
                Some("aborted") => return Ok(None),
                Some("error") => HookEvent::Failed(Failure::ApiError),
                _ => HookEvent::Stop { last_words: None },
            },
            "sessionEnd" => HookEvent::SessionEnd,
            _ => return Ok(None),
        };
        let session = payload.required("conversation_id");
        let root = payload["workspace_roots"][0].as_str();
        Ok(Some(Hook {
            session: session.or(payload.required("session_id"))?.to_owned(),
            // The user's own hooks run in `~/.cursor`, and `cwd` is often empty.
            cwd: payload.text("cwd").or(root).map(local_path),
            transcript: payload.text("transcript_path").map(local_path),
            subagent: None,
            unique: payload.text("tool_use_id").is_some(),
            runtime: runtime(payload),
            talk: Vec::new(),
            event,
        }))
    }

    fn reply(&self, _: &Value, hook: &Hook, reply: &Reply) -> Option<String> {
        let answer = match (&hook.event, reply) {
            (HookEvent::BeforeTool(_), Reply::Refuse(reason)) => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
            (event, Reply::Context(text)) if self.delivers_context(event) && !text.is_empty() => {
                json!({"additional_context": text})
            }
            (HookEvent::Stop { .. }, Reply::Hold(reason)) => json!({"followup_message": reason}),
            _ => return None,
        };
        Some(answer.to_string())
    }

    /// Some releases take no output for invalid JSON, and block the tool.
    fn silence(&self) -> &'static str {
        "{}"
    }

    fn delivers_context(&self, event: &HookEvent) -> bool {
        use HookEvent::*;
        matches!(event, SessionStart(_) | Prompt(_) | AfterTool(_))
    }

    fn announces_compaction(&self) -> bool {
        false
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(CursorReader))
    }

    fn shell_marker(&self) -> &'static str {
        "CURSOR_AGENT"
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("CURSOR_CONVERSATION_ID")
    }
}

fn runtime(payload: &Value) -> Runtime {
    let mut parameters = payload.list("model_params").iter();
    let effort = parameters.find(|parameter| parameter["id"] == "effort");
    let model = payload.string("model_id").or(payload.string("model"));
    Runtime {
        model: model.filter(|model| !matches!(model.as_str(), "default" | "unknown")),
        effort: effort.and_then(|effort| effort.string("value")),
        ..crate::protocol::runtime_of("cursor")
    }
}

/// On Windows a folder can come as the path of a URL: `/c:/shop`.
fn local_path(path: &str) -> PathBuf {
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => path[1..].into(),
        _ => path.into(),
    }
}

/// Some fields hold their JSON as a string.
fn unpacked(field: &Value) -> Value {
    let inner = field.as_str().map(serde_json::from_str);
    inner.and_then(Result::ok).unwrap_or_else(|| field.clone())
}

fn tool(payload: &Value) -> Result<Tool, PayloadError> {
    let input = &payload["tool_input"];
    // The documentation names no key for a file, so one that is missing is no error.
    let file = input.text("file_path").or(input.text("path"));
    let files = Vec::from_iter(file.map(local_path));
    Ok(match payload.required("tool_name")? {
        "Read" => Tool::Read(files),
        "Write" | "Delete" => Tool::Edit(files),
        "Shell" => Tool::Shell(ShellCall {
            command: input.required("command")?.to_owned(),
            dir: (input.text("working_directory").or(input.text("cwd"))).map(local_path),
            ..ShellCall::default()
        }),
        _ => Tool::Other,
    })
}

fn succeeded(payload: &Value) -> Result<Tool, PayloadError> {
    let mut tool = tool(payload)?;
    if let Tool::Shell(call) = &mut tool {
        let result = unpacked(&payload["tool_output"]);
        let streams = ["output", "stdout", "stderr"].map(|key| result.text(key));
        let streams: Vec<_> = streams.into_iter().flatten().collect();
        call.output = result.as_str().map_or(streams.join("\n"), str::to_owned);
        call.exit = result.code("exitCode");
    }
    Ok(tool)
}

fn failed(payload: &Value) -> Option<Tool> {
    let Ok(Tool::Shell(mut call)) = tool(payload) else {
        return None;
    };
    call.output = payload.string("error_message").unwrap_or_default();
    match payload.text("failure_type") {
        Some("permission_denied") => return None,
        // The code is not given. Without one, the failure would not reach the next brief.
        Some("error") if !payload.flag("is_interrupt") => call.exit = Some(1),
        _ => {}
    }
    Some(Tool::Shell(call))
}
