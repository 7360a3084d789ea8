//! What Crumbtrail needs from an agent program, and the list of those it knows.

mod bridged;
pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod copilot;
mod cursor;
pub(crate) mod gemini;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::transcript::Reader;
use crate::{Caller, Hook, HookEvent, PayloadError, Reply, Start, protocol};

pub static HOSTS: &[&dyn Host] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &cursor::Cursor,
    &copilot::Copilot,
    &bridged::OPENCODE,
    &bridged::HERMES,
];

/// Looks up a variable of the hook's environment.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What a hook can tell of how its host was started.
pub struct Launch<'a> {
    pub var: Variables<'a>,
    /// The host's command line. Empty where it cannot be read.
    pub arguments: &'a [String],
    pub transcript: Option<&'a Path>,
}

/// What is fixed about a host.
pub struct Facts {
    /// The value of `--agent`.
    pub name: &'static str,
    /// The name that people know it by.
    pub title: &'static str,
    /// A variable that is set in every shell that it starts.
    pub shell_marker: &'static str,
    /// The variable that holds the session's id in those shells.
    pub session_variable: Option<&'static str>,
    /// The variable in which it tells its hooks its own process id.
    pub pid_variable: Option<&'static str>,
    /// What on its command line makes it answer once and exit.
    pub one_shot_arguments: &'static [&'static str],
    /// Whether a hook follows each compaction. If not, only the transcript tells.
    pub announces_compaction: bool,
    /// What to print in place of no answer.
    pub silence: &'static str,
    pub start: Start,
}

impl Facts {
    const fn new(
        name: &'static str,
        title: &'static str,
        shell_marker: &'static str,
        start: Start,
    ) -> Self {
        Self {
            name,
            title,
            shell_marker,
            session_variable: None,
            pid_variable: None,
            one_shot_arguments: &[],
            announces_compaction: true,
            silence: "",
            start,
        }
    }
}

/// The host with this [`Host::name`].
pub fn find(name: &str) -> Option<&'static dyn Host> {
    HOSTS.iter().copied().find(|host| host.name() == name)
}

/// Who sent `payload` to a hook that was installed for `named`. Others run Claude Code's hooks too.
pub fn sender(named: &'static dyn Host, payload: &Value, var: Variables) -> &'static dyn Host {
    if named.name() != claude::Claude.name() {
        return named;
    }
    let borrower = HOSTS.iter().find(|host| host.has_sent(payload, var));
    borrower.map_or(named, |host| *host)
}

/// The defaults are Claude Code's hook protocol, which most hosts have adopted.
pub trait Host: Sync {
    fn facts(&self) -> &Facts;

    fn name(&self) -> &'static str {
        self.facts().name
    }

    fn title(&self) -> &'static str {
        self.facts().title
    }

    /// Whether this host sent a payload that came through one of Claude Code's hooks.
    fn has_sent(&self, _payload: &Value, _var: Variables) -> bool {
        false
    }

    /// Reads a hook's payload. `None` is an event that Crumbtrail has no use for.
    fn parse(&self, payload: &Value) -> Result<Option<Hook>, PayloadError>;

    /// Where a session's transcript is, for a host whose payloads do not always say.
    fn transcript_of(&self, _session: &str, _home: &Path, _var: Variables) -> Option<PathBuf> {
        None
    }

    /// Whether a script has started this session, as with `claude -p`.
    fn is_scripted(&self, launch: &Launch) -> bool {
        let mut given = launch
            .arguments
            .iter()
            .filter_map(|it| it.split('=').next());
        given.any(|argument| self.facts().one_shot_arguments.contains(&argument))
    }

    /// What to print, if anything. A reply that the host cannot deliver at this event is dropped.
    ///
    /// Ask even for [`Reply::Nothing`]: a host may need an answer for reasons of its own.
    fn reply(&self, payload: &Value, hook: &Hook, reply: &Reply) -> Option<String> {
        match reply {
            Reply::Context(_) if !self.delivers_context(&hook.event) => None,
            _ => protocol::reply(payload, hook, reply),
        }
    }

    /// Whether a [`Reply::Context`] to this event would reach the model.
    fn delivers_context(&self, event: &HookEvent) -> bool {
        protocol::delivers_context(event)
    }

    /// `None` if it keeps no transcript that can be read.
    fn reader(&self) -> Option<Box<dyn Reader>>;

    /// Recognises an MCP call's `_meta` as this host's.
    fn caller(&self, _meta: &Map<String, Value>) -> Option<Caller> {
        None
    }
}
