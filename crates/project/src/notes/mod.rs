//! Keeps track of the code that notes, decisions and dead ends are about.
//!
//! - [`pin`] takes the fingerprint of code when a note is made or updated.
//! - [`follow`] says where that code is in one file now, and [`tree`] looks in all the others.
//! - [`survey`] does both for every card, and files the results in the index's [`table`]. It runs
//!   at a session's start, in the note commands, and when cards or annotated code have come, gone
//!   or moved. A write files its own [`additions`].
//! - [`near`] is the hot path. It asks the table which cards concern a file, and checks the answer
//!   against the disk.

mod additions;
mod filing;
mod folders;
mod follow;
mod history;
mod near;
mod pin;
mod placed;
mod survey;
mod table;
mod tree;

pub use additions::Additions;
pub use filing::stamp_of;
pub use follow::{Code, Staleness, Whereabouts, anchor_of, digest_of_lines};
pub use near::Near;
pub use pin::anchor_on;
pub use placed::Placed;
