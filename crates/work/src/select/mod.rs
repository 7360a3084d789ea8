//! Chooses the work that a brief is about.

mod settled;

pub use settled::Latest;

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;

use crumbtrail_core::git::{self, Worktree};
use crumbtrail_core::store::{Record, Store};
use crumbtrail_model::activity::{Turn, Work};
use crumbtrail_model::goal::Status;
use crumbtrail_model::record::Kind;
use crumbtrail_sessions::{RecordedSession, catch_up_with, trail_files};
use jiff::{SignedDuration, Timestamp};

use crate::worktrees::take_other_worktrees;

/// A trail that no checkpoint has adopted is offered for this long, and then gets a line.
pub const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Bounds the cost of a session start, however busy the week was.
const MAX_ENTRIES: usize = 20_000;

/// The work to offer: a goal, trails, or both.
#[derive(Debug, Default)]
pub struct Choice<'a> {
    pub goal: Option<&'a Record>,
    /// The checkpoints that speak for the goal here, newest first.
    pub checkpoints: Vec<&'a Record>,
    /// Sessions, each with the time after which its work is unsaved; the latest comes last.
    pub trails: Vec<(&'a RecordedSession, Timestamp)>,
}

impl Choice<'_> {
    pub fn work(&self) -> Work {
        let entries = self
            .trails
            .iter()
            .flat_map(|(session, since)| session.after(*since));
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.at);
        Work::of(entries)
    }
}

/// Goals, checkpoints and recent sessions, seen from this branch and worktree.
pub struct Selector<'a> {
    pub store: &'a Store<'a>,
    /// Newest first.
    pub sessions: Vec<RecordedSession>,
    /// By goal, newest first, without those that were archived apart from their goal.
    pub checkpoints: HashMap<&'a str, Vec<&'a Record>>,
    /// Other names for the work on this branch.
    taken_in: OnceCell<Vec<String>>,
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
        let (mut sessions, mut entries) = (Vec::new(), 0);
        for (trail, heartbeat) in trail_files(project) {
            let goal = store
                .sessions
                .goal_of(&trail.id)
                .and_then(|id| store.find(Kind::Goal, id));
            let matters =
                project.now().duration_since(heartbeat) < WEEK || goal.is_some_and(Record::is_open);
            if (matters && entries < MAX_ENTRIES) || trail.id == project.session.id {
                sessions.extend(
                    catch_up_with(project, &trail.id)
                        .inspect(|session| entries += session.entries.len()),
                );
            }
        }
        Self {
            store,
            sessions,
            checkpoints,
            taken_in: OnceCell::new(),
        }
    }

    pub fn own(&self) -> Option<&RecordedSession> {
        self.sessions
            .iter()
            .find(|session| session.id == self.store.project.session.id)
    }

    /// Whether work on `branch` is offered here. The default branch takes in those that are gone or
    /// merged into it.
    pub fn is_here(&self, branch: Option<&String>) -> bool {
        let project = self.store.project;
        let Some(worktree) = project
            .worktree
            .as_ref()
            .filter(|_| branch != project.branch.as_ref())
        else {
            return true;
        };
        let Some(all) = project.branches() else {
            return false;
        };
        let on_default = all.default.is_none() || all.default == project.branch;
        let taken_in = self.taken_in.get_or_init(|| {
            let merged = project
                .git()
                .filter(|_| on_default)
                .and_then(|git| git.merged_branches());
            let in_use: Vec<_> = worktree.all().iter().filter_map(Worktree::branch).collect();
            // A branch without commits of its own only looks merged.
            let merged = merged
                .into_iter()
                .flatten()
                .filter(|name| !in_use.contains(name) && worktree.has_own_commits(name));
            let former = project
                .branch
                .iter()
                .flat_map(|name| worktree.former_names(name));
            merged
                .chain(former.filter(|name| !all.local.contains(name)))
                .collect()
        });
        match branch {
            Some(name) => (on_default && !all.local.contains(name)) || taken_in.contains(name),
            None => on_default,
        }
    }

    /// Whether a session last edited, or last ran something, on this branch.
    pub fn was_here(&self, session: &RecordedSession) -> bool {
        let edited_on = session.state.edited_on.as_ref();
        self.is_here(session.state.branch.as_ref())
            || (edited_on.is_some() && self.is_here(edited_on))
            || (session.state.other_worktrees).contains(&self.store.project.worktree_id)
    }

    /// The time after which a session's work is not in the checkpoint of `goal`, `saved` then.
    /// Another session's save does not speak for it.
    fn unsaved_since(
        &self,
        session: &RecordedSession,
        goal: Option<&Record>,
        saved: Timestamp,
    ) -> Option<Timestamp> {
        match self.store.sessions.get(&session.id) {
            Some(row) if goal.is_some() && row.goal.as_deref() == goal.map(Record::id) => {
                Some(row.covered)
            }
            _ => Some(
                self.loose_since(session)?
                    .max(self.as_seen(session, goal, saved)),
            ),
        }
    }

    /// The time of a save, to hold a session's times against. A save from the future came before a
    /// session that was offered its goal.
    fn as_seen(
        &self,
        session: &RecordedSession,
        goal: Option<&Record>,
        saved: Timestamp,
    ) -> Timestamp {
        let offered = session.state.offered.as_ref().map(|(id, _)| id.as_str());
        if saved > self.store.project.now() && offered == goal.map(Record::id) {
            Timestamp::MIN
        } else {
            saved
        }
    }

    /// A goal's checkpoints on this branch; if it has none, its newest.
    pub fn checkpoints_here(&self, goal: &str) -> Vec<&'a Record> {
        let all = self.checkpoints.get(goal).map_or(&[][..], Vec::as_slice);
        let here = all
            .iter()
            .filter(|record| self.is_here(record.summary.branch.as_ref()));
        let here: Vec<_> = here.copied().collect();
        if here.is_empty() {
            all.first().copied().into_iter().collect()
        } else {
            here
        }
    }

    /// For a session that belongs to no open goal, the time after which its work is its own.
    pub(super) fn loose_since(&self, session: &RecordedSession) -> Option<Timestamp> {
        let row = self.store.sessions.get(&session.id);
        let Some((row, goal)) = row.and_then(|row| Some((row, row.goal.as_ref()?))) else {
            return Some(Timestamp::MIN);
        };
        match self.store.find(Kind::Goal, goal) {
            Some(goal) if goal.is_open() => None,
            Some(finished) => Some(finished.modified.max(row.active)),
            // Its goal is on the branch where it worked, or else has been undone or deleted.
            None => self
                .is_here(session.state.branch.as_ref())
                .then_some(Timestamp::MIN),
        }
    }

    /// Unsaved work that is still worth offering, the latest first. Sessions that took over from
    /// one another are one piece of work.
    pub fn unsaved(&self) -> Vec<Choice<'_>> {
        let now = self.store.project.now();
        let recent = self
            .sessions
            .iter()
            .filter(|session| now.duration_since(session.heartbeat) < WEEK);
        let worked = recent.filter_map(|session| {
            let since = self.loose_since(session)?;
            Some((session.worked_after(since)?, (session, since)))
        });
        let mut worked: Vec<_> = worked.collect();
        worked.sort_by_key(|&(at, _)| at);
        let mut choices = Vec::new();
        while let Some((_, head)) = worked.pop() {
            let earlier = worked.extract_if(.., |(_, (other, _))| head.0.inherits(other));
            let mut trails: Vec<_> = earlier.map(|(_, trail)| trail).collect();
            // Those that only investigated come before the edits that they led to.
            let mut talked = self.continued_by(head.0);
            talked.retain(|(session, since)| session.worked_after(*since).is_none());
            trails.splice(0..0, talked);
            trails.push(head);
            choices.push(Choice {
                trails,
                ..Choice::default()
            });
        }
        choices.retain(|choice| !self.is_wrapped_up(choice));
        choices
    }

    /// The sessions without an open goal that `seen` has taken over from, oldest first.
    pub fn continued_by(&self, session: &RecordedSession) -> Vec<(&RecordedSession, Timestamp)> {
        let earlier = self
            .sessions
            .iter()
            .rev()
            .filter(|other| session.inherits(other));
        earlier
            .filter_map(|other| Some((other, self.loose_since(other)?)))
            .collect()
    }

    /// Whether the last session stopped cleanly, and everything that was edited is committed.
    pub fn is_wrapped_up(&self, choice: &Choice) -> bool {
        let (project, mut work) = (self.store.project, choice.work());
        let Some((last, _)) = choice
            .trails
            .last()
            .filter(|(s, _)| s.state.turn == Turn::Answered)
        else {
            return false;
        };
        let elsewhere = take_other_worktrees(project, &mut work.edited_outside);
        if elsewhere
            .iter()
            .any(|other| other.uncommitted.as_ref().is_none_or(|it| !it.is_empty()))
        {
            return false;
        }
        if last.state.worktree != project.worktree_id || !self.is_here(last.state.branch.as_ref()) {
            // Out of sight of `git status`: go by whether a commit came last.
            let last_change = last
                .entries
                .iter()
                .rfind(|entry| Some(entry.at) == work.changed_at);
            return last_change.is_some_and(|entry| !Work::of([entry]).commits.is_empty());
        }
        let is_clean =
            |status: &git::Status| !work.edited.iter().any(|p| status.changed.contains(p));
        project.status().is_some_and(is_clean)
    }

    /// What a new session is offered.
    pub fn latest(&self) -> Choice<'_> {
        if let Some(goal) = self.latest_goal() {
            return self.about(goal);
        }
        let planned = || Some(self.about(self.first_ready()?));
        let unsaved = self.latest_unsaved().or_else(planned);
        unsaved.or_else(|| self.investigation()).unwrap_or_default()
    }

    /// The latest unsaved work on this branch, in this worktree if there is any.
    pub fn latest_unsaved(&self) -> Option<Choice<'_>> {
        let project = self.store.project;
        let mut here = self.unsaved();
        here.retain(|choice| {
            choice
                .trails
                .last()
                .is_some_and(|(session, _)| self.was_here(session))
        });
        here.sort_by_key(|choice| {
            choice
                .trails
                .last()
                .is_some_and(|(session, _)| session.state.worktree != project.worktree_id)
        });
        here.into_iter().next()
    }

    /// The open goal last worked on here, in this worktree if any was.
    fn latest_goal(&self) -> Option<&'a Record> {
        let (store, project) = (self.store, self.store.project);
        let mut visits: HashMap<&str, Vec<_>> = HashMap::new();
        for visit in store.sessions.visits() {
            visits.entry(&visit.goal).or_default().push((
                visit.branch.as_ref(),
                &visit.worktree,
                visit.at,
            ));
        }
        for session in &self.sessions {
            if let (Some(goal), Some(at)) = (
                store.sessions.goal_of(&session.id),
                Work::of(&session.entries).changed_at,
            ) {
                visits.entry(goal).or_default().push((
                    session.state.branch.as_ref(),
                    &session.state.worktree,
                    at,
                ));
            }
        }
        let is_other_worktree = |id: &String| {
            *id != project.worktree_id
                && !project.worktree.as_ref().is_some_and(|w| w.was_removed(id))
        };
        let goals = store
            .records(Kind::Goal)
            .iter()
            .filter(|goal| goal.is_open());
        let ranked = goals.filter_map(|goal| {
            let visits = visits.get(goal.id()).map_or(&[][..], Vec::as_slice);
            let checkpoints = self
                .checkpoints
                .get(goal.id())
                .map_or(&[][..], Vec::as_slice);
            let saved = checkpoints
                .iter()
                .find(|c| self.is_here(c.summary.branch.as_ref()));
            let is_planned = goal.summary.status == Some(Status::Planned);
            // Begun by someone else, with nothing to say where: it belongs to any branch.
            let is_unplaced = visits.is_empty() && checkpoints.is_empty() && !is_planned;
            let here: Vec<_> = visits
                .iter()
                .filter(|visit| self.is_here(visit.0))
                .collect();
            // Work that was begun here, and then saved only on another branch, has moved there.
            let moved =
                (checkpoints.first()).filter(|c| saved.is_none() && c.summary.branch.is_some());
            let moved = moved.map(|c| c.at());
            let times = here.iter().map(|visit| visit.2);
            let times = times.filter(|&at| !is_planned && Some(at) >= moved);
            let times = times
                .chain(saved.map(|c| c.at()))
                .chain(is_unplaced.then_some(goal.at()));
            let in_this_worktree = here.is_empty() || here.iter().any(|v| !is_other_worktree(v.1));
            Some(((in_this_worktree, times.max()?), goal))
        });
        ranked.max_by_key(|&(rank, _)| rank).map(|(_, goal)| goal)
    }

    /// The first planned goal on the roadmap that waits on nothing.
    fn first_ready(&self) -> Option<&'a Record> {
        let store = self.store;
        let is_open = |id: &String| store.find(Kind::Goal, id).is_some_and(Record::is_open);
        let ready = store.records(Kind::Goal).iter().filter(|goal| {
            goal.is_open()
                && goal.summary.status == Some(Status::Planned)
                && !goal.summary.links.iter().any(is_open)
        });
        ready.min_by(|a, b| a.order().total_cmp(&b.order()))
    }

    /// A goal, with what has happened here since its checkpoint.
    pub fn about(&self, goal: &'a Record) -> Choice<'_> {
        let checkpoints = self.checkpoints_here(goal.id());
        let saved = checkpoints
            .first()
            .map_or(goal.at(), |checkpoint| checkpoint.at());
        // A session that saved nothing goes with the goal that it was offered, or with the latest.
        let is_latest = LazyCell::new(|| self.latest_goal().is_none_or(|l| l.id() == goal.id()));
        let may_belong = |session: &RecordedSession| match self.store.sessions.goal_of(&session.id)
        {
            Some(own) if own == goal.id() => true,
            _ if !goal.is_open() => false,
            _ => match &session.state.offered {
                Some((offered, _)) if offered == goal.id() => true,
                _ => *is_latest,
            },
        };
        let mut trails = Vec::new();
        for session in self
            .sessions
            .iter()
            .filter(|session| self.was_here(session) && may_belong(session))
        {
            let saved = self.as_seen(session, Some(goal), saved);
            // If it was already changing files, and the save did not adopt it, it is other work.
            let before_save = |own| Work::of(session.after(own).filter(|entry| entry.at <= saved));
            let is_apart = self
                .loose_since(session)
                .is_some_and(|own| before_save(own).changed_at.is_some());
            let Some(since) = self
                .unsaved_since(session, Some(goal), saved)
                .filter(|_| !is_apart)
            else {
                continue;
            };
            trails.extend(
                self.last_change_of(session, since)
                    .map(|at| (at, (session, since))),
            );
        }
        trails.sort_by_key(|&(at, _)| at);
        let trails = trails.into_iter().map(|(_, trail)| trail).collect();
        Choice {
            goal: Some(goal),
            checkpoints,
            trails,
        }
    }

    /// When a session last worked after a save. For the session that saved, a check, a request and being
    /// cut off count too.
    fn last_change_of(&self, session: &RecordedSession, since: Timestamp) -> Option<Timestamp> {
        let was_cut_off =
            session.state.turn != Turn::Answered && !session.is_live(self.store.project.now());
        let is_saver = self
            .store
            .sessions
            .get(&session.id)
            .is_some_and(|row| row.active >= since);
        let work = Work::of(session.after(since));
        let went_on = !work.checks.is_empty() || work.asked_at.is_some();
        let after_save = is_saver && (was_cut_off || went_on);
        session
            .worked_after(since)
            .or(after_save.then_some(session.heartbeat))
    }

    /// The goal that the acting session works on: its own, or the one that its brief offered,
    /// unless someone else held that one and it has gone on to work of its own.
    pub fn goal_in_hand(&self) -> Option<&'a Record> {
        self.store.own_goal().or_else(|| {
            let own = self.own()?;
            let (goal, was_claimed) = own.state.offered.as_ref()?;
            let went_own_way = *was_claimed && Work::of(&own.entries).changed_at.is_some();
            self.store
                .find(Kind::Goal, goal)
                .filter(|goal| goal.is_open() && !went_own_way)
        })
    }

    /// What the acting session gets back after a compaction: nothing that is someone else's.
    pub fn own_work(&self) -> Choice<'_> {
        let goal = self.goal_in_hand();
        let checkpoints = goal
            .map(|goal| self.checkpoints_here(goal.id()))
            .unwrap_or_default();
        let saved = checkpoints.first().map(|checkpoint| checkpoint.at());
        let mut trails = Vec::new();
        if let Some(own) = self.own() {
            let inherited = self
                .sessions
                .iter()
                .rev()
                .filter(|other| own.inherits(other));
            for session in inherited.chain([own]) {
                let since = self.unsaved_since(session, goal, saved.unwrap_or(Timestamp::MIN));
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
}
