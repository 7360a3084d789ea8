//! A note as lists show it. Its JSON has Breadcrumb CLI's keys, so that scripts for that tool keep working.

use crumbtrail_core::Store;
use crumbtrail_core::{Error, Result, Shelf};
use crumbtrail_model::mask;
use crumbtrail_model::note::{Evidence, Note, Reach, Severity, Site, Ttl};
use crumbtrail_model::{Card, Doc, Kind, Ref};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::cache::LocatedNote;
use crate::code::{Staleness, anchor_of, diff_from_history};

/// A note, or a decision or dead end about code, at the place where that code is now.
#[derive(Clone, Debug, Serialize)]
pub struct ListedNote {
    pub id: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    pub path: String,
    pub pattern_type: Reach,
    pub message: String,
    pub severity: Severity,
    pub added_by: Author,
    pub added_at: Moment,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Moment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl: Option<Ttl>,
    /// Left out for missing code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "Evidence::is_empty")]
    pub evidence: Evidence,
    /// The digest of the anchored code as it was, and as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_verified: Option<Moment>,
    pub staleness: Staleness,
    /// The place that the note's file names.
    pub anchor: String,
    /// In words: a move, and any staleness.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
    /// Look-alikes of missing code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    /// In a check of a change, the files of it that the note is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_files: Vec<String>,
    /// When `expires` or `ttl` ends it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expiration: Option<Moment>,
    pub expired: bool,
    /// Its words came with the repository.
    pub foreign: bool,
    pub shelf: Shelf,
    pub file: String,
    #[serde(skip)]
    pub site: Site,
}

#[derive(Clone, Debug, Serialize)]
pub struct Author {
    pub agent_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    pub start: usize,
    /// Left out for a single line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<usize>,
}

/// A time that is written as JavaScript writes it, to the millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment(pub Timestamp);

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.3}", self.0))
    }
}

pub fn listed_note(store: &Store, located: &LocatedNote) -> Option<ListedNote> {
    note_in(store, located, &store.doc(&located.record.place).ok()?)
}

pub fn note_in(store: &Store, located: &LocatedNote, doc: &Doc) -> Option<ListedNote> {
    let (record, now) = (&located.record, located.now());
    let kind = record.place.kind;
    let (card, note) = (Card::read(doc), Note::read(kind, doc)?);
    let message = if kind == Kind::Note && card.reason.is_empty() {
        card.text.clone()
    } else {
        card.line()
    };
    let anchor = anchor_of(&note).and_then(Result::ok);
    let lacks_diff = now.staleness == Staleness::Stale && now.diff.is_empty();
    let from_history = match &anchor {
        Some(anchor) if lacks_diff => {
            diff_from_history(store.project, anchor, &note.site, &now.site)
        }
        _ => None,
    };
    Some(ListedNote {
        id: record.id().to_owned(),
        reference: record.reference(),
        kind,
        path: now.site.path.clone(),
        pattern_type: now.site.reach,
        message: mask::printable(&message),
        severity: note.severity,
        added_by: Author {
            agent_id: card.by.unwrap_or_else(|| "agent".to_owned()),
        },
        added_at: Moment(record.at()),
        expires: note.expires.map(Moment),
        line: now.site.lines.map(|lines| Line {
            start: lines.start,
            end: (lines.end > lines.start).then_some(lines.end),
        }),
        symbol: now.site.symbol.clone(),
        current_hash: anchor.as_ref().and(now.digest.clone()),
        code_hash: anchor.map(|anchor| format!("{:016x}", anchor.digest())),
        last_verified: note.pin.and_then(|pin| pin.verified).map(Moment),
        staleness: now.staleness,
        anchor: note.site.to_string(),
        remark: now.remark(&note.site),
        diff: from_history.unwrap_or_else(|| now.diff.clone()),
        candidates: now.candidates.clone(),
        changed_files: Vec::new(),
        expiration: located.about().expiry.map(Moment),
        expired: located.about().is_expired(store.project.now()),
        foreign: located.is_foreign(),
        shelf: record.place.shelf,
        file: store.project.display(&record.place),
        site: now.site.clone(),
        ttl: note.ttl,
        evidence: note.evidence,
    })
}

/// Warnings first, then by place.
pub fn listed_notes<'a>(
    store: &Store,
    located: impl IntoIterator<Item = &'a LocatedNote>,
) -> Vec<ListedNote> {
    let mut located: Vec<_> = located.into_iter().collect();
    located.sort_by_key(|located| {
        let site = &located.now().site;
        (
            located.about().severity,
            &site.path,
            site.lines,
            located.record.at(),
        )
    });
    located
        .iter()
        .filter_map(|p| listed_note(store, p))
        .collect()
}

/// Whether agents are told of it.
pub fn is_in_force(store: &Store, located: &LocatedNote) -> bool {
    !located.superseded && !located.about().is_expired(store.project.now())
}

pub fn is_note(located: &&LocatedNote) -> bool {
    located.record.place.kind == Kind::Note
}

pub fn severity(typed: &str) -> Result<Severity> {
    let parsed = typed.parse();
    parsed.map_err(|message: String| Error::rejected("INVALID_SEVERITY", message))
}
