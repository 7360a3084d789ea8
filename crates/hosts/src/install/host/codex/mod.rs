//! Codex: hooks in `hooks.json`, MCP servers and the user's trust in hooks in `config.toml`.

pub mod trust;

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Installer, TIMEOUT_SECONDS, is_our_plugin, powershell, unreadable};
use crate::install::entry::{Handler, Hooks, Layout, Placed, TomlServer};
use crate::install::format::{json::Document, toml};
use crate::install::launch::Dialect;
use crate::install::{Invocation, Machine, Part, Platform, Scope, Site};

pub const INSTALLER: Installer = Installer {
    obstacles,
    next_steps,
    after_hook_removal: Some(trust::follow_moved_hooks),
    has_plugin,
    ..Installer::plain("codex", folder, entries)
};

const EVENTS: &[&str] = &[
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PreCompact",
    "Stop",
    "SessionEnd",
];

const HOOKS_FILE: &str = "hooks.json";
const CONFIG_FILE: &str = "config.toml";

/// The most that Codex allows. It warns about more at every start.
const SESSION_END_SECONDS: u32 = 3;

fn folder(machine: &Machine) -> PathBuf {
    machine
        .folder_in("CODEX_HOME")
        .unwrap_or_else(|| machine.home.join(".codex"))
}

fn folder_of(site: &Site) -> PathBuf {
    site.folder(".codex")
}

fn entries(site: &Site) -> Vec<Placed> {
    let Site {
        machine, program, ..
    } = site;
    let unix = Dialect::Posix.hook_line(program, INSTALLER.name);
    let windows = Dialect::PowerShell.hook_line(program, INSTALLER.name);
    let handler = match machine.platform {
        _ if program.is_bare() => Handler::LinePerPlatform { unix, windows },
        Platform::Unix => Handler::Line(unix),
        Platform::Windows => Handler::Line(windows),
    };
    let shell = match machine.platform {
        Platform::Unix => {
            let shell = machine.var("SHELL").and_then(|shell| shell.to_str());
            Invocation::new(
                shell.filter(|it| !it.is_empty()).unwrap_or("/bin/sh"),
                &["-c"],
            )
        }
        Platform::Windows => powershell(),
    };
    let hooks = Hooks {
        agent: INSTALLER.name,
        program: program.clone(),
        events: EVENTS,
        handler,
        options: |event| match event {
            "SessionEnd" => json!({"timeout": SESSION_END_SECONDS}),
            _ => json!({"timeout": TIMEOUT_SECONDS}),
        },
        shell,
        layout: Layout::Positional,
    };
    // No approval setting: Codex runs tools unasked whose annotations say that they are harmless.
    let server = TomlServer {
        program: program.clone(),
    };
    let folder = folder_of(site);
    vec![
        Placed::new(folder.join(HOOKS_FILE), hooks),
        Placed::new(folder.join(CONFIG_FILE), server),
    ]
}

fn obstacles(path: &Path, text: &str) -> Vec<String> {
    let document = path.ends_with(HOOKS_FILE).then(|| Document::parse(text));
    let Some(Ok(document)) = document else {
        return Vec::new();
    };
    [
        (document.has_comments(), "comments"),
        (document.has_bom(), "a byte order mark"),
    ]
    .into_iter()
    .filter(|(has, _)| *has)
    .map(|(_, flaw)| unreadable(path, INSTALLER.title(), flaw))
    .collect()
}

fn next_steps(scope: &Scope, parts: &[Part]) -> Vec<&'static str> {
    let mut steps = Vec::new();
    if *scope != Scope::User {
        steps.push("Codex reads these files only once you trust the project.");
    }
    if parts.contains(&Part::Hooks) {
        steps.push(
            "Codex skips new or changed hooks until you trust them: start `codex` and accept them \
             under \"Hooks need review\", or in `/hooks`.",
        );
    }
    steps
}

fn has_plugin(machine: &Machine) -> bool {
    let config = std::fs::read_to_string(folder(machine).join(CONFIG_FILE));
    let config = toml::parse(&config.unwrap_or_default()).unwrap_or_default();
    let plugins = config.get("plugins").and_then(|all| all.as_table_like());
    plugins
        .into_iter()
        .flat_map(|all| all.iter())
        .any(|(id, plugin)| {
            is_our_plugin(id) && plugin.get("enabled").and_then(|it| it.as_bool()) != Some(false)
        })
}
