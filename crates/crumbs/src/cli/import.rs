use std::path::PathBuf;

use crumbtrail_app::{Import, Imported};
use crumbtrail_core::Project;
use crumbtrail_recall::reindex;

use super::progress;
use crate::context::Context;
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;

/// Bring in other tools' records, agents' earlier sessions or an export; shows them first
///
/// It reads project-progress/, .breadcrumbs.json, .progressor/, checkpoints.db, and the transcripts
/// of Claude Code, Codex and Gemini CLI. It never changes them, and can be run again.
#[derive(clap::Args)]
pub struct Args {
    /// A file or folder to read; by default all are looked for in their usual places
    path: Option<PathBuf>,
    /// The folder that this project was in when the other tool knew it
    #[arg(long, value_name = "DIR")]
    moved_from: Option<PathBuf>,
    /// Show what would come in, and stop
    #[arg(long)]
    dry_run: bool,
    /// Do it without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let import = Import {
        path: args.path,
        moved_from: args.moved_from,
        ..Import::default()
    };
    if args.dry_run || !args.yes {
        let preview = crumbtrail_app::import(&context.project()?, &import, false, |_| {})?;
        ui.show(&preview)?;
        if args.dry_run || !preview.has_changes() {
            return Ok(outcome(&preview));
        }
        match ui.confirm("Import this?") {
            Some(true) => {}
            Some(false) => {
                ui.say("Nothing was imported.");
                return Ok(Outcome::Success);
            }
            None => {
                let report = Report::new(
                    "NOT_CONFIRMED",
                    "nothing was imported, since there is no terminal to ask in",
                );
                return Err(report.hint("to import this, add --yes"));
            }
        }
    }
    let imported = apply(&context.project()?, &import)?;
    ui.show(&imported)?;
    Ok(outcome(&imported))
}

/// Imports, and then embeds what came in, so that the first `recall` does not have to.
pub fn apply(project: &Project, import: &Import) -> Result<Imported> {
    let reading = progress::bar("Reading transcripts {wide_bar} {bytes}/{total_bytes}");
    let mut imported = crumbtrail_app::import(project, import, true, reading)?;
    let is_new = imported
        .records()
        .map(|r| r.effect)
        .chain(imported.sessions().map(|s| s.effect))
        .any(|e| e.is_change());
    if is_new && !project.is_off() {
        let embedding = progress::embedding();
        if let Err(error) = reindex(project, embedding) {
            imported
                .notices
                .push(format!("It is not embedded yet: {error}"));
        }
    }
    Ok(imported)
}

fn outcome(imported: &Imported) -> Outcome {
    Outcome::finding_if(imported.sources.iter().any(|source| source.error.is_some()))
}
