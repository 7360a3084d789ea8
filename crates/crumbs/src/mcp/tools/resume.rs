use crumbtrail_core::Result;
use crumbtrail_model::frame;
use crumbtrail_recall::{Recalled, hand_over, resume_from};
use crumbtrail_work::resume;

use super::{Call, Tool, answer};
use crate::dashboard::with_link;
use crate::mcp::schema::{flag, parameters, text};
use crate::view::{Hits, Resumed, Returned};

pub const TOOL: Tool = Tool {
    name: "resume",
    description: "Get the brief: next action, rules, dead ends",
    read_only: true,
    schema: || {
        parameters(
            [
                ("goal", text(), "Goal ref"),
                ("context", text(), "Or describe the work"),
                ("why", flag(), "Explain match"),
            ],
            &[],
        )
    },
    run,
};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    goal: Option<String>,
    context: Option<String>,
    #[serde(default)]
    why: bool,
}

fn run(mut call: Call) -> Result<String> {
    let Arguments { goal, context, why } = call.arguments()?;
    let [goal, context] = [goal, context].map(|text| text.filter(|text| !text.trim().is_empty()));
    let project = &call.project;
    // A model that knows the goal may describe it as well.
    let Some(context) = context.filter(|text| goal.is_none() && !crumbtrail_embed::is_vague(text))
    else {
        let brief = hand_over(project, &resume(project, goal.as_deref())?);
        let brief = brief.unwrap_or_else(|| Resumed::NOTHING.to_owned());
        return Ok(with_link(brief, &call.context.env, project));
    };
    let found = resume_from(project, &context)?;
    let brief = found.brief.and_then(|brief| hand_over(project, &brief));
    let brief = brief.unwrap_or_else(|| Returned::NOTHING.to_owned());
    let notices = found.notices.iter().map(|notice| frame::quote(notice));
    let mut lines: Vec<_> = [brief].into_iter().chain(notices).collect();
    if why && !found.memories.is_empty() {
        let recalled = Recalled {
            hits: found.memories,
            notices: Vec::new(),
        };
        lines.push(frame::wrap(&answer(&Hits {
            recalled,
            why,
            now: project.now(),
        })?));
    }
    Ok(lines.join("\n"))
}
