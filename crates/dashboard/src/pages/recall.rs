//! What recall finds for a query, and why.

use std::sync::{Arc, Mutex, PoisonError};

use crumbtrail_app::stamp_of_records;
use crumbtrail_core::Result;
use crumbtrail_model::Kind;
use crumbtrail_recall::{Memory, Recall, Recalled, search};
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use super::{Body, Here, Icon, lists, parts};
use crate::address::Address;
use crate::stored;

/// How long an answer may miss what sessions have done since.
const FRESH: SignedDuration = SignedDuration::from_mins(1);

/// The last answer. A search loads a model, which is too much to do again at every tool call of an
/// agent, or for every hit that is opened.
#[derive(Default)]
pub struct LastAnswer(Mutex<Option<Answer>>);

struct Answer {
    /// The page, and the stamp of the records.
    question: (Address, u64),
    at: Timestamp,
    recalled: Arc<Recalled>,
}

impl LastAnswer {
    fn to(&self, here: &Here, query: &str) -> Result<Arc<Recalled>> {
        let question = (here.address.showing(None), stamp_of_records(here.project));
        let (at, mut last) = (
            here.project.now(),
            self.0.lock().unwrap_or_else(PoisonError::into_inner),
        );
        if let Some(last) = last
            .as_ref()
            .filter(|last| last.question == question && at < last.at + FRESH)
        {
            return Ok(last.recalled.clone());
        }
        let recalled = Arc::new(search(
            here.project,
            &Recall {
                query: query.to_owned(),
                limit: lists::wanted(&here.address, Recall::DEFAULT_LIMIT),
                all_projects: false,
            },
        )?);
        Ok(last
            .insert(Answer {
                question,
                at,
                recalled,
            })
            .recalled
            .clone())
    }
}

pub fn page(here: &Here, last: &LastAnswer) -> Result<Body> {
    let query = here.address.q.as_deref().unwrap_or_default().trim();
    if query.is_empty() {
        let advice = "Describe it in the recall box, in any words: a goal, a decision, something that failed.";
        let empty = parts::empty("What do you half remember?", advice, "crumbs recall \"…\"");
        return Ok(Body::sheet(
            "Recall",
            "Finds earlier work in this project.",
            empty,
        ));
    }
    let recalled = last.to(here, query)?;
    let mut hits: Vec<_> = recalled.hits.iter().collect();
    let more = lists::cut(&here.address, &mut hits, Recall::DEFAULT_LIMIT, "Show more");
    let (weak, strong): (Vec<_>, Vec<_>) = hits.into_iter().partition(|hit| hit.weak);
    let list =
        |hits: &[&Memory]| html! { ol.card.rows { @for hit in hits { (entry(here, hit)) } } };
    let content = html! {
        @if strong.is_empty() {
            (parts::empty(
                "Nothing relevant is remembered",
                "Try other words, or ask all of your projects at once.",
                "crumbs recall \"…\" --all-projects",
            ))
        } @else { (list(&strong)) }
        @if !weak.is_empty() {
            details #weak-hits .more { summary { (Icon::Chevron) "Weak matches: " (weak.len()) } (list(&weak)) }
        }
        (more)
        @for notice in &recalled.notices { p.faint.aside { (parts::rich(notice)) } }
    };
    Ok(Body::sheet(
        "Recall",
        &format!("“{}”", stored::line(query)),
        content,
    ))
}

fn entry(here: &Here, hit: &Memory) -> Markup {
    let mut gist = hit.facts.iter().filter(|fact| fact.text != hit.title);
    let matched =
        html! { span.chips { @for word in &hit.matched { span.chip { (stored::line(word)) } } } };
    html! {
        li id={ "hit-" (hit.kind.map_or("session", Kind::folder)) "-" (hit.reference.id) } {
            p.meta {
                span.label { (hit.kind.map_or("session", Kind::noun)) }
                @if let Some(label) = &hit.label { (parts::badge("idle", &stored::line(label))) }
                (parts::ago(hit.at, here.project.now()))
            }
            p.name {
                @let title = parts::title(&hit.title);
                @match (hit.kind, &hit.passage) {
                    (Some(kind), _) => (here.record(kind, &hit.reference, title)),
                    (None, Some(passage)) => a href=(here.address.passage(&hit.reference, passage.at)) data-item { (title) },
                    (None, None) => a href=(here.address.session(&hit.reference)) data-item { (title) },
                }
            }
            @if let Some(fact) = gist.next() { p.reason { (fact.field.label()) ": " (parts::rich(&fact.text)) } }
            @if let Some(passage) = hit.passage.as_ref().filter(|_| hit.facts.is_empty()) {
                p.reason { @if passage.kind.is_from_user() { "You" } @else { (passage.agent) } ": " (parts::rich(&passage.text)) }
            }
            details.more {
                summary { (Icon::Chevron) "Why this recall" }
                dl.facts {
                    (parts::fact("Score", [format!("{:.1}", hit.score)]))
                    (parts::fact("Distance in meaning", hit.distance.map(|distance| format!("{distance:.2}"))))
                    (parts::row("Shared words", [if hit.matched.is_empty() { html! { "none" } } else { matched }]))
                    @for facts in hit.facts.chunk_by(|a, b| a.field == b.field) {
                        (parts::fact(facts[0].field.label(), facts.iter().map(|fact| &fact.text)))
                    }
                }
            }
        }
    }
}
