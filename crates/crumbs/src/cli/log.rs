use crumbtrail_app::history;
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
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let entries = history(project, args.reference.as_deref(), args.limit)?;
    ui.show(&Log {
        entries,
        now: project.now(),
    })
}
