//! Which parts of which conversations belong to a piece of work.

use crumbtrail_model::brief::SHORT_REPLY;
use crumbtrail_model::conversation::{Kind, Said};
use crumbtrail_model::record::Kind as RecordKind;
use jiff::Timestamp;

use super::{Choice, Survey};
use crate::sessions::Seen;
use crate::store::{Store, time};

/// What was said about the work: up to the checkpoint, and in the sessions' unsaved parts.
#[derive(Default)]
pub struct Talk {
    pub earlier: Vec<Said>,
    pub recent: Vec<Said>,
}

/// One session's time on a goal.
pub struct Stretch {
    pub session: Seen,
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

impl Store<'_> {
    /// The sessions that saved to `goal`, or whose work a save took in.
    pub fn sessions_of(&self, goal: &str) -> Vec<String> {
        let sql =
            "SELECT DISTINCT session FROM operations JOIN versions ON operation = operations.id
                   WHERE goal = ? AND path GLOB '*checkpoints/*' AND state != 'undone'";
        let mut ids = self
            .journal
            .rows(sql, [goal], |row| row.get(0))
            .unwrap_or_default();
        ids.extend(self.ledger.on(goal).map(|(id, _)| id.clone()));
        ids.sort();
        ids.dedup();
        ids
    }

    /// One for each of [`Store::sessions_of`], oldest first.
    pub fn stretches(&self, goal: &str) -> Vec<Stretch> {
        let ids = self.sessions_of(goal);
        let stretch = |id: &String| {
            Some(Stretch {
                session: self.project.seen(id)?,
                saves: self
                    .saves_by(id)
                    .into_iter()
                    .map(|(at, to)| (at, to == goal))
                    .collect(),
                is_current: self.ledger.goal_of(id) == Some(goal),
            })
        };
        let mut stretches: Vec<_> = ids.iter().filter_map(stretch).collect();
        stretches.sort_by_key(|stretch| stretch.session.state.started);
        stretches
    }

    /// With their goals. The changes to a goal that is closed by now count too, since a plan can be
    /// worked off without any checkpoint.
    fn saves_by(&self, session: &str) -> Vec<(Timestamp, String)> {
        let sql = "SELECT operations.at, coalesce(goal, versions.id), path GLOB '*goals/*'
                   FROM operations JOIN versions ON operation = operations.id
                   WHERE session = ? AND state != 'undone'
                       AND (path GLOB '*checkpoints/*' OR path GLOB '*goals/*')
                   ORDER BY number";
        let rows = self.journal.rows(sql, [session], |row| {
            Ok((
                time(row, 0)?,
                row.get::<_, String>(1)?,
                row.get::<_, bool>(2)?,
            ))
        });
        let is_closed = |goal: &str| {
            self.find(RecordKind::Goal, goal)
                .is_some_and(|it| !it.is_open())
        };
        let saves = rows.into_iter().flatten();
        let saves = saves.filter(|(_, goal, is_plan)| !is_plan || is_closed(goal));
        saves.map(|(at, goal, _)| (at, goal)).collect()
    }
}

impl Survey<'_> {
    pub(super) fn talk(&self, choice: &Choice, stretches: &[Stretch]) -> Talk {
        let (store, project) = (self.store, self.store.project);
        let mut talk = Talk::default();
        for stretch in stretches {
            let seen = &stretch.session;
            let mut said = project.conversation(seen);
            let unsaved = choice.trails.iter().find(|(other, _)| other.id == seen.id);
            let end = match unsaved {
                Some(&(_, since)) => said.partition_point(|said| said.at <= since),
                // The rest of the turn in which it saved still tells of that work.
                None => {
                    let saved = store.ledger.get(&seen.id).map(|row| row.covered);
                    let is_later =
                        |said: &Said| said.kind == Kind::Request && Some(said.at) > saved;
                    said.iter().position(is_later).unwrap_or(said.len())
                }
            };
            said.truncate(end);
            talk.earlier
                .extend(said.into_iter().filter(|said| stretch.covers(said.at)));
        }
        for (seen, since) in &choice.trails {
            let said = project.conversation(seen);
            if stretches
                .iter()
                .any(|stretch| stretch.session.id == seen.id)
            {
                talk.recent
                    .extend(said.into_iter().filter(|said| said.at > *since));
            } else {
                talk.recent.extend(after(said, *since));
            }
        }
        talk
    }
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
