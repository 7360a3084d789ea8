//! Notes as text, and as JSON in the shapes that Breadcrumb CLI's scripts expect.

mod changes;
mod checks;
mod github;
mod lists;

use crumbtrail_model::Kind;
use crumbtrail_model::note::Severity;
use crumbtrail_notes::{ListedNote, Staleness};

use super::{BAD, Cell, FAINT, GOOD, NAME, NOTICE, PLAIN, Page, STRONG};

pub use changes::{Added, Edited, Pruned, Removed};
pub use checks::{Checked, Verified};
pub use github::Annotations;
pub use lists::{Covered, Found, Notes};

const FOREIGN: &str = "the repository's text";

fn label(note: &ListedNote) -> Cell {
    let style = match note.severity {
        Severity::Warn => NOTICE,
        Severity::Info => FAINT,
    };
    let word = match note.kind {
        Kind::Note => note.severity.word(),
        other => other.noun(),
    };
    (style, word.to_owned())
}

pub(super) fn staleness(note: &ListedNote) -> Cell {
    let (style, word) = match note.staleness {
        Staleness::Verified => (GOOD, "verified"),
        Staleness::Stale => (NOTICE, "stale"),
        Staleness::Missing => (BAD, "missing"),
        Staleness::Unknown => (FAINT, "unknown"),
    };
    (style, word.to_owned())
}

/// A note with all that is known of its code.
fn in_full(page: &mut Page, note: &ListedNote) {
    let (style, label) = label(note);
    let source = if note.foreign {
        format!(", {FOREIGN}")
    } else {
        String::new()
    };
    page.line(&[
        (style, &label),
        (STRONG, &format!("  {}  ", note.site)),
        (NAME, &note.id),
        (FAINT, &source),
    ]);
    for line in note.message.lines() {
        page.line(&[(PLAIN, format!("  {line}").trim_end())]);
    }
    if !note.evidence.is_empty() {
        let evidence = crumbtrail_model::text::one_line(&note.evidence.line());
        page.line(&[(FAINT, "  evidence: "), (PLAIN, &evidence)]);
    }
    if let Some(remark) = &note.remark {
        page.line(&[(staleness(note).0, &format!("  {remark}"))]);
    }
    for line in note.diff.lines() {
        let style = if line.starts_with('+') { GOOD } else { NOTICE };
        page.line(&[(style, &format!("    {line}"))]);
    }
}

/// Serialises rows in the order in which their notes were added, as Breadcrumb CLI does.
fn oldest_first<T: serde::Serialize, S: serde::Serializer>(
    rows: &[T],
    note: fn(&T) -> &ListedNote,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|row| note(row).added_at.0);
    serializer.collect_seq(rows)
}
