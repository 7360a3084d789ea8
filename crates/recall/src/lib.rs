//! Recall: finding earlier work from half a memory of it.
//!
//! `sources` lists what can be found right now, and `documents` and `passages` turn each into text. The
//! `index` keeps that text's words and vectors. A `catalogue` is one project's index brought up to
//! date, and a `library` of one or more is what gets ranked. [`search`] answers a question, and
//! `automatic` is what hooks and saves say without being asked.

mod automatic;
mod backlog;
mod catalogue;
mod documents;
mod fixes;
mod index;
mod library;
mod memory;
mod models;
mod order;
mod passages;
mod resume;
mod search;
mod sources;
mod upkeep;

pub use automatic::{
    attempts_near_plan, attempts_near_proposal, attempts_near_save, attempts_near_todos, hand_over,
    keys_in, recall_for_prompt,
};
pub use backlog::embed_backlog;
pub use documents::{Fact, Field, Passage, fact, work_state};
pub use fixes::earlier_fix;
pub use memory::Memory;
pub use models::{Embedding, Models};
pub use resume::{Recollection, resume_from};
pub use search::{Recall, Recalled, search};
pub use upkeep::{Reindexed, index_words, purge_recall, reindex, remove_outdated_index};
