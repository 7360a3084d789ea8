//! All of the user's projects.

use std::cmp::Reverse;
use std::fs;
use std::path::PathBuf;

use crumbtrail_core::Store;
use crumbtrail_core::git::Worktree;
use crumbtrail_core::registry::Registration;
use crumbtrail_core::{Env, Error, MARKER, Project, Result, SHELF};

use crate::needs::NeedKind;
use crate::overview::{ProjectStatus, WorkStatus, overview};

const SCAN_DEPTH: usize = 8;

/// Every known project, or those with `status`; the most recently worked on first. One with any
/// blocked goal counts as `blocked`, whatever its latest work is.
pub fn list_projects(env: &Env, status: Option<&str>) -> Result<Vec<ProjectStatus>> {
    let wanted = status.map(|typed| {
        let known = ProjectStatus::STATUSES
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(typed.trim()));
        known.ok_or_else(|| {
            Error::Invalid(format!(
                "`{typed}` is not one of: {}",
                ProjectStatus::STATUSES.join(", ")
            ))
        })
    });
    let wanted = wanted.transpose()?;
    let describe = |(data, registration): (PathBuf, Registration)| {
        let unread = |status| ProjectStatus {
            latest: WorkStatus {
                path: registration.path.clone(),
                status,
                ..WorkStatus::default()
            },
            ..ProjectStatus::default()
        };
        let status = match registration.open(env, &data) {
            Some(project) if project.is_off() => unread("off"),
            // One project that cannot be read must not hide the others.
            Some(project) => overview(&project).unwrap_or_else(|_| unread("missing")),
            None => unread("missing"),
        };
        ProjectStatus {
            name: registration.name,
            ..status
        }
    };
    let has = |project: &ProjectStatus, wanted| {
        let is_blocked = || project.needs.iter().any(|it| it.kind == NeedKind::Blocked);
        project.latest.status == wanted || (wanted == "blocked" && is_blocked())
    };
    let all = Registration::all(env).into_iter().map(describe);
    let mut projects: Vec<_> = all
        .filter(|project| wanted.is_none_or(|wanted| has(project, wanted)))
        .collect();
    projects.sort_by_cached_key(|it| (Reverse(it.latest.updated), it.latest.path.clone()));
    Ok(projects)
}

/// Finds the projects below `roots` that have records or have moved, and returns how many there are.
pub fn scan_for_projects(env: &Env, roots: &[PathBuf]) -> Result<usize> {
    let mut found = 0;
    for root in roots {
        fs::read_dir(root).map_err(Error::io("scan", root))?;
        let mut walk = ignore::WalkBuilder::new(root);
        let walk = walk
            .standard_filters(false)
            .hidden(true)
            .max_depth(Some(SCAN_DEPTH));
        let folders = walk.filter_entry(|entry| {
            let is_built = ["node_modules", "target", "vendor", "dist"]
                .iter()
                .any(|name| entry.file_name() == *name);
            entry.file_type().is_some_and(|kind| kind.is_dir()) && !is_built
        });
        for folder in folders.build().flatten() {
            let is_marked =
                Worktree::at(folder.path()).is_some_and(|tree| tree.common.join(MARKER).exists());
            if is_marked || folder.path().join(SHELF).is_dir() {
                let project = Project::open_at(env, folder.path())?;
                found += usize::from(Store::open(&project)?.journal.writable);
            }
        }
    }
    Ok(found)
}
