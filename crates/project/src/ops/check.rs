//! What needs a person's attention.

use std::fmt;

use crumbtrail_model::doc::Problem;
use crumbtrail_model::goal::Status;
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;
use serde::Serialize;

use crate::project::SHELF;
use crate::resume::Survey;
use crate::store::{Record, Store};
use crate::{Project, Result, config};

/// A checkpoint with more done items than this is overgrown.
pub(super) const MAX_DONE: usize = 40;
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
    pub(crate) fn in_file(kind: FindingKind, file: &str, problem: &Problem) -> Self {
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

impl Project {
    /// Secrets, damaged and overgrown records, and work that no checkpoint has.
    pub fn check(&self) -> Result<Vec<Finding>> {
        let store = Store::read(self)?;
        let mut findings = store.record_findings();
        for goal in store
            .records(Kind::Goal)
            .iter()
            .filter(|goal| !goal.place.archived)
        {
            if matches!(goal.summary.status, Some(Status::Done | Status::Deployed))
                && !goal.summary.line.is_empty()
            {
                let message = format!(
                    "finished, but \"{}\" is not; claim the goal to reopen it, or drop the task",
                    goal.summary.line
                );
                findings.push(Finding::in_file(
                    FindingKind::Damaged,
                    &self.display(&goal.place),
                    &Problem::at(0, message),
                ));
            }
        }
        let survey = Survey::new(&store);
        let latest = survey.latest();
        let since_save =
            (latest.goal.is_some() && !survey.is_wrapped_up(&latest)).then_some(latest);
        if let Some(choice) = since_save.or_else(|| survey.latest_unsaved())
            && let Some((last, _)) = choice.trails.last()
            && let files @ 1.. = choice.work().edited.len()
        {
            let (who, files) = (last.name(), text::count(files, "file"));
            let message =
                format!("{who} edited {files} that no checkpoint covers; see `crumbs resume`");
            findings.push(Finding {
                kind: FindingKind::Unsaved,
                file: None,
                line: None,
                message,
            });
        }
        Ok(findings)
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
    pub(crate) fn record_findings(&self) -> Vec<Finding> {
        let project = self.project;
        let mut findings = Vec::new();
        let configs = [
            (
                format!("{SHELF}/{}", config::FILE),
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
        let folders = self.unreadable().into_iter();
        findings.extend(folders.map(|(name, p)| Finding::in_file(FindingKind::Damaged, &name, &p)));
        findings.sort_by_key(|finding| finding.kind);
        findings
    }
}
