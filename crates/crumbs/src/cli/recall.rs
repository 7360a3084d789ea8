use crumbtrail_core::Project;
use crumbtrail_recall::{Recall, search};
use crumbtrail_team::recall_from_team;

use crate::report::Result;
use crate::ui::Ui;
use crate::view::Hits;

/// Search records and past sessions, by words and by meaning
#[derive(clap::Args)]
pub struct Args {
    /// Whatever you remember of it; there is no syntax
    #[arg(required = true)]
    query: Vec<String>,
    /// The most hits to give
    #[arg(long, value_name = "N", default_value_t = Recall::DEFAULT_LIMIT,
          value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    limit: usize,
    /// Search every project that is not switched off
    #[arg(long)]
    all_projects: bool,
    /// Search the team server in place of this machine
    #[arg(long, conflicts_with = "all_projects")]
    team: bool,
    /// Show each hit's vector distance, matched words and facts
    #[arg(long)]
    why: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let query = args.query.join(" ");
    let recalled = if args.team {
        recall_from_team(project, &query, args.limit)?
    } else {
        search(
            project,
            &Recall {
                query,
                limit: args.limit,
                all_projects: args.all_projects,
            },
        )?
    };
    ui.show(&Hits {
        recalled,
        why: args.why,
        now: project.now(),
    })
}
