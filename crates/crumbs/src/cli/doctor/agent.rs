//! The checks of one agent's settings at one scope.

use std::collections::BTreeSet;
use std::process::Command;

use crumbtrail_hosts::install::{
    Installed, InstalledHook, Machine, Part, Problem, Program, Scope, Site, codex_trust,
};
use crumbtrail_model::text::count;
use serde_json::{Value, json};

use super::check::Check;
use super::child::Child;
use crate::cli::temp_project::{GOAL, TempProject};
use crate::context::Context;

pub struct Examiner<'a> {
    pub context: &'a Context,
    pub machine: &'a Machine,
}

impl Examiner<'_> {
    /// No checks at all if nothing is set up there.
    pub fn examine(&self, site: &Site) -> Vec<Check> {
        let title = site.title();
        let installed = match site.inspect() {
            Ok(installed) if installed.is_empty() => return Vec::new(),
            Ok(installed) => installed,
            Err(error) => {
                return vec![
                    Check::failed(error.to_string())
                        .hint(error.problem.hint())
                        .of(title),
                ];
            }
        };
        let mut obstacles = BTreeSet::from_iter(installed.obstacles.clone());
        if let Ok(project) = self.context.project() {
            obstacles.extend(site.obstacles_in(&project.root));
        }
        let obstacles = obstacles.iter().map(|why| Check::failed(why).of(&title));
        let mut checks: Vec<_> = obstacles.collect();
        checks.push(self.hooks(site, &installed).of(format!("{title} hooks")));
        if codex_trust::applies_to(site) && !installed.hooks.is_empty() {
            checks.push(
                self.trust(site, &installed.hooks)
                    .of(format!("{title} trust")),
            );
        }
        checks.push(
            self.server(site, &installed)
                .of(format!("{title} MCP server")),
        );
        checks
    }

    /// The agent's plugin, if the user has installed it. It finds the binary by its name alone.
    pub fn examine_plugin(&self, site: &Site) -> Option<Check> {
        let tried = self.try_hook(site, &site.plugin_hook()?);
        let is_distrusted = || {
            let answer = codex_trust::applies_to(site).then(|| self.ask_codex(site));
            answer
                .flatten()
                .and_then(|it| codex_trust::runs_plugin(&it))
                == Some(false)
        };
        let check = match tried {
            Ok(()) if is_distrusted() => Check::failed("Codex does not trust its hooks")
                .hint("start `codex` and accept them in `/hooks`"),
            Ok(()) => Check::ok("installed; the crumbs on PATH gave a brief"),
            Err(why) => Check::failed(why).hint("put `crumbs` on your PATH"),
        };
        Some(check.of(format!("{} plugin", site.title())))
    }

    fn hooks(&self, site: &Site, installed: &Installed) -> Check {
        let Some(first) = installed.hooks.first() else {
            return Check::warning("none, so nothing is recorded").hint(set_up_again(site));
        };
        if let Some(refusal) = refuse_strangers(site, Part::Hooks) {
            return refusal;
        }
        let mut distinct: Vec<_> = installed.hooks.iter().collect();
        distinct.dedup_by_key(|hook| &hook.invocation);
        if let Err(why) = distinct
            .into_iter()
            .try_for_each(|hook| self.try_hook(site, hook))
        {
            return Check::failed(why).hint(set_up_again(site));
        }
        if !installed.missing_events.is_empty() {
            let missing = format!("none for {}", installed.missing_events.join(", "));
            return Check::failed(missing).hint(set_up_again(site));
        }
        let events = if installed.is_bridged {
            "through our plugin".to_owned()
        } else {
            count(installed.hooks.len(), "event")
        };
        Check::ok(format!("{events}; {} gave a brief", first.program.as_str()))
    }

    fn try_hook(&self, site: &Site, hook: &InstalledHook) -> Result<(), String> {
        self.trial(&hook.program, |temp_project| {
            let payload = site
                .installer
                .sample_start("doctor", &temp_project.project().to_string_lossy());
            let mut command = temp_project.command(&hook.invocation.program);
            command.args(&hook.invocation.args);
            let shell = &hook.invocation.program;
            let child = Child::start(&mut command).map_err(|why| {
                if shell == hook.program.as_str() {
                    why
                } else {
                    format!("is run by {shell}, which {why}")
                }
            });
            let answer = child?.output_for(&payload)?;
            answer
                .contains(GOAL)
                .then_some(())
                .ok_or_else(|| "ran, but gave no brief".to_owned())
        })
    }

    fn server(&self, site: &Site, installed: &Installed) -> Check {
        let Some((program, args)) = &installed.server else {
            return if installed.clash {
                Check::failed("its name belongs to another server").hint(Problem::Clash.hint())
            } else {
                Check::warning("none, so the agent has no tools").hint(set_up_again(site))
            };
        };
        if program.is_runner() {
            // Trying it would download a package.
            let slow = format!("not tried: {} starts it, which is slow", program.as_str());
            return Check::warning(slow).hint(set_up_again(site));
        }
        if let Some(refusal) = refuse_strangers(site, Part::Mcp) {
            return refusal;
        }
        let tools = self.trial(program, |temp_project| {
            let server = Child::start(temp_project.command(program.as_str()).args(args))?;
            let listing = server.converse(&tools_inquiry())?;
            let tools = listing["tools"]
                .as_array()
                .map(Vec::len)
                .filter(|&tools| tools > 0);
            tools.ok_or_else(|| "listed no tools".to_owned())
        });
        match tools {
            Ok(tools) => Check::ok(format!(
                "{} listed {}",
                program.as_str(),
                count(tools, "tool")
            )),
            Err(why) => Check::failed(why).hint(set_up_again(site)),
        }
    }

    fn trial<T>(
        &self,
        program: &Program,
        attempt: impl FnOnce(&TempProject) -> Result<T, String>,
    ) -> Result<T, String> {
        let name = program.as_str();
        // A hook's command is made to hide this.
        if program.locate(self.machine).is_none() {
            return Err(format!("{name} cannot be found"));
        }
        let temp_project = TempProject::with_goal(&self.context.env)
            .map_err(|report| format!("no scratch project to try it in: {}", report.message))?;
        attempt(&temp_project).map_err(|why| format!("{name} {why}"))
    }

    /// Codex's list of hooks, if it can be asked.
    fn ask_codex(&self, site: &Site) -> Option<Value> {
        codex_trust::inquiry(site, &self.context.folder).and_then(|inquiry| {
            let mut codex = Command::new(&inquiry.invocation.program);
            codex
                .args(&inquiry.invocation.args)
                .current_dir(&self.context.folder);
            Child::start(&mut codex)
                .ok()?
                .converse(&inquiry.messages)
                .ok()
        })
    }

    fn trust(&self, site: &Site, hooks: &[InstalledHook]) -> Check {
        let answer = self.ask_codex(site);
        let answered =
            answer.and_then(|answer| codex_trust::skipped_by_answer(site, hooks, &answer));
        let source = if answered.is_some() {
            "according to Codex"
        } else {
            "according to config.toml"
        };
        let skipped = match answered.map_or_else(|| codex_trust::skipped_by_record(site, hooks), Ok)
        {
            Ok(skipped) if skipped.is_empty() => return Check::ok(format!("trusted, {source}")),
            Ok(skipped) if skipped.len() == hooks.len() => "all hooks".to_owned(),
            Ok(skipped) => skipped.join(", "),
            Err(error) => return Check::failed(error.to_string()).hint(error.problem.hint()),
        };
        let project = if site.scope == Scope::User {
            ""
        } else {
            ", trust this project"
        };
        Check::failed(format!("not trusted or switched off, {source}: {skipped}")).hint(format!(
            "start `codex`{project} and accept them in `/hooks`"
        ))
    }
}

fn set_up_again(site: &Site) -> String {
    let scope = if site.scope == Scope::User {
        ""
    } else {
        " --scope project"
    };
    format!("run `crumbs setup --agent {}{scope}`", site.installer.name)
}

fn tools_inquiry() -> [Value; 3] {
    let hello = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "crumbs doctor", "version": env!("CARGO_PKG_VERSION")},
    });
    [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ]
}

/// Anybody may have written a repository's settings, so only what `setup` would write there is run.
fn refuse_strangers(site: &Site, part: Part) -> Option<Check> {
    let is_ours = || {
        site.plan_install(&[part])
            .is_ok_and(|plan| plan.changes.is_empty())
    };
    let message = "not tried: the repository's entry is not the one that `setup` writes";
    (site.scope != Scope::User && !is_ours())
        .then(|| Check::warning(message).hint(set_up_again(site)))
}
