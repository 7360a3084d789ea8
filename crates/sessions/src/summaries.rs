//! A cache with a small summary of each old session, so that a start can tell which of them bear on
//! the changed files without reading their trails.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crumbtrail_core::{Mode, Project, disk, files};
use crumbtrail_model::activity::Work;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::recorded::RecordedSession;
use crate::trail_file::TrailFile;

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Cache {
    format: u32,
    sessions: BTreeMap<String, Summary>,
}

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub heartbeat: Timestamp,
    pub worktree: String,
    pub edited: Vec<String>,
}

pub fn summaries_file(project: &Project) -> PathBuf {
    project.data.join(files::SESSION_SUMMARIES)
}

/// The summaries of these sessions by id. A late hook leaves the missing ones to the next.
pub fn summaries_of(
    project: &Project,
    trails: &[(TrailFile, Timestamp)],
) -> BTreeMap<String, Summary> {
    let path = summaries_file(project);
    let cache = serde_json::from_slice::<Cache>(&fs::read(&path).unwrap_or_default()).ok();
    let mut known = cache
        .filter(|it| it.format == FORMAT)
        .unwrap_or_default()
        .sessions;
    let (mut sessions, mut is_changed) = (BTreeMap::new(), false);
    for (trail, heartbeat) in trails {
        let summary = known
            .remove(&trail.id)
            .filter(|it| it.heartbeat == *heartbeat);
        let summary = summary.or_else(|| {
            let session = (!project.is_late()).then(|| RecordedSession::read(trail))??;
            is_changed = true;
            Some(Summary {
                heartbeat: *heartbeat,
                edited: Work::of(&session.entries).edited,
                worktree: session.state.worktree,
            })
        });
        sessions.extend(summary.map(|summary| (trail.id.clone(), summary)));
    }
    let cache = Cache {
        format: FORMAT,
        sessions,
    };
    if is_changed
        && project.mode != Mode::ReadOnly
        && let Err(error) = disk::replace(&path, serde_json::json!(cache).to_string().as_bytes())
    {
        log::debug!("{error}");
    }
    cache.sessions
}
