//! Bringing in what other tools hold, agents' earlier sessions, and exports.
//!
//! `crumbtrail_import` reads the sources. This module decides what of them is new, and stores it:
//! all records as one operation, which `undo` takes back.

mod export;
mod losses;
mod marks;
mod past;
mod pins;
mod projects;
mod records;
mod replay;
mod report;
mod transcripts;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_hosts::history::{self, Transcript};
use crumbtrail_import::{Haul, Marks, Source, Target, User};
use crumbtrail_model::conversation::Line;
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;
use crumbtrail_recall::Progress;

pub use report::{
    Effect, Imported, ImportedProject, ImportedRecord, ImportedSession, ImportedSource,
};

use crate::sessions::{Cursor, masked};
use crate::store::{Shelf, Store, Undo};
use crate::{Error, Project, Result, disk};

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
}

impl Project {
    /// Unless asked to `write`, only says what would come in. `progress` counts transcripts' bytes.
    pub fn import(
        &self,
        import: &Import,
        write: bool,
        progress: impl FnMut(Progress),
    ) -> Result<Imported> {
        let mut target = Target {
            root: self.root.clone(),
            folders: self.folders(),
        };
        target.folders.extend(
            import
                .moved_from
                .iter()
                .map(|folder| disk::normalise(&self.cwd.join(folder))),
        );
        let (found, passed_over) = self.sources_found(import);
        let (sources, mut transcripts) = match &import.path {
            Some(path) => named(&self.cwd.join(path))?,
            None => (found, self.transcripts_found(&target.folders)),
        };
        let mut imported = Imported {
            applied: write,
            project: self.name(),
            ..Imported::default()
        };
        let read = sources.iter().map(|source| (source, source.read(&target)));
        let read: Vec<_> = read.collect();
        let has_records = |haul: &Haul| {
            !(haul.drafts.is_empty() && haul.copies.is_empty() && haul.sessions.is_empty())
        };
        let is_opted_out = read
            .iter()
            .flat_map(|(_, haul)| haul)
            .any(|haul| self.is_opted_out_by(&haul.projects));
        if import.path.is_none() && (self.is_off() || is_opted_out) {
            transcripts.clear();
        }
        let to_write = write
            && (!transcripts.is_empty() || read.iter().flat_map(|(_, haul)| haul).any(has_records));
        let mut store = Store::open(self, to_write && !self.is_off())?;
        if to_write && !self.is_off() && !store.journal.writable {
            return Err(Error::DataReadOnly(self.env.data.clone()));
        }
        let is_sensitive = self.config().sensitive
            || read
                .iter()
                .flat_map(|(_, haul)| haul)
                .any(|haul| haul.marks != Marks::default());
        let mut hauls = Vec::new();
        for (source, haul) in read {
            let mut report = ImportedSource::new(
                source.format.name,
                source.format.title,
                self.shown(&source.path),
            );
            match haul {
                Ok(mut haul) => {
                    report.remarks = std::mem::take(&mut haul.remarks);
                    haul.drafts
                        .iter_mut()
                        .for_each(|draft| draft.private |= is_sensitive);
                    store.take_in(&mut haul, &source.path, write, &mut report)?;
                    hauls.push((imported.sources.len(), haul));
                }
                Err(error) => report.error = Some(error.to_string()),
            }
            imported.sources.push(report);
        }
        if self.is_off() && (imported.has_changes() || !transcripts.is_empty()) {
            return Err(Error::Off);
        }
        imported.notices = store.notices(&imported);
        imported.notices.extend(passed_over.iter().map(|source| {
            let path = self.shown(&source.path);
            format!("{path} reaches outside this project, so it is read only if you name it.")
        }));
        if write {
            store.land(&imported, hauls.iter().map(|(_, haul)| haul))?;
        }
        drop(store);
        let mut listed = HashSet::new();
        for (at, haul) in &hauls {
            let report = &mut imported.sources[*at];
            let marked = self.carry_marks(haul.marks, write)?;
            report.marks_project = marked.is_some();
            report.remarks.extend(marked);
            report.projects =
                self.list_projects(&haul.projects, &mut listed, write, &mut report.remarks)?;
        }
        let is_named = import.path.is_some();
        imported.sources.extend(self.take_transcripts(
            transcripts,
            &target.folders,
            (is_named, write),
            progress,
        )?);
        if write {
            self.refile_notes();
        }
        // A tool that keeps one store for all projects is no news where it has nothing.
        imported
            .sources
            .retain(|source| is_named || !source.is_empty());
        if !is_named && !import.only_transcripts && imported.records().next().is_none() {
            imported.notices.extend(self.hints_at_subfolders());
        }
        Ok(imported)
    }

    /// The other tools' stores that are in this project or are the user's, and those passed over:
    /// what comes with a repository must neither bring in files from elsewhere nor switch other
    /// projects off.
    fn sources_found(&self, import: &Import) -> (Vec<Source>, Vec<Source>) {
        if import.only_transcripts || import.path.is_some() {
            return Default::default();
        }
        let user = User {
            home: self.env.home.as_deref(),
            var: self.env.var,
        };
        let mut folders: Vec<_> = self
            .cwd
            .ancestors()
            .take_while(|above| above.starts_with(&self.root))
            .collect();
        folders.reverse();
        let users = crumbtrail_import::find(&[], &user);
        let own: Vec<_> = self.folders().iter().map(|it| disk::resolve(it)).collect();
        let sources = crumbtrail_import::find(&folders, &user).into_iter();
        sources.partition(|source| {
            let path = disk::resolve(&source.path);
            users.iter().any(|it| disk::resolve(&it.path) == path)
                || (!source.is_list() && own.iter().any(|folder| path.starts_with(folder)))
        })
    }

    /// Its own folder, and those of its other worktrees.
    fn folders(&self) -> Vec<PathBuf> {
        let others = self
            .worktree
            .iter()
            .flat_map(|own| own.all())
            .map(|other| other.root);
        let others = others.filter(|root| *root != self.root);
        [self.root.clone()].into_iter().chain(others).collect()
    }

    /// A path from the project's top, if it is in the project.
    fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }

    /// Says how to import the sources that lie in subfolders, where none is looked for.
    fn hints_at_subfolders(&self) -> Vec<String> {
        const MAX_FILES: usize = 100_000;
        const MAX_HINTS: usize = 5;
        let files = self.walk("").take(MAX_FILES);
        let folders =
            files.filter_map(|(path, _)| Some(crumbtrail_import::holder(&path)?.to_owned()));
        let folders: BTreeSet<_> = folders.collect();
        let folders = folders.iter().map(|folder| self.root.join(folder));
        folders
            .filter(|folder| !self.cwd.starts_with(folder))
            .filter_map(|folder| {
                let source = crumbtrail_import::identify(&folder).into_iter().next()?;
                Some(format!(
                    "A subfolder has {}. To import it, run `crumbs import` in {}.",
                    self.shown(&source.path),
                    self.shown(&folder)
                ))
            })
            .take(MAX_HINTS)
            .collect()
    }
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
                "{} is not, and does not hold, any of: project-progress/, .breadcrumbs.json, .progressor/, checkpoints.db, a list of projects, a transcript, an export",
                path.display()
            ),
        )),
        sources => Ok((sources, Vec::new())),
    }
}

impl Store<'_> {
    /// Queues the records of `haul` that are new, and leaves only its new past and sessions in it.
    fn take_in(
        &mut self,
        haul: &mut Haul,
        source: &Path,
        write: bool,
        report: &mut ImportedSource,
    ) -> Result {
        self.take_export(haul, report)?;
        self.keep_unknown_past(&mut haul.past, &mut report.remarks)?;
        report.versions = haul.past.iter().map(|step| step.files.len()).sum();
        self.take_drafts(haul, source, write, report)
    }

    fn land<'h>(
        &mut self,
        imported: &Imported,
        hauls: impl Iterator<Item = &'h Haul> + Clone,
    ) -> Result {
        // First, so that it comes before the import in the journal as it did in time.
        self.remember_past(hauls.clone().flat_map(|haul| &haul.past))?;
        let changed =
            |source: &&ImportedSource| source.records.iter().any(|r| r.effect.is_change());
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
        self.commit(&summary, Undo::Allowed)?;
        let mut sessions = hauls.flat_map(|haul| &haul.sessions);
        sessions.try_for_each(|session| {
            let trail = self.project.trail(&session.id);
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
    fn notices(&self, imported: &Imported) -> Vec<String> {
        let new = || {
            imported
                .records()
                .filter(|record| record.effect.is_change())
                .map(|record| &record.located)
        };
        let rules = new().filter(|located| located.kind == Kind::Rule);
        let rules = rules.filter_map(|rule| self.find(Kind::Rule, &rule.reference.id));
        let mut notices = Vec::new();
        if let untrusted @ 1.. = rules.filter(|rule| self.is_foreign(rule)).count() {
            notices.push(format!(
                "Agents get {} as quoted text until you accept them with `crumbs rule trust`.",
                text::count(untrusted, "rule")
            ));
        }
        if !self.project.is_initialised() && new().any(|located| located.shelf == Shelf::Private) {
            let way = match imported.applied {
                true => {
                    "After `crumbs init`, `crumbs share REF...` or `crumbs share --all KIND` moves them into the repository."
                }
                false => "To keep them in the repository, run `crumbs init` first.",
            };
            notices.push(format!("All records are private. {way}"));
        }
        notices
    }
}
