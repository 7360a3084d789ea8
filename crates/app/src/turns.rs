//! A conversation as it went, with what the agent did in between, in pages.

use std::fs;

use crumbtrail_core::{Error, Mode, Project, Record, Result, Store, losses, not_found};
use crumbtrail_model::Ref;
use crumbtrail_model::conversation::{Kind, Said};
use crumbtrail_model::record;
use crumbtrail_model::trail::{Entry, Event};
use crumbtrail_sessions::{
    RecordedSession, catch_up_with, conversation_of, end_of_conversation, session_named, trail_of,
};
use crumbtrail_work::{Selector, stretches_of};
use jiff::Timestamp;
use serde::Serialize;

use crate::timeline::SessionSpan;

/// Under what agents take from one command or tool call.
const PAGE_BYTES: usize = 24_000;
/// How much of a conversation's file, and of a trail, holds the latest turns.
const TAIL_BYTES: u64 = 128 * 1024;
const TAIL_ENTRIES: usize = 400;

#[derive(Clone, Debug, Serialize)]
pub struct Turns {
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// Counted from 1.
    pub page: usize,
    pub pages: usize,
    pub turns: Vec<Turn>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Turn {
    pub session: String,
    pub agent: String,
    pub at: Timestamp,
    pub kind: TurnKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnKind {
    Edited,
    Ran,
    Committed,
    #[serde(untagged)]
    Said(Kind),
}

#[derive(Clone, Copy, Debug)]
pub enum WhichPage {
    /// Counted from 1.
    Number(usize),
    /// The one with what was said then.
    At(Timestamp),
}

/// A part of one session's conversation.
#[derive(Clone, Debug)]
pub struct Reading {
    pub span: SessionSpan,
    pub turns: Vec<Turn>,
    pub part: Part,
}

#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// With the time of the turn before them, if there is one.
    Latest {
        earlier: Option<Timestamp>,
    },
    Page {
        number: usize,
        of: usize,
    },
}

impl Turn {
    /// With its heading.
    fn bytes(&self) -> usize {
        self.text.len() + 40
    }
}

impl WhichPage {
    pub fn of(number: Option<usize>, at: Option<Timestamp>) -> Self {
        at.map_or(Self::Number(number.unwrap_or(1)), Self::At)
    }
}

/// A page of a session's conversation, or of all that sessions said about a goal.
pub fn page_of_turns(project: &Project, typed: &str, page: WhichPage) -> Result<Turns> {
    let store = Store::open(project)?;
    let (reference, turns) = match store.target(typed)? {
        Some(target) if target.record.place.kind == record::Kind::Goal => {
            let mut turns = Vec::new();
            for_each_session_on(&store, &target.record, |session, covers| {
                let all = turns_of(project, session).into_iter();
                turns.extend(all.filter(|turn| covers(turn.at)));
            });
            (target.record.reference(), turns)
        }
        Some(_) => {
            let message = "only a session or a goal has a conversation";
            return Err(Error::Invalid(message.into()));
        }
        None => {
            let session = named(project, typed)?;
            settle_missed(project, &session);
            (Ref::to(&session.id), turns_of(project, &session))
        }
    };
    page_of(reference, turns, page)
}

/// A session with one page of its conversation, or without `page` its latest turns. Only the end of
/// its files is read for those, so a long session opens as fast as a short one.
pub fn read_session(project: &Project, typed: &str, page: Option<WhichPage>) -> Result<Reading> {
    let session = named(project, typed)?;
    let span = SessionSpan::of(&Store::open(project)?, &session);
    if let Some(page) = page {
        let read = page_of(span.reference.clone(), turns_of(project, &session), page)?;
        let part = Part::Page {
            number: read.page,
            of: read.pages,
        };
        let turns = read.turns;
        return Ok(Reading { span, turns, part });
    }
    let (said, is_all) = end_of_conversation(project, &session, TAIL_BYTES);
    let known_since = (!is_all).then(|| said.first().map_or(session.heartbeat, |first| first.at));
    let entries = session.entries.iter().rev().take(TAIL_ENTRIES).rev();
    let mut turns = interleaved(&session, said, entries.cloned());
    // Before either tail begins, the other would be only half of what happened.
    let skipped = session.entries.iter().rev().nth(TAIL_ENTRIES);
    let known_since = known_since.max(skipped.map(|entry| entry.at));
    let mut size = 0;
    let fits = |turn: &&Turn| {
        let has_room = size < PAGE_BYTES;
        size += turn.bytes();
        has_room && Some(turn.at) >= known_since
    };
    let first = turns.len() - turns.iter().rev().take_while(fits).count();
    let earlier = turns.drain(..first).next_back().map(|turn| turn.at);
    let part = Part::Latest {
        earlier: earlier.or(known_since),
    };
    Ok(Reading { span, turns, part })
}

fn named(project: &Project, typed: &str) -> Result<RecordedSession> {
    let session = session_named(project, typed)?.and_then(|id| catch_up_with(project, &id));
    session.ok_or_else(|| not_found("session", typed))
}

fn page_of(reference: Ref, turns: Vec<Turn>, page: WhichPage) -> Result<Turns> {
    let mut pages = paged(turns);
    let count = pages.len();
    let page = match page {
        WhichPage::Number(number) => number,
        WhichPage::At(at) => pages
            .iter()
            .position(|it| it.iter().any(|turn| turn.at >= at))
            .map_or(count, |it| it + 1),
    };
    if !(1..=count).contains(&page) {
        return Err(Error::Invalid(format!(
            "there is no page {page}; the last is {count}"
        )));
    }
    Ok(Turns {
        reference,
        page,
        pages: count,
        turns: pages.swap_remove(page - 1),
    })
}

/// Showing a session is the way back from a full disk, since its transcript is read again. The
/// loss is no longer reported once there is room to keep that.
fn settle_missed(project: &Project, session: &RecordedSession) {
    let cursor = trail_of(project, &session.id).conversation().cursor();
    let is_read =
        cursor.is_some_and(|it| fs::metadata(&it.path).is_ok_and(|file| file.len() == it.offset));
    if is_read && project.mode != Mode::ReadOnly {
        losses::clear_missed(project, &session.id);
    }
}

/// Visits each session that worked on `goal`, with a test of whether a time was spent on it.
pub(crate) fn for_each_session_on(
    store: &Store,
    goal: &Record,
    mut visit: impl FnMut(&RecordedSession, &dyn Fn(Timestamp) -> bool),
) {
    let stretches = stretches_of(store, goal.id());
    for stretch in &stretches {
        visit(&stretch.session, &|at| stretch.covers(at));
    }
    // Those that went on with the goal, and have saved nothing yet.
    let selector = Selector::catch_up(store);
    for (session, since) in selector.about(goal).trails {
        if stretches.iter().all(|it| it.session.id != session.id) {
            visit(session, &|at| at > since);
        }
    }
}

fn turns_of(project: &Project, session: &RecordedSession) -> Vec<Turn> {
    let entries = trail_of(project, &session.id).all_entries().into_iter();
    interleaved(session, conversation_of(project, session), entries)
}

fn interleaved(
    session: &RecordedSession,
    said: Vec<Said>,
    entries: impl Iterator<Item = Entry>,
) -> Vec<Turn> {
    let said = (said.into_iter()).map(|said| (said.at, TurnKind::Said(said.kind), said.text));
    let done = entries.flat_map(|entry| {
        entry.events.into_iter().filter_map(move |event| {
            let (kind, text) = match event {
                Event::Edited { paths } => (TurnKind::Edited, paths.join(", ")),
                Event::EditedOutside { path, .. } => (TurnKind::Edited, path),
                Event::Ran(run) => (TurnKind::Ran, run.to_string()),
                Event::Committed(it) => {
                    (TurnKind::Committed, format!("{:.7} {}", it.sha, it.subject))
                }
                _ => return None,
            };
            Some((entry.at, kind, text))
        })
    });
    let turn = |(at, kind, text)| Turn {
        session: session.id.clone(),
        agent: session.name().to_owned(),
        at,
        kind,
        text,
    };
    let mut turns: Vec<_> = said.chain(done).map(turn).collect();
    turns.sort_by_key(|turn| turn.at);
    turns.dedup_by(|a, b| a.kind == TurnKind::Edited && (a.kind, &a.text) == (b.kind, &b.text));
    turns
}

/// At least one page. A message is never split.
fn paged(turns: Vec<Turn>) -> Vec<Vec<Turn>> {
    let (mut pages, mut page, mut size) = (Vec::new(), Vec::new(), 0);
    for turn in turns {
        let bytes = turn.bytes();
        if size > 0 && size + bytes > PAGE_BYTES {
            pages.push(std::mem::take(&mut page));
            size = 0;
        }
        size += bytes;
        page.push(turn);
    }
    pages.push(page);
    pages
}
