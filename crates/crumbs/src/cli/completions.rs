use clap::CommandFactory;
use clap_complete::Shell;

use crate::report::Result;
use crate::ui::Ui;

/// Print the script that completes commands and flags in a shell
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(ui: &mut Ui, args: Args) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut super::Cli::command(),
        "crumbs",
        &mut script,
    );
    let script = String::from_utf8_lossy(&script);
    if ui.json {
        ui.show_json(&serde_json::json!({"script": script}), true)
    } else {
        ui.show_verbatim(&script)
    }
}
