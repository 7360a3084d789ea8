//! One session's conversation, with what the agent did in between folded away.

use crumbtrail_app::{Part, Reading, Turn, TurnKind, WhichPage, read_session};
use crumbtrail_core::Result;
use crumbtrail_model::conversation::Kind;
use crumbtrail_model::text;
use maud::{Markup, html};

use super::{Body, Here, Icon, parts, sessions};
use crate::address::Address;
use crate::stored;

pub fn page(here: &Here, id: &str) -> Result<Body> {
    let address = &here.address;
    let wanted = (address.at.map(WhichPage::At)).or(address.part.map(WhichPage::Number));
    let Reading { span, turns, part } = read_session(here.project, id, wanted)?;
    let is_action = |turn: &Turn| !matches!(turn.kind, TurnKind::Said(_));
    let groups: Vec<_> = turns
        .chunk_by(|a, b| is_action(a) && is_action(b))
        .collect();
    // Where the reader starts: at the passage that was asked for, or at the end of the latest turns.
    let start = match (address.at, part) {
        (Some(at), _) => (groups.iter()).position(|group| group.iter().any(|turn| turn.at >= at)),
        (None, Part::Latest { .. }) => groups.len().checked_sub(1),
        (None, Part::Page { .. }) => None,
    };
    let top = address.session(&span.reference);
    let numbered = |number| Address {
        part: Some(number),
        ..top.clone()
    };
    let (earlier, later) = match part {
        Part::Latest { earlier } => (earlier.map(|at| address.passage(&span.reference, at)), None),
        Part::Page { number, of } => (
            (number > 1).then(|| numbered(number - 1)),
            (number < of).then(|| numbered(number + 1)),
        ),
    };
    let (state, words) = parts::standing_of(&span);
    let title = text::gist(&stored::line(&span.title), 160);
    let main = html! {
        div.goal.reading {
            header.heading {
                div {
                    h1 { (here.item(&span.reference, parts::title(&title))) }
                    p.meta {
                        (parts::badge(state, words))
                        strong { (stored::line(&span.agent)) }
                        (sessions::facts(here, &span))
                    }
                }
            }
            section.plan aria-label="Conversation" {
                @if earlier.is_some() || later.is_some() {
                    nav.toolbar aria-label="Pages of the conversation" {
                        (step("Beginning", earlier.as_ref().map(|_| numbered(1))))
                        (step("Earlier", earlier.clone()))
                        span.faint.position {
                            @match part {
                                Part::Latest { .. } => "The latest turns",
                                Part::Page { number, of } => { "Page " (number) " of " (of) },
                            }
                        }
                        (step("Later", later.clone()))
                        (step("Latest", later.as_ref().map(|_| top.clone())))
                    }
                }
                ol #turns data-scrolls tabindex="0" {
                    @if groups.is_empty() { li.faint { "Nothing was said." } }
                    @for (nth, group) in groups.iter().enumerate() {
                        // An id that stays the same as turns are added, so that a fold stays open.
                        @let twins = groups[..nth].iter().rev().take_while(|it| it[0].at == group[0].at).count();
                        @let is_start = start == Some(nth);
                        li id={ "turn-" (group[0].at.as_nanosecond()) "-" (twins) }
                            .here[is_start] .found[is_start && address.at.is_some()] {
                            @match group[0].kind {
                                TurnKind::Said(kind) => (message(here, &group[0], kind)),
                                _ => (actions(here, group)),
                            }
                        }
                    }
                    @if let Some(later) = &later { li { a.button.show-more href=(later) { "Read on" } } }
                }
            }
        }
    };
    Ok(Body { title, main })
}

fn step(name: &str, to: Option<Address>) -> Markup {
    html! {
        @match to {
            Some(address) => a.button.quiet href=(address) { (name) },
            None => span.button.quiet.unavailable aria-hidden="true" { (name) },
        }
    }
}

fn message(here: &Here, turn: &Turn, kind: Kind) -> Markup {
    let label = match kind {
        Kind::Request | Kind::Answer => None,
        Kind::Plan => Some("plan"),
        Kind::ApprovedPlan => Some("approved plan"),
        Kind::RejectedPlan => Some("rejected plan"),
        Kind::Question => Some("question"),
        Kind::Choice => Some("choice"),
        Kind::Summary => Some("summary at a compaction"),
        Kind::Report => Some("a subagent's report"),
    };
    html! {
        div.message.own[kind.is_from_user()] {
            p.meta {
                strong { @if kind.is_from_user() { "You" } @else { (stored::line(&turn.agent)) } }
                @if let Some(label) = label { (parts::badge("idle", label)) }
                (parts::ago(turn.at, here.project.now()))
            }
            p.text { (parts::rich(&turn.text)) }
        }
    }
}

fn actions(here: &Here, turns: &[Turn]) -> Markup {
    let nouns = [
        (TurnKind::Edited, "edit"),
        (TurnKind::Ran, "command"),
        (TurnKind::Committed, "commit"),
    ];
    let counts = nouns.into_iter().filter_map(|(kind, noun)| {
        let count = turns.iter().filter(|turn| turn.kind == kind).count();
        (count > 0).then(|| text::count(count, noun))
    });
    html! {
        details.more.calls {
            summary { (Icon::Chevron) (counts.collect::<Vec<_>>().join(", ")) }
            ul {
                @for turn in turns {
                    li {
                        @match (turn.kind, turn.text.split_once(' ')) {
                            (TurnKind::Committed, Some((sha, subject))) => {
                                span.faint { "Committed " } (here.commit(sha)) " " (stored::line(subject))
                            },
                            (TurnKind::Edited, _) => { span.faint { "Edited " } (here.file(&turn.text, 1, &turn.text)) },
                            _ => { span.faint { "Ran " } (parts::rich(&turn.text)) },
                        }
                    }
                }
            }
        }
    }
}
