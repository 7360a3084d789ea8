//! Work that no checkpoint covers, and that belongs to no open goal.

use crumbtrail_core::git;
use crumbtrail_model::Kind;
use crumbtrail_model::activity::{Turn, Work};
use crumbtrail_sessions::RecordedSession;
use jiff::Timestamp;

use super::settled::has_finding;
use super::{Choice, Selector, WEEK};
use crate::files::stashes_of;
use crate::worktrees::take_other_worktrees;

impl Selector<'_> {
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
                .branches
                .is_here(session.state.branch.as_ref(), session.state.was_there_at)
                .then_some(Timestamp::MIN),
        }
    }

    /// Unsaved work that is still worth offering, the latest first. Sessions that took over from
    /// one another are one piece of work.
    pub fn unsaved(&self) -> Vec<Choice<'_>> {
        let now = self.store.project.now();
        let (mut worked, mut talked) = (Vec::new(), Vec::new());
        let is_recent = |it: &&RecordedSession| now.duration_since(it.heartbeat) < WEEK;
        for session in self.sessions.iter().rev().filter(is_recent) {
            let Some(since) = self.loose_since(session) else {
                continue;
            };
            // The request that the acting session is answering is no work to offer to it.
            let is_own = session.id == self.store.project.session.id;
            let has_changed = || Work::of(session.after(since)).changed_at.is_some();
            match session.worked_after(since) {
                Some(at) if !is_own || has_changed() => worked.push((at, (session, since))),
                _ => talked.push((session, since)),
            }
        }
        worked.sort_by_key(|&(at, _)| at);
        let mut choices = Vec::new();
        while let Some((_, head)) = worked.pop() {
            // An investigation comes before the edits that it led to, and a correction after them.
            let before = talked
                .iter()
                .filter(|(other, _)| self.inherits(head.0, other));
            let earlier = worked.extract_if(.., |(_, (other, _))| self.inherits(head.0, other));
            let mut trails: Vec<_> = before
                .copied()
                .chain(earlier.map(|(_, trail)| trail))
                .collect();
            trails.sort_by_key(|(session, _)| session.state.started);
            trails.push(head);
            let mut choice = Choice::of_sessions(trails);
            if !self.is_wrapped_up(&choice) {
                let after = talked.iter().filter(|&&(other, since)| {
                    has_finding(other, since) && self.inherits(other, head.0)
                });
                choice.trails.extend(after);
                choices.push(choice);
            }
        }
        choices
    }

    /// Whether the last session stopped cleanly, and everything that was edited is committed.
    pub fn is_wrapped_up(&self, choice: &Choice) -> bool {
        let (project, mut work) = (self.store.project, choice.work());
        let Some((last, _)) = choice.last_worker() else {
            return false;
        };
        if last.state.turn != Turn::Answered || work.has_loose_ends() {
            return false;
        }
        let elsewhere = take_other_worktrees(project, &mut work.edited_outside);
        if (elsewhere.iter())
            .any(|other| other.uncommitted.as_ref().is_none_or(|it| !it.is_empty()))
        {
            return false;
        }
        let is_here = self
            .branches
            .is_here(last.state.branch.as_ref(), last.state.was_there_at);
        if last.state.worktree != project.worktree_id || !is_here {
            // Out of sight of `git status`: go by whether a commit came last.
            let last_change = last
                .entries
                .iter()
                .rfind(|entry| Some(entry.at) == work.changed_at);
            return last_change.is_some_and(|entry| !Work::of([entry]).commits.is_empty());
        }
        let is_clean = |status: &git::Status| !work.edited.iter().any(|p| status.is_changed(p));
        let edited_at = work.changed_at.unwrap_or_default();
        project.status().is_some_and(is_clean)
            && stashes_of(project, &work.edited, edited_at).is_empty()
    }

    /// The latest unsaved work on this branch, in this worktree if there is any.
    pub fn latest_unsaved(&self) -> Option<Choice<'_>> {
        let rank = |choice: &Choice| {
            let (last, _) = choice
                .last_worker()
                .filter(|(last, _)| self.was_here(last))?;
            Some((
                choice.is_one_shot(),
                last.state.worktree != self.store.project.worktree_id,
            ))
        };
        let here = self
            .unsaved()
            .into_iter()
            .filter_map(|choice| Some((rank(&choice)?, choice)));
        here.min_by_key(|&(rank, _)| rank).map(|(_, choice)| choice)
    }
}
