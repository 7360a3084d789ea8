use std::path::PathBuf;

use crate::context::Context;
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;

/// Write the manual pages: crumbs.1, and one for each command
#[derive(clap::Args)]
pub struct Args {
    /// For example ~/.local/share/man/man1
    #[arg(value_name = "FOLDER")]
    into: PathBuf,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let folder = context.folder.join(args.into);
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(super::help::command(), &folder))
        .map_err(|error| {
            let message = format!("cannot write to {}: {error}", folder.display());
            Report::new("IO_FAILED", message)
        })?;
    if ui.json {
        return ui.show_json(&serde_json::json!({"folder": folder}), true);
    }
    ui.say(&format!("Wrote the manual pages to {}.", folder.display()));
    Ok(Outcome::Success)
}
