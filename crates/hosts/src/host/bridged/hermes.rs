//! Hermes Agent's tools.

use std::path::PathBuf;

use crumbtrail_model::conversation::Item;
use serde_json::Value;

use super::Bridged;
use crate::payload::Fields;
use crate::{ShellCall, Start, Tool, patch, plans, questions, todos};

pub const HERMES: Bridged = Bridged {
    facts: super::facts(
        "hermes",
        "Hermes",
        "HERMES_SESSION_ID",
        &["-z", "-q", "--query"],
        Start::new(&["hermes"], None, [&["chat"], &["--query="]]),
    ),
    tool,
    tool_talk,
};

/// How the answers begin that Hermes makes up when the user gives none.
const NO_ANSWERS: [&str; 3] = [
    "The user did not provide a response",
    "[oneshot mode: ",
    "[user did not respond",
];

fn tool(name: &str, input: &Value, result: &Value) -> Option<Tool> {
    if name == "terminal" {
        // -1 stands for a command that never ran, and 0 also for one that was left running.
        let exit = result.code("exit_code");
        return (exit != Some(-1)).then_some(Tool::Shell(ShellCall {
            command: input.string("command")?,
            dir: input.path("workdir"),
            exit: if input.flag("background") { None } else { exit },
            output: result.string("output").unwrap_or_default(),
            job: None,
        }));
    }
    if result.text("error").is_some() {
        return None;
    }
    Some(match name {
        "read_file" => Tool::Read(vec![input.path("path")?]),
        "write_file" | "patch" => Tool::Edit(edited(input, result)?),
        // The call may be a partial update; the result has the whole list.
        "todo" => Tool::Todos(todos::replace(&result["todos"], "content")?),
        _ if name.starts_with("mcp_") && !name.contains(crate::SERVER_NAME) => {
            Tool::of_other_server(input)
        }
        _ => Tool::Other,
    })
}

/// The result's paths come first: the call's are relative to wherever the agent's shell last went.
fn edited(input: &Value, result: &Value) -> Option<Vec<PathBuf>> {
    let reported = ["files_modified", "files_created", "files_deleted"].into_iter();
    let reported = reported.flat_map(|key| result.list(key));
    let paths: Vec<_> = reported.filter_map(Value::as_str).map(Into::into).collect();
    match input.text("patch") {
        _ if !paths.is_empty() => Some(paths),
        Some(patch) => Some(patch::paths(patch)),
        None => Some(vec![input.path("path")?]),
    }
}

fn tool_talk(name: &str, input: &Value, result: &Value) -> Option<Item> {
    let asked = std::slice::from_ref(input);
    let message = match name {
        "clarify" if result.is_null() => questions::asked(asked),
        "clarify" => {
            let answer = result.text("user_response")?;
            if NO_ANSWERS.iter().any(|start| answer.starts_with(start)) {
                return None;
            }
            questions::chosen(asked, |_, _| &result["user_response"])
        }
        "write_file" if result.is_object() && result.text("error").is_none() => {
            plans::written(".hermes", input.text("path"), input.text("content"))?
        }
        _ => return None,
    };
    Some(Item::Message(message))
}
