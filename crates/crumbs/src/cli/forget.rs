use crumbtrail_project::Project;
use crumbtrail_project::ops::Forget;

use crate::report::{Outcome, Result};
use crate::ui::Ui;

/// Remove a record or session for good, with its history; a preview unless confirmed
#[derive(clap::Args)]
pub struct Args {
    /// A goal takes its checkpoints and dead ends with it
    #[arg(value_name = "REF", required_unless_present = "all")]
    reference: Option<String>,
    /// Every record and session of this project
    #[arg(long, conflicts_with = "reference")]
    all: bool,
    /// Do it without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let what = args.reference.map_or(Forget::Everything, Forget::Named);
    if !args.yes {
        ui.show(&project.forget(&what, false)?)?;
        if ui.confirm("This cannot be undone. Forget it?") != Some(true) {
            if !ui.json {
                ui.say("Nothing was removed. To go ahead, add --yes.");
            }
            return Ok(Outcome::Success);
        }
    }
    ui.show(&project.forget(&what, true)?)
}
