//! The one place that reads the user's variables, home and clock.

use std::path::{Path, PathBuf};

use crumbtrail_core::registry::{find_project, gone_project};
use crumbtrail_core::{Env, Project, Session, files};
use crumbtrail_hosts::install::{Machine, Platform};
use crumbtrail_model::observed::Runtime;
use crumbtrail_sessions::{acting_in_shell, home_of};

use crate::report::{Report, Result};
use crate::stable_path;

#[derive(Clone, Debug)]
pub struct Context {
    pub env: Env,
    /// The working directory, after `-C`.
    pub folder: PathBuf,
    /// What `-C` gave.
    place: Option<PathBuf>,
}

/// A variable that is set and not empty.
pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The path that a variable names. An empty one names none.
fn path_in(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

pub fn env() -> Result<Env> {
    let data = path_in("CRUMBS_HOME").or_else(|| Some(dirs::data_local_dir()?.join("crumbtrail")));
    let data = data.ok_or_else(|| {
        Report::new("NO_HOME", "there is no home folder to keep data in").hint("set CRUMBS_HOME")
    })?;
    Ok(Env {
        models: path_in("CRUMBS_MODELS").unwrap_or_else(|| data.join(files::MODELS)),
        program: path_in("CRUMBS_PROGRAM").unwrap_or_else(|| stable_path::path(&data)),
        data,
        // As the agents find it, which on Windows is by `USERPROFILE`.
        home: std::env::home_dir(),
        clock: jiff::Timestamp::now,
        var,
        proxy: crumbtrail_embed::Proxy::try_from_env,
        aliases: crumbtrail_import::progressor::aliases,
    })
}

impl Context {
    /// `place` is a folder, or the name of a known project.
    pub fn new(place: Option<&Path>) -> Result<Self> {
        let (env, here) = (env()?, std::env::current_dir());
        let folder = match (place, here) {
            (Some(place), _) if place.is_dir() => std::path::absolute(place)?,
            (Some(name), here) => find_project(&env, &here.unwrap_or_default(), name)?.root,
            (None, here) => here?,
        };
        Ok(Self {
            env,
            folder,
            place: place.map(Path::to_owned),
        })
    }

    /// The project here, acting as the session that the environment names.
    pub fn project(&self) -> Result<Project> {
        let project = match &self.place {
            // It may name a project whose folder is gone.
            Some(name) if !self.folder.exists() => {
                gone_project(&self.env, &std::env::current_dir()?, name)?
            }
            _ => Project::open(&self.env, &self.folder)?,
        };
        Ok(in_session(project))
    }

    /// The project that holds this session's work, wherever its shell has gone, unless `-C` names one.
    pub fn home_project(&self) -> Result<Project> {
        let here = self.project()?;
        Ok(if self.place.is_some() {
            here
        } else {
            home_of(here)
        })
    }
}

pub fn in_session(project: Project) -> Project {
    match var("CRUMBS_SESSION") {
        Some(id) => project.acting_as(Session::new(&id, None, Runtime::default())),
        None => acting_in_shell(
            project,
            &crumbtrail_hosts::shell_sessions(&var).collect::<Vec<_>>(),
        ),
    }
}

pub fn machine(context: &Context) -> Result<Machine> {
    let env = &context.env;
    let home = env.home.clone().ok_or_else(|| {
        Report::new("NO_HOME", "there is no home folder to find settings in").hint("set HOME")
    })?;
    let binary = env.program.to_str().ok_or_else(|| {
        let message = format!(
            "settings cannot name {}: it is not Unicode",
            env.program.display()
        );
        Report::new("REFUSED", message).hint("move the program to another folder")
    })?;
    Ok(Machine {
        platform: Platform::CURRENT,
        home,
        data: env.data.clone(),
        binary: binary.to_owned(),
        env: std::env::vars_os().collect(),
    })
}
