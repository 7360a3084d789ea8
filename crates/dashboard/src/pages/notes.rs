//! Notes by file, each with how it stands to the code as it is now.

use crumbtrail_app::{as_argument, command_in, problems_of};
use crumbtrail_core::Result;
use crumbtrail_model::note::Severity;
use crumbtrail_model::{Kind, text};
use crumbtrail_notes::{ListedNote, NoteFilter, Staleness, list_notes};
use maud::{Markup, html};

use super::parts::Mark;
use super::{Body, Here, lists, parts};
use crate::stored;

pub fn page(here: &Here) -> Result<Body> {
    let (address, problems) = (&here.address, problems_of(here.project, Kind::Note)?);
    let all = list_notes(here.project, &NoteFilter::default())?;
    let marks = |note: &ListedNote| {
        let damage = problems.get(&note.id).and_then(|it| parts::damage(it));
        let verified = (note.staleness == Staleness::Verified).then_some(("done", "verified"));
        [staleness(note).or(verified), damage].into_iter().flatten()
    };
    let matches = |note: &&ListedNote| {
        let own = [note.message.as_str(), &note.path].into_iter();
        address.matches(
            own.chain(note.symbol.as_deref())
                .chain(marks(note).map(|mark| mark.1)),
        )
    };
    let changed = all.iter().filter(|note| needs_a_look(note));
    let changed: Vec<_> = changed.map(|note| &note.path).collect();
    let mut notes: Vec<_> = all.iter().filter(matches).collect();
    notes.sort_by_cached_key(|&note| {
        let file = (!changed.contains(&&note.path), &note.path);
        (file, !needs_a_look(note), first_line(note))
    });
    let more = lists::cut(address, &mut notes, lists::RECORDS, "Show more");
    let lead = match changed.len() {
        0 => "What agents are told when they read or edit a file.".to_owned(),
        some => format!(
            "The code has changed under {some} of {}.",
            text::count(all.len(), "note")
        ),
    };
    let content = html! {
        div.tools { (lists::filter(address, "notes", all.len())) }
        @if all.is_empty() {
            (parts::empty(
                "No notes yet",
                "A note warns the next agent about a file, a function or a few lines.",
                "crumbs note add PATH \"…\"",
            ))
        } @else if notes.is_empty() { (lists::no_match()) }
        @for notes in notes.chunk_by(|a, b| a.path == b.path) {
            section.card {
                header { h2.path { (path(notes[0])) } span.faint { (text::count(notes.len(), "note")) } }
                ul.rows { @for note in notes { (entry(here, note, parts::badges(marks(note)))) } }
            }
        }
        (more)
    };
    Ok(Body::sheet("Notes", &lead, content))
}

fn needs_a_look(note: &ListedNote) -> bool {
    matches!(note.staleness, Staleness::Stale | Staleness::Missing)
}

fn first_line(note: &ListedNote) -> usize {
    note.line.map_or(1, |line| line.start)
}

fn path(note: &ListedNote) -> String {
    match note.path.as_str() {
        "" => "The whole project".to_owned(),
        path => stored::line(path),
    }
}

fn entry(here: &Here, note: &ListedNote, badges: Markup) -> Markup {
    let (first, rest) = note.message.split_once('\n').unwrap_or((&note.message, ""));
    html! {
        li id={ "note-" (note.id) } {
            p.name { (here.record(Kind::Note, &note.reference, parts::title(&text::clip(first, 600)))) }
            @if !rest.is_empty() { p.reason { (parts::rich(&text::clip(rest, 600))) } }
            p.meta { (badges) (severity(note)) (place(here, note)) (parts::ago(note.added_at.0, here.project.now())) }
            @if let Some(change) = change(here, note) { (change) }
        }
    }
}

pub fn staleness(note: &ListedNote) -> Option<Mark> {
    match note.staleness {
        Staleness::Stale => Some(("open", "stale")),
        Staleness::Missing => Some(("blocked", "code is missing")),
        Staleness::Verified | Staleness::Unknown => None,
    }
}

/// Only a note has one, and not a decision about code.
pub fn severity(note: &ListedNote) -> Markup {
    let words = if note.severity == Severity::Warn {
        "warning"
    } else {
        "info"
    };
    html! { @if note.kind == Kind::Note { (parts::badge("idle", words)) } }
}

/// Where its code is now, as a link to that line.
pub fn place(here: &Here, note: &ListedNote) -> Markup {
    here.file(&note.path, first_line(note), &note.site.to_string())
}

/// What has become of its code, if anything has, and what to do about that.
pub fn change(here: &Here, note: &ListedNote) -> Option<Markup> {
    // Masked as a whole: a key's lines are a secret only together.
    let diff = stored::prose(&note.diff);
    let lines = html! {
        @for line in diff.lines() {
            @match line.as_bytes() {
                [b'+', ..] => ins { (line) },
                [b'-', ..] => del { (line) },
                _ => span { (line) },
            }
        }
    };
    let command = |purpose, words: &[&str]| {
        let reference = as_argument(&note.reference);
        parts::command(
            purpose,
            &command_in(here.project, &[words, &[&reference]].concat()),
        )
    };
    (note.remark.is_some() || needs_a_look(note)).then(|| {
        html! {
            @if let Some(remark) = &note.remark { p.faint { (stored::line(remark)) } }
            @if !diff.is_empty() { pre.diff { (lines) } }
            @else if note.staleness == Staleness::Stale {
                p.faint { "There is no diff: the change is beyond the excerpt that was kept, and git does not have the earlier code." }
            }
            @match note.staleness {
                Staleness::Stale => (command("If it still holds", &["note", "verify", "--update"])),
                Staleness::Missing if note.kind == Kind::Note => (command("If it no longer applies", &["note", "rm"])),
                _ => {},
            }
        }
    })
}
