//! A cache with a small summary of each old session, so that a start can tell which of them bear on
//! the changed files without reading their trails.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crumbtrail_model::activity::Work;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Seen, TrailFile};
use crate::{Project, disk};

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

impl Project {
    pub(super) fn summaries_file(&self) -> PathBuf {
        self.data.join("session-summaries.json")
    }

    /// The summaries of these sessions by id. A late hook leaves the missing ones to the next.
    pub(crate) fn summaries(&self, trails: &[(TrailFile, Timestamp)]) -> BTreeMap<String, Summary> {
        let path = self.summaries_file();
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
                let seen = (!self.is_late()).then(|| Seen::read(trail))??;
                is_changed = true;
                Some(Summary {
                    heartbeat: *heartbeat,
                    edited: Work::of(&seen.entries).edited,
                    worktree: seen.state.worktree,
                })
            });
            sessions.extend(summary.map(|summary| (trail.id.clone(), summary)));
        }
        let cache = Cache {
            format: FORMAT,
            sessions,
        };
        if is_changed
            && !self.is_onlooker
            && let Err(error) =
                disk::replace(&path, serde_json::json!(cache).to_string().as_bytes())
        {
            log::debug!("{error}");
        }
        cache.sessions
    }
}
