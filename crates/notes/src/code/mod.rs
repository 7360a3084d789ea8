//! Finds the code that a card is about.
//!
//! [`pin`] takes its fingerprint, [`location`] finds it again in one file, and [`search`] looks in
//! all the others. [`history`] gets its earlier text from git.

mod folder;
mod history;
mod location;
mod pin;
mod search;

pub use folder::renamed_folder;
pub use history::diff_from_history;
pub use location::{Code, Location, Staleness, anchor_of, anchor_on, code_at, digest_of_lines};
pub use pin::{pin_notes, prepare_pin, site_named};
pub use search::{Tree, in_time, walk_files};
