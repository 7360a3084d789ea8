//! What needs a person's attention.

use crumbtrail_core::{Finding, FindingKind, Store};
use crumbtrail_core::{Project, Result};
use crumbtrail_model::doc::Problem;
use crumbtrail_model::text;
use crumbtrail_model::{Kind, Status};

use crate::select::Selector;

/// Secrets, damaged and overgrown records, and work that no checkpoint has.
pub fn check_project(project: &Project) -> Result<Vec<Finding>> {
    let store = Store::open(project)?;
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
                &project.display(&goal.place),
                &Problem::at(0, message),
            ));
        }
    }
    let selector = Selector::catch_up(&store);
    let latest = selector.latest();
    let since_save = (latest.goal.is_some() && !selector.is_wrapped_up(&latest)).then_some(latest);
    if let Some(choice) = since_save.or_else(|| selector.latest_unsaved())
        && let Some((last, _)) = choice.last_worker()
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
