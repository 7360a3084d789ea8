//! The hooks around a turn: the prompt, the stop, and whatever else interrupts a session.

use std::fs::File;

use crumbtrail_core::stamp::CLOCK_LAG;
use crumbtrail_core::{Claim, Store, Undo};
use crumbtrail_core::{Result, Shelf, failures, files};
use crumbtrail_hosts::{HANDOVER_PROMPT, Reply};
use crumbtrail_model::activity::{State, Work};
use crumbtrail_model::conversation::{self, Message};
use crumbtrail_model::observed::{Todo, TodoState};
use crumbtrail_model::trail::Event;
use crumbtrail_model::{Kind, excerpt, frame, text};
use crumbtrail_recall::{attempts_near_proposal, recall_for_prompt};
use crumbtrail_sessions::{
    AlreadyShown, RecordedSession, SILENCE, asked_event, catch_up_with, own_trail, request_excerpt,
    retain_unshown, said_event, take_notice,
};
use crumbtrail_work::{Selector, Wanted, focus_of};
use jiff::Timestamp;

use super::call::{Call, context};
use super::start::Occasion;
use crate::handoff::ticket::redeem;

const INVITATION: &str = "This project's Crumbtrail records are private to this machine. If your \
    answer leaves nothing unfinished, end it by asking the user whether they should live in the \
    repository, where teammates and other clones get them. Only on a yes, run `crumbs init`. You will \
    not be told again.";

impl Call<'_> {
    pub(super) fn prompt(&self, raw: &str) -> Result<Reply> {
        let request = excerpt::message(raw);
        let is_request = !request.is_empty();
        let asked = is_request.then(|| asked_event(&request));
        let last_heard = own_trail(self.project).heartbeat();
        let recorded = self.record(true, |_| Vec::from_iter(asked))?;
        if recorded.is_duplicate {
            return Ok(Reply::Nothing);
        }
        let text = request_excerpt(&request);
        if is_request {
            self.keep(
                Message::new(conversation::Kind::Request, request),
                recorded.at,
            )?;
        }
        if let Some((wanted, occasion)) = self.owed_brief(last_heard, recorded.at) {
            let order = (raw.contains(HANDOVER_PROMPT))
                .then(|| redeem(self.project, self.host.name()))
                .flatten();
            let work = order.as_ref().and_then(|order| order.work.as_ref());
            let wanted = work.map(Wanted::HandedOver).into_iter().chain([wanted]);
            if let Some(brief) = self.brief(wanted, occasion)? {
                return Ok(Reply::Context(brief));
            }
        }
        if !is_request {
            return Ok(Reply::Nothing);
        }
        let mut store = Store::open(self.project)?;
        let mut lines = self.status(&mut store)?;
        let own = store.own_goal().map(|goal| goal.id().to_owned());
        let is_mid_plan = (store.own_goal()).is_some_and(|goal| !goal.summary.line.is_empty());
        drop(store);
        match recall_for_prompt(self.project, &text, own.as_deref()) {
            Ok(recalled) => lines.extend(recalled),
            // The status is still worth giving.
            Err(error) => failures::record(&self.project.env, self.host.name(), &error.to_string()),
        }
        lines.extend(self.invitation_to_share(is_mid_plan));
        let said = (!lines.is_empty()).then(|| frame::wrap(&lines.join("\n")));
        // Most hosts end the turn with their plan, and this prompt is the answer to it.
        let plan = own_trail(self.project).conversation().open_plan();
        let attempts = plan.and_then(|plan| attempts_near_proposal(self.project, &plan));
        Ok(context(
            said.into_iter()
                .chain(attempts)
                .reduce(|all, part| format!("{all}\n{part}")),
        ))
    }

    /// The brief that no start has given, or the news for a session that has been away.
    fn owed_brief(
        &self,
        last_heard: Option<Timestamp>,
        now: Timestamp,
    ) -> Option<(Wanted<'static>, Occasion)> {
        let marks = own_trail(self.project).entries_with(&["briefed", "compacting", "failed"]);
        let has =
            |is_it: fn(&Event) -> bool| marks.iter().rfind(|entry| entry.events.iter().any(is_it));
        if has(|event| matches!(event, Event::Briefed { .. })).is_none() {
            return Some((Wanted::OwnOrLatest, Occasion::NewSession));
        }
        if State::of(&marks).owed_brief && !self.host.facts().announces_compaction {
            return Some((Wanted::Own, Occasion::At(now)));
        }
        let last_heard = last_heard?;
        let failed = has(|event| matches!(event, Event::Failed { .. }));
        // A file's time may be a little coarser than the clock's.
        let was_cut_off = failed.is_some_and(|entry| entry.at + CLOCK_LAG >= last_heard);
        (was_cut_off || now.duration_since(last_heard) > SILENCE)
            .then_some((Wanted::NewsSince(last_heard), Occasion::At(now)))
    }

    /// Has the agent ask, once for each project, whether records should live in the repository.
    ///
    /// It waits until the session has committed its work and has no task or todo left, so that it
    /// interrupts nothing. It comes with the next prompt, and not as a held stop: that prompt shows
    /// that somebody is there to answer, and a script's one-off run keeps its last answer.
    fn invitation_to_share(&self, is_mid_plan: bool) -> Option<String> {
        let project = self.project;
        let mark = project.data.join(files::INVITED);
        if is_mid_plan || project.worktree.is_none() || project.is_initialised() || mark.exists() {
            return None;
        }
        let work = Work::of(&own_trail(project).entries_with(&["edited", "committed", "todos"]));
        let is_open =
            |todo: &Todo| matches!(todo.state, TodoState::Pending | TodoState::InProgress);
        let is_quiet = work.last_commit_at.is_some()
            && work.last_commit_at >= work.changed_at
            && !work.todos.iter().any(is_open);
        // Of several sessions only one can create the mark. Without a mark nobody is asked.
        (is_quiet && File::create_new(mark).is_ok()).then(|| INVITATION.to_owned())
    }

    /// Where the claimed goal stands, or that it has been lost.
    fn status(&self, store: &mut Store) -> Result<Vec<String>> {
        if let Some(notice) = take_notice(store) {
            store.commit("", Undo::Never)?;
            return Ok(vec![frame::quote(&notice)]);
        }
        let row = store.sessions.get(&self.project.session.id);
        let claims = row.is_some_and(|row| row.claim != Claim::None);
        let Some(goal) = claims.then(|| store.own_goal()).flatten() else {
            return Ok(Vec::new());
        };
        let mut checkpoints = store.of_goal(Kind::Checkpoint, goal.id());
        checkpoints.retain(|saved| !saved.place.archived);
        checkpoints.sort_by_key(|saved| saved.summary.branch == self.project.branch);
        Ok(vec![
            focus_of(store, goal, checkpoints.pop().as_slice())?.status_line(),
        ])
    }

    /// Records `event`, and whatever there may be no later chance to find out.
    pub(super) fn pause(&self, event: Event) -> Result<Reply> {
        // Claude Code does not wait for the hook that tells of a failure. Ended between reading the
        // transcript and writing the trail, it would lose both accounts of it.
        let reads_first = !matches!(event, Event::Failed { .. });
        self.record(reads_first, |_| vec![event])?;
        catch_up_with(self.project, &self.project.session.id);
        Ok(Reply::Nothing)
    }

    pub(super) fn stop(&self, last_words: Option<&str>) -> Result<Reply> {
        let answer = last_words.map(excerpt::message).filter(|it| !it.is_empty());
        let said = answer.as_deref().map(said_event);
        let recorded = self.record(true, |_| said.into_iter().chain([Event::Stopped]).collect())?;
        if recorded.is_duplicate {
            return Ok(Reply::Nothing);
        }
        if let Some(answer) = answer {
            self.keep(
                Message::new(conversation::Kind::Answer, answer),
                recorded.at,
            )?;
        }
        let own = catch_up_with(self.project, &self.project.session.id);
        // A script reads the last answer, which another turn would replace.
        let Some(own) = own.filter(|own| !own.state.is_scripted) else {
            return Ok(Reply::Nothing);
        };
        let store = Store::open(self.project)?;
        let mut lines = self.new_secrets(&store, own.state.started);
        if let Some(reminder) = reminder(&store, &own) {
            let mut shown = AlreadyShown::lock(self.project);
            if shown.insert(text::digest("reminder")) {
                shown.save(vec![Event::Reminded]);
                lines.push(reminder);
            }
        }
        Ok(if lines.is_empty() {
            Reply::Nothing
        } else {
            Reply::Hold(frame::wrap(&lines.join("\n")))
        })
    }

    /// A line for each shared record that got a secret during this session, once.
    fn new_secrets(&self, store: &Store, since: Timestamp) -> Vec<String> {
        if !self.project.shared_shelf().is_dir() {
            return Vec::new();
        }
        let since = since - jiff::SignedDuration::from_secs(1);
        let edited = store
            .all_records()
            .filter(|r| r.place.shelf == Shelf::Shared && r.modified >= since);
        let lines = edited.filter_map(|record| {
            let secret = record.summary.secrets.first()?;
            let place = frame::quote(&self.project.display(&record.place));
            Some(format!(
                "{place}:{} {}. Remove it before it is committed, and tell the user.",
                secret.line, secret.message
            ))
        });
        let mut lines: Vec<String> = lines.take(5).collect();
        retain_unshown(self.project, &mut lines, |line| text::digest(line));
        lines
    }
}

/// Once a session, and only where the user has shown that they want checkpoints.
fn reminder(store: &Store, own: &RecordedSession) -> Option<String> {
    let saved = store
        .sessions
        .get(&own.id)
        .map_or(Timestamp::MIN, |row| row.active);
    let work = Work::of(own.after(saved));
    // Committing what the checkpoint describes is nothing new.
    let is_unsaved =
        !work.edited.is_empty() || (saved == Timestamp::MIN && !work.commits.is_empty());
    if own.state.reminded || !is_unsaved {
        return None;
    }
    let subject = match Selector::catch_up(store).goal_in_hand() {
        Some(goal) => format!(" on \"{}\"", text::clip(&goal.summary.title, 100)),
        None if store.project.is_initialised() => String::new(),
        None => return None,
    };
    Some(format!(
        "Your work{subject} is not in a checkpoint. If anything is left to do or was a dead end, call \
         the crumbtrail `checkpoint` tool with what is done and the next action; a sentence is \
         enough. Then finish your answer. You will not be asked again."
    ))
}
