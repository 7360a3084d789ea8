use crumbtrail_app::switch;
use crumbtrail_core::Project;

use crate::report::Result;
use crate::ui::Ui;
use crate::view::Switched;

pub fn run(ui: &mut Ui, project: &Project, on: bool) -> Result {
    let changed = switch(project, on)?;
    ui.show(&Switched {
        project: project.name(),
        on,
        changed,
    })
}
