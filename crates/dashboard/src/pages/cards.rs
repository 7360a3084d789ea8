//! Rules, decisions, dead ends and ideas.

use crumbtrail_app::problems_of;
use crumbtrail_core::{Result, Shelf};
use crumbtrail_model::doc::Problem;
use crumbtrail_model::{Kind, Ref, text};
use crumbtrail_notes::{ListedNote, NoteVerify, verify_notes};
use crumbtrail_work::{ListedCard, list_cards, resume};
use maud::{Markup, html};

use super::parts::Mark;
use super::{Body, Here, lists, notes, parts};
use crate::stored;

pub fn page(here: &Here, kind: Kind) -> Result<Body> {
    let (title, lead, command) = match kind {
        Kind::Rule => (
            "Rules",
            "Standing instructions for every agent.",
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
    let (project, address) = (here.project, &here.address);
    let mut cards = list_cards(project, kind, true)?;
    if cards.is_empty() {
        let heading = format!("No {} yet", title.to_lowercase());
        let advice = "Agents record them as they work, and so can you.";
        return Ok(Body::sheet(
            title,
            lead,
            parts::empty(&heading, advice, command),
        ));
    }
    cards.reverse();
    cards.sort_by_key(|card| retirement(card).is_some());
    let (problems, left_out) = (problems_of(project, kind)?, left_out_rules(here, &cards)?);
    let mut judged = Vec::new();
    if cards.iter().any(|card| card.at.is_some()) {
        judged = verify_notes(project, &NoteVerify::default())?.notes;
        judged.retain(|note| note.kind == kind);
    }
    let with_marks = cards.iter().map(|card| {
        let reference = &card.located.reference;
        let note = judged.iter().find(|note| note.reference == *reference);
        let problems = problems.get(&reference.id).map_or(&[][..], Vec::as_slice);
        let mut marks = marks(card, note, problems);
        marks.extend(
            left_out
                .contains(&reference)
                .then_some(("open", "not in the brief")),
        );
        (card, marks)
    });
    let mut shown: Vec<_> = with_marks.collect();
    shown.retain(|(listed, marks)| {
        let texts = [&listed.card.text, &listed.card.reason]
            .into_iter()
            .chain(&listed.at);
        address.matches(
            texts
                .map(String::as_str)
                .chain(marks.iter().map(|mark| mark.1)),
        )
    });
    let more = lists::cut(address, &mut shown, lists::RECORDS, "Show more");
    let content = html! {
        div.tools { (lists::filter(address, &title.to_lowercase(), cards.len())) }
        @if shown.is_empty() { (lists::no_match()) } @else {
            ul.card.rows { @for (card, marks) in &shown { (entry(here, card, marks)) } }
        }
        (more)
    };
    let lead = match (
        left_out.len(),
        cards.iter().filter(|it| is_order(it)).count(),
    ) {
        (0, _) => lead.to_owned(),
        (some, all) => format!(
            "{lead} The brief has room for {} of these {all}, and only counts the rest.",
            all - some
        ),
    };
    Ok(Body::sheet(title, &lead, content))
}

/// Whether it is a rule that agents are to follow.
fn is_order(card: &ListedCard) -> bool {
    card.trusted == Some(true) && retirement(card).is_none()
}

/// The rules that a new session's brief has no room for.
fn left_out_rules<'c>(here: &Here, cards: &'c [ListedCard]) -> Result<Vec<&'c Ref>> {
    let orders = cards.iter().filter(|card| is_order(card));
    let mut rules: Vec<_> = orders.map(|card| &card.located.reference).collect();
    if !rules.is_empty() {
        let brief = resume(here.project, None)?;
        let fitting = brief.rules_that_fit(here.project.brief_budget());
        rules.retain(|rule| !fitting.contains(rule));
    }
    Ok(rules)
}

/// Why a card is no longer in force.
fn retirement(card: &ListedCard) -> Option<&'static str> {
    let superseded = card.superseded_by.as_ref().map(|_| "superseded");
    let promoted = card.card.promoted_to.as_ref().map(|_| "promoted");
    (superseded.or(promoted)).or(card.located.archived.then_some("archived"))
}

/// Every reason not to take a card at its word, for its list, its details and its prompt alike.
pub fn marks(card: &ListedCard, note: Option<&ListedNote>, problems: &[Problem]) -> Vec<Mark> {
    let marks = [
        retirement(card).map(|why| ("dropped", why)),
        (card.trusted == Some(false)).then_some(("open", "not trusted yet")),
        note.and_then(notes::staleness),
        parts::damage(problems),
    ];
    marks.into_iter().flatten().collect()
}

fn entry(here: &Here, listed: &ListedCard, marks: &[Mark]) -> Markup {
    let (card, located) = (&listed.card, &listed.located);
    html! {
        li id={ "card-" (located.reference.id) } .retired[retirement(listed).is_some()] {
            p.name { (here.record(located.kind, &located.reference, parts::title(&located.title))) }
            @let body = card.text.split_once('\n').map_or("", |(_, body)| body.trim_matches('\n'));
            @if !body.is_empty() { p.reason { (parts::rich(&text::clip(body, 400))) } }
            @if !card.reason.is_empty() { p.reason { (parts::rich(&card.reason)) } }
            p.meta {
                (parts::badges(marks.iter().copied()))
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
