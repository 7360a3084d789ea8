use crumbtrail_core::{Project, Shelf};
use crumbtrail_model::Kind;
use crumbtrail_work::{Chosen, move_to};

use crate::report::Result;
use crate::ui::Ui;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "REF", required_unless_present = "all")]
    references: Vec<String>,
    /// Move every record of this kind that is not archived
    #[arg(long, value_name = "KIND", conflicts_with = "references")]
    all: Option<Kinds>,
}

/// The kinds that move by themselves.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Kinds {
    #[value(alias = "goal")]
    Goals,
    #[value(alias = "note")]
    Notes,
    #[value(alias = "decision")]
    Decisions,
    #[value(alias = "rule")]
    Rules,
    #[value(alias = "idea")]
    Ideas,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args, to: Shelf) -> Result {
    let chosen = match args.all {
        None => Chosen::Named(&args.references),
        Some(Kinds::Goals) => Chosen::All(Kind::Goal),
        Some(Kinds::Notes) => Chosen::All(Kind::Note),
        Some(Kinds::Decisions) => Chosen::All(Kind::Decision),
        Some(Kinds::Rules) => Chosen::All(Kind::Rule),
        Some(Kinds::Ideas) => Chosen::All(Kind::Idea),
    };
    ui.show(&move_to(project, to, chosen)?)
}
