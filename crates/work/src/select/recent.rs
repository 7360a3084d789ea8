//! Which sessions are read in full. However busy the week was, a start reads only a few.

use std::collections::HashSet;

use crumbtrail_core::{Record, Store};
use crumbtrail_model::Kind;
use crumbtrail_model::trail::Entry;
use crumbtrail_sessions::{RecordedSession, TrailFile, catch_up_with, is_recent, trail_files};
use jiff::{SignedDuration, Timestamp};

/// Work that no checkpoint covers is offered for this long, and then gets a line.
pub const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
/// After so many later sessions that did some work, a session counts as old within its week too.
const LATEST_ANYWHERE: usize = 10;
/// Work elsewhere must not displace what was last done in this worktree, or on this branch.
const LATEST_HERE: usize = 3;
/// Bounds the cost of open goals that have had very many sessions.
const MAX_ENTRIES: usize = 20_000;

/// A project's sessions, newest first.
#[derive(Default)]
pub struct Sessions {
    pub read: Vec<RecordedSession>,
    /// With their heartbeats.
    pub unread: Vec<(TrailFile, Timestamp)>,
}

/// Reads the latest sessions and those that they were offered, the live ones, and those on an open goal.
pub fn read_recent(store: &Store) -> Sessions {
    let (project, now) = (store.project, store.project.now());
    let is_here = |entry: &Entry| {
        [
            entry.worktree == project.worktree_id,
            entry.branch == project.branch,
        ]
    };
    let (mut anywhere, mut here) = (0, [0; 2]);
    let (mut sessions, mut offered, mut entries) = (Sessions::default(), HashSet::new(), 0);
    for (trail, heartbeat) in trail_files(project) {
        let is_latest_here = || {
            let has_room = here.map(|count| count < LATEST_HERE);
            let fits = |last: Entry| {
                is_here(&last)
                    .into_iter()
                    .zip(has_room)
                    .any(|(is, room)| is && room)
            };
            has_room.contains(&true) && trail.last_entry().is_some_and(fits)
        };
        let is_in_week = now.duration_since(heartbeat) < WEEK;
        let is_latest = is_in_week
            && (anywhere < LATEST_ANYWHERE || is_recent(heartbeat, now) || is_latest_here());
        let goal = store
            .sessions
            .goal_of(&trail.id)
            .and_then(|id| store.find(Kind::Goal, id));
        let matters = is_latest
            || (is_in_week && offered.contains(&trail.id))
            || goal.is_some_and(Record::is_open);
        if !(matters && entries < MAX_ENTRIES) && trail.id != project.session.id {
            sessions.unread.push((trail, heartbeat));
            continue;
        }
        let Some(session) = catch_up_with(project, &trail.id) else {
            continue;
        };
        if is_latest || session.id == project.session.id {
            let offers = session.state.offers.iter();
            offered.extend(
                offers
                    .flat_map(|it| it.sessions.iter().chain(&it.mentioned))
                    .cloned(),
            );
            offered.extend(session.state.parent.clone());
        }
        if let Some(last) = session.entries.last()
            && !session.is_one_shot()
            && session.worked_after(Timestamp::MIN).is_some()
        {
            anywhere += 1;
            for (count, is_here) in here.iter_mut().zip(is_here(last)) {
                *count += usize::from(is_here);
            }
        }
        entries += session.entries.len();
        sessions.read.push(session);
    }
    sessions
}
