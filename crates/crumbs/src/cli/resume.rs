use crumbtrail_project::Project;

use crate::report::Result;
use crate::ui::Ui;
use crate::view::Resumed;

/// Print the brief: where the work stands and what to do next
#[derive(clap::Args, Default)]
pub struct Args {
    /// The goal to resume, in place of the latest work here
    #[arg(long, value_name = "REF")]
    goal: Option<String>,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let brief = project.resume(args.goal.as_deref())?;
    if project.is_off() && !ui.json {
        ui.say("Crumbtrail is off here, so agents get no brief. `crumbs on` changes that.");
    }
    ui.show(&Resumed::new(brief, project.brief_budget()))
}
