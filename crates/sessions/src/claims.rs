//! Claims. The store's lock covers all worktrees, so of many sessions that race, one wins.

use crumbtrail_core::{Claim, Record, Row, Store, Visit, titled};
use crumbtrail_core::{Error, Result};
use crumbtrail_model::brief::Holder;
use crumbtrail_model::text;

use crate::catch_up::catch_up_with;
use crate::recorded::{RecordedSession, is_recent};
use crate::trail_file::{own_trail, trail_of};

/// The live session that claims `goal` at least as firmly as `claim`.
pub fn claimant(store: &Store, goal: &str, claim: Claim) -> Option<Holder> {
    let mut rows = store
        .sessions
        .on(goal)
        .filter(|(_, row)| row.claim >= claim);
    rows.find_map(|(session, row)| if_live(store, session, row))
}

/// The other live session that holds `goal`.
pub fn other_holder(store: &Store, goal: &str) -> Option<Holder> {
    let holder = claimant(store, goal, Claim::Held)?;
    (holder.session != store.project.session.id).then_some(holder)
}

fn if_live(store: &Store, session: &str, row: &Row) -> Option<Holder> {
    let now = store.project.now();
    let heartbeat = trail_of(store.project, session).modified();
    let signs = heartbeat
        .into_iter()
        .chain((!row.is_ahead).then_some(row.active));
    let active = signs.filter(|&sign| is_recent(sign, now)).max()?;
    let is_live = catch_up_with(store.project, session).is_none_or(|recorded| {
        let last_hook = recorded.entries.iter().rfind(|entry| entry.key.is_some());
        let acted_after_end = recorded.state.ended && last_hook.is_some_and(|e| e.at < row.active);
        recorded.is_live(now) || acted_after_end
    });
    is_live.then(|| Holder {
        session: session.to_owned(),
        name: row.name.clone(),
        active,
    })
}

pub fn refuse_if_claimed(store: &Store, goal: &Record) -> Result {
    match other_holder(store, goal.id()) {
        Some(holder) => Err(Error::Claimed {
            id: goal.id().to_owned(),
            title: goal.summary.title.clone(),
            holder: holder.name,
            active: text::ago(holder.active, store.project.now()),
        }),
        None => Ok(()),
    }
}

/// The claim that comes with working on a goal without asking for it.
pub fn implied_claim(store: &Store, goal: &str) -> Claim {
    let session = &store.project.session;
    let own = store
        .sessions
        .get(&session.id)
        .filter(|row| row.goal.as_deref() == Some(goal));
    if session.is_terminal() {
        own.map_or(Claim::None, |row| row.claim)
            .max(Claim::Yielding)
    } else {
        Claim::Held
    }
}

/// Makes `goal` the acting session's. With a claim, everyone else loses theirs, and a live
/// holder will be told.
pub fn take_goal(store: &mut Store, goal: &Record, claim: Claim) {
    let project = store.project;
    let (session, now) = (&project.session, project.now());
    let recorded = if session.host.is_none() {
        RecordedSession::read(&own_trail(project))
    } else {
        None
    };
    let name = recorded
        .as_ref()
        .map_or(session.name(), |recorded| recorded.name())
        .to_owned();
    if claim != Claim::None {
        if let Some(loser) = other_holder(store, goal.id()) {
            let (title, reference) = (titled(&goal.summary.title), goal.reference());
            store.sessions.row_mut(&loser.session).notice = Some(format!(
                "{name} has taken over {title} ({reference}). Leave it to them unless the user says otherwise."
            ));
        }
        release_all(store, goal.id());
    }
    let row = store.sessions.row_mut(&session.id);
    if row
        .goal
        .as_ref()
        .is_some_and(|earlier| earlier != goal.id())
    {
        row.covered = row.covered.max(row.active);
    }
    (row.name, row.goal) = (name, Some(goal.id().to_owned()));
    (row.claim, row.active, row.is_ahead) = (claim, now, false);
    store.sessions.visit(Visit {
        goal: goal.id().to_owned(),
        branch: project.branch.clone(),
        worktree: project.worktree_id.clone(),
        at: now,
    });
    own_trail(project).beat(now);
}

pub fn release_all(store: &mut Store, goal: &str) {
    let claiming = store
        .sessions
        .on(goal)
        .filter(|(_, row)| row.claim != Claim::None);
    let sessions: Vec<String> = claiming.map(|(session, _)| session.clone()).collect();
    for session in sessions {
        store.sessions.row_mut(&session).claim = Claim::None;
    }
}

/// What the acting session has yet to be told. It is gone once the store commits.
pub fn take_notice(store: &mut Store) -> Option<String> {
    let session = &store.project.session.id;
    store.sessions.get(session)?.notice.as_ref()?;
    store.sessions.row_mut(session).notice.take()
}
