//! Brings one project's index up to date with its sources.

use std::cmp::Reverse;
use std::time::Instant;

use hashbrown::HashMap;

use super::index::{Index, Row};
use super::sources::{Scope, Source, Subject};
use crate::store::{Elsewhere, Store, db};
use crate::{Error, Project, Result};

/// One project's index, narrowed to what its sources are now. It holds no lock of the project.
pub struct Catalogue {
    pub index: Index,
    pub subjects: Vec<Subject>,
    /// Each document that has any words, with its place in `subjects`; in the order of their ids.
    pub documents: Vec<(Row, usize)>,
    /// Documents that no source in the scope has.
    pub stale: Vec<i64>,
    /// False if time ran out before every source was read.
    pub is_complete: bool,
}

impl Project {
    /// Indexes the words of whatever has changed, the newest first and no longer than `until`.
    pub(super) fn catalogue(&self, scope: Scope, until: Option<Instant>) -> Result<Catalogue> {
        let store = Store::read(self)?;
        let catalogue = store.catalogue(&store.work_elsewhere(), scope, until)?;
        let (index, stale, now) = (&catalogue.index, &catalogue.stale, self.now());
        // In a narrower scope, stale cannot be told from unasked for.
        let is_whole = scope == Scope::Everything && catalogue.is_complete;
        if is_whole && index.is_due_for_sweep(stale.len(), now)? {
            // Housekeeping: if it fails now, the next search tries again.
            let _ = index.sweep(stale, now);
        }
        Ok(catalogue)
    }
}

impl Store<'_> {
    pub(super) fn catalogue(
        &self,
        away: &[Elsewhere],
        scope: Scope,
        until: Option<Instant>,
    ) -> Result<Catalogue> {
        let attempt = |writable| {
            let index = Index::open(&self.project.data, writable)?;
            let sources = self.sources(away, scope)?;
            let mut filing = Filing::new(&sources);
            index.rows(|stamp, row| filing.file(stamp, row))?;
            let is_complete = self.index_the_rest(&index, &mut filing, until)?;
            let (documents, stale) = filing.finish();
            Ok(Catalogue {
                subjects: sources.into_iter().map(|source| source.subject).collect(),
                index,
                documents,
                stale,
                is_complete,
            })
        };
        let writable = self.journal.writable;
        attempt(writable).or_else(|error| {
            attempt(writable && matches!(&error, Error::Journal(error) if db::is_ruined(error)))
        })
    }

    /// Returns false if time ran out.
    fn index_the_rest(
        &self,
        index: &Index,
        filing: &mut Filing,
        until: Option<Instant>,
    ) -> rusqlite::Result<bool> {
        let mut new: Vec<&Source> = filing.unindexed().collect();
        if new.is_empty() {
            return Ok(true);
        }
        new.sort_by_key(|source| Reverse(source.subject.at));
        let mut is_in_time = true;
        let in_time = new.into_iter().take_while(|_| {
            is_in_time = until.is_none_or(|until| Instant::now() < until);
            is_in_time
        });
        // A file that cannot be read is `check`'s to report, and must not hide the others.
        let read = in_time.filter_map(|source| {
            let documents = self.documents(&source.origin).ok()?;
            Some((source.stamp.as_str(), documents))
        });
        index.add(read, |stamp, row| filing.file(stamp, row))?;
        Ok(is_in_time)
    }
}

/// Matches the index's documents with their sources.
struct Filing<'s> {
    sources: &'s [Source<'s>],
    /// In `sources`, by stamp.
    places: HashMap<&'s str, usize>,
    is_indexed: Vec<bool>,
    documents: Vec<(Row, usize)>,
    stale: Vec<i64>,
}

impl<'s> Filing<'s> {
    fn new(sources: &'s [Source]) -> Self {
        let stamps = sources.iter().map(|source| source.stamp.as_str());
        Self {
            sources,
            places: stamps.zip(0..).collect(),
            is_indexed: vec![false; sources.len()],
            documents: Vec::with_capacity(sources.len()),
            stale: Vec::new(),
        }
    }

    fn file(&mut self, stamp: &str, row: Row) {
        let Some(&place) = self.places.get(stamp) else {
            return self.stale.push(row.id);
        };
        self.is_indexed[place] = true;
        if row.length > 0 {
            self.documents.push((row, place));
        }
    }

    fn unindexed(&self) -> impl Iterator<Item = &'s Source<'s>> {
        let sources = self.sources.iter().zip(&self.is_indexed);
        sources
            .filter(|&(_, &known)| !known)
            .map(|(source, _)| source)
    }

    fn finish(self) -> (Vec<(Row, usize)>, Vec<i64>) {
        (self.documents, self.stale)
    }
}
