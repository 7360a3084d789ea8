//! What a change has done, as the difference between a commit and the work tree.

use std::collections::BTreeSet;

use super::answer::GitError;
use super::query::Git;

impl Git<'_> {
    /// The commit at which HEAD's history left `base`; in a clone too shallow to tell, `base` itself.
    pub fn fork_point(self, base: &str) -> Result<String, GitError> {
        let name = format!("{base}^{{commit}}");
        let commit = self.try_run(&["rev-parse", "--verify", "--end-of-options", &name])?;
        let fork = self.run(&["merge-base", commit.trim(), "HEAD"]);
        Ok(fork.unwrap_or(commit).trim().to_owned())
    }

    /// The files that differ from `commit`, untracked ones too, with both names of a renamed one.
    pub fn files_changed_since(self, commit: &str) -> Result<BTreeSet<String>, GitError> {
        let tracked = self.try_run(&["diff", "--name-only", "--no-renames", "-z", commit, "--"])?;
        let untracked = self.try_run(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let paths = tracked.split('\0').chain(untracked.split('\0'));
        Ok(paths
            .filter(|path| !path.is_empty())
            .map(str::to_owned)
            .collect())
    }

    /// The newest `limit` commits that changed a file.
    pub fn commits_of(self, path: &str, limit: usize) -> Option<Vec<String>> {
        let output = self.run(&["rev-list", &format!("-{limit}"), "HEAD", "--", path])?;
        Some(output.lines().map(str::to_owned).collect())
    }

    /// Whether two commits have the same content at the first hundred of `paths`.
    pub fn are_same(self, one: &str, other: &str, paths: &[String]) -> bool {
        let paths = paths.iter().take(100).map(String::as_str);
        let arguments: Vec<_> = ["diff-tree", "-r", one, other, "--"]
            .into_iter()
            .chain(paths)
            .collect();
        self.run(&arguments)
            .is_some_and(|changes| changes.is_empty())
    }

    /// The files that a commit has at or below `path`.
    pub fn files_at(self, commit: &str, path: &str) -> Option<Vec<String>> {
        let output = self.run(&["ls-tree", "-r", "-z", "--name-only", commit, "--", path])?;
        Some(output.split_terminator('\0').map(str::to_owned).collect())
    }

    /// An empty `commit` stands for the index.
    pub fn content_at(self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.try_content_at(commit, path).ok()
    }

    /// How a file differs from HEAD. `None` for a folder, and for a new file that is very large.
    pub fn diff_of(self, path: &str) -> Option<String> {
        let options = [
            "diff",
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
            "HEAD",
            "--",
            path,
        ];
        if let Some(diff) = self.run(&options).filter(|diff| !diff.is_empty()) {
            return Some(diff);
        }
        let file = self.root.join(path);
        let bytes = (!file.is_symlink()).then(|| crate::disk::read_bounded(&file).ok())??;
        let lines: String = match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => {
                text.lines().map(|line| format!("+{line}\n")).collect()
            }
            _ => "(binary)\n".to_owned(),
        };
        let count = lines.lines().count();
        Some(format!(
            "--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{count} @@\n{lines}"
        ))
    }

    pub fn try_content_at(self, commit: &str, path: &str) -> Result<Vec<u8>, GitError> {
        self.ask(&["cat-file", "blob", &format!("{commit}:{path}")], &[])?
            .wait()
    }
}
