use crumbtrail_project::Project;

use crate::report::Result;
use crate::ui::Ui;

/// Show a goal, task, detour, checkpoint, card or session in full, with its file and line
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "REF")]
    reference: String,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    ui.show(&project.show(&args.reference)?)
}
