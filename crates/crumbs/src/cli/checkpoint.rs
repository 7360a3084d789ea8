use crumbtrail_app::checkpoint;
use crumbtrail_core::Project;
use crumbtrail_model::Text;
use crumbtrail_model::checkpoint::{Rejection, Update};
use crumbtrail_work::{Save, SaveTo};

use crate::report::Result;
use crate::ui::Ui;

/// Save where the work stands
///
/// Say only what changed: --done and --explored add to their lists, any other field is carried
/// forward when left out, and an empty string clears it.
#[derive(clap::Args)]
pub struct Args {
    /// Save to this goal, in place of the session's own or the latest here
    #[arg(long, value_name = "REF")]
    goal: Option<String>,
    /// Start a new goal, titled by the intent
    #[arg(long, conflicts_with = "goal")]
    new: bool,
    /// Keep a new goal out of the repository
    #[arg(long)]
    private: bool,
    /// What the work is for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    intent: Option<Text>,
    /// Something finished, not to be redone (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    done: Vec<Text>,
    /// Take back a done item, named by its text or a part of it (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    undone: Vec<Text>,
    /// Something looked into (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    explored: Vec<Text>,
    /// An approach that failed, and why; it becomes a dead end (repeatable)
    #[arg(long, num_args = 2, value_names = ["APPROACH", "REASON"], allow_hyphen_values = true)]
    rejected: Vec<Text>,
    /// The approach being taken
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    direction: Option<Text>,
    /// What is still unknown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    question: Option<Text>,
    /// The very next action
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<Text>,
    /// What stands in the way (repeatable; replaces the earlier blockers)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    blocker: Vec<Text>,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    let rejection = |[approach, reason]: [Text; 2]| Rejection { approach, reason };
    let save = Save {
        to: SaveTo::of(args.goal, args.new),
        private: args.private,
        update: Update {
            intent: args.intent,
            next: args.next,
            blockers: super::given(args.blocker),
            direction: args.direction,
            question: args.question,
            done: args.done,
            undone: args.undone,
            explored: args.explored,
            rejected: args
                .rejected
                .as_chunks()
                .0
                .iter()
                .cloned()
                .map(rejection)
                .collect(),
        },
        ..Save::default()
    };
    ui.show(&checkpoint(project, &save)?)
}
