//! Where a folder has been moved to. It has no fingerprint, so git says which files it had.

use std::collections::{HashMap, HashSet};

use crumbtrail_core::Project;

use super::search::Tree;

/// The new folder that holds at least half of the files that were in `old`, if just one does best.
pub fn renamed_folder(project: &Project, tree: &Tree, old: &str) -> Option<String> {
    let git = project.git()?;
    let mut commit = "HEAD".to_owned();
    let mut files = git.files_at(&commit, old)?;
    if files.is_empty() {
        commit = format!("{}^", git.removals(old)?.first()?.commit);
        files = git.files_at(&commit, old)?;
    }
    let names: HashSet<_> = files
        .iter()
        .filter_map(|file| file.strip_prefix(old))
        .collect();
    let mut votes: HashMap<&str, usize> = HashMap::new();
    for path in tree.paths() {
        for (slash, _) in path
            .match_indices('/')
            .filter(|&(at, _)| names.contains(&path[at..]))
        {
            *votes.entry(&path[..slash]).or_default() += 1;
        }
    }
    let mut ranked: Vec<_> = votes
        .into_iter()
        .filter(|&(_, count)| count * 2 >= names.len())
        .collect();
    ranked.sort_by_key(|&(folder, count)| (std::cmp::Reverse(count), folder));
    // Many folders have a `mod.rs` or an `index.ts`. Only one that was not there before counts.
    let is_new = |(folder, _): &(&str, usize)| {
        git.files_at(&commit, folder)
            .is_some_and(|it| it.is_empty())
    };
    let mut new = ranked.into_iter().take(20).filter(is_new);
    let (best, count) = new.next()?;
    new.next()
        .is_none_or(|(_, second)| second < count)
        .then(|| best.to_owned())
}
