//! Without a language model, the text is kept as a session of its own, which the brief then quotes.

use crumbtrail_core::{Error, Project, Result, Store, Undo, disk};
use crumbtrail_model::conversation::{self, Item, Line, Message, Source};
use crumbtrail_model::trail::{Entry, Event};
use crumbtrail_model::{Kind, Ref};
use crumbtrail_sessions::{asked_event, new_entry, trail_of};
use crumbtrail_work::{Choice, SaveTo, Selector};
use jiff::SignedDuration;
use serde::Serialize;

use super::CaptureInput;

/// What the brief calls such a session's agent.
const HOST: &str = "pasted text";
/// Each is within what a conversation keeps of one message.
const PART_CHARS: usize = 16_000;

#[derive(Clone, Debug, Serialize)]
pub struct KeptAsSession {
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// The goal that it goes with.
    pub goal: Option<Ref>,
}

/// It goes with the work that `resume` shows, unless `to` says otherwise.
pub fn keep_as_session(
    project: &Project,
    notes: &CaptureInput,
    to: &SaveTo,
) -> Result<KeptAsSession> {
    if notes.as_str().is_empty() {
        return Err(Error::Invalid("there is no text to capture".into()));
    }
    let mut store = Store::open_to_write(project)?;
    store.require_journal()?;
    let work = {
        let selector = Selector::catch_up(&store);
        match to {
            SaveTo::New => Choice::default().pin(),
            SaveTo::Goal(typed) => selector.about(&store.resolve(Kind::Goal, typed)?).pin(),
            SaveTo::Current => selector.latest().pin(),
        }
    };
    let id = format!("pasted-{}", disk::random_id(6)?);
    let entry = |events| Entry {
        host: HOST.to_owned(),
        ..new_entry(project, None, events)
    };
    let mut entries = vec![entry(vec![
        Event::Launched { with_work: true },
        Event::Briefed {
            goal: work.goal.clone(),
            claimed: false,
            trails: work.sessions.iter().map(|(id, _)| id.clone()).collect(),
            live: Vec::new(),
            mentioned: Vec::new(),
        },
    ])];
    let (mut lines, mut at) = (Vec::new(), entries[0].at);
    for part in notes.parts(PART_CHARS) {
        at += SignedDuration::from_micros(1);
        entries.push(Entry {
            at,
            ..entry(vec![asked_event(part)])
        });
        let message = Message::new(conversation::Kind::Request, part).via(Source::Hook);
        lines.push(Line::new(at, Item::Message(message)));
    }
    entries.push(Entry {
        at,
        ..entry(vec![Event::Stopped, Event::Ended])
    });
    let trail = trail_of(project, &id);
    trail.conversation().append(&lines)?;
    trail.tail()?.append(&entries, project.now())?;
    if work.goal.is_some() {
        let row = store.sessions.row_mut(&id);
        (row.name, row.goal) = (HOST.to_owned(), work.goal.clone());
        store.commit("", Undo::Never)?;
    }
    Ok(KeptAsSession {
        reference: Ref::to(&id),
        goal: work.goal.as_deref().map(Ref::to),
    })
}
