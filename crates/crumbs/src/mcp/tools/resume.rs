use crumbtrail_model::frame;
use crumbtrail_project::Result;

use super::{Call, Tool};
use crate::dashboard::with_link;
use crate::mcp::schema::{object, text};
use crate::view::{Resumed, Returned};

pub const TOOL: Tool = Tool {
    name: "resume",
    description: "Get the brief: next action, rules, what happened, what is ruled out. \
        `context` finds the goal from a description. Every tool takes `project`, another project's name or path.",
    read_only: true,
    schema: || object([("goal", text()), ("context", text())], &[]),
    run,
};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    goal: Option<String>,
    context: Option<String>,
}

fn run(mut call: Call) -> Result<String> {
    let Arguments { goal, context } = call.arguments()?;
    let [goal, context] = [goal, context].map(|text| text.filter(|text| !text.trim().is_empty()));
    let project = &call.project;
    // A model that knows the goal may describe it as well.
    let Some(context) = context.filter(|_| goal.is_none()) else {
        let brief = project.hand_over(&project.resume(goal.as_deref())?);
        let brief = brief.unwrap_or_else(|| Resumed::NOTHING.to_owned());
        return Ok(with_link(brief, &call.context.env, project));
    };
    let found = project.resume_from(&context)?;
    let brief = found.brief.and_then(|brief| project.hand_over(&brief));
    let brief = brief.unwrap_or_else(|| Returned::NOTHING.to_owned());
    let notices = found.notices.iter().map(|notice| frame::quote(notice));
    let lines: Vec<_> = [brief].into_iter().chain(notices).collect();
    Ok(lines.join("\n"))
}
