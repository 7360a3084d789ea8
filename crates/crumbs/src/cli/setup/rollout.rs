//! What `setup` and `uninstall` share: show the changes, ask, make them, and tell how it went.

use std::path::Path;

use crumbtrail_hosts::install::{Action, Change, Error, Machine, Part, Plan, Scope, Site};
use serde::Serialize;

use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;
use crate::view::{BAD, FAINT, GOOD, NAME, NOTICE, PLAIN, Page, STRONG, View};

#[derive(clap::Args)]
pub struct Consent {
    /// Show the changes and stop
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Do it without asking
    #[arg(long, short)]
    pub(super) yes: bool,
}

#[derive(Clone, Copy)]
pub enum Task<'a> {
    Install(&'a [Part]),
    /// With what stays, and how to remove each by hand.
    Uninstall(&'a [Part], &'a [String]),
}

pub fn roll_out(
    ui: &mut Ui,
    machine: &Machine,
    sites: &[Site],
    task: Task,
    consent: &Consent,
) -> Result {
    let pass = |apply| Rollout {
        applied: apply,
        left: match task {
            Task::Uninstall(_, left) => left,
            Task::Install(_) => &[],
        },
        agents: sites
            .iter()
            .map(|site| Agent::new(site, task, apply))
            .collect(),
        machine,
        task,
        list_files: true,
    };
    let preview = pass(false);
    // A broken file is its own agent's matter. Another tool under our name may be in all of them.
    if preview.agents.iter().any(|agent| agent.clashes) {
        preview.tell(ui)?;
        if !ui.json {
            ui.say("Nothing was changed. To set up only the others, name them with --agent.");
        }
        return Ok(Outcome::finding_if(true));
    }
    if consent.yes && !consent.dry_run {
        return pass(true).tell(ui);
    }
    let outcome = preview.tell(ui)?;
    if consent.dry_run || !preview.has_changes() {
        return Ok(outcome);
    }
    match ui.confirm("Make these changes?") {
        // Planned anew, since a running agent may have rewritten its settings in the meantime.
        Some(true) => Rollout {
            list_files: false,
            ..pass(true)
        }
        .tell(ui),
        Some(false) => {
            ui.say("Nothing was changed.");
            Ok(outcome)
        }
        None => Err(Report::new(
            "NOT_CONFIRMED",
            "nothing was changed, since there is no terminal to ask in",
        )
        .hint("to make these changes, add --yes")),
    }
}

#[derive(Serialize)]
struct Rollout<'a> {
    applied: bool,
    agents: Vec<Agent>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    left: &'a [String],
    #[serde(skip)]
    machine: &'a Machine,
    #[serde(skip)]
    task: Task<'a>,
    #[serde(skip)]
    list_files: bool,
}

#[derive(Serialize)]
struct Agent {
    agent: &'static str,
    scope: &'static str,
    changes: Vec<Change>,
    notes: Vec<String>,
    /// Why its files were left alone.
    error: Option<String>,
    #[serde(skip)]
    hint: &'static str,
    #[serde(skip)]
    title: String,
    #[serde(skip)]
    clashes: bool,
}

impl Agent {
    fn new(site: &Site, task: Task, apply: bool) -> Self {
        let plan = match task {
            Task::Install(parts) => site.plan_install(parts),
            Task::Uninstall(parts, _) => site.plan_uninstall(parts),
        };
        let plan = plan.and_then(|plan| {
            if apply {
                plan.apply().map(|()| plan)
            } else {
                Ok(plan)
            }
        });
        let error = plan.as_ref().err().map(Error::to_string);
        let hint = plan.as_ref().err().map_or("", |error| error.problem.hint());
        let clashes = plan.as_ref().is_err_and(|error| error.problem.is_clash());
        let Plan { changes, notes } = plan.unwrap_or_default();
        let scope = if site.scope == Scope::User {
            "user"
        } else {
            "project"
        };
        Self {
            agent: site.installer.name,
            scope,
            changes,
            notes,
            error,
            hint,
            clashes,
            title: site.title(),
        }
    }
}

impl Rollout<'_> {
    fn has_changes(&self) -> bool {
        self.agents.iter().any(|agent| !agent.changes.is_empty())
    }

    fn tell(&self, ui: &mut Ui) -> Result {
        ui.show(self)?;
        let mut failed = false;
        for agent in &self.agents {
            if let Some(error) = &agent.error {
                ui.report(&Report::new("BAD_SETTINGS", error).hint(agent.hint));
                failed = true;
            }
        }
        Ok(Outcome::finding_if(failed))
    }

    fn write_change(&self, page: &mut Page, change: &Change) {
        let action = match change.action {
            Action::Create => "  create ",
            Action::Edit => "  edit ",
            Action::Delete => "  delete ",
        };
        let link = change
            .link_target
            .as_deref()
            .map(|target| self.short(target));
        let link = link
            .map(|target| format!(" (a link to {target})"))
            .unwrap_or_default();
        page.line(&[
            (PLAIN, action),
            (NAME, &self.short(&change.path)),
            (FAINT, &link),
        ]);
        for edit in &change.edits {
            page.line(&[(PLAIN, "    "), (PLAIN, edit)]);
        }
    }

    fn short(&self, path: &Path) -> String {
        let in_home = path
            .strip_prefix(&self.machine.home)
            .map(|rest| Path::new("~").join(rest));
        in_home.as_deref().unwrap_or(path).display().to_string()
    }
}

impl View for Rollout<'_> {
    fn write(&self, page: &mut Page) {
        let (needless, planned, done) = match self.task {
            Task::Install(_) => ("already set up", "to be set up", "set up"),
            Task::Uninstall(..) => ("nothing to remove", "to be removed", "removed"),
        };
        for agent in &self.agents {
            let state = match agent {
                Agent { error: Some(_), .. } => (BAD, "left alone"),
                Agent { changes, .. } if changes.is_empty() => (FAINT, needless),
                _ if self.applied => (GOOD, done),
                _ => (PLAIN, planned),
            };
            page.line(&[(STRONG, &agent.title), (PLAIN, ": "), state]);
            if self.list_files {
                for change in agent.changes.iter() {
                    self.write_change(page, change);
                }
            }
            for note in &agent.notes {
                page.line(&[(NOTICE, "  note: "), (PLAIN, note)]);
            }
        }
        let mut changes = self.agents.iter().flat_map(|agent| &agent.changes);
        if changes.any(|change| change.backup.is_some()) {
            page.message(format!(
                "Backups are kept in {}.",
                self.short(&self.machine.backups())
            ));
        }
        match self.task {
            Task::Install(_) if self.applied && self.has_changes() => {
                page.message(
                    "Restart any agent that is running. `crumbs doctor` checks the result.",
                );
            }
            Task::Uninstall(..) if self.applied && self.has_changes() => {
                page.message(format!(
                    "Your data stays in {}.",
                    self.short(&self.machine.data)
                ));
            }
            _ => {}
        }
        self.left.iter().for_each(|line| page.message(line));
    }
}
