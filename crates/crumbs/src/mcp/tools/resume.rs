use crumbtrail_project::Result;

use super::{Call, Tool};
use crate::mcp::schema::{object, text};
use crate::view::Resumed;

pub const TOOL: Tool = Tool {
    name: "resume",
    description: "Get the brief: next action, rules, what happened, what is ruled out. \
        Every tool takes `project`, another project's name or path.",
    read_only: true,
    schema: || object([("goal", text())], &[]),
    run,
};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    goal: Option<String>,
}

fn run(mut call: Call) -> Result<String> {
    let Arguments { goal } = call.arguments()?;
    let brief = call
        .project
        .resume(goal.as_deref().filter(|goal| !goal.is_empty()))?;
    Ok(brief
        .framed(call.project.brief_budget())
        .unwrap_or_else(|| Resumed::NOTHING.to_owned()))
}
