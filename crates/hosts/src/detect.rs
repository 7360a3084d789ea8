//! Finds the host and session behind an MCP call or a shell command.

use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::identity::{Caller, SESSION_ARGUMENT, call_of, text};
use crate::{HOSTS, Host};

/// Who made an MCP call, from its `_meta` and the tool's arguments.
pub fn caller(meta: &Map<String, Value>, arguments: &Map<String, Value>) -> Caller {
    let known = HOSTS.iter().find_map(|host| host.caller(meta));
    let mut caller = known.unwrap_or_default();
    // The model can write arguments too, so what the host says comes first.
    caller.session = caller.session.or_else(|| text(arguments, SESSION_ARGUMENT));
    if caller.session.is_none() && caller.call.is_none() {
        caller.call = Some(call_of(&arguments.clone().into()));
    }
    caller
}

/// The first root of the editor window that has started this MCP server, if that is Cursor.
pub fn workspace_of_server(var: &dyn Fn(&str) -> Option<String>) -> Option<PathBuf> {
    Some(var("WORKSPACE_FOLDER_PATHS")?.split(',').next()?.into())
}

/// Every host that left its variables in this shell, the likeliest to be innermost first.
///
/// That is the reverse of [`HOSTS`]: Claude Code is usually the one that delegates, and guessing a
/// host without session ids cannot put work into the wrong session.
pub fn shell_sessions(
    var: &dyn Fn(&str) -> Option<String>,
) -> impl Iterator<Item = (&'static dyn Host, Option<String>)> {
    let set = move |name| var(name).filter(|value| !value.is_empty());
    HOSTS.iter().rev().filter_map(move |&host| {
        let session = host.facts().session_variable.and_then(set);
        (session.is_some() || set(host.facts().shell_marker).is_some()).then_some((host, session))
    })
}
