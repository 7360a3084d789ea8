use crumbtrail_project::Project;

use crate::report::{Outcome, Result};
use crate::ui::Ui;

pub fn run(ui: &mut Ui, project: &Project) -> Result {
    for line in project.export()? {
        ui.show_json(&line, false)?;
    }
    Ok(Outcome::Success)
}
