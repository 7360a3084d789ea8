//! What differs from HEAD. Git can be asked early, and work while this process does.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use super::answer::{Answer, GitError};
use super::query::Git;
use crate::shelf::SHELF;

#[derive(Debug, Default)]
pub struct Status {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// Files that differ from HEAD, untracked ones and those in submodules too, outside the shared shelf.
    pub changed: BTreeSet<String>,
    pub deleted: BTreeSet<String>,
}

impl Status {
    pub fn changed_among(&self, paths: &[String]) -> Vec<String> {
        paths
            .iter()
            .filter(|path| self.is_changed(path))
            .cloned()
            .collect()
    }

    /// Git lists an untracked repository as one folder, with a slash.
    pub fn is_changed(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
        self.changed.contains(path) || folders.any(|folder| self.changed.contains(folder))
    }
}

/// The answer that will make a [`Status`].
#[derive(Debug)]
pub struct AskedStatus {
    answer: Result<Answer, GitError>,
    root: PathBuf,
    deadline: Instant,
}

impl AskedStatus {
    pub fn of(git: Git) -> Self {
        let status = [
            "--no-literal-pathspecs",
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "-uall",
            "--",
            ".",
            &format!(":(exclude){SHELF}"),
        ];
        Self {
            answer: git.ask(&status, &[]),
            root: git.root.to_owned(),
            deadline: git.deadline,
        }
    }

    pub fn wait(self) -> Result<Status, GitError> {
        let output = self.answer?.wait()?;
        let output = String::from_utf8_lossy(&output);
        let mut status = Status::default();
        for line in output.split('\0') {
            if let Some(head) = line.strip_prefix("# branch.oid ") {
                status.head = (head != "(initial)").then(|| head.to_owned());
            }
            let fields_before_path = match line.as_bytes().first() {
                Some(b'1') => 8,
                Some(b'u') => 10,
                Some(b'?') => 1,
                _ => continue,
            };
            let Some(path) = line.splitn(fields_before_path + 1, ' ').last() else {
                continue;
            };
            if line.starts_with('1') && line.get(2..4).is_some_and(|state| state.contains('D')) {
                status.deleted.insert(path.to_owned());
            }
            // `S`, then whether a submodule's commit, tracked files and untracked files differ.
            let submodule = line
                .split(' ')
                .nth(2)
                .filter(|it| line.starts_with('1') && it.starts_with('S'));
            let is_dirty = submodule.is_some_and(|state| !state.ends_with(".."));
            if is_dirty {
                let root = self.root.join(path);
                let inner = Self::of(Git::new(&root).until(Some(self.deadline))).wait()?;
                status
                    .changed
                    .extend(inner.changed.iter().map(|file| format!("{path}/{file}")));
                status
                    .deleted
                    .extend(inner.deleted.iter().map(|file| format!("{path}/{file}")));
            }
            if !is_dirty || submodule.is_some_and(|state| state.starts_with("SC")) {
                status.changed.insert(path.to_owned());
            }
        }
        Ok(status)
    }
}

#[test]
fn the_status_has_every_change_outside_the_shared_shelf() {
    let folder = tempfile::tempdir().unwrap();
    let (root, git) = (folder.path(), Git::new(folder.path()));
    let write = |path: &str, text: &str| {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), text).unwrap();
    };
    git.run(&["init"]).unwrap();
    for path in ["kept", "edited", "deleted", ".crumbs/old.md"] {
        write(path, "old");
    }
    write(".gitignore", "ignored\n");
    git.run(&["add", "."]).unwrap();
    let author = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
    git.run(&[&author[..], &["commit", "--no-gpg-sign", "-m", "a"]].concat())
        .unwrap();
    let new = [
        "edited",
        "ignored",
        "a b/é",
        "sub/.crumbs/x",
        ".crumbs/old.md",
        ".crumbs/new.md",
    ];
    new.iter().for_each(|path| write(path, "newer"));
    std::fs::remove_file(root.join("deleted")).unwrap();
    git.run(&["init", "nested"]).unwrap();

    let status = AskedStatus::of(git).wait().unwrap();
    let changed = ["a b/é", "deleted", "edited", "nested/", "sub/.crumbs/x"];
    assert_eq!(Vec::from_iter(status.changed), changed);
    assert_eq!(Vec::from_iter(status.deleted), ["deleted"]);
    assert!(status.head.is_some());
}
