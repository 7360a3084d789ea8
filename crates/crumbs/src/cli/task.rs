use crumbtrail_app::change_plan;
use crumbtrail_core::Project;
use crumbtrail_model::Text;
use crumbtrail_model::plan::TaskFields;
use crumbtrail_work::{Change, TaskEdit, WhichTask, plan_of};

use super::given;
use crate::report::Result;
use crate::ui::Ui;
use crate::view::Tasks;

#[derive(clap::Args)]
pub struct Args {
    /// The task's goal; by default the session's own, else the latest here
    #[arg(long, global = true, value_name = "REF")]
    goal: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Add a task to the end of a plan
    Add {
        title: Text,

        #[command(flatten)]
        fields: Fields,
        /// A task or goal that must be finished first (repeatable)
        #[arg(long, value_name = "REF")]
        waits_on: Vec<String>,
    },
    /// List a goal's tasks
    Ls,
    /// Start a task, which claims its goal
    Start {
        /// A ref, or the task's number; by default the next one that is ready
        #[arg(value_name = "REF")]
        task: Option<String>,
    },
    /// Finish a task; its files, commits and last test result are added from its sessions
    Done {
        /// By default the task in progress
        #[arg(value_name = "REF")]
        task: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Give a task up; it stays visible
    Drop {
        #[arg(value_name = "REF")]
        task: String,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Change a task; an empty string removes a field
    Edit {
        #[arg(value_name = "REF")]
        task: String,
        /// A new title; the ref stays the same
        #[arg(long, value_name = "TEXT")]
        title: Option<Text>,
        #[command(flatten)]
        fields: Fields,
        /// A task or goal that must be finished first (repeatable; replaces the earlier ones)
        #[arg(long, value_name = "REF")]
        waits_on: Vec<String>,
        /// Make it pending again
        #[arg(long)]
        reopen: bool,
    },
}

#[derive(clap::Args)]
struct Fields {
    /// A sentence on what it involves
    #[arg(long, value_name = "TEXT")]
    summary: Option<Text>,
    /// A file that it touches (repeatable)
    #[arg(long, value_name = "PATH")]
    file: Vec<Text>,
}

impl Fields {
    fn with(self, title: Option<Text>, waits_on: Vec<String>) -> TaskEdit {
        let fields = TaskFields {
            title,
            summary: self.summary,
            files: given(self.file),
        };
        TaskEdit {
            fields,
            after: given(waits_on),
        }
    }
}

pub fn run(ui: &mut Ui, project: &Project, Args { goal, command }: Args) -> Result {
    let which = |task| WhichTask {
        goal: goal.clone(),
        task,
    };
    let change = match command {
        Command::Add {
            title,
            fields,
            waits_on,
        } => Change::AddTask {
            goal,
            edit: fields.with(Some(title), waits_on),
        },
        Command::Ls => return ui.show(&Tasks::from(plan_of(project, goal.as_deref())?)),
        Command::Start { task } => Change::StartTask { which: which(task) },
        Command::Done { task, fields } => Change::FinishTask {
            which: which(task),
            edit: fields.with(None, Vec::new()),
        },
        Command::Drop { task, reason } => Change::DropTask {
            which: which(Some(task)),
            reason,
        },
        Command::Edit {
            task,
            title,
            fields,
            waits_on,
            reopen,
        } => Change::EditTask {
            which: which(Some(task)),
            edit: fields.with(title, waits_on),
            reopen,
        },
    };
    ui.show(&change_plan(project, &[change])?)
}
