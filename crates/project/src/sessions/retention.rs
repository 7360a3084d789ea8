//! What is not kept: sessions that are forgotten or past `trail_days`, and all that is said while
//! the project is switched off.
//!
//! The host's transcript still has that text. So forgetting and switching on each leave their time
//! behind, and nothing from before it is read from a transcript.

use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_model::text;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::TrailFile;
use crate::{Error, Project, Result, disk};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Mark {
    format: u32,
    at: Timestamp,
}

impl Project {
    /// The time before which nothing is read from this session's transcript.
    pub(crate) fn recorded_since(&self, session: &str) -> Option<Timestamp> {
        read_mark(&self.switched_on_mark()).max(self.forgotten_at(session))
    }

    pub(crate) fn forgotten_at(&self, session: &str) -> Option<Timestamp> {
        read_mark(&self.forgotten_mark(session))
    }

    pub(crate) fn mark_switched_on(&self) -> Result {
        self.write_mark(&self.switched_on_mark())
    }

    pub(crate) fn forget_session(&self, trail: &TrailFile) -> Result {
        self.write_mark(&self.forgotten_mark(&trail.id))?;
        self.remove_session(trail)
    }

    /// How long sessions are kept; `None` if until they are forgotten.
    pub fn days_kept(&self) -> Option<usize> {
        self.config().trail_days?.try_into().ok()
    }

    /// Whether a session that was last active at this time is past the user's `trail_days`.
    pub(crate) fn has_expired(&self, active: Timestamp) -> bool {
        let days = self.config().trail_days;
        days.is_some_and(|days| {
            self.now().duration_since(active) > SignedDuration::from_hours(24 * days)
        })
    }

    pub(crate) fn remove_expired_sessions(&self) {
        if self.config().trail_days.is_none() {
            return;
        }
        for (trail, heartbeat) in self.trail_files() {
            if self.has_expired(heartbeat)
                && let Err(error) = self.remove_session(&trail)
            {
                log::warn!("{error}");
            }
        }
    }

    /// The trail goes last, since a session is listed by it.
    pub(crate) fn remove_session(&self, trail: &TrailFile) -> Result {
        let files = [
            self.summaries_file(),
            trail.conversation().path,
            trail.older_path(),
            trail.path.clone(),
        ];
        (files.iter())
            .try_for_each(|path| disk::remove_if_present(path).map_err(Error::io("remove", path)))
    }

    fn switched_on_mark(&self) -> PathBuf {
        self.data.join("switched-on.json")
    }

    fn forgotten_mark(&self, session: &str) -> PathBuf {
        let name = format!("{}.json", text::digest(session));
        self.data.join("forgotten").join(name)
    }

    fn write_mark(&self, path: &Path) -> Result {
        let folder = path.parent().unwrap_or(path);
        disk::create_private_dir(folder).map_err(Error::io("create", folder))?;
        let mark = Mark {
            format: FORMAT,
            at: self.now(),
        };
        disk::replace(path, serde_json::json!(mark).to_string().as_bytes())
    }
}

/// A mark that cannot be understood still counts, from when it was written.
fn read_mark(path: &Path) -> Option<Timestamp> {
    let written = disk::modified(&fs::metadata(path).ok()?);
    let mark = serde_json::from_slice::<Mark>(&fs::read(path).unwrap_or_default());
    Some(mark.map_or(written, |mark| mark.at))
}
