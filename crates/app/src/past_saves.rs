//! Every save of a checkpoint, each with its plan as that stood.

use crumbtrail_core::{Project, Result};
use crumbtrail_core::{Store, Version};
use crumbtrail_import::checkpoint_db::{KIND_KEY, ROW_KEY, SNAPSHOT};
use crumbtrail_model::checkpoint::Verbatim;
use crumbtrail_model::{Checkpoint, Doc, Goal, Kind};
use crumbtrail_work::SAVED;
use jiff::Timestamp;

/// The operations that are saves. The first parameter is how their summary starts.
const SAVES: &str = "SELECT id FROM operations WHERE summary GLOB ?1 || '*' AND state != 'undone'";

#[derive(Clone, Debug)]
pub struct PastSave {
    /// An imported save keeps the one that it had, and later ones have higher ones.
    pub number: i64,
    pub at: Timestamp,
    pub session: String,
    /// Another tool recovered it from a transcript.
    pub is_snapshot: bool,
    pub goal: Goal,
    pub checkpoint: Checkpoint,
    pub stated: Option<Verbatim>,
}

fn doc_of(version: &Version) -> Doc {
    Doc::from_bytes(version.content.as_deref().unwrap_or_default())
}

/// The latest `limit` saves to goals that are here and that `is_wanted`, newest first.
pub fn past_saves(
    project: &Project,
    limit: usize,
    is_wanted: impl Fn(&Goal) -> bool,
) -> Result<Vec<PastSave>> {
    let store = Store::open(project)?;
    let mut versions = Vec::new();
    for record in store.records(Kind::Goal) {
        if store.goal(record).is_ok_and(|goal| is_wanted(&goal)) {
            let condition = format!(
                "operation IN ({SAVES}) AND goal = ?2 AND path GLOB 'checkpoints/*' AND content NOT NULL"
            );
            let own = store
                .journal
                .versions(&condition, [SAVED, record.id()], usize::MAX)?;
            versions.extend(own.into_iter().map(|version| (version, record.id())));
        }
    }
    let order = |version: &Version| (project.clock().in_past(version.at), version.number);
    versions.sort_by_cached_key(|(version, _)| std::cmp::Reverse(order(version)));
    let row_of = |version: &Version| doc_of(version).get(ROW_KEY)?.parse::<i64>().ok();
    // A later save carries the keys forward, so only the first version to have them is that row.
    let is_row = |version: &Version| {
        version
            .before
            .and_then(|number| store.journal.version(number).ok()?)
            .is_none_or(|before| row_of(&before) != row_of(version))
    };
    // Of every goal, and only from before a save, so that its number never changes.
    let condition = format!("operation IN ({SAVES}) AND path GLOB 'checkpoints/*'");
    let rows = (store.journal).versions(&condition, [SAVED], usize::MAX)?;
    let rows: Vec<_> = rows
        .iter()
        .filter_map(|row| Some((row.number, row_of(row)?)))
        .collect();
    let last_row = |version: &Version| {
        let earlier = rows.iter().filter(|(number, _)| *number < version.number);
        earlier.map(|&(_, row)| row).max().unwrap_or(0)
    };
    let save = |(version, goal): &(Version, &str)| {
        let row = if is_row(version) {
            row_of(version)
        } else {
            None
        };
        let doc = doc_of(version);
        let condition = "id = ?1 AND content NOT NULL AND (number < ?2 OR operation = ?3)";
        let plan = store.journal.versions(
            condition,
            rusqlite::params![goal, version.number, version.operation],
            1,
        )?;
        let operation = store.journal.operation("id = ?", [version.operation])?;
        Ok(PastSave {
            number: row.unwrap_or_else(|| last_row(version).saturating_add(version.number)),
            at: version.at,
            session: operation
                .map(|operation| operation.session)
                .unwrap_or_default(),
            is_snapshot: row.is_some() && doc.get(KIND_KEY) == Some(SNAPSHOT),
            goal: Goal::read(goal, &plan.first().map(doc_of).unwrap_or_default()),
            checkpoint: Checkpoint::read(&doc),
            stated: Verbatim::read(&doc),
        })
    };
    versions.iter().take(limit).map(save).collect()
}

/// The file of the goal with exactly this id, for the keys and headings that no view has.
pub fn goal_file(project: &Project, id: &str) -> Result<Option<Doc>> {
    let store = Store::open(project)?;
    store
        .find(Kind::Goal, id)
        .map(|goal| store.doc(&goal.place))
        .transpose()
}
