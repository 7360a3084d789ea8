//! What others have changed since a checkpoint.

use std::collections::BTreeSet;

use crumbtrail_core::Project;
use crumbtrail_core::git::{Start, is_record};
use crumbtrail_model::Checkpoint;
use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::Drift;
use crumbtrail_model::checkpoint::SavedFile;

use crate::files::{file_hash, without_trace};

const MAX_COMMITS: usize = 200;

/// The checkpoint's commit, if HEAD is another.
pub fn commit_left_behind<'c>(project: &Project, saved: &'c Checkpoint) -> Option<&'c str> {
    let head = project.status()?.head.as_ref()?;
    saved.commit.as_deref().filter(|commit| commit != head)
}

/// `file` is the checkpoint's own, and `work` what the brief shows as having happened since.
pub fn drift_since(project: &Project, saved: &Checkpoint, file: &str, work: &Work) -> Drift {
    // Without git, nothing tells another workspace's files from changed ones.
    if project.is_gone() || (project.worktree.is_none() && !project.worktree_id.is_empty()) {
        return Drift::default();
    }
    let differs =
        |file: &&SavedFile| file_hash(project, &file.path).is_some_and(|now| now != file.hash);
    let (changed, unchanged): (Vec<_>, Vec<_>) = saved.files.iter().partition(differs);
    let mut files: BTreeSet<&String> = changed.iter().map(|file| &file.path).collect();
    files.retain(|path| !work.edited.contains(path));
    let mut drift = Drift::default();
    let log = (commit_left_behind(project, saved))
        .zip(project.git())
        .and_then(|(commit, git)| match git.distance(commit)? {
            (0, ahead) => Some((git.commits_after(commit, MAX_COMMITS)?, ahead)),
            (behind, 0) => {
                drift.behind = behind;
                None
            }
            // Squashed or rebased: the commits cannot be compared, but the files can.
            _ => None,
        });
    let (log, ahead) = log.unwrap_or_default();
    let is_the_works =
        |path: &String| work.edited.contains(path) || saved.files.iter().any(|f| f.path == *path);
    let is_uncommitted = |path: &str| project.status().is_some_and(|s| s.changed.contains(path));
    let mut touched = BTreeSet::new();
    for commit in &log {
        let mut paths = commit.files.iter().filter(|path| !is_record(path));
        let is_progress = work.commits.iter().any(|own| commit.is(own))
            || commit.files.iter().any(|path| path == file)
            || paths
                .clone()
                .all(|path| unchanged.iter().any(|file| file.path == *path));
        if is_progress {
            // The commit does not account for what has changed after it.
            files.retain(|path| !commit.files.contains(path) || is_uncommitted(path));
            continue;
        }
        drift.commits += 1;
        drift.touching += usize::from(paths.any(is_the_works));
        touched.extend(commit.files.iter().filter(|path| is_the_works(path)));
    }
    if log.len() == MAX_COMMITS {
        drift.commits += ahead - MAX_COMMITS;
    }
    drift.files = files.union(&touched).map(|&path| path.clone()).collect();
    if let Some(((git, status), at)) = project.git().zip(project.status()).zip(saved.saved)
        && drift.behind == 0
    {
        drift.missing = without_trace(
            git,
            status,
            &drift.files,
            Start {
                at,
                commit: saved.commit.as_deref(),
            },
        );
        drift.missing.retain(|path| !touched.contains(path));
        drift.files.retain(|path| !drift.missing.contains(path));
    }
    drift
}
