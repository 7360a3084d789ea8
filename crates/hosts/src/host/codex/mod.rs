//! Codex.

mod transcript;

use std::path::{Path, PathBuf};

use crumbtrail_model::observed::Runtime;
use serde_json::{Map, Value};

use self::transcript::CodexReader;
use crate::payload::{Fields, PayloadError};
use crate::transcript::Reader;
use crate::transcript::tail::{self, Tail};
use crate::{Caller, Facts, Hook, HookEvent, Host, Launch, ShellCall, Start, Tool};
use crate::{identity, patch, protocol, todos};

const AGENT: &str = "codex";
const PROVIDER: &str = "OpenAI";

pub(super) struct Codex;

const START: Start = Start {
    daemon_argument: Some("app-server"),
    ..Start::new(&["codex"], Some(&["--"]), [&["exec"], &["--"]])
};
const FACTS: Facts = Facts {
    session_variable: Some("CODEX_SESSION_ID"),
    ..Facts::new("codex", "Codex", "CODEX_THREAD_ID", START)
};

impl Host for Codex {
    fn facts(&self) -> &Facts {
        &FACTS
    }

    fn parse(&self, payload: &Value) -> Result<Option<Hook>, PayloadError> {
        let event = match payload.required("hook_event_name")? {
            "PreToolUse" => Some(HookEvent::BeforeTool(tool(payload)?)),
            "PostToolUse" => Some(HookEvent::AfterTool(finished(payload)?)),
            _ => protocol::lifecycle_event(payload)?,
        };
        let Some(event) = event else { return Ok(None) };
        let mut hook = protocol::hook(payload, event, runtime(transcript_path(payload)))?;
        // A subagent's hooks name the subagent's own file.
        hook.transcript.take_if(|_| hook.subagent.is_some());
        Ok(Some(hook))
    }

    fn is_scripted(&self, launch: &Launch) -> bool {
        let source = launch
            .transcript
            .and_then(|path| meta_field(path, "source"));
        source.is_some_and(|source| source == "exec")
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(CodexReader::default()))
    }

    fn caller(&self, meta: &Map<String, Value>) -> Option<Caller> {
        let turn = meta.get("x-codex-turn-metadata");
        let call = identity::text(meta, "callId");
        let session = identity::text(meta, "sessionId");
        if turn.is_none() && (call.is_none() || session.is_none()) {
            return None;
        }
        let turn = turn.unwrap_or(&Value::Null);
        let session = session.or_else(|| turn.string("session_id"));
        let thread = identity::text(meta, "threadId").or_else(|| turn.string("thread_id"));
        let mut runtime = protocol::runtime(PROVIDER, AGENT);
        // The call does not name the provider, and a guess must not displace the transcript's word.
        runtime.provider.take_if(|_| {
            turn.text("model")
                .is_some_and(|model| !model.starts_with("gpt-"))
        });
        // A subagent has a thread of its own, and maybe another model.
        if thread.is_none() || thread == session {
            runtime.model = turn.string("model");
            runtime.effort = turn.string("reasoning_effort");
        }
        let folder = turn["workspaces"]
            .as_object()
            .and_then(|all| all.keys().next());
        Some(Caller {
            session,
            call,
            host: Some(self.name()),
            folder: folder.map(PathBuf::from),
            runtime,
        })
    }
}

fn transcript_path(payload: &Value) -> Option<&Path> {
    payload.text("transcript_path").map(Path::new)
}

fn runtime(transcript: Option<&Path>) -> Runtime {
    let provider = transcript
        .and_then(|path| meta_field(path, "model_provider"))
        .filter(|name| name != "openai");
    protocol::runtime(provider.as_deref().unwrap_or(PROVIDER), AGENT)
}

/// A text in the transcript's first record. These fields come early, and the whole system
/// prompt after them, so the record is not parsed.
fn meta_field(transcript: &Path, key: &str) -> Option<String> {
    let head = tail::head(transcript, 4096).ok()?;
    let head = String::from_utf8_lossy(&head);
    let (_, rest) = head.lines().next()?.split_once(&format!("\"{key}\":"))?;
    let (name, _) = rest.trim_start().strip_prefix('"')?.split_once('"')?;
    Some(name.to_owned())
}

fn tool(payload: &Value) -> Result<Tool, PayloadError> {
    let input = &payload["tool_input"];
    Ok(match payload.required("tool_name")? {
        "apply_patch" => Tool::Edit(patch::paths(input.required("command")?)),
        "Bash" => {
            let command = input.required("command")?;
            patch::paths_in_command(command).map_or_else(
                || {
                    Tool::Shell(ShellCall {
                        command: command.to_owned(),
                        ..ShellCall::default()
                    })
                },
                Tool::Edit,
            )
        }
        "update_plan" => todos::replace(&input["plan"], "step").map_or(Tool::Other, Tool::Todos),
        name => protocol::other_tool(name, payload),
    })
}

fn finished(payload: &Value) -> Result<Option<Tool>, PayloadError> {
    let response = payload.text("tool_response").unwrap_or_default();
    Ok(match tool(payload)? {
        Tool::Shell(call) => {
            let Execution { exit, dir } = execution(payload).unwrap_or_default();
            Some(Tool::Shell(ShellCall {
                exit,
                dir,
                output: response.to_owned(),
                ..call
            }))
        }
        Tool::Edit(paths) => {
            let applied = response.starts_with("Exit code: 0\n")
                || response
                    .lines()
                    .any(|line| line.starts_with("Success. Updated"));
            applied.then(|| {
                let through_shell = payload["tool_name"] == "Bash";
                let dir = through_shell.then(|| execution(payload)?.dir).flatten();
                Tool::Edit(patch::within(&dir.unwrap_or_default(), paths))
            })
        }
        tool => Some(tool),
    })
}

/// What the transcript knows about a command and the hook's payload does not.
#[derive(Default)]
struct Execution {
    exit: Option<i32>,
    /// Only if it is not the session's folder.
    dir: Option<PathBuf>,
}

fn execution(payload: &Value) -> Option<Execution> {
    let id = payload.text("tool_use_id")?;
    Tail::search(transcript_path(payload)?, |tail| {
        tail.records([id]).find_map(|record| {
            let event = &record["payload"];
            let item = match event.text("type")? {
                "item_completed" if event["item"]["id"] == id => &event["item"],
                // From releases that write no items.
                "exec_command_end" if event["call_id"] == id => event,
                "function_call_output" if event["call_id"] == id => {
                    let exit = Some(result_in(event.text("output")?).0?);
                    return Some(Execution { exit, dir: None });
                }
                _ => return None,
            };
            let dir = item.text("cwd").and_then(folder_of);
            Some(Execution {
                exit: item.code("exit_code"),
                dir: dir.filter(|dir| Some(dir) != payload.path("cwd").as_ref()),
            })
        })
    })
}

/// Newer releases give a command's folder as a URL.
pub(crate) fn folder_of(cwd: &str) -> Option<PathBuf> {
    let Some(path) = cwd.strip_prefix("file://") else {
        return Some(cwd.into());
    };
    let path = Some(path).filter(|path| path.starts_with('/'))?;
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    let mut pieces = if has_drive { &path[1..] } else { path }.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (hex, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok().map(PathBuf::from)
}

/// The exit code and the output in what the model is told of a command: JSON, or some status lines
/// and then the output.
pub(crate) fn result_in(told: &str) -> (Option<i32>, String) {
    let json: Value = serde_json::from_str(told).unwrap_or_default();
    if json.is_object() {
        let output = json.string("output").unwrap_or_default();
        return (json["metadata"].code("exit_code"), output);
    }
    let (status, output) = told.split_once("Output:").unwrap_or((told, ""));
    let labels = ["Exit code: ", "Process exited with code "];
    let mut codes = (status.lines()).flat_map(|line| labels.map(|it| line.strip_prefix(it)));
    (
        codes.find_map(|code| code?.trim().parse().ok()),
        output.to_owned(),
    )
}
