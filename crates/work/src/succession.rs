//! Which session went on with another's work.

use crumbtrail_model::activity::Work;
use crumbtrail_sessions::RecordedSession;

use crate::select::Selector;

/// The last of `others` whose work `session` went on with. A session that only talked took nothing
/// over, and nor did one that worked beside the other.
pub fn predecessor_of<'s>(
    selector: &Selector,
    session: &RecordedSession,
    others: impl IntoIterator<Item = &'s RecordedSession>,
) -> Option<&'s RecordedSession> {
    let (rows, started) = (&selector.store.sessions, session.state.started);
    let own_goal = rows.goal_of(&session.id);
    let has_worked = own_goal.is_some()
        || session.state.was_handed_work
        || Work::of(&session.entries).changed_at.is_some();
    if !has_worked {
        return None;
    }
    let goal = own_goal.or_else(|| Some(selector.goal_taken_up(session)?.id()));
    let left_the_goal = |other: &RecordedSession| {
        let row = rows.get(&other.id).filter(|row| row.active < started);
        goal.is_some()
            && row.is_some_and(|row| row.goal.as_deref() == goal)
            && Work::of(other.after(started)).is_empty()
    };
    let earlier = others.into_iter().filter(|it| it.state.started < started);
    earlier
        .filter(|other| selector.inherits(session, other) || left_the_goal(other))
        .max_by_key(|other| other.heartbeat)
}
