//! Makes stored text into the parts of a brief. All of it passes through [`quote`].

use crate::brief::layout::{Part, SHORTEST};
use crate::brief::{MAX_BYTES, Quoted};
use crate::frame::quote;
use crate::labels::{FOREIGN, is_labelled};
use crate::text::clip;

pub(super) fn part(label: &str, entries: Vec<String>, share: usize) -> Part {
    debug_assert!(label.is_empty() || is_labelled(label), "{label}");
    Part {
        label: label.to_owned(),
        entries,
        beyond: 0,
        joint: None,
        noun: "line",
        share,
        limit: share * 4,
        whole: false,
    }
}

pub(super) fn line(label: &str, text: String, share: usize) -> Part {
    let entries = (!text.is_empty()).then_some(text);
    part(label, entries.into_iter().collect(), share)
}

impl Part {
    pub(super) fn of(self, noun: &'static str) -> Self {
        Self { noun, ..self }
    }

    pub(super) fn joined(self, joint: &'static str) -> Self {
        let joint = Some(joint);
        Self { joint, ..self }
    }

    pub(super) fn at_most(self, limit: usize) -> Self {
        Self { limit, ..self }
    }
}

pub(super) fn short(stored: &str, max: usize) -> String {
    clip(&quote(stored), max)
}

/// Stored text between quotation marks that it cannot close.
pub(super) fn said(stored: &str, max: usize) -> String {
    format!("\"{}\"", short(stored, max).replace('"', "'"))
}

/// Stored texts under a label that says so if they are the repository's and not this user's.
fn stated<S: AsRef<str>>(
    label: &str,
    texts: impl IntoIterator<Item = S>,
    foreign: bool,
    share: usize,
) -> Part {
    let texts = texts.into_iter().filter(|text| !text.as_ref().is_empty());
    let entries = texts.map(|text| {
        if foreign {
            said(text.as_ref(), usize::MAX)
        } else {
            quote(text.as_ref())
        }
    });
    let source = if foreign { FOREIGN } else { "" };
    part(&format!("{label}{source}: "), entries.collect(), share)
}

/// As [`stated`], for texts of the goal: each starts with one of its statements, or ends with one.
pub(super) fn of_goal<S: AsRef<str>>(
    label: &str,
    texts: impl IntoIterator<Item = S>,
    foreign: &[String],
    share: usize,
) -> Part {
    let texts: Vec<S> = texts.into_iter().collect();
    let has = |text: &str, part: &String| {
        text.starts_with(part) || text.ends_with(part) || text.ends_with(&format!("{part})"))
    };
    // Comparing a long list would take too long, so it counts as foreign if anything is.
    let is_foreign = if texts.len() > 50 {
        !foreign.is_empty()
    } else {
        (texts.iter()).any(|text| foreign.iter().any(|part| has(text.as_ref(), part)))
    };
    stated(label, texts, is_foreign, share)
}

pub(super) fn cards(label: &str, cards: &[Quoted], noun: &'static str, share: usize) -> [Part; 2] {
    [false, true].map(|foreign| {
        let chosen = cards.iter().filter(|card| card.foreign == foreign);
        let texts = chosen
            .map(|card| &card.text)
            .filter(|text| !text.is_empty());
        // Quoting thousands would take longer than all the rest of the brief.
        let mut room = MAX_BYTES;
        let may_fit = texts.clone().take_while(|text| {
            room = room.saturating_sub(text.len().min(SHORTEST));
            room > 0
        });
        let part = stated(label, may_fit, foreign, share).of(noun);
        Part {
            beyond: texts.count() - part.entries.len(),
            ..part
        }
    })
}

pub(super) fn on(branch: Option<&String>) -> String {
    branch.map_or_else(String::new, |branch| format!(" on {}", short(branch, 80)))
}
