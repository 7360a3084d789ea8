//! Who worked here when, and what they saved.

use crumbtrail_core::Store;
use crumbtrail_core::{Project, Result};
use crumbtrail_model::Ref;
use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::Standing;
use crumbtrail_model::observed::Runtime;
use crumbtrail_sessions::{RecordedSession, catch_up_with, open_question, trail_files};
use crumbtrail_work::{SAVED, Selector, predecessor_of};
use jiff::Timestamp;

use crate::log::{LogEntry, LogKind, log_entry, name_of_work};

#[derive(Clone, Debug)]
pub enum TimelineEntry {
    Session {
        span: Box<SessionSpan>,
        /// The agent whose work it went on with, if that was another.
        took_over_from: Option<String>,
    },
    Checkpoint(Box<LogEntry>),
}

/// One session's time here.
#[derive(Clone, Debug)]
pub struct SessionSpan {
    pub reference: Ref,
    /// What its work was about.
    pub title: String,
    pub agent: String,
    pub runtime: Runtime,
    pub branch: Option<String>,
    pub standing: Standing,
    /// It waits for the user's answer.
    pub is_waiting: bool,
    pub started: Timestamp,
    pub active: Timestamp,
    pub work: Work,
}

impl TimelineEntry {
    /// For a session, when it was last active: that is when it stopped or was cut off.
    pub fn at(&self) -> Timestamp {
        match self {
            Self::Session { span, .. } => span.active,
            Self::Checkpoint(entry) => entry.at,
        }
    }
}

impl SessionSpan {
    pub(crate) fn of(store: &Store, session: &RecordedSession) -> Self {
        let work = Work::of(&session.entries);
        let title = name_of_work(store, session, &work).or_else(|| work.asked.first().cloned());
        Self {
            reference: Ref::to(&session.id),
            title: title.unwrap_or_default(),
            agent: session.name().to_owned(),
            standing: session.standing(store.project),
            is_waiting: open_question(store.project, session).is_some(),
            runtime: session.state.runtime.clone(),
            branch: session.state.branch.clone(),
            started: session.state.started,
            active: session.heartbeat,
            work,
        }
    }
}

/// The last `limit` sessions and checkpoints, newest first.
pub fn timeline(project: &Project, limit: usize) -> Result<Vec<TimelineEntry>> {
    let store = Store::open(project)?;
    let saves = "path GLOB 'checkpoints/*' AND content NOT NULL AND operation IN
                 (SELECT id FROM operations WHERE summary GLOB ?1 || '*' AND state != 'undone')";
    let mut entries = Vec::new();
    for version in store.journal.versions(saves, [SAVED], limit)? {
        let entry = log_entry(&store, &version)?;
        if entry.kind == LogKind::Checkpoint {
            entries.push(TimelineEntry::Checkpoint(Box::new(entry)));
        }
    }
    let sessions: Vec<_> = sessions_with_work(&store).take(limit).collect();
    let selector = Selector::catch_up(&store);
    entries.extend(sessions.iter().map(|(session, span)| {
        let before = predecessor_of(&selector, session, sessions.iter().map(|(it, _)| it));
        let before = before.filter(|before| before.name() != session.name());
        TimelineEntry::Session {
            span: Box::new(span.clone()),
            took_over_from: before.map(|before| before.name().to_owned()),
        }
    }));
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.at()));
    entries.truncate(limit);
    Ok(entries)
}

/// The `limit` sessions that were last active, among those that `is_wanted` accepts.
pub fn list_sessions(
    project: &Project,
    limit: usize,
    is_wanted: impl Fn(&SessionSpan) -> bool,
) -> Result<Vec<SessionSpan>> {
    let store = Store::open(project)?;
    let spans = sessions_with_work(&store).map(|(_, span)| span);
    Ok(spans.filter(is_wanted).take(limit).collect())
}

/// The last active first, without the sessions that were never asked anything and did nothing.
fn sessions_with_work(store: &Store) -> impl Iterator<Item = (RecordedSession, SessionSpan)> {
    let trails = trail_files(store.project).into_iter();
    trails.filter_map(|(trail, _)| {
        let session = catch_up_with(store.project, &trail.id)?;
        let span = SessionSpan::of(store, &session);
        (!span.work.is_empty()).then_some((session, span))
    })
}
