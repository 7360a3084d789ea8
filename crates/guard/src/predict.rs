//! Plays a command's calls of git against the files that must not be committed.
//!
//! Git itself says what each pathspec means, and is only asked if there is such a file.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use crumbtrail_core::git::{Git, GitError, Worktree};
use crumbtrail_core::{Finding, Store};
use crumbtrail_core::{Project, disk};
use crumbtrail_model::shell::{self, Analysis, GitAction, GitStep, Pathspec};

use crate::objection::{GUARDED, Judge};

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

/// Files that a command would commit and must not.
pub struct Prediction {
    pub findings: Vec<Finding>,
    /// Why it cannot be told whether the command would commit them.
    pub doubt: Option<String>,
}

/// The calls of git in one worktree, or why they are not known.
type Steps = Result<Vec<Step>, String>;

/// `command` starts in `folder`, and may commit in any repository.
pub fn predict_commit(
    project: &Project,
    folder: &Path,
    command: &str,
    analysis: &Analysis,
) -> Option<Prediction> {
    let may_commit = |step: &GitStep| {
        matches!(
            step.action,
            GitAction::Commit { .. } | GitAction::Other { .. }
        )
    };
    let mut by_worktree = BTreeMap::new();
    if analysis.git.iter().any(may_commit) {
        sort_steps(project, folder, &analysis.git, 0, &mut by_worktree);
    }
    if analysis.is_partial && command.contains("git") {
        let doubt = "the command is too long or too deeply nested to follow";
        by_worktree.insert(project.root.clone(), Err(doubt.to_owned()));
    }
    let commits = |(_, action): &Step| matches!(action, GitAction::Commit { .. });
    by_worktree
        .into_iter()
        .find_map(|(root, steps): (PathBuf, Steps)| {
            if steps.as_ref().is_ok_and(|steps| !steps.iter().any(commits)) {
                return None;
            }
            let there = Project::open(&project.env, &root)
                .ok()?
                .in_mode(project.mode);
            if there.is_off() {
                return None;
            }
            let judge = Judge::new(&there);
            let played =
                steps.and_then(|steps| play(&there, &judge, &steps).map_err(|it| it.to_string()));
            let (findings, doubt) = match played {
                Ok(findings) => (findings, None),
                Err(doubt) => (judge.all_written(), Some(doubt)),
            };
            (!findings.is_empty()).then_some(Prediction { findings, doubt })
        })
}

/// Files each step under its worktree, if that has records, and spells out aliases.
fn sort_steps(
    project: &Project,
    start: &Path,
    steps: &[GitStep],
    depth: usize,
    sorted: &mut BTreeMap<PathBuf, Steps>,
) {
    let (mut new_repositories, mut is_unknown_new) = (Vec::new(), false);
    for GitStep { folder, action } in steps {
        is_unknown_new |= folder.is_none() && *action == GitAction::Init;
        if folder.is_none() && is_unknown_new {
            continue;
        }
        // A folder that only the shell can know is nearly always the repository's top.
        let folder = (folder.as_ref()).map_or(project.root.clone(), |f| start.join(f));
        let folder = disk::resolve(&folder);
        let Some(Worktree { root, .. }) = folder.ancestors().find_map(Worktree::at) else {
            continue;
        };
        match action {
            GitAction::Init if folder != root => new_repositories.push(folder),
            _ if new_repositories.iter().any(|top| folder.starts_with(top)) => {}
            _ if !GUARDED.iter().any(|folder| root.join(folder).is_dir()) => {}
            GitAction::Other { name, rest } if depth < MAX_ALIASES => {
                let git = Git::new(&root).until(project.deadline());
                let alias = match git.alias(name) {
                    Ok(alias) if alias.is_empty() => continue,
                    Ok(alias) => alias,
                    Err(error) => {
                        sorted.insert(root, Err(error.to_string()));
                        continue;
                    }
                };
                let (start, command) = match alias.strip_prefix('!') {
                    Some(script) => (&root, format!("{script}{rest}")),
                    None => (&folder, format!("git {alias}{rest}")),
                };
                sort_steps(
                    project,
                    start,
                    &shell::analyze(&command).git,
                    depth + 1,
                    sorted,
                );
            }
            _ => {
                if let Ok(steps) = sorted.entry(root).or_insert(Ok(Vec::new())) {
                    steps.push((folder, action.clone()));
                }
            }
        }
    }
}

fn find_suspects(
    project: &Project,
    judge: &Judge,
    with_ignored: bool,
) -> Result<Vec<Suspect>, GitError> {
    let git = Git::new(&project.root).until(project.deadline());
    let mut suspects = Vec::new();
    for file in git.pending(&GUARDED, with_ignored)? {
        let written = judge.written(&file.path);
        let staged = judge.staged(git, &file, || written.clone())?;
        if staged.is_some() || written.is_some() {
            suspects.push(Suspect {
                staged,
                written,
                is_tracked: file.is_tracked,
                is_ignored: file.is_ignored,
                path: file.path,
            });
        }
    }
    Ok(suspects)
}

fn play(project: &Project, judge: &Judge, steps: &[Step]) -> Result<Vec<Finding>, GitError> {
    let forces = |(_, action): &Step| matches!(action, GitAction::Add { force: true, .. });
    let with_ignored = steps.iter().any(forces);
    let mut suspects = find_suspects(project, judge, with_ignored)?;
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    for (folder, action) in steps {
        let named =
            |paths, if_unknown| names_file(project, folder, paths, with_ignored, if_unknown);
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
                let taken = |file: &Suspect| {
                    if file.is_tracked && is_named(file) {
                        file.written.clone()
                    } else {
                        if *staged { file.staged.clone() } else { None }
                    }
                };
                let findings: Vec<_> = suspects.iter().filter_map(taken).collect();
                if !findings.is_empty() {
                    return Ok(findings);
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
                let moved = files_of_family(project, typed).unwrap_or_default();
                suspects
                    .iter_mut()
                    .filter(|file| moved.contains(&file.path))
                    .for_each(|file| file.written = None);
            }
            GitAction::Init | GitAction::Other { .. } => {}
        }
    }
    Ok(Vec::new())
}

fn files_of_family(project: &Project, typed: &str) -> Option<Vec<String>> {
    let store = Store::open(project).ok()?;
    let family = store.family(&store.target(typed).ok()??.record);
    Some(
        family
            .iter()
            .map(|record| project.display(&record.place))
            .collect(),
    )
}

/// Tells whether `paths` name a file. `if_unknown` is the answer where that cannot be known.
fn names_file(
    project: &Project,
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
        let git = Git::new(folder).until(project.deadline());
        if spelled.is_empty() {
            Some(HashSet::new())
        } else {
            git.matching(&spelled.concat(), with_ignored)
        }
    });
    move |file| (files.as_ref()).map_or(if_unknown, |files| files.contains(&file.path))
}
