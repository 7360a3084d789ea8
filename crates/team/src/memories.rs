//! Which records may leave the machine, and as what. Trails are never looked at.

use std::collections::{BTreeMap, HashMap, HashSet};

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

/// A memory, and the files that it was made of.
pub struct Outbound {
    pub memory: Memory,
    /// For a goal, its checkpoints on the memory's branch. The last is the one that the memory has.
    pub checkpoints: Vec<Record>,
}

#[derive(Default)]
pub struct Gathered {
    /// Goals first.
    pub memories: Vec<Outbound>,
    pub held: Vec<(Record, Hold)>,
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

/// Changes whenever there could be something to push, and opens no record.
pub fn digest_for_team(store: &Store, reach: Reach) -> String {
    let stamp = |record: &Record| format!("{:?} {}\n", record.place, record.hash);
    let stamps: String = store.all_records().map(stamp).collect();
    // A deletion counts once it is committed.
    let project = store.project;
    let head = project.git().and_then(|git| git.commit_named("HEAD"));
    text::digest(format!(
        "{reach:?} {head:?} {}\n{stamps}",
        project.is_sensitive()
    ))
}

pub fn gather_memories(store: &Store, reach: Reach) -> Result<Gathered> {
    let sensitive = store.sensitive();
    let is_damaged = |record: &Record| {
        let is_whole = |doc: Doc| doc.problems().is_empty() && format_problem(&doc).is_none();
        !record.summary.problems.is_empty() && !store.doc(&record.place).is_ok_and(is_whole)
    };
    // Damage may hide a mark, which would cover the whole goal.
    let parts = [Kind::Goal, Kind::Checkpoint]
        .into_iter()
        .flat_map(|kind| store.records(kind));
    let damaged: HashSet<_> = parts
        .filter(|it| is_damaged(it))
        .filter_map(Record::goal)
        .collect();
    let mut gathered = Gathered::default();
    let mut members: HashMap<&str, Vec<&Record>> = HashMap::new();
    let mut free = Vec::new();
    for record in store.all_records() {
        let hold = if sensitive.covers(record) {
            Some(Hold::Sensitive)
        } else if is_damaged(record) || record.goal().is_some_and(|goal| damaged.contains(goal)) {
            Some(Hold::Damaged)
        } else {
            (record.place.shelf == Shelf::Private && reach < Reach::Private)
                .then_some(Hold::Private)
        };
        let is_checkpoint = record.place.kind == Kind::Checkpoint;
        match hold {
            Some(_) if is_checkpoint => {}
            Some(hold) => gathered.held.push((record.clone(), hold)),
            None => {
                members
                    .entry(record.goal().unwrap_or_default())
                    .or_default()
                    .push(record);
                free.extend((!is_checkpoint).then_some(record));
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
        // An empty file says nothing.
        if record.summary.title.is_empty() {
            continue;
        }
        if record.place.kind == Kind::Goal {
            let members = members.remove(record.id()).unwrap_or_default();
            gathered
                .memories
                .extend(goal_memories(store, record, members)?);
            continue;
        }
        let mut memory = card_memory(store, record)?;
        if superseded.contains(&record.place) {
            (memory.standing, memory.details.label) = (Standing::Superseded, "superseded".into());
        }
        gathered.memories.push(Outbound {
            memory: memory.sealed(),
            checkpoints: Vec::new(),
        });
    }
    Ok(gathered)
}

/// One for each branch that the goal has a checkpoint on, or else one without any.
fn goal_memories(store: &Store, goal: &Record, mut members: Vec<&Record>) -> Result<Vec<Outbound>> {
    members.sort_by_key(|member| (!member.place.archived, member.summary.at));
    let of_kind = |kind| {
        members
            .iter()
            .copied()
            .filter(move |member| member.place.kind == kind)
    };
    let dead_ends: Vec<_> = of_kind(Kind::DeadEnd).collect();
    // What `tidy` has archived apart from its goal is no branch's checkpoint.
    let counts =
        |it: &&Record| !it.place.archived || (goal.place.archived && it.summary.at.is_some());
    let mut branches: BTreeMap<_, Vec<Record>> = BTreeMap::new();
    for saved in of_kind(Kind::Checkpoint).filter(counts) {
        branches
            .entry(&saved.summary.branch)
            .or_default()
            .push(saved.clone());
    }
    if branches.is_empty() {
        branches.insert(&None, Vec::new());
    }
    let outbound = |checkpoints: Vec<Record>| {
        let saved = checkpoints
            .last()
            .map(|it| store.doc(&it.place))
            .transpose()?;
        let saved = saved.as_ref().map(Checkpoint::read).unwrap_or_default();
        let memory = goal_memory(store, goal, saved, latest(&dead_ends))?.sealed();
        Ok(Outbound {
            memory,
            checkpoints,
        })
    };
    branches.into_values().map(outbound).collect()
}

fn goal_memory(
    store: &Store,
    record: &Record,
    saved: Checkpoint,
    dead_ends: &[&Record],
) -> Result<Memory> {
    let doc = store.doc(&record.place)?;
    let goal = Goal::read(record.id(), &doc);
    let mut memory = blank(record);
    let steps = goal
        .tasks
        .iter()
        .flat_map(|task| [task.started, task.finished]);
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
    memory.details.plan = words_of(Kind::Goal, &doc).plan;
    memory.details.branch = cut(&saved.branch.unwrap_or_default(), LINE_BYTES);
    memory.details.dead_ends = dead_ends.iter().map(|card| card.id().to_owned()).collect();
    Ok(memory)
}

/// The part of a memory that its [wording](Details::wording) is a digest of.
pub fn words_of(kind: Kind, doc: &Doc) -> Details {
    if kind == Kind::Goal {
        return Details {
            plan: cut(&doc.text(), TEXT_BYTES),
            ..Details::default()
        };
    }
    let card = Card::read(doc);
    let anchor: Vec<_> = ["path", "symbol"]
        .iter()
        .filter_map(|key| doc.get(key))
        .collect();
    Details {
        text: cut(&card.text, TEXT_BYTES),
        reason: cut(&card.reason, FIELD_BYTES),
        anchor: cut(&anchor.join("#"), LINE_BYTES),
        ..Details::default()
    }
}

fn card_memory(store: &Store, record: &Record) -> Result<Memory> {
    let (doc, mut memory) = (store.doc(&record.place)?, blank(record));
    memory.work_state.intent.clone_from(&memory.title);
    memory.details = Details {
        label: memory.details.label,
        ..words_of(record.place.kind, &doc)
    };
    if record.place.kind == Kind::DeadEnd {
        memory.work_state.rejected_directions = vec![record.summary.line.clone()];
        memory.details.goal = record.summary.goal.clone().unwrap_or_default();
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

/// Whether [`cut`] has shortened one of its texts.
pub fn is_shortened(memory: &Memory) -> bool {
    let (state, details) = (&memory.work_state, &memory.details);
    let texts = [&details.plan, &details.text].map(|it| (it, TEXT_BYTES));
    let fields = [
        &details.reason,
        &state.intent,
        &state.current_direction,
        &state.unresolved_question,
        &state.next_experiment,
    ];
    let lines = [&state.explored_directions, &state.done, &state.blockers]
        .into_iter()
        .flatten();
    let mut all = texts
        .into_iter()
        .chain(fields.map(|it| (it, FIELD_BYTES)))
        .chain(lines.map(|it| (it, LINE_BYTES)));
    all.any(|(text, max)| text.ends_with('…') && text.len() > max / 2)
}
