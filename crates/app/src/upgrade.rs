//! After an upgrade that masks more, masks what was stored before. Records are left to `check`,
//! since they are the user's files.

use std::fs;

use crumbtrail_core::registry::all_projects;
use crumbtrail_core::{Env, Error, Mode, Project, Result, Store, disk, failures, files};
use crumbtrail_model::mask;
use crumbtrail_recall::remove_outdated_index;
use crumbtrail_sessions::{mask_json_lines, trail_files};

const MAX_BYTES_FOR_HOOK: u64 = 8 << 20;

/// Costs one small read once it is done. A hook that runs out of time leaves the rest to the next.
pub fn mask_stored_text(env: &Env, mode: Mode) {
    let mark = env.data.join(files::MASKED_WITH);
    if is_current(&mark) || disk::open_or_create(&mark).is_err() {
        return;
    }
    let log = failures::path(env);
    let logs =
        [log.with_extension("old.jsonl"), log].map(|log| mask_json_lines(&log).map(|()| true));
    let projects = all_projects(env)
        .into_iter()
        .map(|it| mask_project(&it.in_mode(mode)));
    let done = logs.into_iter().chain(projects);
    let left = done.filter(|done| {
        !done
            .as_ref()
            .inspect_err(|error| log::warn!("{error}"))
            .is_ok_and(|&it| it)
    });
    if left.count() == 0
        && let Err(error) = set_current(&mark)
    {
        log::warn!("{error}");
    }
}

fn is_current(mark: &std::path::Path) -> bool {
    let version = fs::read_to_string(mark)
        .ok()
        .and_then(|it| it.trim().parse().ok());
    version >= Some(mask::RULES_VERSION)
}

fn set_current(mark: &std::path::Path) -> Result {
    disk::replace(mark, mask::RULES_VERSION.to_string().as_bytes())
}

/// Returns false if time ran out.
fn mask_project(project: &Project) -> Result<bool> {
    let mark = project.data.join(files::MASKED_WITH);
    if is_current(&mark) {
        return Ok(true);
    }
    for (trail, _) in trail_files(project) {
        if project.is_late() {
            return Ok(false);
        }
        trail.mask_again()?;
    }
    for kept in fs::read_dir(project.data.join(files::CAPTURES))
        .into_iter()
        .flatten()
        .flatten()
    {
        let text = fs::read_to_string(kept.path()).map_err(Error::io("read", &kept.path()))?;
        disk::replace(&kept.path(), mask::mask(&text).as_bytes())?;
    }
    // Opening it also empties an outdated index.
    let Store { journal, .. } = &Store::open(project)?;
    if !journal.writable || project.is_late() {
        return Ok(false);
    }
    // Rewriting a large journal cannot be stopped half-way, so a hook leaves it to a command.
    let size = fs::metadata(project.data.join(files::JOURNAL)).map_or(0, |it| it.len());
    if project.deadline().is_some() && size > MAX_BYTES_FOR_HOOK {
        return Ok(false);
    }
    journal.mask_again()?;
    remove_outdated_index(project)?;
    set_current(&mark).map(|()| true)
}
