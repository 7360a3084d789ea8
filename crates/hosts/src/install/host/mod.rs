//! What each host wants, and where.

mod claude;
pub(super) mod codex;
mod copilot;
mod cursor;
mod gemini;
mod hermes;
pub(super) mod hook_switch;
mod opencode;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::entry::{OwnFile, Placed};
use super::plan::Drafts;
use super::{Error, Installed, Invocation, Machine, Part, Scope, Site};
use crate::SERVER_NAME;

/// Every host that can be set up.
pub static INSTALLERS: &[Installer] = &[
    claude::INSTALLER,
    codex::INSTALLER,
    gemini::INSTALLER,
    cursor::INSTALLER,
    copilot::INSTALLER,
    opencode::INSTALLER,
    hermes::INSTALLER,
];

/// Twice the hook's own deadline, so that the hook gives up, and logs why, before the host does.
const TIMEOUT_SECONDS: u32 = 10;

pub struct Installer {
    /// The value of `--agent`, and the name of the host's program.
    pub name: &'static str,
    /// The folder of the user's settings.
    pub(super) folder: fn(&Machine) -> PathBuf,
    pub(super) entries: fn(&Site) -> Vec<Placed>,
    /// Why the host would not heed the file with this path and text.
    pub(super) obstacles: fn(&Path, &str) -> Vec<String>,
    /// The folders of a work tree whose settings can switch off the user's own hooks too.
    pub(super) switch_folders: &'static [&'static str],
    /// What the user has to do once these parts are installed.
    pub(super) next_steps: fn(&Scope, &[Part]) -> Vec<&'static str>,
    /// Further edits that the removal of the hooks calls for.
    pub(super) after_hook_removal: Option<FollowUp>,
    /// Whether it reads settings in a work tree.
    pub has_project_scope: bool,
    /// Whether a project's MCP server is sure to start wherever a plugin's does.
    pub starts_project_servers: bool,
    /// Whether the user has installed our plugin, which needs no `setup`.
    pub(super) has_plugin: fn(&Machine) -> bool,
    start_event: &'static str,
}

type FollowUp = fn(&Site, &Installed, &mut Drafts) -> Result<(), Error>;

impl Installer {
    /// A host that needs nothing but its entries.
    const fn plain(
        name: &'static str,
        folder: fn(&Machine) -> PathBuf,
        entries: fn(&Site) -> Vec<Placed>,
    ) -> Self {
        Self {
            name,
            folder,
            entries,
            obstacles: |_, _| Vec::new(),
            switch_folders: &[],
            next_steps: |_, _| Vec::new(),
            after_hook_removal: None,
            has_project_scope: true,
            starts_project_servers: false,
            has_plugin: |_| false,
            start_event: "SessionStart",
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        INSTALLERS.iter().find(|installer| installer.name == name)
    }

    /// The name that people know the host by.
    pub fn title(&self) -> &'static str {
        crate::find(self.name).map_or(self.name, |host| host.title())
    }

    /// Whether the host is on this machine. Editors bring their own copy, which is on no `PATH`
    /// but leaves the same folder.
    pub fn is_present(&self, machine: &Machine) -> bool {
        (self.folder)(machine).is_dir() || machine.find_program(self.name).is_some()
    }

    /// What the host tells a hook when a new session starts in `folder`.
    pub fn sample_start(&self, session: &str, folder: &str) -> Value {
        json!({
            "hook_event_name": self.start_event,
            "source": "startup",
            "session_id": session,
            "cwd": folder,
        })
    }
}

fn powershell() -> Invocation {
    Invocation::new(
        "powershell.exe",
        &["-NoProfile", "-NonInteractive", "-Command"],
    )
}

fn unreadable(path: &Path, host: &str, flaw: &str) -> String {
    format!("{host} cannot read {} while it has {flaw}", path.display())
}

/// For the hosts that have no plugin of ours to bring it. The others would then have it twice.
fn skill(folder: &Path) -> Placed {
    let path = folder.join("skills").join(SERVER_NAME).join("SKILL.md");
    Placed::new(path, OwnFile::skill())
}

/// A plugin's id is its name and its marketplace's.
fn is_our_plugin(id: &str) -> bool {
    id.split_once('@')
        .is_some_and(|(name, _)| name == SERVER_NAME)
}
