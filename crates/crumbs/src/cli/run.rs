use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crumbtrail_app::Handover;
use crumbtrail_core::{Env, Store};
use crumbtrail_model::brief::Limit;
use crumbtrail_sessions::limits;
use crumbtrail_work::Selector;
use serde_json::json;

use crate::agent::{Agent, Ending, Job, LimitWatch, Signals, exit_like};
use crate::context::{Context, machine};
use crate::report::Result;
use crate::ui::Ui;

const EXAMPLE: &str = r#"Your own flags for an agent go in config.toml in your data folder:

  [agents.claude]
  args = ["--model", "opus"]
  unattended_args = ["--permission-mode", "acceptEdits"]   # added with --prompt"#;

/// Run an agent, and move to the next when it hits its usage limit
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// In the order to try them: claude, codex, gemini, cursor, copilot, opencode or hermes
    #[arg(required = true, value_name = "AGENT")]
    agents: Vec<String>,
    /// Work on this without a terminal, until an agent has finished it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let (machine, project) = (machine(context)?, context.project()?);
    let agents = args.agents.iter().map(|name| Agent::named(name, &machine));
    let agents = agents.collect::<Result<Vec<_>>>()?;
    if project.is_off() {
        return Err(crumbtrail_core::Error::Off.into());
    }
    for agent in agents
        .iter()
        .filter(|it| args.prompt.is_none() && !it.has_hooks(&machine, &project))
    {
        let (title, name) = (agent.host.title(), agent.host.name());
        ui.say(&format!("{title} has no hooks, so its limit is noticed only when it exits. `crumbs setup --agent {name}` adds them."));
    }
    // Some limits are only in transcripts.
    drop(Selector::catch_up(&Store::open(&project)?));
    let (signals, mut next, mut handover) = (Signals::catch()?, 0, None::<Handover>);
    loop {
        next = first_free(ui, &context.env, &agents, next, &signals);
        let (agent, project) = (&agents[next], context.project()?);
        if let Some(handover) = &handover {
            tell(
                ui,
                "starting",
                agent.host.name(),
                &format!("{} takes over {}.", agent.host.title(), handover.title),
            );
            handover.release()?;
        }
        let job = Job {
            project: &project,
            work: handover.as_ref().map(|it| &it.work),
            request: args.prompt.as_deref(),
            is_unattended: args.prompt.is_some(),
        };
        let mut watch = LimitWatch::new(&project, agent.host);
        let exit = match agent.run(ui, job, &signals, |pid| watch.is_at_limit(pid))? {
            Ending::Interrupted(status) => exit_like(status),
            // The user has left it, at its limit or not.
            Ending::Exited(status)
                if status.success()
                    && !job.is_unattended
                    && agent.has_hooks(&machine, &project) =>
            {
                exit_like(status)
            }
            Ending::Exited(status) => Some(status),
            Ending::Stopped => None,
        };
        let (session, is_at_limit) = watch.outcome(exit.and_then(|status| status.code()));
        if let (Some(status), false) = (exit, is_at_limit) {
            exit_like(status);
        }
        handover = match session {
            Some(session) => Some(Handover::after(&project, &session)?),
            None if args.prompt.is_some() => handover,
            None => handover.or_else(|| Handover::prepare(&project, None).ok()),
        };
        next += 1;
        if let Some(limit) = limit_of(&context.env, agent) {
            tell(
                ui,
                "limit",
                limit.agent,
                &format!("{}.", limit.in_words(project.now())),
            );
        }
    }
}

fn limit_of(env: &Env, agent: &Agent) -> Option<Limit> {
    limits(env)
        .into_iter()
        .find(|limit| limit.agent == agent.host.name())
}

/// The first agent from `start` on, round the list, that is not at its limit. It waits for one.
fn first_free(ui: &Ui, env: &Env, agents: &[Agent], start: usize, signals: &Signals) -> usize {
    let counts_down = io::stderr().is_terminal() && !ui.json;
    let mut has_waited = false;
    loop {
        let mut limits = Vec::new();
        for at in (start..start + agents.len()).map(|at| at % agents.len()) {
            let Some(limit) = limit_of(env, &agents[at]) else {
                if has_waited && counts_down {
                    let _ = writeln!(io::stderr());
                }
                return at;
            };
            limits.push(limit);
        }
        if let Some(first) = limits.into_iter().min_by_key(Limit::until) {
            let left = first.until().duration_since(env.now()).as_secs().max(0);
            let left = format!("{}:{:02}:{:02}", left / 3600, left / 60 % 60, left % 60);
            let line = format!(
                "All are at their limits. Waiting for {}: {left}",
                first.title
            );
            if counts_down {
                let _ = write!(io::stderr(), "\r{line} ");
            } else if !has_waited {
                tell(ui, "waiting", first.agent, &line);
            }
        }
        has_waited = true;
        std::thread::sleep(Duration::from_millis(250));
        signals.obey();
    }
}

/// On standard error, since standard output is the agent's.
fn tell(ui: &Ui, event: &str, agent: &str, message: &str) {
    if ui.json {
        ui.say(&json!({"event": event, "agent": agent, "message": message}).to_string());
    } else {
        ui.say(&format!("crumbs: {message}"));
    }
}
