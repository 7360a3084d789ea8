//! A cache of where each card's code is now, as two [tables](table) in the index.
//!
//! An [`update`] compares every card with its row, and [locates](locate) the code of those that have
//! changed. It runs at a session's start, after a write, and when code has moved. A [`lookup`] is
//! the hooks' hot path: it asks for one file's rows, and checks them against the disk.

mod entry;
mod folders;
mod locate;
mod lookup;
mod table;
mod update;

pub use entry::stamp_of;
pub use folders::card_folders;
pub use locate::{LocatedNote, locate_new};
pub use lookup::{NoteMatch, annotated_below, locate_matches, notes_on};
pub use update::{
    CacheUpdate, commit, locate_all, open_with_notes, update_cache, update_cache_if_behind,
};
