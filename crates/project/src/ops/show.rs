//! Everything about one record, plan item or session.

use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::{Holder, Standing};
use crumbtrail_model::checkpoint::Checkpoint;
use crumbtrail_model::doc::{Doc, Problem};
use crumbtrail_model::goal::{Detour, Goal, Task};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::record::{Kind, Ref};
use jiff::Timestamp;
use serde::Serialize;

use super::{ListedCard, ListedNote};
use crate::sessions::{Claim, Seen, requests_in};
use crate::store::{Record, Shelf, Store, Target, choose, not_found};
use crate::{Project, Result};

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

impl Project {
    pub fn show(&self, typed: &str) -> Result<Shown> {
        let store = Store::read(self)?;
        if let Some(target) = store.target(typed)? {
            let doc = store.doc(&target.record.place)?;
            let shown = store.shown(&target, &doc, None);
            let mut shown = shown.ok_or_else(|| not_found("record", typed))?;
            if let (Content::Card { note, .. }, Some(_)) =
                (&mut shown.content, &target.record.summary.about)
            {
                drop(store);
                *note = self.note_now(&target.record).ok().map(Box::new);
            }
            return Ok(shown);
        }
        let Ref { id, item } = Ref::typed(typed);
        let far = Kind::ALL.into_iter().flat_map(|kind| store.elsewhere(kind));
        let (minor, major): (Vec<_>, Vec<_>) =
            far.partition(|far| far.record.place.kind == Kind::Checkpoint);
        for far in [major, minor] {
            if let Some(far) = choose(&id, far, |far| (far.record.id(), &far.record.summary.title))?
            {
                let branch = far.branch_name().to_owned();
                let target = Target {
                    record: far.record,
                    item,
                };
                let shown = store.shown(&target, &Doc::from_bytes(&far.content), Some(branch));
                return shown.ok_or_else(|| not_found("record", typed));
            }
        }
        let seen = self.session_named(typed)?.and_then(|id| self.seen(&id));
        Ok(self.shown_session(seen.ok_or_else(|| not_found("record", typed))?))
    }

    /// The session with a trail whose id is, or starts with, `typed`.
    pub(super) fn session_named(&self, typed: &str) -> Result<Option<String>> {
        let ids = self
            .trail_files()
            .into_iter()
            .map(|(trail, _)| trail.id)
            .collect();
        choose(&Ref::typed(typed).bare(), ids, |id: &String| (id, ""))
    }

    fn shown_session(&self, seen: Seen) -> Shown {
        let work = Work {
            asked: requests_in(&self.conversation(&seen)),
            ..Work::of(&seen.entries)
        };
        Shown {
            reference: Ref::to(&seen.id),
            kind: "session",
            title: work.asked.first().cloned().unwrap_or_default(),
            file: self.trail(&seen.id).path.display().to_string(),
            line: 1,
            shelf: None,
            archived: false,
            only_on: None,
            problems: Vec::new(),
            now: self.now(),
            content: Content::Session {
                agent: seen.name().to_owned(),
                standing: seen.standing(self),
                branch: seen.state.branch,
                started: seen.state.started,
                active: seen.heartbeat,
                runtime: seen.state.runtime,
                work: Box::new(work),
                last_words: seen.state.last_words,
            },
        }
    }
}

impl Store<'_> {
    fn shown(&self, target: &Target, doc: &Doc, only_on: Option<String>) -> Option<Shown> {
        let record = &target.record;
        let (kind, located) = (record.place.kind, self.locate(record));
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
            (Kind::Goal, None) => whole(self.goal_content(record, doc, only_on.is_some())),
            (Kind::Checkpoint, _) => whole(Content::Checkpoint {
                checkpoint: Box::new(Checkpoint::read(doc)),
            }),
            _ => whole(Content::Card {
                card: Box::new(self.listed_as(record, doc)),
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
            problems: record
                .summary
                .problems
                .iter()
                .chain(&record.summary.secrets)
                .cloned()
                .collect(),
            now: self.project.now(),
            kind,
            title,
            line,
            only_on,
            content,
        })
    }

    fn goal_content(&self, goal: &Record, doc: &Doc, is_far: bool) -> Content {
        let members = |kind| {
            let near = self.of_goal(kind, goal.id()).into_iter();
            let near =
                near.filter_map(|record| Some((record.clone(), self.doc(&record.place).ok()?)));
            let far = (is_far || kind == Kind::Checkpoint).then(|| self.elsewhere(kind));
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
                .map(|(record, doc)| self.listed_as(record, doc))
                .collect()
        };
        let (mut checkpoints, mut archived_done) = (Vec::new(), Vec::new());
        for (record, doc) in members(Kind::Checkpoint) {
            let checkpoint = Checkpoint::read(&doc);
            match record.place.archived && checkpoint.saved.is_none() {
                true => archived_done.extend(checkpoint.done),
                false => checkpoints.push(checkpoint),
            }
        }
        checkpoints.sort_by_key(|checkpoint| std::cmp::Reverse(checkpoint.saved));
        Content::Goal {
            goal: Box::new(Goal::read(goal.id(), doc)),
            claimed_by: self
                .claimant(goal.id(), Claim::Held)
                .filter(|_| goal.is_open()),
            dead_ends: cards(Kind::DeadEnd),
            decisions: cards(Kind::Decision),
            checkpoints,
            archived_done,
        }
    }
}
