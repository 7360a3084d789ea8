use crumbtrail_app::restore;
use crumbtrail_core::Project;

use crate::report::Result;
use crate::ui::Ui;

/// Bring back a deleted or damaged record, or an earlier version of one
///
/// A goal comes back with its checkpoints and dead ends. If nothing is missing or damaged, the
/// record goes back to the version before its last change.
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "REF")]
    reference: String,
    /// A version as `crumbs log REF` lists it
    #[arg(long, value_name = "N", value_parser = version)]
    version: Option<i64>,
}

fn version(typed: &str) -> std::result::Result<i64, std::num::ParseIntError> {
    typed.trim_start_matches(['v', 'V']).parse()
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    ui.show(&restore(project, &args.reference, args.version)?)
}
