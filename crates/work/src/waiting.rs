//! What the last `sync` found of other machines' uncommitted changes, for the brief.

use std::collections::BTreeMap;
use std::fs;

use crumbtrail_core::{Project, Result, disk, files};
use crumbtrail_model::brief::WAITING;
use crumbtrail_model::text;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// It is a cache, which each sync writes anew.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiting {
    pub branch: Option<String>,
    pub at: Timestamp,
    pub files: Vec<String>,
}

/// By worktree.
type All = BTreeMap<String, Vec<Waiting>>;

fn read(project: &Project) -> All {
    serde_json::from_slice(&fs::read(project.data.join(files::WAITING)).unwrap_or_default())
        .unwrap_or_default()
}

pub fn set_waiting(project: &Project, waiting: &[Waiting]) -> Result {
    let mut all = read(project);
    if all
        .insert(project.worktree_id.clone(), waiting.to_vec())
        .unwrap_or_default()
        .is_empty()
        && waiting.is_empty()
    {
        return Ok(());
    }
    disk::replace(
        &project.data.join(files::WAITING),
        serde_json::json!(all).to_string().as_bytes(),
    )
}

pub fn waiting_changes(project: &Project) -> Option<String> {
    let all = read(project).remove(&project.worktree_id)?;
    let Waiting { branch, at, files } = all
        .into_iter()
        .max_by_key(|it| (it.branch == project.branch, it.at))?;
    let place = branch
        .map(|it| format!(" on {}", text::clip(&it, 60)))
        .unwrap_or_default();
    let (names, when) = (
        text::clip(&files.join(", "), 100),
        text::ago(at, project.now()),
    );
    Some(format!(
        "{WAITING}: {names}{place}, {when}. `crumbs sync --apply` brings them here"
    ))
}
