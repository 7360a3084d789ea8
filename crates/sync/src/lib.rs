//! Carries one user's private work between their machines, through a ref on any git remote.
//!
//! The ref holds encrypted objects, and an encrypted `index` that says what each is. [`exchange`]
//! fetches it through a `remote`, checks it with the `key`, merges the `records`, `sessions` and each
//! worktree's `snapshot` with what is here, and pushes the result. The `state` is what this machine
//! had at its last sync, which tells who has changed what. `apply` alone writes to the work tree.

mod apply;
mod exchange;
mod index;
mod key;
mod objects;
mod records;
mod remote;
mod report;
mod round;
mod sessions;
mod snapshot;
mod state;

pub use exchange::{Sync, exchange};
pub use key::{KEY_VARIABLE, key_to_show};
pub use report::{Counts, Synced};
