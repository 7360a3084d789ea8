//! Starting an agent for `handoff` and `run`.

mod process;
mod terminal;
mod watch;

pub use self::process::{Ending, Signals, exit_like};
pub use self::watch::LimitWatch;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use crumbtrail_app::Ticket;
use crumbtrail_core::Project;
use crumbtrail_core::config::own_arguments;
use crumbtrail_hosts::install::{INSTALLERS, Machine, Scope, Site};
use crumbtrail_hosts::{HOSTS, Host};
use crumbtrail_work::Pinned;

use crate::report::{Report, Result};
use crate::ui::Ui;

/// An installed agent.
#[derive(Clone)]
pub struct Agent {
    pub host: &'static dyn Host,
    program: PathBuf,
}

/// What an agent is started on.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub project: &'a Project,
    /// Earlier work to go on with.
    pub work: Option<&'a Pinned>,
    /// What the user typed after `--prompt`.
    pub request: Option<&'a str>,
    pub is_unattended: bool,
}

impl Agent {
    fn find(host: &'static dyn Host, machine: &Machine) -> Option<Self> {
        let mut names = host.facts().start.programs.iter();
        let program = names.find_map(|name| machine.find_program(name))?;
        Some(Self { host, program })
    }

    pub fn installed(machine: &Machine) -> Vec<Self> {
        HOSTS
            .iter()
            .filter_map(|&host| Self::find(host, machine))
            .collect()
    }

    pub fn named(typed: &str, machine: &Machine) -> Result<Self> {
        let Some(host) = crumbtrail_hosts::find(&typed.to_lowercase()) else {
            let names: Vec<_> = HOSTS.iter().map(|host| host.name()).collect();
            return Err(Report::new(
                Report::USAGE,
                format!("`{typed}` is not one of: {}", names.join(", ")),
            ));
        };
        Self::find(host, machine).ok_or_else(|| {
            let program = host.facts().start.programs.join("` or `");
            Report::new(
                "NOT_FOUND",
                format!(
                    "{} is not installed: no `{program}` is on the PATH",
                    host.title()
                ),
            )
        })
    }

    pub fn has_hooks(&self, machine: &Machine, project: &Project) -> bool {
        let installers = INSTALLERS.iter().filter(|it| it.name == self.host.name());
        let scopes = || [Scope::User, Scope::Project(project.root.clone())];
        let mut sites =
            installers.flat_map(|installer| scopes().map(|it| Site::new(installer, machine, it)));
        sites.any(|site| {
            site.plugin_hook().is_some() || site.inspect().is_ok_and(|it| !it.hooks.is_empty())
        })
    }

    /// Runs it until it exits, or until `must_stop` says so. That is given its process id.
    pub fn run(
        &self,
        ui: &Ui,
        job: Job,
        signals: &Signals,
        must_stop: impl FnMut(u32) -> bool,
    ) -> Result<Ending> {
        let (project, host) = (job.project, self.host);
        let own = own_arguments(&project.env, host.name(), job.is_unattended)?;
        let ticket = (job.work.is_some() || job.request.is_some()) && !project.is_off();
        let ticket = ticket
            .then(|| Ticket::issue(project, host.name(), job.work))
            .transpose()?;
        let handover = ticket
            .as_ref()
            .filter(|_| job.work.is_some())
            .map(Ticket::prompt);
        let prompt = match (handover, job.request) {
            (Some(handover), Some(request)) => Some(format!("{handover} The task is: {request}")),
            (handover, request) => handover.or(request.map(str::to_owned)),
        };
        let start = &host.facts().start;
        if let (Some(prompt), None, false) = (&prompt, start.with_prompt, job.is_unattended) {
            ui.say(&format!(
                "{} takes no first message, so give it this one:\n{prompt}",
                host.title()
            ));
        }
        let mut command = Command::new(&self.program);
        command.args(start.arguments(&own, prompt.as_deref(), job.is_unattended));
        let folder = if project.cwd.starts_with(&project.root) {
            &project.cwd
        } else {
            &project.root
        };
        command
            .current_dir(folder)
            .env("PWD", folder)
            .env_remove("CRUMBS_SESSION");
        // Started from another agent's shell, it would otherwise be taken for that agent.
        for facts in HOSTS.iter().map(|host| host.facts()) {
            command.env_remove(facts.shell_marker);
            facts.session_variable.map(|name| command.env_remove(name));
        }
        if job.is_unattended {
            command.stdin(Stdio::null());
        }
        process::supervise(
            command,
            start.daemon_argument,
            job.is_unattended,
            signals,
            must_stop,
        )
        .map_err(|error| {
            Report::new(
                "IO_FAILED",
                format!("cannot run {}: {error}", self.program.display()),
            )
        })
    }
}
