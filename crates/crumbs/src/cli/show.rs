use crumbtrail_app::{WhichPage, page_of_turns, pull_request, show};
use crumbtrail_core::Project;

use crate::report::Result;
use crate::ui::Ui;

/// Show a record, a task or a session in full, with its file and line
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "REF")]
    reference: String,
    /// Show a session's conversation, or all that was said about a goal
    #[arg(long)]
    turns: bool,
    /// Which page of the conversation, counted from 1
    #[arg(long, value_name = "N", requires = "turns")]
    page: Option<usize>,
    /// The page with what was said at this time, as `recall` and `why` give it
    #[arg(long, value_name = "TIME", requires = "turns", conflicts_with = "page")]
    at: Option<jiff::Timestamp>,
    /// Print a pull request's description of a goal
    #[arg(long, conflicts_with = "turns")]
    pr: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    if args.turns {
        return ui.show(&page_of_turns(
            project,
            &args.reference,
            WhichPage::of(args.page, args.at),
        )?);
    } else if args.pr {
        return ui.show(&pull_request(project, &args.reference)?);
    }
    ui.show(&show(project, &args.reference)?)
}
