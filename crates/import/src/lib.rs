//! Reads what other continuity tools have stored, as Crumbtrail's records.
//!
//! A [`Format`] is one such store, and [`FORMATS`] lists them. [`find`] looks where each tool keeps
//! its data, and [`identify`] tells what a path holds; both give [`Source`]s. [`Source::read`] turns
//! one into a [`ImportBatch`], which is mostly [`Draft`]s of records.
//!
//! Nothing here writes to a source or knows of shelves. Every reader keeps to three rules:
//!
//! - The same source gives the same drafts with the same ids, so a second import finds the first.
//! - What has no place in a record is kept all the same: a value under a key that starts with
//!   `old_`, and text in an archived note.
//! - Text is masked as it is read, so that no id is ever made from a secret.

mod batch;
mod breadcrumbs;
pub mod checkpoint_db;
mod export;
mod file;
mod front;
mod lists;
mod markdown;
mod page;
mod plain;
pub mod progress_folder;
pub mod progressor;
mod time;
mod tracker;

use std::path::{Path, PathBuf};

use crumbtrail_model::{doc, text};

pub use batch::*;
pub use file::Error;
use file::Probe;

type Result<T> = std::result::Result<T, Error>;

/// The version of what `crumbs export` prints.
pub const EXPORT_FORMAT: u32 = 2;

pub static FORMATS: &[Format] = &[
    progress_folder::FORMAT,
    breadcrumbs::FORMAT,
    progressor::FORMAT,
    checkpoint_db::FORMAT,
    lists::FORMAT,
    export::FORMAT,
    tracker::beads::FORMAT,
    tracker::backlog::FORMAT,
    plain::MEMORY,
    plain::MEMORY_BANK,
    plain::SPEC_KIT,
    plain::TASK_PLAN,
    plain::HAND_OVER,
    plain::ANY_FILE,
];

#[derive(Debug)]
pub struct Format {
    /// For scripts.
    pub name: &'static str,
    /// The tool that writes it.
    pub title: &'static str,
    /// Where its files or folders lie in a project's folder. A part `*` is any folder.
    names: &'static [&'static str],
    /// Where else the tool may keep it.
    elsewhere: fn(&User) -> Vec<PathBuf>,
    /// Whether a file or folder of any name is one.
    recognises: fn(&Probe) -> bool,
    read: fn(&Path, &Target) -> Result<ImportBatch>,
}

/// Whose files are looked for.
#[derive(Clone, Copy)]
pub struct User<'a> {
    pub home: Option<&'a Path>,
    /// Looks up a variable that is set and not empty.
    pub var: fn(&str) -> Option<String>,
}

impl User<'_> {
    /// The path in a variable, which may start with `~`.
    fn path_in(&self, variable: &str) -> Option<PathBuf> {
        let path = PathBuf::from((self.var)(variable)?);
        match path.strip_prefix("~") {
            Ok(below) => Some(self.home?.join(below)),
            Err(_) => Some(path),
        }
    }

    fn below_home(&self, path: &str) -> Option<PathBuf> {
        Some(self.home?.join(path))
    }
}

/// The project that records are read for.
#[derive(Clone, Debug)]
pub struct Target {
    pub root: PathBuf,
    /// Every folder that other tools may know it by: its worktrees, and where it used to be.
    pub folders: Vec<PathBuf>,
}

impl Target {
    /// What the ids from `source` start with, so that those of two subfolders do not clash.
    fn scope(&self, source: &Path) -> String {
        let holder = source.parent().unwrap_or(source);
        let name = match holder.strip_prefix(&self.root) {
            Ok(below) => below,
            Err(_) if self.is_known_as(holder) => Path::new(""),
            Err(_) => Path::new(holder.file_name().unwrap_or_default()),
        };
        let name = file::clean(&name.to_string_lossy().replace('\\', "/"));
        match text::slug(&name) {
            _ if name.is_empty() => String::new(),
            slug if slug.len() == name.len() => format!("{slug}-"),
            // Two names can have one slug, if it leaves out a part of them.
            slug => format!("{slug}{:.4}-", text::digest(&name)),
        }
    }

    /// A file's path from the project's top, or else its name.
    fn name_of(&self, path: &Path) -> String {
        let name = Path::new(path.file_name().unwrap_or_default());
        let name = path.strip_prefix(&self.root).unwrap_or(name);
        file::clean(&name.to_string_lossy().replace('\\', "/"))
    }

    /// Whether `folder` is the project's, or a copy of it by the look of its name.
    fn is_known_as(&self, folder: &Path) -> bool {
        self.folders.iter().any(|own| own == folder) || folder.file_name() == self.root.file_name()
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub format: &'static Format,
    pub path: PathBuf,
}

impl Source {
    pub fn read(&self, target: &Target) -> Result<ImportBatch> {
        let batch = (self.format.read)(&self.path, target)?;
        for draft in &batch.drafts {
            if let Some(limit) = doc::over_limit(draft.doc.text().as_bytes()) {
                let cause = format!("the record {} would be {limit}", draft.id);
                return Err(Error::new(&self.path, cause));
            }
        }
        Ok(batch)
    }

    /// Whether it tells of projects, and not of one project's work.
    pub fn is_list(&self) -> bool {
        self.format.name == lists::FORMAT.name
    }
}

/// The sources that lie directly in `folders`, and those that tools keep for the whole `user`.
pub fn find(folders: &[&Path], user: &User) -> Vec<Source> {
    let mut sources: Vec<Source> = Vec::new();
    for format in FORMATS {
        let near = folders.iter().flat_map(|folder| format.within(folder));
        let mut near: Vec<_> = near.collect();
        // Of a file and a link to it, the file is the source.
        near.sort_by_key(|path| path.is_symlink());
        for path in near.into_iter().chain((format.elsewhere)(user)) {
            let is_same = |known: &Source| file::is_same(&known.path, &path);
            if format.is_at(&path) && !sources.iter().any(is_same) {
                sources.push(Source { format, path });
            }
        }
    }
    sources
}

/// The source that `path` is or is a part of; failing that, those that lie in it.
pub fn identify(path: &Path) -> Vec<Source> {
    let by_content = |path: &Path| {
        let probe = Probe::of(path)?;
        let format = FORMATS.iter().find(|format| (format.recognises)(&probe))?;
        let path = path.to_owned();
        Some(Source { format, path })
    };
    let by_name = FORMATS.iter().find(|it| it.names(path) && it.is_at(path));
    let named = |format| {
        let path = path.to_owned();
        Source { format, path }
    };
    let source = if file::is_markdown(path) && path.is_file() {
        // Its own content does not count, since Markdown may quote any other format.
        let holder = path.ancestors().skip(1).take(2).find_map(by_content);
        holder.or_else(|| Some(named(by_name.unwrap_or(&plain::ANY_FILE))))
    } else {
        by_content(path).or(by_name.map(named))
    };
    if let Some(source) = source {
        return vec![source];
    }
    let nobody = User {
        home: None,
        var: |_| None,
    };
    // `specs/*/tasks.md` lies in `specs` too, and in each folder below that.
    let mut sources = find(&path.ancestors().take(3).collect::<Vec<_>>(), &nobody);
    sources.retain(|source| source.path.starts_with(path));
    sources
}

/// The folder that holds the source which a file is, or is in, by the look of its path. That has
/// `/` between its parts.
pub fn holder(file: &str) -> Option<&str> {
    let is_source = |name: &str| {
        let mut own = FORMATS
            .iter()
            .filter(|format| format.name != lists::FORMAT.name);
        own.any(|format| format.names(Path::new(name)))
    };
    let mut splits = file.match_indices('/').map(|(at, _)| file.split_at(at));
    let found = splits.find(|(_, below)| below.split('/').nth(1).is_some_and(is_source));
    found.map(|(folder, _)| folder)
}

impl Format {
    fn within(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        self.names
            .iter()
            .flat_map(|name| file::matching(folder, name))
    }

    fn names(&self, path: &Path) -> bool {
        self.names.iter().any(|own| {
            let mut parts = path.iter().rev();
            own.rsplit('/').all(|own| {
                (parts.next()).is_some_and(|part| own == "*" || part.eq_ignore_ascii_case(own))
            })
        })
    }

    /// A damaged file still counts by its name, so that the damage is reported. Anybody's file can
    /// be called `projects.json`, though, and a script may have the name of a tool's folder.
    fn is_at(&self, path: &Path) -> bool {
        Probe::of(path).is_some_and(|probe| {
            (self.recognises)(&probe)
                || (path.is_file()
                    && path.extension().is_some()
                    && self.names(path)
                    && self.name != lists::FORMAT.name)
        })
    }
}
