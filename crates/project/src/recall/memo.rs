//! Lets a search pass over the records of folders in which nothing has changed.
//!
//! Loading each record's summary costs more than all the rest of a search. So the sources of a few
//! kinds of record are kept together in the index, under a print of their files' names, sizes and
//! times. While that matches, a `stat` of each file is all that they cost, on threads that need no
//! [`Store`]. The index drops every memo whenever it drops a document, so what a memo lists is
//! indexed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::resume_unwind;
use std::thread;

use crumbtrail_model::record::Kind;
use crumbtrail_recall::Prior;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::index::Index;
use super::sources::{Source, Subject};
use crate::Project;
use crate::store::{Store, TICK};

/// Stands for the files of some kinds, on both shelves.
#[derive(Clone, Copy)]
struct Print {
    hash: u64,
    files: usize,
}

/// Each kind's, unless its files cannot be vouched for. The default makes no use of memos.
#[derive(Default)]
pub struct Prints([Option<Print>; Kind::ALL.len()]);

impl Project {
    /// Takes the prints, a thread for each, while `meanwhile` runs on this one.
    pub(super) fn prints<T>(&self, meanwhile: impl FnOnce() -> T) -> (Prints, T) {
        let shelves = self.shelves();
        // A later change to a file that is newer than this might not alter its times.
        let settled = self.now().saturating_sub(TICK).unwrap_or(Timestamp::MIN);
        let print = |kind| {
            let (mut hasher, mut files) = (DefaultHasher::new(), 0);
            for shelf in &shelves {
                // On another branch, a sweep has to tell the journal that the files are there now.
                shelf.branch.hash(&mut hasher);
                for archived in [false, true] {
                    for (place, stamp) in shelf.list(kind, archived).ok()? {
                        if stamp.changed() >= settled {
                            return None;
                        }
                        (place, stamp).hash(&mut hasher);
                        files += 1;
                    }
                }
            }
            let hash = hasher.finish();
            Some(Print { hash, files })
        };
        thread::scope(|scope| {
            // `rule trust` changes a rule's source, and not its file.
            let start = |kind| (kind != Kind::Rule).then(|| scope.spawn(move || print(kind)));
            let (threads, done) = (Kind::ALL.map(start), meanwhile());
            let prints = threads.map(|it| it?.join().unwrap_or_else(|panic| resume_unwind(panic)));
            (Prints(prints), done)
        })
    }
}

impl Prints {
    fn of(&self, kinds: &[Kind]) -> Option<Print> {
        let (mut hasher, mut files) = (DefaultHasher::new(), 0);
        // Another release may read the same files otherwise, or keep other fields.
        env!("CARGO_PKG_VERSION").hash(&mut hasher);
        for &kind in kinds {
            let print = self.0[kind as usize]?;
            print.hash.hash(&mut hasher);
            files += print.files;
        }
        let hash = hasher.finish();
        (files > 0).then_some(Print { hash, files })
    }
}

/// One search's use of the memos.
pub struct Memos<'a> {
    store: &'a Store<'a>,
    prints: &'a Prints,
    index: &'a Index,
    /// Each with its name and the hash of its print.
    new: Vec<(String, u64, Vec<u8>)>,
}

impl<'a> Memos<'a> {
    pub fn new(store: &'a Store, prints: &'a Prints, index: &'a Index) -> Self {
        let new = Vec::new();
        Self {
            store,
            prints,
            index,
            new,
        }
    }

    /// Adds to `sources` what `list` gives, which must follow from the files of `kinds` alone.
    pub fn add<'s>(
        &mut self,
        sources: &mut Vec<Source<'s>>,
        kinds: &[Kind],
        list: impl FnOnce() -> Vec<Source<'s>>,
    ) -> rusqlite::Result<()> {
        let Some(print) = self.prints.of(kinds) else {
            sources.extend(list());
            return Ok(());
        };
        let name = format!("{}/{}", self.store.project.worktree_id, kinds[0].folder());
        let read = |bytes: &[u8]| {
            let kept: Vec<Kept> = postcard::from_bytes(bytes).ok()?;
            sources.extend(kept.into_iter().map(Source::from));
            Some(())
        };
        if self.index.memo(&name, print.hash, read)?.is_some() {
            return Ok(());
        }
        let listed = list();
        // Since the print was taken a file may have come, or have failed to be read.
        let records = || kinds.iter().flat_map(|&kind| self.store.records(kind));
        if records().count() == print.files && records().all(|record| !record.hash.is_empty()) {
            let kept: Vec<Kept> = listed.iter().map(Kept::from).collect();
            let bytes = postcard::to_stdvec(&kept).ok();
            self.new
                .extend(bytes.map(|bytes| (name, print.hash, bytes)));
        }
        sources.extend(listed);
        Ok(())
    }

    /// To be called once every source has been indexed.
    pub fn keep(self) {
        for (name, print, bytes) in &self.new {
            // Housekeeping: if it fails now, the next search tries again.
            let _ = self.index.set_memo(name, *print, bytes);
        }
    }
}

/// A source in a memo.
#[derive(Serialize, Deserialize)]
struct Kept<'b> {
    stamp: &'b str,
    id: &'b str,
    kind: Option<Kind>,
    #[serde(with = "KeptPrior")]
    prior: Prior,
    label: Option<&'b str>,
    /// Seconds and nanoseconds, which are quicker to read than a date.
    at: (i64, i32),
    part_of: Option<&'b str>,
    is_sensitive: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Prior")]
enum KeptPrior {
    Current,
    Finished,
    Superseded,
}

impl<'b> From<&'b Source<'_>> for Kept<'b> {
    fn from(Source { stamp, subject, .. }: &'b Source) -> Self {
        Self {
            stamp,
            id: &subject.id,
            kind: subject.kind,
            prior: subject.prior,
            label: subject.label.as_deref(),
            at: (subject.at.as_second(), subject.at.subsec_nanosecond()),
            part_of: subject.part_of.as_deref(),
            is_sensitive: subject.is_sensitive,
        }
    }
}

impl From<Kept<'_>> for Source<'_> {
    fn from(kept: Kept) -> Self {
        Self {
            stamp: kept.stamp.to_owned(),
            subject: Subject {
                id: kept.id.to_owned(),
                kind: kept.kind,
                prior: kept.prior,
                label: kept.label.map(str::to_owned),
                at: Timestamp::new(kept.at.0, kept.at.1).unwrap_or_default(),
                part_of: kept.part_of.map(str::to_owned),
                is_sensitive: kept.is_sensitive,
            },
            origin: None,
        }
    }
}
