use crumbtrail_project::Project;

use crate::report::Result;
use crate::ui::Ui;
use crate::view::Switched;

pub fn run(ui: &mut Ui, project: &Project, on: bool) -> Result {
    let changed = project.switch(on)?;
    ui.show(&Switched {
        project: project.name(),
        on,
        changed,
    })
}
