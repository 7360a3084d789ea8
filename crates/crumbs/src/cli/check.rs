use crumbtrail_core::Project;
use crumbtrail_guard::check_staged;
use crumbtrail_work::check_project;

use crate::report::{Outcome, Result};
use crate::ui::Ui;
use crate::view::Findings;

/// Report damaged and overgrown records, secrets and unsaved work; exit 1 on a finding
#[derive(clap::Args)]
pub struct Args {
    /// Look only for secrets and sensitive records among the staged files, as a pre-commit hook
    #[arg(long)]
    staged: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let findings = if args.staged {
        check_staged(project)?
    } else {
        check_project(project)?
    };
    let ok = findings.is_empty();
    ui.show(&Findings { ok, findings })?;
    Ok(Outcome::finding_if(!ok))
}
