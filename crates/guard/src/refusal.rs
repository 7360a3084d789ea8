//! Refuses a command that would commit a sensitive record or a secret.

use crumbtrail_core::{FindingKind, Project};
use crumbtrail_hosts::ShellCall;
use crumbtrail_model::shell::Analysis;
use crumbtrail_model::{frame, text};

use crate::predict::{Prediction, predict_commit};

const MAX_LISTED: usize = 5;

/// What to tell the agent, if its command must not run.
pub fn refuse_commit(project: &Project, call: &ShellCall, analysis: &Analysis) -> Option<String> {
    let cwd = &project.cwd;
    let folder = (call.dir.as_ref()).map_or(cwd.clone(), |dir| cwd.join(dir));
    let Prediction { findings, doubt } = predict_commit(project, &folder, &call.command, analysis)?;
    let mut lines = vec![match &doubt {
        None => "Nothing was run: this would commit what must stay out of git.".into(),
        Some(doubt) => format!(
            "Nothing was run: this might commit what must stay out of git, and that could not be checked, since {}.",
            frame::quote(doubt)
        ),
    }];
    let listed = findings.iter().take(MAX_LISTED);
    lines.extend(listed.map(|finding| text::clip(&frame::quote(&finding.to_string()), 400)));
    if let more @ 1.. = findings.len().saturating_sub(MAX_LISTED) {
        lines.push(format!("and {more} more"));
    }
    if doubt.is_some() {
        lines.push(
            "Mend that and try again, or ask the user to commit after `crumbs check --staged`."
                .into(),
        );
    }
    if findings.iter().any(|f| f.kind == FindingKind::Secret) {
        lines.push("Take the secret out of the file first, and stage the file again.".into());
    }
    if findings.iter().any(|f| f.kind == FindingKind::Sensitive) {
        lines.push(
            "`crumbs unshare ID` keeps a record on this machine; its ID is its file's name. Or \
             unstage it, and add the other files by name. Only the user may remove a mark."
                .into(),
        );
    }
    Some(frame::wrap(&lines.join("\n")))
}
