//! The one place that reads the user's variables, home and clock.

use std::path::{Path, PathBuf};

use crumbtrail_model::observed::Runtime;
use crumbtrail_project::ops::find_project;
use crumbtrail_project::{Env, Project, Session};

use crate::report::{Report, Result};

#[derive(Clone, Debug)]
pub struct Context {
    pub env: Env,
    /// The working directory, after `-C`.
    pub folder: PathBuf,
}

/// A variable that is set and not empty.
pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn env() -> Result<Env> {
    let chosen = std::env::var_os("CRUMBS_HOME").filter(|home| !home.is_empty());
    let data = match chosen {
        Some(home) => std::path::absolute(home).ok(),
        None => dirs::data_local_dir().map(|data| data.join("crumbtrail")),
    };
    let data = data.ok_or_else(|| {
        Report::new("NO_HOME", "there is no home folder to keep data in").hint("set CRUMBS_HOME")
    })?;
    Ok(Env {
        data,
        home: dirs::home_dir(),
        program: std::env::current_exe().unwrap_or_else(|_| "crumbs".into()),
        clock: jiff::Timestamp::now,
    })
}

impl Context {
    /// `place` is a folder, or the name of a known project.
    pub fn new(place: Option<&Path>) -> Result<Self> {
        let (env, here) = (env()?, std::env::current_dir());
        let folder = match (place, here) {
            (Some(place), _) if place.is_dir() => std::path::absolute(place)?,
            (Some(name), here) => find_project(&env, &here.unwrap_or_default(), name)?
                .root()
                .into(),
            (None, here) => here?,
        };
        Ok(Self { env, folder })
    }

    /// The project here, acting as the session that the environment names.
    pub fn project(&self) -> Result<Project> {
        Ok(in_session(Project::open(&self.env, &self.folder)?))
    }
}

pub fn in_session(project: Project) -> Project {
    match var("CRUMBS_SESSION") {
        Some(id) => project.acting_as(Session::new(&id, None, Runtime::default())),
        None => {
            project.acting_in_shell(&crumbtrail_hosts::shell_sessions(&var).collect::<Vec<_>>())
        }
    }
}
