//! Where Crumbtrail keeps things, and everything that can be done with them.
//!
//! Open a [`Project`] from an [`Env`] and any folder in it, say which [`Session`] is acting, and
//! call an operation: each exists once, as a method in [`ops`], and returns plain data. The command
//! line, the MCP server and the hooks only translate. Nothing here prints, or looks up the user's
//! home, variables or clock by itself.
//!
//! Underneath, an operation opens a `Store`: the lock, the shelves with their index, the journal
//! and the sessions. It collects changes there and commits them together. As a rule the per-tool
//! hooks open none; they only append to a trail.

pub mod calls;
mod config;
mod disk;
mod env;
mod error;
pub mod failures;
mod git;
mod guard;
mod hooks;
mod notes;
pub mod ops;
pub mod process;
mod project;
pub mod recall;
mod resume;
mod sessions;
mod store;
pub mod team;

pub use env::Env;
pub use error::{Error, Result, Surface};
pub use project::Project;
pub use sessions::Session;
pub use store::Shelf;
