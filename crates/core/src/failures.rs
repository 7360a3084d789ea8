//! The log of hook failures. A hook must not show an error, so `doctor` does it later.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use crumbtrail_model::excerpt;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::env::Env;
use crate::{disk, files};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 64 * 1024;
const MAX_DEBUG_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub format: u32,
    pub at: Timestamp,
    pub agent: String,
    pub message: String,
}

pub fn path(env: &Env) -> PathBuf {
    env.data.join(files::HOOK_FAILURES)
}

/// Where hooks write under `CRUMBS_LOG`.
pub fn debug_log_path(env: &Env) -> PathBuf {
    env.data.join(files::HOOK_LOG)
}

/// Starts it anew once it has grown large.
pub fn open_debug_log(env: &Env) -> std::io::Result<fs::File> {
    let path = debug_log_path(env);
    if fs::metadata(&path).is_ok_and(|log| log.len() > MAX_DEBUG_BYTES) {
        fs::rename(&path, path.with_extension("old.log"))?;
    }
    disk::append_private(&path)
}

/// Does its best: there is nowhere to report that this failed too.
pub fn record(env: &Env, agent: &str, message: &str) {
    let failure = Failure {
        format: FORMAT,
        at: env.now(),
        agent: agent.chars().take(40).collect(),
        message: excerpt::line(message, 500),
    };
    let line = serde_json::to_string(&failure).unwrap_or_default() + "\n";
    let path = path(env);
    if fs::metadata(&path).is_ok_and(|log| log.len() > MAX_BYTES) {
        let _ = fs::rename(&path, path.with_extension("old.jsonl"));
    }
    let _ = disk::create_private_dir(&env.data);
    let _ = disk::open_or_create(&path).and_then(|mut log| log.write_all(line.as_bytes()));
}

/// Oldest first.
pub fn read(env: &Env) -> Vec<Failure> {
    let log = fs::read(path(env)).unwrap_or_default();
    let lines = log.split(|&byte| byte == b'\n');
    lines
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}
