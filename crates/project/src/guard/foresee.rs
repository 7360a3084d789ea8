//! Plays a command's calls of git against the files that must not be committed.
//!
//! Git itself says what each pathspec means, and is only asked if there is such a file.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use crumbtrail_model::shell::{self, GitAction, GitStep, Pathspec};

use super::GUARDED;
use crate::git::{Git, Worktree};
use crate::ops::Finding;
use crate::store::Store;
use crate::{Project, disk};

/// Aliases may name each other, and themselves.
const MAX_ALIASES: usize = 4;

/// A call of git, and the folder it runs in.
type Step = (PathBuf, GitAction);

/// A file that must not be committed, in one of its versions at least.
struct Suspect {
    path: String,
    staged: Option<Finding>,
    written: Option<Finding>,
    is_tracked: bool,
    is_ignored: bool,
}

impl Project {
    /// What `steps`, started in `folder`, would commit and must not, in any repository.
    pub(crate) fn foresee(&self, folder: &Path, steps: &[GitStep]) -> Vec<Finding> {
        let may_commit = |step: &GitStep| {
            matches!(
                step.action,
                GitAction::Commit { .. } | GitAction::Other { .. }
            )
        };
        if !steps.iter().any(may_commit) {
            return Vec::new();
        }
        let mut by_worktree = BTreeMap::new();
        self.sort_steps(folder, steps, 0, &mut by_worktree);
        let commits = |(_, action): &Step| matches!(action, GitAction::Commit { .. });
        by_worktree.retain(|_, steps: &mut Vec<Step>| steps.iter().any(commits));
        let findings = by_worktree.iter().filter_map(|(root, steps)| {
            let mut project = Project::open(&self.env, root).ok()?;
            project.deadline = self.deadline;
            (!project.is_off()).then(|| project.play(steps))?
        });
        findings.flatten().collect()
    }

    /// Files each step under its worktree, if that has records, and spells out aliases.
    fn sort_steps(
        &self,
        start: &Path,
        steps: &[GitStep],
        depth: usize,
        sorted: &mut BTreeMap<PathBuf, Vec<Step>>,
    ) {
        let (mut new_repositories, mut is_unknown_new) = (Vec::new(), false);
        for GitStep { folder, action } in steps {
            is_unknown_new |= folder.is_none() && *action == GitAction::Init;
            if folder.is_none() && is_unknown_new {
                continue;
            }
            // A folder that only the shell can know is nearly always the repository's top.
            let folder = (folder.as_ref()).map_or(self.root.clone(), |f| start.join(f));
            let folder = disk::resolve(&folder);
            let Some(Worktree { root, .. }) = folder.ancestors().find_map(Worktree::at) else {
                continue;
            };
            match action {
                GitAction::Init if folder != root => new_repositories.push(folder),
                _ if new_repositories.iter().any(|top| folder.starts_with(top)) => {}
                _ if !GUARDED.iter().any(|folder| root.join(folder).is_dir()) => {}
                GitAction::Other { name, rest } if depth < MAX_ALIASES => {
                    let git = Git::new(&root).until(self.deadline);
                    let Some(alias) = git.config(&format!("alias.{name}")) else {
                        continue;
                    };
                    let (start, command) = match alias.strip_prefix('!') {
                        Some(script) => (&root, format!("{script}{rest}")),
                        None => (&folder, format!("git {alias}{rest}")),
                    };
                    self.sort_steps(start, &shell::analyze(&command).git, depth + 1, sorted);
                }
                _ => (sorted.entry(root).or_default()).push((folder, action.clone())),
            }
        }
    }

    fn suspects(&self, with_ignored: bool) -> Option<Vec<Suspect>> {
        let git = self.git()?;
        let pending = git.pending(&GUARDED, with_ignored)?.into_iter();
        let suspects = pending.map(|file| {
            let written = self.written_objection(&file.path);
            Suspect {
                staged: self.staged_objection(git, &file, || written.clone()),
                written,
                is_tracked: file.is_tracked,
                is_ignored: file.is_ignored,
                path: file.path,
            }
        });
        let is_suspect = |file: &Suspect| file.staged.is_some() || file.written.is_some();
        Some(suspects.filter(is_suspect).collect())
    }

    fn play(&self, steps: &[Step]) -> Option<Vec<Finding>> {
        let forces = |(_, action): &Step| matches!(action, GitAction::Add { force: true, .. });
        let with_ignored = steps.iter().any(forces);
        let mut suspects = Some(self.suspects(with_ignored)?).filter(|all| !all.is_empty())?;
        for (folder, action) in steps {
            let named = |paths, if_unknown| self.named(folder, paths, with_ignored, if_unknown);
            match action {
                GitAction::Add {
                    paths,
                    tracked_only,
                    force,
                } => {
                    let is_named = named(paths, true);
                    for file in suspects.iter_mut().filter(|file| is_named(file)) {
                        if file.is_tracked || (!tracked_only && (*force || !file.is_ignored)) {
                            (file.staged, file.is_tracked) = (file.written.clone(), true);
                        }
                    }
                }
                GitAction::Unstage(paths) => {
                    let is_named = named(paths, false);
                    for file in suspects.iter_mut().filter(|file| is_named(file)) {
                        file.staged = None;
                    }
                }
                GitAction::Commit { paths, staged } => {
                    let is_named = named(paths, true);
                    let taken = |file: &Suspect| match file.is_tracked && is_named(file) {
                        true => file.written.clone(),
                        false => file.staged.clone().filter(|_| *staged),
                    };
                    let findings: Vec<_> = suspects.iter().filter_map(taken).collect();
                    if !findings.is_empty() {
                        return Some(findings);
                    }
                }
                GitAction::Delete(paths) => {
                    let is_named = named(paths, false);
                    suspects
                        .iter_mut()
                        .filter(|file| is_named(file))
                        .for_each(|file| file.written = None);
                }
                GitAction::Unshare(typed) => {
                    let moved = self.files_of_family(typed).unwrap_or_default();
                    suspects
                        .iter_mut()
                        .filter(|file| moved.contains(&file.path))
                        .for_each(|file| file.written = None);
                }
                GitAction::Init | GitAction::Other { .. } => {}
            }
        }
        None
    }

    fn files_of_family(&self, typed: &str) -> Option<Vec<String>> {
        let store = Store::read(self).ok()?;
        let family = store.family(&store.target(typed).ok()??.record);
        Some(
            family
                .iter()
                .map(|record| self.display(&record.place))
                .collect(),
        )
    }

    /// Tells whether `paths` name a file. `if_unknown` is the answer where that cannot be known.
    fn named(
        &self,
        folder: &Path,
        paths: &[Pathspec],
        with_ignored: bool,
        if_unknown: bool,
    ) -> impl Fn(&Suspect) -> bool + use<> {
        let spelled = paths.iter().map(|path| match path {
            Pathspec::Given(text) => Some(vec![text.clone()]),
            Pathspec::Glob(pattern) => Some(disk::expand(folder, pattern)),
            Pathspec::Everything => Some(GUARDED.map(|folder| format!(":/{folder}")).into()),
            Pathspec::Unknown => None,
        });
        let files = spelled.collect::<Option<Vec<_>>>().and_then(|spelled| {
            let git = Git::new(folder).until(self.deadline);
            match spelled.is_empty() {
                true => Some(HashSet::new()),
                false => git.matching(&spelled.concat(), with_ignored),
            }
        });
        move |file| (files.as_ref()).map_or(if_unknown, |files| files.contains(&file.path))
    }
}
