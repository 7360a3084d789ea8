//! The brief, for a person.

use crumbtrail_model::Ref;
use crumbtrail_model::brief::Brief;
use serde::Serialize;

use super::{BAD, GOOD, NAME, NOTICE, PLAIN, Page, STRONG, View};

#[derive(Serialize)]
pub struct Resumed {
    /// The goal's, if there is one.
    #[serde(rename = "ref")]
    reference: Option<Ref>,
    brief: String,
    #[serde(flatten)]
    parts: Brief,
}

impl Resumed {
    pub const NOTHING: &str = "Nothing to resume here: no open goal and no unsaved work.";

    pub fn new(parts: Brief, budget: usize) -> Self {
        let reference = parts
            .focus
            .as_ref()
            .map(|focus| focus.goal.reference.clone());
        Self {
            reference,
            brief: parts.text(budget),
            parts,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.brief.is_empty()
    }
}

impl View for Resumed {
    fn write(&self, page: &mut Page) {
        for (nth, line) in self.brief.lines().enumerate() {
            let (label, rest) = line.split_at(line.find(": ").map_or(line.len(), |at| at + 1));
            match label.trim_start() {
                _ if nth == 0 && self.reference.is_some() => page.line(&[(STRONG, line)]),
                "Next:" => page.line(&[(GOOD.bold(), label), (STRONG, rest)]),
                "Blocked:" | "check failed:" => page.line(&[(BAD, label), (PLAIN, rest)]),
                "Warning:" | "Changed by others:" | "Missing here:" => {
                    page.line(&[(NOTICE, label), (PLAIN, rest)])
                }
                _ => page.line(&[(NAME, label), (PLAIN, rest)]),
            }
        }
        if self.brief.is_empty() {
            page.message(Self::NOTHING);
        }
    }
}
