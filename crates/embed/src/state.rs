//! Where a piece of work stands, and the text that it is found by.

use serde::{Deserialize, Serialize};

/// What it takes to continue a piece of work. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkState {
    pub intent: String,
    pub done: Vec<String>,
    pub explored: Vec<String>,
    pub rejected: Vec<Rejection>,
    pub direction: String,
    pub question: String,
    pub next: String,
    pub blockers: Vec<String>,
}

/// A dead end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rejection {
    pub approach: String,
    pub reason: String,
}

impl WorkState {
    /// The text to index: a fact a line, the intent first.
    ///
    /// There are no labels, which every state would share, and which would make all of them match
    /// a query with "next" or "question" in it. `done` grows without bound, so it comes last.
    pub fn index_text(&self) -> String {
        let rejected: Vec<String> = self
            .rejected
            .iter()
            .map(|dead_end| format!("{}: {}", dead_end.approach, dead_end.reason))
            .collect();
        let facts = [&self.intent]
            .into_iter()
            .chain(&self.explored)
            .chain(&rejected)
            .chain([&self.direction, &self.question, &self.next])
            .chain(&self.blockers)
            .chain(&self.done);
        let lines: Vec<String> = facts
            .map(|fact| one_line(fact))
            .filter(|line| !line.is_empty())
            .collect();
        lines.join("\n")
    }

    /// Takes in the state that a later part of the same text ends in. The intent stays.
    pub fn continue_with(&mut self, later: Self) {
        fn append<T: PartialEq>(list: &mut Vec<T>, mut more: Vec<T>) {
            more.retain(|item| !list.contains(item));
            list.append(&mut more);
        }
        append(&mut self.done, later.done);
        append(&mut self.explored, later.explored);
        append(&mut self.rejected, later.rejected);
        for (field, new) in [
            (&mut self.direction, later.direction),
            (&mut self.question, later.question),
            (&mut self.next, later.next),
        ] {
            if !new.is_empty() {
                *field = new;
            }
        }
        // What blocked an earlier part and is not mentioned again has most likely been overcome.
        self.blockers = later.blockers;
    }
}

impl Rejection {
    /// The text to index. The approach is its title, since that is what a retry resembles.
    pub fn index_text(&self) -> String {
        format!("{}\n\n{}", one_line(&self.approach), self.reason)
    }
}

pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
