//! Which session is behind an MCP call or a shell command.

use std::path::PathBuf;

use crumbtrail_model::observed::Runtime;
use serde_json::{Map, Value};

use crate::{HOSTS, Host};

/// The name of our MCP server, and of the plugin that may install it.
pub const SERVER_NAME: &str = "crumbtrail";

/// The argument through which a hook tells the MCP server the session, where nothing else does.
const SESSION_ARGUMENT: &str = "session";

/// Who made an MCP call. Each host reveals different parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Caller {
    pub session: Option<String>,
    /// The id that the hook before this call saw as [`crate::Tool::Ours`].
    pub call: Option<String>,
    /// A [`Host::name`].
    pub host: Option<&'static str>,
    /// The repository that the session works in.
    pub folder: Option<PathBuf>,
    pub runtime: Runtime,
}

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

/// A tool's `arguments`, and the one that names the session.
pub(crate) fn with_session(arguments: &Value, session: &str) -> Map<String, Value> {
    let mut arguments = arguments.as_object().cloned().unwrap_or_default();
    arguments.insert(SESSION_ARGUMENT.to_owned(), session.into());
    arguments
}

/// Stands in for a call's id where its arguments are all that the hook and the server both see.
pub(crate) fn call_of(arguments: &Value) -> String {
    let mut sorted = Value::Object(arguments.as_object().cloned().unwrap_or_default());
    sorted.sort_all_objects();
    crumbtrail_model::text::digest(sorted.to_string())
}

/// The host whose shell has these variables, and its session's id if it gives one.
///
/// An agent started by another inherits the outer one's variables, and nothing says which came
/// last. This takes the first of [`shell_sessions`].
pub fn shell_session(
    var: &dyn Fn(&str) -> Option<String>,
) -> Option<(&'static dyn Host, Option<String>)> {
    shell_sessions(var).next()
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
        let session = host.session_variable().and_then(set);
        (session.is_some() || set(host.shell_marker()).is_some()).then_some((host, session))
    })
}

pub(crate) fn text(object: &Map<String, Value>, key: &str) -> Option<String> {
    let text = object.get(key)?.as_str()?;
    (!text.is_empty()).then(|| text.to_owned())
}
