//! What is not kept: sessions that are forgotten or past `trail_days`, and all that is said while
//! the project is switched off.
//!
//! The host's transcript still has that text. So forgetting and switching on each leave their time
//! behind, and nothing from before it is read from a transcript.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_core::{Env, Error, Project, Result, clock, disk, files, losses};
use crumbtrail_hosts::transcript::{Event as Told, Step};
use crumbtrail_model::text;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::summaries::summaries_file;
use crate::trail_file::{TrailFile, trail_files};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Mark {
    format: u32,
    at: Timestamp,
    /// From when until when the project was off, each time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    off: Vec<[Timestamp; 2]>,
}

/// The time before which nothing is read from this session's transcript.
pub fn recorded_since(project: &Project, session: &str) -> Option<Timestamp> {
    let since = read_mark(&switched_on_mark(project))
        .map(|mark| mark.at)
        .max(forgotten_at(project, session));
    Some(project.clock().in_past(since?))
}

/// Here, on another machine, or in another clone: one transcript can be read for several.
pub fn forgotten_at(project: &Project, session: &str) -> Option<Timestamp> {
    let marks = [
        forgotten_mark(project, &text::digest(session)),
        unread_mark(&project.env, session),
    ];
    marks
        .iter()
        .filter_map(|path| read_mark(path))
        .map(|mark| mark.at)
        .max()
}

/// A fork's transcript begins with a copy of its parent's. If `step` names a parent that is
/// forgotten, the time of that.
pub fn parent_forgotten_at(project: &Project, step: &Step) -> Option<Timestamp> {
    step.events.iter().find_map(|event| match event {
        Told::ForkOf(parent) => forgotten_at(project, parent),
        _ => None,
    })
}

/// From when until when the project was off, each time.
pub fn off_periods(project: &Project) -> Vec<[Timestamp; 2]> {
    read_mark(&switched_on_mark(project)).map_or(Vec::new(), |mark| mark.off)
}

/// Keeps what the session has said so far from being read later.
pub fn leave_unread(env: &Env, session: &str) -> Result {
    write_mark(env, &unread_mark(env, session), Vec::new())
}

/// Notes that the record or session whose id has this digest is forgotten.
pub fn mark_forgotten(project: &Project, digest: &str) -> Result {
    write_mark(&project.env, &forgotten_mark(project, digest), Vec::new())
}

/// The digests of the ids of all that is forgotten here.
pub fn all_forgotten(project: &Project) -> BTreeSet<String> {
    let marks = fs::read_dir(project.data.join(files::FORGOTTEN))
        .into_iter()
        .flatten()
        .flatten();
    marks
        .filter_map(|it| Some(it.file_name().to_str()?.strip_suffix(".json")?.to_owned()))
        .collect()
}

pub fn mark_switched_on(project: &Project) -> Result {
    let mut off = off_periods(project);
    let since = fs::metadata(project.off_switch()).map(|file| disk::modified(&file));
    off.extend(since.map(|since| [since, project.now()]));
    write_mark(&project.env, &switched_on_mark(project), off)
}

pub fn forget_session(project: &Project, trail: &TrailFile) -> Result {
    mark_forgotten(project, &text::digest(&trail.id))?;
    leave_unread(&project.env, &trail.id)?;
    remove_session(project, trail)
}

/// How long sessions are kept; `None` if until they are forgotten.
pub fn days_kept(project: &Project) -> Option<usize> {
    project.config().trail_days?.try_into().ok()
}

/// Whether a session that was last active at this time is past the user's `trail_days`.
pub fn has_expired(project: &Project, active: Timestamp) -> bool {
    was_expired(project, active, project.now())
}

fn was_expired(project: &Project, active: Timestamp, at: Timestamp) -> bool {
    let days = project.config().trail_days;
    days.is_some_and(|days| at.duration_since(active) > SignedDuration::from_hours(24 * days))
}

/// Only those that had expired by the clock of another session too, since this one's may be wrong.
pub fn remove_expired_sessions(project: &Project) {
    if project.config().trail_days.is_none() {
        return;
    }
    let trails = trail_files(project).into_iter();
    let others = trails.filter(|(trail, _)| trail.id != project.session.id);
    let others: Vec<_> = others
        .filter_map(|(trail, _)| Some((trail.modified()?, trail)))
        .collect();
    let Some(now) = clock::confirmed_now(project.now(), others.iter().map(|&(at, _)| at)) else {
        return;
    };
    // A session's last hooks may have had a clock that was behind.
    let set_back = |trail: &TrailFile| {
        let times: Vec<_> = trail.entries().iter().map(|entry| entry.at).collect();
        let latest_and_last = times.iter().max().zip(times.last());
        latest_and_last
            .map(|(latest, last)| latest.duration_since(*last))
            .unwrap_or_default()
    };
    for (heartbeat, trail) in others {
        if was_expired(project, heartbeat, now)
            && heartbeat
                .checked_add(set_back(&trail))
                .is_ok_and(|at| was_expired(project, at, now))
            && let Err(error) = remove_session(project, &trail)
        {
            log::warn!("{error}");
        }
    }
}

/// The trail goes last, since a session is listed by it.
pub fn remove_session(project: &Project, trail: &TrailFile) -> Result {
    losses::clear_missed(project, &trail.id);
    let paths = [
        summaries_file(project),
        trail.conversation().path,
        trail.older_path(),
        trail.path.clone(),
    ];
    (paths.iter())
        .try_for_each(|path| disk::remove_if_present(path).map_err(Error::io("remove", path)))
}

fn switched_on_mark(project: &Project) -> PathBuf {
    project.data.join(files::SWITCHED_ON)
}

fn forgotten_mark(project: &Project, digest: &str) -> PathBuf {
    let name = format!("{digest}.json");
    project.data.join(files::FORGOTTEN).join(name)
}

fn unread_mark(env: &Env, session: &str) -> PathBuf {
    env.data
        .join(files::UNREAD)
        .join(format!("{}.json", text::digest(session)))
}

fn write_mark(env: &Env, path: &Path, off: Vec<[Timestamp; 2]>) -> Result {
    let folder = path.parent().unwrap_or(path);
    disk::create_private_dir(folder).map_err(Error::io("create", folder))?;
    let mark = Mark {
        format: FORMAT,
        at: env.now(),
        off,
    };
    disk::replace(path, serde_json::json!(mark).to_string().as_bytes())
}

/// A mark that cannot be understood still counts, from when it was written.
fn read_mark(path: &Path) -> Option<Mark> {
    let written = disk::modified(&fs::metadata(path).ok()?);
    let mark = serde_json::from_slice::<Mark>(&fs::read(path).unwrap_or_default());
    Some(mark.unwrap_or(Mark {
        format: FORMAT,
        at: written,
        off: Vec::new(),
    }))
}
