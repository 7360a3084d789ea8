//! `rule`, `idea`, `decision` and `dead-end`, which differ only in how one is added.

use crumbtrail_app::change_plan;
use crumbtrail_core::Project;
use crumbtrail_model::{Kind, Text};
use crumbtrail_work::{
    CardEdit, Change, NewCard, add_card, edit_card, list_cards, remove_card, trust_rules,
};

use crate::report::Result;
use crate::ui::Ui;
use crate::view::{CardChanged, Cards, Trusted};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Rule {
    /// Add a rule
    Add(New),
    /// Accept rules that came with the repository or were edited by hand, as they read now
    Trust {
        /// By default all of them
        #[arg(value_name = "REF")]
        rules: Vec<String>,
    },
    #[command(flatten)]
    Other(Common),
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Idea {
    /// Park an idea for later
    Add(New),
    /// Turn an idea into a task or a goal
    Promote {
        #[arg(value_name = "REF")]
        idea: String,
        /// What it becomes; by default a task if there is a goal at hand, else a goal
        #[arg(long, value_parser = ["task", "goal"])]
        to: Option<String>,
        /// The goal that gets the task
        #[arg(long, value_name = "REF")]
        goal: Option<String>,
    },
    #[command(flatten)]
    Other(Common),
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Decision {
    /// Record a decision
    Add {
        #[command(flatten)]
        add: New,
        /// A decision that this one replaces (repeatable)
        #[arg(long, value_name = "REF")]
        supersedes: Vec<String>,
        #[command(flatten)]
        about: About,
    },
    #[command(flatten)]
    Other(Common),
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum DeadEnd {
    /// Record an approach that failed
    Add {
        #[arg(allow_hyphen_values = true)]
        approach: Text,
        #[arg(allow_hyphen_values = true)]
        reason: Text,
        #[command(flatten)]
        about: About,
        /// Keep it out of the repository
        #[arg(long)]
        private: bool,
    },
    #[command(flatten)]
    Other(Common),
}

#[derive(clap::Args)]
pub struct New {
    #[arg(allow_hyphen_values = true)]
    text: Text,
    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: Option<Text>,
    /// Keep it out of the repository
    #[arg(long)]
    private: bool,
}

#[derive(clap::Args)]
pub struct About {
    /// The goal that it belongs to; by default the session's own, if it has one
    #[arg(long, value_name = "REF")]
    goal: Option<String>,
    /// The code that it is about, spelled as for a note; agents are told when they get there
    #[arg(long, value_name = "PATH")]
    at: Option<String>,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Common {
    /// List them
    Ls {
        /// Also those superseded, promoted or archived
        #[arg(long, short)]
        all: bool,
    },
    /// Change one
    Edit {
        #[arg(value_name = "REF")]
        card: String,
        /// The new text
        #[arg(required_unless_present_any = ["reason", "supersedes", "at"])]
        text: Option<Text>,
        /// The new reason
        #[arg(long, value_name = "TEXT")]
        reason: Option<Text>,
        /// For a decision, those that it replaces (repeatable)
        #[arg(long, value_name = "REF")]
        supersedes: Vec<String>,
        /// For a decision or dead end, the code that it is about; empty for none
        #[arg(long, value_name = "PATH")]
        at: Option<String>,
    },
    /// Remove one; `crumbs undo` brings it back
    Rm {
        #[arg(value_name = "REF")]
        card: String,
    },
}

impl New {
    fn card(self, kind: Kind) -> NewCard {
        let (reason, private) = (self.reason.unwrap_or_default(), self.private);
        NewCard {
            reason,
            private,
            ..NewCard::new(kind, self.text)
        }
    }
}

fn add(ui: &mut Ui, project: &Project, new: &NewCard) -> Result {
    ui.show(&CardChanged {
        verb: "Added",
        card: add_card(project, new)?,
    })
}

fn common(ui: &mut Ui, project: &Project, kind: Kind, command: Common) -> Result {
    match command {
        Common::Ls { all } => ui.show(&Cards {
            kind,
            cards: list_cards(project, kind, all)?,
        }),
        Common::Edit {
            card,
            text,
            reason,
            supersedes,
            at,
        } => {
            let edit = CardEdit {
                text,
                reason,
                supersedes: super::given(supersedes),
                at,
            };
            ui.show(&CardChanged {
                verb: "Edited",
                card: edit_card(project, kind, &card, &edit)?,
            })
        }
        Common::Rm { card } => ui.show(&remove_card(project, kind, &card)?),
    }
}

pub fn rule(ui: &mut Ui, project: &Project, command: Rule) -> Result {
    match command {
        Rule::Add(args) => add(ui, project, &args.card(Kind::Rule)),
        Rule::Trust { rules } => ui.show(&Trusted {
            trusted: trust_rules(project, &rules)?,
        }),
        Rule::Other(command) => common(ui, project, Kind::Rule, command),
    }
}

pub fn idea(ui: &mut Ui, project: &Project, command: Idea) -> Result {
    match command {
        Idea::Add(args) => add(ui, project, &args.card(Kind::Idea)),
        Idea::Promote { idea, to, goal } => {
            let as_goal = to.map(|to| to == "goal");
            ui.show(&change_plan(
                project,
                &[Change::Promote {
                    idea,
                    as_goal,
                    goal,
                }],
            )?)
        }
        Idea::Other(command) => common(ui, project, Kind::Idea, command),
    }
}

pub fn decision(ui: &mut Ui, project: &Project, command: Decision) -> Result {
    match command {
        Decision::Add {
            add: args,
            supersedes,
            about,
        } => add(
            ui,
            project,
            &NewCard {
                supersedes,
                goal: about.goal,
                at: about.at,
                ..args.card(Kind::Decision)
            },
        ),
        Decision::Other(command) => common(ui, project, Kind::Decision, command),
    }
}

pub fn dead_end(ui: &mut Ui, project: &Project, command: DeadEnd) -> Result {
    match command {
        DeadEnd::Add {
            approach,
            reason,
            about,
            private,
        } => add(
            ui,
            project,
            &NewCard {
                reason,
                private,
                goal: about.goal,
                at: about.at,
                ..NewCard::new(Kind::DeadEnd, approach)
            },
        ),
        DeadEnd::Other(command) => common(ui, project, Kind::DeadEnd, command),
    }
}
