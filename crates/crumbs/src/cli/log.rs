use std::num::NonZeroUsize;

use crumbtrail_app::{history, standup, time_named};
use crumbtrail_core::Project;

use crate::report::Result;
use crate::ui::Ui;
use crate::view::Log;

/// List checkpoints, other changes and sessions, newest first
#[derive(clap::Args)]
pub struct Args {
    /// Only what concerns this record or session
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// How many entries to list
    #[arg(long, short = 'n', value_name = "N", default_value = "20")]
    limit: NonZeroUsize,
    /// Sum up the work since a date, a span such as 3d, `today` or `yesterday`, for a stand-up
    #[arg(long, value_name = "WHEN", conflicts_with = "limit")]
    since: Option<String>,
    /// Sum up every project that is not switched off; since yesterday, unless you say otherwise
    #[arg(long, conflicts_with_all = ["reference", "limit"])]
    all_projects: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let typed = args.reference.as_deref();
    if let Some(when) = args
        .since
        .as_deref()
        .or(args.all_projects.then_some("yesterday"))
    {
        return ui.show(&standup(
            project,
            time_named(when, project.now())?,
            typed,
            args.all_projects,
        )?);
    }
    let entries = history(project, typed, jiff::Timestamp::MIN, args.limit.get())?;
    ui.show(&Log {
        entries,
        now: project.now(),
    })
}
