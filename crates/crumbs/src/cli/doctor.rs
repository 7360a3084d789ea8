//! Finds out whether Crumbtrail works, by using it the way each agent would.

mod agent;
mod check;
mod child;

use std::io::Write;
use std::process::Command;

use crumbtrail_core::losses::{Loss, losses};
use crumbtrail_core::{Env, Project, Store, failures, retry_if_corrupt};
use crumbtrail_hosts::install::{INSTALLERS, Machine, Scope, Site};
use crumbtrail_model::text;
use crumbtrail_recall::{Embedding, Models};

use self::agent::Examiner;
use self::check::{Check, Diagnosis};
use super::setup::project_scope;
use crate::context::{Context, machine};
use crate::report::{Outcome, Result};
use crate::ui::Ui;

const FAILURES_SHOWN: usize = 5;

pub fn run(ui: &mut Ui, context: &Context) -> Result {
    let project = context.project()?;
    let mut checks = vec![
        git(&project),
        data_folder(&context.env),
        model(&context.env),
    ];
    if project.is_off() {
        let off = Check::warning("Crumbtrail is switched off here").hint("run `crumbs on`");
        checks.push(off.of("this project"));
    }
    checks.extend(losses_in(&project));
    checks.extend(agents(context, &machine(context)?)?);
    for limit in crumbtrail_sessions::limits(&context.env) {
        let check = Check::warning(limit.in_words(project.now()));
        checks.push(
            check
                .hint("`crumbs handoff` goes on with another agent")
                .of(limit.title),
        );
    }
    checks.extend(hook_failures(&context.env));

    let diagnosis = Diagnosis::new(checks);
    ui.show(&diagnosis)?;
    Ok(Outcome::finding_if(!diagnosis.ok))
}

fn git(project: &Project) -> Check {
    let check = match Command::new("git").arg("--version").output() {
        Ok(output) if output.status.success() => match project.try_status() {
            // It refuses a repository that another user owns, for one.
            Some(Err(error)) => Check::failed(error.to_string()),
            _ => Check::ok(String::from_utf8_lossy(&output.stdout).trim()),
        },
        Ok(output) => Check::failed(String::from_utf8_lossy(&output.stderr).trim()),
        Err(error) => Check::failed(format!("cannot be started: {error}"))
            .hint("install git; without it a brief misses commits and changed files"),
    };
    check.of("git")
}

fn data_folder(env: &Env) -> Check {
    // It is made on first use, so until then its nearest parent has to be writable.
    let existing = env
        .data
        .ancestors()
        .find(|folder| folder.exists())
        .unwrap_or(&env.data);
    // A full disk still takes an empty file.
    let probe = tempfile::tempfile_in(existing).and_then(|mut file| {
        file.write_all(&vec![1; 256 << 10])?;
        file.sync_all()
    });
    let check = match probe {
        Ok(()) => Check::ok(env.data.display().to_string()),
        Err(error) => Check::failed(format!(
            "{} cannot be written: {}",
            env.data.display(),
            error.kind()
        ))
        .hint("free some space or correct the permissions, or set CRUMBS_HOME to another folder"),
    };
    check.of("data folder")
}

fn losses_in(project: &Project) -> Vec<Check> {
    // Damage deep in the journal shows only when that part is read.
    let examined = retry_if_corrupt(|| Store::open(project)?.journal.examine());
    let failed = examined.err().map(|error| Check::failed(error.to_string()));
    let warning = |Loss {
                       what,
                       way_back,
                       file,
                       ..
                   }| {
        Check::warning(what).hint(format!(
            "{way_back}. To clear this, delete {}",
            file.display()
        ))
    };
    let all = failed
        .into_iter()
        .chain(losses(project).into_iter().map(warning));
    all.map(|check| check.of("this project")).collect()
}

/// No server is asked: a check must not cost money or send text anywhere.
fn model(env: &Env) -> Check {
    let models = Models::of(env);
    let check = match models.embedder().and_then(|_| models.embedding()) {
        Ok(Embedding::Local { installed: true }) => {
            Check::ok(models.files().folder().display().to_string())
        }
        Ok(Embedding::Local { installed: false }) => {
            Check::warning("not downloaded, so recall searches by words alone")
                .hint("run `crumbs model fetch`")
        }
        Ok(Embedding::Remote(model)) => Check::ok(format!("{model}, on a server (not contacted)")),
        Ok(Embedding::Off) => Check::ok("switched off, so recall searches by words alone"),
        Err(error) => Check::failed(error.to_string()),
    };
    check.of("model")
}

fn agents(context: &Context, machine: &Machine) -> Result<Vec<Check>> {
    let examiner = Examiner { context, machine };
    let scopes = [Some(Scope::User), project_scope(context, machine)?];
    let (mut checks, mut any_set_up) = (Vec::new(), false);
    for installer in INSTALLERS {
        let sites = scopes
            .iter()
            .flatten()
            .map(|scope| Site::new(installer, machine, scope.clone()));
        let mut found: Vec<_> = sites.flat_map(|site| examiner.examine(&site)).collect();
        if found.is_empty() {
            found.extend(examiner.examine_plugin(&Site::new(installer, machine, Scope::User)));
        }
        any_set_up |= !found.is_empty();
        if found.is_empty() && installer.is_present(machine) {
            let hint = format!("run `crumbs setup --agent {}`", installer.name);
            checks.push(
                Check::warning("not set up")
                    .hint(hint)
                    .of(installer.title()),
            );
        }
        checks.extend(found);
    }
    if !any_set_up {
        checks.push(
            Check::failed("none is set up")
                .hint("run `crumbs setup`")
                .of("agents"),
        );
    }
    Ok(checks)
}

/// Warnings only: the log tells of the past, and the checks above of the present.
fn hook_failures(env: &Env) -> Vec<Check> {
    const SUBJECT: &str = "hook failures";
    let logged = failures::read(env);
    let debug_log = failures::debug_log_path(env).display().to_string();
    let debug_log = Check::ok(format!("{debug_log}, written when CRUMBS_LOG=debug")).of("hook log");
    if logged.is_empty() {
        return vec![Check::ok("none logged").of(SUBJECT), debug_log];
    }
    let newest = logged.iter().rev().take(FAILURES_SHOWN).map(|failure| {
        let when = text::ago(failure.at, env.now());
        Check::warning(format!("{}, {when}: {}", failure.agent, failure.message))
    });
    let total = Check::warning(format!("{} in all", logged.len())).hint(format!(
        "to clear them, delete {}",
        failures::path(env).display()
    ));
    newest
        .chain([total])
        .map(|check| check.of(SUBJECT))
        .chain([debug_log])
        .collect()
}
