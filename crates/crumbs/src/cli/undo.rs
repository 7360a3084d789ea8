use crumbtrail_project::Project;

use crate::report::Result;
use crate::ui::Ui;

pub fn run(ui: &mut Ui, project: &Project) -> Result {
    ui.show(&project.undo()?)
}
