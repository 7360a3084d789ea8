//! Whether an agent waits for the user's answer.

use crumbtrail_core::Project;
use crumbtrail_model::activity::Turn;
use crumbtrail_model::conversation::{Kind, Said, ends_with_question};
use crumbtrail_model::excerpt::MESSAGE_BYTES;
use crumbtrail_model::trail::Event;
use jiff::SignedDuration;

use crate::process;
use crate::recorded::RecordedSession;
use crate::transcript::end_of_conversation;

/// A waiting agent is silent. Where its process is unknown, it is taken to be gone after this long.
const MAX_WAIT: SignedDuration = SignedDuration::from_hours(24);
/// More than the longest message.
const TAIL_BYTES: u64 = 2 * MESSAGE_BYTES as u64;

/// What a session that is still open has asked: with a question tool, with a plan to approve, or at
/// the end of its turn.
pub fn open_question(project: &Project, session: &RecordedSession) -> Option<Said> {
    let state = &session.state;
    let is_open = match &state.process {
        _ if state.ended || session.is_one_shot() => false,
        Some(process) => !process::is_gone(process),
        None => project.now().duration_since(session.heartbeat) < MAX_WAIT,
    };
    let may_ask = match state.turn {
        Turn::Open => true,
        Turn::Answered => state.last_words.as_deref().is_some_and(ends_with_question),
        Turn::Failed(_) => false,
    };
    if !(is_open && may_ask) {
        return None;
    }
    let last = end_of_conversation(project, session, TAIL_BYTES).0.pop()?;
    let has_gone_on = (session.after(last.at)).any(|it| it.events.iter().any(Event::is_action));
    let is_question = match last.kind {
        Kind::Question | Kind::Plan => !has_gone_on,
        Kind::Answer => state.turn == Turn::Answered,
        _ => false,
    };
    is_question.then_some(last)
}
