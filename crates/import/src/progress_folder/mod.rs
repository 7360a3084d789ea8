//! `project-progress/`, the Markdown files of Breadcrumbs, formerly Awesome Progress Tracker.
//!
//! The folder is one goal with one checkpoint, and the files beside `Progress.md` add tasks,
//! decisions and archived notes to it.

mod narrative;
mod progress;
mod siblings;
mod template;

use std::path::{Path, PathBuf};

use crumbtrail_model::doc::Mark;

pub use narrative::Narrative;

use crate::front::Front;
use crate::markdown::{self, Entry};
use crate::{Error, Format, ImportBatch, Marks, Result, Target, file};

/// The id of the goal that the folder at a project's top becomes.
pub const GOAL: &str = "project-progress";
/// The heading above the tasks that came from the section of that name.
pub const REMAINING_WORK: &str = "Remaining work";

const MAIN: &str = "Progress.md";

pub(crate) const FORMAT: Format = Format {
    name: "progress-folder",
    title: "Breadcrumbs",
    names: &["project-progress"],
    elsewhere: |_| Vec::new(),
    recognises: |probe| {
        let is_named = FORMAT.names(probe.path);
        let main = file::child(probe.path, MAIN);
        let main = main.as_deref().and_then(file::Probe::of);
        main.is_some_and(|main| is_named || main.start.contains("progress_schema_version"))
    },
    read,
};

/// The folder being read.
struct Folder {
    /// The id of its goal.
    goal: String,
    /// The files that are yet to be read, with their names.
    unread: Vec<(String, PathBuf)>,
    batch: ImportBatch,
}

/// One of its files.
struct Page {
    path: PathBuf,
    front: Front,
    body: String,
}

impl Folder {
    fn take(&mut self, name: &str) -> Result<Option<Page>> {
        let at = self
            .unread
            .iter()
            .position(|(own, _)| own.eq_ignore_ascii_case(name));
        let Some((_, path)) = at.map(|at| self.unread.remove(at)) else {
            return Ok(None);
        };
        let text = file::markdown(&path)?;
        let (front, body) = Front::split(&text);
        Ok(Some(Page { path, front, body }))
    }
}

fn read(path: &Path, target: &Target) -> Result<ImportBatch> {
    let mut folder = Folder {
        goal: format!("{}{GOAL}", target.scope(path)),
        unread: file::below(path)?,
        batch: ImportBatch::default(),
    };
    let main = folder.take(MAIN)?;
    let mut main = main.ok_or_else(|| Error::new(path, format!("it has no {MAIN}")))?;
    if main.body.trim().is_empty() && main.front.rest().next().is_none() {
        return Err(Error::new(&main.path, "the file is empty"));
    }
    let privacy = main.front.take_privacy();
    let name = path.parent().and_then(Path::file_name).unwrap_or_default();
    folder.progress(main, &name.to_string_lossy())?;
    folder.decisions()?;
    folder.session_log()?;
    folder.archive()?;
    let Folder {
        goal,
        unread,
        mut batch,
    } = folder;
    for (name, path) in unread {
        if let Some(draft) = file::unknown(&mut batch, &goal, &name, &path) {
            batch.push(draft);
        }
    }
    for draft in &mut batch.drafts {
        privacy.apply(draft);
    }
    let marks = privacy.marks;
    if marks != Marks::default() {
        batch.remarks.push("the commit guard covers this folder only at the project's top; elsewhere, remove it or have git ignore it".into());
    }
    if goal == GOAL {
        batch.marks = marks;
    }
    Ok(batch)
}

/// The items or paragraphs of a section, each with whether it is ticked. `None.` has none.
pub fn items(section: &str) -> Vec<(String, bool)> {
    let entries = markdown::entries(&markdown::lines(section));
    let item = |entry: &Entry| (entry.unwrapped(), entry.mark == Some(Mark::Done));
    let items = entries.iter().map(item);
    items
        .filter(|(text, _)| !template::is_filler(text))
        .collect()
}
