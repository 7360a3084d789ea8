//! Claude Code.

mod transcript;

use std::path::PathBuf;

use crumbtrail_model::observed::{Failure, Runtime, TodoChange};
use serde_json::{Map, Value};

use self::transcript::ClaudeReader;
use crate::payload::{Fields, PayloadError};
use crate::transcript::Reader;
use crate::{Caller, Facts, Hook, HookEvent, Host, Launch, Reply, ShellCall, Start, Tool};
use crate::{identity, protocol, todos};

pub(crate) struct Claude;

const START: Start = Start::new(&["claude"], Some(&["--"]), [&["-p"], &["--"]]);
const FACTS: Facts = Facts {
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    pid_variable: Some("CLAUDE_PID"),
    ..Facts::new("claude", "Claude Code", "CLAUDECODE", START)
};

impl Host for Claude {
    fn facts(&self) -> &Facts {
        &FACTS
    }

    fn parse(&self, payload: &Value) -> Result<Option<Hook>, PayloadError> {
        let event = match payload.required("hook_event_name")? {
            "PreToolUse" => Some(HookEvent::BeforeTool(tool(payload)?)),
            "PostToolUse" => Some(HookEvent::AfterTool(Some(succeeded(payload)?))),
            "PostToolUseFailure" => Some(HookEvent::AfterTool(failed(payload)?)),
            "StopFailure" => Some(HookEvent::Failed(failure(payload))),
            _ => protocol::lifecycle_event(payload)?,
        };
        event
            .map(|event| protocol::hook(payload, event, runtime()))
            .transpose()
    }

    fn reply(&self, payload: &Value, hook: &Hook, reply: &Reply) -> Option<String> {
        match (reply, &hook.event) {
            // Context keeps the turn going too, and unlike a block is not shown as a hook's error.
            (Reply::Hold(reason), HookEvent::Stop { .. }) => protocol::context(payload, reason),
            _ => protocol::reply(payload, hook, reply),
        }
    }

    fn is_scripted(&self, launch: &Launch) -> bool {
        (launch.var)("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk-"))
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(ClaudeReader::default()))
    }

    /// The session id in the server's environment goes stale, so only the call's id is of use.
    fn caller(&self, meta: &Map<String, Value>) -> Option<Caller> {
        Some(Caller {
            call: Some(identity::text(meta, "claudecode/toolUseId")?),
            host: Some(self.name()),
            runtime: runtime(),
            ..Caller::default()
        })
    }
}

pub(crate) fn runtime() -> Runtime {
    protocol::runtime("Anthropic", "claude-code")
}

fn tool(payload: &Value) -> Result<Tool, PayloadError> {
    let (input, result) = (&payload["tool_input"], &payload["tool_response"]);
    let file = |key| input.required(key).map(|path| vec![path.into()]);
    let todos = |change: Option<TodoChange>| change.map_or(Tool::Other, Tool::Todos);
    Ok(match payload.required("tool_name")? {
        "Read" => Tool::Read(file("file_path")?),
        "Grep" => Tool::Read(searched(input, result)),
        "Edit" | "MultiEdit" | "Write" => Tool::Edit(file("file_path")?),
        "NotebookEdit" => Tool::Edit(file("notebook_path")?),
        "Bash" | "PowerShell" => Tool::Shell(ShellCall {
            command: input.required("command")?.to_owned(),
            ..ShellCall::default()
        }),
        "ExitPlanMode" => input.string("plan").map_or(Tool::Other, Tool::Plan),
        "TodoWrite" => todos(todos_written(input)),
        "TaskCreate" => todos(task_created(result)),
        "TaskUpdate" => todos(task_updated(input, result)),
        name => protocol::other_tool(name, payload),
    })
}

/// The files whose lines a search has shown. Each line names its file, unless only one was searched.
fn searched(input: &Value, result: &Value) -> Vec<PathBuf> {
    let shown = if result["mode"] == "content" {
        result.text("content")
    } else {
        None
    };
    let lines = shown.unwrap_or_default().lines().take(1000);
    let mut names: Vec<_> = lines
        .filter_map(|line| Some(line.split_once(':')?.0))
        .collect();
    names.retain(|name| name.contains(['.', '/']) && !name.contains(char::is_whitespace));
    names.dedup();
    let alone = input
        .path("path")
        .filter(|path| shown.is_some() && path.extension().is_some());
    alone.map_or_else(
        || names.into_iter().map(Into::into).collect(),
        |file| vec![file],
    )
}

fn succeeded(payload: &Value) -> Result<Tool, PayloadError> {
    let mut tool = tool(payload)?;
    if let Tool::Shell(call) = &mut tool {
        let result = &payload["tool_response"];
        let exit_unknown = result.flag("interrupted")
            || payload["tool_input"].flag("run_in_background")
            || result.text("backgroundTaskId").is_some()
            // Some code other than 0 that the host deems harmless, such as grep's for no match.
            || result.text("returnCodeInterpretation").is_some();
        call.exit = (!exit_unknown).then_some(0);
        let streams: Vec<_> = ["stdout", "stderr"]
            .iter()
            .filter_map(|key| result.text(key))
            .collect();
        call.output = streams.join("\n");
    }
    Ok(tool)
}

fn failed(payload: &Value) -> Result<Option<Tool>, PayloadError> {
    payload.required("tool_name")?;
    // Malformed input is one of the ways in which a tool fails.
    let Ok(Tool::Shell(mut call)) = tool(payload) else {
        return Ok(None);
    };
    let error = payload.text("error").unwrap_or_default();
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    let exit = first
        .strip_prefix("Exit code ")
        .and_then(|code| code.trim().parse().ok());
    call.output = if exit.is_some() { rest } else { error }.to_owned();
    call.exit = if payload.flag("is_interrupt") {
        None
    } else {
        exit
    };
    Ok(Some(Tool::Shell(call)))
}

/// Reads a `StopFailure` payload or a transcript's error record.
pub(crate) fn failure(report: &Value) -> Failure {
    // A busy server's 429 is a `rate_limit` too. The payload tells that only in its message.
    let message = report.text("last_assistant_message").unwrap_or_default();
    let is_passing = report.flag("apiErrorIsTransient") || message.contains("not your usage limit");
    match report.text("error") {
        Some("rate_limit" | "billing_error") if !is_passing => Failure::UsageLimit,
        _ => Failure::ApiError,
    }
}

fn todos_written(input: &Value) -> Option<TodoChange> {
    todos::replace(&input["todos"], "content")
}

/// Gives a new task no state, so that seeing its creation again does not reopen it.
fn task_created(result: &Value) -> Option<TodoChange> {
    let task = &result["task"];
    Some(TodoChange::Set {
        id: task.string("id")?,
        text: Some(task.string("subject")?),
        state: todos::state(&task["status"]),
    })
}

fn task_updated(input: &Value, result: &Value) -> Option<TodoChange> {
    if !result.flag("success") {
        return None;
    }
    let id = result.string("taskId")?;
    let text = input.string("subject");
    let state = todos::state(&input["status"]).or(todos::state(&result["statusChange"]["to"]));
    (text.is_some() || state.is_some()).then_some(TodoChange::Set { id, text, state })
}
