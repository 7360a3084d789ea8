use crumbtrail_project::Project;
use crumbtrail_project::Shelf;

use crate::report::Result;
use crate::ui::Ui;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "REF")]
    reference: String,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args, to: Shelf) -> Result {
    ui.show(&project.move_to(to, &args.reference)?)
}
