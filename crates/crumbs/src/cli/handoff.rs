use std::io::{self, IsTerminal};

use crumbtrail_app::{Handover, MAX_TEXT_BYTES, text_for_chat};
use crumbtrail_core::Project;
use crumbtrail_hosts::install::Machine;
use crumbtrail_sessions::limits;
use serde_json::json;

use crate::agent::{Agent, Ending, Job, Signals, exit_like};
use crate::context::{Context, machine};
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;

/// Start another agent on this work, or print the work for a chat
#[derive(clap::Args)]
pub struct Args {
    /// claude, codex, gemini, cursor, copilot, opencode or hermes [default: one that is not at its limit]
    agent: Option<String>,
    /// The goal to hand over, in place of the latest work here
    #[arg(long, value_name = "REF")]
    goal: Option<String>,
    /// Print the brief, the latest turns and the diff as Markdown, for a chat with no hooks
    #[arg(long, conflicts_with = "agent")]
    print: bool,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let here = context.home_project()?;
    if args.print {
        return print(ui, &Handover::prepare(&here, args.goal.as_deref())?);
    }
    let machine = machine(context)?;
    let named = args
        .agent
        .map(|name| Agent::named(&name, &machine))
        .transpose()?;
    // This reads the transcripts, which is how some limits become known.
    let handover = Handover::prepare(&here, args.goal.as_deref())?;
    let agent = named.map_or_else(|| choose(ui, &here, &machine), Ok)?;
    let (project, host) = (&handover.project, agent.host);
    if ui.json {
        let goal = handover.work.goal.as_deref().map(crumbtrail_model::Ref::to);
        ui.show_json(
            &json!({"agent": host.name(), "folder": project.root, "ref": goal}),
            false,
        )?;
    } else {
        ui.say(&format!(
            "Handing {} to {} in {}.",
            handover.title,
            host.title(),
            project.root.display()
        ));
    }
    handover.release()?;
    let job = Job {
        project,
        work: Some(&handover.work),
        request: None,
        is_unattended: !io::stdin().is_terminal(),
    };
    match agent.run(ui, job, &Signals::catch()?, |_| false)? {
        Ending::Exited(status) | Ending::Interrupted(status) => exit_like(status),
        Ending::Stopped => Ok(Outcome::Success),
    }
}

fn print(ui: &mut Ui, handover: &Handover) -> Result {
    let text = text_for_chat(&handover.project, &handover.work)?;
    if ui.json {
        return ui.show_json(
            &json!({"text": text, "bytes": text.len(), "limit": MAX_TEXT_BYTES}),
            true,
        );
    }
    ui.show_verbatim(&text)?;
    ui.say(&format!(
        "That is {} bytes, of at most {MAX_TEXT_BYTES}. To bring the chat's answer back, paste it into `crumbs capture`.",
        text.len()
    ));
    Ok(Outcome::Success)
}

/// Without a terminal to ask in, the first that is set up.
fn choose(ui: &Ui, project: &Project, machine: &Machine) -> Result<Agent> {
    let (mut agents, limits) = (Agent::installed(machine), limits(&project.env));
    agents.retain(|agent| limits.iter().all(|limit| limit.agent != agent.host.name()));
    agents.sort_by_key(|agent| {
        (
            Some(agent.host.name()) == project.session.host,
            !agent.has_hooks(machine, project),
        )
    });
    if agents.is_empty() {
        let causes = limits
            .iter()
            .map(|limit| format!("; {}", limit.in_words(project.now())));
        let report = Report::new(
            "NOT_FOUND",
            format!(
                "no agent is free to take the work{}",
                causes.collect::<String>()
            ),
        );
        return Err(report.hint("`crumbs handoff --print` gives it as text for a chat"));
    }
    let titles: Vec<_> = agents.iter().map(|agent| agent.host.title()).collect();
    let chosen = ui.choose("Which agent takes over?", &titles);
    Ok(agents
        .swap_remove(chosen.ok_or_else(|| Report::new("NOT_CONFIRMED", "no agent was chosen"))?))
}
