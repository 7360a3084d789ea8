//! Whether a session goes on with the work that it was offered, or has begun work of its own.
//!
//! Every new session is offered the latest work, and many are there for something else. What a
//! session is asked, edits and saves tells the two apart.

use crumbtrail_core::Record;
use crumbtrail_model::activity::{Offered, Work};
use crumbtrail_model::{Checkpoint, Kind};
use crumbtrail_sessions::{RecordedSession, trail_of};
use jiff::Timestamp;

use super::Selector;
use crate::go_on::says_go_on;
use crate::topic::{Topic, Words, is_telling_file};

/// How many open goals' titles a request is compared with.
const MAX_TITLES: usize = 200;

/// How closely a session is tied to some other work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    None,
    /// Their words are alike, or nothing is known of the session.
    Likely,
    SameFiles,
    /// Its work comes from the brief, and not from its request.
    ToldToGoOn,
}

/// The requests up to the one that was first acted on. Later ones follow up on the work.
fn opening_requests(work: &Work) -> &[String] {
    let acted = work
        .acted_on
        .first()
        .and_then(|it| work.asked.iter().position(|ask| ask == it));
    &work.asked[..acted.map_or(work.asked.len(), |at| at + 1)]
}

fn has_same_files(own: &Work, other: &Topic) -> bool {
    own.edited
        .iter()
        .any(|it| other.files.contains(it) && is_telling_file(it))
}

/// `stated` is what the session says of its work in a save or a plan.
fn tie_between(own: &Work, last_words: Option<&String>, stated: &Words, other: &Topic) -> Tie {
    let requests = opening_requests(own);
    let tasks: Vec<_> = requests.iter().filter(|ask| !says_go_on(ask)).collect();
    let (asked, edited) = (
        Words::of(&tasks),
        Words::of_files(own.edited.iter().chain(&own.edited_outside)),
    );
    // The words that were asked for and then showed in the work say what it is about.
    let subject = asked.shared_with(&edited.clone().and(stated.clone()));
    let is_from_brief = tasks.is_empty() || (subject.is_empty() && stated.overlap(&other.asked));
    let known = other.asked.clone().and(other.done.clone());
    let is_alike = match own.changed_at {
        // Talk displaces nothing, so one word is enough to keep a correction with its work.
        None if stated.is_empty() => asked.and(Words::of(last_words)).overlap(&known),
        _ if asked.are_mostly_in(&known) || subject.are_mostly_in(&other.subject()) => true,
        // "Now write the tests for it."
        _ if asked.is_empty() => edited.overlap(&known),
        _ => asked.are_half_in(&known) && (subject.is_empty() || subject.overlap(&known)),
    };
    match requests {
        [_, ..] if is_from_brief => Tie::ToldToGoOn,
        _ if has_same_files(own, other) => Tie::SameFiles,
        [_, ..] if !is_alike => Tie::None,
        _ => Tie::Likely,
    }
}

impl<'a> Selector<'a> {
    /// The tie of what `session` did after `since`.
    pub(crate) fn tie(&self, session: &RecordedSession, since: Timestamp, other: &Topic) -> Tie {
        let (work, none) = (Work::of(session.after(since)), Words::default());
        let stated = if session.id == self.store.project.session.id {
            &self.stated
        } else {
            &none
        };
        match tie_between(&work, session.state.last_words.as_ref(), stated, other) {
            // A script that formats the same files, or sums up the conversation, has its own job.
            Tie::Likely | Tie::SameFiles if session.is_one_shot() => Tie::None,
            tie => tie,
        }
    }

    /// Whether the acting session's `intent` is only its own wording of this goal: the words are
    /// alike, or it was told to go on and edits the goal's files.
    pub(crate) fn is_rewording(&self, intent: &str, goal: &Record) -> bool {
        let Some(own) = self.own() else {
            return false;
        };
        let (work, topic) = (Work::of(&own.entries), self.topic_of(goal));
        let is_told =
            !work.asked.is_empty() && opening_requests(&work).iter().all(|ask| says_go_on(ask));
        Words::of([intent]).are_mostly_in(&topic.asked)
            || (is_told && has_same_files(&work, &topic))
    }

    /// The one open goal that a session was told to go on with by name.
    pub(super) fn goal_named(&self, session: &RecordedSession) -> Option<&'a Record> {
        let work = Work::of(session.after(self.loose_since(session)?));
        let named = Words::of(opening_requests(&work).last().filter(|ask| says_go_on(ask)));
        if named.is_empty() {
            return None;
        }
        let open = self
            .store
            .records(Kind::Goal)
            .iter()
            .filter(|goal| goal.is_open());
        let mut fitting = open
            .take(MAX_TITLES)
            .filter(|goal| named.are_mostly_in(&Words::of([&goal.summary.title])));
        match (fitting.next(), fitting.next()) {
            (only, None) => only,
            _ => None,
        }
    }

    pub(crate) fn tie_to_offer(&self, session: &RecordedSession, offer: &Offered) -> Tie {
        let is_first = session
            .state
            .offers
            .first()
            .is_some_and(|first| first.at == offer.at);
        if session.state.was_handed_work && is_first {
            return Tie::ToldToGoOn;
        }
        let key = (session.id.clone(), offer.at);
        if let Some(&tie) = self.ties.borrow().get(&key) {
            return tie;
        }
        let goal = (offer.goal.as_ref()).and_then(|id| self.store.find(Kind::Goal, id));
        let of_session = |id: &String| match self.session(id) {
            Some(other) => Topic::of(&Work::of(&other.entries)),
            None => Topic::of(&Work::of(&trail_of(self.store.project, id).entries())),
        };
        let topic = goal.map(|goal| self.topic_of(goal)).unwrap_or_default();
        let topic = offer
            .sessions
            .iter()
            .map(of_session)
            .fold(topic, Topic::and);
        let since = self.loose_since(session).unwrap_or(Timestamp::MIN);
        let tie = match self.goal_named(session) {
            Some(named) if offer.goal.as_deref() != Some(named.id()) => Tie::None,
            _ => self.tie(session, since.max(offer.at), &topic),
        };
        self.ties.borrow_mut().insert(key, tie);
        tie
    }

    pub(crate) fn topic_of(&self, goal: &Record) -> Topic {
        let tasks = self
            .store
            .goal(goal)
            .map(|plan| plan.tasks)
            .unwrap_or_default();
        let tasks = Words::of(tasks.iter().take(50).map(|task| &task.title));
        let saved = self
            .checkpoints_here(goal.id())
            .first()
            .and_then(|it| self.read(it));
        let Checkpoint {
            intent,
            next,
            question,
            blockers,
            files,
            ..
        } = saved.unwrap_or_default();
        let on_goal = (self.sessions.iter()).filter(|session| self.is_on(session, goal));
        let worked = on_goal
            .take(5)
            .map(|session| Topic::of(&Work::of(&session.entries)));
        let worked = worked.fold(Topic::default(), Topic::and);
        // A checkpoint lists every changed file, also those of other work.
        let files = if worked.files.is_empty() {
            files
        } else {
            Vec::new()
        };
        worked.and(Topic::new(
            Words::of([&goal.summary.title, &intent]),
            tasks.and(Words::of([next, question].into_iter().chain(blockers))),
            files.into_iter().map(|file| file.path).collect(),
        ))
    }

    pub(super) fn read(&self, checkpoint: &Record) -> Option<Checkpoint> {
        Some(Checkpoint::read(&self.store.doc(&checkpoint.place).ok()?))
    }

    /// The session that this one was forked from.
    pub(super) fn parent_of(&self, session: &RecordedSession) -> Option<&RecordedSession> {
        let parent = self.session(session.state.parent.as_ref()?)?;
        (parent.state.started < session.state.started).then_some(parent)
    }

    /// How `session` came to take over from `other`, whose work it has had since then.
    pub(crate) fn takeover(&self, session: &RecordedSession, other: &RecordedSession) -> Tie {
        let is_idle_since = |at| Work::of(other.after(at)).is_empty();
        let by_offer = session.state.offers.iter().map(|offer| {
            let needed = if offer.live.contains(&other.id) {
                Tie::SameFiles
            } else if offer.sessions.contains(&other.id) {
                Tie::Likely
            } else if offer.mentioned.contains(&other.id) {
                Tie::ToldToGoOn
            } else {
                return Tie::None;
            };
            match self.tie_to_offer(session, offer) {
                tie if tie >= needed && is_idle_since(offer.at) => tie,
                _ => Tie::None,
            }
        });
        let by_fork = match self.parent_of(session) {
            Some(parent) if parent.id != other.id => self.takeover(parent, other),
            Some(_) if is_idle_since(session.state.started) => Tie::ToldToGoOn,
            _ => Tie::None,
        };
        by_offer.fold(by_fork, Tie::max)
    }

    pub(crate) fn inherits(&self, session: &RecordedSession, other: &RecordedSession) -> bool {
        self.takeover(session, other) != Tie::None
    }

    /// The sessions without an open goal that `session` has taken over from, oldest first.
    pub(crate) fn continued_by(
        &self,
        session: &RecordedSession,
    ) -> Vec<(&RecordedSession, Timestamp)> {
        let earlier = (self.sessions.iter().rev()).filter(|other| self.inherits(session, other));
        earlier
            .filter_map(|other| Some((other, self.loose_since(other)?)))
            .collect()
    }

    /// The sessions whose work goes to the acting session's first goal. A shared word is not enough
    /// here: naming a new goal is how an agent says that its work is separate.
    pub(crate) fn brought_along(&self) -> Vec<(&RecordedSession, Timestamp)> {
        let Some(own) = self.own() else {
            return Vec::new();
        };
        let mut earlier = self.continued_by(own);
        earlier.retain(|(other, _)| self.takeover(own, other) >= Tie::SameFiles);
        earlier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_session_is_asked_edits_and_saves_ties_it_to_the_export() {
        let export = Topic::new(
            Words::of(["Add a nightly CSV export"]),
            Words::of(["test the export, then migrate"]),
            vec!["writer.py".into(), "package.json".into()],
        );
        let long_go_on = "Bring das zu Ende, was der andere angefangen hat";
        let cases = [
            ("weiter", "quoting.py", "run the tests", Tie::ToldToGoOn),
            (long_go_on, "quoting.py", "test the export", Tie::ToldToGoOn),
            (long_go_on, "writer.py", "", Tie::SameFiles),
            ("Add a PDF export of orders", "pdf.py", "", Tie::None),
            ("Upgrade eslint", "package.json", "", Tie::None),
            ("Sort the nightly export", "quoting.py", "", Tie::Likely),
            ("Add a dark mode", "theme.css", "run the tests", Tie::None),
            ("Add a nightly backup", "backup.py", "", Tie::None),
            ("Add a dark mode", "theme.css", "migrate", Tie::None),
            ("bump version", "version.txt", "", Tie::None),
        ];
        for (request, file, stated, expected) in cases {
            let own = Work {
                asked: vec![request.into()],
                edited: vec![file.into()],
                changed_at: Some(Timestamp::MIN),
                ..Work::default()
            };
            assert_eq!(
                tie_between(&own, None, &Words::of([stated]), &export),
                expected,
                "{request}"
            );
        }
    }
}
