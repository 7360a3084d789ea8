use crumbtrail_app::change_plan;
use crumbtrail_core::Project;
use crumbtrail_model::goal::{Gate, GateState};
use crumbtrail_model::plan::GoalFields;
use crumbtrail_model::{Status, Text};
use crumbtrail_work::{Change, GoalEdit, Position, TaskEdit, list_goals};

use super::given;
use crate::report::Result;
use crate::ui::Ui;
use crate::view::Goals;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add a goal to the end of the roadmap
    Add {
        title: Text,
        /// A task of its plan (repeatable)
        #[arg(long, value_name = "TITLE", allow_hyphen_values = true)]
        task: Vec<Text>,
        #[command(flatten)]
        fields: Fields,
        /// Keep it out of the repository
        #[arg(long)]
        private: bool,
        /// Add it even if an open goal has the same title
        #[arg(long)]
        allow_duplicate: bool,
    },
    /// List the roadmap, with the goals of other branches and worktrees
    Ls {
        /// Also finished, dropped and archived goals
        #[arg(long, short)]
        all: bool,
    },
    /// Make a goal this session's; a finished one is reopened
    Claim {
        #[arg(value_name = "REF")]
        goal: String,
        /// Take it from a session that is still live, which will be told
        #[arg(long)]
        takeover: bool,
    },
    /// Give up the claim and pause the goal
    Release(Which),
    /// Finish a goal whose tasks are all done or dropped
    Done(Which),
    /// Give a goal up
    Drop {
        #[command(flatten)]
        which: Which,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
    },
    /// Change a goal's fields, status or gates; an empty string removes a field
    Edit {
        #[command(flatten)]
        which: Which,
        /// A new title; the ref stays the same
        #[arg(long, value_name = "TEXT")]
        title: Option<Text>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Move a goal on the roadmap
    Move {
        #[arg(value_name = "REF")]
        goal: String,
        /// Put it before this goal
        #[arg(long, value_name = "REF", required_unless_present = "after")]
        before: Option<String>,
        /// Put it after this goal
        #[arg(long, value_name = "REF", conflicts_with = "before")]
        after: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Which {
    /// By default the session's own goal, else the latest here
    #[arg(value_name = "REF")]
    goal: Option<String>,
}

#[derive(clap::Args)]
pub struct Fields {
    /// What will be true when it is done
    #[arg(long, value_name = "TEXT")]
    outcome: Option<Text>,
    /// A completion criterion (repeatable)
    #[arg(long, value_name = "TEXT")]
    criterion: Vec<Text>,
    /// planned, active, paused, blocked, done, deployed, dropped or archived
    #[arg(long)]
    status: Option<Status>,
    /// Why it has that status
    #[arg(long, value_name = "TEXT")]
    reason: Option<Text>,
    /// The last milestone reached
    #[arg(long, value_name = "TEXT")]
    milestone: Option<Text>,
    /// Where it is deployed
    #[arg(long, value_name = "ADDRESS")]
    deployment: Option<Text>,
    /// implementation, tests, review or deploy = not-started, in-progress, done, failing or blocked
    /// (repeatable)
    #[arg(long, value_name = "GATE=STATE", value_parser = gate)]
    gate: Vec<(Gate, GateState)>,
    /// A goal that must be finished first (repeatable)
    #[arg(long, value_name = "REF")]
    waits_on: Vec<String>,
}

fn gate(
    typed: &str,
) -> std::result::Result<(Gate, GateState), Box<dyn std::error::Error + Send + Sync>> {
    let (gate, state) = typed
        .split_once('=')
        .ok_or("expected GATE=STATE, as in tests=done")?;
    Ok((gate.parse()?, state.parse()?))
}

impl Fields {
    fn titled(self, title: Option<Text>) -> GoalEdit {
        GoalEdit {
            fields: GoalFields {
                title,
                outcome: self.outcome,
                criteria: given(self.criterion),
                milestone: self.milestone,
                deployment: self.deployment,
                gates: self.gate.into_iter().collect(),
            },
            status: self.status,
            reason: self.reason,
            after: given(self.waits_on),
        }
    }
}

pub fn run(ui: &mut Ui, project: &Project, command: Command) -> Result {
    let change = match command {
        Command::Ls { all } => {
            return ui.show(&Goals {
                goals: list_goals(project, all)?,
            });
        }
        Command::Add {
            title,
            task,
            fields,
            private,
            allow_duplicate,
        } => Change::AddGoal {
            edit: fields.titled(Some(title)),
            tasks: task.into_iter().map(TaskEdit::titled).collect(),
            private,
            allow_duplicate,
        },
        Command::Claim { goal, takeover } => Change::Claim {
            goal: Some(goal),
            takeover,
        },
        Command::Release(Which { goal }) => Change::Release { goal },
        Command::Done(Which { goal }) => Change::close(goal, Status::Done, None),
        Command::Drop { which, reason } => Change::close(which.goal, Status::Dropped, reason),
        Command::Edit {
            which,
            title,
            fields,
        } => Change::EditGoal {
            goal: which.goal,
            edit: fields.titled(title),
        },
        Command::Move {
            goal,
            before,
            after,
        } => {
            let to = before.map_or_else(
                || Position::After(after.unwrap_or_default()),
                Position::Before,
            );
            Change::MoveGoal { goal, to }
        }
    };
    ui.show(&change_plan(project, &[change])?)
}
