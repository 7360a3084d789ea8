//! A session as its trail shows it.

use crumbtrail_core::git::Start;
use crumbtrail_core::{Project, host_title};
use crumbtrail_model::activity::{State, Turn, Work};
use crumbtrail_model::brief::Standing;
use crumbtrail_model::observed::Failure;
use crumbtrail_model::trail::{Entry, Event};
use jiff::{SignedDuration, Timestamp};

use crate::process;
use crate::trail_file::TrailFile;

/// A session that has been silent for this long is no longer live.
pub const SILENCE: SignedDuration = SignedDuration::from_mins(30);

#[derive(Clone, Debug)]
pub struct RecordedSession {
    pub id: String,
    pub heartbeat: Timestamp,
    pub entries: Vec<Entry>,
    pub state: State,
}

impl RecordedSession {
    pub fn read(trail: &TrailFile) -> Option<Self> {
        let (heartbeat, entries) = (trail.heartbeat()?, trail.entries());
        (!entries.is_empty()).then(|| Self {
            id: trail.id.clone(),
            heartbeat,
            state: State::of(&entries),
            entries,
        })
    }

    pub fn name(&self) -> &str {
        host_title(&self.state.host)
    }

    pub fn start(&self) -> Start<'_> {
        Start {
            at: self.state.started,
            commit: self.state.base.as_deref(),
        }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        !self.state.ended
            && self.state.turn != Turn::Failed(Failure::UsageLimit)
            && is_recent(self.heartbeat, now)
            && !self.state.process.as_ref().is_some_and(process::is_gone)
    }

    pub fn standing(&self, project: &Project) -> Standing {
        match self.state.turn {
            _ if self.id == project.session.id => Standing::Own,
            Turn::Failed(Failure::UsageLimit) => Standing::UsageLimit,
            Turn::Failed(Failure::ApiError) => Standing::ApiError,
            _ if self.is_live(project.now()) => Standing::Live,
            Turn::Open => Standing::CutOff,
            Turn::Answered => Standing::Stopped,
        }
    }

    /// What follows the entry that is closest before `since`. Where the clock was set back, a
    /// trail's order is right and its times are not.
    pub fn after(&self, since: Timestamp) -> impl Iterator<Item = &Entry> {
        let numbered = self.entries.iter().zip(1..);
        let before = numbered.filter(|(entry, _)| entry.at <= since);
        let closest = before.max_by_key(|(entry, _)| entry.at);
        self.entries[closest.map_or(0, |(_, next)| next)..].iter()
    }

    /// When it last worked after `since`: edited, committed, or left a request unanswered.
    pub fn worked_after(&self, since: Timestamp) -> Option<Timestamp> {
        let work = Work::of(self.after(since));
        let is_unanswered = self.state.turn != Turn::Answered && !work.is_empty();
        is_unanswered.then_some(self.heartbeat).or(work.changed_at)
    }

    /// Whether a script started it, and asked one thing.
    pub fn is_one_shot(&self) -> bool {
        let events = self.entries.iter().flat_map(|entry| &entry.events);
        self.state.is_scripted
            && !self.state.was_launched
            && events
                .filter(|it| matches!(it, Event::Asked { .. }))
                .count()
                <= 1
    }
}

/// Whether a sign of life still counts. One far in the future is from before the clock was set back.
pub fn is_recent(sign: Timestamp, now: Timestamp) -> bool {
    now.duration_since(sign).abs() < SILENCE
}
