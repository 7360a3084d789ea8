//! Everything about one record, plan item or session.

use crumbtrail_core::{Claim, Record, Store, Target, choose};
use crumbtrail_core::{Project, Result, Shelf, not_found};
use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::{Holder, Standing};
use crumbtrail_model::doc::Problem;
use crumbtrail_model::goal::{Detour, Task};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::{Checkpoint, Doc, Goal, Kind, Ref};
use crumbtrail_notes::{ListedNote, note_now};
use crumbtrail_sessions::{
    RecordedSession, catch_up_with, claimant, conversation_of, requests_in, session_named, trail_of,
};
use crumbtrail_work::{ListedCard, listed_as};
use jiff::Timestamp;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: &'static str,
    pub title: String,
    pub file: String,
    pub line: usize,
    /// `None` for a session.
    pub shelf: Option<Shelf>,
    pub archived: bool,
    /// Its text came with the repository, and this user neither wrote nor accepted it.
    pub foreign: bool,
    /// Set if the record is not in this worktree: the branch that has it.
    pub only_on: Option<String>,
    pub problems: Vec<Problem>,
    #[serde(flatten)]
    pub content: Content,
    #[serde(skip)]
    pub now: Timestamp,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Content {
    Goal {
        goal: Box<Goal>,
        claimed_by: Option<Holder>,
        /// One for each branch, newest first.
        checkpoints: Vec<Checkpoint>,
        archived_done: Vec<String>,
        dead_ends: Vec<ListedCard>,
        decisions: Vec<ListedCard>,
    },
    Task {
        task: Box<Task>,
    },
    Detour {
        detour: Detour,
    },
    Checkpoint {
        checkpoint: Box<Checkpoint>,
    },
    Card {
        card: Box<ListedCard>,
        /// Set if the card is about code in this worktree.
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<Box<ListedNote>>,
    },
    Session {
        agent: String,
        standing: Standing,
        branch: Option<String>,
        started: Timestamp,
        active: Timestamp,
        runtime: Runtime,
        work: Box<Work>,
        last_words: Option<String>,
    },
}

pub fn show(project: &Project, typed: &str) -> Result<Shown> {
    let mut store = Store::open(project)?;
    if let Some(target) = store.target(typed)? {
        return shown_here(&mut store, &target)?.ok_or_else(|| not_found("record", typed));
    }
    let Ref { id, item } = Ref::typed(typed);
    let far = Kind::ALL.into_iter().flat_map(|kind| store.elsewhere(kind));
    let (minor, major): (Vec<_>, Vec<_>) =
        far.partition(|far| far.record.place.kind == Kind::Checkpoint);
    for far in [major, minor] {
        if let Some(far) = choose(&id, far, |far| (far.record.id(), &far.record.summary.title))? {
            let branch = far.branch_name().to_owned();
            let target = Target {
                record: far.record,
                item,
            };
            let shown = shown_record(
                &store,
                &target,
                &Doc::from_bytes(&far.content),
                Some(branch),
            );
            return shown.ok_or_else(|| not_found("record", typed));
        }
    }
    let session = session_named(project, typed)?.and_then(|id| catch_up_with(project, &id));
    Ok(shown_session(
        project,
        session.ok_or_else(|| not_found("record", typed))?,
    ))
}

/// As [`show`], where records of different kinds may share the id.
pub fn show_record(project: &Project, kind: Kind, id: &str) -> Result<Shown> {
    let mut store = Store::open(project)?;
    let Some(record) = store.find(kind, id).cloned() else {
        return show(project, id);
    };
    let shown = shown_here(&mut store, &Target { record, item: None })?;
    shown.ok_or_else(|| not_found(kind.noun(), id))
}

/// A checkpoint as one save left it. `number` is a [`LogEntry::version`](crate::LogEntry::version).
pub fn show_save(project: &Project, number: i64) -> Result<Shown> {
    let store = Store::open(project)?;
    let version = store.journal.version(number)?;
    let save = version.filter(|it| it.place.kind == Kind::Checkpoint);
    let shown = save.and_then(|save| {
        let (record, doc) = (save.record()?, Doc::from_bytes(save.content.as_ref()?));
        shown_record(&store, &Target { record, item: None }, &doc, None)
    });
    shown.ok_or_else(|| not_found("checkpoint", &number.to_string()))
}

fn shown_here(store: &mut Store, target: &Target) -> Result<Option<Shown>> {
    let doc = store.doc(&target.record.place)?;
    let mut shown = shown_record(store, target, &doc, None);
    if let Some(Content::Card { note, .. }) = shown.as_mut().map(|shown| &mut shown.content)
        && target.record.summary.about.is_some()
    {
        *note = note_now(store, &target.record).ok().map(Box::new);
    }
    Ok(shown)
}

fn shown_session(project: &Project, session: RecordedSession) -> Shown {
    let work = Work {
        asked: requests_in(&conversation_of(project, &session)),
        ..Work::of(&session.entries)
    };
    Shown {
        reference: Ref::to(&session.id),
        kind: "session",
        title: work.asked.first().cloned().unwrap_or_default(),
        file: trail_of(project, &session.id).path.display().to_string(),
        line: 1,
        shelf: None,
        archived: false,
        foreign: false,
        only_on: None,
        problems: Vec::new(),
        now: project.now(),
        content: Content::Session {
            agent: session.name().to_owned(),
            standing: session.standing(project),
            branch: session.state.branch,
            started: session.state.started,
            active: session.heartbeat,
            runtime: session.state.runtime,
            work: Box::new(work),
            last_words: session.state.last_words,
        },
    }
}

fn shown_record(
    store: &Store,
    target: &Target,
    doc: &Doc,
    only_on: Option<String>,
) -> Option<Shown> {
    let record = &target.record;
    let (kind, located) = (record.place.kind, store.locate(record));
    let whole = |content| (kind.noun(), record.summary.title.clone(), 1, content);
    let (kind, title, line, content) = match (kind, &target.item) {
        (Kind::Goal, Some(item)) => {
            let goal = Goal::read(record.id(), doc);
            match goal.task(item).cloned() {
                Some(task) => (
                    "task",
                    task.title.clone(),
                    task.line,
                    Content::Task {
                        task: Box::new(task),
                    },
                ),
                None => {
                    let detour = goal.detours.into_iter().find(|detour| detour.id == *item)?;
                    (
                        "detour",
                        detour.title.clone(),
                        detour.line,
                        Content::Detour { detour },
                    )
                }
            }
        }
        (Kind::Goal, None) => whole(goal_content(store, record, doc, only_on.is_some())),
        (Kind::Checkpoint, _) => whole(Content::Checkpoint {
            checkpoint: Box::new(Checkpoint::read(doc)),
        }),
        _ => whole(Content::Card {
            card: Box::new(listed_as(store, record, doc)),
            note: None,
        }),
    };
    Some(Shown {
        reference: Ref {
            id: record.id().to_owned(),
            item: target.item.clone(),
        },
        file: located.file,
        shelf: Some(located.shelf),
        archived: located.archived,
        foreign: only_on.is_none() && store.is_foreign(record),
        problems: record
            .summary
            .problems
            .iter()
            .chain(&record.summary.secrets)
            .cloned()
            .collect(),
        now: store.project.now(),
        kind,
        title,
        line,
        only_on,
        content,
    })
}

fn goal_content(store: &Store, goal: &Record, doc: &Doc, is_far: bool) -> Content {
    let members = |kind| {
        let near = store.of_goal(kind, goal.id()).into_iter();
        let near = near.filter_map(|record| Some((record.clone(), store.doc(&record.place).ok()?)));
        let far = (is_far || kind == Kind::Checkpoint).then(|| store.elsewhere(kind));
        let far = far
            .into_iter()
            .flatten()
            .filter(|far| far.record.summary.goal.as_deref() == Some(goal.id()));
        near.chain(far.map(|far| (far.record, Doc::from_bytes(&far.content))))
            .collect::<Vec<_>>()
    };
    let cards = |kind| {
        members(kind)
            .iter()
            .map(|(record, doc)| listed_as(store, record, doc))
            .collect()
    };
    let (mut checkpoints, mut archived_done) = (Vec::new(), Vec::new());
    for (record, doc) in members(Kind::Checkpoint) {
        let checkpoint = Checkpoint::read(&doc);
        if record.place.archived && checkpoint.saved.is_none() {
            archived_done.extend(checkpoint.done)
        } else {
            checkpoints.push(checkpoint)
        }
    }
    checkpoints.sort_by_key(|checkpoint| std::cmp::Reverse(checkpoint.saved));
    Content::Goal {
        goal: Box::new(Goal::read(goal.id(), doc)),
        claimed_by: if goal.is_open() {
            claimant(store, goal.id(), Claim::Held)
        } else {
            None
        },
        dead_ends: cards(Kind::DeadEnd),
        decisions: cards(Kind::Decision),
        checkpoints,
        archived_done,
    }
}
