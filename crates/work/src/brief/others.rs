//! The open work that a brief is not about.

use crumbtrail_core::{Project, Record};
use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::OtherWork;
use crumbtrail_model::{Kind, Ref, Status};
use crumbtrail_sessions::{RecordedSession, trail_of, visitors};
use jiff::Timestamp;

use crate::select::{Choice, Selector};
use crate::topic::{main_request, telling_request};
use crate::worktrees::other_worktree;

/// The state of a goal that is still open, though its branch is merged.
pub const MERGED: &str = "merged";

/// Asking git costs time, and a brief has room for no more lines than these.
const MAX_MERGED: usize = 8;

/// A line for each open goal on each branch, and each piece of unsaved work; the latest first,
/// then the planned goals in the roadmap's order.
pub fn other_work(selector: &Selector, choice: &Choice) -> Vec<OtherWork> {
    let store = selector.store;
    let (far_goals, far_checkpoints) = (
        store.elsewhere(Kind::Goal),
        store.elsewhere(Kind::Checkpoint),
    );
    let near = store.records(Kind::Goal).iter().map(|goal| (goal, None));
    let far = far_goals
        .iter()
        .map(|far| (&far.record, far.branch.as_ref()));
    let mut goals: Vec<_> = near.chain(far).filter(|(goal, _)| goal.is_open()).collect();
    goals.sort_by(|a, b| a.0.order().total_cmp(&b.0.order()));
    let visits = store.sessions.visits().iter();
    let mut visits: Vec<_> = visits.collect();
    visits.sort_by_key(|visit| visit.at);
    let visits: std::collections::HashMap<_, _> =
        visits.into_iter().map(|v| (v.goal.as_str(), v)).collect();
    let (mut begun, mut planned) = (Vec::new(), Vec::new());
    for (goal, far_branch) in goals {
        let is_chosen = choice.goal.is_some_and(|chosen| chosen.id() == goal.id());
        let visited = visits
            .get(goal.id())
            .and_then(|visit| folder_of(selector, &visit.worktree));
        let line = |branch: Option<&String>, next: &str, at| OtherWork {
            worktree: visited.clone(),
            reference: goal.reference(),
            title: goal.summary.title.clone(),
            branch: branch.cloned(),
            state: goal.summary.status.map_or("", Status::word).to_owned(),
            next: next.to_owned(),
            at,
        };
        let near = selector
            .checkpoints
            .get(goal.id())
            .into_iter()
            .flatten()
            .copied();
        let far = far_checkpoints.iter().map(|far| &far.record);
        let far = far.filter(|far| far.summary.goal.as_deref() == Some(goal.id()));
        let newest = near.chain(far).filter(|saved: &&Record| {
            !is_chosen
                || choice
                    .checkpoints
                    .first()
                    .is_none_or(|shown| saved.at() > shown.at())
        });
        match (newest.max_by_key(|saved| saved.at()), visits.get(goal.id())) {
            (Some(saved), _) => {
                begun.push(line(
                    saved.summary.branch.as_ref(),
                    &saved.summary.line,
                    saved.at(),
                ));
            }
            _ if is_chosen => {}
            (None, Some(visit)) => {
                begun.push(line(visit.branch.as_ref(), &goal.summary.line, visit.at))
            }
            (None, None) => planned.push(line(far_branch, &goal.summary.line, goal.at())),
        }
    }
    let old = selector.old_unsaved();
    let earlier: Vec<_> = old
        .iter()
        .map(|session| offered_to(selector, session))
        .collect();
    let old = old.iter().zip(&earlier).map(|(session, earlier)| Choice {
        trails: (earlier
            .iter()
            .chain([session])
            .map(|session| (session, Timestamp::MIN)))
        .collect(),
        ..Choice::default()
    });
    for unsaved in selector.unsaved().into_iter().chain(old) {
        let Some((last, _)) = unsaved.last_worker().filter(|(last, _)| !choice.has(last)) else {
            continue;
        };
        let work = unsaved.work();
        if unsaved.is_one_shot() && work.changed_at.is_none() {
            continue;
        }
        let taken_up = || Some(selector.goal_taken_up(last)?.summary.title.clone());
        let title = telling_request(&work).or_else(taken_up).or(work
            .edited
            .last()
            .or(work.asked.first())
            .cloned());
        begun.push(OtherWork {
            reference: Ref::to(&last.id),
            title: title.unwrap_or_default(),
            branch: last.state.branch.clone(),
            worktree: folder_of(selector, &last.state.worktree),
            state: format!(
                "unsaved ({}, {})",
                last.name(),
                last.standing(store.project).words()
            ),
            next: String::new(),
            at: last.heartbeat,
        });
    }
    let visitors = visitors(store.project);
    begun.extend(
        visitors
            .iter()
            .filter_map(|(home, session)| visit(store.project, home, session)),
    );
    begun.sort_by_key(|other| std::cmp::Reverse(other.at));
    for other in begun.iter_mut().take(MAX_MERGED) {
        let goal = store.find(Kind::Goal, &other.reference.id);
        let is_other = |goal: &&Record| choice.goal.is_none_or(|chosen| chosen.id() != goal.id());
        if goal
            .filter(is_other)
            .is_some_and(|goal| selector.is_merged(goal))
        {
            other.state = MERGED.to_owned();
        }
    }
    begun.extend(planned);
    begun
}

/// The line for a session that began in `home`, while its edits here are uncommitted.
fn visit(project: &Project, home: &Project, session: &RecordedSession) -> Option<OtherWork> {
    let work = Work::of(&session.entries);
    let paths = work.edited.iter().chain(&work.edited_outside);
    let own: Vec<_> = paths
        .filter_map(|path| project.relative_resolved(&home.root.join(path)))
        .collect();
    let files = project.status()?.changed_among(&own);
    let (name, standing) = (session.name(), session.standing(home).words());
    let (last, folder) = (files.last()?, home.root.display());
    let more = if files.len() > 1 {
        format!(" and {} more", files.len() - 1)
    } else {
        String::new()
    };
    Some(OtherWork {
        reference: Ref::to(&session.id),
        title: main_request(&work).unwrap_or_default(),
        branch: None,
        worktree: None,
        state: format!(
            "uncommitted {last}{more} ({name}, {standing}); `crumbs -C \"{folder}\" resume` has its brief"
        ),
        next: String::new(),
        at: session.heartbeat,
    })
}

/// The folder of the worktree with this id, unless that is this one.
fn folder_of(selector: &Selector, worktree: &str) -> Option<String> {
    let other = other_worktree(selector.store.project, worktree)?;
    Some(other.root.display().to_string())
}

/// The sessions that an old one took over from. Its own first request may be just "continue".
fn offered_to(selector: &Selector, session: &RecordedSession) -> Vec<RecordedSession> {
    let offered = session
        .state
        .offers
        .iter()
        .flat_map(|offer| &offer.sessions);
    let earlier =
        offered.filter_map(|id| RecordedSession::read(&trail_of(selector.store.project, id)));
    earlier
        .filter(|other| selector.inherits(session, other))
        .collect()
}
