//! What the next agent will be told, and how the work came to stand so.

use crumbtrail_app::{LogEntry, SessionSpan, TimelineEntry, timeline};
use crumbtrail_core::Result;
use crumbtrail_model::brief::{Brief, Quoted, Standing};
use crumbtrail_model::text;
use crumbtrail_work::resume;
use maud::{Markup, html};

use super::{Body, Here, Icon, details, parts};
use crate::stored;

const TIMELINE: usize = 40;

pub fn page(here: &Here) -> Result<Body> {
    let (brief, budget) = (resume(here.project, None)?, here.project.brief_budget());
    let entries = timeline(here.project, TIMELINE)?;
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
                                TimelineEntry::Session(span) => (session(here, span)),
                                TimelineEntry::Checkpoint(entry) => (checkpoint(here, entry)),
                            }
                        }
                    }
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
            pre #brief {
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
    let quoted = |card: &Quoted| here.item(&card.reference, parts::rich(&card.text));
    let goal = brief.focus.as_ref().map(|focus| {
        html! { a href=(here.address.goal(&focus.goal.reference)) { (parts::rich(&focus.goal.title)) } }
    });
    html! {
        section.card aria-labelledby="work-state" {
            header { h2 #work-state { "Work state" } }
            dl.facts {
                (parts::row("Goal", goal))
                @if let Some(saved) = brief.focus.as_ref().and_then(|focus| focus.checkpoint.as_ref()) {
                    (details::checkpoint(saved))
                }
                (parts::row("Dead ends", brief.dead_ends.iter().map(quoted)))
                (parts::row("Decided", brief.decisions.iter().map(quoted)))
                @if let Some(observed) = &brief.observed { (details::work(here, &observed.work)) }
                (parts::row("Changed by others", here.files(&brief.drift.files)))
            }
        }
    }
}

fn session(here: &Here, span: &SessionSpan) -> Markup {
    let class = match span.standing {
        Standing::Live | Standing::Own => "live",
        Standing::Stopped => "stopped",
        _ => "cut-off",
    };
    let counts = [
        (span.work.edited.len(), "file"),
        (span.work.commits.len(), "commit"),
    ];
    html! {
        li id={ "session-" (span.reference.id) } class={ "session " (class) } {
            p.name {
                (here.item(&span.reference, html! { (stored::line(&span.agent)) }))
                (parts::standing(span.standing))
            }
            @if let Some(ask) = span.work.asked.first() { p { "“" (parts::rich(&text::clip(ask, 200))) "”" } }
            p.meta {
                (parts::ago(span.started, here.project.now()))
                @if let Some(model) = &span.runtime.model { span { (stored::line(model)) } }
                @for (count, noun) in counts { @if count > 0 { span { (text::count(count, noun)) } } }
                (parts::branch(span.branch.as_ref()))
            }
        }
        @if let Some(before) = &span.took_over_from {
            li.handover { "Agent changed: " (stored::line(before)) " → " (stored::line(&span.agent)) }
        }
    }
}

fn checkpoint(here: &Here, entry: &LogEntry) -> Markup {
    html! {
        li.checkpoint {
            p.name { (here.item(&entry.reference, html! { "Checkpoint of " (parts::rich(&entry.summary)) })) }
            @for done in &entry.done { p { span.faint { "Done: " } (parts::rich(done)) } }
            @if let Some(next) = &entry.next { p { span.faint { "Next: " } (parts::rich(next)) } }
            p.meta {
                (parts::ago(entry.at, here.project.now()))
                @if let Some(who) = &entry.who { span { (stored::line(who)) } }
            }
        }
    }
}
