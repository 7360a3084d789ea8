use std::path::PathBuf;

use crumbtrail_app::{Init, init, remove_instructions};
use crumbtrail_core::Project;
use crumbtrail_model::Text;

use crate::context::Context;
use crate::report::Result;
use crate::ui::Ui;

const CHOICE: &str = "\
Knowledge goes into the repository: rules, notes on code, decisions and ideas.
Progress can go there too: goals, checkpoints and dead ends. Teammates can then pick up your work,
but each save changes a file that git sees, in `git status` and in your pull requests.
To change this later, run `crumbs init --shared-plans` or `crumbs init --private-plans`.
Share progress too?";

/// Keep this project's records in the repository, in .crumbs/
///
/// Without it everything works too, and all records stay private. It also registers the merge
/// driver, so run it once in each clone.
#[derive(clap::Args)]
pub struct Args {
    /// The project's folder; inside a repository, any folder of it
    #[arg(value_name = "DIR")]
    dir: Option<PathBuf>,
    /// The project's name, if not its folder's
    #[arg(long, value_name = "NAME")]
    project: Option<Text>,
    /// Keep new goals private, with their checkpoints and dead ends
    #[arg(long)]
    private_plans: bool,
    /// Share new goals, with their checkpoints and dead ends (the default in scripts)
    #[arg(long, conflicts_with = "private_plans")]
    shared_plans: bool,
    /// Add a marked block that tells agents of Crumbtrail to AGENTS.md and CLAUDE.md
    #[arg(long)]
    instructions: bool,
    /// Take that block out again, and do nothing else
    #[arg(long, conflicts_with_all = ["instructions", "project", "private_plans", "shared_plans"])]
    remove_instructions: bool,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let project = match args.dir {
        Some(dir) => Project::open_at(&context.env, &context.folder.join(dir))?,
        None => Some(context.project()?)
            .filter(Project::is_initialised)
            .map_or_else(|| Project::open_at(&context.env, &context.folder), Ok)?,
    };
    if args.remove_instructions {
        return ui.show(&remove_instructions(&project)?);
    }
    let private_plans = match (args.private_plans, args.shared_plans) {
        (false, false) if project.is_initialised() => None,
        (false, false) => ui.confirm(CHOICE).map(|share_progress| !share_progress),
        (private, _) => Some(private),
    };
    ui.show(&init(
        &project,
        &Init {
            name: args.project,
            private_plans,
            instructions: args.instructions,
        },
    )?)
}
