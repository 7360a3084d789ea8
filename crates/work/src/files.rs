//! What has become of the files of a piece of work.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use crumbtrail_core::git::{Git, Start, Status};
use crumbtrail_core::{Project, disk};
use crumbtrail_model::brief::{Size, Stashed};
use crumbtrail_model::checkpoint::SavedFile;
use crumbtrail_model::text;
use jiff::Timestamp;

/// A larger file is known by its size alone.
const MAX_HASHED_BYTES: u64 = 4 * 1024 * 1024;

/// What a checkpoint stores of a file. Line ends do not count: they differ between clones.
pub fn file_hash(project: &Project, relative: &str) -> Option<String> {
    let path = project.file(relative)?;
    let hash = match fs::metadata(&path) {
        Err(_) => return Some(SavedFile::DELETED.to_owned()),
        Ok(other) if !other.is_file() => return None,
        Ok(large) if large.len() > MAX_HASHED_BYTES => text::digest(large.len().to_string()),
        Ok(_) => {
            let mut bytes = fs::read(path).ok()?;
            bytes.retain(|&byte| byte != b'\r');
            text::digest(bytes)
        }
    };
    Some(hash[..10].to_owned())
}

/// How far `paths` are from HEAD. A file that git does not know yet counts with all its lines.
pub fn size_of(git: Git, root: &Path, status: &Status, paths: &[String]) -> Option<Size> {
    let tracked = match status.head {
        Some(_) => git.changed_lines()?,
        None => Default::default(),
    };
    let of_new_file = |path: &String| {
        let content = disk::read_bounded(&root.join(path)).unwrap_or_default();
        let is_text = memchr::memchr(0, &content).is_none();
        let added = content.split_inclusive(|&byte| byte == b'\n').count() * usize::from(is_text);
        Size { added, removed: 0 }
    };
    // The lines of a file in a submodule would take that repository's own diff.
    if paths.iter().any(|path| is_nested(root, path)) {
        return None;
    }
    let sizes = (paths.iter()).map(|path| {
        tracked
            .get(path)
            .copied()
            .unwrap_or_else(|| of_new_file(path))
    });
    Some(sizes.fold(Size::default(), |sum, size| Size {
        added: sum.added + size.added,
        removed: sum.removed + size.removed,
    }))
}

/// The stashes from after `since` that hold the changes to some of `paths`.
pub fn stashes_of(project: &Project, paths: &[String], since: Timestamp) -> Vec<Stashed> {
    let Some(((worktree, git), status)) = project
        .worktree
        .as_ref()
        .zip(project.git())
        .zip(project.status())
    else {
        return Vec::new();
    };
    let mut clean: Vec<_> = paths
        .iter()
        .filter(|path| !status.is_changed(path))
        .collect();
    let mut found = Vec::new();
    for stash in worktree.stashes() {
        if clean.is_empty() || stash.at.as_second() < since.as_second() {
            break;
        }
        let held = git.stashed_files(&stash.sha).unwrap_or_default();
        let files: Vec<_> = clean
            .extract_if(.., |path| held.contains(path))
            .cloned()
            .collect();
        // `git stash apply` leaves the stash behind when its changes are committed.
        let is_pending = |path: &String| {
            git.content_at("HEAD", path) == git.content_at(&format!("{}^", stash.sha), path)
                || git.last_commit_time(path) < Some(stash.at)
        };
        if files.first().is_some_and(is_pending) {
            found.push(Stashed {
                name: stash.name,
                files,
            });
        }
    }
    found
}

/// When an uncommitted file was last written.
pub fn last_written(root: &Path, status: &Status) -> Option<Timestamp> {
    const MAX_FILES: usize = 500;
    let files = status.changed.iter().take(MAX_FILES);
    let files = files.filter_map(|path| fs::symlink_metadata(root.join(path)).ok());
    files
        .filter(fs::Metadata::is_file)
        .map(|file| disk::modified(&file))
        .max()
}

/// Those of `paths` of whose changes git shows no trace after `since`: they are neither changed
/// nor committed. They were discarded, or are ignored, or were made in another clone.
pub fn without_trace(git: Git, status: &Status, paths: &[String], since: Start) -> Vec<String> {
    let mut clean = paths.to_vec();
    // What a repository inside this one has committed is out of git's sight here.
    clean.retain(|path| !status.is_changed(path) && !is_nested(git.root(), path));
    if clean.is_empty() {
        return clean;
    }
    let Some(committed) = git.committed_since(since, &clean) else {
        return Vec::new();
    };
    let committed: HashSet<_> = committed.into_iter().collect();
    clean.retain(|path| !committed.contains(path));
    clean
}

/// Whether a file is in a submodule, or in another repository below `root`.
fn is_nested(root: &Path, path: &str) -> bool {
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders.any(|folder| root.join(folder).join(".git").exists())
}
