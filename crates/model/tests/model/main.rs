//! Records, plans and merges, without a disk.

#![allow(clippy::unwrap_used)]

mod brief;
mod conversation;
mod doc;
mod merge;
mod plan;
