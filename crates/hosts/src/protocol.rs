//! Claude Code's hook protocol, which other hosts have adopted in whole or in part.

use crumbtrail_model::observed::Runtime;
use serde_json::{Value, json};

use crate::payload::{Fields, PayloadError, prompt};
use crate::{Hook, HookEvent, Reply, SERVER_NAME, Source, Tool, request};

/// Reads the events that are not about a tool.
pub(crate) fn lifecycle_event(payload: &Value) -> Result<Option<HookEvent>, PayloadError> {
    Ok(Some(match payload.required("hook_event_name")? {
        "SessionStart" => HookEvent::SessionStart(source(payload)),
        "SubagentStart" => HookEvent::SubagentStart,
        "UserPromptSubmit" => HookEvent::Prompt(request::own_words(prompt(payload)?)),
        "PreCompact" => HookEvent::BeforeCompaction,
        "Stop" => HookEvent::Stop {
            last_words: payload.string("last_assistant_message"),
        },
        "SessionEnd" => HookEvent::SessionEnd,
        _ => return Ok(None),
    }))
}

pub(crate) fn source(payload: &Value) -> Source {
    match payload.text("source") {
        Some("resume") => Source::Resume,
        Some("compact") => Source::Compact,
        Some("clear") => Source::Clear,
        Some("fork") => Source::Fork,
        _ => Source::Startup,
    }
}

/// Adds the fields that every payload has. `runtime` is what is known without the payload.
pub(crate) fn hook(
    payload: &Value,
    event: HookEvent,
    mut runtime: Runtime,
) -> Result<Hook, PayloadError> {
    let subagent = payload.string("agent_id");
    // A subagent may run on another model than the session does.
    if subagent.is_none() {
        runtime.model = model(payload);
        runtime.effort = payload["effort"].string("level");
    }
    Ok(Hook {
        session: payload.required("session_id")?.to_owned(),
        cwd: payload.path("cwd"),
        roots: Vec::new(),
        transcript: payload.path("transcript_path"),
        subagent,
        unique: payload
            .text("tool_use_id")
            .or(payload.text("timestamp"))
            .is_some(),
        runtime,
        talk: Vec::new(),
        event,
    })
}

/// The `model` field, unless it is the placeholder on messages that the host made up itself.
pub(crate) fn model(holder: &Value) -> Option<String> {
    holder
        .string("model")
        .filter(|model| model != "<synthetic>")
}

pub(crate) fn runtime(provider: &str, agent: &str) -> Runtime {
    Runtime {
        provider: Some(provider.to_owned()),
        ..runtime_of(agent)
    }
}

/// For an agent that runs models of any provider.
pub(crate) fn runtime_of(agent: &str) -> Runtime {
    Runtime {
        agent: Some(agent.to_owned()),
        ..Runtime::default()
    }
}

/// A tool that the host has no special name for: one of our MCP server's, or of no interest.
pub(crate) fn other_tool(name: &str, payload: &Value) -> Tool {
    let server = name
        .strip_prefix("mcp__")
        .and_then(|rest| rest.split_once("__"));
    let ours = server.is_some_and(|(server, _)| match server.strip_prefix("plugin_") {
        Some(plugin_and_server) => {
            plugin_and_server.split_once('_') == Some((SERVER_NAME, SERVER_NAME))
        }
        None => server == SERVER_NAME,
    });
    if ours {
        Tool::Ours {
            call: payload.string("tool_use_id"),
        }
    } else if server.is_some() {
        Tool::of_other_server(&payload["tool_input"])
    } else {
        Tool::Other
    }
}

/// `Stop` is absent on purpose: context given there forces another turn.
pub(crate) fn delivers_context(event: &HookEvent) -> bool {
    use HookEvent::*;
    matches!(
        event,
        SessionStart(_) | SubagentStart | Prompt(_) | BeforeTool(_) | AfterTool(_)
    )
}

/// Holds only the required fields, since Codex discards an answer with one it does not know.
pub(crate) fn reply(payload: &Value, hook: &Hook, reply: &Reply) -> Option<String> {
    match (reply, &hook.event) {
        (Reply::Context(text), event) if delivers_context(event) => context(payload, text),
        (Reply::Hold(reason), HookEvent::Stop { .. }) => Some(hold(reason)),
        (Reply::Refuse(reason), HookEvent::BeforeTool(_)) => Some(refusal(reason)),
        _ => None,
    }
}

pub(crate) fn context(payload: &Value, text: &str) -> Option<String> {
    let event = payload.text("hook_event_name")?;
    let output = json!({ "hookEventName": event, "additionalContext": text });
    (!text.is_empty()).then(|| json!({ "hookSpecificOutput": output }).to_string())
}

pub(crate) fn hold(reason: &str) -> String {
    json!({ "decision": "block", "reason": reason }).to_string()
}

fn refusal(reason: &str) -> String {
    let output = json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    });
    json!({ "hookSpecificOutput": output }).to_string()
}
