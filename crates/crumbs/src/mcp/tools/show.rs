use crumbtrail_app::{page_of_turns, show};
use crumbtrail_core::Result;
use crumbtrail_work::list_goals;

use super::{Call, Tool, answer};
use crate::dashboard::with_link;
use crate::mcp::schema::{flag, number, object, text};
use crate::view::{Goals, Log};

pub const TOOL: Tool = Tool {
    name: "show",
    description: "Show any ref in full, with file and line; without one, list the goals. `history`: its log. `turns`: a session's or goal's conversation, by `page`.",
    read_only: true,
    schema: || {
        object(
            [
                ("ref", text()),
                ("history", flag()),
                ("turns", flag()),
                ("page", number()),
            ],
            &[],
        )
    },
    run,
};

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    #[serde(rename = "ref")]
    reference: Option<String>,
    history: bool,
    turns: bool,
    page: Option<usize>,
}

fn run(mut call: Call) -> Result<String> {
    let Arguments {
        reference,
        history,
        turns,
        page,
    } = call.arguments()?;
    let project = &call.project;
    match reference
        .as_deref()
        .filter(|reference| !reference.is_empty())
    {
        reference if history => answer(&Log {
            entries: crumbtrail_app::history(project, reference, 30)?,
            now: project.now(),
        }),
        Some(reference) if turns || page.is_some() => {
            answer(&page_of_turns(project, reference, page.unwrap_or(1))?)
        }
        Some(reference) => answer(&show(project, reference)?),
        None => answer(&Goals {
            goals: list_goals(project, false)?,
        })
        .map(|roadmap| with_link(roadmap, &call.context.env, project)),
    }
}
