//! A throwaway project with its own data folder, so that a trial leaves no trace in the user's.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crumbtrail_app::checkpoint;
use crumbtrail_core::{Env, Error, Project};
use crumbtrail_model::checkpoint::Update;
use crumbtrail_work::Save;
use tempfile::TempDir;

use crate::report::Result;

/// The goal that was saved there. A hook that works answers with it.
pub const GOAL: &str = "Pass the examination";

pub struct TempProject {
    root: TempDir,
}

impl TempProject {
    /// An empty repository.
    pub fn new() -> Result<Self> {
        let temp_project = Self {
            root: tempfile::tempdir()?,
        };
        fs::create_dir(temp_project.project())?;
        // Or it would be part of a repository that holds the temporary folder. Without git it
        // still works as a plain folder.
        let _ = temp_project
            .command("git")
            .args(["init", "--quiet"])
            .output();
        Ok(temp_project)
    }

    /// One in which [`GOAL`] has been saved.
    pub fn with_goal(env: &Env) -> Result<Self> {
        let temp_project = Self::new()?;
        let intent = Some(GOAL.parse().map_err(Error::from)?);
        let save = Save {
            update: Update {
                intent,
                ..Update::default()
            },
            ..Save::default()
        };
        checkpoint(&temp_project.open(env)?, &save)?;
        Ok(temp_project)
    }

    pub fn open(&self, env: &Env) -> Result<Project> {
        let env = Env {
            data: self.data(),
            ..env.clone()
        };
        Ok(Project::open_at(&env, &self.project())?)
    }

    pub fn project(&self) -> PathBuf {
        self.root.path().join("project")
    }

    fn data(&self) -> PathBuf {
        self.root.path().join("data")
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.project())
            .env("CRUMBS_HOME", self.data())
            .env(crate::dashboard::SWITCH, "off");
        command.env_remove("CRUMBS_SESSION").env_remove("GIT_DIR");
        command
    }
}
