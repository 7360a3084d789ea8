//! The files that commits have removed.

use super::query::Git;

#[derive(Clone, Debug)]
pub struct Removal {
    pub commit: String,
    /// From the folder git runs in.
    pub path: String,
}

impl Git<'_> {
    /// Each removal at or below `path` in the history of HEAD, newest first.
    pub fn removals(self, path: &str) -> Option<Vec<Removal>> {
        let options = "log --topo-order --diff-filter=D --no-renames --no-follow --no-show-signature --name-only --relative --format=/%h -z HEAD --";
        let log = self.run(&options.split(' ').chain([path]).collect::<Vec<_>>())?;
        let (mut removals, mut commit) = (Vec::new(), "");
        for field in log.split('\0').map(|field| field.trim_start_matches('\n')) {
            // No path starts with a slash.
            match field.strip_prefix('/') {
                Some(hash) => commit = hash,
                None if field.is_empty() => {}
                None => removals.push(Removal {
                    commit: commit.to_owned(),
                    path: field.to_owned(),
                }),
            }
        }
        Some(removals)
    }
}
