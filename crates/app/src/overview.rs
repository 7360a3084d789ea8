//! How a project stands in all its worktrees: the one answer that `projects` and the dashboard give.
//!
//! Each worktree is asked what its brief would be about.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use crumbtrail_core::{Project, Record, Result, Store};
use crumbtrail_model::brief::Focus;
use crumbtrail_model::{Kind, Ref, Status};
use crumbtrail_sessions::RecordedSession;
use crumbtrail_work::{
    Choice, LatestGoal, MERGED, Selector, focus_of, latest_goals, main_request, other_work,
};
use jiff::Timestamp;
use serde::Serialize;

use crate::needs::{self, Need, short};
use crate::watch::{all_checkouts, current_checkout};

#[derive(Clone, Debug, Default, Serialize)]
pub struct ProjectStatus {
    pub name: String,
    /// The latest open work on any branch, with the project's own folder and all its live agents.
    #[serde(flatten)]
    pub latest: WorkStatus,
    pub open_goals: usize,
    /// Each worktree that has work or a live agent, and later work on a branch that has no worktree.
    pub worktrees: Vec<WorkStatus>,
    /// The most urgent first.
    pub needs: Vec<Need>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct WorkStatus {
    pub path: PathBuf,
    /// One of [`ProjectStatus::STATUSES`].
    pub status: &'static str,
    pub work: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    pub branch: Option<String>,
    pub next: Option<String>,
    pub blockers: Vec<String>,
    /// The agents that are live there now.
    pub working: Vec<String>,
    pub updated: Option<Timestamp>,
    /// Whether `reference` is a goal's, and not a session's.
    #[serde(skip)]
    pub is_goal: bool,
    /// As [`Checkout::key`](crate::watch::Checkout::key).
    #[serde(skip)]
    pub worktree: Option<String>,
}

impl ProjectStatus {
    /// That of its latest goal; or `idle` without any, `off`, or `missing` if its folder is gone.
    pub const STATUSES: [&str; 11] = [
        "planned", "active", "paused", "blocked", "done", "deployed", "dropped", "archived",
        "idle", "off", "missing",
    ];
}

impl WorkStatus {
    fn idle(project: &Project) -> Self {
        Self {
            path: project.root.clone(),
            worktree: current_checkout(project).key,
            branch: project.branch.clone(),
            status: "idle",
            ..Self::default()
        }
    }

    fn of_goal(project: &Project, focus: &Focus, updated: Timestamp) -> Self {
        Self {
            status: focus.goal.status.word(),
            work: Some(short(&focus.goal.title)),
            reference: Some(focus.goal.reference.clone()),
            next: focus.next_action().map(short),
            blockers: focus.blockers().map(|it| short(it)).collect(),
            updated: Some(updated),
            is_goal: true,
            ..Self::idle(project)
        }
    }

    fn of_session(project: &Project, session: Ref, title: Option<&str>, at: Timestamp) -> Self {
        Self {
            status: Status::Active.word(),
            work: title.map(short),
            reference: Some(session),
            updated: Some(at),
            ..Self::idle(project)
        }
    }

    /// Work that has begun comes before what is only planned.
    fn recency(&self) -> impl Ord + use<> {
        let has_work = self.reference.is_some();
        (
            has_work,
            self.status != Status::Planned.word(),
            self.updated,
        )
    }
}

/// What one worktree knows.
struct Look {
    branch: Option<String>,
    /// What its brief is about.
    offered: WorkStatus,
    /// Whether that was worked on in this very worktree. Any worktree is offered a planned goal.
    is_own: bool,
    /// The latest other work that has begun, if no other worktree has it.
    other: Option<WorkStatus>,
    goals: Vec<(LatestGoal, Option<Need>)>,
    needs: Vec<Need>,
}

/// A worktree that cannot be read is left out, unless it is the one that `project` was opened in.
pub fn overview(project: &Project) -> Result<ProjectStatus> {
    let others = all_checkouts(project).into_iter();
    let others = others
        .filter(|it| it.root != project.root)
        .filter_map(|it| {
            let there = Project::open_at(&project.env, &it.root).ok()?;
            (there.data == project.data && !there.is_off()).then(|| there.in_mode(project.mode))
        });
    let mut looks = vec![look_at(project, true)?];
    looks.extend(others.filter_map(|there| look_at(&there, false).ok()));
    let worktrees = rows_of(&looks);
    let newest = worktrees.iter().max_by_key(|row| row.recency());
    let newest = newest.filter(|row| row.reference.is_some());
    let goals = looks.iter().flat_map(|look| &look.goals);
    let open = goals.map(|(it, _)| &it.focus.goal);
    let open = open.filter(|goal| goal.status.is_open());
    Ok(ProjectStatus {
        name: project.name(),
        latest: WorkStatus {
            path: project.root.clone(),
            working: (worktrees.iter().flat_map(|row| row.working.clone())).collect(),
            ..newest.unwrap_or(&looks[0].offered).clone()
        },
        open_goals: open.map(|it| it.id()).collect::<HashSet<_>>().len(),
        needs: needs_of(&looks),
        worktrees,
    })
}

/// A goal as it was last changed on any branch.
pub fn latest_state(project: &Project, id: &str) -> Result<Option<LatestGoal>> {
    Ok(latest_goals(&Store::open(project)?, |goal| goal.id() == id).pop())
}

fn rows_of(looks: &[Look]) -> Vec<WorkStatus> {
    let mut rows: Vec<WorkStatus> = Vec::new();
    for look in looks {
        let row = &look.offered;
        let is_same = |other: &WorkStatus| other.reference == row.reference;
        let has_moved_on = look.goals.iter().any(|(latest, _)| {
            latest.is_elsewhere
                && row.reference.as_ref() == Some(&latest.focus.goal.reference)
                && looks.iter().any(|other| other.branch == latest.branch)
        });
        let is_anothers = !look.is_own
            && (rows.iter().any(is_same)
                || looks.iter().any(|it| it.is_own && is_same(&it.offered)));
        if !row.working.is_empty() || (row.reference.is_some() && !has_moved_on && !is_anothers) {
            rows.push(row.clone());
        }
    }
    let is_news = |other: &WorkStatus| {
        (rows.iter()).all(|row| row.reference != other.reference && row.recency() < other.recency())
    };
    let other = looks[0].other.clone().filter(is_news);
    rows.extend(other);
    rows
}

fn needs_of(looks: &[Look]) -> Vec<Need> {
    let mut needs: Vec<Need> = Vec::new();
    for look in looks {
        for need in look.goals.iter().filter_map(|(_, need)| need.as_ref()) {
            // The worktree of the branch where it was blocked knows best.
            let knows_better = |other: &Look| {
                let mut goals = other.goals.iter().map(|(it, _)| &it.focus.goal.reference);
                other.branch == need.branch
                    && other.branch != look.branch
                    && goals.any(|goal| *goal == need.reference)
            };
            let is_same = |it: &Need| it.reference == need.reference && it.reasons == need.reasons;
            if !looks.iter().any(knows_better) && !needs.iter().any(is_same) {
                needs.push(need.clone());
            }
        }
    }
    needs.extend(looks.iter().flat_map(|look| look.needs.clone()));
    needs.sort_by_key(|need| (need.kind, Reverse(need.at)));
    needs
}

fn look_at(project: &Project, is_first: bool) -> Result<Look> {
    let store = Store::open(project)?;
    let selector = Selector::catch_up(&store);
    let choice = selector.latest();
    let is_here = |worktree: &String| {
        let was_removed = || (project.worktree.as_ref()).is_some_and(|it| it.was_removed(worktree));
        *worktree == project.worktree_id || (is_first && !worktree.is_empty() && was_removed())
    };
    let sessions = selector.sessions.iter();
    let sessions: Vec<_> = sessions.filter(|it| is_here(&it.state.worktree)).collect();
    let mut offered = offered_work(&selector, &choice, &sessions)?;
    let live = sessions.iter().filter(|it| it.is_live(project.now()));
    offered.working = live.map(|session| session.name().to_owned()).collect();
    let mut visits = store.sessions.visits().iter();
    let is_visited = |goal: &Record| visits.any(|it| it.goal == goal.id() && is_here(&it.worktree));
    let goals = latest_goals(&store, Record::is_open);
    let other = is_first.then(|| latest_other(&selector, &choice, &goals));
    let with_need = |goal: LatestGoal| {
        let need = needs::of_goal(project, &goal);
        (goal, need)
    };
    Ok(Look {
        branch: project.branch.clone(),
        is_own: sessions.iter().any(|it| choice.has(it)) || choice.goal.is_some_and(is_visited),
        other: other.flatten(),
        goals: goals.into_iter().map(with_need).collect(),
        needs: needs::of_sessions(&selector, &choice, &sessions),
        offered,
    })
}

fn offered_work(
    selector: &Selector,
    choice: &Choice,
    sessions: &[&RecordedSession],
) -> Result<WorkStatus> {
    let (store, project) = (selector.store, selector.store.project);
    let worked = choice.trails.iter().map(|(it, _)| it.heartbeat).max();
    if let Some(goal) = choice.goal {
        let focus = focus_of(store, goal, &choice.checkpoints)?;
        let saved = choice.checkpoints.first().map(|saved| saved.at());
        let updated = goal.modified.max(saved.max(worked).unwrap_or_default());
        return Ok(WorkStatus::of_goal(project, &focus, updated));
    }
    if let Some(((last, _), worked)) = choice.last_worker().zip(worked) {
        let (session, title) = (Ref::to(&last.id), main_request(&choice.work()));
        return Ok(WorkStatus::of_session(
            project,
            session,
            title.as_deref(),
            worked,
        ));
    }
    let goals = store.records(Kind::Goal).iter();
    let last_goal = goals.max_by_key(|goal| goal.modified);
    let heard = sessions.first().map(|session| session.heartbeat);
    Ok(WorkStatus {
        status: (last_goal.and_then(|goal| goal.summary.status)).map_or("idle", Status::word),
        updated: last_goal.map(|goal| goal.modified).max(heard),
        ..WorkStatus::idle(project)
    })
}

/// The first line of the brief's other open work, among those that no other worktree has.
fn latest_other(selector: &Selector, choice: &Choice, goals: &[LatestGoal]) -> Option<WorkStatus> {
    let project = selector.store.project;
    let other = other_work(selector, choice).into_iter().find(|other| {
        other.worktree.is_none()
            && ![Status::Planned.word(), MERGED].contains(&other.state.as_str())
    })?;
    let mut goals = goals.iter();
    let row = match goals.find(|it| it.focus.goal.reference == other.reference) {
        Some(goal) if goal.focus.goal.status.is_open() => {
            WorkStatus::of_goal(project, &goal.focus, other.at)
        }
        Some(_) => return None,
        None => WorkStatus::of_session(project, other.reference, Some(&other.title), other.at),
    };
    Some(WorkStatus {
        branch: other.branch,
        ..row
    })
}
