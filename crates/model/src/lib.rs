//! Crumbtrail's data and its rules, without I/O or a clock.
//!
//! What people and agents *state* is a record: one Markdown file, held as a [`Doc`] that
//! survives editing. [`Goal`], [`Checkpoint`] and [`Card`] are views of
//! one; [`plan::Plan`] changes a goal, and [`merge`] joins two versions of any. Text enters a record
//! only as [`Text`], which has been through [`mask`].
//!
//! What a session *did* is its [`trail`], which [`activity`] and [`checks`] add up. What was *said*
//! in it is its [`conversation`].
//!
//! A [`brief::Brief`] lays out both for a returning session, within a budget and a [`frame`].

pub mod activity;
pub mod brief;
pub mod card;
pub mod checkpoint;
pub mod checks;
pub mod conversation;
pub mod doc;
pub mod excerpt;
pub mod frame;
pub mod goal;
mod input;
pub mod json;
pub mod labels;
pub mod mask;
pub mod merge;
pub mod note;
pub mod observed;
pub mod plan;
pub mod record;
pub mod repair;
pub mod sensitivity;
pub mod shell;
pub mod summary;
pub mod team;
pub mod text;
pub mod trail;

pub use card::Card;
pub use checkpoint::Checkpoint;
pub use doc::Doc;
pub use goal::{Goal, Status};
pub use input::{Text, TooLong};
pub use record::{Kind, Ref};
