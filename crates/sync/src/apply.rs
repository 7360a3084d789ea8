//! Brings another machine's uncommitted changes into the work tree: all of them, or none.

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_core::git::Git;
use crumbtrail_core::{Error, Project, Result, disk};
use crumbtrail_model::team::descent;
use crumbtrail_model::{Doc, merge, text};
use crumbtrail_work::Waiting;

use crate::index::{ABSENT, ChangedFile, Snapshot};
use crate::round::Round;
use crate::snapshot::{add_version, committed_content, file_at, file_key, read, record_at};

/// A file in which a snapshot has something that this worktree has not had.
struct News<'s> {
    path: &'s str,
    theirs: &'s ChangedFile,
    /// `None` if it cannot be written here.
    file: Option<PathBuf>,
    ours: Option<Vec<u8>>,
    /// The contents that it has had here, ending with the present one.
    versions: Vec<String>,
}

impl Round<'_> {
    /// Reports what the other machines' snapshots hold for this worktree, or with `apply` takes it in.
    pub(crate) fn look_at_snapshots(&mut self, project: &Project, apply: bool) -> Result {
        let own = format!("{}/", self.state.machine);
        let mut others: Vec<_> = self
            .index
            .snapshots
            .clone()
            .into_iter()
            .filter(|(name, _)| !name.starts_with(&own))
            .collect();
        others.sort_by_key(|(_, snapshot)| snapshot.at);
        self.state
            .applied
            .retain(|name, _| self.index.snapshots.contains_key(name));
        let mut obstacles = Vec::new();
        for (name, snapshot) in &others {
            let digest = text::digest(serde_json::json!(snapshot.files).to_string());
            if self.state.applied.get(name) == Some(&digest) {
                continue;
            }
            let news = self.news_in(project, snapshot)?;
            let obstacle = match out_of_place(project, snapshot) {
                _ if news.is_empty() => None,
                None if apply => self.apply(project, snapshot, &news)?.map(|it| (true, it)),
                obstacle => Some((false, obstacle.unwrap_or_default())),
            };
            let Some(obstacle) = obstacle else {
                self.state.applied.insert(name.clone(), digest);
                continue;
            };
            obstacles.push(obstacle);
            let files = news.iter().map(|it| it.path.to_owned()).collect();
            self.report.waiting.push(Waiting {
                branch: snapshot.branch.clone(),
                at: snapshot.at,
                files,
            });
        }
        // Another branch's changes are no obstacle to those that could be applied.
        obstacles.retain(|(is_clash, _)| apply && (*is_clash || self.report.applied.is_empty()));
        self.report.obstacle = obstacles.into_iter().max().map(|(_, why)| why);
        Ok(())
    }

    fn news_in<'s>(&mut self, project: &Project, snapshot: &'s Snapshot) -> Result<Vec<News<'s>>> {
        let mut news = Vec::new();
        for (path, theirs) in &snapshot.files {
            let file = file_at(project, path);
            let ours = file.as_deref().map(read).transpose()?.flatten();
            let mut versions = self
                .state
                .versions
                .get(&file_key(project, path))
                .cloned()
                .unwrap_or_default();
            add_version(&mut versions, &self.name_of(ours.as_deref()));
            if file.is_none() || descent(&versions, &theirs.versions).is_none_or(Ordering::is_lt) {
                news.push(News {
                    path,
                    theirs,
                    file,
                    ours,
                    versions,
                });
            }
        }
        Ok(news)
    }

    fn name_of(&self, content: Option<&[u8]>) -> String {
        content.map_or(ABSENT.to_owned(), |bytes| self.objects.key.name(bytes))
    }

    /// Returns why nothing was changed, if so.
    fn apply(
        &mut self,
        project: &Project,
        snapshot: &Snapshot,
        all: &[News],
    ) -> Result<Option<String>> {
        let (mut writes, mut clashes) = (Vec::new(), Vec::new());
        for news in all {
            match (&news.file, self.merged(project, snapshot, news)?) {
                (Some(file), Some(content)) if !is_below_a_file(file) => {
                    writes.push((news, file, content))
                }
                _ => clashes.push(news.path),
            }
        }
        if !clashes.is_empty() {
            return Ok(Some(format!(
                "these files were changed on both machines and cannot be merged: {}. Stash or undo your changes to them, and try again",
                clashes.join(", ")
            )));
        }
        for (news, file, content) in writes {
            if content != news.ours {
                write(file, content.as_deref(), news.theirs.is_executable)
                    .map_err(Error::io("write", file))?;
                self.report.applied.push(news.path.to_owned());
            }
            let mut versions = news.versions.clone();
            add_version(&mut versions, news.theirs.content());
            add_version(&mut versions, &self.name_of(content.as_deref()));
            self.state
                .versions
                .insert(file_key(project, news.path), versions);
        }
        self.report.received.files = self.report.applied.len();
        Ok(None)
    }

    /// What the file is to hold, where the inner `None` removes it. `None` for a clash.
    fn merged(
        &self,
        project: &Project,
        snapshot: &Snapshot,
        news: &News,
    ) -> Result<Option<Option<Vec<u8>>>> {
        let (ours, seen) = (&news.ours, &news.theirs.versions);
        let theirs = match news.theirs.content() {
            ABSENT => None,
            name => Some(self.objects.require(name)?),
        };
        let our_name = self.name_of(ours.as_deref());
        let committed = committed_content(project, snapshot, news.path);
        // The other machine went on from what is here, or nothing here has changed.
        if (our_name != ABSENT && seen.contains(&our_name)) || *ours == committed {
            return Ok(Some(theirs));
        }
        let shared = news.versions.iter().rfind(|it| seen.contains(it));
        let base = shared
            .map(|name| self.objects.get(name))
            .transpose()?
            .flatten()
            .or(committed);
        let (Some(ours), Some(theirs)) = (ours, &theirs) else {
            return Ok(None);
        };
        let base = base.unwrap_or_default();
        let merged = if record_at(news.path).is_some() {
            let [base, ours, theirs] = [&base, ours, theirs].map(|bytes| Doc::from_bytes(bytes));
            merge::merge(&base, &ours, &theirs, project.now()).map(|doc| doc.to_bytes())
        } else {
            merge_lines(project, [ours, &base, theirs])
                .map_err(Error::io("write", &project.data))?
        };
        Ok(merged.map(Some))
    }
}

/// Why the snapshot does not belong in this worktree as it is.
fn out_of_place(project: &Project, snapshot: &Snapshot) -> Option<String> {
    let here = project.status().and_then(|status| status.head.as_ref());
    let has_commit = |head: &&String| {
        project
            .git()
            .is_some_and(|git| git.distance(head).is_some_and(|(lacks, _)| lacks == 0))
    };
    let branch = snapshot.branch.as_deref().unwrap_or("a detached HEAD");
    if snapshot.branch != project.branch {
        Some(format!(
            "the changes were made on {branch}; switch to that first"
        ))
    } else if here == snapshot.head.as_ref() {
        None
    } else {
        let head = snapshot.head.as_ref().filter(|head| !has_commit(head))?;
        Some(format!(
            "the changes build on the commit {head:.10}, which is not here; push {branch} there and pull it here first"
        ))
    }
}

fn is_below_a_file(file: &Path) -> bool {
    file.ancestors().skip(1).any(Path::is_file)
}

/// As git merges ours, the base and theirs. `None` for a conflict, and for binary files.
fn merge_lines(project: &Project, contents: [&Vec<u8>; 3]) -> std::io::Result<Option<Vec<u8>>> {
    let (folder, names) = (
        tempfile::tempdir_in(&project.data)?,
        ["ours", "base", "theirs"],
    );
    for (name, content) in names.iter().zip(contents) {
        fs::write(folder.path().join(name), content)?;
    }
    let arguments = [&["merge-file", "-p", "-q"], &names[..]].concat();
    Ok(Git::new(folder.path()).call(&arguments, &[]).ok())
}

fn write(file: &Path, content: Option<&[u8]>, is_executable: bool) -> std::io::Result<()> {
    let Some(content) = content else {
        return disk::remove_if_present(file);
    };
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    disk::Replace::default().write(file, content)?;
    #[cfg(unix)]
    if is_executable {
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(file)?.permissions().mode();
        fs::set_permissions(file, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
    }
    #[cfg(not(unix))]
    let _ = is_executable;
    Ok(())
}
