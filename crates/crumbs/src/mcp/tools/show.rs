use crumbtrail_app::{
    WhichPage, history, page_of_turns, pull_request, show, standup, time_named, why,
};
use crumbtrail_core::Result;
use crumbtrail_work::list_goals;

use super::{Call, Tool, answer};
use crate::dashboard::with_link;
use crate::mcp::schema::{flag, number, parameters, text};
use crate::view::{Goals, Log};

pub const TOOL: Tool = Tool {
    name: "show",
    description: "Show in full",
    read_only: true,
    schema: || {
        parameters(
            [
                ("ref", text(), "Default: all goals"),
                ("history", flag(), "Its log"),
                ("turns", flag(), "What was said"),
                ("page", number(), "Of turns"),
                ("at", text(), "Turns at this time"),
                ("pr", flag(), "As a pull request"),
                ("why", text(), "FILE:LINE or commit"),
                ("since", text(), "Stand-up: date, 3d"),
                ("all_projects", flag(), "For since"),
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
    at: Option<jiff::Timestamp>,
    pr: bool,
    why: String,
    since: String,
    all_projects: bool,
}

fn run(mut call: Call) -> Result<String> {
    let asked: Arguments = call.arguments()?;
    let project = &call.project;
    match asked.reference.as_deref().filter(|it| !it.is_empty()) {
        _ if !asked.why.is_empty() => answer(&why(project, &asked.why)?),
        reference if !asked.since.is_empty() || asked.all_projects => {
            let when = Some(asked.since.as_str()).filter(|it| !it.is_empty());
            let since = time_named(when.unwrap_or("yesterday"), project.now())?;
            answer(&standup(project, since, reference, asked.all_projects)?)
        }
        reference if asked.history => answer(&Log {
            entries: history(project, reference, jiff::Timestamp::MIN, 30)?,
            now: project.now(),
        }),
        Some(reference) if asked.pr => answer(&pull_request(project, reference)?),
        Some(reference) if asked.turns || asked.page.is_some() || asked.at.is_some() => answer(
            &page_of_turns(project, reference, WhichPage::of(asked.page, asked.at))?,
        ),
        Some(reference) => answer(&show(project, reference)?),
        None => answer(&Goals {
            goals: list_goals(project, false)?,
        })
        .map(|roadmap| with_link(roadmap, &call.context.env, project)),
    }
}
