use crumbtrail_app::export;
use crumbtrail_core::Project;

use crate::report::{Outcome, Result};
use crate::ui::Ui;

pub fn run(ui: &mut Ui, project: &Project) -> Result {
    for line in export(project)? {
        ui.show_json(&line, false)?;
    }
    Ok(Outcome::Success)
}
