//! The files that the next commit could add or change.

use std::collections::HashSet;

use super::answer::GitError;
use super::query::Git;

#[derive(Debug)]
pub struct Pending {
    /// From the top of the work tree.
    pub path: String,
    /// The index has content that HEAD lacks.
    pub is_staged: bool,
    /// The work tree differs from the index.
    pub is_dirty: bool,
    pub is_tracked: bool,
    pub is_ignored: bool,
}

impl Git<'_> {
    pub fn pending(self, folders: &[&str], with_ignored: bool) -> Result<Vec<Pending>, GitError> {
        let ignored = if with_ignored {
            "--ignored=traditional"
        } else {
            "--ignored=no"
        };
        let options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all"];
        let output =
            self.try_run(&[&["status", ignored], &options[..], &["--"], folders].concat())?;
        let pending = output.split('\0').filter_map(|line| {
            let (&[index, work_tree, _], path) = line.as_bytes().split_first_chunk()?;
            Some(Pending {
                path: String::from_utf8_lossy(path).into_owned(),
                is_staged: !b" D?!".contains(&index),
                is_dirty: work_tree != b' ',
                is_tracked: !b"?!".contains(&index),
                is_ignored: index == b'!',
            })
        });
        Ok(pending.collect())
    }

    /// The files that git takes `pathspecs` to mean, named from the top of the work tree.
    pub fn matching(self, pathspecs: &[String], with_ignored: bool) -> Option<HashSet<String>> {
        let mut arguments = vec!["--no-literal-pathspecs", "ls-files", "-z", "--full-name"];
        arguments.extend(["--cached", "--others"]);
        arguments.extend((!with_ignored).then_some("--exclude-standard"));
        arguments.push("--");
        arguments.extend(pathspecs.iter().map(String::as_str));
        let output = self.run(&arguments)?;
        Some(output.split('\0').map(str::to_owned).collect())
    }
}
