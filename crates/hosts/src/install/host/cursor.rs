//! Cursor: `hooks.json`, `mcp.json` and the skill, in one folder.

use std::path::PathBuf;

use serde_json::json;

use super::{Installer, TIMEOUT_SECONDS, powershell, skill};
use crate::install::entry::{Handler, Hooks, JsonServer, Layout, Placed, Style};
use crate::install::launch::Dialect;
use crate::install::{Invocation, Machine, Platform, Scope, Site};

pub const INSTALLER: Installer = Installer {
    start_event: "sessionStart",
    next_steps: |scope, _| match scope {
        Scope::User => Vec::new(),
        Scope::Project(_) => vec!["Cursor runs these hooks only once you trust the workspace."],
    },
    ..Installer::plain("cursor", folder, entries)
};

const EVENTS: &[&str] = &[
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "beforeMCPExecution",
    "postToolUse",
    "postToolUseFailure",
    "subagentStop",
    "preCompact",
    "stop",
    "sessionEnd",
];

fn folder(machine: &Machine) -> PathBuf {
    machine.home.join(".cursor")
}

fn entries(site: &Site) -> Vec<Placed> {
    let Site {
        machine, program, ..
    } = site;
    let folder = site.folder(".cursor");
    let (dialect, shell) = match machine.platform {
        Platform::Unix => (Dialect::Posix, Invocation::new("/bin/sh", &["-c"])),
        Platform::Windows => (Dialect::PowerShell, powershell()),
    };
    let hooks = Hooks {
        agent: INSTALLER.name,
        program: program.clone(),
        events: EVENTS,
        // Cursor lets a tool run when a hook fails, but not always when it succeeds in silence.
        handler: Handler::Line(dialect.unguarded_line(program, INSTALLER.name)),
        options: |_| json!({"timeout": TIMEOUT_SECONDS}),
        shell,
        layout: Layout::Flat,
    };
    let server = JsonServer::new(program, Style::Plain);
    vec![
        Placed::new(folder.join("hooks.json"), hooks),
        Placed::new(folder.join("mcp.json"), server),
        skill(&folder),
    ]
}
