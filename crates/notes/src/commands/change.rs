//! Adding, editing and removing notes.

use crumbtrail_core::{Error, Project, Result, not_found};
use crumbtrail_core::{Record, Store, Undo, titled};
use crumbtrail_model::note::{Evidence, Note, Overlap, Site};
use crumbtrail_model::record;
use crumbtrail_model::{Card, Kind, Ref, text};
use serde::Serialize;

use super::fields::{NewNote, NoteEdit, NoteFields, required, set_fields, with_lines};
use super::listed::{ListedNote, is_in_force, is_note, listed_note, listed_notes};
use crate::cache::{LocatedNote, commit, locate_all, locate_new, open_with_notes};
use crate::code::{pin_notes, prepare_pin, site_named};

#[derive(Clone, Debug)]
pub struct NoteAdded {
    pub note: ListedNote,
    pub overlaps: Vec<Overlapping>,
}

/// An older note on some of the same code.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename = "overlap")]
pub struct Overlapping {
    pub overlap_type: Overlap,
    pub existing_id: String,
    pub existing_path: String,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct NoteEdited {
    pub note: ListedNote,
    /// The names of the parts that differ.
    pub changes: Vec<&'static str>,
}

pub fn add_note(project: &Project, new: &NewNote) -> Result<NoteAdded> {
    let exists = |path: &str| !path.is_empty() && project.cwd.join(path).exists();
    if new.at.contains(' ') && !exists(&new.at) && exists(new.message.as_str()) {
        let message = "the path comes first, and then the note's text";
        return Err(Error::rejected("INVALID_PATH", message.to_owned()));
    }
    let mut note = Note::new(Kind::Note, site_named(project, &new.at)?);
    set_fields(project, &mut note, &new.fields)?;
    let card = Card {
        text: required(&new.message)?,
        created: Some(project.now()),
        by: (new.author.as_deref().or(project.session.host)).map(text::one_line),
        ..Card::default()
    };
    let pinning = prepare_pin(project, with_lines(note.site.clone(), &new.fields)?)?;
    let site = pinning.now.site.clone();
    pin_notes(project, [(&mut note, pinning)]);

    let mut store = Store::open_to_write(project)?;
    let mut others = locate_all(&mut store);
    others.retain(|old| is_note(&old) && is_in_force(&store, old) && !old.now().is_missing());
    let words = note.digest(Kind::Note, &card);
    if let Some(old) = others
        .iter()
        .find(|old| old.now().site == site && old.record.summary.digest == words)
    {
        let message = format!("{site} has this note already: {}", old.record.id());
        return Err(Error::rejected("ALREADY_EXISTS", message));
    }
    let overlaps = others.iter().filter_map(|old| overlapping(&site, old));
    let overlaps = overlaps.collect();

    let mut doc = record::blank();
    note.write(Kind::Note, &mut doc);
    card.write(&mut doc);
    let shelf = project.shelf_for(Kind::Note, new.private);
    let record = store.put(&store.new_place(shelf, Kind::Note, &card.text)?, &doc);
    store.sessions.trust(record.summary.digest.clone());
    commit(
        &mut store,
        &format!("added the note {}", titled(&card.text)),
        Undo::Allowed,
    )?;
    let note = (locate_new(&store, &record)).and_then(|located| listed_note(&store, &located));
    let note = note.ok_or_else(|| not_found("note", record.id()))?;
    Ok(NoteAdded { note, overlaps })
}

/// `typed` is a note's ref, or the place of its code. Only a new place takes a new fingerprint.
pub fn edit_note(project: &Project, typed: &str, edit: &NoteEdit) -> Result<NoteEdited> {
    edit.check()?;
    let (mut store, located) = open_with_notes(project, true)?;
    let record = note_named(&store, &located, typed)?;
    let mut doc = store.doc_to_edit(&record.place)?;
    let now = located
        .iter()
        .find(|located| located.record.place == record.place);
    let moves = edit.at.is_some() || edit.clear_line || edit.fields.lines.is_some();
    let site = match (&edit.at, now) {
        (Some(at), _) => site_named(project, at)?,
        (None, Some(now)) => Site {
            lines: None,
            symbol: None,
            ..now.now().site.clone()
        },
        (None, None) => {
            return Err(Error::Invalid("the note has no place; give it one".into()));
        }
    };
    let old_card = Card::read(&doc);
    let old = Note::read(Kind::Note, &doc).unwrap_or_else(|| Note::new(Kind::Note, site.clone()));
    let (mut card, mut note) = (old_card.clone(), old.clone());

    if let Some(message) = &edit.message {
        card.text = required(message)?;
    }
    if let Some(more) = &edit.append {
        card.text = format!("{} {}", card.text, required(more)?);
    }
    let NoteFields { expires, ttl, .. } = &edit.fields;
    if edit.clear_expiration || expires.is_some() || ttl.is_some() {
        (note.expires, note.ttl) = (None, None);
    }
    if edit.clear_evidence {
        note.evidence = Evidence::default();
    }
    set_fields(project, &mut note, &edit.fields)?;
    if ttl.is_some() {
        (note.expires, card.created) = (None, Some(record.at()));
    }
    if moves {
        pin_notes(
            project,
            [(
                &mut note,
                prepare_pin(project, with_lines(site, &edit.fields)?)?,
            )],
        );
    }

    let is_own = !store.is_foreign(&record)
        || (edit.message.is_some() && card.reason.is_empty() && note.evidence.is_empty());
    note.write(Kind::Note, &mut doc);
    card.write(&mut doc);
    let record = store.put(&record.place, &doc);
    if is_own {
        store.sessions.trust(record.summary.digest.clone());
    }
    store.commit(
        &format!("edited the note {}", titled(&card.text)),
        Undo::Allowed,
    )?;
    let differences = [
        ("message", card.text != old_card.text),
        ("severity", note.severity != old.severity),
        ("expires", note.expires != old.expires),
        ("ttl", note.ttl != old.ttl),
        ("path", note.site.path != old.site.path),
        ("line", note.site.lines != old.site.lines),
        ("symbol", note.site.symbol != old.site.symbol),
        ("evidence", note.evidence != old.evidence),
    ];
    let changes = differences.into_iter().filter(|(_, differs)| *differs);
    Ok(NoteEdited {
        changes: changes.map(|(name, _)| name).collect(),
        note: note_now(&mut store, &record)?,
    })
}

/// Removes a note's file. `None` if it was about no code, and so cannot be listed.
pub fn remove_note(project: &Project, typed: &str) -> Result<Option<ListedNote>> {
    let (mut store, located) = open_with_notes(project, true)?;
    let record = note_named(&store, &located, typed)?;
    let listed = listed_notes(
        &store,
        located.iter().filter(|p| p.record.place == record.place),
    );
    let summary = format!("removed the note {}", titled(&record.summary.title));
    remove_notes(&mut store, &[&record], &summary)?;
    Ok(listed.into_iter().next())
}

/// Removes the notes that have expired. Returns them, and how many others there are.
pub fn prune_notes(project: &Project, dry_run: bool) -> Result<(Vec<ListedNote>, usize)> {
    let (mut store, located) = open_with_notes(project, !dry_run)?;
    let notes = located.iter().filter(is_note);
    let (expired, others): (Vec<_>, Vec<_>) =
        notes.partition(|located| located.about().is_expired(project.now()));
    let listed = listed_notes(&store, expired.iter().copied());
    if !dry_run {
        let records: Vec<_> = expired.iter().map(|located| &located.record).collect();
        let summary = format!("pruned {}", text::count(records.len(), "expired note"));
        remove_notes(&mut store, &records, &summary)?;
    }
    Ok((listed, others.len()))
}

/// The note with this id, else the one on this place, else the one that a short form fits.
fn note_named(store: &Store, located: &[LocatedNote], typed: &str) -> Result<Record> {
    if let Some(record) = store.find(Kind::Note, &Ref::typed(typed).bare()) {
        return Ok(record.clone());
    }
    let site = site_named(store.project, typed).unwrap_or_default();
    let on = |fits: &dyn Fn(&Site) -> bool| -> Vec<_> {
        let notes = located.iter().filter(is_note);
        notes
            .filter(|p| fits(&p.about().site) || fits(&p.now().site))
            .collect()
    };
    let mut found = on(&|other| other.stem() == site.stem() && !site.path.is_empty());
    if site.is_part() {
        let symbol = prepare_pin(store.project, site.clone()).map(|pinning| pinning.site);
        found = on(&|other| {
            let names = |site: &Site| match &site.symbol {
                Some(_) => other.symbol == site.symbol,
                None => other.lines == site.lines,
            };
            other.path == site.path && (names(&site) || symbol.as_ref().is_ok_and(names))
        });
    }
    // A path must never pick a note whose title merely mentions it.
    let is_path = !typed.contains("://")
        && (typed.contains(['/', '\\', '.']) || store.project.cwd.join(typed).exists());
    match found[..] {
        [only] => Ok(only.record.clone()),
        [] if is_path => Err(not_found("note", typed)),
        [] => store.resolve(Kind::Note, typed),
        _ => Err(Error::Ambiguous {
            typed: text::gist(typed, 100),
            candidates: (found.iter().take(20).map(|located| &located.record))
                .map(|note| format!("{}  {}", note.id(), text::gist(&note.summary.title, 80)))
                .collect(),
        }),
    }
}

fn remove_notes(store: &mut Store, records: &[&Record], summary: &str) -> Result {
    for record in records {
        store.check_removable(record)?;
        store.set(&record.place, None);
    }
    commit(store, summary, Undo::Allowed)
}

fn overlapping(site: &Site, old: &LocatedNote) -> Option<Overlapping> {
    let (other, id) = (&old.now().site, old.record.id());
    let overlap_type = site.overlap(other)?;
    let how = match overlap_type {
        Overlap::Subset => "Already covered by",
        Overlap::Superset => "Takes in",
        Overlap::Intersect => "May overlap with",
    };
    Some(Overlapping {
        overlap_type,
        existing_id: id.to_owned(),
        existing_path: other.path.clone(),
        message: format!("{how} the note on {other} ({id})"),
    })
}

/// A card about code, with where that code is now.
pub fn note_now(store: &mut Store, record: &Record) -> Result<ListedNote> {
    let all = locate_all(store);
    let own = all.iter().find(|other| other.record.place == record.place);
    (own.and_then(|own| listed_note(store, own))).ok_or_else(|| not_found("note", record.id()))
}
