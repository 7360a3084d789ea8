//! `CRUMBS_LOG=debug`: what the program passed over or could not do, masked like all else.

use std::io::Write;

use crumbtrail_core::{Env, failures};
use crumbtrail_model::mask;
use env_logger::{Builder, Target};
use log::LevelFilter;

use crate::context;

pub fn to_standard_error() {
    if let Some(level) = level() {
        start(level, Target::Stderr);
    }
}

/// Hosts show a hook's standard error to the user, or take it for a failure.
pub fn to_hook_log(env: &Env) {
    if let Some(level) = level()
        && let Ok(file) = failures::open_debug_log(env)
    {
        start(level, Target::Pipe(Box::new(file)));
    }
}

/// Any value that is not a level, such as `1`, means `debug`.
fn level() -> Option<LevelFilter> {
    let level = context::var("CRUMBS_LOG")?.trim().parse();
    Some(level.unwrap_or(LevelFilter::Debug)).filter(|&level| level != LevelFilter::Off)
}

fn start(level: LevelFilter, target: Target) {
    // Only our own crates: an HTTP library's log would hold the requests.
    Builder::new()
        .filter_module("crumb", level)
        .target(target)
        .format(|out, record| {
            let (now, message) = (jiff::Timestamp::now(), record.args().to_string());
            writeln!(
                out,
                "{now:.3} {} {}",
                record.level(),
                mask::printable(&message)
            )
        })
        .init();
}
