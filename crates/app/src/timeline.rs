//! Who worked here when, and what they saved.

use crumbtrail_core::Store;
use crumbtrail_core::{Project, Result};
use crumbtrail_model::Ref;
use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::Standing;
use crumbtrail_model::observed::Runtime;
use crumbtrail_sessions::{catch_up_with, trail_files};
use jiff::Timestamp;

use crate::log::{LogEntry, LogKind, log_entry};

#[derive(Clone, Debug)]
pub enum TimelineEntry {
    Session(Box<SessionSpan>),
    Checkpoint(Box<LogEntry>),
}

/// One session's time here.
#[derive(Clone, Debug)]
pub struct SessionSpan {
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
            Self::Session(span) => span.started,
            Self::Checkpoint(entry) => entry.at,
        }
    }
}

/// The last `limit` sessions and checkpoints, newest first.
pub fn timeline(project: &Project, limit: usize) -> Result<Vec<TimelineEntry>> {
    let store = Store::open(project)?;
    let saves = "path GLOB 'checkpoints/*' AND operation NOT NULL AND content NOT NULL";
    let mut entries = Vec::new();
    for version in store.journal.versions(saves, [], limit)? {
        let entry = log_entry(&store, &version)?;
        if entry.kind == LogKind::Checkpoint && !entry.undone {
            entries.push(TimelineEntry::Checkpoint(Box::new(entry)));
        }
    }
    entries.extend(
        session_spans(project, limit)
            .map(Box::new)
            .map(TimelineEntry::Session),
    );
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.at()));
    entries.truncate(limit);
    Ok(entries)
}

/// Oldest first, without the sessions that were never asked anything and did nothing.
fn session_spans(project: &Project, limit: usize) -> impl Iterator<Item = SessionSpan> {
    let trails = trail_files(project).into_iter();
    let spans = trails.filter_map(|(trail, _)| {
        let session = catch_up_with(project, &trail.id)?;
        let work = Work::of(&session.entries);
        (!work.is_empty()).then(|| SessionSpan {
            reference: Ref::to(&session.id),
            agent: session.name().to_owned(),
            took_over_from: None,
            standing: session.standing(project),
            runtime: session.state.runtime,
            branch: session.state.branch,
            started: session.state.started,
            active: session.heartbeat,
            work,
        })
    });
    let mut spans: Vec<_> = spans.take(limit).collect();
    spans.sort_by_key(|span| span.started);
    let mut before = None;
    spans.into_iter().map(move |mut span| {
        let before = before.replace(span.agent.clone());
        span.took_over_from = before.filter(|agent| *agent != span.agent);
        span
    })
}
