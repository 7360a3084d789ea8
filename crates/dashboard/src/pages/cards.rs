//! Rules, decisions, dead ends and ideas.

use crumbtrail_core::{Result, Shelf};
use crumbtrail_model::Kind;
use crumbtrail_model::text;
use crumbtrail_work::{ListedCard, list_cards};
use maud::{Markup, html};

use super::{Body, Here, parts};
use crate::stored;

pub fn page(here: &Here, kind: Kind) -> Result<Body> {
    let (title, lead, command) = match kind {
        Kind::Rule => (
            "Rules",
            "Standing instructions. Every brief carries them.",
            "crumbs rule add \"Ask before adding a dependency\"",
        ),
        Kind::Decision => (
            "Decisions",
            "What was decided, and why.",
            "crumbs decision add \"…\" --reason \"…\"",
        ),
        Kind::DeadEnd => (
            "Dead ends",
            "What was tried and failed, so that nobody tries it again.",
            "crumbs dead-end add APPROACH REASON",
        ),
        _ => ("Ideas", "Parked for later.", "crumbs idea add \"…\""),
    };
    let mut cards = list_cards(here.project, kind, true)?;
    cards.reverse();
    cards.sort_by_key(|card| retirement(card).is_some());
    let content = html! {
        @if cards.is_empty() {
            (parts::empty(
                &format!("No {} yet", title.to_lowercase()),
                "Agents record them as they work, and so can you.",
                command,
            ))
        } @else {
            ul.card.rows { @for card in &cards { (entry(here, card)) } }
        }
    };
    Ok(Body::sheet(title, lead, content))
}

/// Why a card is no longer in force.
fn retirement(card: &ListedCard) -> Option<&'static str> {
    let superseded = card.superseded_by.as_ref().map(|_| "superseded");
    let promoted = card.card.promoted_to.as_ref().map(|_| "promoted");
    (superseded.or(promoted)).or(card.located.archived.then_some("archived"))
}

pub fn badges(card: &ListedCard) -> Markup {
    html! {
        @if let Some(why) = retirement(card) { (parts::badge("dropped", why)) }
        @if card.trusted == Some(false) { (parts::badge("open", "not trusted yet")) }
    }
}

fn entry(here: &Here, listed: &ListedCard) -> Markup {
    let (card, located) = (&listed.card, &listed.located);
    html! {
        li id={ "card-" (located.reference.id) } .retired[retirement(listed).is_some()] {
            p.name { (here.item(&located.reference, parts::rich(&located.title))) }
            @let body = card.text.split_once('\n').map_or("", |(_, body)| body.trim());
            @if !body.is_empty() { p.reason { (parts::rich(&text::clip(body, 400))) } }
            @if !card.reason.is_empty() { p.reason { (parts::rich(&card.reason)) } }
            p.meta {
                (badges(listed))
                @if let Some(at) = &listed.at { span.chip { (stored::line(at)) } }
                @if let Some(goal) = card.goal.as_ref().and_then(|id| here.listed(id)) {
                    a href=(here.address.goal(&goal.located.reference)) { (stored::line(&goal.located.title)) }
                }
                @if located.shelf == Shelf::Private { span { "private" } }
                @if let Some(created) = card.created { (parts::ago(created, here.project.now())) }
            }
        }
    }
}
