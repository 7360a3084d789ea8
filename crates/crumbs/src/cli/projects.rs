use std::path::PathBuf;

use crumbtrail_app::{ProjectStatus, list_projects, scan_for_projects};

use crate::context::Context;
use crate::report::Result;
use crate::ui::Ui;
use crate::view::Projects;

/// List what you are working on everywhere
#[derive(clap::Args)]
pub struct Args {
    /// Only projects with this status
    #[arg(long, value_parser = ProjectStatus::STATUSES, ignore_case = true)]
    status: Option<String>,
    /// First look for projects below this folder (repeatable)
    #[arg(long, value_name = "DIR")]
    scan: Vec<PathBuf>,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let roots: Vec<_> = args
        .scan
        .iter()
        .map(|root| context.folder.join(root))
        .collect();
    scan_for_projects(&context.env, &roots)?;
    let projects = list_projects(&context.env, args.status.as_deref())?;
    ui.show(&Projects {
        projects,
        now: context.env.now(),
    })
}
