//! What every feature builds on: a project, its settings, git, and the store of records.
//!
//! Open a [`Project`] from an [`Env`] and any folder in it, and say which [`Session`] is acting.
//! An operation then opens a [`Store`]: the lock, the two shelves with their index, and the
//! journal. It queues changes there and commits them together.
//!
//! Nothing here prints, or looks up the user's home, variables or clock by itself.

pub mod clock;
pub mod config;
mod conflict_copy;
pub mod disk;
mod env;
mod error;
pub mod failures;
pub mod files;
pub mod git;
mod identity;
pub mod losses;
mod project;
pub mod registry;
mod session;
mod shelf;
pub mod stamp;
mod store;

pub use env::Env;
pub use error::{Error, Result, Surface, not_found};
pub use identity::MARKER;
pub use project::{Mode, Project};
pub use session::{Session, host_title};
pub use shelf::{Place, SHELF, Shelf, ShelfFolder, is_work};
pub use store::*;
