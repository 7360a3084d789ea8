//! The projects that another tool knew of, and those that had opted out of it.

use std::collections::HashSet;
use std::path::PathBuf;

use crumbtrail_core::git::Worktree;
use crumbtrail_core::registry::{known_projects, register};
use crumbtrail_core::{Error, Project, Result, SHELF, disk, files};
use crumbtrail_import::KnownProject;

use super::project_folders;
use super::report::{Effect, ImportedProject};
use crate::init::switch;

/// Makes each one known to `projects`, and switches off those that had opted out. `done` holds
/// what an earlier list has seen to.
pub fn import_projects(
    project: &Project,
    projects: &[KnownProject],
    done: &mut HashSet<(PathBuf, bool)>,
    write: bool,
    remarks: &mut Vec<String>,
) -> Result<Vec<ImportedProject>> {
    let known = if projects.is_empty() {
        Vec::new()
    } else {
        known_projects(&project.env)
    };
    let mut listed = Vec::new();
    for KnownProject { folder, opted_out } in projects {
        let path = disk::resolve(folder);
        // Opening a project marks its repository, which a preview must not.
        let top = path
            .ancestors()
            .find_map(Worktree::at)
            .map_or(path.clone(), |tree| tree.root);
        let known = known
            .iter()
            .find(|project| project_folders(project).contains(&top));
        let mut skip = |why: &str| {
            remarks.push(format!("{} is left out, because {why}", folder.display()));
            Effect::Skipped
        };
        let effect = match known {
            _ if !folder.is_absolute() || !path.is_dir() => skip("there is no such folder"),
            _ if *opted_out && top != path => skip("only a whole repository can be switched off"),
            _ if !done.insert((top.clone(), *opted_out)) => Effect::Unchanged,
            Some(known) if !*opted_out || !can_be_opted_out(known) => Effect::Unchanged,
            _ if *opted_out && top.join(SHELF).is_dir() => Effect::Unchanged,
            _ if *opted_out => Effect::SwitchedOff,
            _ => Effect::New,
        };
        if write && effect.is_change() {
            enlist(&Project::open_at(&project.env, &top)?, *opted_out)?;
        }
        listed.push(ImportedProject { path, effect });
    }
    Ok(listed)
}

/// Whether importing `projects` switches this one off.
pub fn is_opted_out_by(project: &Project, projects: &[KnownProject]) -> bool {
    let is_this =
        |known: &KnownProject| project_folders(project).contains(&disk::resolve(&known.folder));
    can_be_opted_out(project)
        && projects
            .iter()
            .any(|known| known.opted_out && is_this(known))
}

/// Not once the user has said otherwise, with `crumbs init` or `crumbs on`.
fn can_be_opted_out(project: &Project) -> bool {
    !project.is_initialised()
        && !project.is_off()
        && !project.data.join(files::OPT_OUT_IMPORTED).exists()
}

fn enlist(project: &Project, opted_out: bool) -> Result {
    disk::create_private_dir(&project.data).map_err(Error::io("create", &project.data))?;
    register(project)?;
    if opted_out {
        switch(project, false)?;
        disk::replace(&project.data.join(files::OPT_OUT_IMPORTED), b"")?;
    }
    Ok(())
}
