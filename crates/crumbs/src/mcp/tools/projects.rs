use std::path::PathBuf;

use crumbtrail_app::{list_projects, scan_for_projects};
use crumbtrail_core::Result;

use super::{Call, Tool, answer};
use crate::mcp::schema::{List, list, parameters, text};
use crate::view::Projects;

pub const TOOL: Tool = Tool {
    name: "projects",
    description: "List projects",
    read_only: true,
    schema: || {
        parameters(
            [
                ("status", text(), "Only these"),
                ("scan", list(text()), "Folders to search"),
            ],
            &[],
        )
    },
    run,
};

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    status: Option<String>,
    scan: List<PathBuf>,
}

fn run(mut call: Call) -> Result<String> {
    let Arguments { status, scan } = call.arguments()?;
    let env = &call.context.env;
    let roots: Vec<_> = scan
        .0
        .iter()
        .map(|root| call.project.root.join(root))
        .collect();
    scan_for_projects(env, &roots)?;
    let mut projects = list_projects(env, status.as_deref().filter(|status| !status.is_empty()))?;
    // The user has asked that agents be told nothing about these.
    projects.retain(|project| project.latest.status != "off");
    answer(&Projects {
        limits: crumbtrail_sessions::limits(&call.context.env),
        projects,
        now: env.now(),
    })
}
