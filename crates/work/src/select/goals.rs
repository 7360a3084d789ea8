//! Which goal is at hand, and which sessions have worked on it since its checkpoint.

use std::cell::LazyCell;
use std::collections::HashMap;

use crumbtrail_core::{Record, Visit};
use crumbtrail_model::activity::{Turn, Work};
use crumbtrail_model::{Kind, Status};
use crumbtrail_sessions::{RecordedSession, SILENCE};
use jiff::Timestamp;

use super::settled::has_finding;
use super::{Choice, Selector, Tie};
use crate::saves::saves_by;
use crate::topic::{Topic, Words};

/// Only so many of the latest sessions are asked which goal they took up without saving to it.
const MAX_UNSAVED: usize = 20;

impl<'a> Selector<'a> {
    fn all_checkpoints(&self, goal: &str) -> &[&'a Record] {
        self.checkpoints.get(goal).map_or(&[], Vec::as_slice)
    }

    fn is_saved_here(&self, checkpoint: &Record) -> bool {
        self.branches
            .is_here(checkpoint.summary.branch.as_ref(), checkpoint.at())
    }

    /// A goal's checkpoints on this branch; if it has none, its newest.
    pub fn checkpoints_here(&self, goal: &str) -> Vec<&'a Record> {
        let all = self.all_checkpoints(goal);
        let here: Vec<_> = all
            .iter()
            .copied()
            .filter(|it| self.is_saved_here(it))
            .collect();
        if here.is_empty() {
            Vec::from_iter(all.first().copied())
        } else {
            here
        }
    }

    /// Whether the branch that a goal was last worked on is merged into this one, and its plan has
    /// nothing left. Nobody closes a goal when they merge its pull request.
    pub(crate) fn is_merged(&self, goal: &Record) -> bool {
        let project = self.store.project;
        let Some(newest) = self.all_checkpoints(goal.id()).first() else {
            return false;
        };
        let is_taken_up = |visit: &Visit| {
            visit.goal == goal.id()
                && visit.branch == project.branch
                && visit.at > newest.at()
                && newest.summary.branch != project.branch
        };
        let has_merged = |saved| {
            self.branches
                .has_merged(&saved, &project.display(&newest.place))
        };
        goal.summary.line.is_empty()
            && !self.store.sessions.visits().iter().any(is_taken_up)
            && self.read(newest).is_some_and(has_merged)
    }

    /// The open goal last worked on here, in this worktree if any was, and when that was.
    pub(crate) fn latest_goal(&self) -> Option<(&'a Record, Timestamp)> {
        *self.latest_goal.get_or_init(|| {
            let store = self.store;
            let worked = self
                .sessions
                .iter()
                .enumerate()
                .filter_map(|(nth, session)| {
                    let at = Work::of(&session.entries).changed_at?;
                    let goal = match store.sessions.goal_of(&session.id) {
                        None if nth < MAX_UNSAVED => self.goal_taken_up(session)?.id(),
                        goal => goal?,
                    };
                    if session
                        .state
                        .other_worktrees
                        .contains(&store.project.worktree_id)
                    {
                        let (branch, worktree) = (
                            store.project.branch.clone(),
                            store.project.worktree_id.clone(),
                        );
                        return Some(Visit {
                            goal: goal.to_owned(),
                            branch,
                            worktree,
                            at: session.heartbeat,
                        });
                    }
                    Some(Visit {
                        goal: goal.to_owned(),
                        branch: session.state.branch.clone(),
                        worktree: session.state.worktree.clone(),
                        at,
                    })
                });
            let mut visits: HashMap<String, Vec<Visit>> = HashMap::new();
            for visit in store.sessions.visits().iter().cloned().chain(worked) {
                visits.entry(visit.goal.clone()).or_default().push(visit);
            }
            let open = store
                .records(Kind::Goal)
                .iter()
                .filter(|goal| goal.is_open());
            let ranked = open.filter_map(|goal| {
                let visits = visits.get(goal.id()).map_or(&[][..], Vec::as_slice);
                let rank = self.rank(goal, visits)?;
                Some(((!self.is_a_scripts(goal), rank), goal))
            });
            let mut ranked: Vec<_> = ranked.collect();
            ranked.sort_by_key(|&(rank, _)| rank);
            let ((_, (_, at)), goal) = ranked
                .into_iter()
                .rfind(|(_, goal)| !self.is_merged(goal))?;
            Some((goal, at))
        })
    }

    pub(super) fn is_on(&self, session: &RecordedSession, goal: &Record) -> bool {
        self.store.sessions.goal_of(&session.id) == Some(goal.id())
    }

    /// Whether only one-shot runs have saved to it.
    pub(super) fn is_a_scripts(&self, goal: &Record) -> bool {
        let scripts = self
            .sessions
            .iter()
            .filter(|it| it.state.is_scripted && self.is_on(it, goal) && it.is_one_shot());
        let scripts = scripts.count();
        scripts > 0 && scripts == self.store.sessions.on(goal.id()).count()
    }

    /// Whether a goal was worked on in this worktree, and when it last was on this branch.
    fn rank(&self, goal: &Record, visits: &[Visit]) -> Option<(bool, Timestamp)> {
        let project = self.store.project;
        let checkpoints = self.all_checkpoints(goal.id());
        let saved = checkpoints.iter().find(|it| self.is_saved_here(it));
        let is_here = |visit: &&Visit| self.branches.is_here(visit.branch.as_ref(), visit.at);
        let here: Vec<_> = visits.iter().filter(is_here).collect();
        let mut times = Vec::from_iter(saved.map(|saved| saved.at()));
        if goal.summary.status != Some(Status::Planned) {
            // Work that was begun here, and then saved only on another branch, has moved there.
            let moved =
                (checkpoints.first()).filter(|it| saved.is_none() && it.summary.branch.is_some());
            let moved = moved.map(|it| it.at());
            times.extend(
                here.iter()
                    .map(|visit| visit.at)
                    .filter(|&at| Some(at) >= moved),
            );
            // Begun by someone else, with nothing to say where: it belongs to any branch.
            times.extend((visits.is_empty() && checkpoints.is_empty()).then_some(goal.at()));
        }
        let is_this_worktree = |visit: &&Visit| {
            visit.worktree == project.worktree_id
                || (project.worktree.as_ref()).is_some_and(|it| it.was_removed(&visit.worktree))
        };
        Some((
            here.is_empty() || here.iter().any(is_this_worktree),
            times.into_iter().max()?,
        ))
    }

    /// The first planned goal on the roadmap that waits on nothing.
    pub(super) fn first_ready(&self) -> Option<&'a Record> {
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
        let is_latest = LazyCell::new(|| {
            self.latest_goal()
                .is_none_or(|(it, _)| it.id() == goal.id())
        });
        let mut trails = Vec::new();
        for session in self
            .sessions
            .iter()
            .filter(|session| self.was_here(session))
        {
            let Some(since) = self.unsaved_since(session, Some(goal), saved) else {
                continue;
            };
            let Some(at) = self.last_change_of(session, since) else {
                continue;
            };
            let belongs = match self.loose_since(session) {
                _ if self.is_on(session, goal) => true,
                Some(own) if goal.is_open() => {
                    // If it was already changing files, and the save did not cover it, it is other work.
                    let before = Work::of(session.after(own).filter(|entry| entry.at <= since));
                    before.changed_at.is_none()
                        && match self.goal_taken_up(session) {
                            Some(taken) => taken.id() == goal.id(),
                            None => *is_latest && self.seems_about(session, goal),
                        }
                }
                _ => false,
            };
            trails.extend(belongs.then_some((at, (session, since))));
        }
        trails.sort_by_key(|&(at, _)| at);
        let trails = trails.into_iter().map(|(_, trail)| trail).collect();
        Choice {
            goal: Some(goal),
            checkpoints,
            trails,
        }
    }

    /// The time after which a session's work is not in the checkpoint of `goal`, `saved` then.
    /// Another session's save does not cover it.
    pub(super) fn unsaved_since(
        &self,
        session: &RecordedSession,
        goal: Option<&Record>,
        saved: Timestamp,
    ) -> Option<Timestamp> {
        let goal = goal.map(Record::id);
        let row = self.store.sessions.get(&session.id);
        if let Some(row) = row.filter(|row| goal.is_some() && row.goal.as_deref() == goal) {
            return Some(row.covered);
        }
        Some(self.loose_since(session)?.max(saved))
    }

    /// When a session last worked after a save, or said something that matters. For the session that
    /// saved, any request or check counts, and so does being cut off.
    fn last_change_of(&self, session: &RecordedSession, since: Timestamp) -> Option<Timestamp> {
        let went_on = match self.store.sessions.get(&session.id) {
            Some(row) if row.active >= since => {
                let work = Work::of(session.after(since));
                let was_cut_off = session.state.turn != Turn::Answered
                    && !session.is_live(self.store.project.now());
                was_cut_off || !work.checks.is_empty() || work.asked_at.is_some()
            }
            _ => has_finding(session, since),
        };
        session
            .worked_after(since)
            .or(went_on.then_some(session.heartbeat))
    }

    /// The goal that the acting session works on.
    pub fn goal_in_hand(&self) -> Option<&'a Record> {
        self.own_goal().or_else(|| self.goal_taken_up(self.own()?))
    }

    /// The goal that the acting session has saved to or planned, unless it has left that behind.
    pub(crate) fn own_goal(&self) -> Option<&'a Record> {
        let (project, goal) = (self.store.project, self.store.own_goal()?);
        let row = self.store.sessions.get(&project.session.id)?;
        let is_left = if project.session.is_terminal() {
            // A terminal is one session for good. It means the work that `resume` shows it.
            let is_elsewhere = self
                .checkpoints_here(goal.id())
                .first()
                .is_some_and(|it| !self.is_saved_here(it));
            let is_idle = project.now().duration_since(row.active) > SILENCE;
            let is_other = |(latest, _): (&Record, _)| latest.id() != goal.id();
            self.is_merged(goal)
                || ((is_elsewhere || is_idle) && self.latest_goal().is_some_and(is_other))
        } else {
            let has_moved_on = |own| {
                // Its own later edits are part of the goal's topic by now, so only the title is of use.
                let topic = Topic::new(
                    Words::of([&goal.summary.title]),
                    Words::default(),
                    Vec::new(),
                );
                let merged = Work::of(RecordedSession::after(own, row.covered)).last_commit_at;
                self.tie(own, merged.unwrap_or(row.covered), &topic) == Tie::None
            };
            self.is_merged(goal) && self.own().is_some_and(has_moved_on)
        };
        (!is_left).then_some(goal)
    }

    /// For a session that has saved nothing: the goal that its parent had at the fork, or the one
    /// that its brief offered, if it went on with that.
    pub(crate) fn goal_taken_up(&self, session: &RecordedSession) -> Option<&'a Record> {
        let open = |id: &str| {
            self.store
                .find(Kind::Goal, id)
                .filter(|goal| goal.is_open())
        };
        if let Some(id) = &session.state.parent {
            let saves = saves_by(self.store, id);
            let then = saves.iter().rfind(|(at, _)| *at <= session.state.started);
            return match then
                .map(|(_, goal)| goal.as_str())
                .or(self.store.sessions.goal_of(id))
            {
                Some(goal) => open(goal),
                None => self.goal_taken_up(self.parent_of(session)?),
            };
        }
        if let Some(named) = self.goal_named(session) {
            return Some(named);
        }
        let offer = session.state.goal_offer()?;
        let goal = open(offer.goal.as_ref()?)?;
        let has_edited = || Work::of(session.after(offer.at)).changed_at.is_some();
        let needed = if offer.claimed && has_edited() {
            Tie::SameFiles
        } else {
            Tie::Likely
        };
        (self.tie_to_offer(session, offer) >= needed).then_some(goal)
    }

    /// For a goal that no brief has offered to this session. One that was told to go on went on with
    /// what it was offered, and a fork with its parent's work.
    fn seems_about(&self, session: &RecordedSession, goal: &Record) -> bool {
        let state = &session.state;
        let is_taken = |offer| self.tie_to_offer(session, offer) == Tie::ToldToGoOn;
        let since = self.loose_since(session).unwrap_or(Timestamp::MIN);
        let has_other_work = state
            .offers
            .iter()
            .any(|offer| offer.at >= since && is_taken(offer));
        !(state.is_fork || state.was_offered(goal.id()) || has_other_work)
            && self.tie(session, since, &self.topic_of(goal)) != Tie::None
    }

    /// The goal that a save or a plan is for, if it names none.
    pub(crate) fn goal_meant(&self) -> Option<&'a Record> {
        self.goal_in_hand().or_else(|| {
            let goal = self.store.find(Kind::Goal, self.latest().goal?.id())?;
            self.own()
                .is_none_or(|own| self.seems_about(own, goal))
                .then_some(goal)
        })
    }
}
