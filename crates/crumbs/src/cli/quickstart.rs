use crumbtrail_app::{Import, import, list_projects};
use crumbtrail_core::{Env, Project};
use crumbtrail_hosts::history::write_sample;
use crumbtrail_hosts::install::INSTALLERS;
use crumbtrail_work::resume;

use super::setup;
use super::temp_project::TempProject;
use crate::context::{Context, machine};
use crate::report::{Outcome, Result};
use crate::ui::Ui;
use crate::view::Resumed;

/// Connect your agents, read their earlier sessions, and print a first brief
///
/// This is `crumbs setup`, but it offers the sessions of every project, and then prints the brief of
/// this project or else of your latest. If there is no agent or no work yet, it shows a hand-over
/// from a sample session, in a scratch folder that it removes again.
#[derive(clap::Args)]
pub struct Args {
    /// Only show the sample hand-over, and change nothing
    #[arg(long, conflicts_with_all = ["yes", "no_model"])]
    sample: bool,
    /// Do not download the model for searching by meaning
    #[arg(long)]
    no_model: bool,
    /// Do it without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    if args.sample {
        return show_sample(ui, &context.env);
    }
    let machine = machine(context)?;
    if !INSTALLERS.iter().any(|it| it.is_present(&machine)) {
        show_sample(ui, &context.env)?;
        ui.say("\nNo agent was found on this machine. Once you have one, run `crumbs quickstart` again.");
        return Ok(Outcome::Success);
    }
    let outcome = setup::run(
        ui,
        context,
        setup::Args::for_quickstart(args.yes, args.no_model),
    )?;
    // A script gets one JSON value, which is that of `setup`.
    if !ui.json {
        ui.say("");
        show_first_brief(ui, context)?;
        ui.say("\nNow restart your agents, and trust the new hooks if one asks. `crumbs doctor` checks each connection.");
    }
    Ok(outcome)
}

/// The README has this run in Crumbtrail's own checkout, where the user has no work.
fn show_first_brief(ui: &mut Ui, context: &Context) -> Result {
    let latest = list_projects(&context.env, None)?.into_iter();
    let latest = latest.filter_map(|it| Project::open(&context.env, &it.latest.path).ok());
    for project in [context.project()?].into_iter().chain(latest) {
        if project.is_off() || project.is_gone() {
            continue;
        }
        let brief = Resumed::new(resume(&project, None)?, project.brief_budget());
        if !brief.is_empty() {
            let folder = project.root.display();
            ui.say(&format!(
                "The next agent that you start in {folder} gets this brief:\n"
            ));
            return ui.show(&brief);
        }
    }
    ui.say("You have no work to resume yet.");
    show_sample(ui, &context.env)
}

/// The sample goes the way of any earlier session: through `import`, and then `resume`.
fn show_sample(ui: &mut Ui, env: &Env) -> Result {
    let scratch = TempProject::new()?;
    let without_home = Env {
        home: None,
        var: |_| None,
        ..env.clone()
    };
    let project = scratch.open(&without_home)?;
    let sample = Import {
        path: Some(write_sample(&project.root, env.now())?),
        ..Import::default()
    };
    import(&project, &sample, true, |_| {})?;
    ui.say(
        "In this sample, Claude Code was adding gift cards to a shop when it hit its usage limit.\n\
         It saved nothing. Codex, or any other agent that starts in that folder, gets this brief:\n",
    );
    ui.show(&Resumed::new(
        resume(&project, None)?,
        project.brief_budget(),
    ))
}
