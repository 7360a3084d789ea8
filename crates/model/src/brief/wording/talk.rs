//! The conversation in a brief: the chosen messages in their order, and counts of the others.

use jiff::Timestamp;

use super::lines::{part, short};
use crate::brief::layout::Part;
use crate::brief::selection::select;
use crate::conversation::{Kind, Said};
use crate::frame::defuse;
use crate::text::count;

/// A conversation in two stretches, laid out as one so that both share the room by weight.
pub(super) struct Talk {
    pub earlier: Vec<String>,
    pub recent: Vec<String>,
    /// Whether anything was shortened or left out.
    pub is_partial: bool,
}

impl Talk {
    pub(super) fn within(
        earlier: &[Said],
        recent: &[Said],
        first_commit: Option<Timestamp>,
        room: usize,
    ) -> Self {
        let messages: Vec<_> = earlier.iter().chain(recent).collect();
        let mut aim = room;
        loop {
            let talk = Self::of(&messages, earlier.len(), first_commit, aim);
            let size: usize = talk
                .earlier
                .iter()
                .chain(&talk.recent)
                .map(|l| l.len() + 1)
                .sum();
            // The selection only estimates what the labels take.
            if size <= room || aim == 0 {
                return talk;
            }
            aim = aim.saturating_sub((size - room).max(40));
        }
    }

    fn of(messages: &[&Said], split: usize, first_commit: Option<Timestamp>, room: usize) -> Self {
        let shown = select(messages, room);
        let is_request = |said: &&Said| said.kind == Kind::Request;
        let first = messages.iter().position(is_request);
        let latest = messages
            .iter()
            .rposition(is_request)
            .filter(|&at| Some(at) != first);
        // The first request may be done by now, if the user asked for more after a commit.
        let has_moved_on = first_commit
            .zip(latest)
            .is_some_and(|(at, latest)| at < messages[latest].at);
        let lines = |range: std::ops::Range<usize>| {
            let (mut lines, mut gap) = (Vec::new(), Gap::default());
            for index in range {
                let kind = messages[index].kind;
                let Some(text) = &shown[index] else {
                    gap.add(kind);
                    continue;
                };
                let label = match kind {
                    _ if Some(index) == latest => "last asked",
                    _ if Some(index) == first && has_moved_on => "first asked (commits followed)",
                    _ if Some(index) == first && latest.is_some() => "first asked",
                    Kind::Answer if index + 1 == messages.len() => "last words",
                    kind => label(kind),
                };
                lines.extend(std::mem::take(&mut gap).line());
                lines.push(format!("  {label}: \"{}\"", defuse(text).replace('"', "'")));
            }
            lines.extend(gap.line());
            lines
        };
        Self {
            earlier: lines(0..split),
            recent: lines(split..messages.len()),
            is_partial: shown
                .iter()
                .any(|text| text.as_ref().is_none_or(|text| text.contains('…'))),
        }
    }
}

fn label(kind: Kind) -> &'static str {
    match kind {
        Kind::Request => "asked",
        Kind::Answer => "agent",
        Kind::Plan => "plan, only proposed",
        Kind::ApprovedPlan => "approved plan",
        Kind::RejectedPlan => "plan that the user turned down",
        Kind::Question => "agent's question",
        Kind::Choice => "user chose",
        Kind::Summary => "summary until then",
        Kind::Report => "subagent",
    }
}

/// Messages in a row that are left out.
#[derive(Default)]
struct Gap {
    messages: usize,
    from_user: usize,
}

impl Gap {
    fn add(&mut self, kind: Kind) {
        self.messages += 1;
        self.from_user += usize::from(kind.is_from_user());
    }

    fn line(self) -> Option<String> {
        let messages = count(self.messages, "message");
        match self {
            Self { messages: 0, .. } => None,
            Self { from_user: 0, .. } => Some(format!("  ({messages} left out)")),
            Self { from_user, .. } => {
                Some(format!("  ({messages} left out, {from_user} the user's)"))
            }
        }
    }
}

/// Lines that already have their labels and fit their room.
pub(super) fn block(lines: Vec<String>) -> Part {
    let size = lines.iter().map(|line| line.len() + 1).sum();
    let part = part("", lines, size).of("message");
    Part {
        whole: true,
        ..part
    }
}

/// How to read all that was said in these sessions, or for this goal.
pub(super) fn way_to_whole(references: &[String]) -> String {
    let latest = references.iter().rev().take(3).rev();
    let commands = latest.map(|it| format!("`crumbs show {} --turns`", short(it, 100)));
    commands.collect::<Vec<_>>().join(", then ")
}
