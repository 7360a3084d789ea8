//! What the index keeps of a record of any kind, and what is wrong with that record.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::card::Card;
use crate::checkpoint::Checkpoint;
use crate::doc::{Doc, Problem};
use crate::goal::{Goal, Status};
use crate::note::{About, Note};
use crate::record::{Body, Kind, format_problem};
use crate::{frame, mask, sensitivity, text};

/// What is needed to list and choose records without opening their files. Texts are one masked line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub title: String,
    /// A goal's current or next task, a checkpoint's next action, a card's whole text.
    pub line: String,
    pub status: Option<Status>,
    pub goal: Option<String>,
    pub branch: Option<String>,
    /// When a checkpoint was saved or anything else was created.
    pub at: Option<Timestamp>,
    pub order: Option<f64>,
    /// The goals that a goal waits on, or the decisions that one supersedes.
    pub links: Vec<String>,
    /// Identifies a card's words, to tell those that this user wrote or accepted.
    pub digest: String,
    /// Set for a card that is about code.
    pub about: Option<About>,
    /// How many done items a checkpoint has.
    pub done: usize,
    pub problems: Vec<Problem>,
    /// Secrets that someone typed into the file.
    pub secrets: Vec<Problem>,
    /// The line that marks it as sensitive.
    pub mark: Option<Problem>,
}

impl Summary {
    pub fn of(kind: Kind, id: &str, doc: &Doc) -> Self {
        let short = |stored: &str, max| text::clip(&frame::quote(stored), max);
        let mut summary = Self {
            problems: problems(kind, doc),
            secrets: secrets(doc),
            mark: sensitivity::mark(doc),
            ..Self::default()
        };
        match kind.properties().body {
            Body::Goal => {
                let goal = Goal::read(id, doc);
                let task = goal.current_task().or(goal.next_task(&|_| true));
                summary.title = short(&goal.title, 200);
                summary.line = short(task.map_or("", |task| &task.title), 200);
                summary.status = Some(goal.status);
                summary.at = goal.created;
                summary.order = doc.get("order").and_then(|order| order.parse().ok());
                summary.order.take_if(|order| !order.is_finite());
                summary.links = goal.after.into_iter().map(|goal| goal.id).collect();
            }
            Body::Checkpoint => {
                let checkpoint = Checkpoint::read(doc);
                summary.title = short(&checkpoint.intent, 200);
                summary.line = short(&checkpoint.next, 200);
                (summary.at, summary.done) = (checkpoint.saved, checkpoint.done.len());
                (summary.goal, summary.branch) = (checkpoint.goal, checkpoint.branch);
            }
            Body::Card => {
                let card = Card::read(doc);
                summary.title = short(card.title(), 200);
                summary.line = short(&card.line(), 1000);
                let note = Note::read(kind, doc);
                summary.digest =
                    (note.as_ref()).map_or_else(|| card.digest(), |n| n.digest(kind, &card));
                summary.about = note.map(|note| note.about(&card));
                (summary.goal, summary.at) = (card.goal, card.created);
                summary.links = card.supersedes;
            }
        }
        summary
    }
}

/// The texts of a goal or checkpoint that a brief may give without quotation marks.
pub fn statements(kind: Kind, doc: &Doc) -> Vec<String> {
    match kind.properties().body {
        Body::Goal => Goal::read("", doc).statements(),
        Body::Checkpoint => Checkpoint::read(doc).statements(),
        Body::Card => Vec::new(),
    }
}

/// The first secrets that someone typed into a file.
pub fn secrets(doc: &Doc) -> Vec<Problem> {
    let found = mask::find(&doc.text()).into_iter().take(20);
    let problem = |secret: mask::Secret| {
        let message = format!("holds a secret ({})", secret.kind);
        Problem::at(secret.line - 1, message)
    };
    found.map(problem).collect()
}

/// Everything wrong with a record, in the order of its lines.
pub fn problems(kind: Kind, doc: &Doc) -> Vec<Problem> {
    let mut problems = doc.problems().to_vec();
    let at_key = |key, message| Problem::at(doc.key_line(key), message);
    problems.extend(format_problem(doc));
    for key in ["created", "saved"] {
        if let Some(value) = doc.get(key).filter(|v| text::parse_time(v).is_none()) {
            let message = format!("`{key}` is not a time like 2026-03-01T09:30:00Z: {value}");
            problems.push(at_key(key, message));
        }
    }
    if doc.text().trim().is_empty() {
        problems.push(Problem::at(0, "the file is empty"));
    } else if kind == Kind::Goal {
        problems.extend(crate::goal::problems(doc));
    } else if kind == Kind::Checkpoint && doc.get("goal").is_none() {
        problems.push(Problem::at(0, "the checkpoint names no `goal`"));
    } else {
        problems.extend(Note::problems(kind, doc));
    }
    problems.sort_by_key(|problem| problem.line);
    problems.truncate(20);
    for problem in &mut problems {
        problem.message = text::clip(&frame::quote(&problem.message), 200);
    }
    problems
}
