//! Chooses the work that a brief is about, and that a save goes to.
//!
//! `goals` and `unsaved` find the two kinds of work, and `settled` what only gets a few lines.
//! `recent` says which sessions are read at all.
//! `branches` says which of it is on this branch, and `ancestry` which sessions share one piece.

mod ancestry;
mod branches;
mod goals;
mod recent;
mod settled;
mod unsaved;

pub use ancestry::Tie;
pub use recent::WEEK;
pub use settled::Latest;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use crumbtrail_core::{Record, Store};
use crumbtrail_model::Kind;
use crumbtrail_model::activity::Work;
use crumbtrail_sessions::{RecordedSession, TrailFile};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::branches::Branches;
use crate::topic::Words;

/// The work to offer: a goal, trails, or both.
#[derive(Debug, Default)]
pub struct Choice<'a> {
    pub goal: Option<&'a Record>,
    /// The checkpoints that speak for the goal here, newest first.
    pub checkpoints: Vec<&'a Record>,
    /// Sessions, each with the time after which its work is unsaved; the latest comes last.
    pub trails: Vec<(&'a RecordedSession, Timestamp)>,
}

/// A choice by its ids, so that another process can take it up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pinned {
    pub goal: Option<String>,
    /// As [`Choice::trails`].
    pub sessions: Vec<(String, Timestamp)>,
}

impl<'a> Choice<'a> {
    pub fn pin(&self) -> Pinned {
        Pinned {
            goal: self.goal.map(|goal| goal.id().to_owned()),
            sessions: self
                .trails
                .iter()
                .map(|(it, since)| (it.id.clone(), *since))
                .collect(),
        }
    }

    pub fn of_sessions(trails: Vec<(&'a RecordedSession, Timestamp)>) -> Self {
        Self {
            trails,
            ..Self::default()
        }
    }

    pub fn work(&self) -> Work {
        let entries = (self.trails.iter()).flat_map(|(session, since)| session.after(*since));
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.at);
        Work::of(entries)
    }

    pub fn has(&self, session: &RecordedSession) -> bool {
        self.trails.iter().any(|(own, _)| own.id == session.id)
    }

    /// The session that the work stopped with. A later one may have only talked about it.
    pub fn last_worker(&self) -> Option<(&'a RecordedSession, Timestamp)> {
        let worked = (self.trails.iter()).rfind(|(it, since)| it.worked_after(*since).is_some());
        worked.or(self.trails.last()).copied()
    }

    /// When its first session started, or its goal if that is older.
    pub fn began(&self) -> Timestamp {
        let started = self.trails.iter().map(|(session, _)| session.state.started);
        started
            .chain(self.goal.map(Record::at))
            .min()
            .unwrap_or_default()
    }

    pub fn is_one_shot(&self) -> bool {
        self.goal.is_none() && self.trails.iter().all(|(session, _)| session.is_one_shot())
    }

    /// When it was last saved or worked on.
    fn worked_at(&self) -> Option<Timestamp> {
        let worked = self
            .trails
            .iter()
            .filter_map(|(session, since)| session.worked_after(*since));
        worked
            .chain(self.checkpoints.first().map(|saved| saved.at()))
            .max()
    }
}

/// Goals, checkpoints and recent sessions, seen from this branch and worktree.
pub struct Selector<'a> {
    pub store: &'a Store<'a>,
    /// Newest first.
    pub sessions: Vec<RecordedSession>,
    /// The others, with their heartbeats.
    unread: Vec<(TrailFile, Timestamp)>,
    /// By goal, newest first, without those that were archived apart from their goal.
    pub checkpoints: HashMap<&'a str, Vec<&'a Record>>,
    branches: Branches<'a>,
    /// What the acting session says of its work in the save or the plan at hand.
    stated: Words,
    /// By session and the time of its brief.
    ties: RefCell<HashMap<(String, Timestamp), Tie>>,
    latest_goal: OnceCell<Option<(&'a Record, Timestamp)>>,
}

impl<'a> Selector<'a> {
    /// Loads the recent sessions, and first adds to each what has happened since its last hook.
    pub fn catch_up(store: &'a Store<'a>) -> Self {
        let project = store.project;
        store.refresh_in_parallel(&[Kind::Goal, Kind::Checkpoint]);
        let mut checkpoints: HashMap<&str, Vec<&Record>> = HashMap::new();
        for record in store.records(Kind::Checkpoint) {
            let is_archived = |goal| {
                store
                    .find(Kind::Goal, goal)
                    .is_some_and(|goal| goal.place.archived)
            };
            if let Some(goal) = &record.summary.goal
                && (!record.place.archived || (record.summary.at.is_some() && is_archived(goal)))
            {
                checkpoints.entry(goal).or_default().push(record);
            }
        }
        for list in checkpoints.values_mut() {
            list.sort_by_key(|record| std::cmp::Reverse(record.at()));
        }
        let recent::Sessions { read, unread } = recent::read_recent(store);
        Self {
            store,
            sessions: read,
            unread,
            checkpoints,
            branches: Branches::of(project),
            stated: Words::default(),
            ties: RefCell::default(),
            latest_goal: OnceCell::new(),
        }
    }

    pub(crate) fn stating<S: AsRef<str>>(self, texts: impl IntoIterator<Item = S>) -> Self {
        Self {
            stated: Words::of(texts),
            ..self
        }
    }

    fn session(&self, id: &str) -> Option<&RecordedSession> {
        self.sessions.iter().find(|session| session.id == id)
    }

    pub fn own(&self) -> Option<&RecordedSession> {
        self.session(&self.store.project.session.id)
    }

    /// Whether a session last edited, or last ran something, on this branch.
    pub fn was_here(&self, session: &RecordedSession) -> bool {
        let state = &session.state;
        let is_here = |branch| self.branches.is_here(branch, state.was_there_at);
        is_here(state.branch.as_ref())
            || (state.edited_on.is_some() && is_here(state.edited_on.as_ref()))
            || state
                .other_worktrees
                .contains(&self.store.project.worktree_id)
    }

    /// What a new session is offered: the work that was last done here, saved or not. Failing that,
    /// the next on the roadmap. What a script did in one shot comes last.
    pub fn latest(&self) -> Choice<'_> {
        let mut unsaved = self.latest_unsaved();
        if let Some((goal, visited)) = self.latest_goal() {
            let choice = self.about(goal);
            let worked = choice.worked_at().max(Some(visited));
            let is_later = |other: &Choice| {
                let is_here = |(last, _): (&RecordedSession, _)| {
                    !choice.has(last) && last.state.worktree == self.store.project.worktree_id
                };
                !other.is_one_shot()
                    && other.last_worker().is_some_and(is_here)
                    && (self.is_a_scripts(goal) || other.work().changed_at > worked)
            };
            return unsaved.filter(is_later).unwrap_or(choice);
        }
        if let Some(choice) = unsaved.take_if(|choice| !choice.is_one_shot()) {
            return choice;
        }
        let planned = self.first_ready().map(|goal| self.about(goal));
        let others = [planned, unsaved, self.investigation()]
            .into_iter()
            .flatten();
        others.min_by_key(Choice::is_one_shot).unwrap_or_default()
    }

    pub fn pinned(&self, pinned: &Pinned) -> Choice<'_> {
        let goal = pinned
            .goal
            .as_ref()
            .and_then(|id| self.store.find(Kind::Goal, id));
        let mut choice = goal.map(|goal| self.about(goal)).unwrap_or_default();
        for (id, since) in &pinned.sessions {
            let session = self.session(id).filter(|it| !choice.has(it));
            choice
                .trails
                .extend(session.map(|session| (session, *since)));
        }
        choice
    }

    /// What the acting session gets back after a compaction: nothing that is someone else's.
    pub fn own_work(&self) -> Choice<'_> {
        let goal = self.goal_in_hand();
        let checkpoints = goal
            .map(|goal| self.checkpoints_here(goal.id()))
            .unwrap_or_default();
        let saved = checkpoints
            .first()
            .map_or(Timestamp::MIN, |checkpoint| checkpoint.at());
        let mut trails = Vec::new();
        if let Some(own) = self.own() {
            let inherited = (self.sessions.iter().rev()).filter(|other| self.inherits(own, other));
            for session in inherited.chain([own]) {
                let since = self.unsaved_since(session, goal, saved);
                let since = since.filter(|&since| !Work::of(session.after(since)).is_empty());
                trails.extend(since.map(|since| (session, since)));
            }
        }
        Choice {
            goal,
            checkpoints,
            trails,
        }
    }

    /// The acting session's work with what others have added to it, if anyone has done anything in
    /// this project after `since`.
    pub fn own_work_after(&self, since: Timestamp) -> Option<Choice<'_>> {
        let (store, own) = (self.store, self.own()?);
        let others = self
            .sessions
            .iter()
            .rev()
            .filter(|other| other.id != own.id);
        let others: Vec<_> = others
            .filter(|other| Work::of(other.after(since)).changed_at.is_some())
            .collect();
        let mut rows = store.sessions.rows();
        let is_saved = rows.any(|(id, row)| *id != own.id && row.active > since);
        let own_head = Work::of(&own.entries)
            .commits
            .pop()
            .map(|it| it.sha)
            .or(own.state.base.clone());
        let head = store
            .project
            .status()
            .and_then(|status| status.head.as_ref());
        let is_committed = head
            .zip(own_head)
            .is_some_and(|(head, own)| !head.starts_with(&own))
            && self.branches.has_head_moved_since(since);
        if others.is_empty() && !is_saved && !is_committed {
            return None;
        }
        // Its goal may be finished by now, which it needs to know above all.
        let own_goal = store
            .sessions
            .goal_of(&own.id)
            .and_then(|id| store.find(Kind::Goal, id));
        let own_goal = own_goal.filter(|goal| goal.is_open() || goal.modified > since);
        if let Some(goal) = own_goal.or_else(|| self.goal_in_hand()) {
            return Some(self.about(goal));
        }
        let mut choice = self.own_work();
        for other in others {
            let goes_on = other.state.offers.iter().any(|offer| {
                offer.sessions.contains(&own.id) && self.tie_to_offer(other, offer) != Tie::None
            });
            if goes_on && !choice.has(other) {
                choice.trails.push((other, Timestamp::MIN));
            }
        }
        Some(choice)
    }
}
