//! What is wrong with the records and the settings, for `check` and the brief.

use std::fmt;

use crumbtrail_model::Kind;
use crumbtrail_model::doc::Problem;
use serde::Serialize;

use super::Store;
use super::records::Record;
use crate::files;
use crate::shelf::SHELF;

/// A checkpoint with more done items than this is overgrown.
pub const MAX_DONE: usize = 40;

const MAX_BYTES: u64 = 64 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Secret,
    Sensitive,
    Damaged,
    Overgrown,
    Unsaved,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
}

impl Finding {
    pub fn in_file(kind: FindingKind, file: &str, problem: &Problem) -> Self {
        Self {
            kind,
            file: Some(file.to_owned()),
            line: Some(problem.line),
            message: problem.message.clone(),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(f, "{file}:{line}: ")?;
        }
        f.write_str(&self.message)
    }
}

fn overgrowth(record: &Record) -> Option<Problem> {
    let message = match (record.summary.done, record.size) {
        _ if record.place.archived => return None,
        (done, _) if done > MAX_DONE => {
            format!("{done} done items; `crumbs tidy` archives the old ones")
        }
        (_, size) if size > MAX_BYTES => {
            let advice = if record.place.kind == Kind::Goal {
                "split the goal"
            } else {
                "shorten it"
            };
            format!("{} KB long; {advice}", size / 1000)
        }
        _ => return None,
    };
    Some(Problem::at(0, message))
}

impl Store<'_> {
    /// What is wrong with the shelves and the configuration, the gravest first.
    pub fn record_findings(&self) -> Vec<Finding> {
        let project = self.project;
        let mut findings = Vec::new();
        let configs = [
            (
                format!("{SHELF}/{}", files::CONFIG),
                &project.config().shared,
            ),
            (
                project.env.config_file().display().to_string(),
                &project.config().user,
            ),
        ];
        for (name, file) in configs {
            findings.extend(
                file.problems
                    .iter()
                    .map(|p| Finding::in_file(FindingKind::Damaged, &name, p)),
            );
        }
        for record in self.all_records() {
            let secrets = record
                .summary
                .secrets
                .iter()
                .cloned()
                .map(|p| (FindingKind::Secret, p));
            let damage = record
                .summary
                .problems
                .iter()
                .cloned()
                .map(|p| (FindingKind::Damaged, p));
            let growth = overgrowth(record).map(|p| (FindingKind::Overgrown, p));
            let all = secrets.chain(damage).chain(growth);
            findings.extend(
                all.map(|(kind, p)| Finding::in_file(kind, &project.display(&record.place), &p)),
            );
        }
        for copy in self.conflict_copies() {
            let message = format!(
                "a sync tool's conflict copy of {}, which is not read; move what you need into that record and delete the copy",
                crumbtrail_model::frame::quote(&copy.original)
            );
            let file = project.display(&copy.place);
            findings.push(Finding::in_file(
                FindingKind::Damaged,
                &file,
                &Problem::at(0, message),
            ));
        }
        let folders = self.unreadable().into_iter();
        findings.extend(folders.map(|(name, p)| Finding::in_file(FindingKind::Damaged, &name, &p)));
        findings.sort_by_key(|finding| finding.kind);
        findings
    }
}
