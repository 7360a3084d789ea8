//! Ties an MCP call to its session, for hosts that tell only the hook whose call it is.
//!
//! The hook leaves a ticket under the call's id, and the server takes it. Tickets are not kept with a
//! project, because a session can move to another folder while its server stays where it began.

use std::fs;
use std::path::PathBuf;

use crumbtrail_core::{Env, Error, Result, clock, disk, files};
use crumbtrail_model::text;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub session: String,
    pub host: String,
    pub folder: PathBuf,
}

fn folder(env: &Env) -> PathBuf {
    env.data.join(files::CALLS)
}

pub fn leave(env: &Env, call: &str, ticket: &Ticket) -> Result {
    let path = folder(env).join(text::digest(call));
    disk::create_private_dir(&folder(env))
        .and_then(|()| fs::write(&path, serde_json::to_vec(ticket)?))
        .map_err(Error::io("write", &path))
}

pub fn take(env: &Env, call: &str) -> Option<Ticket> {
    let path = folder(env).join(text::digest(call));
    let ticket = serde_json::from_slice(&fs::read(&path).ok()?).ok();
    let _ = fs::remove_file(&path);
    ticket
}

/// Removes the tickets of calls that were refused, and so never reached the server.
pub fn prune(env: &Env) {
    clock::remove_older(&folder(env), SignedDuration::from_hours(24), env.now());
}
