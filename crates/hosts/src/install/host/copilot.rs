//! Copilot CLI: a hooks file of our own, the MCP server in a shared one, and the skill.

use std::path::PathBuf;

use serde_json::json;

use super::{Installer, TIMEOUT_SECONDS, hook_switch, powershell, skill};
use crate::host::copilot::FOLDER_VARIABLE;
use crate::install::entry::{Handler, Hooks, JsonServer, Layout, Placed, Style};
use crate::install::launch::Dialect;
use crate::install::{Invocation, Machine, Part, Platform, Scope, Site};

pub const INSTALLER: Installer = Installer {
    // It heeds the switch in a hooks file and in a repository, but not in the user's settings.
    obstacles: |path, text| {
        let found = if path.ends_with(HOOKS_FILE) {
            hook_switch::in_file(path, text)
        } else {
            None
        };
        found.into_iter().collect()
    },
    switch_folders: &[".github/copilot", ".claude"],
    next_steps,
    ..Installer::plain("copilot", folder, entries)
};

/// A command that fails is no failure of its tool, so `PostToolUseFailure` would add nothing.
const EVENTS: &[&str] = &[
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "SessionEnd",
];

const HOOKS_FILE: &str = "crumbtrail.json";

fn folder(machine: &Machine) -> PathBuf {
    machine
        .folder_in(FOLDER_VARIABLE)
        .unwrap_or_else(|| machine.home.join(".copilot"))
}

fn entries(site: &Site) -> Vec<Placed> {
    let Site {
        machine, program, ..
    } = site;
    let (folder, servers) = match &site.scope {
        Scope::User => (folder(machine), "mcp-config.json"),
        Scope::Project(root) => (root.join(".github"), "mcp.json"),
    };
    let hooks = Hooks {
        agent: INSTALLER.name,
        program: program.clone(),
        events: EVENTS,
        handler: Handler::LinePerShell {
            bash: Dialect::Posix.hook_line(program, INSTALLER.name),
            powershell: Dialect::PowerShell.hook_line(program, INSTALLER.name),
        },
        options: |_| json!({"timeoutSec": TIMEOUT_SECONDS}),
        shell: match machine.platform {
            Platform::Unix => Invocation::new("bash", &["-c"]),
            Platform::Windows => powershell(),
        },
        layout: Layout::Flat,
    };
    let server = JsonServer::new(program, Style::Plain);
    vec![
        Placed::new(folder.join("hooks").join(HOOKS_FILE), hooks),
        Placed::new(folder.join(servers), server),
        skill(&folder),
    ]
}

fn next_steps(scope: &Scope, parts: &[Part]) -> Vec<&'static str> {
    let mut steps = Vec::new();
    if parts.contains(&Part::Hooks) {
        steps.push("The hook allows our own tools without a prompt, and no others.");
    }
    if *scope != Scope::User {
        steps.push("Copilot CLI reads these files only once you trust the folder.");
    }
    steps
}
