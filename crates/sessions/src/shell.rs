//! Finds the session whose agent is running this command in its shell.

use crumbtrail_core::{Project, Session};
use crumbtrail_hosts::Host;
use crumbtrail_model::observed::Runtime;

use crate::recorded::RecordedSession;
use crate::trail_file::trail_files;

/// Acts as the session of the agent whose shell this is. Agents start one another and variables
/// are inherited, so there can be several `candidates`, and Gemini CLI names no session at all.
/// The hook before this very command has just made the right one the last to be heard from.
pub fn acting_in_shell(
    project: Project,
    candidates: &[(&'static dyn Host, Option<String>)],
) -> Project {
    let session =
        |host: &dyn Host, id: &str| Session::new(id, Some(host.name()), Runtime::default());
    let heard_last = || {
        let trails = trail_files(&project).into_iter().take(8);
        let mut live = trails
            .filter_map(|(trail, _)| RecordedSession::read(&trail))
            .filter(|s| s.is_live(project.now()));
        live.find_map(|recorded| {
            let (host, _) = candidates.iter().find(|(host, id)| match id {
                Some(id) => *id == recorded.id,
                None => {
                    host.name() == recorded.state.host
                        && recorded.state.worktree == project.worktree_id
                }
            })?;
            Some(session(*host, &recorded.id))
        })
    };
    let first_named = || {
        candidates
            .iter()
            .find_map(|(host, id)| Some(session(*host, id.as_ref()?)))
    };
    let session = match candidates {
        [] | [(_, Some(_))] => first_named(),
        _ => heard_last().or_else(first_named),
    };
    match session {
        Some(session) => project.acting_as(session),
        None => project,
    }
}
