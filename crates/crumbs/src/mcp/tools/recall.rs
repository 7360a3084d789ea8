use crumbtrail_core::Result;
use crumbtrail_model::frame;
use crumbtrail_recall::{Recall, search};
use crumbtrail_team::recall_from_team;

use super::{Call, Tool, answer};
use crate::mcp::schema::{flag, number, parameters, text};
use crate::view::Hits;

pub const TOOL: Tool = Tool {
    name: "recall",
    description: "Search past records and sessions",
    read_only: true,
    schema: || {
        parameters(
            [
                ("query", text(), "Words or meaning"),
                ("all_projects", flag(), "Everywhere"),
                ("team", flag(), "On team server"),
                ("why", flag(), "Explain hits"),
                ("limit", number(), "Most hits"),
            ],
            &["query"],
        )
    },
    run,
};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    query: String,
    limit: Option<usize>,
    #[serde(default)]
    all_projects: bool,
    #[serde(default)]
    team: bool,
    #[serde(default)]
    why: bool,
}

fn run(mut call: Call) -> Result<String> {
    let arguments: Arguments = call.arguments()?;
    let limit = arguments
        .limit
        .unwrap_or(Recall::DEFAULT_LIMIT)
        .clamp(1, 50);
    let recalled = if arguments.team {
        recall_from_team(&call.project, &arguments.query, limit)?
    } else {
        search(
            &call.project,
            &Recall {
                query: arguments.query,
                limit,
                all_projects: arguments.all_projects,
            },
        )?
    };
    let hits = Hits {
        recalled,
        why: arguments.why,
        now: call.project.now(),
    };
    Ok(frame::wrap(&answer(&hits)?))
}
