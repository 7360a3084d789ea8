//! Who worked here when, and what they saved.

use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::Standing;
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::record::Ref;
use jiff::Timestamp;

use super::{LogEntry, LogKind};
use crate::store::Store;
use crate::{Project, Result};

#[derive(Clone, Debug)]
pub enum TimelineEntry {
    Session(Box<Stint>),
    Checkpoint(Box<LogEntry>),
}

/// One session's time here.
#[derive(Clone, Debug)]
pub struct Stint {
    pub reference: Ref,
    pub agent: String,
    /// The agent of the session that began before it, if that was another.
    pub took_over_from: Option<String>,
    pub runtime: Runtime,
    pub branch: Option<String>,
    pub standing: Standing,
    pub started: Timestamp,
    pub active: Timestamp,
    pub work: Work,
}

impl TimelineEntry {
    /// For a session, when it began: what it saved comes after it.
    pub fn at(&self) -> Timestamp {
        match self {
            Self::Session(stint) => stint.started,
            Self::Checkpoint(entry) => entry.at,
        }
    }
}

impl Project {
    /// The last `limit` sessions and checkpoints, newest first.
    pub fn timeline(&self, limit: usize) -> Result<Vec<TimelineEntry>> {
        let store = Store::read(self)?;
        let saves = "path GLOB 'checkpoints/*' AND operation NOT NULL AND content NOT NULL";
        let mut entries = Vec::new();
        for version in store.journal.versions(saves, [], limit)? {
            let entry = store.log_entry(&version)?;
            if entry.kind == LogKind::Checkpoint && !entry.undone {
                entries.push(TimelineEntry::Checkpoint(Box::new(entry)));
            }
        }
        entries.extend(self.stints(limit).map(Box::new).map(TimelineEntry::Session));
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.at()));
        entries.truncate(limit);
        Ok(entries)
    }

    /// Oldest first, without the sessions that were never asked anything and did nothing.
    fn stints(&self, limit: usize) -> impl Iterator<Item = Stint> {
        let trails = self.trail_files().into_iter();
        let stints = trails.filter_map(|(trail, _)| {
            let seen = self.seen(&trail.id)?;
            let work = Work::of(&seen.entries);
            (!work.is_empty()).then(|| Stint {
                reference: Ref::to(&seen.id),
                agent: seen.name().to_owned(),
                took_over_from: None,
                standing: seen.standing(self),
                runtime: seen.state.runtime,
                branch: seen.state.branch,
                started: seen.state.started,
                active: seen.heartbeat,
                work,
            })
        });
        let mut stints: Vec<_> = stints.take(limit).collect();
        stints.sort_by_key(|stint| stint.started);
        let mut before = None;
        stints.into_iter().map(move |mut stint| {
            let before = before.replace(stint.agent.clone());
            stint.took_over_from = before.filter(|agent| *agent != stint.agent);
            stint
        })
    }
}
