//! Notes by file, each with how it stands to the code as it is now.

use crumbtrail_core::Result;
use crumbtrail_model::note::Severity;
use crumbtrail_model::text;
use crumbtrail_notes::{ListedNote, NoteFilter, Staleness, list_notes};
use maud::{Markup, html};

use super::{Body, Here, parts};
use crate::stored;

pub fn page(here: &Here) -> Result<Body> {
    let mut notes = list_notes(here.project, &NoteFilter::default())?;
    notes.sort_by(|a, b| (&a.path, first_line(a)).cmp(&(&b.path, first_line(b))));
    let mut files: Vec<_> = notes.chunk_by(|a, b| a.path == b.path).collect();
    files.sort_by_key(|notes| !notes.iter().any(needs_a_look));
    let lead = match notes.iter().filter(|note| needs_a_look(note)).count() {
        0 => "What agents are told when they read or edit a file.".to_owned(),
        some => format!(
            "The code has changed under {some} of {}.",
            text::count(notes.len(), "note")
        ),
    };
    let content = html! {
        @if notes.is_empty() {
            (parts::empty(
                "No notes yet",
                "A note warns the next agent about a file, a function or a few lines.",
                "crumbs note add PATH \"…\"",
            ))
        }
        @for notes in files {
            section.card {
                header { h2.path { (path(&notes[0])) } span.faint { (text::count(notes.len(), "note")) } }
                ul.rows { @for note in notes { (entry(here, note)) } }
            }
        }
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

fn entry(here: &Here, note: &ListedNote) -> Markup {
    html! {
        li id={ "note-" (note.id) } {
            p.name { (here.item(&note.reference, parts::rich(&text::clip(&note.message, 600)))) }
            p.meta { (badges(note)) (place(here, note)) (parts::ago(note.added_at.0, here.project.now())) }
            @if let Some(change) = change(note) { (change) }
        }
    }
}

pub fn badges(note: &ListedNote) -> Markup {
    html! {
        @match note.staleness {
            Staleness::Verified => (parts::badge("done", "verified")),
            Staleness::Stale => (parts::badge("open", "stale")),
            Staleness::Missing => (parts::badge("blocked", "missing")),
            Staleness::Unknown => {},
        }
        (parts::badge("idle", if note.severity == Severity::Warn { "warning" } else { "info" }))
    }
}

/// Where its code is now, as a link to that line.
pub fn place(here: &Here, note: &ListedNote) -> Markup {
    here.file(&note.path, first_line(note), &note.site.to_string())
}

/// What has become of its code, if anything has.
pub fn change(note: &ListedNote) -> Option<Markup> {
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
    (note.remark.is_some() || !diff.is_empty()).then(|| {
        html! {
            @if let Some(remark) = &note.remark { p.faint { (stored::line(remark)) } }
            @if !diff.is_empty() { pre.diff { (lines) } }
        }
    })
}
