//! What an import did, or would do.

use std::path::PathBuf;

use crumbtrail_core::Located;
use crumbtrail_model::Ref;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Imported {
    /// False for a preview.
    pub applied: bool,
    pub project: String,
    pub sources: Vec<ImportedSource>,
    /// What is left for the user to do.
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ImportedSource {
    pub format: &'static str,
    /// The tool or agent that wrote it.
    pub title: &'static str,
    pub path: String,
    /// Why none of it could be read.
    pub error: Option<String>,
    pub records: Vec<ImportedRecord>,
    /// How many earlier versions of them the journal gains.
    pub versions: usize,
    pub sessions: Vec<ImportedSession>,
    pub projects: Vec<ImportedProject>,
    pub remarks: Vec<String>,
    /// It marks the whole project as sensitive.
    pub marks_project: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    New,
    /// The source has changed since it was last imported.
    Updated,
    /// For a project that had opted out.
    SwitchedOff,
    Unchanged,
    /// It is left out. A remark says why.
    Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub struct ImportedRecord {
    #[serde(flatten)]
    pub located: Located,
    pub effect: Effect,
}

#[derive(Clone, Debug, Serialize)]
pub struct ImportedSession {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub effect: Effect,
}

#[derive(Clone, Debug, Serialize)]
pub struct ImportedProject {
    pub path: PathBuf,
    pub effect: Effect,
}

impl Effect {
    pub fn is_change(self) -> bool {
        self <= Self::SwitchedOff
    }
}

impl ImportedSource {
    pub(super) fn new(format: &'static str, title: &'static str, path: String) -> Self {
        Self {
            format,
            title,
            path,
            error: None,
            records: Vec::new(),
            versions: 0,
            sessions: Vec::new(),
            projects: Vec::new(),
            remarks: Vec::new(),
            marks_project: false,
        }
    }

    fn effects(&self) -> impl Iterator<Item = Effect> {
        let records = self.records.iter().map(|record| record.effect);
        let sessions = self.sessions.iter().map(|session| session.effect);
        records
            .chain(sessions)
            .chain(self.projects.iter().map(|project| project.effect))
    }

    pub fn has_changes(&self) -> bool {
        self.marks_project || self.versions > 0 || self.effects().any(Effect::is_change)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.error.is_none() && self.remarks.is_empty() && self.effects().next().is_none()
    }
}

impl Imported {
    pub fn has_changes(&self) -> bool {
        self.sources.iter().any(ImportedSource::has_changes)
    }

    pub fn records(&self) -> impl Iterator<Item = &ImportedRecord> {
        self.sources.iter().flat_map(|source| &source.records)
    }

    pub fn sessions(&self) -> impl Iterator<Item = &ImportedSession> {
        self.sources.iter().flat_map(|source| &source.sessions)
    }
}
