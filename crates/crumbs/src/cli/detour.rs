use crumbtrail_app::change_plan;
use crumbtrail_core::Project;
use crumbtrail_model::Text;
use crumbtrail_model::goal::Ending;
use crumbtrail_work::{Change, TaskEdit};

use crate::report::Result;
use crate::ui::Ui;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Leave the current task for something that has come up
    Start {
        title: Text,
        /// Why it cannot wait
        #[arg(long, value_name = "TEXT")]
        reason: Text,
        /// By default the session's own goal, else the latest here
        #[arg(long, value_name = "REF")]
        goal: Option<String>,
    },
    /// End the open detour
    End {
        /// merge: the plan stands; return: it stands and may gain tasks; recalibrate: new tasks
        /// replace all unfinished ones
        #[arg(value_name = "merge|return|recalibrate")]
        ending: Ending,
        /// A new task (repeatable)
        #[arg(long, value_name = "TITLE", allow_hyphen_values = true)]
        task: Vec<Text>,
        /// By default the session's own goal, else the latest here
        #[arg(long, value_name = "REF")]
        goal: Option<String>,
    },
}

pub fn run(ui: &mut Ui, project: &Project, command: Command) -> Result {
    let change = match command {
        Command::Start {
            title,
            reason,
            goal,
        } => Change::StartDetour {
            goal,
            title,
            reason,
        },
        Command::End { ending, task, goal } => {
            let tasks = task.into_iter().map(TaskEdit::titled).collect();
            Change::EndDetour {
                goal,
                ending,
                tasks,
            }
        }
    };
    ui.show(&change_plan(project, &[change])?)
}
