//! What the next agent will be told, and how the work came to stand so.

use crumbtrail_app::{LogEntry, SessionSpan, TimelineEntry, timeline};
use crumbtrail_core::Result;
use crumbtrail_model::brief::{Brief, Quoted};
use crumbtrail_model::{Kind, text};
use crumbtrail_work::resume;
use maud::{Markup, html};

use super::{Body, Here, Icon, details, lists, parts, sessions};
use crate::address::Address;
use crate::stored;

const TIMELINE: usize = 20;

pub fn page(here: &Here) -> Result<Body> {
    let (brief, budget) = (resume(here.project, None)?, here.project.brief_budget());
    let mut entries = timeline(here.project, lists::wanted(&here.address, TIMELINE))?;
    let more = lists::cut(&here.address, &mut entries, TIMELINE, "Show earlier events");
    let content = html! {
        div.columns {
            div {
                @match brief.framed(budget) {
                    Some(text) => (letter(&text, budget)),
                    None => (parts::empty(
                        "Nothing to resume",
                        "There is no open goal and no unsaved work, so a new session is told nothing.",
                        "crumbs checkpoint --intent \"…\" --next \"…\"",
                    )),
                }
                @if brief.focus.is_some() || brief.observed.is_some() { (work_state(here, &brief)) }
            }
            @if !entries.is_empty() {
                section.card aria-labelledby="timeline" {
                    header { h2 #timeline { "Timeline" } }
                    ol.timeline {
                        @for entry in &entries {
                            @match entry {
                                TimelineEntry::Session { span, took_over_from } => (session(here, span, took_over_from.as_deref())),
                                TimelineEntry::Checkpoint(entry) => (checkpoint(here, entry)),
                            }
                        }
                    }
                    (more)
                }
            }
        }
    };
    Ok(Body::sheet(
        "Resume",
        "What the next agent will be told, and how the work got here.",
        content,
    ))
}

/// The brief, byte for byte. Whatever it quotes was masked when it was put together.
fn letter(text: &str, budget: usize) -> Markup {
    html! {
        section.card aria-labelledby="the-brief" {
            header {
                h2 #the-brief { "The brief" }
                span.meter {
                    progress value=(text.len()) max=(budget) aria-label="Size of the brief" {}
                    span #brief-size { (text.len()) " of " (budget) " bytes" }
                }
                button.plain data-action="copy" data-copy=(text) aria-label="Copy the brief" title="Copy" { (Icon::Copy) }
            }
            pre #brief tabindex="0" {
                @for line in text.split_inclusive('\n') {
                    @match line.find(": ").filter(|&at| at < 28) {
                        Some(at) => { b { (line[..=at]) } (line[at + 1..]) },
                        None => (line),
                    }
                }
            }
        }
    }
}

fn work_state(here: &Here, brief: &Brief) -> Markup {
    let quoted = |kind, card: &Quoted| here.record(kind, &card.reference, parts::rich(&card.text));
    let goal = brief.focus.as_ref().map(|focus| {
        html! { a href=(here.address.goal(&focus.goal.reference)) { (parts::rich(&focus.goal.title)) } }
    });
    html! {
        section.card aria-labelledby="work-state" {
            header { h2 #work-state { "Work state" } }
            dl.facts {
                (parts::row("Goal", goal))
                @if let Some(focus) = &brief.focus {
                    (details::next_step(focus))
                    @if let Some(saved) = &focus.checkpoint { (details::background(saved)) }
                }
                (parts::row("Dead ends", brief.dead_ends.iter().map(|it| quoted(Kind::DeadEnd, it))))
                (parts::row("Decided", brief.decisions.iter().map(|it| quoted(Kind::Decision, it))))
                @if let Some(observed) = &brief.observed { (details::work(here, &observed.work)) }
                (parts::row("Changed by others", here.files(&brief.drift.files)))
            }
        }
    }
}

fn session(here: &Here, span: &SessionSpan, took_over_from: Option<&str>) -> Markup {
    let (state, words) = parts::standing_of(span);
    html! {
        li id={ "session-" (span.reference.id) } class={ "session " (state) } {
            p.name {
                a href=(here.address.session(&span.reference)) data-item { (stored::line(&span.agent)) }
                (parts::badge(state, words))
            }
            @if let Some(before) = took_over_from {
                p.handover { "Agent changed: " (stored::line(before)) " → " (stored::line(&span.agent)) }
            }
            @if !span.title.is_empty() { p { (parts::title(&text::clip(&span.title, 200))) } }
            p.meta { (sessions::facts(here, span)) }
        }
    }
}

fn checkpoint(here: &Here, entry: &LogEntry) -> Markup {
    let address = Address {
        version: entry.version,
        ..here.address.showing(Some(&entry.reference))
    };
    html! {
        li.checkpoint id=[entry.version.map(|number| format!("save-{number}"))] {
            p.name { a href=(address) data-item { "Checkpoint of " (parts::rich(&entry.summary)) } }
            @for done in &entry.done { p { span.faint { "Done: " } (parts::rich(done)) } }
            @if let Some(next) = &entry.next { p { span.faint { "Next: " } (parts::rich(next)) } }
            p.meta {
                (parts::ago(entry.at, here.project.now()))
                @if let Some(who) = &entry.who { span { (stored::line(who)) } }
            }
        }
    }
}
