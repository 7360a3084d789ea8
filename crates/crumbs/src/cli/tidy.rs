use crumbtrail_core::Project;
use crumbtrail_work::tidy;

use crate::report::{Outcome, Result};
use crate::ui::Ui;

/// Archive what is finished, resolve merge conflicts and repair garbled text; a preview by default
#[derive(clap::Args)]
pub struct Args {
    /// Make the changes
    #[arg(long)]
    write: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let tidied = tidy(project, args.write)?;
    ui.show(&tidied)?;
    Ok(Outcome::finding_if(!tidied.refused.is_empty()))
}
