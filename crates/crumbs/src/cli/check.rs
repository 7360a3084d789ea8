use crumbtrail_project::Project;

use crate::report::{Outcome, Result};
use crate::ui::Ui;
use crate::view::Findings;

pub fn run(ui: &mut Ui, project: &Project) -> Result {
    let findings = project.check()?;
    let ok = findings.is_empty();
    ui.show(&Findings { ok, findings })?;
    Ok(Outcome::finding_if(!ok))
}
