//! The notes that concern a path.

use crumbtrail_core::{Elsewhere, Store};
use crumbtrail_core::{Project, Result};
use crumbtrail_model::note::{Reach, Severity, Site, is_within};
use crumbtrail_model::text;
use crumbtrail_model::{Doc, Kind};

use super::list::absolute_path;
use super::listed::{ListedNote, is_in_force, listed_notes, note_in};
use super::verify::anchor_anew;
use crate::cache::{LocatedNote, open_with_notes};
use crate::code::{prepare_pin, site_named, walk_files};

#[derive(Clone, Debug, Default)]
pub struct NoteCheck {
    /// A file, folder, `PATH:LINES` or `PATH#symbol`.
    pub path: String,
    /// Also take in everything below a folder.
    pub recursive: bool,
    /// After judging the notes, anchor them on the code as it is now.
    pub verify: bool,
}

#[derive(Clone, Debug)]
pub struct NotesChecked {
    /// What was checked, in full.
    pub path: String,
    /// Warnings first.
    pub notes: Vec<ListedNote>,
    /// How many were anchored anew, if that was asked for.
    pub updated: Option<usize>,
    /// Why finding no note may not mean what it seems to.
    pub hint: Option<String>,
}

impl NotesChecked {
    /// The gravest among the notes.
    pub fn severity(&self) -> Option<Severity> {
        self.notes.iter().map(|note| note.severity).min()
    }

    /// A line for each note, with its evidence, in Breadcrumb CLI's order.
    pub fn suggestion(&self) -> Option<String> {
        let mut notes: Vec<_> = self.notes.iter().collect();
        notes.sort_by_key(|note| (note.severity, note.added_at.0));
        let lines = notes.into_iter().map(suggestion);
        lines.reduce(|above, line| format!("{above}\n{line}"))
    }
}

/// The notes, decisions and dead ends that an agent would be told of at a path.
pub fn check_notes(project: &Project, check: &NoteCheck) -> Result<NotesChecked> {
    let mut target = site_named(project, &check.path)?;
    if target.symbol.is_some() {
        target = prepare_pin(project, target)?.now.site;
    }
    let is_wide =
        target.reach == Reach::Glob || (check.recursive && target.reach == Reach::Directory);
    let top = if target.reach == Reach::Glob {
        ""
    } else {
        target.stem()
    };
    let files = is_wide.then(|| walk_files(project, top).map(|(path, _)| path));
    let files: Vec<_> = (files.into_iter().flatten())
        .filter(|path| target.covers(path))
        .collect();
    let concerns = |site: &Site| match site.reach {
        _ if target.is_part() && site.lines.is_some() => target.overlap(site).is_some(),
        _ if site.covers(target.stem()) => true,
        Reach::Exact => is_wide && target.covers(&site.path),
        Reach::Directory if is_wide && target.reach == Reach::Directory => {
            is_within(site.stem(), top)
        }
        _ => files.iter().any(|file| site.covers(file)),
    };
    let (store, located) = open_with_notes(project, check.verify)?;
    let matches =
        |located: &&LocatedNote| is_in_force(&store, located) && concerns(&located.now().site);
    let matches: Vec<_> = located.iter().filter(matches).collect();
    let mut notes = listed_notes(&store, matches.iter().copied());
    notes.extend(own_elsewhere(&store, concerns));
    let is_below = |located: &&LocatedNote| {
        is_in_force(&store, located) && target.covers(&located.now().site.path)
    };
    let hint = match located.iter().filter(is_below).count() {
        _ if !notes.is_empty() || target.reach == Reach::Glob => None,
        _ if !project.root.join(&target.path).exists() => {
            Some(format!("There is no {} here.", target.path))
        }
        below @ 1.. if target.reach == Reach::Directory => Some(format!(
            "-r shows {} below this folder.",
            text::count(below, "note")
        )),
        _ => None,
    };
    Ok(NotesChecked {
        hint,
        path: absolute_path(project, &target),
        notes,
        updated: check
            .verify
            .then(|| anchor_anew(store, &matches).map(|places| places.len()))
            .transpose()?,
    })
}

/// The user's notes that only another worktree or branch has so far.
fn own_elsewhere(store: &Store, concerns: impl Fn(&Site) -> bool) -> Vec<ListedNote> {
    let listed = |far: Elsewhere| {
        far.record
            .summary
            .about
            .as_ref()
            .filter(|about| concerns(&about.site))?;
        let doc = Doc::from_bytes(&far.content);
        let located = LocatedNote::of_file(store.project, &far.record.place, &doc)?;
        let note = note_in(store, &located, &doc).filter(|note| !note.expired)?;
        Some(ListedNote {
            foreign: false,
            ..note
        })
    };
    store
        .own_elsewhere(Kind::Note)
        .into_iter()
        .filter_map(listed)
        .collect()
}

fn suggestion(note: &ListedNote) -> String {
    let lines = note.site.lines.map(|lines| {
        if lines.start == lines.end {
            format!(" (line {lines})")
        } else {
            format!(" (lines {lines})")
        }
    });
    let (lines, sentence) = (lines.unwrap_or_default(), first_sentence(&note.message));
    let mut text = match note.severity {
        Severity::Warn => format!("Proceed with caution{lines}. {sentence}"),
        Severity::Info => format!("{sentence}{lines}"),
    };
    if !note.evidence.is_empty() {
        text += "\nEvidence:";
        let parts = ["Input", "Expected", "If changed"]
            .into_iter()
            .zip(note.evidence.parts());
        let parts = parts.filter(|(_, part)| !part.is_empty());
        text.extend(parts.map(|(label, part)| format!("\n  {label}: {part}")));
    }
    text
}

fn first_sentence(message: &str) -> String {
    let message = text::one_line(message);
    let mut ends = message.match_indices(['.', '!', '?']).map(|(at, _)| at + 1);
    match ends.find(|&end| end == message.len() || message[end..].starts_with(' ')) {
        Some(end) => message[..end].to_owned(),
        None => message.chars().take(100).collect(),
    }
}
