//! The operations, each a method of [`crate::Project`], with what they take and return.

mod cards;
mod check;
mod checkpoint;
mod driver;
mod export;
mod forget;
mod import;
mod init;
mod instructions;
mod log;
mod notes;
mod onlooker;
mod plan;
mod projects;
mod roadmap;
mod saves;
mod share;
mod show;
mod tidy;
mod timeline;
mod turns;
mod undo;

use crumbtrail_model::record::{Kind, Ref};
use crumbtrail_model::text;
use serde::Serialize;

pub use cards::{CardEdit, ListedCard, NewCard};
pub use check::{Finding, FindingKind};
pub use checkpoint::{Manner, Save, SaveTo, Saved};
pub use driver::{MERGE_DRIVER_KEY, merge_driver, merge_files};
pub use forget::{Forget, Forgotten};
pub use import::{
    Effect, Import, Imported, ImportedProject, ImportedRecord, ImportedSession, ImportedSource,
};
pub use init::{Init, Initialised};
pub use instructions::Instructions;
pub use log::{LogEntry, LogKind};
pub use notes::{
    Author, Coverage, Line, ListedNote, Moment, NewNote, NoteAdded, NoteCheck, NoteCounts,
    NoteEdit, NoteEdited, NoteFields, NoteFilter, NoteMatch, NoteSearch, NoteVerify, NotesChecked,
    NotesVerified, Overlapping, Staleness, Tally,
};
pub use onlooker::{Checkout, Watched, serves_dashboard, watched_projects};
pub use plan::{Change, GoalEdit, PlanChanged, Position, Step, TaskEdit, WhichTask};
pub(crate) use projects::known_projects;
pub use projects::{ProjectStatus, find_project, list_projects, scan_for_projects};
pub use roadmap::ListedGoal;
pub use saves::PastSave;
pub use share::Chosen;
pub use show::{Content, Shown};
pub use tidy::{Tidied, TidyStep};
pub use timeline::{Stint, TimelineEntry};
pub use turns::{Turn, TurnKind, Turns};

use crate::store::{Record, Shelf, Store};

/// A record, and where its file is.
#[derive(Clone, Debug, Serialize)]
pub struct Located {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    pub title: String,
    pub shelf: Shelf,
    pub archived: bool,
    pub file: String,
}

/// What an operation did, and to which records.
#[derive(Clone, Debug, Serialize)]
pub struct Changed {
    pub summary: String,
    pub records: Vec<Located>,
}

impl Store<'_> {
    fn locate(&self, record: &Record) -> Located {
        Located {
            reference: record.reference(),
            kind: record.place.kind,
            title: record.summary.title.clone(),
            shelf: record.place.shelf,
            archived: record.place.archived,
            file: self.project.display(&record.place),
        }
    }
}

/// A title within a sentence.
fn titled(title: &str) -> String {
    format!("\"{}\"", text::gist(title, 100))
}
