//! Which records may leave the machine, and as what. Trails are never looked at.

use std::collections::HashMap;

use crumbtrail_core::{Error, Result, Shelf};
use crumbtrail_core::{Record, Store, Superseded};
use crumbtrail_model::brief::Focus;
use crumbtrail_model::record::format_problem;
use crumbtrail_model::team::{Details, Memory, MemoryId, Standing, State};
use crumbtrail_model::{Card, Checkpoint, Doc, Goal, Kind, Status, mask, text};
use crumbtrail_recall::work_state;
use jiff::Timestamp;
use serde::Serialize;

use crate::link::Reach;

// With these, the largest memory is well within one request.
const LINE_BYTES: usize = 600;
const FIELD_BYTES: usize = 4000;
const TEXT_BYTES: usize = 32_000;
/// Of a longer list, the latest are sent. Dead ends are also sent by themselves, so none is lost.
const MAX_ITEMS: usize = 100;

/// Records that stay on the machine, counted by the reason.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct HeldBack {
    pub private: usize,
    pub sensitive: usize,
    /// What cannot be read in full might have been marked as sensitive.
    pub damaged: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    Private,
    Damaged,
    Sensitive,
}

#[derive(Default)]
pub struct Gathered {
    /// Goals first.
    pub memories: Vec<Memory>,
    pub held: Vec<(String, Hold)>,
}

impl Gathered {
    pub fn held_back(&self) -> HeldBack {
        let count = |hold| self.held.iter().filter(|(_, why)| *why == hold).count();
        HeldBack {
            private: count(Hold::Private),
            sensitive: count(Hold::Sensitive),
            damaged: count(Hold::Damaged),
        }
    }
}

/// Changes whenever [`Store::memories`] could, and opens no file.
pub fn digest_for_team(store: &Store, reach: Reach) -> String {
    let stamp = |record: &Record| format!("{:?} {}\n", record.place, record.hash);
    let stamps: String = store.all_records().map(stamp).collect();
    text::digest(format!("{reach:?}\n{stamps}"))
}

pub fn gather_memories(store: &Store, reach: Reach) -> Result<Gathered> {
    // A mark on a goal, or on any checkpoint of it, covers everything that belongs to that goal.
    let mut by_goal: HashMap<&str, Option<Hold>> = HashMap::new();
    for record in [Kind::Goal, Kind::Checkpoint]
        .iter()
        .flat_map(|&kind| store.records(kind))
    {
        let goal = by_goal
            .entry(record.summary.goal.as_deref().unwrap_or(record.id()))
            .or_default();
        *goal = own_hold(store, record, reach)
            .filter(|&hold| hold > Hold::Private)
            .max(*goal);
    }
    let mut gathered = Gathered::default();
    let mut members: HashMap<&str, Vec<&Record>> = HashMap::new();
    let mut free = Vec::new();
    for record in store.all_records() {
        let kind = record.place.kind;
        let goal = record
            .summary
            .goal
            .as_deref()
            .or((kind == Kind::Goal).then(|| record.id()));
        let inherited = goal.and_then(|goal| *by_goal.get(goal)?);
        match own_hold(store, record, reach).max(inherited) {
            Some(_) if kind == Kind::Checkpoint => {}
            Some(hold) => gathered.held.push((record.id().to_owned(), hold)),
            None => {
                members
                    .entry(goal.unwrap_or_default())
                    .or_default()
                    .push(record);
                free.extend((kind != Kind::Checkpoint).then_some(record));
            }
        }
    }
    let superseded = Superseded::by_any_of(free.iter().copied());
    let mut by_id = HashMap::new();
    for record in free {
        if let Some(other) = by_id.insert(record.id(), record) {
            let [one, other] = [record, other].map(|it| store.project.display(&it.place));
            let message =
                format!("the team server knows records by name, so rename {one} or {other}");
            return Err(Error::Refused(message));
        }
        let mut memory = match record.place.kind {
            Kind::Goal => goal_memory(
                store,
                record,
                members.remove(record.id()).unwrap_or_default(),
            )?,
            _ => card_memory(store, record)?,
        };
        if superseded.contains(&record.place) {
            (memory.standing, memory.details.label) = (Standing::Superseded, "superseded".into());
        }
        // An empty file says nothing.
        gathered
            .memories
            .extend((!memory.title.is_empty()).then(|| memory.sealed()));
    }
    Ok(gathered)
}

fn own_hold(store: &Store, record: &Record, reach: Reach) -> Option<Hold> {
    let is_read_in_full = |doc: Doc| doc.problems().is_empty() && format_problem(&doc).is_none();
    let summary = &record.summary;
    if summary.mark.is_some() {
        Some(Hold::Sensitive)
    } else if !summary.problems.is_empty() && !store.doc(&record.place).is_ok_and(is_read_in_full) {
        Some(Hold::Damaged)
    } else {
        (record.place.shelf == Shelf::Private && reach < Reach::Private).then_some(Hold::Private)
    }
}

/// A goal with its newest checkpoint and its dead ends.
fn goal_memory(store: &Store, record: &Record, mut members: Vec<&Record>) -> Result<Memory> {
    members.sort_by_key(|member| (!member.place.archived, member.summary.at));
    let of_kind = |kind| {
        members
            .iter()
            .filter(move |member| member.place.kind == kind)
    };
    let saved = of_kind(Kind::Checkpoint)
        .next_back()
        .map(|saved| store.doc(&saved.place));
    let saved = saved
        .transpose()?
        .as_ref()
        .map(Checkpoint::read)
        .unwrap_or_default();
    let dead_ends: Vec<_> = of_kind(Kind::DeadEnd).collect();
    let dead_ends = latest(&dead_ends);

    let doc = store.doc(&record.place)?;
    let goal = Goal::read(record.id(), &doc);
    let mut memory = blank(record);
    let steps = goal
        .tasks
        .iter()
        .flat_map(|task| [task.started, task.finished]);
    // A step taken in a clone that is behind must not make its old checkpoint the team's.
    let last_step = steps.flatten().fold(memory.at, Timestamp::max);
    memory.at = saved.saved.unwrap_or(last_step).max(memory.at);
    let focus = Focus {
        next_task: goal.next_task(&|other| store.is_open(other)).cloned(),
        checkpoint: Some(saved.clone()),
        waits_on: Vec::new(),
        claimed_by: None,
        foreign: Vec::new(),
        goal,
    };
    let lines = |list: &[String]| {
        latest(list)
            .iter()
            .map(|line| cut(line, LINE_BYTES))
            .collect()
    };
    memory.work_state = State {
        intent: cut(&work_state(&focus.goal.title, &saved).intent, FIELD_BYTES),
        explored_directions: lines(&saved.explored),
        rejected_directions: dead_ends
            .iter()
            .map(|card| card.summary.line.clone())
            .collect(),
        current_direction: cut(&saved.direction, FIELD_BYTES),
        unresolved_question: cut(&saved.question, FIELD_BYTES),
        next_experiment: cut(focus.next_action().unwrap_or_default(), FIELD_BYTES),
        done: lines(&saved.done),
        blockers: lines(&saved.blockers),
    };
    memory.details.branch = cut(&saved.branch.unwrap_or_default(), LINE_BYTES);
    memory.details.plan = cut(&doc.text(), TEXT_BYTES);
    memory.details.dead_ends = dead_ends.iter().map(|card| card.id().to_owned()).collect();
    Ok(memory)
}

fn card_memory(store: &Store, record: &Record) -> Result<Memory> {
    let (doc, mut memory) = (store.doc(&record.place)?, blank(record));
    let card = Card::read(&doc);
    let anchor: Vec<_> = ["path", "symbol"]
        .iter()
        .filter_map(|key| doc.get(key))
        .collect();
    memory.work_state.intent.clone_from(&memory.title);
    memory.details.text = cut(&card.text, TEXT_BYTES);
    memory.details.reason = cut(&card.reason, FIELD_BYTES);
    memory.details.anchor = cut(&anchor.join("#"), LINE_BYTES);
    if record.place.kind == Kind::DeadEnd {
        memory.work_state.rejected_directions = vec![record.summary.line.clone()];
        memory.details.goal = card.goal.unwrap_or_default();
    }
    Ok(memory)
}

/// Nothing in it differs between two clones, such as a file's time, so both arrive at the same id.
fn blank(record: &Record) -> Memory {
    let closed = record.summary.status.filter(|status| !status.is_open());
    let closed = closed.or(record.place.archived.then_some(Status::Archived));
    Memory {
        memory_id: MemoryId::default(),
        record_id: record.id().to_owned(),
        kind: record.place.kind,
        title: record.summary.title.clone(),
        at: record
            .summary
            .at
            .unwrap_or_default()
            .max(Timestamp::UNIX_EPOCH),
        standing: closed.map_or(Standing::Open, |_| Standing::Finished),
        work_state: State::default(),
        details: Details {
            label: closed.map(Status::word).unwrap_or_default().to_owned(),
            ..Details::default()
        },
    }
}

fn latest<T>(list: &[T]) -> &[T] {
    &list[list.len().saturating_sub(MAX_ITEMS)..]
}

/// Masked first, since half of a secret may not look like one.
fn cut(stored: &str, max: usize) -> String {
    text::clip(mask::printable(stored).trim(), max)
}
