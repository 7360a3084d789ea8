//! The kinds of thing that we put into settings files. Each edits text and touches no file.

mod allow_rule;
mod hooks;
mod json_server;
mod own_file;
mod server;
mod toml_server;
mod yaml;

use std::path::PathBuf;

pub(super) use allow_rule::AllowRule;
pub(super) use hooks::{Handler, Hooks, Layout};
pub(super) use json_server::{JsonServer, Style};
pub(super) use own_file::OwnFile;
pub(super) use toml_server::TomlServer;
pub(super) use yaml::{EnabledPlugin, YamlServer};

use super::{Invocation, Problem, Program};

/// Codex and Hermes give a server a bare environment, so without these it would look for the data
/// elsewhere than the hooks do.
pub(super) const PASSED_ON: [&str; 4] = [
    "CRUMBS_HOME",
    "CRUMBS_MODELS",
    "CRUMBS_DASHBOARD",
    "XDG_DATA_HOME",
];

/// What can be installed or removed on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Hooks,
    /// The MCP server, the permission to call it, and the skill that says when to.
    Mcp,
}

impl Part {
    pub const ALL: &[Self] = &[Self::Hooks, Self::Mcp];
}

pub(super) trait Entry {
    fn part(&self) -> Part;

    /// What it is, for a preview.
    fn title(&self) -> String;

    /// What it runs or grants, for a preview.
    fn detail(&self) -> String;

    /// `text` with this entry in it and up to date. Adding it again changes nothing.
    fn add(&self, text: &str) -> Result<String, Problem>;

    /// `text` without this entry, whichever binary it names. What the user had in the file
    /// `before` our first edit stays, such as an empty list that the entry went into.
    fn remove(&self, text: &str, before: &str) -> Result<String, Problem>;

    /// Reports what `text` holds of this entry.
    fn inspect(&self, text: &str, found: &mut Installed) -> Result<(), Problem>;
}

/// An entry and the file that it belongs in.
pub(super) struct Placed {
    pub path: PathBuf,
    pub entry: Box<dyn Entry>,
}

impl Placed {
    pub fn new(path: PathBuf, entry: impl Entry + 'static) -> Self {
        Self {
            path,
            entry: Box::new(entry),
        }
    }
}

/// What a host's settings hold of ours.
#[derive(Debug, Default)]
pub struct Installed {
    pub hooks: Vec<InstalledHook>,
    /// Whether a plugin of ours calls the hook, for all events.
    pub is_bridged: bool,
    /// Events that `setup` registers and that have no hook of ours.
    pub missing_events: Vec<&'static str>,
    /// The MCP server's program and arguments.
    pub server: Option<(Program, Vec<String>)>,
    /// Whether somebody else's MCP server has our name.
    pub clash: bool,
    /// Reasons why the host will not use these entries.
    pub obstacles: Vec<String>,
}

impl Installed {
    /// Notes the entry under our server's name, as JSON. Hosts spell its switch in two ways.
    fn note_server(&mut self, ours: Option<(Program, Vec<String>)>, entry: &serde_json::Value) {
        self.clash = ours.is_none() && !entry.is_null();
        if ours.is_some() && (entry["enabled"] == false || entry["disabled"] == true) {
            self.obstacles
                .push("our MCP server is switched off in its settings".to_owned());
        }
        self.server = ours;
    }

    pub fn is_empty(&self) -> bool {
        self.hooks.is_empty() && self.server.is_none()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstalledHook {
    pub event: String,
    /// Its place in the file: the event's group, and the hook in that group.
    pub position: (usize, usize),
    /// How many hooks follow it in its group.
    pub followers: usize,
    pub program: Program,
    /// What the host starts: usually a shell with the command line.
    pub invocation: Invocation,
}

impl InstalledHook {
    /// A plugin's, which stands for all events and has no place in a settings file.
    pub(super) fn direct(program: Program, agent: &str) -> Self {
        Self {
            event: "all".to_owned(),
            position: (0, 0),
            followers: 0,
            invocation: Invocation::new(program.as_str(), &["hook", "--agent", agent]),
            program,
        }
    }
}
