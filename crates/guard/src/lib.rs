//! Keeps sensitive records and secrets out of git.
//!
//! `objection` says why a file must not be committed, and `predict` works out which files a shell
//! command would commit. [`refuse_commit`] is for the hook before a command, and [`check_staged`]
//! for git's own pre-commit hook.

mod objection;
mod predict;
mod refusal;

pub use objection::check_staged;
pub use refusal::refuse_commit;
