//! `disableAllHooks`, which Claude Code and Copilot CLI both heed.

use std::fs;
use std::path::Path;

use crate::install::format::json::{self, Document};

const KEY: &str = "disableAllHooks";

fn read(text: &str) -> Option<bool> {
    let document = Document::parse(text).ok()?;
    json::get(&document.object(&[]).ok()??, KEY)?.as_bool()
}

/// Says so if the file with this path and text switches hooks off.
pub fn in_file(path: &Path, text: &str) -> Option<String> {
    read(text)?.then(|| format!("`{KEY}` in {} switches hooks off", path.display()))
}

/// The same for a folder of a work tree, where a person's own settings come before the team's.
pub fn in_folder(folder: &Path) -> Option<String> {
    let files = ["settings.local.json", "settings.json"].map(|name| folder.join(name));
    let texts = files.iter();
    let mut texts = texts.filter_map(|path| Some((path, fs::read_to_string(path).ok()?)));
    let (path, text) = texts.find(|(_, text)| read(text).is_some())?;
    in_file(path, &text)
}
