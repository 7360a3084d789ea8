//! The project's files, as places that code may have moved to.
//!
//! One pass serves any number of anchors, which `git grep` could not do without a process for each,
//! and it works alike without git.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use aho_corasick::AhoCorasick;
use crumbtrail_anchor::Anchor;
use crumbtrail_core::stamp::Stamp;
use crumbtrail_core::{Project, SHELF};
use crumbtrail_model::text;
use rayon::prelude::*;

use super::location::MAX_FILE;

/// How long a command looks through the project before it does without.
const TIMEOUT: Duration = Duration::from_secs(20);
const FILES_FOR_A_THREAD: usize = 128;

pub struct Tree<'p> {
    project: &'p Project,
    deadline: Instant,
    /// Paths and lengths.
    files: Vec<(String, u64)>,
    /// Changes whenever a file does.
    pub state: String,
}

/// The regular files below a folder that git would not ignore, in the order of their names.
/// Links are not followed, and other repositories not entered.
pub fn walk_files(project: &Project, folder: &str) -> impl Iterator<Item = (String, fs::Metadata)> {
    let is_own = |entry: &ignore::DirEntry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_special = [".git", SHELF, "node_modules"].map(|name| entry.file_name() == name);
        !(is_special.contains(&true) || is_folder && entry.path().join(".git").exists())
    };
    let walk = ignore::WalkBuilder::new(project.root.join(folder))
        .hidden(false)
        .ignore(false)
        .git_global(false)
        .require_git(project.worktree.is_some())
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_own)
        .build();
    walk.flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        let path = entry.path().strip_prefix(&project.root).ok()?.to_str()?;
        Some((path.replace(std::path::MAIN_SEPARATOR, "/"), metadata))
    })
}

impl<'p> Tree<'p> {
    /// `None`, here and below, if time ran out. A search of some files could end at a look-alike.
    pub fn list(project: &'p Project, deadline: Option<Instant>) -> Option<Self> {
        let deadline = deadline.unwrap_or_else(|| Instant::now() + TIMEOUT);
        let (mut files, mut stamps) = (Vec::new(), String::new());
        for (path, metadata) in walk_files(project, "") {
            in_time(deadline)?;
            if metadata.len() <= MAX_FILE {
                stamps.extend([&path, &Stamp::of(&metadata).digest(), "\n"]);
                files.push((path, metadata.len()));
            }
        }
        Some(Self {
            state: text::digest(stamps),
            project,
            deadline,
            files,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(path, _)| path.as_str())
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.iter().any(|(own, _)| own == path)
    }

    /// For each anchor, the files that may hold its code.
    pub fn suspects<'s>(&'s self, anchors: &[&Anchor]) -> Option<Vec<BTreeSet<&'s str>>> {
        let (mut owners, mut needles) = (Vec::new(), Vec::new());
        for (nth, anchor) in anchors.iter().enumerate() {
            needles.extend(anchor.needles());
            owners.resize(needles.len(), nth);
        }
        let of_same_length = |anchor: &&Anchor| {
            let files = self.files.iter();
            let fitting = files.filter(|(_, length)| Some(*length) == anchor.binary_length());
            fitting.map(|(path, _)| path.as_str()).collect()
        };
        let mut suspects: Vec<BTreeSet<_>> = anchors.iter().map(of_same_length).collect();
        if needles.is_empty() {
            return Some(suspects);
        }
        let searcher = AhoCorasick::new(needles).ok()?;
        let (root, deadline) = (&self.project.root, self.deadline);
        let search = |files: &'s [(String, u64)]| {
            let (mut hits, mut bytes) = (BTreeSet::new(), Vec::new());
            for (path, _) in files {
                in_time(deadline)?;
                read_into(&root.join(path), &mut bytes);
                let found = searcher.find_overlapping_iter(&bytes);
                hits.extend(found.map(|hit| (owners[hit.pattern()], path.as_str())));
            }
            Some(hits)
        };
        let chunks = self.files.par_chunks(FILES_FOR_A_THREAD);
        let hits: Option<Vec<_>> = chunks.map(search).collect();
        for (owner, path) in hits?.into_iter().flatten() {
            suspects[owner].insert(path);
        }
        Some(suspects)
    }

    /// Hands `judge` the paths and contents of `suspects`, but for the code's `own` file.
    pub fn offer<T>(
        &self,
        suspects: &BTreeSet<&str>,
        own: &str,
        judge: impl FnOnce(&mut dyn Iterator<Item = (&str, Vec<u8>)>) -> T,
    ) -> Option<T> {
        let others = suspects
            .iter()
            .filter(|&&path| path != own && !is_backup(path));
        let read = |path| in_time(self.deadline).map(|()| (path, self.read(path)));
        let verdict = judge(&mut others.copied().map_while(read));
        in_time(self.deadline).map(|()| verdict)
    }

    fn read(&self, path: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        read_into(&self.project.root.join(path), &mut bytes);
        bytes
    }
}

/// A file that cannot be read counts as empty.
fn read_into(path: &Path, bytes: &mut Vec<u8>) {
    bytes.clear();
    let _ = File::open(path).and_then(|file| file.take(MAX_FILE).read_to_end(bytes));
}

/// What `sed -i`, editors, `patch` and merge tools leave behind holds the old code, and is no new
/// home for it.
fn is_backup(path: &str) -> bool {
    let endings = [
        ".bak", ".backup", ".old", ".orig", ".rej", ".swp", ".tmp", "~", "-e",
    ];
    endings.iter().any(|ending| path.ends_with(ending))
}

pub fn in_time(deadline: Instant) -> Option<()> {
    (Instant::now() < deadline).then_some(())
}
