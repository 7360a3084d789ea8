//! Takes the snapshot of each worktree's uncommitted changes.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crumbtrail_core::git::Worktree;
use crumbtrail_core::{Error, Place, Project, Result, SHELF, Shelf, Store};
use crumbtrail_model::text;

use crate::index::{ABSENT, ChangedFile, Snapshot};
use crate::round::Round;

/// Hosted remotes refuse files not much larger.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_FILES: usize = 10_000;
const MAX_VERSIONS: usize = 50;

/// The file that `path` names. `None` unless that is an ordinary one of this work tree: not outside
/// it, not git's, not in a submodule, and not reached through a link.
pub fn file_at(project: &Project, path: &str) -> Option<PathBuf> {
    let mut file = project.root.clone();
    for part in path.split('/') {
        let name = part.trim_end_matches(['.', ' ']).replace(
            |c| ('\u{200c}'..='\u{206f}').contains(&c) || c == '\u{feff}',
            "",
        );
        let is_gits = [".git", "git~1"]
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it));
        let is_plain = Path::new(part)
            .components()
            .eq([Component::Normal(part.as_ref())])
            && !(cfg!(windows) && part.contains(':'));
        if is_gits || !is_plain || (file != project.root && Worktree::at(&file).is_some()) {
            return None;
        }
        file.push(part);
        if file.is_symlink() {
            return None;
        }
    }
    let is_fit = |it: fs::Metadata| it.is_file() && it.len() <= MAX_FILE_BYTES;
    fs::metadata(&file).map_or(true, is_fit).then_some(file)
}

/// `None` if there is no such file.
pub fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(file) {
        Err(error)
            if [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory].contains(&error.kind()) =>
        {
            Ok(None)
        }
        read => read.map(Some).map_err(Error::io("read", file)),
    }
}

/// The shared record at `path`, if it is one.
pub fn record_at(path: &str) -> Option<Place> {
    Place::parse(Shelf::Shared, path.strip_prefix(SHELF)?.strip_prefix('/')?)
}

/// What [`State::versions`](crate::state::State::versions) knows a file by.
pub fn file_key(project: &Project, path: &str) -> String {
    text::digest(format!("{}\n{path}", project.worktree_id))
}

/// The file as it is in the commit that the snapshot builds on.
pub fn committed_content(project: &Project, snapshot: &Snapshot, path: &str) -> Option<Vec<u8>> {
    let name = format!("{}:{path}", snapshot.head.as_ref()?);
    project
        .git()?
        .call(&["cat-file", "--filters", &name], &[])
        .ok()
}

pub fn add_version(versions: &mut Vec<String>, name: &str) {
    if versions.last().is_none_or(|last| last != name) {
        versions.push(name.to_owned());
    }
    versions.drain(..versions.len().saturating_sub(MAX_VERSIONS));
}

impl Round<'_> {
    pub(crate) fn take_snapshots(&mut self, here: &Project) -> Result {
        let prefix = format!("{}/", self.state.machine);
        let (old, others): (BTreeMap<_, _>, _) = std::mem::take(&mut self.index.snapshots)
            .into_iter()
            .partition(|(it, _)| it.starts_with(&prefix));
        self.index.snapshots = others;
        let mut at_home = HashSet::new();
        for worktree in here.worktree.iter().flat_map(Worktree::all) {
            let project = Project::open_at(&here.env, &worktree.root)?;
            let name = format!("{prefix}{}", project.worktree_id);
            let mut new = self.snapshot_of(&project, &mut at_home)?;
            let before = old.get(&name);
            let is_new = |(path, file): &(&String, &ChangedFile)| {
                // What was applied here came from another machine, and is no news to it.
                let others = self.index.snapshots.values();
                let mut theirs = others.filter_map(|it| it.files.get(*path));
                before.and_then(|it| it.files.get(*path)) != Some(file)
                    && theirs.all(|it| it.content() != file.content())
            };
            self.report.sent.files += new.files.iter().filter(is_new).count();
            if let Some(before) = before.filter(|it| it.files == new.files) {
                new.at = before.at;
            }
            self.index
                .snapshots
                .extend((!new.files.is_empty()).then_some((name, new)));
        }
        let forgotten = &self.index.forgotten;
        let must_go = |path: &str| {
            record_at(path).is_some_and(|it| {
                at_home.contains(it.id()) || forgotten.contains(&text::digest(it.id()))
            })
        };
        let were_sent = old
            .values()
            .chain(self.index.snapshots.values())
            .flat_map(|it| it.files.iter());
        self.must_erase |= were_sent
            .into_iter()
            .any(|(path, file)| must_go(path) && file.content() != ABSENT);
        for snapshot in self.index.snapshots.values_mut() {
            snapshot
                .files
                .retain(|path, file| !must_go(path) || file.content() == ABSENT);
        }
        Ok(())
    }

    /// Adds to `at_home` the ids of the worktree's sensitive records.
    fn snapshot_of(
        &mut self,
        project: &Project,
        at_home: &mut HashSet<String>,
    ) -> Result<Snapshot> {
        let mut snapshot = Snapshot {
            at: project.now(),
            branch: project.branch.clone(),
            head: None,
            files: BTreeMap::new(),
        };
        let (Some(git), Some(status)) = (project.git(), project.try_status()) else {
            return Ok(snapshot);
        };
        let status = status.as_ref().map_err(Clone::clone)?;
        snapshot.head.clone_from(&status.head);
        let mut paths = status.changed.clone();
        if project.shared_shelf().exists() {
            paths.extend(git.pending(&[SHELF], false)?.into_iter().map(|it| it.path));
            let store = Store::open(project)?;
            let sensitive = store.sensitive();
            at_home.extend(
                store
                    .all_records()
                    .filter(|it| sensitive.covers(it))
                    .map(|it| it.id().to_owned()),
            );
        }
        if paths.len() > MAX_FILES {
            let root = project.root.display();
            return Err(Error::Refused(format!(
                "{root} has over {MAX_FILES} uncommitted files; ignore or commit some"
            )));
        }
        for path in paths {
            if record_at(&path).is_some_and(|it| at_home.contains(it.id())) {
                self.report.kept_at_home += 1;
                continue;
            }
            let Some(file) = file_at(project, &path) else {
                self.report.left_out.push(path);
                continue;
            };
            let content = read(&file)?
                .map(|bytes| self.objects.add(&bytes))
                .transpose()?;
            let versions = self
                .state
                .versions
                .entry(file_key(project, &path))
                .or_default();
            let content = content.as_deref().unwrap_or(ABSENT);
            // With what it was changed from, going back to that later counts as a step forward.
            if versions.last().is_none_or(|last| last != content) {
                let committed = committed_content(project, &snapshot, &path);
                let committed =
                    committed.map_or(ABSENT.to_owned(), |it| self.objects.key.name(&it));
                if !versions.contains(&committed) {
                    add_version(versions, &committed);
                }
            }
            add_version(versions, content);
            let file = ChangedFile {
                versions: versions.clone(),
                is_executable: is_executable(&file),
            };
            snapshot.files.insert(path, file);
        }
        Ok(snapshot)
    }
}

#[cfg(unix)]
fn is_executable(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(file).is_ok_and(|it| it.permissions().mode() & 0o100 != 0)
}

#[cfg(not(unix))]
fn is_executable(_: &Path) -> bool {
    false
}

#[test]
fn no_path_leads_out_of_the_work_tree_or_into_git() {
    let (data, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let project =
        Project::open_at(&crumbtrail_core::Env::in_folder(data.path()), root.path()).unwrap();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(data.path(), root.path().join("link")).unwrap();
        assert_eq!(file_at(&project, "link/x"), None);
    }
    for path in [
        "../x",
        "a/../../x",
        "/etc/passwd",
        "",
        "a//b",
        "./a",
        ".git/hooks/pre-commit",
        "a/.GIT/config",
        ".git./x",
    ] {
        assert_eq!(file_at(&project, path), None, "{path}");
    }
    assert_eq!(
        file_at(&project, "new/.gitignore"),
        Some(project.root.join("new/.gitignore"))
    );
}
