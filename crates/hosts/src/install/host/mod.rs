//! What each host wants, and where.

mod claude;
pub(super) mod codex;
mod copilot;
mod cursor;
mod gemini;
mod hermes;
mod opencode;

use std::path::Path;

use super::entry::{OwnFile, Placed};
use super::{Installer, Invocation, hook_switch};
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

impl Installer {
    pub fn named(name: &str) -> Option<&'static Self> {
        INSTALLERS.iter().find(|installer| installer.name == name)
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
