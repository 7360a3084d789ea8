//! What an MCP call can tell of the session behind it.

use std::path::PathBuf;

use crumbtrail_model::observed::Runtime;
use serde_json::{Map, Value};

/// The name of our MCP server, and of the plugin that may install it.
pub const SERVER_NAME: &str = "crumbtrail";

/// The argument through which a hook tells the MCP server the session, where nothing else does.
pub(crate) const SESSION_ARGUMENT: &str = "session";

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

pub(crate) fn text(object: &Map<String, Value>, key: &str) -> Option<String> {
    let text = object.get(key)?.as_str()?;
    (!text.is_empty()).then(|| text.to_owned())
}
