//! The history of checkpoints, other changes and sessions.

use std::collections::HashSet;

use crumbtrail_core::{Project, Result};
use crumbtrail_core::{Record, Store, Version, retry_if_corrupt, titled};
use crumbtrail_model::activity::Work;
use crumbtrail_model::text;
use crumbtrail_model::{Checkpoint, Doc, Kind, Ref};
use crumbtrail_sessions::{RecordedSession, catch_up_with, trail_files, trail_of};
use crumbtrail_work::{SAVED, telling_request};
use jiff::Timestamp;
use serde::Serialize;

use crate::lookup::subject_named;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LogKind {
    Checkpoint,
    /// Any other operation.
    Change,
    /// A version found on a shelf: from a hand edit, or from git.
    Found,
    Session,
}

#[derive(Clone, Debug, Serialize)]
pub struct LogEntry {
    pub at: Timestamp,
    pub kind: LogKind,
    /// For a checkpoint, its goal's.
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// What `restore --version` takes.
    pub version: Option<i64>,
    pub session: Option<String>,
    pub who: Option<String>,
    pub branch: Option<String>,
    pub summary: String,
    /// What a checkpoint added to the done list.
    pub done: Vec<String>,
    pub next: Option<String>,
    pub undone: bool,
}

/// Newest first; with `typed`, only what concerns that record or session.
pub fn history(
    project: &Project,
    typed: Option<&str>,
    since: Timestamp,
    limit: usize,
) -> Result<Vec<LogEntry>> {
    retry_if_corrupt(|| log_entries(project, typed, since, limit))
}

fn log_entries(
    project: &Project,
    typed: Option<&str>,
    since: Timestamp,
    limit: usize,
) -> Result<Vec<LogEntry>> {
    let store = Store::open(project)?;
    store.refresh_all();
    let subject = typed
        .map(|typed| subject_named(&store, typed))
        .transpose()?;
    let of_session = "operation IN (SELECT id FROM operations WHERE session = ?1)";
    // The cut is made by operation, and one operation can have many versions.
    let room = limit.saturating_mul(50);
    let mut versions = match &subject {
        Some(id) => {
            store
                .journal
                .versions(&format!("id = ?1 OR goal = ?1 OR {of_session}"), [id], room)?
        }
        None => {
            store
                .journal
                .versions("operation NOT NULL OR path GLOB 'checkpoints/*'", [], room)?
        }
    };
    // An operation is shown by its checkpoint if it has one, else by a file that it left.
    versions.sort_by_key(|v| {
        (
            v.content.is_none(),
            v.place.kind != Kind::Checkpoint,
            v.operation.is_none(),
        )
    });
    let (mut operations, mut contents) = (HashSet::new(), HashSet::new());
    versions.retain(|version| {
        let is_new_content = contents.insert(version.hash.clone());
        version
            .operation
            .map_or(is_new_content, |operation| operations.insert(operation))
    });
    versions.sort_by_key(|version| std::cmp::Reverse(version.number));
    let mut entries: Vec<_> = versions
        .iter()
        .filter(|version| version.at >= since)
        .take(limit)
        .map(|v| Ok((project.clock().in_past(v.at), log_entry(&store, v)?)))
        .collect::<Result<_>>()?;
    let sessions = trail_files(project)
        .into_iter()
        .take_while(|&(_, heartbeat)| heartbeat >= since)
        .map(|(trail, _)| trail.id)
        .filter(|id| {
            subject
                .as_ref()
                .is_none_or(|subject| id == subject || store.sessions.goal_of(id) == Some(subject))
        });
    let sessions = sessions.filter_map(|id| session_entry(&store, &catch_up_with(project, &id)?));
    entries.extend(sessions.take(limit).map(|entry| (entry.at, entry)));
    entries.sort_by_key(|&(order, _)| std::cmp::Reverse(order));
    let entries = entries.into_iter().take(limit);
    Ok(entries.map(|(_, entry)| entry).collect())
}

/// What a session's `work` was about. One that was only told to go on is named by what it went on with.
pub(crate) fn name_of_work(
    store: &Store,
    session: &RecordedSession,
    work: &Work,
) -> Option<String> {
    const MAX_HANDOVERS: usize = 10;
    let offered = |session: &RecordedSession| {
        let earlier = session
            .state
            .offers
            .iter()
            .rev()
            .find_map(|it| it.sessions.first())?;
        RecordedSession::read(&trail_of(store.project, earlier))
    };
    let asked = |session: &RecordedSession| {
        let goal = store
            .sessions
            .goal_of(&session.id)
            .or_else(|| session.state.goal_offer()?.goal.as_deref());
        telling_request(&Work::of(&session.entries))
            .or_else(|| Some(store.find(Kind::Goal, goal?)?.summary.title.clone()))
    };
    let earlier = || {
        std::iter::successors(offered(session), offered)
            .take(MAX_HANDOVERS)
            .find_map(|it| asked(&it))
    };
    (telling_request(work)
        .or_else(|| asked(session))
        .or_else(earlier))
    .or_else(|| Some(work.commits.first()?.subject.clone()))
    .or_else(|| Some(format!("Changes to {}", work.edited.last()?)))
}

fn session_entry(store: &Store, session: &RecordedSession) -> Option<LogEntry> {
    let (project, work) = (store.project, Work::of(&session.entries));
    let mut parts: Vec<String> = name_of_work(store, session, &work)
        .map(|ask| titled(&ask))
        .into_iter()
        .collect();
    let counts = [(work.edited.len(), "file"), (work.commits.len(), "commit")];
    parts.extend(
        counts
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|&(n, noun)| text::count(n, noun)),
    );
    parts.push(session.standing(project).words().to_owned());
    (!work.is_empty()).then(|| LogEntry {
        at: session.heartbeat,
        kind: LogKind::Session,
        reference: Ref::to(&session.id),
        version: None,
        session: Some(session.id.clone()),
        who: Some(session.name().to_owned()),
        branch: session.state.branch.clone(),
        summary: parts.join(", "),
        done: Vec::new(),
        next: None,
        undone: false,
    })
}

pub fn log_entry(store: &Store, version: &Version) -> Result<LogEntry> {
    let operation = version
        .operation
        .map(|id| store.journal.operation("id = ?", [id]));
    let operation = operation.transpose()?.flatten();
    let content = version.content.as_deref().unwrap_or_default();
    let record = Record::from_bytes(version.place.clone(), content, version.at);
    let mut entry = LogEntry {
        at: version.at,
        kind: if operation.is_some() {
            LogKind::Change
        } else {
            LogKind::Found
        },
        reference: record.reference(),
        version: version.content.as_ref().map(|_| version.number),
        branch: version.branch.clone(),
        summary: format!(
            "the {} {}",
            version.place.kind.noun(),
            titled(&record.summary.title)
        ),
        done: Vec::new(),
        next: None,
        undone: operation.as_ref().is_some_and(|operation| operation.undone),
        session: operation
            .as_ref()
            .map(|operation| operation.session.clone()),
        who: operation.as_ref().map(|operation| operation.who.clone()),
    };
    let is_save = operation
        .as_ref()
        .is_none_or(|o| o.summary.starts_with(SAVED));
    if version.place.kind == Kind::Checkpoint
        && is_save
        && let Some(goal) = record.summary.goal.as_ref()
    {
        let read = |bytes: &[u8]| Checkpoint::read(&Doc::from_bytes(bytes));
        let before = version
            .before
            .map(|number| store.journal.version(number))
            .transpose()?;
        let before = before
            .flatten()
            .and_then(|before| before.content)
            .map(|bytes| read(&bytes));
        let (saved, title) = (
            read(content),
            store.find(Kind::Goal, goal).unwrap_or(&record),
        );
        entry.done = saved.done;
        entry.done.retain(|done| {
            before
                .as_ref()
                .is_none_or(|before| !before.done.contains(done))
        });
        entry.next = Some(saved.next).filter(|next| !next.is_empty());
        (entry.reference, entry.summary) = (Ref::to(goal), titled(&title.summary.title));
        entry.branch = saved.branch;
        if operation.is_some() {
            entry.kind = LogKind::Checkpoint;
        }
    } else if let Some(operation) = operation {
        entry.summary = operation.summary;
    }
    Ok(entry)
}
