//! The list of sessions, and the way from a commit to the request behind it.

use crumbtrail_app::{Link, SessionSpan, list_sessions, why};
use crumbtrail_core::Result;
use crumbtrail_model::text;
use maud::{Markup, html};

use super::{Body, Here, Icon, lists, parts};
use crate::stored;

const STEP: usize = 20;
/// How many of a session's commits its entry names.
const COMMITS: usize = 3;

pub fn page(here: &Here) -> Result<Body> {
    let address = &here.address;
    if let Some(typed) = address
        .why
        .as_deref()
        .map(str::trim)
        .filter(|it| !it.is_empty())
    {
        let content = html! { div.tools { (why_form(here)) } (origins(here, typed)) };
        return Ok(Body::sheet(
            "Why",
            "The request behind a commit or a line.",
            content,
        ));
    }
    let matches = |span: &SessionSpan| {
        let (work, own) = (&span.work, [&span.title, &span.agent, &span.reference.id]);
        let commits = work.commits.iter().flat_map(|it| [&it.sha, &it.subject]);
        let texts = own.into_iter().chain(&span.branch).chain(&work.asked);
        let texts = texts.chain(&work.edited).chain(commits).map(String::as_str);
        address.matches(texts.chain([parts::standing_of(span).1]))
    };
    let mut spans = list_sessions(here.project, lists::wanted(address, STEP), matches)?;
    let more = lists::cut(address, &mut spans, STEP, "Show earlier sessions");
    let content = html! {
        @if spans.is_empty() && address.filter.is_none() {
            (parts::empty(
                "No sessions yet",
                "Once an agent is connected, each of its conversations here is kept.",
                "crumbs setup",
            ))
        } @else {
            div.tools { (lists::filter(address, "sessions", spans.len())) (why_form(here)) }
            @if spans.is_empty() { (lists::no_match()) } @else {
                ul.card.rows { @for span in &spans { (entry(here, span)) } }
            }
            (more)
        }
    };
    let lead = "What was asked and answered here, the latest first.";
    Ok(Body::sheet("Sessions", lead, content))
}

fn entry(here: &Here, span: &SessionSpan) -> Markup {
    let (state, words) = parts::standing_of(span);
    html! {
        li id={ "session-" (span.reference.id) } {
            p.name {
                a href=(here.address.session(&span.reference)) data-item { (parts::title(&text::clip(&span.title, 240))) }
            }
            p.meta {
                (parts::badge(state, words))
                strong { (stored::line(&span.agent)) }
                (facts(here, span))
                @for commit in span.work.commits.iter().rev().take(COMMITS) { (here.commit(&commit.sha)) }
            }
        }
    }
}

/// For a `.meta`: when it worked, on what, and how much.
pub fn facts(here: &Here, span: &SessionSpan) -> Markup {
    let now = here.project.now();
    let counts = [
        (span.work.edited.len(), "file"),
        (span.work.commits.len(), "commit"),
    ];
    html! {
        (parts::ago(span.active, now))
        @if text::ago(span.started, now) != text::ago(span.active, now) {
            span { "began " (parts::ago(span.started, now)) }
        }
        @if let Some(model) = &span.runtime.model { span { (stored::line(model)) } }
        @for (count, noun) in counts { @if count > 0 { span { (text::count(count, noun)) } } }
        (parts::branch(span.branch.as_ref()))
    }
}

fn why_form(here: &Here) -> Markup {
    html! {
        form.search action="/" {
            (parts::form_fields(&here.address, "sessions"))
            (Icon::Commit)
            input #why type="search" name="why" value=[&here.address.why] autocomplete="off"
                placeholder="Commit, or file:line" aria-label="Find the request behind a commit, or a file's line";
        }
    }
}

fn origins(here: &Here, typed: &str) -> Markup {
    let found = match why(here.project, typed) {
        Ok(found) => found,
        Err(error) => return html! { p.problem { (parts::rich(&error.to_string())) } },
    };
    let now = here.project.now();
    html! {
        section.card {
            header {
                @match &found.commit {
                    Some(commit) => {
                        h2 { code { (format!("{:.7}", commit.sha)) } " " (stored::line(&commit.subject)) }
                        span.faint { (parts::ago(commit.at, now)) }
                    },
                    None => h2 { "Not committed yet" },
                }
            }
            ul.rows {
                @if found.origins.is_empty() { li.faint { "No session that is kept here made this change." } }
                @for origin in &found.origins {
                    li {
                        p.meta {
                            strong { (stored::line(&origin.agent)) }
                            (parts::ago(origin.at, now))
                            @if origin.link == Link::Edited { (parts::badge("open", "only edited the file before it")) }
                        }
                        @if let Some(request) = &origin.request { p.name.text { (parts::rich(request)) } }
                        @for reason in &origin.reasons { p.reason { (parts::rich(reason)) } }
                        p { a.button href=(here.address.passage(&origin.reference, origin.at)) data-item { (Icon::Session) "Read the conversation" } }
                    }
                }
                @for record in &found.records {
                    li {
                        p.meta { span.label { (record.kind.noun()) } }
                        p.name { (here.record(record.kind, &record.quoted.reference, parts::rich(&record.quoted.text))) }
                    }
                }
            }
        }
    }
}
