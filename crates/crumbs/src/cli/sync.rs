use crumbtrail_app::sync;
use crumbtrail_sync::{KEY_VARIABLE, Sync, key_to_show};
use serde_json::json;

use crate::context::Context;
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;

/// Exchange your private work with your other machines, encrypted, through a git remote
#[derive(clap::Args)]
#[command(disable_help_subcommand = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// A remote's name or address [default: the one last used, or origin]
    remote: Option<String>,
    /// Also bring the other machines' uncommitted changes into this work tree
    #[arg(long)]
    apply: bool,
    /// Go ahead with the first sync, which is otherwise a preview
    #[arg(long, short)]
    yes: bool,
    /// Start your own ref on a remote that other people sync through too
    #[arg(long)]
    separate: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print your key, making one if needed; CRUMBS_SYNC_KEY gives it on another machine
    Key,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    if let Some(Command::Key) = args.command {
        let key = key_to_show(&context.env)?;
        // Not through `Ui::show`, which would mask it.
        ui.show_verbatim(&if ui.json {
            format!("{}\n", json!({"key": key}))
        } else {
            key + "\n"
        })?;
        if !ui.json {
            ui.say(&format!(
                "Keep it secret. On your other machines, set {KEY_VARIABLE} to it."
            ));
        }
        return Ok(Outcome::Success);
    }
    let mut asked = Sync {
        remote: args.remote,
        apply: args.apply,
        confirmed: args.yes,
        beside_others: args.separate,
    };
    let mut synced = sync(&context.project()?, &asked)?;
    ui.show(&synced)?;
    if !synced.synced && ui.confirm("It is encrypted before it leaves. Sync?") == Some(true) {
        asked.confirmed = true;
        synced = sync(&context.project()?, &asked)?;
        ui.show(&synced)?;
    } else if !synced.synced && !ui.json {
        ui.say("Nothing was sent or taken in. To go ahead, add --yes.");
    }
    match synced.obstacle {
        Some(why) => Err(Report::new(
            "NOT_APPLIED",
            format!("the work tree is unchanged: {why}"),
        )),
        None => Ok(Outcome::Success),
    }
}
