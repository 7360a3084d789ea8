use std::path::PathBuf;

use crumbtrail_app::{Import, Imported, projects_with_sessions};
use crumbtrail_core::Project;
use crumbtrail_recall::index_words;

use super::progress;
use crate::context::Context;
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;
use crate::view::Imports;

/// Bring in plans, notes and agents' earlier sessions; shows them first
///
/// It looks for HANDOFF.md, task_plan.md, specs/*/tasks.md, memory-bank/, MEMORY.md, backlog/,
/// .beads/, project-progress/, .breadcrumbs.json, .progressor/, checkpoints.db, and the transcripts
/// of Claude Code, Codex and Gemini CLI. PATH may also be any Markdown file, or an export. It never
/// changes them, and can be run again.
#[derive(clap::Args)]
pub struct Args {
    /// A file or folder to read; by default all are looked for in their usual places
    path: Option<PathBuf>,
    /// The folder that this project was in when the other tool knew it
    #[arg(long, value_name = "DIR")]
    moved_from: Option<PathBuf>,
    /// Bring in the earlier sessions of every project on this machine
    #[arg(long, conflicts_with_all = ["path", "moved_from"])]
    all_projects: bool,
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
        only_transcripts: args.all_projects,
        since: None,
    };
    let each = |step: &dyn Fn(&Project) -> Result<Imported>| -> Result<Imports> {
        if !args.all_projects {
            return Ok(Imports::One(step(&context.project()?)?));
        }
        let projects = projects_with_sessions(&context.env)
            .iter()
            .map(step)
            .collect::<Result<_>>()?;
        Ok(Imports::All { projects })
    };
    if args.dry_run || !args.yes {
        let preview =
            each(&|project| Ok(crumbtrail_app::import(project, &import, false, |_| {})?))?;
        ui.show(&preview)?;
        if args.dry_run || !preview.all().iter().any(Imported::has_changes) {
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
    let imported = each(&|project| apply(project, &import))?;
    ui.show(&imported)?;
    Ok(outcome(&imported))
}

/// Imports, and indexes the words of what came in. It is embedded later, by an idle server or a search.
pub fn apply(project: &Project, import: &Import) -> Result<Imported> {
    let reading = progress::bar("Reading transcripts {wide_bar} {bytes}/{total_bytes}");
    let mut imported = crumbtrail_app::import(project, import, true, reading)?;
    let is_new = imported
        .records()
        .map(|r| r.effect)
        .chain(imported.sessions().map(|s| s.effect))
        .any(|e| e.is_change());
    if is_new && !project.is_off() {
        let indexing = progress::bar("Indexing {wide_bar} {pos}/{len}");
        if let Err(error) = index_words(project, indexing) {
            imported
                .notices
                .push(format!("It is not indexed yet: {error}"));
        }
    }
    Ok(imported)
}

fn outcome(imports: &Imports) -> Outcome {
    let mut sources = imports.all().iter().flat_map(|it| &it.sources);
    Outcome::finding_if(sources.any(|source| source.error.is_some()))
}
