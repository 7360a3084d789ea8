//! A session stays with the project where it began, wherever its shell goes.
//!
//! When it edits files of another repository, it leaves a note there of where it began, so that a
//! brief in that repository can point to the work.

use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_core::git::Worktree;
use crumbtrail_core::{Env, Error, MARKER, Project, Result, SHELF, clock, disk, files};
use crumbtrail_model::text;
use jiff::SignedDuration;

use crate::recorded::RecordedSession;
use crate::trail_file::{own_trail, trail_of};

/// Each start, resume and compaction renews a session's home.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

fn home_file(project: &Project) -> PathBuf {
    project
        .env
        .data
        .join(files::HOMES)
        .join(text::digest(&project.session.id))
}

fn write_root(file: &Path, project: &Project) -> Result {
    disk::create_private_dir(file.parent().unwrap_or(file))
        .and_then(|()| fs::write(file, project.root.to_string_lossy().as_bytes()))
        .map_err(Error::io("write", file))
}

fn project_in(env: &Env, file: &Path) -> Option<Project> {
    Project::open_at(env, fs::read_to_string(file).ok()?.as_ref()).ok()
}

/// Makes `project` the acting session's home.
pub fn settle_in(project: &Project) -> Result {
    write_root(&home_file(project), project)
}

/// The project that the acting session began in. Another of its worktrees counts as that project.
pub fn home_of(here: Project) -> Project {
    match project_in(&here.env, &home_file(&here)) {
        Some(home) if home.data != here.data => here.beside(home),
        _ => here,
    }
}

/// As [`home_of`], for a hook. Nearly always the session's trail is here, and one `stat` tells.
pub fn home_for_hook(here: Project) -> Project {
    if own_trail(&here).path.exists() {
        here
    } else {
        home_of(here)
    }
}

/// The repository that holds an absolute path, unless that is the project's own worktree. One in
/// the home folder, as for dotfiles, holds everything, and does not count.
pub fn other_holder_of(project: &Project, path: &Path) -> Option<Worktree> {
    let mut above = path
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != project.root);
    let holder = above.find_map(Worktree::at)?;
    (project.env.home.as_ref() != Some(&holder.root)).then_some(holder)
}

/// The other projects that hold some of the absolute `paths`, and may have notes on them.
pub fn projects_holding(project: &Project, paths: &[PathBuf]) -> Vec<Project> {
    let mut holders: Vec<Project> = Vec::new();
    for holder in paths
        .iter()
        .filter_map(|path| other_holder_of(project, path))
    {
        let is_known = holder.common.join(MARKER).exists() || holder.root.join(SHELF).is_dir();
        if is_known && holders.iter().all(|known| known.root != holder.root) {
            let opened = Project::open(&project.env, &holder.root).ok();
            holders.extend(
                opened
                    .filter(|it| !it.is_off())
                    .map(|it| project.beside(it)),
            );
        }
    }
    holders
}

fn project_holding(project: &Project, path: &Path) -> Option<Project> {
    Project::open(&project.env, &other_holder_of(project, path)?.root).ok()
}

/// Whether a file is in another repository, and that is switched off.
pub fn is_switched_off(project: &Project, path: &Path) -> bool {
    project_holding(project, path).is_some_and(|there| there.is_off())
}

/// Tells the other repository that holds an edited file, if any, of the acting session. Returns
/// whether the edit may be recorded, which it may not if that repository is switched off.
pub fn leave_visit(project: &Project, path: &Path) -> bool {
    let Some(there) = project_holding(project, path) else {
        return true;
    };
    let file = there.data.join(files::VISITORS).join(&project.session.id);
    if there.data != project.data
        && !there.is_off()
        && let Err(error) = write_root(&file, project)
    {
        log::warn!("{error}");
    }
    !there.is_off()
}

/// The recent sessions that began in another project and edited files here, each with that project.
pub fn visitors(project: &Project) -> Vec<(Project, RecordedSession)> {
    let files = fs::read_dir(project.data.join(files::VISITORS))
        .into_iter()
        .flatten()
        .flatten();
    let visitor = |file: fs::DirEntry| {
        let home = project_in(&project.env, &file.path()).filter(|home| !home.is_off())?;
        let session = RecordedSession::read(&trail_of(&home, file.file_name().to_str()?))?;
        (project.now().duration_since(session.heartbeat) < KEPT_FOR).then_some((home, session))
    };
    files.filter_map(visitor).collect()
}

pub fn remove_old_homes(project: &Project) {
    for folder in [
        project.env.data.join(files::HOMES),
        project.data.join(files::VISITORS),
    ] {
        clock::remove_older(&folder, KEPT_FOR, project.now());
    }
}
