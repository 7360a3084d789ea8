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
mod lists;
mod markdown;
pub mod progress_folder;
pub mod progressor;
mod time;

use std::path::{Path, PathBuf};

use crumbtrail_model::text;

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
];

#[derive(Debug)]
pub struct Format {
    /// For scripts.
    pub name: &'static str,
    /// The tool that writes it.
    pub title: &'static str,
    /// What its files or folders are called in the folder that holds them.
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
        let name = name.to_string_lossy().replace('\\', "/");
        match text::slug(&name) {
            _ if name.is_empty() => String::new(),
            slug if slug.len() == name.len() => format!("{slug}-"),
            // Two names can have one slug, if it leaves out a part of them.
            slug => format!("{slug}{:.4}-", text::digest(&name)),
        }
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
        (self.format.read)(&self.path, target)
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
        for path in near.chain((format.elsewhere)(user)) {
            let is_same = |known: &Source| file::is_same(&known.path, &path);
            if format.is_at(&path) && !sources.iter().any(is_same) {
                sources.push(Source { format, path });
            }
        }
    }
    sources
}

/// The source that `path` is or is a part of; failing that, those that lie directly in it.
pub fn identify(path: &Path) -> Vec<Source> {
    let source_at = |path: &Path| {
        let probe = Probe::of(path)?;
        let by_content = FORMATS.iter().find(|format| (format.recognises)(&probe));
        let format =
            by_content.or_else(|| FORMATS.iter().find(|f| f.is_at(path) && f.names(path)))?;
        let path = path.to_owned();
        Some(Source { format, path })
    };
    let is_markdown = |path: &&Path| {
        path.extension()
            .is_some_and(|e| e.eq_ignore_ascii_case("md"))
    };
    let holders = Some(path).filter(is_markdown).into_iter();
    let holders = holders.flat_map(|file| file.ancestors().skip(1).take(2));
    if let Some(source) = [path].into_iter().chain(holders).find_map(source_at) {
        return vec![source];
    }
    let nobody = User {
        home: None,
        var: |_| None,
    };
    find(&[path], &nobody)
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
            .filter_map(|name| file::child(folder, name))
    }

    fn names(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        self.names.iter().any(|own| name.eq_ignore_ascii_case(own))
    }

    /// A damaged file still counts by its name, so that the damage is reported. Anybody's file can
    /// be called `projects.json`, though.
    fn is_at(&self, path: &Path) -> bool {
        Probe::of(path).is_some_and(|probe| {
            (self.recognises)(&probe)
                || (path.is_file() && self.names(path) && self.name != lists::FORMAT.name)
        })
    }
}
