//! What git and the file system know about a source's files.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_core::git::Git;
use crumbtrail_core::{Project, disk};
use jiff::Timestamp;

/// Those of `files` that were never meant for the repository: git ignores them, or a link leads
/// from the project to their source.
pub fn kept_out_of_git(
    project: &Project,
    source: &Path,
    files: &HashSet<PathBuf>,
) -> HashSet<PathBuf> {
    if source.starts_with(&project.root) && !disk::resolve(source).starts_with(&project.root) {
        return files.clone();
    }
    let ignored_at = |path: &Path| {
        let (folder, name) = (path.parent()?, path.file_name()?);
        let ignored = Git::new(folder).ignored(&name.to_string_lossy())?;
        Some(Vec::from_iter(ignored.iter().map(|path| folder.join(path))))
    };
    let beside = files.iter().filter(|file| !file.starts_with(source));
    let paths = beside.map(PathBuf::as_path).chain([source]);
    paths.filter_map(ignored_at).flatten().collect()
}

/// When the last of a source's `files` changed. A checkout gives every file the present time, so
/// for files that are as they were committed, the commit's time counts.
pub fn last_written(project: &Project, source: &Path, files: &HashSet<PathBuf>) -> Timestamp {
    let times = files.iter().filter_map(|file| fs::metadata(file).ok());
    let modified = times.map(|metadata| disk::modified(&metadata)).max();
    let committed = || {
        let (status, source) = (project.status()?, project.relative(source)?);
        let mut files = files.iter().filter_map(|file| project.relative(file));
        if files.any(|file| status.is_changed(&file)) {
            return None;
        }
        project.git()?.last_commit_time(&source)
    };
    let written = modified.unwrap_or_default().min(project.now());
    committed().map_or(written, |committed| committed.min(written))
}
