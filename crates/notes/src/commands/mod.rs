//! The operations on notes: add, edit, list, check and verify.

mod change;
mod check;
mod diff;
mod fields;
mod list;
mod listed;
mod verify;

pub use change::{
    NoteAdded, NoteEdited, Overlapping, add_note, edit_note, note_now, prune_notes, remove_note,
};
pub use check::{NoteCheck, NotesChecked, check_notes};
pub use diff::notes_touched_since;
pub use fields::{NewNote, NoteEdit, NoteFields};
pub use list::{
    Coverage, NoteCounts, NoteFilter, NoteSearch, SearchMatch, list_notes, note_coverage,
    search_notes,
};
pub use listed::ListedNote;
pub use verify::{NoteVerify, NotesVerified, Tally, verify_notes};
