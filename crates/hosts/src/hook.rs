//! Hook calls and their answers, in words that every host shares.

use std::path::PathBuf;

use crumbtrail_model::conversation::Item;
use crumbtrail_model::observed::{Failure, Runtime, TodoChange};

/// One call of the hook program. No text in it is masked or shortened yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub session: String,
    pub cwd: Option<PathBuf>,
    /// The folders that an editor has open.
    pub roots: Vec<PathBuf>,
    /// The main conversation's transcript, when this payload's path can be trusted to name it.
    pub transcript: Option<PathBuf>,
    /// Set when a subagent, not the main conversation, caused the call.
    pub subagent: Option<String>,
    /// Whether the payload holds a call id or a timestamp, so that an equal one is a duplicate.
    pub unique: bool,
    pub runtime: Runtime,
    /// What was said, as far as only this payload tells it: the host has no transcript for that.
    pub talk: Vec<Item>,
    pub event: HookEvent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum HookEvent {
    SessionStart(Source),
    SubagentStart,
    /// What the user asked, without the host's wrappers. Empty when the host wrote all of it.
    Prompt(String),
    BeforeTool(Tool),
    /// `None` when the tool failed or was refused without running a command.
    AfterTool(Option<Tool>),
    /// A call that only brings [`Hook::talk`].
    Talk,
    BeforeCompaction,
    Stop {
        last_words: Option<String>,
    },
    Failed(Failure),
    SessionEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Startup,
    Clear,
    Resume,
    Compact,
    /// A new session that begins with a copy of another's conversation.
    Fork,
}

/// A tool call. Paths are as the host gave them: absolute, or relative to the hook's `cwd`.
#[derive(Clone, Debug, PartialEq)]
pub enum Tool {
    Read(Vec<PathBuf>),
    /// Files written, created or deleted; both names of a moved one.
    Edit(Vec<PathBuf>),
    Shell(ShellCall),
    Todos(TodoChange),
    /// A plan is put up for approval.
    Plan(String),
    /// A call of Crumbtrail's own MCP server, with the id that the server will see, if any.
    Ours {
        call: Option<String>,
    },
    /// A call of another MCP server, with the files that it names and so may read or edit.
    Mcp(Vec<PathBuf>),
    Other,
}

impl Tool {
    pub(crate) fn of_other_server(arguments: &serde_json::Value) -> Self {
        match crate::payload::named_files(arguments) {
            files if files.is_empty() => Self::Other,
            files => Self::Mcp(files),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShellCall {
    pub command: String,
    /// The folder it ran in, when the call names one.
    pub dir: Option<PathBuf>,
    /// Unknown before the run, and for a command that was interrupted or left running.
    pub exit: Option<i32>,
    /// What it printed, without the host's wrappers.
    pub output: String,
    /// The host's id for a command that outlasts its call. The call that brings the result has the
    /// same id, and no `command`.
    pub job: Option<String>,
}

/// What to tell the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Nothing,
    /// Text for the model.
    Context(String),
    /// Keep the turn going, for this reason. Only an answer to [`HookEvent::Stop`].
    Hold(String),
    /// Do not run the tool, for this reason. Only an answer to [`HookEvent::BeforeTool`].
    Refuse(String),
}
