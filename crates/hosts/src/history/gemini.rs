//! Gemini CLI: `tmp/<project>/chats/session-….jsonl`, or one `.json` document in earlier releases.

use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_model::text;
use serde_json::Value;

use super::{Archive, Header, User, entries, files_below};
use crate::payload::Fields;

pub const ARCHIVE: Archive = Archive {
    host: "gemini",
    files,
    header,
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
        session: match parent {
            Some(parent) if is_subagent => parent.to_owned(),
            _ => record.string("sessionId")?,
        },
        folder: hashed(hash, folders)
            .or_else(|| path.ancestors().skip(2).take(2).find_map(stated_root)),
        is_subagent,
    })
}
