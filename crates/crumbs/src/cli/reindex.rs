use crumbtrail_project::Project;

use super::progress;
use crate::report::Result;
use crate::ui::Ui;

pub fn run(ui: &mut Ui, project: &Project) -> Result {
    let bar = progress::embedding();
    ui.show(&project.reindex(bar)?)
}
