use crumbtrail_app::welcome_back;
use crumbtrail_core::Project;
use crumbtrail_recall::resume_from;
use crumbtrail_team::{resume_from_team, resume_team};
use crumbtrail_work::resume;

use crate::report::{Outcome, Result};
use crate::ui::Ui;
use crate::view::{Resumed, Returned};

/// Print the brief: where the work stands and what to do next
#[derive(clap::Args, Default)]
pub struct Args {
    /// What you remember of the work, to resume that in place of the latest here
    #[arg(conflicts_with = "goal")]
    context: Vec<String>,
    /// The goal to resume, in place of the latest work here
    #[arg(long, value_name = "REF")]
    goal: Option<String>,
    /// Take the goal from the team server, in place of this machine
    #[arg(long)]
    team: bool,
    /// Show the records that CONTEXT found: vector distance, matched words and facts
    #[arg(long, requires = "context")]
    why: bool,
    /// Begin with a paragraph by your language model; see `crumbs capture --help`
    #[arg(long)]
    welcome: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let (brief, memories, notices) = match args.context.join(" ").trim() {
        vague if crumbtrail_embed::is_vague(vague) => {
            let brief = if args.team {
                resume_team(project, args.goal.as_deref())?
            } else {
                resume(project, args.goal.as_deref())?
            };
            (Some(brief), None, Vec::new())
        }
        context => {
            let found = if args.team {
                resume_from_team(project, context)?
            } else {
                resume_from(project, context)?
            };
            (found.brief, Some(found.memories), found.notices)
        }
    };
    if project.is_off() && !ui.json {
        ui.say("Crumbtrail is off here, so agents get no brief. `crumbs on` changes that.");
    }
    let welcome = if args.welcome { brief.as_ref() } else { None };
    let welcome = welcome
        .map(|brief| welcome_back(project, brief))
        .transpose();
    let resumed = Resumed::new(brief.unwrap_or_default(), project.brief_budget());
    let is_blank = resumed.is_empty() && memories.is_none() && !args.team;
    // The brief is of use without its paragraph, so it is printed before a failure is.
    ui.show(&Returned {
        resumed,
        welcome: welcome.iter().flatten().next().map(|text| text.to_string()),
        memories,
        notices,
        from_team: args.team,
        why: args.why,
        now: project.now(),
    })?;
    if is_blank && !ui.json {
        ui.say("Work shows here once an agent has done some, or after `crumbs checkpoint`.");
    }
    welcome?;
    Ok(Outcome::Success)
}
