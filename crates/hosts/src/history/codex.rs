//! Codex: `sessions/<year>/<month>/<day>/rollout-….jsonl`, compressed once it is old.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Archive, Header, User, files_below};
use crate::payload::Fields;

pub const ARCHIVE: Archive = Archive {
    host: "codex",
    files,
    header,
};

fn files(user: &User, _: &[PathBuf]) -> Vec<PathBuf> {
    let top = user
        .folder_in("CODEX_HOME")
        .unwrap_or(user.home.join(".codex"));
    ["sessions", "archived_sessions"]
        .iter()
        .flat_map(|folder| files_below(&top.join(folder), 3))
        .collect()
}

fn header(record: &Value, _: &Path, _: &[PathBuf]) -> Option<Header> {
    let meta = (record["type"] == "session_meta").then(|| &record["payload"])?;
    let parent = meta.string("parent_thread_id");
    Some(Header {
        is_subagent: parent.is_some() || !meta["source"]["subagent"].is_null(),
        session: meta.string("session_id").or(parent).or(meta.string("id"))?,
        folder: meta.path("cwd"),
    })
}
