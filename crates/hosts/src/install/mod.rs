//! Connects hosts to Crumbtrail by editing their settings files, and disconnects them again.
//!
//! A [`Machine`] says where things are; nothing here reads the process's environment or prints.
//! Each host in [`INSTALLERS`] lists its *entries*: the hooks, MCP server and permission that are
//! ours in files that are otherwise the user's, and the few files that are ours entirely.
//!
//! A [`Site`] is one host at one [`Scope`]. It can
//! be [inspected](Site::inspect), and it draws up a [`Plan`] that can be shown and then
//! [applied](Plan::apply) to all of the host's files or to none.

mod disk;
mod entry;
mod error;
mod format;
mod hook_switch;
mod host;
mod launch;
mod machine;
mod plan;
mod receipt;
mod site;

pub use entry::{Installed, InstalledHook, Part};
pub use error::{Error, Problem};
pub use host::INSTALLERS;
pub use host::codex::trust as codex_trust;
pub use launch::{Invocation, Program};
pub use machine::{Machine, Platform, Scope};
pub use plan::{Action, Change, Plan};
pub use site::{Installer, Site};
