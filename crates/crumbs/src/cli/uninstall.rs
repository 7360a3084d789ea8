use crumbtrail_app::left_by_init;
use crumbtrail_core::registry::known_projects;
use crumbtrail_hosts::install::{INSTALLERS, Part, Scope, Site};

use super::setup::{Agents, Consent, ScopeName, Task, project_scope, roll_out};
use crate::context::{Context, machine};
use crate::report::Result;
use crate::ui::Ui;

/// Take back what `setup` changed; your records stay
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agents: Agents,
    /// Whose settings to edit [default: your own, and this project's if you set them up]
    #[arg(long, value_enum)]
    scope: Option<ScopeName>,
    /// Only remove the hooks
    #[arg(long, conflicts_with = "mcp")]
    hooks: bool,
    /// Only remove the MCP server
    #[arg(long)]
    mcp: bool,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let machine = machine(context)?;
    let project = project_scope(context, &machine)?;
    let mut installers = args.agents.installers();
    if installers.is_empty() {
        installers.extend(INSTALLERS);
    }

    let (mut sites, mut left) = (Vec::new(), Vec::new());
    for &installer in &installers {
        let own = Site::new(installer, &machine, Scope::User);
        match args.scope {
            Some(ScopeName::Project) => {}
            _ if !args.mcp && own.has_only_users_server() => left.push(format!(
                "The MCP server in {} stays, since `setup` did not add it. To remove it, add --mcp.",
                own.title()
            )),
            _ => sites.push(own),
        }
        let Some(site) = project
            .clone()
            .map(|scope| Site::new(installer, &machine, scope))
        else {
            continue;
        };
        match args.scope {
            Some(ScopeName::Project) => sites.push(site),
            None if site.was_set_up_here() => sites.push(site),
            // Entries that came with the repository are the team's.
            None if !ui.json && site.inspect().is_ok_and(|found| !found.is_empty()) => ui.say(&format!(
                "This project's own settings for {} stay. To edit them too, add --scope project.",
                installer.title()
            )),
            _ => {}
        }
    }
    let parts = match (args.hooks, args.mcp) {
        (true, _) => &[Part::Hooks],
        (_, true) => &[Part::Mcp],
        _ => Part::ALL,
    };
    if parts == Part::ALL {
        let plugins = sites
            .iter()
            .filter(|site| site.scope == Scope::User && site.plugin_hook().is_some());
        left.extend(
            plugins.map(|site| format!("The plugin stays in {}; remove it there.", site.title())),
        );
        for other in known_projects(&context.env) {
            let scope = Scope::Project(other.root.clone());
            let is_set_up = |&it| Site::new(it, &machine, scope.clone()).was_set_up_here();
            if project.as_ref() != Some(&scope) && installers.iter().any(is_set_up) {
                left.push(format!(
                    "The project {} has settings of its own; run `crumbs uninstall` there.",
                    other.root.display()
                ));
            }
        }
        left.extend(left_by_init(&context.env, &context.project()?));
    }
    roll_out(
        ui,
        &machine,
        &sites,
        Task::Uninstall(parts, &left),
        &args.consent,
    )
}
