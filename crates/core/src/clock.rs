//! What to make of a clock that is or was wrong.
//!
//! A stored time that lies in the future was written by a clock that was ahead, or is read by one
//! that is behind. Either way it came before now. So it counts as just before the moment at which
//! it was first seen, and later work outranks it. Nothing stored is rewritten, so a clock that was
//! behind does no lasting harm.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

use crate::{disk, files};

const FORMAT: u32 = 1;
/// Future times keep their order, and lie this much closer together.
const SQUEEZE: i32 = 1000;
const MAX_SIGHTINGS: usize = 50;

/// A project's clock.
#[derive(Clone, Debug)]
pub struct Clock {
    pub(crate) now: fn() -> Timestamp,
    /// When the project was opened, and so before anything that this process writes.
    pub(crate) opened: Timestamp,
    pub(crate) data: PathBuf,
    pub(crate) may_write: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Sightings {
    format: u32,
    seen: Vec<Sighting>,
}

/// At `at`, the project held times up to `until`.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sighting {
    at: Timestamp,
    until: Timestamp,
}

impl Clock {
    /// A stored time as it counts: itself, unless it lies in the future.
    pub fn in_past(&self, stored: Timestamp) -> Timestamp {
        let now = (self.now)();
        if stored <= now {
            return stored;
        }
        let Sighting { at, until } = self.sighting(stored, now);
        let before = until.duration_since(stored) / SQUEEZE + SignedDuration::from_micros(1);
        at.checked_sub(before).unwrap_or(at)
    }

    fn sighting(&self, stored: Timestamp, now: Timestamp) -> Sighting {
        let path = self.data.join(files::FUTURE_TIMES);
        let bytes = fs::read(&path).unwrap_or_default();
        let mut all: Sightings = serde_json::from_slice(&bytes).unwrap_or_default();
        if let Some(&known) = all
            .seen
            .iter()
            .find(|it| it.at <= now && stored <= it.until)
        {
            return known;
        }
        let trails = self.data.join(files::TRAILS);
        let trails = times_in(&trails).map(|(_, at)| at);
        let until = trails
            .chain(latest_operation(&self.data))
            .fold(stored, Timestamp::max);
        let new = Sighting {
            at: self.opened.min(now),
            until,
        };
        if self.may_write && all.format <= FORMAT {
            all.format = FORMAT;
            all.seen
                .drain(..all.seen.len().saturating_sub(MAX_SIGHTINGS));
            all.seen.push(new);
            if let Err(error) = disk::replace(&path, serde_json::json!(all).to_string().as_bytes())
            {
                log::debug!("{error}");
            }
        }
        new
    }
}

/// The time by which to judge what is old enough to delete: the latest at which another process
/// also read the clock. One wrong reading, now or earlier, then deletes nothing.
pub fn confirmed_now(now: Timestamp, others: impl Iterator<Item = Timestamp>) -> Option<Timestamp> {
    others.filter(|&at| at <= now).max()
}

/// Removes the files in `folder` that are older than `age`, as far as it can. The newest one may be
/// the caller's own, and does not confirm the time.
pub fn remove_older(folder: &Path, age: SignedDuration, now: Timestamp) {
    let mut files: Vec<_> = times_in(folder).collect();
    files.sort_by_key(|&(_, at)| at);
    let others = files.iter().rev().skip(1).map(|&(_, at)| at);
    let Some(now) = confirmed_now(now, others) else {
        return;
    };
    for (path, _) in files
        .iter()
        .filter(|&&(_, at)| now.duration_since(at) > age)
    {
        let _ = fs::remove_file(path);
    }
}

fn latest_operation(data: &Path) -> Option<Timestamp> {
    let journal =
        Connection::open_with_flags(data.join(files::JOURNAL), OpenFlags::SQLITE_OPEN_READ_ONLY);
    let at = journal
        .ok()?
        .query_row("SELECT max(at) FROM operations", [], |row| row.get(0));
    Timestamp::from_microsecond(at.ok()?).ok()
}

fn times_in(folder: &Path) -> impl Iterator<Item = (PathBuf, Timestamp)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.filter_map(|file| Some((file.path(), disk::modified(&file.metadata().ok()?))))
}
