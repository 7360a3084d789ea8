//! OpenCode: a plugin in place of hooks, the MCP server in `opencode.json`, and the skill.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Installer, skill};
use crate::SERVER_NAME;
use crate::install::entry::{JsonServer, OwnFile, Placed, Style};
use crate::install::{Machine, Scope, Site};

pub const INSTALLER: Installer = Installer::plain("opencode", folder, entries);

const BRIDGE: &str = include_str!("../../../bridges/opencode.js");

/// It follows the XDG convention on every platform.
fn folder(machine: &Machine) -> PathBuf {
    let configs = machine.folder_in("XDG_CONFIG_HOME");
    let configs = configs.unwrap_or_else(|| machine.home.join(".config"));
    configs.join("opencode")
}

/// OpenCode merges both files, so one that already has our name in it must be the one to edit.
fn settings(folder: &Path) -> PathBuf {
    let [plain, commented] = ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
    let name = format!("\"{SERVER_NAME}\"");
    let names_us = |file| fs::read_to_string(file).is_ok_and(|text| text.contains(&name));
    if commented.is_file() && (names_us(&commented) || !names_us(&plain)) {
        commented
    } else {
        plain
    }
}

fn entries(site: &Site) -> Vec<Placed> {
    let (settings, folder) = match &site.scope {
        Scope::User => (settings(&folder(site.machine)), folder(site.machine)),
        Scope::Project(root) => (settings(root), root.join(".opencode")),
    };
    let server = JsonServer::new(&site.program, Style::OpenCode);
    let bridge = OwnFile::bridge(BRIDGE, INSTALLER.name, &site.program);
    vec![
        Placed::new(folder.join("plugins").join("crumbtrail.js"), bridge),
        Placed::new(settings, server),
        skill(&folder),
    ]
}
