//! What git is told to leave out.

use super::query::Git;

impl Git<'_> {
    /// The files at or below `path` that are ignored and not tracked, from the folder git runs in.
    pub fn ignored(self, path: &str) -> Option<Vec<String>> {
        let listed = self.run(&[
            "ls-files",
            "--others",
            "--ignored",
            "--exclude-standard",
            "-z",
            "--",
            path,
        ])?;
        Some(listed.split_terminator('\0').map(str::to_owned).collect())
    }
}
