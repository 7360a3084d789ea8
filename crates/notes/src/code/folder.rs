//! Where a folder has been moved to. It has no fingerprint, so git says which files it had.

use std::collections::{HashMap, HashSet};

use crumbtrail_core::Project;
use crumbtrail_core::git::Git;

use super::search::Tree;

const MAX_RENAMES: usize = 5;

/// Where the folder `old` is now, after one rename or several.
pub fn renamed_folder(project: &Project, tree: &Tree, old: &str) -> Option<String> {
    let (git, mut folder) = (project.git()?, old.to_owned());
    for _ in 0..MAX_RENAMES {
        folder = if git.files_at("HEAD", &folder)?.is_empty() {
            let commit = git.removals(&folder)?.into_iter().next()?.commit;
            let changed = git.files_of(&[&commit])?;
            successor(
                git,
                &format!("{commit}^"),
                &folder,
                changed.iter().map(String::as_str),
            )?
        } else {
            successor(git, "HEAD", &folder, tree.paths())?
        };
        if project.root.join(&folder).is_dir() {
            return Some(folder);
        }
    }
    None
}

/// The folder among `paths` that is new since `commit`, and holds at least half of the files that
/// `old` had there. None if two do equally well.
fn successor<'p>(
    git: Git,
    commit: &str,
    old: &str,
    paths: impl Iterator<Item = &'p str>,
) -> Option<String> {
    let files = git.files_at(commit, old)?;
    let names: HashSet<_> = files
        .iter()
        .filter_map(|file| file.strip_prefix(old))
        .collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for path in paths {
        for (slash, _) in path
            .match_indices('/')
            .filter(|&(at, _)| names.contains(&path[at..]))
        {
            *counts.entry(&path[..slash]).or_default() += 1;
        }
    }
    let mut ranked: Vec<_> = counts
        .into_iter()
        .filter(|&(_, count)| count * 2 >= names.len())
        .collect();
    ranked.sort_by_key(|&(folder, count)| (std::cmp::Reverse(count), folder));
    // Many folders have a `mod.rs` or an `index.ts`.
    let is_new =
        |(folder, _): &(&str, usize)| git.files_at(commit, folder).is_some_and(|it| it.is_empty());
    let mut new = ranked.into_iter().take(20).filter(is_new);
    let (best, count) = new.next()?;
    new.next()
        .is_none_or(|(_, second)| second < count)
        .then(|| best.to_owned())
}
