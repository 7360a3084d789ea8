//! Other tools' MCP tools, under their names and with their arguments, so that the instructions
//! that users have written for them keep working. Each follows its own tool's rules, through
//! the operations of `Project`.

mod checkpoint;
mod progress;
mod progressor;
mod sync;

use crumbtrail_core::{Error, Result};
use crumbtrail_model::{frame, mask, text};
use serde_json::{Map, Value};

use super::tools::Tool;
use crate::context::Context;

type Arguments = Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Compat {
    /// agent-checkpoint-mcp
    Checkpoint,
    /// Breadcrumbs, formerly Awesome Progress Tracker
    Progress,
    /// Progressor's core
    Progressor,
}

impl Compat {
    pub(super) fn tools(self) -> &'static [Tool] {
        match self {
            Self::Checkpoint => checkpoint::TOOLS,
            Self::Progress => progress::TOOLS,
            Self::Progressor => progressor::TOOLS,
        }
    }

    pub(super) fn describe(self) -> impl Iterator<Item = rmcp::model::Tool> {
        self.tools().iter().map(Tool::describe)
    }

    pub(super) fn call(
        self,
        tool: &Tool,
        context: &Context,
        meta: &Arguments,
        mut arguments: Arguments,
    ) -> Result<String, String> {
        match self {
            Self::Checkpoint => {
                if let Some(folder) = arguments.remove(checkpoint::FOLDER) {
                    arguments.insert("project".to_owned(), checkpoint::folder(context, folder));
                }
                tool.call(context, meta, arguments)
            }
            Self::Progress => {
                let found = progress::find_project(context, &mut arguments);
                let answer = found
                    .map_err(|error| error.to_string())
                    .and_then(|()| tool.call(context, meta, arguments));
                answer.map_err(|message| progress::error(&message))
            }
            Self::Progressor => tool.call(context, meta, arguments),
        }
    }
}

/// An answer that is no view of ours. Stored text in it is masked, and too much of it is cut.
fn plain(answer: &str) -> Result<String> {
    Ok(text::clip(&frame::defuse(&mask::printable(answer)), 20_000))
}

fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(message.into()))
}
