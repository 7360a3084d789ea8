//! Cards: notes, decisions, dead ends, rules and ideas.

use jiff::Timestamp;
use serde::Serialize;

use crate::doc::{Doc, Section};
use crate::record::{self, Ref};
use crate::text;

pub const WHY: Section = Section(&["Why", "Reason", "Reasons"]);
pub const LAYOUT: &[Section] = &[WHY, CODE];

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Card {
    /// For a dead end, the approach.
    pub text: String,
    pub reason: String,
    pub goal: Option<String>,
    pub created: Option<Timestamp>,
    /// The agent that wrote it.
    pub by: Option<String>,
    pub supersedes: Vec<String>,
    /// What an idea became.
    pub promoted_to: Option<Ref>,
}

impl Card {
    pub fn read(doc: &Doc) -> Self {
        let supersedes = doc.list("supersedes");
        Self {
            text: doc.body(LAYOUT),
            reason: doc.section(WHY),
            goal: record::linked_id(doc, "goal"),
            created: doc.get("created").and_then(text::parse_time),
            by: doc.get("by").map(str::to_owned),
            supersedes: supersedes.iter().map(|old| Ref::typed(old).id).collect(),
            promoted_to: doc.get("promoted_to").map(Ref::typed),
        }
    }

    /// Changes the lines of `doc` that differ from this card.
    pub fn write(&self, doc: &mut Doc) {
        let old = Self::read(doc);
        if self.created != old.created {
            doc.set(
                "created",
                &self.created.map(text::stamp).unwrap_or_default(),
            );
        }
        doc.set("by", self.by.as_deref().unwrap_or_default());
        if self.goal != old.goal {
            doc.set("goal", self.goal.as_deref().unwrap_or_default());
        }
        if self.supersedes != old.supersedes {
            doc.set_list("supersedes", &self.supersedes);
        }
        if self.promoted_to != old.promoted_to {
            let target = self.promoted_to.as_ref().map(Ref::bare);
            doc.set("promoted_to", &target.unwrap_or_default());
        }
        doc.set_body(&self.text, LAYOUT);
        doc.set_section(WHY, &self.reason, LAYOUT);
    }

    pub fn title(&self) -> &str {
        let first = self.text.lines().next().unwrap_or_default();
        without_hashes(first)
    }

    /// The text and its reason as they stand in a brief.
    pub fn line(&self) -> String {
        let rest = self.text.split_once('\n').map_or("", |(_, rest)| rest);
        let is_heading = self.text.starts_with('#') && !rest.trim().is_empty();
        let joint = if is_heading { ":" } else { "" };
        let line = format!("{}{joint}\n{rest}", self.title());
        match self.reason.as_str() {
            "" => line.trim().to_owned(),
            reason => format!("{} ({reason})", line.trim()),
        }
    }

    /// Changes with the words, not with their layout.
    pub fn digest(&self) -> String {
        text::digest(text::one_line(&self.line()))
    }
}

fn without_hashes(line: &str) -> &str {
    let rest = line.trim_start_matches('#');
    rest.strip_prefix(' ').unwrap_or(line).trim()
}

pub const CODE: Section = Section(&["Anchored code"]);
