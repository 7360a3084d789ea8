//! What was said in a session: the lines of its conversation file, and the messages they add up to.
//!
//! The file only grows. A prompt is in it twice, once from its hook and once from the transcript,
//! and a turn that the user rewound is still there. [`messages`] resolves both.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::trail::{self, Event};

/// The version of a conversation's lines. Lines of a later one are skipped and never rewritten.
pub const FORMAT: u32 = 1;

/// How far back the other copy of a message is looked for.
const COPY_WINDOW: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub format: u32,
    pub at: Timestamp,
    #[serde(flatten)]
    pub item: Item,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "item", rename_all = "snake_case")]
pub enum Item {
    Message(Message),
    /// The user approved the latest plan.
    PlanApproved,
    /// The user turned the latest plan down.
    PlanRejected,
    /// The user took back this many requests, and all that followed them.
    RewoundTurns {
        turns: usize,
    },
    /// The user took back the message with this id, and all that followed it.
    RewoundTo {
        id: String,
    },
    /// The host's transcript has been read up to this byte.
    Cursor {
        path: String,
        offset: u64,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub kind: Kind,
    pub text: String,
    #[serde(default, skip_serializing_if = "Source::is_transcript")]
    pub source: Source,
    /// The host's id. A later message with the same one is a new version of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The id of the record before it. A later request with the same parent replaces its turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The user's own words.
    Request,
    /// Anything that the agent wrote to the user, also between tool calls.
    Answer,
    Plan,
    ApprovedPlan,
    RejectedPlan,
    /// A question with options, asked through the host's tool for that.
    Question,
    /// The user's answer to a [`Kind::Question`].
    Choice,
    /// What the host kept of the conversation at a compaction.
    Summary,
    /// A subagent's result.
    Report,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Transcript,
    Hook,
    /// Typed while the agent was busy. The transcript may have it again once it is delivered.
    Queue,
}

/// A message in its place in the conversation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Said {
    pub at: Timestamp,
    pub kind: Kind,
    pub text: String,
}

impl Source {
    fn is_transcript(&self) -> bool {
        *self == Self::Transcript
    }
}

impl Kind {
    pub fn is_from_user(self) -> bool {
        matches!(self, Self::Request | Self::Choice)
    }

    pub fn is_plan(self) -> bool {
        matches!(self, Self::Plan | Self::ApprovedPlan | Self::RejectedPlan)
    }
}

impl Message {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            source: Source::Transcript,
            id: None,
            parent: None,
        }
    }

    pub fn via(self, source: Source) -> Self {
        Self { source, ..self }
    }

    fn equals(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.text.split_whitespace()).eq(other.text.split_whitespace())
    }

    /// A hook and a transcript can differ at the edges of a message, as by an image's placeholder.
    fn overlaps(&self, other: &Self) -> bool {
        self.kind == other.kind
            && (self.text.contains(&other.text) || other.text.contains(&self.text))
    }
}

impl Line {
    pub fn new(at: Timestamp, item: Item) -> Self {
        Self {
            format: FORMAT,
            at,
            item,
        }
    }

    /// `None` for a torn line, or one of a later format.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let line: Self = serde_json::from_slice(line).ok()?;
        (line.format <= FORMAT).then_some(line)
    }
}

pub fn ends_with_question(text: &str) -> bool {
    // Agents like to set their question in bold.
    let text = text.trim_end().trim_end_matches('*');
    text.ends_with(['?', '？'])
}

/// The conversation as it stands after all `lines`. Its times never go back.
pub fn messages(lines: impl IntoIterator<Item = Line>) -> Vec<Said> {
    let log = Log::of(lines);
    let mut latest = Timestamp::MIN;
    let said = |(at, Message { kind, text, .. })| {
        latest = latest.max(at);
        Said {
            at: latest,
            kind,
            text,
        }
    };
    log.messages.into_iter().map(said).collect()
}

/// The requests that the user took back, and did not send again.
pub fn rewound_requests(lines: impl IntoIterator<Item = Line>) -> Vec<String> {
    let Log {
        messages,
        mut rewound,
        ..
    } = Log::of(lines);
    rewound.retain(|text| messages.iter().all(|(_, kept)| kept.text != *text));
    rewound
}

/// The excerpts that a trail holds, for a session that has no conversation file and no transcript.
pub fn from_trail(entries: &[trail::Entry]) -> Vec<Line> {
    let events = (entries.iter()).flat_map(|entry| entry.events.iter().map(|e| (entry.at, e)));
    let lines = events.filter_map(|(at, event)| {
        let message = match event {
            Event::Asked { text } => Message::new(Kind::Request, text),
            Event::Said { text } => Message::new(Kind::Answer, text),
            _ => return None,
        };
        Some(Line::new(at, Item::Message(message.via(Source::Hook))))
    });
    lines.collect()
}

#[derive(Default)]
struct Log {
    messages: Vec<(Timestamp, Message)>,
    /// Every id and parent seen, so that only a repeated one costs a search.
    known: std::collections::HashSet<String>,
    rewound: Vec<String>,
}

impl Log {
    fn of(lines: impl IntoIterator<Item = Line>) -> Self {
        let mut log = Self::default();
        for Line { at, item, .. } in lines {
            match item {
                Item::Message(message) => log.add(at, message),
                Item::PlanApproved => log.decide_plan(Kind::ApprovedPlan),
                Item::PlanRejected => log.decide_plan(Kind::RejectedPlan),
                Item::RewoundTurns { turns } => log.rewind_turns(turns),
                Item::RewoundTo { id } => log.rewind_to(|message| message.id.as_ref() == Some(&id)),
                Item::Cursor { .. } | Item::Unknown => {}
            }
        }
        log
    }

    fn add(&mut self, mut at: Timestamp, message: Message) {
        if message.id.clone().is_some_and(|id| !self.known.insert(id))
            && let Some((_, old)) = (self.messages.iter_mut()).rfind(|(_, m)| m.id == message.id)
        {
            return *old = message;
        }
        if (message.parent.clone()).is_some_and(|parent| !self.known.insert(parent)) {
            self.rewind_to(|earlier| earlier.parent == message.parent);
        }
        for copy in self.copies_of(&message) {
            at = at.max(self.messages.remove(copy).0);
        }
        let is_repeat = self.messages.last().is_some_and(|(_, last)| {
            let is_same_answer = message.kind == Kind::Answer && last.source != message.source;
            last.equals(&message) || (is_same_answer && last.overlaps(&message))
        });
        // A request that is sent again, as after a limit, is a turn that can be rewound.
        if !is_repeat || message.parent.is_some() {
            self.messages.push((at, message));
        }
    }

    /// Where other sources reported `message` first, from the last place to the first.
    fn copies_of(&self, message: &Message) -> Vec<usize> {
        let recent = self.messages.iter().enumerate().rev().take(COPY_WINDOW);
        let mut recent = recent.map(|(index, (_, earlier))| (index, earlier));
        let is_early =
            |earlier: &Message| !earlier.source.is_transcript() && earlier.source != message.source;
        let exact = (recent.clone()).filter(|(_, it)| is_early(it) && it.equals(message));
        let mut copies: Vec<_> = exact.map(|(index, _)| index).collect();
        if copies.is_empty()
            && message.source.is_transcript()
            && let Some((index, latest)) = recent.find(|(_, it)| it.kind == message.kind)
            && is_early(latest)
            && latest.overlaps(message)
        {
            copies.push(index);
        }
        copies
    }

    fn decide_plan(&mut self, outcome: Kind) {
        if let Some((_, plan)) = self.messages.iter_mut().rfind(|(_, m)| m.kind.is_plan()) {
            plan.kind = outcome;
        }
    }

    fn rewind_turns(&mut self, turns: usize) {
        let requests = self.messages.iter().enumerate().rev();
        let requests =
            requests.filter(|(_, (_, m))| m.kind == Kind::Request && m.source.is_transcript());
        if let Some((first, _)) = requests.take(turns).last() {
            self.drop_from(first);
        }
    }

    fn rewind_to(&mut self, is_first: impl Fn(&Message) -> bool) {
        if let Some(first) = self.messages.iter().rposition(|(_, m)| is_first(m)) {
            self.drop_from(first);
        }
    }

    /// The prompt that follows a rewind can reach its hook before the transcript shows the rewind.
    fn drop_from(&mut self, first: usize) {
        let is_new_prompt =
            |(_, m): &mut (_, Message)| m.kind == Kind::Request && m.source == Source::Hook;
        let prompt = self.messages.pop_if(is_new_prompt);
        let dropped = self.messages.drain(first.min(self.messages.len())..);
        let requests = dropped.filter(|(_, message)| message.kind == Kind::Request);
        self.rewound
            .extend(requests.map(|(_, message)| message.text));
        self.messages.extend(prompt);
    }
}
