//! Sessions that left no recent unsaved edits, and still matter: the one that only investigated or
//! has just finished, and old ones whose files are changed to this day.

use crumbtrail_model::activity::{Turn, Work};
use crumbtrail_model::trail::Event;
use crumbtrail_sessions::{RecordedSession, summaries_of, trail_of};
use jiff::Timestamp;

use super::{Choice, Selector, Tie, WEEK};
use crate::files::without_trace;

/// A lone question that was answered in fewer bytes leaves nothing to hand over.
const SHORTEST_FINDING: usize = 40;

/// The latest session here that did anything, if it has answered.
pub struct Latest<'a> {
    pub(crate) session: &'a RecordedSession,
    /// Its work until then belongs to a closed goal.
    pub(crate) since: Timestamp,
    /// Set if it left no edits here after this time, but findings or plans.
    pub(crate) talking_since: Option<Timestamp>,
}

impl Selector<'_> {
    pub fn latest_answered(&self) -> Option<Latest<'_>> {
        let project = self.store.project;
        let is_candidate = |session: &&RecordedSession| {
            session.id != project.session.id
                && project.now().duration_since(session.heartbeat) < WEEK
                && self.was_here(session)
                && (session.worked_after(Timestamp::MIN).is_some()
                    || has_finding(session, Timestamp::MIN))
        };
        let candidates = self.sessions.iter().filter(is_candidate);
        let session = candidates.min_by_key(|session| session.is_one_shot())?;
        if session.state.turn != Turn::Answered {
            return None;
        }
        let since = self.loose_since(session)?;
        let work = Work::of(session.after(since));
        if self.has_left_no_trace(session, &work) {
            return Some(Latest {
                session,
                since,
                talking_since: Some(since),
            });
        }
        let changed = work.changed_at.unwrap_or(since);
        Some(Latest {
            session,
            since,
            talking_since: has_finding(session, changed).then_some(changed),
        })
    }

    /// Whether all its edits were discarded, or are in another clone. That is not finished work.
    fn has_left_no_trace(&self, session: &RecordedSession, work: &Work) -> bool {
        let project = self.store.project;
        let Some((git, status)) = project.git().zip(project.status()) else {
            return false;
        };
        let lost = || without_trace(git, status, &work.edited, session.start());
        !work.edited.is_empty()
            && session.state.branch == project.branch
            && lost().len() == work.edited.len()
    }

    /// The latest session, if it ended with questions, findings or plans, and not with edits.
    pub fn investigation(&self) -> Option<Choice<'_>> {
        let Latest {
            session,
            talking_since,
            ..
        } = self.latest_answered()?;
        Some(self.with_origin(session, talking_since?))
    }

    /// A session's work after `since`. If it was only told to go on, what it went on with comes first.
    pub fn with_origin<'s>(&'s self, session: &'s RecordedSession, since: Timestamp) -> Choice<'s> {
        let mut trails = self.continued_by(session);
        trails.retain(|(other, _)| self.takeover(session, other) == Tie::ToldToGoOn);
        if since > self.loose_since(session).unwrap_or(since) {
            trails.clear();
        }
        trails.push((session, since));
        Choice::of_sessions(trails)
    }

    /// The old sessions that were the last to edit a file which is still changed.
    pub(crate) fn old_unsaved(&self) -> Vec<RecordedSession> {
        let project = self.store.project;
        let (Some(status), Some(git)) = (project.status(), project.git()) else {
            return Vec::new();
        };
        let (mut old, mut unexplained) = (Vec::new(), status.changed.clone());
        for session in &self.sessions {
            if project.now().duration_since(session.heartbeat) >= WEEK {
                old.push((trail_of(project, &session.id), session.heartbeat));
            } else if session.state.worktree == project.worktree_id && !unexplained.is_empty() {
                for path in Work::of(&session.entries).edited {
                    unexplained.remove(&path);
                }
            }
        }
        if unexplained.is_empty() {
            return Vec::new();
        }
        old.extend_from_slice(&self.unread);
        old.sort_by_key(|&(_, heartbeat)| std::cmp::Reverse(heartbeat));
        let summaries = summaries_of(project, &old);
        let is_unsaved = |id: &String| {
            let summary = summaries
                .get(id)
                .filter(|it| it.worktree == project.worktree_id)?;
            let mut paths = summary.edited.clone();
            paths.retain(|path| unexplained.remove(path));
            let session =
                (!paths.is_empty()).then(|| RecordedSession::read(&trail_of(project, id)))??;
            // A change to a file that was committed after the session's edit is somebody else's.
            let is_pending = |path: &String| {
                let edits = |event: &Event| matches!(event, Event::Edited { paths } if paths.contains(path));
                let edited = session
                    .after(self.loose_since(&session)?)
                    .filter(|it| it.events.iter().any(edits));
                Some(git.last_commit_time(path) <= Some(edited.last()?.at))
            };
            (paths
                .iter()
                .take(20)
                .any(|path| is_pending(path) == Some(true)))
            .then_some(session)
        };
        old.iter()
            .map(|(trail, _)| &trail.id)
            .filter_map(is_unsaved)
            .collect()
    }
}

/// Whether the session was asked something after `since`, and did more than give a short answer.
pub(super) fn has_finding(session: &RecordedSession, since: Timestamp) -> bool {
    let (mut requests, mut longest) = (0, 0);
    for event in session.after(since).flat_map(|entry| &entry.events) {
        match event {
            Event::Asked { .. } => requests += 1,
            Event::Said { text } if requests > 0 => longest = longest.max(text.len()),
            _ => {}
        }
    }
    // A turn that ends with a plan or a question has no last words.
    let is_wordless = session.state.last_words.is_none() && session.state.turn == Turn::Answered;
    requests > 1 || (requests == 1 && (longest >= SHORTEST_FINDING || is_wordless))
}
