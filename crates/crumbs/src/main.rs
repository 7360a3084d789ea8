//! `crumbs`: the command line, the MCP server and the hook. Each only translates, to and from the
//! functions of the feature crates and of `crumbtrail_app`.

mod agent;
mod cli;
mod context;
mod dashboard;
mod hook;
mod logging;
mod mcp;
mod report;
mod stable_path;
mod ui;
mod view;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    // A hook runs inside every tool call, and must not fail even on a usage error. So it is
    // recognised before the command line's parser is built.
    match hook::requested(&arguments) {
        Some(request) => hook::run(request),
        None => {
            logging::to_standard_error();
            cli::run(arguments)
        }
    }
}
