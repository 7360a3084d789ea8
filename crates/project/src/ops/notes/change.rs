//! Adding, editing and removing notes.

use crumbtrail_model::card::Card;
use crumbtrail_model::note::{Evidence, Note, Overlap, Reach, Site};
use crumbtrail_model::record::{self, Kind, Ref};
use crumbtrail_model::text;
use serde::Serialize;

use super::fields::{NewNote, NoteEdit, NoteFields, required, with_lines};
use super::{ListedNote, is_note};
use crate::notes::{Placed, Whereabouts};
use crate::ops::titled;
use crate::store::{Place, Record, Store, Undo, not_found};
use crate::{Error, Project, Result};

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

/// An older note, and where its code is now.
struct Neighbour {
    id: String,
    words: String,
    site: Site,
}

#[derive(Clone, Debug)]
pub struct NoteEdited {
    pub note: ListedNote,
    /// The names of the parts that differ.
    pub changes: Vec<&'static str>,
}

impl Project {
    pub fn add_note(&self, new: &NewNote) -> Result<NoteAdded> {
        let exists = |path: &str| !path.is_empty() && self.cwd.join(path).exists();
        if new.at.contains(' ') && !exists(&new.at) && exists(new.message.as_str()) {
            let message = "the path comes first, and then the note's text";
            return Err(Error::rejected("INVALID_PATH", message.to_owned()));
        }
        let mut note = Note::new(Kind::Note, self.site(&new.at)?);
        self.set_fields(&mut note, &new.fields)?;
        let card = Card {
            text: required(&new.message)?,
            created: Some(self.now()),
            by: (new.author.as_deref().or(self.session.host)).map(text::one_line),
            ..Card::default()
        };
        let pinning = self.pinning(with_lines(note.site.clone(), &new.fields)?)?;
        let site = pinning.now.site.clone();
        self.pin([(&mut note, pinning)]);

        let mut store = Store::write(self)?;
        let others = store.notes_around(&site);
        let words = note.digest(Kind::Note, &card);
        if let Some(old) = others
            .iter()
            .find(|old| old.site == site && old.words == words)
        {
            let message = format!("{site} has this note already: {}", old.id);
            return Err(Error::rejected("ALREADY_EXISTS", message));
        }
        let overlaps = others.iter().filter_map(|old| overlapping(&site, old));
        let overlaps = overlaps.collect();

        let mut doc = record::blank();
        note.write(Kind::Note, &mut doc);
        card.write(&mut doc);
        let shelf = self.shelf_for(Kind::Note, new.private);
        let record = store.put(&store.new_place(shelf, Kind::Note, &card.text)?, &doc);
        store.ledger.trust(record.summary.digest.clone());
        store.commit(
            &format!("added the note {}", titled(&card.text)),
            Undo::Allowed,
        )?;
        let note = (store.placed_anew(&record)).and_then(|placed| store.listed_note(&placed));
        let note = note.ok_or_else(|| not_found("note", record.id()))?;
        drop(store);
        self.refile_notes_if_behind();
        Ok(NoteAdded { note, overlaps })
    }

    /// `typed` is a note's ref, or the place of its code. Only a new place takes a new fingerprint.
    pub fn edit_note(&self, typed: &str, edit: &NoteEdit) -> Result<NoteEdited> {
        edit.check()?;
        let (mut store, placed) = self.survey(true)?;
        let record = store.note_named(&placed, typed)?;
        let mut doc = store.doc_to_edit(&record.place)?;
        let now = placed
            .iter()
            .find(|placed| placed.record.place == record.place);
        let moves = edit.at.is_some() || edit.clear_line || edit.fields.lines.is_some();
        let site = match (&edit.at, now) {
            (Some(at), _) => self.site(at)?,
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
        let old =
            Note::read(Kind::Note, &doc).unwrap_or_else(|| Note::new(Kind::Note, site.clone()));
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
        self.set_fields(&mut note, &edit.fields)?;
        if ttl.is_some() {
            (note.expires, card.created) = (None, Some(record.at()));
        }
        if moves {
            self.pin([(&mut note, self.pinning(with_lines(site, &edit.fields)?)?)]);
        }

        let is_own = !store.is_foreign(&record)
            || (edit.message.is_some() && card.reason.is_empty() && note.evidence.is_empty());
        note.write(Kind::Note, &mut doc);
        card.write(&mut doc);
        let record = store.put(&record.place, &doc);
        if is_own {
            store.ledger.trust(record.summary.digest.clone());
        }
        store.commit(
            &format!("edited the note {}", titled(&card.text)),
            Undo::Allowed,
        )?;
        drop(store);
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
            note: self.note_now(&record)?,
        })
    }

    /// Removes a note's file. `None` if it was about no code, and so cannot be listed.
    pub fn remove_note(&self, typed: &str) -> Result<Option<ListedNote>> {
        let (store, placed) = self.survey(true)?;
        let record = store.note_named(&placed, typed)?;
        let listed = store.listed_notes(placed.iter().filter(|p| p.record.place == record.place));
        let summary = format!("removed the note {}", titled(&record.summary.title));
        store.remove_notes(&[&record], &summary)?;
        Ok(listed.into_iter().next())
    }

    /// Removes the notes that have expired. Returns them, and how many others there are.
    pub fn prune_notes(&self, dry_run: bool) -> Result<(Vec<ListedNote>, usize)> {
        let (store, placed) = self.survey(!dry_run)?;
        let notes = placed.iter().filter(is_note);
        let (expired, others): (Vec<_>, Vec<_>) =
            notes.partition(|placed| placed.about().is_expired(self.now()));
        let listed = store.listed_notes(expired.iter().copied());
        if !dry_run {
            let records: Vec<_> = expired.iter().map(|placed| &placed.record).collect();
            let summary = format!("pruned {}", text::count(records.len(), "expired note"));
            store.remove_notes(&records, &summary)?;
        }
        Ok((listed, others.len()))
    }

    /// A card about code as a new survey finds it. No store may be open.
    pub(in crate::ops) fn note_now(&self, record: &Record) -> Result<ListedNote> {
        let (store, placed) = self.survey(false)?;
        let own = placed
            .iter()
            .find(|placed| placed.record.place == record.place);
        (own.and_then(|own| store.listed_note(own))).ok_or_else(|| not_found("note", record.id()))
    }
}

impl Store<'_> {
    /// The notes in force that may share code with `site`, by id. Among very many, those on a file
    /// are taken from the table, as the hooks take them.
    fn notes_around(&self, site: &Site) -> Vec<Neighbour> {
        let (project, mut found) = (self.project, Vec::new());
        let mut add = |place: &Place, words: &str, now: &Whereabouts| {
            let is_wanted = place.kind == Kind::Note && !now.is_missing();
            found.extend(is_wanted.then(|| Neighbour {
                id: place.id().to_owned(),
                words: words.to_owned(),
                site: now.site.clone(),
            }));
        };
        let is_file = site.reach == Reach::Exact && project.root.join(&site.path).is_file();
        if is_file && self.is_large() {
            let near = project.notes_near(std::slice::from_ref(&site.path));
            project.follow_near(&near, |near, now| {
                add(&near.place, near.words(), &now);
                true
            });
        } else {
            let all = self.begin_survey().all();
            for old in all.iter().filter(|old| self.is_in_force(old)) {
                add(&old.record.place, &old.record.summary.digest, old.now());
            }
        }
        found.sort_by(|a, b| a.id.cmp(&b.id));
        found
    }

    /// The note with this id, else the one on this place, else the one that a short form fits.
    fn note_named(&self, placed: &[Placed], typed: &str) -> Result<Record> {
        if let Some(record) = self.find(Kind::Note, &Ref::typed(typed).bare()) {
            return Ok(record.clone());
        }
        let site = self.project.site(typed).unwrap_or_default();
        let on = |fits: &dyn Fn(&Site) -> bool| -> Vec<_> {
            let notes = placed.iter().filter(is_note);
            notes
                .filter(|p| fits(&p.about().site) || fits(&p.now().site))
                .collect()
        };
        let mut found = on(&|other| other.stem() == site.stem() && !site.path.is_empty());
        if site.is_part() {
            let symbol = self
                .project
                .pinning(site.clone())
                .map(|pinning| pinning.site);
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
            && (typed.contains(['/', '\\', '.']) || self.project.cwd.join(typed).exists());
        match found[..] {
            [only] => Ok(only.record.clone()),
            [] if is_path => Err(not_found("note", typed)),
            [] => self.resolve(Kind::Note, typed),
            _ => Err(Error::Ambiguous {
                typed: text::gist(typed, 100),
                candidates: (found.iter().take(20).map(|placed| &placed.record))
                    .map(|note| format!("{}  {}", note.id(), text::gist(&note.summary.title, 80)))
                    .collect(),
            }),
        }
    }

    fn remove_notes(mut self, records: &[&Record], summary: &str) -> Result {
        for record in records {
            self.doc_to_remove(record)?;
            self.set(&record.place, None);
        }
        self.commit(summary, Undo::Allowed)?;
        let project = self.project;
        drop(self);
        project.refile_notes();
        Ok(())
    }
}

fn overlapping(site: &Site, old: &Neighbour) -> Option<Overlapping> {
    let (other, id) = (&old.site, &old.id);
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
