mod choice;
mod history;
mod model;
mod rollout;

use crumbtrail_app::register_merge_driver;
use crumbtrail_hosts::install::{INSTALLERS, Installer, Part, Scope, Site};

use crate::context::Context;
use crate::report::{Report, Result};
use crate::ui::Ui;

pub(super) use self::choice::{Agents, ScopeName, project_scope};
pub(super) use self::rollout::{Consent, Task, roll_out};
use crate::context::machine;

/// Connect the agents on this machine; shows the changes first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    agents: Agents,
    /// Whose settings to edit
    #[arg(long, value_enum, default_value_t = ScopeName::User)]
    scope: ScopeName,
    /// Only add the MCP server
    #[arg(long)]
    no_hooks: bool,
    /// Do not download the model for searching by meaning
    #[arg(long)]
    no_model: bool,
    #[command(flatten)]
    consent: Consent,
    /// Offer the earlier sessions of every project, and not only of this one.
    #[arg(skip)]
    all_projects: bool,
}

impl Args {
    pub(super) fn for_quickstart(yes: bool, no_model: bool) -> Self {
        Self {
            agents: Agents::default(),
            scope: ScopeName::User,
            no_hooks: false,
            no_model,
            consent: Consent {
                dry_run: false,
                yes,
            },
            all_projects: true,
        }
    }
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let machine = machine(context)?;
    let mut installers = args.agents.installers();
    let has_scope = |it: &Installer| args.scope == ScopeName::User || it.has_project_scope;
    if let Some(installer) = installers.iter().find(|it| !has_scope(it)) {
        let message = format!("{} reads no settings from a project", installer.title());
        return Err(Report::new("UNSUPPORTED", message).hint("leave out --scope"));
    }
    if installers.is_empty() {
        let all = INSTALLERS.iter();
        installers.extend(all.filter(|it| has_scope(it) && it.is_present(&machine)));
    }
    if installers.is_empty() {
        let message = format!("none of these agents was found: {}", choice::supported());
        return Err(Report::new("NO_AGENT", message).hint("install one, or name one with --agent"));
    }
    let scope = match args.scope {
        ScopeName::User => Scope::User,
        ScopeName::Project => project_scope(context, &machine)?.ok_or_else(|| {
            Report::new(
                "REFUSED",
                "the settings in your home folder are your own, not a project's",
            )
            .hint("run this in a project, or leave out --scope")
        })?,
    };
    let sites: Vec<_> = installers
        .into_iter()
        .map(|installer| Site::new(installer, &machine, scope.clone()))
        .collect();
    let parts = if args.no_hooks {
        &[Part::Mcp]
    } else {
        Part::ALL
    };
    if !args.consent.dry_run {
        crate::stable_path::settle(&context.env)?;
    }
    if !args.no_hooks && !ui.json {
        ui.say(&history::what_is_kept(context));
    }
    let outcome = roll_out(ui, &machine, &sites, Task::Install(parts), &args.consent)?;
    // Git's configuration does not come with a clone, so each one needs the driver registered.
    let is_set_up = |site: &Site| site.inspect().is_ok_and(|found| !found.is_empty());
    if !args.consent.dry_run
        && sites.iter().any(is_set_up)
        && context
            .project()
            .is_ok_and(|p| p.is_initialised() && register_merge_driver(&p))
        && !ui.json
    {
        ui.say("Git merges this clone's records item by item.");
    }
    if !args.no_model {
        model::offer(ui, context, &args.consent);
    }
    history::offer(ui, context, &args.consent, args.all_projects);
    Ok(outcome)
}
