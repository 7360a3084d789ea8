//! From arguments and the environment to what the installers take.

use clap::builder::{PossibleValue, PossibleValuesParser};
use crumbtrail_hosts::install::{INSTALLERS, Installer, Machine, Platform, Scope};

use crate::context::Context;
use crate::report::{Report, Result};

/// Names that scripts may pass, and that deserve a better answer than "invalid value".
const NOT_SUPPORTED_YET: [&str; 4] = ["cursor", "copilot", "opencode", "hermes"];

#[derive(clap::Args)]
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
    let supported = INSTALLERS
        .iter()
        .map(|installer| PossibleValue::new(installer.name));
    let others = NOT_SUPPORTED_YET.map(|name| PossibleValue::new(name).hide(true));
    PossibleValuesParser::new(supported.chain(others))
}

impl Agents {
    /// Those that were named, each once.
    pub fn installers(&self) -> Result<Vec<&'static Installer>> {
        if let Some(name) = self
            .names
            .iter()
            .find(|name| Installer::named(name).is_none())
        {
            let report = Report::new("UNSUPPORTED", format!("`{name}` is not supported yet"));
            return Err(report.hint(format!("these are: {}", supported())));
        }
        let is_named =
            |installer: &&Installer| self.names.iter().any(|name| name == installer.name);
        Ok(INSTALLERS.iter().filter(is_named).collect())
    }
}

pub fn supported() -> String {
    INSTALLERS
        .iter()
        .map(|installer| installer.name)
        .collect::<Vec<_>>()
        .join(", ")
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

/// The project here, unless it is the home folder, whose settings are the user's.
pub fn project_scope(context: &Context, machine: &Machine) -> Result<Option<Scope>> {
    let root = context.project()?.root().to_owned();
    let is_home = root.canonicalize().ok() == machine.home.canonicalize().ok();
    Ok((!is_home).then_some(Scope::Project(root)))
}
