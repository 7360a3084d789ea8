//! Gemini CLI: everything in one `settings.json`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Installer, TIMEOUT_SECONDS, powershell, unreadable};
use crate::install::entry::{Handler, Hooks, JsonServer, Layout, Placed, Style};
use crate::install::format::json::{self, Document};
use crate::install::launch::Dialect;
use crate::install::{Invocation, Machine, Part, Platform, Scope, Site};

pub const INSTALLER: Installer = Installer {
    obstacles,
    next_steps,
    has_plugin,
    starts_project_servers: true,
    ..Installer::plain("gemini", folder, entries)
};

/// Not `PreCompress`, which fires before every request whether or not anything is compressed.
const EVENTS: &[&str] = &[
    "SessionStart",
    "BeforeAgent",
    "BeforeTool",
    "AfterTool",
    "AfterAgent",
    "SessionEnd",
];

/// What Gemini CLI shows while a hook runs, and what its `/hooks disable` takes.
const HOOK_NAME: &str = "crumbtrail";

/// The variable stands in for the home folder, not for `.gemini`.
fn folder(machine: &Machine) -> PathBuf {
    machine
        .folder_in("GEMINI_CLI_HOME")
        .as_ref()
        .unwrap_or(&machine.home)
        .join(".gemini")
}

fn entries(site: &Site) -> Vec<Placed> {
    let Site {
        machine, program, ..
    } = site;
    let folder = site.folder(".gemini");
    let settings = folder.join("settings.json");
    let (dialect, shell) = match machine.platform {
        Platform::Unix => (Dialect::Posix, Invocation::new("bash", &["-c"])),
        // To a teammate's bash, PowerShell is a syntax error: exit code 2, which blocks the tool.
        Platform::Windows if program.is_bare() => (Dialect::Either, powershell()),
        Platform::Windows => (Dialect::PowerShell, powershell()),
    };
    let hooks = Hooks {
        agent: INSTALLER.name,
        program: program.clone(),
        events: EVENTS,
        handler: Handler::Line(dialect.hook_line(program, INSTALLER.name)),
        options: |_| json!({"name": HOOK_NAME, "timeout": TIMEOUT_SECONDS * 1000}),
        shell,
        layout: Layout::Grouped,
    };
    vec![
        Placed::new(settings.clone(), hooks),
        Placed::new(settings, JsonServer::new(program, Style::Trusted)),
    ]
}

fn obstacles(path: &Path, text: &str) -> Vec<String> {
    let Ok(document) = Document::parse(text) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    if document.has_bom() {
        found.push(unreadable(path, INSTALLER.title(), "a byte order mark"));
    }
    if let Ok(Some(config)) = document.object(&["hooksConfig"]) {
        let disabled = json::get_texts(&config, "disabled").unwrap_or_default();
        if json::get(&config, "enabled") == Some(json!(false))
            || disabled.iter().any(|name| name == HOOK_NAME)
        {
            found.push(format!(
                "`hooksConfig` in {} switches our hooks off",
                path.display()
            ));
        }
    }
    found
}

fn next_steps(scope: &Scope, _: &[Part]) -> Vec<&'static str> {
    match scope {
        Scope::User => Vec::new(),
        Scope::Project(_) => vec!["Gemini CLI reads this file only once you trust the folder."],
    }
}

fn has_plugin(machine: &Machine) -> bool {
    let extensions = folder(machine).join("extensions");
    extensions.join(crate::SERVER_NAME).is_dir()
}
