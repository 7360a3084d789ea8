//! What the hooks cost, as whole processes: `cargo bench --bench hooks [-- tools | stops]`.
//!
//! It exits with 1 if a target is missed, and panics if a hook did not do its work.

#![allow(clippy::unwrap_used)]

mod stops;
#[path = "../support/mod.rs"]
mod support;
mod tools;

use std::process::ExitCode;

fn main() -> ExitCode {
    support::serve_peak_memory();
    let part = std::env::args().skip(1).find(|it| !it.starts_with('-'));
    let met = match part.as_deref() {
        None => tools::run() & stops::run(),
        Some("tools") => tools::run(),
        Some("stops") => stops::run(),
        Some(other) => panic!("no part is named {other}; there are `tools` and `stops`"),
    };
    if met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
