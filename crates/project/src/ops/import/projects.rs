//! The projects that another tool knew of, and those that had opted out of it.

use std::collections::HashSet;
use std::path::PathBuf;

use crumbtrail_import::KnownProject;

use super::{Effect, ImportedProject};
use crate::git::Worktree;
use crate::ops::known_projects;
use crate::{Error, Project, Result, disk};

/// In a project's data folder. With it, `crumbs on` outlasts the next import.
const OPTED_OUT: &str = "opt-out-imported";

impl Project {
    /// Makes each one known to `projects`, and switches off those that had opted out. `done` holds
    /// what an earlier list has seen to.
    pub(super) fn list_projects(
        &self,
        projects: &[KnownProject],
        done: &mut HashSet<(PathBuf, bool)>,
        write: bool,
        remarks: &mut Vec<String>,
    ) -> Result<Vec<ImportedProject>> {
        let known = if projects.is_empty() {
            Vec::new()
        } else {
            known_projects(&self.env)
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
                .find(|project| project.folders().contains(&top));
            let mut skip = |why: &str| {
                remarks.push(format!("{} is left out, because {why}", folder.display()));
                Effect::Skipped
            };
            let effect = match known {
                _ if !folder.is_absolute() || !path.is_dir() => skip("there is no such folder"),
                _ if *opted_out && top != path => {
                    skip("only a whole repository can be switched off")
                }
                _ if !done.insert((top.clone(), *opted_out)) => Effect::Unchanged,
                Some(known) if !*opted_out || !known.can_be_opted_out() => Effect::Unchanged,
                _ if *opted_out && top.join(crate::project::SHELF).is_dir() => Effect::Unchanged,
                _ if *opted_out => Effect::SwitchedOff,
                _ => Effect::New,
            };
            if write && effect.is_change() {
                Self::open_at(&self.env, &top)?.enlist(*opted_out)?;
            }
            listed.push(ImportedProject { path, effect });
        }
        Ok(listed)
    }

    /// Whether importing `projects` switches this one off.
    pub(super) fn is_opted_out_by(&self, projects: &[KnownProject]) -> bool {
        let is_this =
            |project: &KnownProject| self.folders().contains(&disk::resolve(&project.folder));
        self.can_be_opted_out()
            && projects
                .iter()
                .any(|project| project.opted_out && is_this(project))
    }

    /// Not once the user has said otherwise, with `crumbs init` or `crumbs on`.
    fn can_be_opted_out(&self) -> bool {
        !self.is_initialised() && !self.is_off() && !self.data.join(OPTED_OUT).exists()
    }

    fn enlist(&self, opted_out: bool) -> Result {
        disk::create_private_dir(&self.data).map_err(Error::io("create", &self.data))?;
        self.register()?;
        if opted_out {
            self.switch(false)?;
            disk::replace(&self.data.join(OPTED_OUT), b"")?;
        }
        Ok(())
    }
}
