//! Bringing in what other tools hold, agents' earlier sessions, and exports.
//!
//! `crumbtrail_import` reads the sources. This module decides what of them is new, and stores it:
//! all records as one operation, which `undo` takes back.

mod export;
mod losses;
mod origin;
mod past;
mod pins;
mod projects;
mod records;
mod replay;
mod report;
mod transcripts;

pub use report::{Effect, Imported, ImportedRecord, ImportedSource};
pub use transcripts::projects_with_sessions;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_core::{Error, Project, Result, Shelf, disk};
use crumbtrail_core::{Store, Undo};
use crumbtrail_embed::Progress;
use crumbtrail_hosts::history::{self, Transcript};
use crumbtrail_import::{ImportBatch, Marks, Source, Target, User};
use crumbtrail_model::Kind;
use crumbtrail_model::conversation::Line;
use crumbtrail_model::text;
use crumbtrail_notes::walk_files;
use crumbtrail_sessions::{Cursor, masked, trail_of};

use self::export::take_export;
use self::past::{keep_unknown_past, remember_past};
use self::projects::{import_projects, is_opted_out_by};
use self::records::take_drafts;
use self::transcripts::{take_transcripts, transcripts_found};
use crate::marks::carry_marks;

/// How the summary of an import begins.
const IMPORTED: &str = "imported";

#[derive(Clone, Debug, Default)]
pub struct Import {
    /// The one source, or a folder of them. Without it, they are looked for in their usual places.
    pub path: Option<PathBuf>,
    /// Where the project used to be, since other tools know it by its folder.
    pub moved_from: Option<PathBuf>,
    /// Leaves out all but agents' transcripts.
    pub only_transcripts: bool,
    /// Leaves out the transcripts that have not changed since then.
    pub since: Option<jiff::Timestamp>,
}

/// Unless asked to `write`, only says what would come in. `progress` counts transcripts' bytes.
pub fn import(
    project: &Project,
    import: &Import,
    write: bool,
    progress: impl FnMut(Progress),
) -> Result<Imported> {
    let mut target = Target {
        root: project.root.clone(),
        folders: project_folders(project),
    };
    // On Windows, a folder of another system such as `/srv/shop` must not get a drive.
    let earlier = |folder: &PathBuf| {
        if folder.has_root() {
            folder.clone()
        } else {
            project.cwd.join(folder)
        }
    };
    target.folders.extend(
        import
            .moved_from
            .iter()
            .map(|folder| disk::normalise(&earlier(folder))),
    );
    let (found, passed_over) = sources_found(project, import);
    let (sources, mut transcripts) = match &import.path {
        Some(path) => named(&project.cwd.join(path))?,
        None => (found, transcripts_found(project, &target.folders)),
    };
    transcripts.retain(|it| Some(it.modified) >= import.since);
    let mut imported = Imported {
        applied: write,
        project: project.name(),
        ..Imported::default()
    };
    let read = sources.iter().map(|source| (source, source.read(&target)));
    let read: Vec<_> = read.collect();
    let has_records = |batch: &ImportBatch| {
        !(batch.drafts.is_empty() && batch.copies.is_empty() && batch.sessions.is_empty())
    };
    let is_opted_out = read
        .iter()
        .flat_map(|(_, batch)| batch)
        .any(|batch| is_opted_out_by(project, &batch.projects));
    if import.path.is_none() && (project.is_off() || is_opted_out) {
        transcripts.clear();
    }
    let to_write = write
        && (!transcripts.is_empty() || read.iter().flat_map(|(_, batch)| batch).any(has_records));
    let mut store = Store::open_even_if_off(project, to_write && !project.is_off())?;
    if to_write && !project.is_off() && !store.journal.writable {
        return Err(Error::DataReadOnly(project.env.data.clone()));
    }
    let is_sensitive = project.config().sensitive
        || read
            .iter()
            .flat_map(|(_, batch)| batch)
            .any(|batch| batch.marks != Marks::default());
    let mut batches = Vec::new();
    for (source, batch) in read {
        let mut report = ImportedSource::new(
            source.format.name,
            source.format.title,
            project.shorten(&source.path),
        );
        match batch {
            Ok(mut batch) => {
                report.remarks = std::mem::take(&mut batch.remarks);
                batch
                    .drafts
                    .iter_mut()
                    .for_each(|draft| draft.private |= is_sensitive);
                take_in(&mut store, &mut batch, &source.path, write, &mut report)?;
                batches.push((imported.sources.len(), batch));
            }
            Err(error) => report.error = Some(error.to_string()),
        }
        imported.sources.push(report);
    }
    if project.is_off() && (imported.has_changes() || !transcripts.is_empty()) {
        return Err(Error::Off);
    }
    imported.notices = import_notices(&store, &imported);
    imported.notices.extend(passed_over.iter().map(|source| {
        let path = project.shorten(&source.path);
        format!("{path} reaches outside this project, so it is read only if you name it.")
    }));
    if write {
        commit_import(
            &mut store,
            &imported,
            batches.iter().map(|(_, batch)| batch),
        )?;
    }
    drop(store);
    let mut listed = HashSet::new();
    for (at, batch) in &batches {
        let report = &mut imported.sources[*at];
        let marked = carry_marks(project, batch.marks, write)?;
        report.marks_project = marked.is_some();
        report.remarks.extend(marked);
        report.projects = import_projects(
            project,
            &batch.projects,
            &mut listed,
            write,
            &mut report.remarks,
        )?;
    }
    let is_named = import.path.is_some();
    imported.sources.extend(take_transcripts(
        project,
        transcripts,
        &target.folders,
        is_named,
        write,
        progress,
    )?);
    // A tool that keeps one store for all projects is not listed where it has nothing.
    imported
        .sources
        .retain(|source| is_named || !source.is_empty());
    if !is_named && !import.only_transcripts && imported.records().next().is_none() {
        imported.notices.extend(hints_at_subfolders(project));
    }
    Ok(imported)
}

/// The other tools' stores that are in this project or are the user's, and those passed over:
/// what comes with a repository must neither bring in files from elsewhere nor switch other
/// projects off.
fn sources_found(project: &Project, import: &Import) -> (Vec<Source>, Vec<Source>) {
    if import.only_transcripts || import.path.is_some() {
        return Default::default();
    }
    let user = User {
        home: project.env.home.as_deref(),
        var: project.env.var,
    };
    let mut folders: Vec<_> = project
        .cwd
        .ancestors()
        .take_while(|above| above.starts_with(&project.root))
        .collect();
    folders.reverse();
    let users = crumbtrail_import::find(&[], &user);
    let own: Vec<_> = project_folders(project)
        .iter()
        .map(|it| disk::resolve(it))
        .collect();
    let sources = crumbtrail_import::find(&folders, &user).into_iter();
    let (mut found, passed_over): (Vec<_>, _) = sources.partition(|source| {
        let path = disk::resolve(&source.path);
        users.iter().any(|it| disk::resolve(&it.path) == path)
            || (!source.is_list() && own.iter().any(|folder| path.starts_with(folder)))
    });
    if let Some(home) = user.home.filter(|_| !project.is_off()) {
        let user = history::User {
            home,
            var: user.var,
        };
        let memory = history::claude_memory(&user, &project.main_root());
        found.extend(crumbtrail_import::identify(&memory));
    }
    (found, passed_over)
}

/// Its own folder, and those of its other worktrees.
fn project_folders(project: &Project) -> Vec<PathBuf> {
    let others = project
        .worktree
        .iter()
        .flat_map(|own| own.all())
        .map(|other| other.root);
    let others = others.filter(|root| *root != project.root);
    [project.root.clone()].into_iter().chain(others).collect()
}

/// Says how to import the sources that lie in subfolders, where none is looked for.
fn hints_at_subfolders(project: &Project) -> Vec<String> {
    const MAX_FILES: usize = 100_000;
    const MAX_HINTS: usize = 5;
    let files = walk_files(project, "").take(MAX_FILES);
    let folders = files.filter_map(|(path, _)| Some(crumbtrail_import::holder(&path)?.to_owned()));
    let folders: BTreeSet<_> = folders.collect();
    let folders = folders.iter().map(|folder| project.root.join(folder));
    folders
        .filter(|folder| !project.cwd.starts_with(folder))
        .filter_map(|folder| {
            let source = crumbtrail_import::identify(&folder).into_iter().next()?;
            Some(format!(
                "A subfolder has {}. To import it, run `crumbs import` in {}.",
                project.shorten(&source.path),
                project.shorten(&folder)
            ))
        })
        .take(MAX_HINTS)
        .collect()
}

/// What is at a path that the user named.
fn named(path: &Path) -> Result<(Vec<Source>, Vec<Transcript>)> {
    fs::metadata(path).map_err(Error::io("read", path))?;
    // The last part stays as it is, since a source is known by its name.
    let path = disk::normalise(path);
    let path = path
        .parent()
        .zip(path.file_name())
        .map_or(path.clone(), |(folder, name)| {
            disk::resolve(folder).join(name)
        });
    if let Some(transcript) = history::open(&path) {
        return Ok((Vec::new(), vec![transcript]));
    }
    match crumbtrail_import::identify(&path) {
        none if none.is_empty() => Err(Error::rejected(
            "UNKNOWN_FORMAT",
            format!(
                "{} is not, and does not hold, any of: a Markdown file, memory-bank/, backlog/, .beads/, project-progress/, .breadcrumbs.json, .progressor/, checkpoints.db, a list of projects, a transcript, an export",
                path.display()
            ),
        )),
        sources => Ok((sources, Vec::new())),
    }
}

/// Queues the records of `batch` that are new, and leaves only its new past and sessions in it.
fn take_in(
    store: &mut Store,
    batch: &mut ImportBatch,
    source: &Path,
    write: bool,
    report: &mut ImportedSource,
) -> Result {
    take_export(store, batch, report)?;
    keep_unknown_past(store, &mut batch.past, &mut report.remarks)?;
    report.versions = batch.past.iter().map(|step| step.files.len()).sum();
    take_drafts(store, batch, source, write, report)
}

fn commit_import<'h>(
    store: &mut Store,
    imported: &Imported,
    batches: impl Iterator<Item = &'h ImportBatch> + Clone,
) -> Result {
    // First, so that it comes before the import in the journal as it did in time.
    remember_past(store, batches.clone().flat_map(|batch| &batch.past))?;
    let changed = |source: &&ImportedSource| source.records.iter().any(|r| r.effect.is_change());
    let titles: Vec<_> = imported
        .sources
        .iter()
        .filter(changed)
        .map(|source| source.title)
        .collect();
    let count = imported
        .records()
        .filter(|record| record.effect.is_change())
        .count();
    let summary = format!(
        "{IMPORTED} {} from {}",
        text::count(count, "record"),
        titles.join(", ")
    );
    crumbtrail_notes::commit(store, &summary, Undo::Allowed)?;
    let mut sessions = batches.flat_map(|batch| &batch.sessions);
    sessions.try_for_each(|session| {
        let trail = trail_of(store.project, &session.id);
        let said = session.conversation.iter().cloned();
        let said = said.filter_map(|line| Some(Line::new(line.at, masked(line.item)?)));
        let said: Vec<_> = said.collect();
        if !said.is_empty() {
            let cursor = said.iter().rev().find_map(Cursor::in_line);
            trail
                .conversation()
                .advance(None, &said, &cursor.unwrap_or_default())?;
        }
        trail.tail()?.append(&session.trail, session.active)
    })
}

/// What is left for the user to do.
fn import_notices(store: &Store, imported: &Imported) -> Vec<String> {
    let new = || {
        imported
            .records()
            .filter(|record| record.effect.is_change())
            .map(|record| &record.located)
    };
    let rules = new().filter(|located| located.kind == Kind::Rule);
    let rules = rules.filter_map(|rule| store.find(Kind::Rule, &rule.reference.id));
    let mut notices = Vec::new();
    if let untrusted @ 1.. = rules.filter(|rule| store.is_foreign(rule)).count() {
        notices.push(format!(
            "Agents get {} as quoted text until you accept them with `crumbs rule trust`.",
            text::count(untrusted, "rule")
        ));
    }
    if !store.project.is_initialised() && new().any(|located| located.shelf == Shelf::Private) {
        let way = if imported.applied {
            "After `crumbs init`, `crumbs share REF...` or `crumbs share --all KIND` moves them into the repository."
        } else {
            "To keep them in the repository, run `crumbs init` first."
        };
        notices.push(format!("All records are private. {way}"));
    }
    notices
}
