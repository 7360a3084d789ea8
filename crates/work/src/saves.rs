//! What the journal remembers of earlier saves.

use crumbtrail_core::{Shelf, Store, time};
use crumbtrail_model::Kind;
use crumbtrail_model::brief::TAKEN_BACK;
use crumbtrail_model::text;
use jiff::{SignedDuration, Timestamp};

/// After this long, whoever missed a save has noticed.
const WARN_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

/// A session's saves, oldest first, with their goals. The changes to a goal that is closed by now count too, since a plan can be
/// worked off without any checkpoint.
pub fn saves_by(store: &Store, session: &str) -> Vec<(Timestamp, String)> {
    let sql = "SELECT operations.at, coalesce(goal, versions.id), path GLOB '*goals/*'
               FROM operations JOIN versions ON operation = operations.id
               WHERE session = ? AND state != 'undone'
                   AND (path GLOB '*checkpoints/*' OR path GLOB '*goals/*')
               ORDER BY number";
    let rows = store.journal.rows(sql, [session], |row| {
        Ok((
            store.project.clock().in_past(time(row, 0)?),
            row.get::<_, String>(1)?,
            row.get::<_, bool>(2)?,
        ))
    });
    let is_closed = |goal: &str| store.find(Kind::Goal, goal).is_some_and(|it| !it.is_open());
    let saves = rows.into_iter().flatten();
    let saves = saves.filter(|(_, goal, is_plan)| !is_plan || is_closed(goal));
    saves.map(|(at, goal, _)| (at, goal)).collect()
}

/// A warning, if the work tree has lost the last save on this branch. `git reset --hard` and an
/// aborted rebase do that to a shared checkpoint that was not committed.
pub fn taken_back(store: &Store) -> Option<String> {
    let project = store.project;
    let condition = "operation IN (SELECT id FROM operations ORDER BY id DESC LIMIT 200)
                     AND shelf = ? AND branch IS ? AND path GLOB 'checkpoints/*'";
    let here = (project.shelf(Shelf::Shared).key, &project.branch);
    let last = store.journal.versions(condition, here, 1).ok()?.pop()?;
    let lost = last.record()?;
    let goal = lost.summary.goal.as_deref()?;
    let is_closed = store
        .find(Kind::Goal, goal)
        .is_some_and(|goal| !goal.is_open());
    if is_closed || store.skipped_files() > 0 || project.now().duration_since(last.at) > WARN_FOR {
        return None;
    }
    let command = match store.find(Kind::Checkpoint, lost.id()) {
        Some(present)
            if present
                .summary
                .at
                .is_none_or(|at| at >= project.clock().in_past(lost.at())) =>
        {
            return None;
        }
        Some(_) => format!("{} --version {}", lost.id(), last.number),
        // Otherwise somebody has deleted it.
        None if project
            .worktree
            .as_ref()?
            .branch_history()
            .was_reset_since(last.at) =>
        {
            goal.to_owned()
        }
        None => return None,
    };
    let (when, next) = (
        text::ago(last.at, project.now()),
        text::clip(&lost.summary.line, 120),
    );
    Some(format!(
        "{TAKEN_BACK} from {when}; `crumbs restore {command}` brings it back. It said next: {next}"
    ))
}
