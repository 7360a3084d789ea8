//! Recall: finding earlier work from half a memory of it.
//!
//! [`sources`] lists what can be found right now, and [`documents`] turns each source into text.
//! The [`index`] keeps that text's words and vectors. A [`catalogue`] is an index brought up to
//! date, and a [`library`] of one or more is what gets ranked. [`search`] is the asked-for side and
//! [`unasked`] the other. [`settings`] says which [`models`] there are, and [`capture`] is what the
//! language model is for.

mod backlog;
mod capture;
mod catalogue;
mod documents;
mod fixes;
mod index;
mod library;
mod models;
mod notes;
mod resume;
mod search;
mod settings;
mod sources;
mod unasked;
mod upkeep;

pub use capture::{Capture, CaptureFailed, Captured};
pub use documents::{Fact, Field};
pub(crate) use documents::{fact, work_state};
pub use models::{Embedding, Models};
pub use notes::Notes;
pub use resume::Recollection;
pub use search::{Memory, Recall, Recalled};
pub(crate) use settings::Settings;
pub(crate) use unasked::shown_in;
pub use upkeep::Reindexed;
