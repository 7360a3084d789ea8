//! What adding, editing and removing notes did.

use crumbtrail_model::Ref;
use crumbtrail_model::text::count;
use crumbtrail_notes::{ListedNote, NoteAdded, NoteEdited, Overlapping};
use serde::Serialize;

use super::lists::row;
use crate::view::{NAME, PLAIN, Page, View};

fn announce(page: &mut Page, verb: &str, note: &ListedNote, rest: &str) {
    page.line(&[
        (PLAIN, &format!("{verb} the note on {}", note.site)),
        (NAME, &format!(" ({})", note.reference)),
        (PLAIN, rest),
    ]);
}

#[derive(Serialize)]
pub struct Added {
    success: bool,
    #[serde(rename = "ref")]
    reference: Ref,
    breadcrumb: ListedNote,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<Overlapping>,
}

impl From<NoteAdded> for Added {
    fn from(added: NoteAdded) -> Self {
        Self {
            success: true,
            reference: added.note.reference.clone(),
            breadcrumb: added.note,
            warnings: added.overlaps,
        }
    }
}

impl View for Added {
    fn write(&self, page: &mut Page) {
        const SHOWN: usize = 5;
        let note = &self.breadcrumb;
        announce(page, "Added", note, &format!(", {}", note.shelf.word()));
        let overlaps = self
            .warnings
            .iter()
            .take(SHOWN)
            .map(|overlap| &overlap.message);
        note.remark
            .iter()
            .chain(overlaps)
            .for_each(|line| page.message(line));
        if self.warnings.len() > SHOWN {
            page.message(format!(
                "and {}",
                count(self.warnings.len() - SHOWN, "more overlap")
            ));
        }
    }
}

#[derive(Serialize)]
pub struct Edited {
    success: bool,
    breadcrumb: ListedNote,
    changes: Vec<&'static str>,
}

impl From<NoteEdited> for Edited {
    fn from(edited: NoteEdited) -> Self {
        Self {
            success: true,
            breadcrumb: edited.note,
            changes: edited.changes,
        }
    }
}

impl View for Edited {
    fn write(&self, page: &mut Page) {
        let changes = if self.changes.is_empty() {
            ", which said so already".to_owned()
        } else {
            format!(": {}", self.changes.join(", "))
        };
        announce(page, "Edited", &self.breadcrumb, &changes);
    }
}

#[derive(Serialize)]
pub struct Removed {
    success: bool,
    removed: Option<ListedNote>,
}

impl Removed {
    pub fn new(removed: Option<ListedNote>) -> Self {
        Self {
            success: true,
            removed,
        }
    }
}

impl View for Removed {
    fn write(&self, page: &mut Page) {
        match &self.removed {
            Some(note) => announce(page, "Removed", note, ""),
            None => page.sentence("removed the note"),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Pruned {
    Done {
        success: bool,
        removed: usize,
        remaining: usize,
    },
    #[serde(rename_all = "camelCase")]
    DryRun {
        dry_run: bool,
        would_remove: usize,
        #[serde(serialize_with = "oldest_first")]
        expired: Vec<ListedNote>,
    },
}

fn oldest_first<S: serde::Serializer>(
    notes: &[ListedNote],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    super::oldest_first(notes, |note| note, serializer)
}

impl Pruned {
    pub fn new((expired, remaining): (Vec<ListedNote>, usize), dry_run: bool) -> Self {
        if dry_run {
            Self::DryRun {
                dry_run,
                would_remove: expired.len(),
                expired,
            }
        } else {
            Self::Done {
                success: true,
                removed: expired.len(),
                remaining,
            }
        }
    }
}

impl View for Pruned {
    fn write(&self, page: &mut Page) {
        match self {
            Self::Done {
                removed, remaining, ..
            } => {
                page.sentence(&format!(
                    "removed {}; {remaining} left",
                    count(*removed, "expired note")
                ));
            }
            Self::DryRun { expired, .. } => {
                page.table("", expired.iter().map(row));
                page.message(format!(
                    "Would remove {}.",
                    count(expired.len(), "expired note")
                ));
            }
        }
    }
}
