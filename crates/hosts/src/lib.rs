//! Everything that differs between agent programs.
//!
//! A [`Host`] is one such program; [`HOSTS`] lists them and [`find`] picks one by name. No other
//! crate knows a host's JSON. There are three ways in:
//!
//! - **Hooks.** [`read_payload`] takes a payload from the pipe, [`Host::parse`] turns it into a
//!   [`Hook`], and [`Host::reply`] turns a [`Reply`] into the text that the host expects back.
//! - **Transcripts.** A [`transcript::Reading`] gives the conversation, from where the last one
//!   ended. [`history`] finds the transcripts of sessions that no hook has seen.
//! - **Identity.** [`caller`] names the session behind an MCP call, and [`shell_sessions`] those
//!   behind a command in an agent's shell.
//!
//! [`install`] edits each host's settings so that it calls us. Beside `src/`, `bridges/` holds the
//! plugins that it writes for OpenCode and Hermes, and `plugin/` the one for Claude Code and Codex.
//!
//! Hooks run inside every tool call, so nothing here needs setting up, and every read is bounded.

pub mod completion;
mod detect;
pub mod history;
mod hook;
mod host;
mod identity;
pub mod install;
mod json;
mod markup;
mod patch;
mod payload;
mod plans;
mod protocol;
mod questions;
mod request;
mod start;
mod stdin;
mod todos;
pub mod transcript;

pub use detect::{caller, shell_sessions, workspace_of_server};
pub use hook::*;
pub use host::{Facts, HOSTS, Host, Launch, Variables, find, sender};
pub use identity::{Caller, SERVER_NAME};
pub use payload::PayloadError;
pub use start::{HANDOVER_PROMPT, Start};
pub use stdin::read_payload;
