//! Cursor. It cannot be pointed at a scripted model, so this follows its documentation alone.

mod transcript;

use std::path::{Path, PathBuf};

use crumbtrail_model::conversation::{Item, Kind, Message};
use crumbtrail_model::observed::{Failure, Runtime};
use serde_json::{Value, json};

use self::transcript::CursorReader;
use crate::payload::{Fields, PayloadError, prompt};
use crate::transcript::Reader;
use crate::{Facts, Hook, HookEvent, Host, Reply, SERVER_NAME, ShellCall, Source, Start, Tool};
use crate::{Variables, identity, patch, request};

pub(super) struct Cursor;

const START: Start = Start::new(
    &["cursor-agent", "agent"],
    Some(&["--"]),
    [&["-p"], &["--"]],
);
const FACTS: Facts = Facts {
    session_variable: Some("CURSOR_CONVERSATION_ID"),
    announces_compaction: false,
    // Some releases take no output for invalid JSON, and block the tool.
    silence: "{}",
    one_shot_arguments: &["-p", "--print"],
    ..Facts::new("cursor", "Cursor", "CURSOR_AGENT", START)
};

impl Host for Cursor {
    fn facts(&self) -> &Facts {
        &FACTS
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
            // Its transcript has no results of tools, so only this event has a subagent's report.
            "subagentStop" => HookEvent::Talk,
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
        let session = session.or(payload.required("session_id"))?.to_owned();
        let transcript = payload.text("transcript_path").map(local_path);
        let (session, subagent, transcript) = match transcript.as_deref().and_then(parent_session) {
            Some(parent) => (parent, Some(session), None),
            None => (session, None, transcript),
        };
        let report = if event == HookEvent::Talk {
            payload.text("summary")
        } else {
            None
        };
        Ok(Some(Hook {
            session,
            cwd: folder(payload, &event),
            roots: roots(payload).collect(),
            transcript,
            subagent,
            unique: payload.text("tool_use_id").is_some(),
            runtime: runtime(payload),
            talk: Vec::from_iter(
                report.map(|text| Item::Message(Message::new(Kind::Report, text))),
            ),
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

    fn delivers_context(&self, event: &HookEvent) -> bool {
        use HookEvent::*;
        matches!(event, SessionStart(_) | Prompt(_) | AfterTool(_))
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(CursorReader))
    }
}

/// A subagent's hooks give its own id. Only its transcript's path names the parent:
/// `agent-transcripts/<parent>/subagents/<subagent>.jsonl`.
fn parent_session(transcript: &Path) -> Option<String> {
    let folder = transcript.parent().filter(|it| it.ends_with("subagents"))?;
    Some(folder.parent()?.file_name()?.to_str()?.to_owned())
}

/// The user's own hooks run in `~/.cursor`, and `cwd` is often empty. Of a workspace's several
/// roots, a tool's is the one that it works in.
fn folder(payload: &Value, event: &HookEvent) -> Option<PathBuf> {
    let place = match event {
        HookEvent::BeforeTool(tool) | HookEvent::AfterTool(Some(tool)) => match tool {
            Tool::Read(files) | Tool::Edit(files) => files.first(),
            Tool::Shell(call) => call.dir.as_ref(),
            _ => None,
        },
        _ => None,
    };
    let holder = roots(payload).find(|root| place.is_some_and(|place| place.starts_with(root)));
    (payload.text("cwd").map(local_path))
        .or(holder)
        .or(roots(payload).next())
}

fn roots(payload: &Value) -> impl Iterator<Item = PathBuf> {
    payload
        .list("workspace_roots")
        .iter()
        .filter_map(Value::as_str)
        .map(local_path)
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
        "Write" | "StrReplace" | "Delete" => Tool::Edit(files),
        "ApplyPatch" => {
            let patch = input.as_str().or(input.text("patch"));
            Tool::Edit(patch.map_or(files, patch::paths))
        }
        "Shell" => Tool::Shell(ShellCall {
            command: input.required("command")?.to_owned(),
            dir: (input.text("working_directory").or(input.text("cwd"))).map(local_path),
            ..ShellCall::default()
        }),
        name if name.starts_with("MCP:") => Tool::of_other_server(&unpacked(input)),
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
