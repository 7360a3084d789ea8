//! The installers, against settings files in a scratch home folder.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic, like tests")]

mod codex_trust;
mod commands;
mod home;
mod other_agents;
mod places;
mod plugins;
mod preservation;
mod refusals;
