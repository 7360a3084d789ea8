use crumbtrail_app::{page_of_turns, show};
use crumbtrail_core::Project;

use crate::report::Result;
use crate::ui::Ui;

/// Show a goal, task, detour, checkpoint, card or session in full, with its file and line
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "REF")]
    reference: String,
    /// Show a session's conversation, or all that was said about a goal
    #[arg(long)]
    turns: bool,
    /// Which page of the conversation, counted from 1
    #[arg(long, value_name = "N", requires = "turns", default_value_t = 1)]
    page: usize,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    if args.turns {
        return ui.show(&page_of_turns(project, &args.reference, args.page)?);
    }
    ui.show(&show(project, &args.reference)?)
}
