use crumbtrail_app::undo;
use crumbtrail_core::Project;

use crate::report::Result;
use crate::ui::Ui;

pub fn run(ui: &mut Ui, project: &Project) -> Result {
    ui.show(&undo(project)?)
}
