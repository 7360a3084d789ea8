//! Follows a session's transcript: what is said goes to its conversation, and what its hooks
//! cannot report goes to its trail. Each byte is read once, from the conversation's cursor.

use std::io;
use std::path::Path;

use crumbtrail_core::{Mode, Project};
use crumbtrail_hosts::transcript::{Event as Told, Reading};
use crumbtrail_hosts::{Host, Tool};
use crumbtrail_model::conversation::{self, Item, Kind, Line, Message, Said};
use crumbtrail_model::excerpt;
use crumbtrail_model::observed::{Failure, Runtime, TodoChange};
use crumbtrail_model::trail::{Entry, Event};
use jiff::Timestamp;

use crate::conversation_file::Cursor;
use crate::events::{forked_event, request_excerpt, runtime_event, said_event, todo_event};
use crate::recorded::RecordedSession;
use crate::retention::{parent_forgotten_at, recorded_since};
use crate::trail_file::{TrailFile, trail_of};

/// How much text is held in memory before it is written.
const BATCH_BYTES: usize = 1 << 20;

/// A session whose transcript can be followed.
pub struct Followed<'a> {
    pub trail: &'a TrailFile,
    pub host: Option<&'a dyn Host>,
    pub transcript: Option<&'a str>,
    /// The time of records that have none.
    pub now: Timestamp,
}

impl<'a> Followed<'a> {
    pub fn of(session: &'a RecordedSession, trail: &'a TrailFile) -> Self {
        Self {
            trail,
            host: crumbtrail_hosts::find(&session.state.host),
            transcript: session.state.transcript.as_deref(),
            now: session.heartbeat,
        }
    }
}

/// `item` as a conversation keeps it; `None` if that is nothing.
pub fn masked(item: Item) -> Option<Item> {
    let Item::Message(message) = item else {
        return Some(item);
    };
    let text = excerpt::message(&message.text);
    (!text.is_empty()).then_some(Item::Message(Message { text, ..message }))
}

/// Adds the transcript's new part to the conversation, and returns its events for the trail.
pub fn follow_transcript(project: &Project, session: &Followed) -> Vec<Event> {
    let file = session.trail.conversation();
    let mut stored = file.cursor();
    let mut may_write = project.mode != Mode::ReadOnly;
    read_on(project, session, stored.clone(), |lines, cursor| {
        may_write = may_write
            && (file.advance(stored.as_ref(), &lines, &cursor))
                .inspect_err(|error| log::warn!("{error}"))
                .unwrap_or(false);
        stored = Some(cursor);
    })
}

/// All that was said in a session, also where its file cannot be brought up to date.
pub fn conversation_of(project: &Project, session: &RecordedSession) -> Vec<Said> {
    let trail = trail_of(project, &session.id);
    with_unread(project, session, trail.conversation().lines())
}

/// What was said in the last `bytes` of a session's conversation and since, and whether that is all.
/// Turns that were taken back remain if the rewind went further back than that.
pub fn end_of_conversation(
    project: &Project,
    session: &RecordedSession,
    bytes: u64,
) -> (Vec<Said>, bool) {
    let trail = trail_of(project, &session.id);
    let (lines, is_all) = trail.conversation().last_lines(bytes);
    (with_unread(project, session, lines), is_all)
}

fn with_unread(project: &Project, session: &RecordedSession, mut lines: Vec<Line>) -> Vec<Said> {
    let trail = trail_of(project, &session.id);
    let cursor = lines.iter().rev().find_map(Cursor::in_line);
    read_on(
        project,
        &Followed::of(session, &trail),
        cursor,
        |unread, _| lines.extend(unread),
    );
    conversation::messages(lines)
}

/// The `entries` of a trail without what was said in the turns that the user took back. What was done in them stays.
pub fn without_rewound(trail: &TrailFile, mut entries: Vec<Entry>) -> Vec<Entry> {
    let rewound = conversation::rewound_requests(trail.conversation().lines());
    let rewound: Vec<_> = rewound.iter().map(|text| request_excerpt(text)).collect();
    let mut is_rewound = false;
    for entry in &mut entries {
        entry.events.retain(|event| {
            if let Event::Asked { text } = event {
                is_rewound = rewound.contains(text);
            }
            !is_rewound
                || !matches!(
                    event,
                    Event::Asked { .. } | Event::Said { .. } | Event::Todos(_)
                )
        });
    }
    entries
}

/// Hands `keep` the lines after `stored`, in batches, each with the cursor after it.
fn read_on(
    project: &Project,
    session: &Followed,
    stored: Option<Cursor>,
    mut keep: impl FnMut(Vec<Line>, Cursor),
) -> Vec<Event> {
    let path = session.transcript.unwrap_or_default();
    let known = stored.as_ref().filter(|cursor| cursor.path == path);
    let mut batch = Batch {
        lines: Vec::new(),
        bytes: 0,
        update: TrailUpdate::default(),
        cursor: Cursor {
            path: path.to_owned(),
            offset: known.map_or(0, |cursor| cursor.offset),
            at: project.now(),
        },
    };
    let start = batch.cursor.offset;
    let mut has_lines = false;
    if let (Some(host), Some(_), false) = (session.host, session.transcript, project.is_off()) {
        let read_before = stored.as_ref().map(|cursor| cursor.at);
        let read = read_steps(
            project,
            session,
            host,
            read_before,
            &mut batch,
            &mut |lines, cursor| {
                has_lines = true;
                keep(lines, cursor);
            },
        );
        if let Err(error) = read {
            log::debug!("cannot read the transcript {path}: {error}");
        }
    }
    if stored.is_none() && !has_lines && batch.lines.is_empty() {
        batch.lines = conversation::from_trail(&session.trail.entries());
    }
    // A cursor from before the project was switched on must be replaced even if nothing is new.
    let is_stale = |cursor: &Cursor| recorded_since(project, &session.trail.id) > Some(cursor.at);
    if batch.cursor.offset != start || stored.as_ref().is_none_or(is_stale) {
        keep(batch.lines, batch.cursor);
    }
    batch.update.into_events(session.host)
}

fn read_steps(
    project: &Project,
    session: &Followed,
    host: &dyn Host,
    read_before: Option<Timestamp>,
    batch: &mut Batch,
    flush: &mut dyn FnMut(Vec<Line>, Cursor),
) -> io::Result<()> {
    let mut reading = Reading::open(
        host.reader(),
        Path::new(&batch.cursor.path),
        batch.cursor.offset,
    )?;
    let mut since = recorded_since(project, &session.trail.id);
    while let Some(step) = reading.next_step()? {
        since = since.max(parent_forgotten_at(project, step));
        // A record without a time is at least as new as the last reading.
        if step.at.or(read_before) >= since {
            let at = step.at.unwrap_or(session.now).min(project.now());
            step.events.drain(..).for_each(|event| batch.add(at, event));
        }
        let Some(offset) = reading.offset() else {
            continue;
        };
        batch.cursor.offset = offset;
        if batch.bytes > BATCH_BYTES {
            batch.bytes = 0;
            flush(std::mem::take(&mut batch.lines), batch.cursor.clone());
        }
        if project.is_late() {
            log::warn!("no time to read on in {}", batch.cursor.path);
            return Ok(());
        }
    }
    batch.cursor.offset = reading.offset().unwrap_or(batch.cursor.offset);
    Ok(())
}

struct Batch {
    lines: Vec<Line>,
    bytes: usize,
    cursor: Cursor,
    update: TrailUpdate,
}

/// What a stretch of transcript means for the trail.
#[derive(Default)]
struct TrailUpdate {
    todos: Vec<TodoChange>,
    /// These two hold only until the next request.
    last_words: Option<Event>,
    failure: Option<Failure>,
    limit_resets: Option<Timestamp>,
    parent: Option<String>,
    runtime: Runtime,
    compacted: bool,
}

impl Batch {
    fn add(&mut self, at: Timestamp, event: Told) {
        let update = &mut self.update;
        match event {
            Told::Talk(item) => {
                // Codex writes each message twice in a row.
                let is_new = |item: &Item| self.lines.last().is_none_or(|last| last.item != *item);
                let Some(item) =
                    masked(item).filter(|it| !matches!(it, Item::Message(_)) || is_new(it))
                else {
                    return;
                };
                if let Item::Message(message) = &item {
                    self.bytes += message.text.len() + 100;
                    update.hear(message);
                }
                self.lines.push(Line::new(at, item));
            }
            Told::Used(Tool::Todos(change)) => {
                if matches!(change, TodoChange::Replace { .. }) {
                    update.todos.clear();
                }
                update.todos.push(change);
            }
            Told::Called => update.failure = None,
            Told::Failed(why) => update.failure = Some(why),
            Told::LimitResets(at) => update.limit_resets = Some(at),
            Told::ForkOf(parent) => update.parent = Some(parent),
            Told::Runtime(runtime) => update.runtime.update(runtime),
            Told::Compacted => update.compacted = true,
            Told::Used(_) => {}
        }
    }
}

impl TrailUpdate {
    fn hear(&mut self, message: &Message) {
        match message.kind {
            Kind::Request if message.source != conversation::Source::Queue => {
                (self.last_words, self.failure) = (None, None);
            }
            Kind::Answer => {
                (self.last_words, self.failure) = (Some(said_event(&message.text)), None)
            }
            _ => {}
        }
    }

    fn into_events(self, host: Option<&dyn Host>) -> Vec<Event> {
        let is_unannounced =
            self.compacted && host.is_some_and(|host| !host.facts().announces_compaction);
        let mut events: Vec<_> = self.todos.into_iter().map(todo_event).collect();
        events.extend(self.last_words);
        events.extend((!self.runtime.is_empty()).then(|| runtime_event(self.runtime)));
        events.extend(is_unannounced.then_some(Event::Compacting));
        events.extend(self.parent.map(|id| forked_event(&id)));
        if let Some(why) = self.failure {
            events.push(Event::Failed { why });
            events.extend(self.limit_resets.map(|at| Event::LimitResets { at }));
        }
        events
    }
}
