//! What the hook after a failed command adds. A command that succeeded costs one comparison here.

use crumbtrail_hosts::{Reply, Tool};
use crumbtrail_model::excerpt;

use super::Call;
use crate::Result;

impl Call<'_> {
    /// `reply`, followed by how the same error was got past before, if it was.
    pub(super) fn with_earlier_fix(&self, tool: Option<&Tool>, reply: Reply) -> Result<Reply> {
        let call = match tool {
            Some(Tool::Shell(call)) if call.exit.is_some_and(|code| code != 0) => call,
            _ => return Ok(reply),
        };
        // No trail holds such a command, and a search that finds nothing is no failure.
        if self.analysis(call).read_only {
            return Ok(reply);
        }
        let fix = self.project.earlier_fix(&excerpt::error(&call.output))?;
        Ok(match (reply, fix) {
            (Reply::Nothing, Some(fix)) => Reply::Context(fix),
            (Reply::Context(other), Some(fix)) => Reply::Context(format!("{other}\n{fix}")),
            (reply, _) => reply,
        })
    }
}
