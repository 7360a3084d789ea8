//! The lock that keeps writers apart, across all of a project's worktrees.

use std::fs::File;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::project::{Mode, Project};
use crate::{disk, files};

const TIMEOUT: Duration = Duration::from_secs(60);

/// Takes the project's locks, and tells whether its data folder can be written.
///
/// A sandbox that may not write there can still lock the file. Where it does not exist yet, the
/// shared shelf's own folder keeps writers apart.
pub fn take(project: &Project, to_write: bool) -> Result<(Vec<File>, bool)> {
    if project.mode == Mode::ReadOnly && !to_write {
        return Ok((Vec::new(), false));
    }
    let timeout = match project.deadline() {
        Some(deadline) => deadline.saturating_duration_since(Instant::now()) / 3,
        None if to_write => TIMEOUT,
        None => TIMEOUT / 12,
    };
    let busy = || Error::Busy(timeout.as_secs());
    let path = project.data.join(files::LOCK);
    let file = disk::open_or_create(&path);
    let writable = file.is_ok();
    let mut locks = Vec::new();
    if let Ok(file) = file.or_else(|_| File::open(&path)) {
        let lock = disk::lock(file, timeout).map_err(Error::io("lock", &path))?;
        locks.push(lock.ok_or_else(busy)?);
    }
    // Windows and NFS cannot lock a folder; there the first lock does it all.
    if to_write
        && project.shared_shelf().is_dir()
        && let Ok(lock) = File::open(project.shared_shelf()).and_then(|f| disk::lock(f, timeout))
    {
        locks.push(lock.ok_or_else(busy)?);
    }
    Ok((locks, writable))
}
