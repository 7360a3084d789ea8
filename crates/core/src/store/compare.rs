//! Compares the shelves' files with the index. It changes nothing, so threads can share the work.

use std::io;
use std::ops::Range;

use crumbtrail_model::Kind;
use hashbrown::HashMap;
use rayon::prelude::*;

use super::Store;
use super::index::{Cached, Index};
use super::records::Record;
use crate::shelf::{ConflictCopy, Place, ShelfFolder};
use crate::stamp::Stamp;

/// The size of the index with some 800 records. Below it a refresh takes a millisecond or two, and
/// starting threads costs more than they save.
const LARGE_INDEX: u64 = 256 * 1024;

/// A file that is new or has changed, with what the index last knew of it.
pub type ChangedFile = (Place, Stamp, Cached);

/// The files of one kind.
pub struct Comparison {
    /// Those that are as the index has them.
    pub records: Vec<Record>,
    /// For each shelf.
    pub differences: Vec<Difference>,
}

#[derive(Default)]
pub struct Difference {
    /// Which of the records are on this shelf.
    pub unchanged: Range<usize>,
    pub changed: Vec<ChangedFile>,
    pub gone: Vec<Place>,
    pub copies: Vec<ConflictCopy>,
    /// For a folder that could not be listed, whether it is the archive's, and why.
    pub errors: Vec<(bool, io::Error)>,
}

pub fn compare(index: &Index, shelves: &[ShelfFolder], kind: Kind) -> Comparison {
    let mut records = Vec::new();
    let on_shelf = |shelf: &ShelfFolder| {
        let (mut found, mut files) = (Difference::default(), HashMap::new());
        for archived in [false, true] {
            match shelf.list(kind, archived) {
                Ok(listed) => {
                    files.extend(listed.records);
                    found.copies.extend(listed.copies);
                }
                Err(error) => found.errors.push((archived, error)),
            }
        }
        found.unchanged.start = records.len();
        index.each(shelf, kind, |place, cached| match files.remove(&place) {
            Some(stamp) if cached.stamp == Some(stamp) => records.push(cached.record(place, stamp)),
            Some(stamp) => found.changed.push((place, stamp, cached)),
            None => found.gone.push(place),
        });
        found.unchanged.end = records.len();
        let new = files.into_iter();
        (found.changed).extend(new.map(|(place, stamp)| (place, stamp, Cached::default())));
        found.changed.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        found
    };
    let differences: Vec<_> = shelves.iter().map(on_shelf).collect();
    Comparison {
        differences,
        records,
    }
}

impl Store<'_> {
    /// Readies [`Store::records`] for all of `kinds`, on several threads if that is worth it.
    pub fn refresh_in_parallel(&self, kinds: &[Kind]) {
        let mut wanted = kinds.to_vec();
        wanted.retain(|&kind| self.records[kind as usize].get().is_none());
        if wanted.len() < 2 || self.index.size() < LARGE_INDEX {
            return;
        }
        let (shelves, data) = (self.project.shelves(), &self.project.data);
        // Threads cannot share a connection, so each kind gets its own.
        let work = |kind| (kind, compare(&Index::open(data, false), &shelves, kind));
        let mut done: Vec<_> = wanted.into_par_iter().map(work).collect();
        // Goals first, for a hook that has no time to read all that has changed.
        done.sort_by_key(|&(kind, _)| kind);
        for (kind, comparison) in done {
            self.records[kind as usize].get_or_init(|| self.in_view(kind, comparison));
        }
    }
}
