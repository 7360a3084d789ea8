//! Each project's data folder says where its project is, so that all can be listed.

use std::path::{Path, PathBuf};

use crumbtrail_model::text;

use crate::disk;
use crate::env::Env;
use crate::error::{Error, Result, not_found};
pub use crate::identity::Registration;
use crate::project::Project;

impl Registration {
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

/// Every project that has data, also one whose folder is gone or was never noted.
pub fn all_projects(env: &Env) -> Vec<Project> {
    let folders = std::fs::read_dir(env.projects())
        .into_iter()
        .flatten()
        .flatten();
    let open = |data: PathBuf| {
        let known = Registration::read(&data).unwrap_or_default();
        known
            .open(env, &data)
            .unwrap_or_else(|| Project::gone(env, &data, known))
    };
    folders
        .map(|it| it.path())
        .filter(|it| it.is_dir())
        .map(open)
        .collect()
}

/// The project in the folder `typed`, taken from `cwd`; failing that, the one of that name.
pub fn find_project(env: &Env, cwd: &Path, typed: &Path) -> Result<Project> {
    let name = typed.to_string_lossy();
    if cwd.join(typed).exists() || name.contains(['/', '\\']) {
        let opened = Project::open(env, &cwd.join(typed));
        return opened.or_else(|error| gone_project(env, cwd, typed).map_err(|_| error));
    }
    let mut named = Registration::all(env);
    named.retain(|(_, known)| text::same_words(&known.name, &name));
    let present: Vec<_> = named
        .iter()
        .filter_map(|(data, known)| known.open(env, data))
        .collect();
    if present.is_empty() {
        gone_project(env, cwd, typed)
    } else {
        only(present, &name)
    }
}

/// The project with this name, former path or id, whose folder is gone or now holds another.
pub fn gone_project(env: &Env, cwd: &Path, typed: &Path) -> Result<Project> {
    let (name, path) = (typed.to_string_lossy(), disk::resolve(&cwd.join(typed)));
    let mut all = Registration::all(env);
    all.retain(|(data, known)| {
        let is_meant = text::same_words(&known.name, &name)
            || known.path == path
            || data.file_name() == Some(typed.as_os_str());
        is_meant && known.open(env, data).is_none()
    });
    only(
        all.into_iter()
            .map(|(data, known)| Project::gone(env, &data, known))
            .collect(),
        &name,
    )
}

fn only(mut projects: Vec<Project>, typed: &str) -> Result<Project> {
    if projects.len() > 1 {
        let spell = |it: &Project| {
            if it.is_gone() {
                it.id()
            } else {
                it.root.display().to_string()
            }
        };
        let mut candidates: Vec<_> = projects.iter().map(spell).collect();
        candidates.sort();
        return Err(Error::Ambiguous {
            typed: typed.to_owned(),
            candidates,
        });
    }
    projects.pop().ok_or_else(|| not_found("project", typed))
}

pub fn register(project: &Project) -> Result {
    register_as(project, &project.name())
}

pub fn register_as(project: &Project, name: &str) -> Result {
    if project.is_gone() {
        return Ok(());
    }
    Registration::write(&project.data, name, project.main_root(), project.git())
}
