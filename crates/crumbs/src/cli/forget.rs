use crumbtrail_app::{Forget, forget};
use crumbtrail_core::Project;
use crumbtrail_team::forget_on_team;

use crate::report::{Outcome, Result};
use crate::ui::Ui;
use crate::view::View;

/// Remove a record or session for good, with its history; a preview unless confirmed
#[derive(clap::Args)]
pub struct Args {
    /// A goal takes its checkpoints and dead ends with it
    #[arg(value_name = "REF", required_unless_present = "all")]
    reference: Option<String>,
    /// Every record and session of this project
    #[arg(long, conflicts_with = "reference")]
    all: bool,
    /// Only from the team server; a record that is not here needs its full ref
    #[arg(long, conflicts_with = "all")]
    team: bool,
    /// Do it without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    match args.reference {
        Some(typed) if args.team => {
            confirmed(ui, args.yes, |yes| forget_on_team(project, &typed, yes))
        }
        typed => {
            let what = typed.map_or(Forget::Everything, Forget::Named);
            confirmed(ui, args.yes, |yes| forget(project, &what, yes))
        }
    }
}

fn confirmed<V: View>(
    ui: &mut Ui,
    yes: bool,
    forget: impl Fn(bool) -> crumbtrail_core::Result<V>,
) -> Result {
    if !yes {
        ui.show(&forget(false)?)?;
        if ui.confirm("This cannot be undone. Forget it?") != Some(true) {
            if !ui.json {
                ui.say("Nothing was removed. To go ahead, add --yes.");
            }
            return Ok(Outcome::Success);
        }
    }
    ui.show(&forget(true)?)
}
