//! Small pieces that several pages use.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crumbtrail_app::{NeedKind, SessionSpan, existing_file};
use crumbtrail_core::Env;
use crumbtrail_model::brief::Standing;
use crumbtrail_model::doc::{CONFLICT, Problem};
use crumbtrail_model::{Kind, Ref, text};
use jiff::Timestamp;
use maud::{Markup, html};

use super::{Here, Icon};
use crate::address::{Address, Page};
use crate::stored;

/// A badge's class and its words.
pub type Mark = (&'static str, &'static str);

/// Stored text. Of Markdown only code is honoured: no stored link or image is ever live.
pub fn rich(stored: &str) -> Markup {
    let text = stored::prose(stored);
    html! {
        @for (is_code, lines) in fenced(&text) {
            @let part = lines.join("\n");
            @if is_code { code.block { (part) } } @else { (with_code_spans(part.trim_matches('\n'))) }
        }
    }
}

/// The runs of lines outside and inside code fences. A fence that is never closed runs to the end.
fn fenced(text: &str) -> Vec<(bool, Vec<&str>)> {
    let (mut runs, mut run, mut open) = (Vec::new(), Vec::new(), None);
    for line in text.split('\n') {
        let fence = match (open, fence_of(line)) {
            (None, Some((fence, _))) => Some(fence),
            (Some(open), Some((fence, ""))) if fence.starts_with(open) => None,
            _ => {
                run.push(line);
                continue;
            }
        };
        runs.push((open.is_some(), std::mem::take(&mut run)));
        open = fence;
    }
    runs.push((open.is_some(), run));
    runs
}

/// The backticks or tildes of a line that may be a fence, and what follows them.
fn fence_of(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let sign = line
        .chars()
        .next()
        .filter(|sign| ['`', '~'].contains(sign))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(sign).len());
    (fence.len() >= 3 && !rest.contains('`')).then_some((fence, rest))
}

fn with_code_spans(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired {
            @for (nth, part) in text.split('`').enumerate() {
                @if nth % 2 == 0 { (part) } @else if !part.is_empty() { code { (part) } }
            }
        } @else { (text) }
    }
}

/// A stored title, which a link or a heading cannot do without.
pub fn title(stored: &str) -> Markup {
    match stored::line(stored).as_str() {
        "" => html! { "Untitled" },
        title => with_code_spans(title),
    }
}

/// `state` is a class, and one of our own words.
pub fn badge(state: &str, words: &str) -> Markup {
    html! { span class={ "badge " (state) } { (words) } }
}

pub fn badges(marks: impl IntoIterator<Item = Mark>) -> Markup {
    html! { @for (state, words) in marks { (badge(state, words)) } }
}

pub fn standing(standing: Standing) -> Mark {
    match standing {
        Standing::Live | Standing::Own => ("live", "running"),
        Standing::Stopped => ("stopped", standing.words()),
        _ => ("cut-off", standing.words()),
    }
}

pub fn standing_of(span: &SessionSpan) -> Mark {
    if span.is_waiting {
        ("asking", NeedKind::Question.words())
    } else {
        standing(span.standing)
    }
}

/// For a record whose file has problems.
pub fn damage(problems: &[Problem]) -> Option<Mark> {
    let is_conflict = problems.iter().any(|it| it.message == CONFLICT);
    let words = if is_conflict {
        "merge conflict"
    } else {
        "damaged file"
    };
    (!problems.is_empty()).then_some(("blocked", words))
}

/// A command to copy, under what it is for.
pub fn command(purpose: &str, command: &str) -> Markup {
    let command = stored::prose(command);
    html! {
        div.command {
            span.faint { (purpose) }
            // A line may break only between words, or `--update` would look like `-` and `-update`.
            code { @for word in command.split_inclusive(' ') { span { (word) } } }
            button.plain data-action="copy" data-copy=(command) aria-label="Copy the command" title="Copy" { (Icon::Copy) }
        }
    }
}

/// What a form sends to stay in this project and worktree.
pub fn form_fields(address: &Address, page: &str) -> Markup {
    html! {
        input type="hidden" name="project" value=[&address.project];
        @if let Some(key) = &address.worktree { input type="hidden" name="worktree" value=(key); }
        input type="hidden" name="page" value=(page);
    }
}

pub fn branch(name: Option<&String>) -> Markup {
    html! {
        @if let Some(name) = name {
            span.branch-name { (Icon::Branch) span { (stored::line(name)) } }
        }
    }
}

/// With `~` for the user's home.
pub fn from_home(path: &Path, env: &Env) -> PathBuf {
    let below = env.home.as_ref().and_then(|it| path.strip_prefix(it).ok());
    below.map_or_else(|| path.to_owned(), |below| Path::new("~").join(below))
}

/// A project's first letter, on a colour that its name decides.
pub fn initial(name: &str) -> Markup {
    let hue = name.bytes().map(usize::from).sum::<usize>() % 5;
    let letter = name.chars().take(1).flat_map(char::to_uppercase);
    html! { span class={ "initial hue-" (hue) } aria-hidden="true" { (letter.collect::<String>()) } }
}

/// The script adds the date in the reader's time zone, as a tooltip.
pub fn ago(then: Timestamp, now: Timestamp) -> Markup {
    html! { time datetime=(format!("{then:.0}")) { (text::ago(then, now)) } }
}

/// A time of day, which the script moves to the reader's time zone.
pub fn clock(at: Timestamp) -> Markup {
    html! { time.clock datetime=(format!("{at:.0}")) { (at.strftime("%a %H:%M UTC")) } }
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

/// In red only while the goal's status is `blocked`.
pub fn blockers<'s>(stored: impl IntoIterator<Item = &'s String>, is_blocked: bool) -> Markup {
    let blocker = |one: &String| html! { span class=(if is_blocked { "bad" } else { "wary" }) { (rich(one)) } };
    let name = if is_blocked { "Blocked" } else { "Blocker" };
    row(name, stored.into_iter().map(blocker))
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

    /// As [`Here::item`], for a whole record.
    pub fn record(&self, kind: Kind, record: &Ref, content: Markup) -> Markup {
        let address = Address {
            kind: Some(kind),
            ..self.address.showing(Some(record))
        };
        html! { a href=(address) data-item { (content) } }
    }

    /// A link to the request behind a commit.
    pub fn commit(&self, sha: &str) -> Markup {
        let sha = stored::line(sha);
        let address = Address {
            why: Some(sha.clone()),
            ..self.address.page(Page::Sessions)
        };
        html! { a.chip href=(address) title="Find the request behind this commit" { (format!("{sha:.7}")) } }
    }

    /// A link to a line of a file, which the script aims at the reader's editor. `path` is from the
    /// project's top, or absolute.
    pub fn editor_link(&self, class: &str, path: &Path, line: usize, content: Markup) -> Markup {
        let root = &self.project.root;
        let slashed = |path: &Path| path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        let path = root.join(path);
        // Outside the project, `~` spares a path the colon of its drive, which JetBrains IDEs misread.
        let relative = match path.strip_prefix(root) {
            Ok(inside) => inside.to_owned(),
            Err(_) => from_home(&path, &self.project.env),
        };
        html! {
            a class=(class) data-path=(slashed(&path)) data-line=(line)
                data-rel-path=(slashed(&relative))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fenced_code_stays_as_it_was_typed() {
        let cases = [
            (
                "Use `x`:\n\n```py\nif a:\n    b(`)\n```\n\nDone",
                "Use <code>x</code>:<code class=\"block\">if a:\n    b(`)</code>Done",
            ),
            (
                "````\n```\n~~~\n````",
                "<code class=\"block\">```\n~~~</code>",
            ),
            ("~~~\n  cut off", "<code class=\"block\">  cut off</code>"),
            ("```a``` b", "<code>a</code> b"),
        ];
        for (typed, shown) in cases {
            assert_eq!(rich(typed).0, shown);
        }
    }
}
