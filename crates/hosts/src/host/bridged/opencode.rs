//! OpenCode's tools.

use crumbtrail_model::conversation::Item;
use serde_json::Value;

use super::Bridged;
use crate::payload::Fields;
use crate::{ShellCall, Start, Tool, patch, plans, questions, todos};

pub const OPENCODE: Bridged = Bridged {
    facts: super::facts(
        "opencode",
        "OpenCode",
        "OPENCODE_SESSION_ID",
        &["run"],
        Start::new(&["opencode"], Some(&["--prompt="]), [&["run"], &["--"]]),
    ),
    tool,
    tool_talk,
};

/// Only a call that did not fail gets a result.
fn tool(name: &str, input: &Value, result: &Value) -> Option<Tool> {
    let file = || input.path("filePath").map(|path| vec![path]);
    Some(match name {
        "read" => Tool::Read(file()?),
        "edit" | "write" => Tool::Edit(file()?),
        "apply_patch" => Tool::Edit(patch::paths(input.text("patchText")?)),
        "bash" => Tool::Shell(ShellCall {
            command: input.string("command")?,
            dir: input.path("workdir"),
            exit: result.code("exit"),
            output: (result.string("output"))
                .filter(|output| output != "(no output)")
                .unwrap_or_default(),
            job: None,
        }),
        "todowrite" => Tool::Todos(todos::replace(&input["todos"], "content")?),
        // An MCP tool is `<server>_<tool>`.
        _ if name.contains('_') && !name.starts_with(crate::SERVER_NAME) => {
            Tool::of_other_server(input)
        }
        _ => Tool::Other,
    })
}

fn tool_talk(name: &str, input: &Value, result: &Value) -> Option<Item> {
    let asked = input.list("questions");
    let message = match (name, result.is_null()) {
        ("question", true) => questions::asked(asked),
        ("question", false) => questions::chosen(asked, |nth, _| &result["answers"][nth]),
        ("write", false) => {
            plans::written(".opencode", input.text("filePath"), input.text("content"))?
        }
        // It fails if the user says no.
        ("plan_exit", false) => return Some(Item::PlanApproved),
        _ => return None,
    };
    Some(Item::Message(message))
}
