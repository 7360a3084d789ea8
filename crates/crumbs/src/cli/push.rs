use crumbtrail_core::Project;
use crumbtrail_team::{Push, push_to_team, stop_pushing_in_background};

use super::progress;
use crate::report::{Outcome, Result};
use crate::ui::Ui;
use crate::view::team::BackgroundOff;

/// Send this project's shared records to its team server; the first time, a preview unless confirmed
///
/// Sessions and sensitive records are never sent. A push can be repeated, and one that was cut off
/// goes on where it stopped.
#[derive(clap::Args)]
pub struct Args {
    /// Also send your private records
    #[arg(long)]
    private: bool,
    /// Have a running MCP server push the same from now on, or stop it doing so
    #[arg(long, value_name = "on|off", value_parser = clap::builder::BoolishValueParser::new(),
          hide_possible_values = true, conflicts_with = "dry_run")]
    background: Option<bool>,
    /// Also send records that the server was told to forget
    #[arg(long)]
    revive: bool,
    /// Only show what would be sent
    #[arg(long)]
    dry_run: bool,
    /// Do it without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(ui: &mut Ui, project: &Project, args: Args) -> Result {
    if args.background == Some(false) {
        stop_pushing_in_background(project)?;
        return ui.show(&BackgroundOff { background: false });
    }
    let push = |confirmed| {
        let push = Push {
            private: args.private,
            confirmed,
            dry_run: args.dry_run,
            revive: args.revive,
            background: args.background == Some(true),
        };
        push_to_team(
            project,
            &push,
            progress::bar("Pushing {wide_bar} {pos}/{len}"),
        )
    };
    let first = push(args.yes)?;
    ui.show(&first)?;
    let is_idle = first.records.is_empty() && first.removed.is_empty() && args.background.is_none();
    if first.pushed || args.dry_run || is_idle {
        return Ok(Outcome::Success);
    }
    if ui.confirm("Everyone with a token for that project can read it. Push?") == Some(true) {
        return ui.show(&push(true)?);
    }
    if !ui.json {
        ui.say("Nothing was sent. To go ahead, add --yes.");
    }
    Ok(Outcome::Success)
}
