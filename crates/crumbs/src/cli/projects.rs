use std::path::PathBuf;

use crumbtrail_app::{ProjectStatus, attach, list_projects, scan_for_projects};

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
    /// First give this folder the records and sessions of a missing project, by name or former path
    #[arg(long, value_name = "PROJECT")]
    attach: Option<PathBuf>,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    if let Some(missing) = &args.attach {
        let name = attach(&context.project()?, missing)?;
        ui.say(&format!(
            "This folder now has the records and sessions of {name}."
        ));
    }
    let roots: Vec<_> = args
        .scan
        .iter()
        .map(|root| context.folder.join(root))
        .collect();
    scan_for_projects(&context.env, &roots)?;
    let projects = list_projects(&context.env, args.status.as_deref())?;
    ui.show(&Projects {
        projects,
        limits: crumbtrail_sessions::limits(&context.env),
        now: context.env.now(),
    })
}
