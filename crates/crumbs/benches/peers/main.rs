//! `crumbs` beside the tools that do the same jobs, as whole processes:
//!
//! ```sh
//! cargo bench -p crumbtrail --bench peers -- [JOB]... [--crumbs PROGRAM]... [--records N]...
//! ```
//!
//! It installs the peers under `target/`, exits with 1 if a target is missed, and panics if a run
//! did not do its work. `docs/internals/performance.md` describes each job.

#![allow(clippy::unwrap_used)]

mod data;
mod file_hook;
mod install;
mod mcp;
mod race;
mod recall;
mod session_start;
#[path = "../support/mod.rs"]
mod support;
mod transcript;
mod write;

use std::process::ExitCode;

use clap::Parser;
use install::Peers;
use race::Field;

type Job = fn(&Field);

const JOBS: &[(&str, Job)] = &[
    ("hook", file_hook::run),
    ("start", session_start::among_records),
    ("large", session_start::among_files),
    ("write", write::run),
    ("mcp", mcp::run),
    ("transcript", transcript::run),
    ("recall", recall::cold),
    ("embed", recall::throughput),
];

#[derive(Parser)]
struct Options {
    /// By default all
    #[arg(value_parser = JOBS.iter().map(|job| job.0).collect::<Vec<_>>())]
    jobs: Vec<String>,
    /// A build to measure (repeatable)
    #[arg(long, default_value = support::CRUMBS)]
    crumbs: Vec<String>,
    /// A number of records to measure at (repeatable)
    #[arg(long, default_values_t = [10, 1_000, 10_000, 100_000])]
    records: Vec<usize>,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    support::serve_peak_memory();
    let Options {
        jobs,
        crumbs,
        records,
        ..
    } = Options::parse();
    let peers = Peers::install(&crumbs[0]);
    let field = Field::new(crumbs, records, peers);
    for (name, job) in JOBS {
        if jobs.is_empty() || jobs.iter().any(|wanted| wanted == name) {
            job(&field);
        }
    }
    match field.missed() {
        0 => ExitCode::SUCCESS,
        missed => {
            println!("\n{missed} missed");
            ExitCode::FAILURE
        }
    }
}
