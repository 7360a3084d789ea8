//! A record as lists and reports know it, without its whole text.

use crumbtrail_model::summary::Summary;
use crumbtrail_model::{Doc, Kind, Ref, Status, text};
use jiff::Timestamp;
use serde::Serialize;

use crate::shelf::{Place, Shelf};
use crate::stamp::Stamp;

/// A record as the index knows it.
#[derive(Clone, Debug)]
pub struct Record {
    pub place: Place,
    pub hash: String,
    pub size: u64,
    pub modified: Timestamp,
    /// `None` until the file's stamp has settled.
    pub stamp: Option<Stamp>,
    pub summary: Summary,
}

impl Record {
    pub fn id(&self) -> &str {
        self.place.id()
    }

    pub fn reference(&self) -> Ref {
        Ref::to(self.id())
    }

    /// The goal that it is, or that it names.
    pub fn goal(&self) -> Option<&str> {
        match self.place.kind {
            Kind::Goal => Some(self.id()),
            _ => self.summary.goal.as_deref(),
        }
    }

    /// When it was saved or created; failing that, when its file changed.
    pub fn at(&self) -> Timestamp {
        self.summary.at.unwrap_or(self.modified)
    }

    /// Whether it is a goal that still wants work. A merge can leave such a goal in the archive.
    pub fn is_open(&self) -> bool {
        self.summary.status.is_some_and(Status::is_open)
    }

    /// A goal's place on the roadmap. Until it is moved, that is its age: no counter is shared.
    pub fn order(&self) -> f64 {
        let age = || self.at().as_millisecond() as f64;
        self.summary.order.unwrap_or_else(age)
    }

    pub fn from_bytes(place: Place, bytes: &[u8], modified: Timestamp) -> Self {
        Self {
            summary: Summary::of(place.kind, place.id(), &Doc::from_bytes(bytes)),
            hash: text::digest(bytes),
            size: bytes.len() as u64,
            stamp: None,
            place,
            modified,
        }
    }
}

/// A record, and where its file is.
#[derive(Clone, Debug, Serialize)]
pub struct Located {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    pub title: String,
    pub shelf: Shelf,
    pub archived: bool,
    pub file: String,
}

/// What an operation did, and to which records.
#[derive(Clone, Debug, Serialize)]
pub struct Changed {
    pub summary: String,
    pub records: Vec<Located>,
}

/// A title within a sentence.
pub fn titled(title: &str) -> String {
    format!("\"{}\"", text::gist(title, 100))
}
