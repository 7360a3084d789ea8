//! Decides how many bytes each message of a conversation gets in a brief.
//!
//! Each message has a weight, by its kind and its place. All get bytes in proportion to it, up to
//! their length, so a short correction is whole long before a long answer is. A message whose
//! share would be too small to say anything is left out.

use super::abridge::{Favour, Outline};
use crate::conversation::{Kind, Said};
use crate::mask;

/// A request up to this length may mean nothing without the message that it answers.
pub const SHORT_REPLY: usize = 140;
/// A reply such as "yes" or "1" is only shown under the message that it answers.
const ONE_WORD: usize = 8;
/// A message cut shorter than this misleads more than it tells.
const SHORTEST: usize = 200;
/// What a line costs beyond its text: its label, and the count of what is left out before it.
const LINE_OVERHEAD: usize = 16;
const GAP_OVERHEAD: usize = 30;
/// No brief has room for more messages than this.
const MAX_CANDIDATES: usize = 150;

/// The text to show of each message, or `None`, so that all lines together take about `room` bytes.
pub(super) fn select(messages: &[&Said], room: usize) -> Vec<Option<String>> {
    let mut weighted: Vec<_> = weights(messages).into_iter().enumerate().collect();
    weighted.retain(|&(_, weight)| weight > 0.0);
    weighted.sort_by(|a, b| b.1.total_cmp(&a.1));
    weighted.truncate(MAX_CANDIDATES);
    weighted.sort_by_key(|&(index, _)| index);
    let latest = messages.iter().rposition(|said| said.kind == Kind::Request);
    let candidate = |(index, weight): (usize, f64)| {
        let said = messages[index];
        let outline = Outline::of(&mask::printable(&said.text));
        Candidate {
            length: outline.len(),
            kind: said.kind,
            is_needed: Some(index) == latest,
            is_one_word: said.kind == Kind::Request && index > 0 && said.text.len() <= ONE_WORD,
            index,
            weight,
            outline,
        }
    };
    let candidates: Vec<_> = weighted.into_iter().map(candidate).collect();
    let (mut fits, mut too_much) = (0.0, room as f64 * 10.0);
    for _ in 0..24 {
        let level = f64::midpoint(fits, too_much);
        if size(&candidates, level) <= room {
            fits = level;
        } else {
            too_much = level;
        }
    }
    // What a shortened message leaves unused goes to the next.
    let mut spare = room.saturating_sub(size(&candidates, fits));
    let mut shown = vec![None; messages.len()];
    for (candidate, bytes) in shares(&candidates, fits).into_iter().rev() {
        let favour = match candidate.kind {
            kind if kind.is_plan() || kind == Kind::Choice => Favour::Start,
            Kind::Summary => Favour::End,
            _ => Favour::Both,
        };
        let text = candidate.outline.within(bytes + spare, favour);
        spare = (bytes + spare).saturating_sub(text.len());
        shown[candidate.index] = Some(text);
    }
    shown
}

struct Candidate {
    index: usize,
    kind: Kind,
    weight: f64,
    outline: Outline,
    length: usize,
    is_needed: bool,
    is_one_word: bool,
}

/// The messages that are shown where a weight of one gets `level` bytes, each with its bytes.
fn shares(candidates: &[Candidate], level: f64) -> Vec<(&Candidate, usize)> {
    let mut shares: Vec<(&Candidate, usize)> = Vec::new();
    for candidate in candidates {
        let (share, least) = (
            (candidate.weight * level) as usize,
            candidate.length.min(SHORTEST),
        );
        // Being short is reason enough to show what the user said, but not "Now the tests."
        let bar = if candidate.kind.is_from_user() {
            least
        } else {
            SHORTEST
        };
        let follows = shares
            .last()
            .is_some_and(|(last, _)| last.index + 1 == candidate.index);
        if candidate.is_needed || (share >= bar && (follows || !candidate.is_one_word)) {
            shares.push((candidate, share.clamp(least, candidate.length)));
        }
    }
    shares
}

fn size(candidates: &[Candidate], level: f64) -> usize {
    let (mut size, mut next) = (0, 0);
    for (candidate, bytes) in shares(candidates, level) {
        size += bytes + LINE_OVERHEAD + GAP_OVERHEAD * usize::from(candidate.index != next);
        next = candidate.index + 1;
    }
    size
}

fn weights(messages: &[&Said]) -> Vec<f64> {
    let first = messages.iter().position(|said| said.kind == Kind::Request);
    let mut later = Later::default();
    let mut weights = vec![0.0; messages.len()];
    for (index, said) in messages.iter().enumerate().rev() {
        let least = if Some(index) == first { 3.0 } else { 0.0 };
        weights[index] = later.weight(said).max(least);
        later.count(said);
    }
    weights
}

/// What comes after a message, which is what can overtake it.
#[derive(Default)]
struct Later {
    requests: usize,
    long_requests: usize,
    choices: usize,
    answers: usize,
    plans: usize,
    approved_plans: usize,
    summaries: usize,
    reports: usize,
    /// The length of the next request, until an answer before it has been seen.
    reply: Option<usize>,
}

impl Later {
    fn weight(&self, said: &Said) -> f64 {
        let turns = self.requests;
        match said.kind {
            Kind::Request if turns == 0 => 14.0,
            // After "continue" or "yes", this is still what the user wants.
            Kind::Request if self.long_requests == 0 => fading(14.0, 1.5, turns).max(3.0),
            Kind::Request => fading(4.0, 6.0, turns),
            Kind::Choice => fading(5.0, 6.0, turns),
            Kind::ApprovedPlan if self.approved_plans == 0 => fading(12.0, 3.0, turns),
            Kind::Plan if self.plans == 0 => fading(10.0, 1.0, turns.saturating_sub(1)),
            // The user's objection, which follows it, means little without it.
            Kind::RejectedPlan if self.plans == 0 => fading(5.0, 0.5, turns.saturating_sub(1)),
            Kind::Question if self.choices == 0 => fading(8.0, 0.5, turns.saturating_sub(1)),
            Kind::Summary if self.summaries == 0 => fading(5.0, 1.0, turns),
            Kind::Report if turns == 0 => fading(2.0, 1.0, self.reports),
            Kind::Answer => self.weight_of_answer(said.text.len()),
            _ => 0.0,
        }
    }

    fn weight_of_answer(&self, length: usize) -> f64 {
        let turns = self.requests;
        // A long answer holds more, and a remark between two tool calls next to nothing.
        let substance = (length as f64 / 1000.0).sqrt();
        match self.reply {
            Some(..=SHORT_REPLY) => fading(6.0, 1.0, turns - 1) * substance.clamp(0.8, 1.6),
            Some(_) => fading(3.5, 1.2, turns - 1) * substance.clamp(0.5, 1.6),
            None if self.answers == 0 => 8.0,
            // However short, the last few remarks say where it stopped.
            None if turns == 0 && self.answers < 3 => 4.0 * substance.clamp(1.0, 1.6),
            None if turns == 0 => fading(5.0, 10.0, self.answers) * substance.min(1.6),
            // The user may have interrupted that turn, or only said to go on.
            None if turns == 1 => fading(1.0, 10.0, self.answers) * substance.min(1.6),
            None => 0.0,
        }
    }

    fn count(&mut self, said: &Said) {
        match said.kind {
            Kind::Request => {
                self.requests += 1;
                self.long_requests += usize::from(said.text.len() > SHORT_REPLY);
                self.reply = Some(said.text.len());
            }
            Kind::Answer => (self.answers, self.reply) = (self.answers + 1, None),
            Kind::Plan | Kind::RejectedPlan => self.plans += 1,
            Kind::ApprovedPlan => {
                self.plans += 1;
                self.approved_plans += 1;
            }
            Kind::Choice => self.choices += 1,
            Kind::Summary => self.summaries += 1,
            Kind::Report => self.reports += 1,
            Kind::Question => {}
        }
    }
}

/// `weight`, halved once `since` reaches `half_after`.
fn fading(weight: f64, half_after: f64, since: usize) -> f64 {
    weight * half_after / (half_after + since as f64)
}
