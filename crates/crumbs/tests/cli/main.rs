//! Tests through the binary, with real git. One program, so that it is linked once.
//!
//! A test that rules out a known pitfall of such tools is named for the right behaviour.

#![allow(clippy::unwrap_used)]

mod support;

mod answers;
mod brief;
mod capture;
mod cards;
mod checkpoint;
mod checks;
mod conversation;
mod conversation_in_brief;
mod cursor;
mod dashboard;
mod docs;
mod doctor;
mod drift;
mod durability;
mod forget;
mod guard;
mod handoff;
mod handover;
mod history;
mod hook;
mod import;
mod instructions;
mod limits;
mod losses;
mod map;
mod mcp;
mod merge;
mod model;
mod notes;
mod passages;
mod plan;
mod project;
mod projects;
mod quickstart;
mod recall;
mod released;
mod right_work;
mod secrets;
mod setup;
mod shelves;
mod simulation;
mod sync;
mod team;
mod tidy;
mod unasked;
mod uninstall;
