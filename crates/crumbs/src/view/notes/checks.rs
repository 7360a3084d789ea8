//! The answers of `check` and `verify`.

use crumbtrail_model::note::Severity;
use crumbtrail_model::text::count;
use crumbtrail_notes::{ListedNote, NotesChecked, NotesVerified, Staleness, Tally};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::in_full;
use crate::view::{PLAIN, Page, View};

fn say_updated(page: &mut Page, updated: Option<usize>) {
    if let Some(updated) = updated {
        page.message(format!(
            "Anchored {} on the code as it is now.",
            count(updated, "note")
        ));
    }
}

pub struct Checked {
    pub checked: NotesChecked,
    pub concise: bool,
}

impl Checked {
    pub fn warns(&self) -> bool {
        self.checked.severity() == Some(Severity::Warn)
    }
}

impl Serialize for Checked {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let NotesChecked {
            path,
            notes,
            updated,
            ..
        } = &self.checked;
        let tally = Tally::of(notes.iter().map(|note| note.staleness));
        let mut answer = json!({"status": self.checked.severity().map_or("clear", Severity::word)});
        if !self.concise {
            (answer["path"], answer["breadcrumbs"]) = (json!(path), json!(notes));
        }
        answer["suggestion"] = self.checked.suggestion().into();
        if self.concise && tally.needs_attention() {
            answer["stale_count"] = (tally.stale + tally.missing).into();
        } else if !self.concise && tally.unknown < notes.len() {
            answer["staleness_summary"] = json!(tally);
        }
        if let Some(updated) = *updated {
            answer["hashes_updated"] = updated.into();
        }
        answer.serialize(serializer)
    }
}

impl View for Checked {
    fn write(&self, page: &mut Page) {
        match self.checked.suggestion() {
            None => page.message("No notes."),
            Some(lines) if self.concise => page.line(&[(PLAIN, &lines)]),
            Some(_) => self
                .checked
                .notes
                .iter()
                .for_each(|note| in_full(page, note)),
        }
        self.checked.hint.iter().for_each(|hint| page.message(hint));
        say_updated(page, self.checked.updated);
    }
}

#[derive(Serialize)]
pub struct Verified {
    #[serde(flatten)]
    tally: Tally,
    #[serde(serialize_with = "oldest_first")]
    breadcrumbs: Vec<Judged>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated: Option<usize>,
}

#[derive(Serialize)]
struct Judged {
    #[serde(flatten)]
    note: ListedNote,
    #[serde(skip_serializing_if = "Option::is_none")]
    stored_hash: Option<String>,
}

fn oldest_first<S: serde::Serializer>(rows: &[Judged], serializer: S) -> Result<S::Ok, S::Error> {
    super::oldest_first(rows, |judged| &judged.note, serializer)
}

impl From<NotesVerified> for Verified {
    fn from(verified: NotesVerified) -> Self {
        let judged = |note: ListedNote| Judged {
            stored_hash: note.code_hash.clone(),
            note,
        };
        Self {
            tally: verified.tally,
            breadcrumbs: verified.notes.into_iter().map(judged).collect(),
            updated: verified.updated,
        }
    }
}

impl View for Verified {
    fn write(&self, page: &mut Page) {
        let notes = || self.breadcrumbs.iter().map(|judged| &judged.note);
        notes()
            .filter(|note| note.remark.is_some())
            .for_each(|note| in_full(page, note));
        let Tally {
            verified,
            stale,
            unknown,
            missing,
        } = self.tally;
        page.sentence(&format!(
            "{verified} verified, {stale} stale, {missing} missing, {unknown} unknown"
        ));
        say_updated(page, self.updated);
        if stale > 0 && self.updated.is_none() {
            page.message("Where a stale note still holds, run `crumbs note verify --update ID`.");
        }
        if notes().any(|note| note.staleness == Staleness::Missing) {
            page.message(
                "Place a missing note with `crumbs note edit ID --at PATH`, or remove it.",
            );
        }
    }
}
