//! What the table remembers of a card about code, and the stamps that tell whether it still holds.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::time::Duration;

use crumbtrail_model::note::{About, KINDS};
use crumbtrail_model::record::Kind;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Whereabouts;
use super::table::{Filing, Slot};
use crate::store::{Place, Shelf};
use crate::{Project, disk};

/// The key that the folders' own stamps are filed under.
pub const FOLDERS: &str = "";
/// The key of cards that concern no file. No path has it.
pub const NOWHERE: &str = "-";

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

    /// Whether `now` was worked out from this very state of a file.
    pub fn has_seen(&self, path: &str, stamp: &str) -> bool {
        self.basis
            .iter()
            .any(|seen| seen.0 == path && seen.1 == stamp)
    }
}

/// One of the folders that hold cards about code.
pub struct Folder {
    pub shelf: Shelf,
    pub kind: Kind,
    pub metadata: Metadata,
}

impl Folder {
    /// Whether files may have come or gone since the survey that `filed` is from.
    pub fn is_behind(&self, filed: &HashMap<Slot, Filing>) -> bool {
        let known = filed.get(&self.slot());
        known.is_none_or(|known| known.stamp != disk::stamp(&self.metadata))
    }

    pub fn slot(&self) -> Slot {
        Slot {
            folder: folder_name(self.shelf, self.kind),
            name: String::new(),
        }
    }
}

fn folder_name(shelf: Shelf, kind: Kind) -> String {
    format!("{}/{}", shelf.word(), kind.folder())
}

pub fn slot_of(place: &Place) -> Slot {
    let path = place.path();
    Slot {
        folder: folder_name(place.shelf, place.kind),
        name: path.rsplit('/').next().unwrap_or_default().to_owned(),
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

pub fn card_stamp(size: u64, modified: Timestamp) -> String {
    format!("{size}:{}", modified.as_nanosecond())
}

/// The stamp of a file in the work tree, which need not exist.
pub fn stamp_of(project: &Project, path: &str) -> String {
    let metadata = fs::metadata(project.root.join(path));
    metadata.map_or_else(|_| "absent".to_owned(), |metadata| disk::stamp(&metadata))
}

/// As [`stamp_of`], but empty unless the next change is sure to alter it.
pub fn settled_stamp_of(project: &Project, path: &str) -> String {
    match fs::metadata(project.root.join(path)) {
        Ok(file) if unsettled_for(disk::changed(&file), project.now()).is_some() => String::new(),
        Ok(file) => disk::stamp(&file),
        Err(_) => stamp_of(project, path),
    }
}

impl Project {
    /// Those that exist.
    pub(crate) fn card_folders(&self) -> Vec<Folder> {
        let on_shelf = |shelf| {
            let root = self.shelf(shelf).root;
            KINDS.into_iter().filter_map(move |kind| {
                let metadata = fs::symlink_metadata(root.join(kind.folder())).ok()?;
                Some(Folder {
                    shelf,
                    kind,
                    metadata,
                })
            })
        };
        let shelves = [Shelf::Private, Shelf::Shared].into_iter();
        shelves.flat_map(on_shelf).collect()
    }
}
