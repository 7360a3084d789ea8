//! From a source to the text that it is found by, and the facts that a hit on it shows.

use crumbtrail_core::{Result, Shelf};
use crumbtrail_core::{Store, Version};
use crumbtrail_embed::{Rejection, WorkState};
use crumbtrail_model::{Card, Checkpoint, Doc, Goal, Kind, conversation, frame, mask, text};
use crumbtrail_sessions::TrailFile;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::sources::{File, Origin};

/// Part of the index's version. Raise it when the same source would give other documents.
pub const DOCUMENTS_VERSION: u32 = 2;

const FACT_BYTES: usize = 600;

/// All of it is masked.
#[derive(Debug, Default)]
pub struct Document {
    pub text: String,
    pub shown: Shown,
    /// It is never embedded.
    pub is_words_only: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Shown {
    pub title: String,
    /// The title is the repository's text.
    pub foreign: bool,
    pub facts: Vec<Fact>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passage: Option<Passage>,
}

/// The place in a conversation that a hit is on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Passage {
    /// Tells the user's words from the agent's.
    pub kind: conversation::Kind,
    pub agent: String,
    pub branch: Option<String>,
    /// What `show --turns --at` takes.
    pub at: Timestamp,
    /// Empty in the index, where it would repeat the document's.
    pub text: String,
}

/// One thing that a memory says, as one line that has been through [`frame::quote`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub field: Field,
    pub text: String,
    /// It came with the repository; this user did not write it through the tool.
    pub foreign: bool,
    /// The id of the dead end that it quotes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card: Option<String>,
}

/// In the order in which facts are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Next,
    Blocker,
    Rejected,
    Direction,
    Question,
    Intent,
    Outcome,
    Task,
    Detour,
    Explored,
    Done,
    Text,
    Reason,
    Anchor,
    Asked,
    Failed,
    Edited,
    Committed,
    Said,
}

impl Field {
    pub fn label(self) -> &'static str {
        match self {
            Self::Next => "Next",
            Self::Blocker => "Blocked",
            Self::Rejected => "Dead end",
            Self::Direction => "Direction",
            Self::Question => "Open question",
            Self::Intent => "Intent",
            Self::Outcome => "Outcome",
            Self::Task => "Task",
            Self::Detour => "Detour",
            Self::Explored => "Explored",
            Self::Done => "Done",
            Self::Text => "Says",
            Self::Reason => "Why",
            Self::Anchor => "About",
            Self::Asked => "Asked",
            Self::Failed => "Failed",
            Self::Edited => "Edited",
            Self::Committed => "Committed",
            Self::Said => "Last words",
        }
    }

    /// Whether it is among the few facts that it takes to go on.
    pub fn is_essential(self) -> bool {
        self <= Self::Question
    }
}

impl Fact {
    /// As a line that says whose text it is.
    pub fn attributed_to(&self, source: &str) -> String {
        format!("{} ({source}): {}", self.field.label(), said(&self.text))
    }
}

impl std::fmt::Display for Fact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.foreign {
            f.write_str(&self.attributed_to("the repository's text"))
        } else {
            write!(f, "{}: {}", self.field.label(), self.text)
        }
    }
}

/// Stored text between quotation marks that it cannot close.
pub fn said(stored: &str) -> String {
    format!("\"{}\"", frame::quote(stored).replace('"', "'"))
}

/// Facts in full, before they are masked and cut.
pub type Statements = Vec<(Field, String)>;

impl Document {
    pub fn new(text: &str, title: &str, foreign: bool) -> Self {
        Self {
            text: mask::printable(text),
            shown: Shown {
                title: text::clip(&frame::quote(title), 200),
                foreign,
                ..Shown::default()
            },
            is_words_only: false,
        }
    }

    pub fn stating(mut self, statements: Statements, is_foreign: impl Fn(&str) -> bool) -> Self {
        let stated = statements.into_iter().filter(|(_, text)| !text.is_empty());
        let facts = stated.map(|(field, text)| fact(field, &text, is_foreign(&text)));
        self.shown.facts.extend(facts);
        self.shown.facts.sort_by_key(|fact| fact.field);
        self
    }
}

pub fn fact(field: Field, stored: &str, foreign: bool) -> Fact {
    Fact {
        field,
        text: text::clip(&frame::quote(stored), FACT_BYTES),
        foreign,
        card: None,
    }
}

/// `of_session` gives a session's.
pub fn documents_of(
    store: &Store,
    origin: &Origin,
    of_session: fn(&TrailFile) -> Vec<Document>,
) -> Result<Vec<Document>> {
    Ok(match origin {
        Origin::Goal {
            goal,
            checkpoint,
            dead_ends,
            with_plan,
        } => vec![goal_document(
            store,
            *goal,
            *checkpoint,
            dead_ends,
            *with_plan,
        )?],
        Origin::Card(card) => vec![card_document(store, *card)?],
        Origin::Change { old, new } => {
            // The journal reads fastest from newer to older.
            let versions = store
                .journal
                .version(*new)?
                .zip(store.journal.version(*old)?);
            Vec::from_iter(versions.map(|(new, old)| change_document(store, &old, &new)))
        }
        Origin::Trail(trail) => of_session(trail),
    })
}

/// Whether a text of a record is the repository's. It stays so when a save carries it forward.
fn attribution(store: &Store, record_is_foreign: bool) -> impl Fn(&str) -> bool {
    move |text| record_is_foreign || store.journal.is_foreign_text(text)
}

fn goal_document(
    store: &Store,
    file: File,
    checkpoint: Option<File>,
    dead_ends: &[File],
    with_plan: bool,
) -> Result<Document> {
    let goal = Goal::read(file.record().id(), &file.doc(store)?);
    let saved = checkpoint.map(|file| file.doc(store)).transpose()?;
    let saved = saved.as_ref().map(Checkpoint::read).unwrap_or_default();
    let (mut state, mut ruled_out) = (work_state(&goal.title, &saved), Vec::new());
    for dead_end in dead_ends {
        let (record, card) = (dead_end.record(), Card::read(&dead_end.doc(store)?));
        ruled_out.push(Fact {
            card: Some(record.id().to_owned()),
            ..fact(Field::Rejected, &card.line(), store.is_foreign(record))
        });
        state.rejected.push(rejection(card));
    }
    let plan = if with_plan {
        of_plan(&goal)
    } else {
        Vec::new()
    };
    let mut stated = of_checkpoint(saved);
    stated.retain(|(field, text)| *field != Field::Intent || !text::same_words(text, &goal.title));

    let text = format!("{}\n{}", state.index_text(), lines(&plan));
    let foreign = store.is_foreign(file.record());
    let mut document = Document::new(
        text.trim(),
        &goal.title,
        attribution(store, foreign)(&goal.title),
    );
    document.shown.facts.extend(ruled_out.into_iter().rev());
    let saved_by_others = checkpoint.is_some_and(|file| store.is_foreign(file.record()));
    Ok(document
        .stating(plan, attribution(store, foreign))
        .stating(stated, attribution(store, saved_by_others)))
}

fn card_document(store: &Store, file: File) -> Result<Document> {
    let (record, doc) = (file.record(), file.doc(store)?);
    let (card, foreign) = (Card::read(&doc), store.is_foreign(record));
    let anchor: Vec<_> = ["path", "symbol"]
        .iter()
        .filter_map(|key| doc.get(key))
        .collect();
    let mut stated = vec![(Field::Anchor, anchor.join("#"))];
    let text = match record.place.kind {
        Kind::DeadEnd => {
            stated.push((Field::Rejected, card.line()));
            rejection(card).index_text()
        }
        _ => {
            stated.extend([(Field::Text, card.text), (Field::Reason, card.reason)]);
            stated.sort_by_key(|&(field, _)| field);
            lines(&stated)
        }
    };
    Ok(Document::new(&text, &record.summary.title, foreign).stating(stated, |_| foreign))
}

/// Only what was dropped: with the rest, an old version would compete with the current one.
fn change_document(store: &Store, old: &Version, new: &Version) -> Document {
    let (mut dropped, kept) = (of_version(old), of_version(new));
    dropped.retain(|statement| !kept.contains(statement));
    let foreign =
        old.place.shelf == Shelf::Shared && !store.journal.wrote(old.place.id(), &old.hash);
    Document::new(&lines(&dropped), "", foreign).stating(dropped, attribution(store, foreign))
}

/// A goal's state, without its dead ends.
pub fn work_state(title: &str, saved: &Checkpoint) -> WorkState {
    // A title is usually the intent, or the start of a long one.
    let intent = text::one_line(&saved.intent);
    WorkState {
        intent: if intent.starts_with(title.trim_end_matches('…')) {
            intent
        } else {
            format!("{title} {intent}").trim_end().to_owned()
        },
        done: saved.done.clone(),
        explored: saved.explored.clone(),
        rejected: Vec::new(),
        direction: saved.direction.clone(),
        question: saved.question.clone(),
        next: saved.next.clone(),
        blockers: saved.blockers.clone(),
    }
}

fn rejection(card: Card) -> Rejection {
    Rejection {
        approach: card.text,
        reason: card.reason,
    }
}

pub fn lines(statements: &Statements) -> String {
    let texts = statements.iter().map(|(_, text)| text.as_str());
    let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
    texts.join("\n")
}

pub fn each(
    field: Field,
    texts: impl IntoIterator<Item = String>,
) -> impl Iterator<Item = (Field, String)> {
    texts.into_iter().map(move |text| (field, text))
}

fn of_checkpoint(saved: Checkpoint) -> Statements {
    let single = [
        (Field::Intent, saved.intent),
        (Field::Direction, saved.direction),
        (Field::Question, saved.question),
        (Field::Next, saved.next),
    ];
    (single.into_iter())
        .chain(each(Field::Blocker, saved.blockers))
        .chain(each(Field::Explored, saved.explored))
        .chain(each(Field::Done, saved.done))
        .collect()
}

fn of_plan(goal: &Goal) -> Statements {
    let tasks = goal.tasks.iter().flat_map(|task| {
        let texts = [
            Some(&task.title),
            task.summary.as_ref(),
            task.reason.as_ref(),
        ];
        texts.into_iter().flatten().cloned()
    });
    let detours = (goal.detours.iter())
        .flat_map(|detour| [&detour.title].into_iter().chain(&detour.reason).cloned());
    let outcomes = [&goal.outcome].into_iter().chain(&goal.criteria).cloned();
    each(Field::Outcome, outcomes)
        .chain(each(Field::Task, tasks))
        .chain(each(Field::Detour, detours))
        .chain(each(Field::Reason, goal.reason.clone()))
        .collect()
}

fn of_version(version: &Version) -> Statements {
    let doc = Doc::from_bytes(version.content.as_deref().unwrap_or_default());
    if version.place.kind == Kind::Checkpoint {
        return of_checkpoint(Checkpoint::read(&doc));
    }
    let goal = Goal::read(version.place.id(), &doc);
    let plan = of_plan(&goal);
    each(Field::Intent, [goal.title]).chain(plan).collect()
}
