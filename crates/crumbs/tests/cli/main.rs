//! Tests through the binary, with real git. One program, so that it is linked once.

#![allow(clippy::unwrap_used)]

mod support;

mod checkpoint;
mod doctor;
mod setup;
mod uninstall;
