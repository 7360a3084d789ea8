//! What the cache keeps of a card about code, and how to tell whether that is still valid.

use std::path::Path;

use crumbtrail_core::Project;
use crumbtrail_core::stamp::Stamp;
use crumbtrail_model::note::{About, Reach};
use hashbrown::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::table::Row;
use crate::code::Location;

/// It is stored without the names of its fields, so any change needs a new version of the index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CachedNote {
    /// Of the card's file.
    pub hash: String,
    /// Changes with what the card says.
    pub words: String,
    pub foreign: bool,
    pub about: About,
    pub now: Location,
    /// The files that `now` was worked out from, with their stamps if those had settled.
    pub basis: Vec<(String, Option<Stamp>)>,
    /// The state of the project in which the code was last searched for in vain.
    pub searched: Option<String>,
}

impl CachedNote {
    /// For a card whose code has not been looked at.
    pub fn new(hash: &str, words: &str, about: About) -> Self {
        Self {
            hash: hash.to_owned(),
            words: words.to_owned(),
            foreign: true,
            now: Location::unchecked(&about.site),
            about,
            basis: Vec::new(),
            searched: None,
        }
    }

    pub fn of(row: &Row) -> Option<Self> {
        postcard::from_bytes(&row.entry).ok()
    }

    /// Whether `now` was worked out from this very state of a file.
    pub fn has_seen(&self, path: &str, stamp: Stamp) -> bool {
        self.basis
            .iter()
            .any(|(file, known)| file == path && *known == Some(stamp))
    }
}

/// The stamp of a file in the work tree, which need not exist.
pub fn stamp_of(project: &Project, path: &str) -> Stamp {
    Stamp::at(&project.root.join(path))
}

/// The stamps of files in the work tree, each taken once.
pub struct Stamps<'p> {
    root: &'p Path,
    clock: fn() -> Timestamp,
    taken: HashMap<String, Option<Stamp>>,
}

impl<'p> Stamps<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self {
            root: &project.root,
            clock: project.env.clock,
            taken: HashMap::new(),
        }
    }

    /// As [`stamp_of`], but `None` until the stamp has settled.
    pub fn of(&mut self, path: &str) -> Option<Stamp> {
        let take = || Stamp::at(&self.root.join(path)).settled((self.clock)());
        *self.taken.entry_ref(path).or_insert_with(take)
    }

    /// Whether the files that an entry was worked out from are still the same.
    pub fn are_unchanged(&mut self, CachedNote { about, basis, .. }: &CachedNote) -> bool {
        let holds =
            |(path, known): &(String, Option<Stamp>)| known.is_some() && self.of(path) == *known;
        about.site.reach == Reach::Glob || (!basis.is_empty() && basis.iter().all(holds))
    }
}

#[test]
fn an_entry_keeps_its_shape_until_the_next_version() {
    let doc = crumbtrail_model::doc::Doc::from_bytes(b"---\npath: a.py:1-2\n---\nA\n");
    let kind = crumbtrail_model::record::Kind::Note;
    let about = crumbtrail_model::summary::Summary::of(kind, "a", &doc).about;
    let stored = postcard::to_stdvec(&CachedNote::new("hash", "words", about.unwrap())).unwrap();
    insta::assert_snapshot!(format!("{}: {}", crumbtrail_core::INDEX_VERSION, stored.escape_ascii()), @r"5: \x04hash\x05words\x01\x04a.py\x00\x01\x01\x02\x00\x00\x00\x00\x04a.py\x00\x01\x01\x02\x00\x03\x00\x00\x00\x00\x00\x00");
}
