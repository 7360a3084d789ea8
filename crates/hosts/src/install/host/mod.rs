//! What each host wants, and where.

mod claude;
pub(super) mod codex;
mod gemini;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::entry::Placed;
use super::plan::Drafts;
use super::{Error, Installed, Invocation, Machine, Part, Scope, Site};

/// Every host that can be set up.
pub static INSTALLERS: &[Installer] = &[claude::INSTALLER, codex::INSTALLER, gemini::INSTALLER];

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
    /// What the user has to do once these parts are installed.
    pub(super) next_steps: fn(&Scope, &[Part]) -> Vec<&'static str>,
    /// Further edits that the removal of the hooks calls for.
    pub(super) after_hook_removal: Option<FollowUp>,
}

type FollowUp = fn(&Site, &Installed, &mut Drafts) -> Result<(), Error>;

impl Installer {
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
            "hook_event_name": "SessionStart",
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
