//! Gemini CLI: `tmp/<project>/chats/session-….jsonl`, or one `.json` document in earlier releases.
//!
//! A message is written again whenever it gains a call or a result, so each part counts only once.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_model::observed::Runtime;
use crumbtrail_model::text;
use serde_json::{Value, json};

use super::{Act, Archive, Header, Reader, Story, User, entries, files_below};
use crate::payload::Fields;
use crate::{Host, Utterance, protocol};

pub const ARCHIVE: Archive = Archive {
    host: "gemini",
    files,
    header,
    markers: &[r#""sessionId""#, r#""user""#, r#""gemini""#],
    reader: |host| {
        let seen = HashSet::new();
        Box::new(Chat { host, seen })
    },
};

/// The file in which a project's folder says where the project is.
const ROOT: &str = ".project_root";

fn files(user: &User, folders: &[PathBuf]) -> Vec<PathBuf> {
    let top = user
        .folder_in("GEMINI_CLI_HOME")
        .unwrap_or(user.home.to_owned());
    let may_be_ours = |project: &PathBuf| {
        let name = project.file_name().unwrap_or_default().to_string_lossy();
        match stated_root(project) {
            Some(root) => folders.iter().any(|own| root.starts_with(own)) || cfg!(windows),
            // Earlier releases named the folder by the hash.
            None => name.len() != 64 || hashed(&name, folders).is_some(),
        }
    };
    let projects = entries(&top.join(".gemini").join("tmp")).filter(may_be_ours);
    projects
        .flat_map(|project| files_below(&project.join("chats"), 1))
        .collect()
}

fn stated_root(project: &Path) -> Option<PathBuf> {
    Some(fs::read_to_string(project.join(ROOT)).ok()?.trim().into())
}

/// The one of `folders` whose path has this SHA-256.
fn hashed(hash: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let has_hash =
        |folder: &&PathBuf| hash.starts_with(&text::digest(folder.as_os_str().as_encoded_bytes()));
    folders.iter().find(has_hash).cloned()
}

fn header(record: &Value, path: &Path, folders: &[PathBuf]) -> Option<Header> {
    let hash = record.text("projectHash")?;
    let is_subagent = record["kind"] == "subagent";
    // A subagent's file is in a folder named for the session.
    let parent = path.parent()?.file_name().and_then(|name| name.to_str());
    Some(Header {
        session: parent
            .filter(|_| is_subagent)
            .or(record.text("sessionId"))?
            .to_owned(),
        folder: hashed(hash, folders)
            .or_else(|| path.ancestors().skip(2).take(2).find_map(stated_root)),
        is_subagent,
    })
}

struct Chat {
    host: &'static dyn Host,
    /// The ids of the messages and calls that have been told.
    seen: HashSet<String>,
}

impl Reader for Chat {
    fn read(&mut self, record: &Value, story: &mut Story) {
        for message in record["$set"].list("messages") {
            self.read(message, story);
        }
        story.clock(record);
        let is_summary = |said: &Utterance| matches!(said, Utterance::User(words) if words.contains("<state_snapshot>"));
        if let Some(said) = self.host.utterance(record).filter(|said| !is_summary(said))
            && self.is_new(record)
        {
            story.hear(Some(said));
        }
        story.acts.extend(record.string("model").map(|model| {
            Act::Ran(Runtime {
                model: Some(model),
                ..protocol::runtime("Google", "gemini-cli")
            })
        }));
        for call in record.list("toolCalls") {
            let response = &call["result"][0]["functionResponse"]["response"];
            if response.is_null() || self.is_new(call) {
                story.acts.push(Act::Called);
                if !response.is_null() {
                    story.hook(self.host, payload(call, response));
                }
            }
        }
    }
}

impl Chat {
    fn is_new(&mut self, part: &Value) -> bool {
        part.string("id").is_none_or(|id| self.seen.insert(id))
    }
}

fn payload(call: &Value, response: &Value) -> Value {
    let error = Some(&response["error"]).filter(|error| !error.is_null());
    let error = error.or(Some(&call["status"]).filter(|status| *status != "success"));
    json!({
        "hook_event_name": "AfterTool", "tool_name": call["name"], "tool_input": call["args"],
        "tool_response": {"llmContent": response["output"], "returnDisplay": call["resultDisplay"], "error": error},
    })
}
