//! What the table remembers of a card about code, and the stamps that tell whether it still holds.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crumbtrail_model::note::{About, Reach};
use hashbrown::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Whereabouts;
use super::table::Filing;
use crate::{Project, disk};

const ABSENT: &str = "absent";

/// It is stored without the names of its fields, so any change needs a new version of the index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Of the card's file.
    pub hash: String,
    /// Changes with what the card says.
    pub words: String,
    pub foreign: bool,
    pub about: About,
    pub now: Whereabouts,
    /// The files that `now` was worked out from, with their stamps.
    pub basis: Vec<(String, String)>,
    /// The state of the project in which the code was last searched for in vain.
    pub searched: Option<String>,
}

impl Entry {
    /// For a card whose code has not been looked at.
    pub fn new(hash: &str, words: &str, about: About) -> Self {
        Self {
            hash: hash.to_owned(),
            words: words.to_owned(),
            foreign: true,
            now: Whereabouts::unchecked(&about.site),
            about,
            basis: Vec::new(),
            searched: None,
        }
    }

    pub fn of(filing: &Filing) -> Option<Self> {
        postcard::from_bytes(&filing.entry).ok()
    }

    /// Whether `now` was worked out from this very state of a file.
    pub fn has_seen(&self, path: &str, stamp: &str) -> bool {
        self.basis
            .iter()
            .any(|seen| seen.0 == path && seen.1 == stamp)
    }
}

/// How much longer a file changed at `then` could change again and keep its time.
pub fn unsettled_for(then: Timestamp, now: Timestamp) -> Option<Duration> {
    // File systems that keep whole seconds may count in twos; the others follow the kernel's tick.
    let tick = match then.subsec_nanosecond() {
        0 => Duration::from_secs(2),
        _ => Duration::from_millis(20),
    };
    tick.checked_sub(now.duration_since(then).unsigned_abs())
}

/// The stamp of a file in the work tree, which need not exist.
pub fn stamp_of(project: &Project, path: &str) -> String {
    let metadata = fs::metadata(project.root.join(path));
    metadata.map_or_else(|_| ABSENT.to_owned(), |metadata| disk::stamp(&metadata))
}

/// The stamps of files in the work tree, each taken once.
#[derive(Clone)]
pub struct Stamps<'p> {
    root: &'p Path,
    clock: fn() -> Timestamp,
    taken: HashMap<String, String>,
}

impl<'p> Stamps<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self {
            root: &project.root,
            clock: project.env.clock,
            taken: HashMap::new(),
        }
    }

    /// As [`stamp_of`], but empty unless the next change is sure to alter it.
    pub fn of(&mut self, path: &str) -> &str {
        let take = || match fs::metadata(self.root.join(path)) {
            Ok(file) if unsettled_for(disk::changed(&file), (self.clock)()).is_some() => {
                String::new()
            }
            Ok(file) => disk::stamp(&file),
            Err(_) => ABSENT.to_owned(),
        };
        self.taken.entry_ref(path).or_insert_with(take)
    }

    /// Whether the files that an entry was worked out from are still the same.
    pub fn bear_out(&mut self, Entry { about, basis, .. }: &Entry) -> bool {
        let holds = |(path, seen): &(String, String)| !seen.is_empty() && self.of(path) == seen;
        about.site.reach == Reach::Glob || (!basis.is_empty() && basis.iter().all(holds))
    }
}

#[test]
fn an_entry_keeps_its_shape_until_the_next_version() {
    let doc = crumbtrail_model::doc::Doc::from_bytes(b"---\npath: a.py:1-2\n---\nA\n");
    let kind = crumbtrail_model::record::Kind::Note;
    let about = crumbtrail_model::record::Summary::of(kind, "a", &doc).about;
    let stored = postcard::to_stdvec(&Entry::new("hash", "words", about.unwrap())).unwrap();
    insta::assert_snapshot!(format!("{}: {}", crate::store::INDEX_VERSION, stored.escape_ascii()), @r"3: \x04hash\x05words\x01\x04a.py\x00\x01\x01\x02\x00\x00\x00\x00\x04a.py\x00\x01\x01\x02\x00\x03\x00\x00\x00\x00\x00\x00");
}
