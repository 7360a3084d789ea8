use std::path::{Path, PathBuf};

use crumbtrail_app::{Content, show};
use crumbtrail_core::{Error, Project};
use crumbtrail_dashboard::map::{self, Direction, Options};
use crumbtrail_work::list_goals;
use serde_json::json;

use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;

/// Draw a goal as a metro map, in SVG
#[derive(clap::Args)]
pub struct Args {
    /// The goal, or a task or detour of it
    #[arg(value_name = "REF")]
    goal: String,
    /// Write this file in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Run the line down the page
    #[arg(long)]
    down: bool,
    /// Draw only the tasks
    #[arg(long)]
    no_detours: bool,
}

pub fn run(ui: &mut Ui, project: &Project, folder: &Path, args: Args) -> Result {
    let shown = show(project, &args.goal)?;
    let is_part = matches!(shown.content, Content::Goal { .. }) || shown.reference.item.is_some();
    let mut goals = list_goals(project, true)?.into_iter().map(|it| it.focus);
    let Some(focus) = goals.find(|it| is_part && it.goal.id() == shown.reference.id) else {
        let message = format!(
            "{} is not a goal, and only a goal has a map",
            shown.reference
        );
        return Err(Error::Invalid(message).into());
    };
    let options = Options {
        columns: None,
        direction: if args.down {
            Direction::Down
        } else {
            Direction::Across
        },
        hide_detours: args.no_detours,
    };
    let (svg, goal) = (map::standalone(&focus, options), &focus.goal);
    let Some(file) = args.output.map(|file| folder.join(file)) else {
        return if ui.json {
            ui.show_verbatim(&format!("{}\n", json!({"ref": goal.reference, "svg": svg})))
        } else {
            ui.show_verbatim(&svg)
        };
    };
    std::fs::write(&file, svg).map_err(|error| {
        Report::new(
            "IO_FAILED",
            format!("cannot write {}: {error}", file.display()),
        )
    })?;
    if ui.json {
        return ui.show_json(&json!({"ref": goal.reference, "file": file}), true);
    }
    ui.say(&format!("Wrote {}", file.display()));
    Ok(Outcome::Success)
}
