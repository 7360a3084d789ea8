//! Small pieces that several pages use.

use std::path::{MAIN_SEPARATOR, Path};

use crumbtrail_app::existing_file;
use crumbtrail_model::Ref;
use crumbtrail_model::brief::Standing;
use crumbtrail_model::doc::Problem;
use crumbtrail_model::text;
use jiff::Timestamp;
use maud::{Markup, html};

use super::Here;
use crate::stored;

/// Stored text. Of Markdown only code spans are honoured: no stored link or image is ever live.
pub fn rich(stored: &str) -> Markup {
    let text = stored::prose(stored);
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired {
            @for (nth, part) in text.split('`').enumerate() {
                @if nth % 2 == 0 { (part) } @else if !part.is_empty() { code { (part) } }
            }
        } @else { (text) }
    }
}

/// `state` is a class, and one of our own words.
pub fn badge(state: &str, words: &str) -> Markup {
    html! { span class={ "badge " (state) } { (words) } }
}

pub fn standing(standing: Standing) -> Markup {
    match standing {
        Standing::Live | Standing::Own => badge("live", "working now"),
        Standing::Stopped => badge("stopped", standing.words()),
        _ => badge("blocked", standing.words()),
    }
}

pub fn branch(name: Option<&String>) -> Markup {
    html! {
        @if let Some(name) = name {
            span.branch-name { (super::Icon::Branch) span { (stored::line(name)) } }
        }
    }
}

/// A project's first letter, on a colour that its name decides.
pub fn initial(name: &str) -> Markup {
    let hue = name.bytes().map(usize::from).sum::<usize>() % 5;
    let letter = name.chars().take(1).flat_map(char::to_uppercase);
    html! { span class={ "initial hue-" (hue) } aria-hidden="true" { (letter.collect::<String>()) } }
}

pub fn ago(then: Timestamp, now: Timestamp) -> Markup {
    html! { time datetime=(format!("{then:.0}")) { (text::ago(then, now)) } }
}

pub fn progress(done: usize, total: usize) -> Markup {
    let words = format!("{done} of {} done", text::count(total, "task"));
    html! { progress value=(done) max=(total.max(1)) aria-label=(words) {} }
}

/// What stands where nothing is yet, with the command that would change that.
pub fn empty(heading: &str, advice: &str, command: &str) -> Markup {
    html! {
        div.empty {
            img src="/icon.svg" alt="" width="44" height="44";
            h2 { (heading) }
            p { (advice) }
            code { (command) }
        }
    }
}

pub fn heading(title: &str, lead: &str) -> Markup {
    html! { header.heading { h1 { (title) } p.lead { (lead) } } }
}

/// A row of a `dl.facts`; nothing if there is nothing to say.
pub fn fact<S: AsRef<str>>(name: &str, stored: impl IntoIterator<Item = S>) -> Markup {
    let values = stored
        .into_iter()
        .filter(|value| !value.as_ref().is_empty());
    row(name, values.map(|value| rich(value.as_ref())))
}

pub fn blockers(stored: &[String]) -> Markup {
    row(
        "Blocked",
        stored.iter().map(|one| html! { span.bad { (rich(one)) } }),
    )
}

/// What is wrong with a record's file.
pub fn problems(problems: &[Problem]) -> Markup {
    html! {
        @for problem in problems {
            p.problem { "Line " (problem.line) ": " (rich(&problem.message)) }
        }
    }
}

pub fn row(name: &str, values: impl IntoIterator<Item = Markup>) -> Markup {
    let values: Vec<_> = values.into_iter().collect();
    html! {
        @if !values.is_empty() {
            div {
                dt { (name) }
                @for value in &values { dd.several[values.len() > 1] { (value) } }
            }
        }
    }
}

impl Here<'_> {
    /// A link that opens the details of `item`.
    pub fn item(&self, item: &Ref, content: Markup) -> Markup {
        html! { a href=(self.address.showing(Some(item))) data-item { (content) } }
    }

    /// A link to a line of a file, which the script aims at the reader's editor. `path` is from the
    /// project's top, or absolute.
    pub fn editor_link(&self, class: &str, path: &Path, line: usize, content: Markup) -> Markup {
        let root = &self.project.root;
        let slashed = |path: &Path| path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        let path = root.join(path);
        html! {
            a class=(class) data-path=(slashed(&path)) data-line=(line)
                data-rel-path=(slashed(path.strip_prefix(root).unwrap_or(&path)))
                data-project=[root.file_name().map(|name| name.to_string_lossy())] { (content) }
        }
    }

    /// A file that a record names, shown as `spelled`: a link if it is in the project.
    pub fn file(&self, named: &str, line: usize, spelled: &str) -> Markup {
        let spelled = stored::line(spelled);
        match existing_file(self.project, &stored::line(named)) {
            Some(path) => self.editor_link("chip", &path, line, html! { (spelled) }),
            None => html! { @if !spelled.is_empty() { span.chip { (spelled) } } },
        }
    }

    pub fn files(&self, named: &[String]) -> Option<Markup> {
        let chips = || html! { span.chips { @for path in named { (self.file(path, 1, path)) } } };
        (!named.is_empty()).then(chips)
    }
}
