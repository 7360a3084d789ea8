//! Claude Code: `projects/<folder>/<session>.jsonl`, with its subagents' below `<session>/`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crumbtrail_model::observed::{Failure, Runtime};
use serde_json::{Value, json};

use super::{Act, Archive, Header, Reader, Story, User, entries, files_below};
use crate::payload::{Fields, prose};
use crate::{HookEvent, Host, Utterance, protocol};

pub const ARCHIVE: Archive = Archive {
    host: "claude",
    files,
    header,
    markers: &[r#""user""#, r#""assistant""#],
    reader: |host| {
        let calls = HashMap::new();
        Box::new(Conversation { host, calls })
    },
};

/// A folder is named for where its sessions began, with a dash for all but letters and digits. So
/// two places can share a name, and only the records tell them apart.
fn files(user: &User, folders: &[PathBuf]) -> Vec<PathBuf> {
    const MAX_NAME: usize = 200;
    let name_of = |folder: &PathBuf| {
        let path = folder.to_string_lossy().to_ascii_lowercase();
        let units = path
            .encode_utf16()
            .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric));
        units
            .map(|letter| letter.map_or('-', char::from))
            .take(MAX_NAME)
            .collect::<String>()
    };
    let names: Vec<_> = folders.iter().map(name_of).collect();
    let top = user
        .folder_in("CLAUDE_CONFIG_DIR")
        .unwrap_or(user.home.join(".claude"));
    let is_ours = |folder: &PathBuf| {
        let name = folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_ascii_lowercase();
        names.iter().any(|own| name.starts_with(own))
    };
    let files = entries(&top.join("projects"))
        .filter(is_ours)
        .flat_map(|folder| files_below(&folder, 2));
    files
        .filter(|file| file.extension().is_some_and(|end| end == "jsonl"))
        .collect()
}

fn header(record: &Value, path: &Path, _: &[PathBuf]) -> Option<Header> {
    if !matches!(record.text("type")?, "user" | "assistant") || !record["message"].is_object() {
        return None;
    }
    let is_subagent = record.flag("isSidechain");
    // A session that was forked begins with records that name the other one.
    let named = path.file_stem()?.to_str().filter(|_| !is_subagent);
    Some(Header {
        session: named.or(record.text("sessionId"))?.to_owned(),
        folder: record.path("cwd"),
        is_subagent,
    })
}

struct Conversation {
    host: &'static dyn Host,
    /// The calls that have no result yet, by id.
    calls: HashMap<String, Value>,
}

impl Reader for Conversation {
    fn read(&mut self, record: &Value, story: &mut Story) {
        if !matches!(record.text("type"), Some("user" | "assistant")) {
            return;
        }
        story.folder = record.path("cwd");
        story.branch = record.string("gitBranch").filter(|branch| branch != "HEAD");
        let is_interruption = |said: &Utterance| matches!(said, Utterance::User(words) if words.starts_with("[Request interrupted by user"));
        story.hear(
            self.host
                .utterance(record)
                .filter(|said| !is_interruption(said)),
        );
        if !record.flag("isSidechain") {
            story.acts.extend(self.standing(record));
        }
        for block in record["message"].list("content") {
            match (
                block.text("type"),
                block.string("id"),
                block.text("tool_use_id"),
            ) {
                (Some("tool_use"), Some(id), _) => self.call(id, block, record, story),
                (Some("tool_result"), _, Some(id)) => {
                    if let Some(call) = self.calls.remove(id) {
                        story.hook(self.host, payload(&call, block, &record["toolUseResult"]));
                    }
                }
                _ => {}
            }
        }
    }
}

impl Conversation {
    /// What an answer ran on, or why there was none.
    fn standing(&self, record: &Value) -> Option<Act> {
        let payload = json!({"hook_event_name": "StopFailure", "session_id": "earlier", "error": record["error"]});
        let parsed = || self.host.parse(&payload).ok().flatten();
        if record.flag("isApiErrorMessage") {
            return Some(Act::Failed(match parsed()?.event {
                HookEvent::Failed(why) => why,
                _ => Failure::ApiError,
            }));
        }
        Some(Act::Ran(Runtime {
            model: Some(protocol::model(&record["message"])?),
            effort: record.string("effort"),
            ..parsed()?.runtime
        }))
    }

    fn call(&mut self, id: String, block: &Value, record: &Value, story: &mut Story) {
        if record.flag("isSidechain") {
            self.calls.insert(id, block.clone());
        } else if block["name"] == "TodoWrite" {
            // The whole list is in the call, which may be all that there is.
            story.acts.push(Act::Called);
            story.hook(self.host, payload(block, &Value::Null, &Value::Null));
        } else {
            story.acts.push(Act::Called);
            self.calls.insert(id, block.clone());
        }
    }
}

fn payload(call: &Value, result: &Value, details: &Value) -> Value {
    let event = if result.flag("is_error") {
        "PostToolUseFailure"
    } else {
        "PostToolUse"
    };
    let text = prose(&result["content"]);
    let response = if details.is_object() {
        details
    } else {
        &json!({"stdout": text})
    };
    json!({
        "hook_event_name": event, "tool_name": call["name"], "tool_input": call["input"],
        "tool_response": response, "error": text,
    })
}
