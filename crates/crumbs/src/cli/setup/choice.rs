//! From arguments and the environment to what the installers take.

use clap::builder::PossibleValuesParser;
use crumbtrail_hosts::install::{INSTALLERS, Installer, Machine, Scope};

use crate::context::Context;
use crate::report::Result;

#[derive(clap::Args, Default)]
pub struct Agents {
    /// Only this agent; can be repeated
    #[arg(long = "agent", value_name = "A", value_parser = agent_names())]
    names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ScopeName {
    /// Your own, for every project
    User,
    /// This project's, to be committed
    Project,
}

fn agent_names() -> PossibleValuesParser {
    PossibleValuesParser::new(INSTALLERS.iter().map(|installer| installer.name))
}

impl Agents {
    /// Those that were named, each once.
    pub fn installers(&self) -> Vec<&'static Installer> {
        let is_named =
            |installer: &&Installer| self.names.iter().any(|name| name == installer.name);
        INSTALLERS.iter().filter(is_named).collect()
    }
}

pub fn supported() -> String {
    INSTALLERS
        .iter()
        .map(|installer| installer.name)
        .collect::<Vec<_>>()
        .join(", ")
}

/// The project here, unless it is the home folder, whose settings are the user's.
pub fn project_scope(context: &Context, machine: &Machine) -> Result<Option<Scope>> {
    let root = context.project()?.root.to_owned();
    let is_home = root.canonicalize().ok() == machine.home.canonicalize().ok();
    Ok((!is_home).then_some(Scope::Project(root)))
}
