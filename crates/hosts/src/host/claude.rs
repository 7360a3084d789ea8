//! Claude Code.

use std::collections::BTreeMap;

use std::path::PathBuf;

use crumbtrail_model::observed::{Failure, Runtime, TodoChange};
use serde_json::{Map, Value};

use crate::payload::{Fields, PayloadError, prose};
use crate::{Caller, Hook, HookEvent, Host, News, Reply, ShellCall, Tail, Tool, Utterance};
use crate::{identity, markup, protocol, todos};

/// Elements that Claude Code sends in the user's name.
const OWN_TAGS: &[&str] = &[
    "bash-input",
    "bash-stderr",
    "bash-stdout",
    "command-args",
    "command-message",
    "command-name",
    "cross-session-message",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "local-command-stderr",
    "local-command-stdout",
    "system-reminder",
    "task-notification",
    "teammate-message",
    "user-prompt-submit-hook",
];

pub(super) struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn parse(&self, payload: &Value) -> Result<Option<Hook>, PayloadError> {
        let event = match payload.required("hook_event_name")? {
            "PreToolUse" => Some(HookEvent::BeforeTool(tool(payload)?)),
            "PostToolUse" => Some(HookEvent::AfterTool(Some(succeeded(payload)?))),
            "PostToolUseFailure" => Some(HookEvent::AfterTool(failed(payload)?)),
            "StopFailure" => Some(HookEvent::Failed(failure(payload))),
            _ => protocol::lifecycle_event(payload, OWN_TAGS)?,
        };
        event
            .map(|event| protocol::hook(payload, event, runtime()))
            .transpose()
    }

    fn reply(&self, payload: &Value, hook: &Hook, reply: &Reply) -> Option<String> {
        protocol::reply(payload, hook, reply)
    }

    fn delivers_context(&self, event: &HookEvent) -> bool {
        protocol::delivers_context(event)
    }

    fn announces_compaction(&self) -> bool {
        true
    }

    fn news(&self, tail: &Tail) -> News {
        let answers = || tail.records([r#""assistant""#]).filter(is_answer);
        let latest = answers().next().unwrap_or_default();
        News {
            last_words: answers().find_map(|answer| prose(&answer["message"]["content"])),
            todos: todo_changes(tail),
            runtime: Runtime {
                model: protocol::model(&latest["message"]),
                effort: latest.string("effort"),
                ..runtime()
            },
            failure: tail
                .records([r#""assistant""#, r#""user""#])
                .find(|record| is_error(record) || is_answer(record) || is_prompt(record))
                .filter(is_error)
                .map(|record| failure(&record)),
            compacted: tail.records([r#""compact_boundary""#]).any(|record| {
                is_main(&record, "system") && record["subtype"] == "compact_boundary"
            }),
            ..News::default()
        }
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

    fn utterance(&self, record: &Value) -> Option<Utterance> {
        let words = prose(&record["message"]["content"])?;
        if is_prompt(record) {
            return Some(Utterance::User(markup::without_elements(&words, OWN_TAGS)));
        }
        is_answer(record).then_some(Utterance::Agent(words))
    }

    fn shell_marker(&self) -> &'static str {
        "CLAUDECODE"
    }

    fn session_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_CODE_SESSION_ID")
    }

    fn pid_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PID")
    }
}

fn runtime() -> Runtime {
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
        "TodoWrite" => todos(todos_written(input)),
        "TaskCreate" => todos(task_created(result)),
        "TaskUpdate" => todos(task_updated(input, result)),
        name => protocol::other_tool(name, payload),
    })
}

/// The files whose lines a search has shown. Each line names its file, unless only one was searched.
fn searched(input: &Value, result: &Value) -> Vec<PathBuf> {
    let shown = result
        .text("content")
        .filter(|_| result["mode"] == "content");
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
    call.exit = exit.filter(|_| !payload.flag("is_interrupt"));
    Ok(Some(Tool::Shell(call)))
}

/// Reads a `StopFailure` payload or a transcript's error record.
fn failure(report: &Value) -> Failure {
    match report.text("error") {
        Some("rate_limit" | "billing_error") => Failure::UsageLimit,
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
    let id = result.string("taskId").filter(|_| result.flag("success"))?;
    let text = input.string("subject");
    let state = todos::state(&input["status"]).or(todos::state(&result["statusChange"]["to"]));
    (text.is_some() || state.is_some()).then_some(TodoChange::Set { id, text, state })
}

fn todo_changes(tail: &Tail) -> Vec<TodoChange> {
    let records: Vec<_> = tail
        .records([r#""TodoWrite""#, r#""task":"#, r#""taskId""#])
        .collect();
    // Only the result says whether an update worked, and only the call has a new subject.
    let mut updates = BTreeMap::new();
    let mut changes = Vec::new();
    for record in records
        .iter()
        .rev()
        .filter(|record| !record.flag("isSidechain"))
    {
        let result = &record["toolUseResult"];
        for block in record["message"].list("content") {
            match (block.text("type"), block.text("name")) {
                (Some("tool_use"), Some("TodoWrite")) => {
                    changes.extend(todos_written(&block["input"]))
                }
                (Some("tool_use"), Some("TaskUpdate")) => {
                    updates.insert(block.text("id"), &block["input"]);
                }
                (Some("tool_result"), _) => {
                    let input = updates
                        .remove(&block.text("tool_use_id"))
                        .unwrap_or(&Value::Null);
                    changes.extend(task_created(result).or_else(|| task_updated(input, result)));
                }
                _ => {}
            }
        }
    }
    changes
}

/// Whether a record has this type and belongs to the main conversation, not a subagent's.
fn is_main(record: &Value, kind: &str) -> bool {
    record["type"] == kind && !record.flag("isSidechain")
}

fn is_error(record: &Value) -> bool {
    is_main(record, "assistant") && record.flag("isApiErrorMessage")
}

fn is_answer(record: &Value) -> bool {
    is_main(record, "assistant") && !is_error(record) && record["message"]["model"] != "<synthetic>"
}

fn is_prompt(record: &Value) -> bool {
    is_main(record, "user")
        && !record.flag("isMeta")
        && !record.flag("isCompactSummary")
        && prose(&record["message"]["content"])
            .is_some_and(|text| !markup::without_elements(&text, OWN_TAGS).is_empty())
}
