//! Each project's data folder says where its project is, so that all can be listed.

use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_model::text;
use serde::{Deserialize, Serialize};

use crate::env::Env;
use crate::error::{Error, Result, not_found};
use crate::project::Project;
use crate::{disk, files};

const FORMAT: u32 = 1;

/// Where a project's data folder says that the project is.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    format: u32,
    pub name: String,
    pub path: PathBuf,
}

impl Registration {
    fn read(data: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(data.join(files::REGISTRATION)).ok()?).ok()
    }

    pub fn all(env: &Env) -> Vec<(PathBuf, Self)> {
        let folders = fs::read_dir(env.projects()).into_iter().flatten().flatten();
        folders
            .filter_map(|data| Some((data.path(), Self::read(&data.path())?)))
            .collect()
    }

    /// The project, unless its folder is gone or now holds another.
    pub fn open(&self, env: &Env, data: &Path) -> Option<Project> {
        Project::open_at(env, &self.path)
            .ok()
            .filter(|project| project.data == data)
    }
}

/// Every known project whose folder is still there, in the order of their paths.
pub fn known_projects(env: &Env) -> Vec<Project> {
    let all = Registration::all(env).into_iter();
    let mut projects: Vec<_> = all
        .filter_map(|(data, known)| known.open(env, &data))
        .collect();
    projects.sort_by(|a, b| a.root.cmp(&b.root));
    projects
}

/// The project in the folder `typed`, taken from `cwd`; failing that, the one of that name.
pub fn find_project(env: &Env, cwd: &Path, typed: &Path) -> Result<Project> {
    let name = typed.to_string_lossy();
    if cwd.join(typed).exists() || name.contains(['/', '\\']) {
        return Project::open(env, &cwd.join(typed));
    }
    let named = Registration::all(env)
        .into_iter()
        .filter(|(_, known)| text::same_words(&known.name, &name));
    let mut projects: Vec<_> = named
        .filter_map(|(data, known)| known.open(env, &data))
        .collect();
    if projects.len() > 1 {
        let mut candidates: Vec<_> = projects
            .iter()
            .map(|project| project.root.display().to_string())
            .collect();
        candidates.sort();
        return Err(Error::Ambiguous {
            typed: name.into_owned(),
            candidates,
        });
    }
    projects.pop().ok_or_else(|| not_found("project", &name))
}

pub fn register(project: &Project) -> Result {
    register_as(project, &project.name())
}

pub fn register_as(project: &Project, name: &str) -> Result {
    let new = Registration {
        format: FORMAT,
        name: name.to_owned(),
        path: project.main_root(),
    };
    if Registration::read(&project.data).is_some_and(|old| old == new || old.format > FORMAT) {
        return Ok(());
    }
    let json = serde_json::to_vec(&new).map_err(|error| Error::Invalid(error.to_string()))?;
    disk::replace(&project.data.join(files::REGISTRATION), &json)
}
