//! What setting a project up, or switching it on or off, did.

use crumbtrail_app::{Initialised, Instructions};
use crumbtrail_model::text;
use serde::Serialize;

use super::{Page, View};

impl View for Initialised {
    fn write(&self, page: &mut Page) {
        let verb = if self.created { "Created" } else { "Kept" };
        page.sentence(&format!(
            "{verb} {} for \"{}\"",
            self.path.display(),
            self.name
        ));
        if let Some(instructions) = &self.instructions {
            instructions.write(page);
        }
        page.message(if self.private_plans {
            "New goals stay private; other new records go there."
        } else {
            "New records go there, unless you mark them --private."
        });
        if self.merge_driver && self.marks.is_empty() {
            page.message("Commit it with your work. Git now merges records item by item.");
        }
        if !self.marks.is_empty() {
            page.message(format!(
                "Its settings have {} from the import, so no agent commits this project's records.",
                self.marks.join(" and ")
            ));
        }
        if self.unshareable_records > 0 {
            let held = text::count(self.unshareable_records, "record");
            page.message(format!("A mark or a secret keeps {held} private."));
        }
        if self.private_records > self.unshareable_records {
            let earlier = text::count(self.private_records - self.unshareable_records, "record");
            page.message(format!(
                "Still private: {earlier}. `crumbs share REF...` or `crumbs share --all KIND` moves them."
            ));
        }
    }
}

impl View for Instructions {
    fn write(&self, page: &mut Page) {
        let files = self.changed.join(" and ");
        page.sentence(&match (self.present, self.changed.is_empty()) {
            (true, false) => format!("wrote the block for agents to {files}"),
            (true, true) => "the block for agents is up to date".to_owned(),
            (false, false) => format!("removed the block for agents from {files}"),
            (false, true) => "there is no block for agents to remove".to_owned(),
        });
    }
}

#[derive(Serialize)]
pub struct Switched {
    pub project: String,
    pub on: bool,
    pub changed: bool,
}

impl View for Switched {
    fn write(&self, page: &mut Page) {
        let when = if self.changed { "now" } else { "already" };
        let state = if self.on { "on" } else { "off" };
        page.sentence(&format!(
            "Crumbtrail is {when} {state} for \"{}\"",
            self.project
        ));
        if !self.on {
            page.message("Nothing is recorded or told to agents here. What is stored stays; `crumbs forget --all` removes it.");
        }
    }
}
