//! Claude Code: `projects/<folder>/<session>.jsonl`, with its subagents' below `<session>/`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Archive, Header, User, entries, files_below};
use crate::payload::Fields;

pub const ARCHIVE: Archive = Archive {
    host: "claude",
    files,
    header,
};

/// A folder is named for where its sessions began, with a dash for all but letters and digits. So
/// two places can share a name, and only the records tell them apart.
fn name_of(folder: &Path) -> String {
    const MAX_NAME: usize = 200;
    let path = folder.to_string_lossy();
    let units = path
        .encode_utf16()
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric));
    units
        .map(|letter| letter.map_or('-', char::from))
        .take(MAX_NAME)
        .collect()
}

fn projects(user: &User) -> PathBuf {
    let top = user.folder_in("CLAUDE_CONFIG_DIR");
    top.unwrap_or(user.home.join(".claude")).join("projects")
}

/// Where Claude Code keeps `MEMORY.md` for the repository whose main worktree is `root`.
pub fn memory_folder(user: &User, root: &Path) -> PathBuf {
    projects(user).join(name_of(root)).join("memory")
}

fn files(user: &User, folders: &[PathBuf]) -> Vec<PathBuf> {
    let names = folders.iter().map(|it| name_of(it).to_ascii_lowercase());
    let names: Vec<_> = names.collect();
    let is_ours = |folder: &PathBuf| {
        let name = folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_ascii_lowercase();
        names.iter().any(|own| name.starts_with(own))
    };
    let files = entries(&projects(user))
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
    let named = if is_subagent {
        None
    } else {
        path.file_stem()?.to_str()
    };
    Some(Header {
        session: named.or(record.text("sessionId"))?.to_owned(),
        folder: record.path("cwd"),
        is_subagent,
    })
}
