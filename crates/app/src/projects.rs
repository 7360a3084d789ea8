//! All of the user's projects.

use std::fs;
use std::path::PathBuf;

use crumbtrail_core::Store;
use crumbtrail_core::git::Worktree;
use crumbtrail_core::registry::Registration;
use crumbtrail_core::{Env, Error, MARKER, Project, Result, SHELF};
use crumbtrail_model::{Kind, Ref, Status};
use crumbtrail_model::{frame, text};
use crumbtrail_work::{MERGED, Selector, focus_of, other_work};
use jiff::Timestamp;
use serde::Serialize;

const SCAN_DEPTH: usize = 8;

#[derive(Clone, Debug, Default, Serialize)]
pub struct ProjectStatus {
    pub name: String,
    pub path: PathBuf,
    /// One of [`ProjectStatus::STATUSES`].
    pub status: &'static str,
    /// The latest open work, on any branch.
    pub work: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    pub branch: Option<String>,
    pub next: Option<String>,
    pub blockers: Vec<String>,
    pub open_goals: usize,
    /// The agents that are live there now.
    pub working: Vec<String>,
    pub updated: Option<Timestamp>,
}

impl ProjectStatus {
    /// That of its latest goal; or `idle` without any, `off`, or `missing` if its folder is gone.
    pub const STATUSES: [&str; 11] = [
        "planned", "active", "paused", "blocked", "done", "deployed", "dropped", "archived",
        "idle", "off", "missing",
    ];
}

pub fn describe_project(project: &Project, status: &mut ProjectStatus) -> Result {
    let store = Store::open(project)?;
    let selector = Selector::catch_up(&store);
    let choice = selector.latest();
    let goals = store.records(Kind::Goal);
    let last_goal = goals.iter().max_by_key(|goal| goal.modified);
    let live = selector
        .sessions
        .iter()
        .filter(|session| session.is_live(project.now()));
    status.working = live.map(|session| session.name().to_owned()).collect();
    status.open_goals = goals.iter().filter(|goal| goal.is_open()).count();
    status.status = last_goal
        .and_then(|goal| goal.summary.status)
        .map_or("idle", Status::word);
    status.updated = last_goal
        .map(|goal| goal.modified)
        .max(selector.sessions.first().map(|s| s.heartbeat));
    let worked = choice.trails.last().map(|(session, _)| session.heartbeat);
    let mut here = worked;
    if let Some(goal) = choice.goal {
        let focus = focus_of(&store, goal, &choice.checkpoints)?;
        let short = |stored: &str| text::clip(&frame::quote(stored), 200);
        status.next = focus.next_action().map(short);
        let saved = focus.checkpoint.unwrap_or_default();
        status.blockers = saved
            .blockers
            .iter()
            .map(|blocker| short(blocker))
            .collect();
        (status.work, status.reference) =
            (Some(goal.summary.title.clone()), Some(goal.reference()));
        status.status = focus.goal.status.word();
        here = (focus.goal.status != Status::Planned)
            .then(|| goal.modified.max(saved.saved.unwrap_or_default()))
            .max(worked);
    } else if let Some((last, _)) = choice.last_worker() {
        status.work =
            crumbtrail_work::main_request(&choice.work()).map(|ask| text::clip(&ask, 200));
        (status.status, status.reference) = (Status::Active.word(), Some(Ref::to(&last.id)));
    }
    status.branch.clone_from(&project.branch);
    let others = other_work(&selector, &choice)
        .into_iter()
        .filter(|other| ![Status::Planned.word(), MERGED].contains(&other.state.as_str()));
    if let Some(other) = others
        .max_by_key(|other| other.at)
        .filter(|other| Some(other.at) > here)
    {
        status.status = other.state.parse().unwrap_or(Status::Active).word();
        (status.work, status.reference, status.branch) =
            (Some(other.title), Some(other.reference), other.branch);
        (status.next, status.blockers) =
            (Some(other.next).filter(|next| !next.is_empty()), Vec::new());
        here = Some(other.at);
    }
    status.updated = here.or(status.updated);
    Ok(())
}

/// Every known project, or those with `status`; the most recently worked on first.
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
        let project = registration.open(env, &data);
        let mut status = ProjectStatus {
            name: registration.name,
            path: registration.path,
            status: "missing",
            ..ProjectStatus::default()
        };
        match project {
            Some(project) if project.is_off() => status.status = "off",
            // One project that cannot be read must not hide the others.
            Some(project) => drop(describe_project(&project, &mut status)),
            None => {}
        }
        status
    };
    let all = Registration::all(env).into_iter().map(describe);
    let mut projects: Vec<_> = all
        .filter(|p| wanted.is_none_or(|wanted| wanted == p.status))
        .collect();
    projects.sort_by(|a, b| b.updated.cmp(&a.updated).then_with(|| a.path.cmp(&b.path)));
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
