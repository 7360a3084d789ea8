use crumbtrail_app::why;
use crumbtrail_core::Project;

use crate::report::Result;
use crate::ui::Ui;

/// Show the request, the reasons and the notes behind a line, a file's last change or a commit
#[derive(clap::Args)]
pub struct Args {
    /// FILE:LINE, FILE or a commit
    what: String,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    ui.show(&why(project, &args.what)?)
}
