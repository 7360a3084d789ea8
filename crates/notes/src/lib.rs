//! Notes that follow their code, and reach an agent when it reads or edits that code.
//!
//! Decisions and dead ends can be about code too, so this crate speaks of *cards*. Each module uses
//! only those before it:
//!
//! - `code` takes a fingerprint of code, and finds that code again after it has changed or moved.
//! - `cache` keeps in the index where each card's code is now, so that a hook can look up one file.
//! - `commands` are `crumbs note …` and the `note` tool.
//! - `delivery` is what the hooks before and after a tool say.

mod cache;
mod code;
mod commands;
mod delivery;

pub use cache::{CacheUpdate, card_folders, commit, update_cache_if_behind};
pub use code::{Code, Staleness, code_at, pin_notes, prepare_pin, site_named, walk_files};
pub use commands::{
    Coverage, ListedNote, NewNote, NoteAdded, NoteCheck, NoteCounts, NoteEdit, NoteEdited,
    NoteFields, NoteFilter, NoteSearch, NoteVerify, NotesChecked, NotesVerified, Overlapping,
    SearchMatch, Tally, add_note, check_notes, edit_note, list_notes, note_coverage, note_now,
    notes_touched_since, prune_notes, remove_note, search_notes, verify_notes,
};
pub use delivery::{ToolCall, changed_by, follows_displacement, notes_after, notes_before};
