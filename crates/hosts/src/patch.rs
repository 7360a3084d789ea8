//! The files that a patch in the `apply_patch` format touches.

use std::path::{Path, PathBuf};

const HEADERS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

/// Every path that `patch` names, once each.
pub(crate) fn paths(patch: &str) -> Vec<PathBuf> {
    let mut seen = std::collections::BTreeSet::new();
    patch
        .lines()
        .filter_map(|line| HEADERS.iter().find_map(|header| line.strip_prefix(header)))
        .map(str::trim)
        .filter(|path| !path.is_empty() && seen.insert(*path))
        .map(PathBuf::from)
        .collect()
}

/// The paths of a patch sent through the shell, as in `cd web && apply_patch <<'EOF'`.
pub(crate) fn paths_in_command(command: &str) -> Option<Vec<PathBuf>> {
    let (before, patch) = command.split_once("*** Begin Patch")?;
    let mut folder = PathBuf::new();
    for step in before.split(['&', ';', '\n']).map(str::trim) {
        if let Some(target) = step.strip_prefix("cd ") {
            folder.push(target.trim().trim_matches(['"', '\'']));
        } else if step.starts_with("apply_patch") || step.starts_with("applypatch") {
            return Some(within(&folder, paths(patch)));
        }
    }
    None
}

pub(crate) fn within(folder: &Path, paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().map(|path| folder.join(path)).collect()
}
