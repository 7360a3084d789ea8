//! Which parts of which conversations belong to a piece of work.

use crumbtrail_core::Store;
use crumbtrail_model::brief::SHORT_REPLY;
use crumbtrail_model::conversation::{Kind, Said};
use crumbtrail_sessions::{
    RecordedSession, TrailFile, catch_up_with, conversation_of, trail_files,
};
use jiff::Timestamp;

use crate::saves::saves_by;
use crate::select::{Choice, Selector};

/// What was said about the work: up to the checkpoint, and in the sessions' unsaved parts.
#[derive(Default)]
pub struct Talk {
    pub earlier: Vec<Said>,
    pub recent: Vec<Said>,
}

/// One session's time on a goal.
pub struct Stretch {
    pub session: RecordedSession,
    /// The session's saves, oldest first, each with whether it was to this goal.
    saves: Vec<(Timestamp, bool)>,
    /// Whether this is the session's goal now.
    is_current: bool,
}

impl Stretch {
    /// What a session says and does belongs to the goal that it saves to next, and after its last
    /// save to its own goal. So a session that moves on leaves each goal its own requests.
    pub fn covers(&self, at: Timestamp) -> bool {
        let next = self.saves.iter().find(|&&(saved, _)| saved >= at);
        next.map_or(self.is_current, |&(_, is_ours)| is_ours)
    }
}

/// The sessions that saved to `goal`, or whose work a save took in.
pub fn sessions_of(store: &Store, goal: &str) -> Vec<String> {
    let sql = "SELECT DISTINCT session FROM operations JOIN versions ON operation = operations.id
               WHERE goal = ? AND path GLOB '*checkpoints/*' AND state != 'undone'";
    let mut ids = store
        .journal
        .rows(sql, [goal], |row| row.get(0))
        .unwrap_or_default();
    ids.extend(store.sessions.on(goal).map(|(id, _)| id.clone()));
    ids.sort();
    ids.dedup();
    ids
}

/// One for each of [`Store::sessions_of`], oldest first.
pub fn stretches_of(store: &Store, goal: &str) -> Vec<Stretch> {
    let ids = sessions_of(store, goal);
    let stretch = |id: &String| {
        Some(Stretch {
            session: catch_up_with(store.project, id)?,
            saves: saves_by(store, id)
                .into_iter()
                .map(|(at, to)| (at, to == goal))
                .collect(),
            is_current: store.sessions.goal_of(id) == Some(goal),
        })
    };
    let mut stretches: Vec<_> = ids.iter().filter_map(stretch).collect();
    stretches.sort_by_key(|stretch| stretch.session.state.started);
    stretches
}

pub fn talk_about(selector: &Selector, choice: &Choice, stretches: &[Stretch]) -> Talk {
    let (store, project) = (selector.store, selector.store.project);
    let mut talk = Talk::default();
    let is_shown = |id: &String| {
        stretches.iter().any(|it| it.session.id == *id)
            || choice.trails.iter().any(|(it, _)| it.id == *id)
    };
    let conversation_of = |project, session: &RecordedSession| {
        let mut said = conversation_of(project, session);
        // A fork begins with a copy of its parent's conversation.
        if session.state.parent.as_ref().is_some_and(is_shown) {
            said.retain(|said| said.at > session.state.started);
        }
        said
    };
    for stretch in stretches {
        let session = &stretch.session;
        let mut said = conversation_of(project, session);
        let unsaved = choice
            .trails
            .iter()
            .find(|(other, _)| other.id == session.id);
        let end = match unsaved {
            Some(&(_, since)) => said.partition_point(|said| said.at <= since),
            // The rest of the turn in which it saved still tells of that work.
            None => {
                let saved = store.sessions.get(&session.id).map(|row| row.covered);
                let is_later = |said: &Said| said.kind == Kind::Request && Some(said.at) > saved;
                said.iter().position(is_later).unwrap_or(said.len())
            }
        };
        said.truncate(end);
        talk.earlier
            .extend(said.into_iter().filter(|said| stretch.covers(said.at)));
    }
    for (session, since) in &choice.trails {
        let said = conversation_of(project, session);
        if stretches
            .iter()
            .any(|stretch| stretch.session.id == session.id)
        {
            talk.recent
                .extend(said.into_iter().filter(|said| said.at > *since));
        } else {
            talk.recent.extend(after(said, *since));
        }
    }
    talk
}

/// The messages after `since`. If the first is a short reply, the one that it answers comes too.
fn after(mut said: Vec<Said>, since: Timestamp) -> Vec<Said> {
    let start = said.partition_point(|said| said.at <= since);
    let is_reply = |first: &Said| first.kind == Kind::Request && first.text.len() <= SHORT_REPLY;
    let answered = start.checked_sub(1).filter(|&before| {
        said.get(start).is_some_and(is_reply) && said[before].text.trim_end().ends_with(['?', '？'])
    });
    said.split_off(answered.unwrap_or(start))
}

/// The sessions that saved to `goal`, took it up, or were briefed on it.
pub fn sessions_near(store: &Store, goal: &str) -> Vec<String> {
    let mentions = |trail: &TrailFile| {
        let bytes = std::fs::read(&trail.path).unwrap_or_default();
        String::from_utf8_lossy(&bytes).contains(goal)
    };
    let trails = trail_files(store.project)
        .into_iter()
        .map(|(trail, _)| trail);
    let briefed = trails.filter(mentions).map(|trail| trail.id);
    briefed.chain(sessions_of(store, goal)).collect()
}
