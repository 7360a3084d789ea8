//! Claude Code: hooks and permissions in `settings.json`, MCP servers in a file of their own.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Installer, TIMEOUT_SECONDS, hook_switch, is_our_plugin, powershell, unreadable};
use crate::install::entry::{AllowRule, Handler, Hooks, JsonServer, Layout, Placed, Style};
use crate::install::format::json::{self, Document};
use crate::install::launch::Dialect;
use crate::install::{Invocation, Machine, Part, Platform, Scope, Site};

pub const INSTALLER: Installer = Installer {
    obstacles,
    switch_folders: &[".claude"],
    next_steps,
    has_plugin,
    ..Installer::plain("claude", folder, entries)
};

const EVENTS: &[&str] = &[
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PreCompact",
    "Stop",
    "StopFailure",
    "SessionEnd",
];

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

fn folder(machine: &Machine) -> PathBuf {
    machine
        .folder_in(FOLDER_VARIABLE)
        .unwrap_or_else(|| machine.home.join(".claude"))
}

/// Beside the default folder but inside a chosen one, unless an early version's file is there.
fn user_servers(machine: &Machine) -> PathBuf {
    let legacy = folder(machine).join(".config.json");
    if legacy.metadata().is_ok_and(|file| file.len() > 0) {
        return legacy;
    }
    machine
        .folder_in(FOLDER_VARIABLE)
        .as_ref()
        .unwrap_or(&machine.home)
        .join(".claude.json")
}

fn entries(site: &Site) -> Vec<Placed> {
    let Site {
        machine, program, ..
    } = site;
    let (folder, servers) = match &site.scope {
        Scope::User => (folder(machine), user_servers(machine)),
        Scope::Project(root) => (root.join(".claude"), root.join(".mcp.json")),
    };
    let settings = folder.join("settings.json");
    let line = Handler::Line(Dialect::Posix.hook_line(program, INSTALLER.name));
    let posix = |shell| Invocation::new(shell, &["-c"]);
    let (handler, shell) = match machine.platform {
        Platform::Unix => (line, posix("/bin/sh")),
        // A committed file has to suit everybody, and whoever has git on Windows has its bash.
        Platform::Windows if program.is_bare() => (line, posix("bash")),
        // Cursor and Copilot CLI run these hooks too. They drop `args`, and use PowerShell.
        Platform::Windows => match program.unquoted_on_windows() {
            // Claude Code may then use bash, which starts faster.
            Some(path) => {
                let line = format!("{path} hook --agent {}", INSTALLER.name);
                (Handler::Line(line), powershell())
            }
            None => {
                let line = Dialect::PowerShell.unguarded_line(program, INSTALLER.name);
                (Handler::PowerShell(line), powershell())
            }
        },
    };
    let hooks = Hooks {
        agent: INSTALLER.name,
        program: program.clone(),
        events: EVENTS,
        handler,
        options: |_| json!({"timeout": TIMEOUT_SECONDS}),
        shell,
        layout: Layout::Grouped,
    };
    vec![
        Placed::new(settings.clone(), hooks),
        Placed::new(settings, AllowRule),
        Placed::new(servers, JsonServer::new(program, Style::Plain)),
    ]
}

fn obstacles(path: &Path, text: &str) -> Vec<String> {
    let Ok(document) = Document::parse(text) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    if document.has_comments() {
        found.push(unreadable(path, INSTALLER.title(), "comments"));
    }
    found.extend(hook_switch::in_file(path, text));
    found
}

fn next_steps(scope: &Scope, parts: &[Part]) -> Vec<&'static str> {
    match scope {
        Scope::Project(_) if parts.contains(&Part::Mcp) => {
            vec!["Claude Code asks once whether to trust this folder and its MCP server: say yes."]
        }
        _ => Vec::new(),
    }
}

fn has_plugin(machine: &Machine) -> bool {
    let settings = std::fs::read_to_string(folder(machine).join("settings.json"));
    let settings = settings.unwrap_or_default();
    let plugins = Document::parse(&settings).ok();
    let plugins = plugins.and_then(|document| json::get(&document.top(), "enabledPlugins"));
    let mut plugins = plugins.iter().filter_map(|all| all.as_object()).flatten();
    plugins.any(|(id, enabled)| is_our_plugin(id) && enabled == true)
}
