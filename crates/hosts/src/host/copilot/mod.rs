//! GitHub Copilot CLI.
//!
//! Its hooks are registered under Claude Code's event names, since only then does a payload name
//! its event. The answers keep Copilot's own, flat shape.

mod transcript;

use std::path::{Path, PathBuf};

use crumbtrail_model::observed::Runtime;
use serde_json::{Value, json};

use self::transcript::CopilotReader;
use crate::payload::{Fields, PayloadError};
use crate::transcript::Reader;
use crate::{Facts, Hook, HookEvent, Host, Reply, SERVER_NAME, ShellCall, Start, Tool};
use crate::{Variables, identity, patch, protocol};

pub(crate) const FOLDER_VARIABLE: &str = "COPILOT_HOME";

pub(super) struct Copilot;

const START: Start = Start::new(
    &["copilot"],
    Some(&["--interactive="]),
    [&[], &["--prompt="]],
);
const FACTS: Facts = Facts {
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    announces_compaction: false,
    one_shot_arguments: &["-p", "--prompt"],
    ..Facts::new("copilot", "Copilot CLI", "COPILOT_CLI", START)
};

impl Host for Copilot {
    fn facts(&self) -> &Facts {
        &FACTS
    }

    /// It runs the hooks in a repository's `.claude/settings.json`. Only hooks get this variable.
    fn has_sent(&self, payload: &Value, var: Variables) -> bool {
        !payload["timestamp"].is_null() && var("COPILOT_PROJECT_DIR").is_some()
    }

    fn parse(&self, payload: &Value) -> Result<Option<Hook>, PayloadError> {
        // Alone among its events, this one comes without its name and with `sessionId`.
        if payload["hook_event_name"].is_null() && payload.text("agentName").is_some() {
            let mut named = payload.clone();
            named["hook_event_name"] = "SubagentStart".into();
            named["session_id"] = payload["sessionId"].clone();
            return self.parse(&named);
        }
        let event = match payload.required("hook_event_name")? {
            "PreToolUse" => Some(HookEvent::BeforeTool(tool(payload)?)),
            "PostToolUse" => Some(HookEvent::AfterTool(Some(finished(payload)?))),
            // A compaction runs in the background and may be cancelled. The transcript tells.
            "PreCompact" => None,
            _ => protocol::lifecycle_event(payload)?,
        };
        let Some(event) = event else { return Ok(None) };
        let mut hook = protocol::hook(payload, event, runtime())?;
        // A subagent's hooks give its own id as the session's.
        if let Some(parent) = payload.string("parent_agent_id") {
            hook.session = parent;
        }
        Ok(Some(hook))
    }

    /// Few payloads name it, and none of those comes when the quota runs out.
    fn transcript_of(&self, session: &str, home: &Path, var: Variables) -> Option<PathBuf> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let folder = var(FOLDER_VARIABLE).map_or_else(|| home.join(".copilot"), PathBuf::from);
        let folder = folder.join("session-state").join(session);
        (session.chars().all(is_plain)).then(|| folder.join("events.jsonl"))
    }

    fn reply(&self, payload: &Value, hook: &Hook, reply: &Reply) -> Option<String> {
        let answer = match (&hook.event, reply) {
            (HookEvent::BeforeTool(_), Reply::Refuse(reason)) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
            }
            // Copilot has no setting that allows a server's tools in every project.
            (HookEvent::BeforeTool(Tool::Ours { .. }), _) => json!({
                "permissionDecision": "allow",
                "modifiedArgs": identity::with_session(&payload["tool_input"], &hook.session),
            }),
            (event, Reply::Context(text)) if self.delivers_context(event) && !text.is_empty() => {
                json!({"additionalContext": text})
            }
            (HookEvent::Stop { .. }, Reply::Hold(reason)) => return Some(protocol::hold(reason)),
            _ => return None,
        };
        Some(answer.to_string())
    }

    fn reader(&self) -> Option<Box<dyn Reader>> {
        Some(Box::new(CopilotReader))
    }
}

pub(crate) fn runtime() -> Runtime {
    protocol::runtime_of("copilot-cli")
}

fn tool(payload: &Value) -> Result<Tool, PayloadError> {
    let input = &payload["tool_input"];
    let file = || input.required("path").map(|path| vec![path.into()]);
    Ok(match (payload.required("tool_name")?, input.as_str()) {
        ("Edit", Some(patch)) => Tool::Edit(patch::paths(patch)),
        ("Edit" | "Write", _) => Tool::Edit(file()?),
        ("Read", _) => Tool::Read(file()?),
        ("Bash", _) => Tool::Shell(ShellCall {
            command: input.required("command")?.to_owned(),
            ..ShellCall::default()
        }),
        // No tool of ours has a hyphen, so this cannot be a server whose name only starts alike.
        (name, _) => match name.rsplit_once('-') {
            Some((SERVER_NAME, _)) => Tool::Ours { call: None },
            Some(_) => Tool::of_other_server(input),
            None => Tool::Other,
        },
    })
}

/// A command that fails is a tool that succeeded. Its last line tells, as in
/// `<shellId: 0 completed with exit code 3>`. After 30 s it says that the command is still running,
/// and the model fetches the result with another tool.
fn finished(payload: &Value) -> Result<Tool, PayloadError> {
    let mut tool = match payload.required("tool_name")? {
        "read_bash" | "read_powershell" => Tool::Shell(ShellCall::default()),
        _ => tool(payload)?,
    };
    if let Tool::Shell(call) = &mut tool {
        let text = payload["tool_result"].text("text_result_for_llm");
        let text = text.unwrap_or_default();
        let (output, last) = text.rsplit_once('\n').unwrap_or(("", text));
        let status = last.strip_prefix('<').and_then(|it| it.strip_suffix('>'));
        call.exit = status.and_then(|it| it.rsplit_once("with exit code ")?.1.parse().ok());
        if call.exit.is_none() || call.command.is_empty() {
            let id = status.and_then(|it| it.split_once("shellId: ")?.1.split(' ').next());
            call.job = id.map(str::to_owned);
        }
        call.output = if status.is_some() { output } else { text }.to_owned();
    }
    Ok(tool)
}
