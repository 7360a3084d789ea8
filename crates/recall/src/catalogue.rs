//! Brings one project's index up to date with its sources.

use std::cmp::Reverse;
use std::time::Instant;

use crumbtrail_core::{Elsewhere, Store, db};
use crumbtrail_core::{Error, Mode, Project, Result};
use hashbrown::HashMap;

use crate::documents::documents_of;
use crate::index::{RecallIndex, Row};
use crate::passages::session_documents;
use crate::sources::{Scope, Source, Subject, list_sources, work_elsewhere};

/// One project's index, narrowed to what its sources are now. It holds no lock of the project.
pub struct Catalogue {
    pub index: RecallIndex,
    pub subjects: Vec<Subject>,
    /// Each document that has any words, with its place in `subjects`; in the order of their ids.
    pub documents: Vec<(Row, usize)>,
    /// Documents that no source in the scope has.
    pub stale: Vec<i64>,
    /// How many sources there was no time to read.
    pub unread: usize,
}

/// Indexes the words of whatever has changed, the newest first and no longer than `until`.
pub fn open_catalogue(
    project: &Project,
    scope: Scope,
    until: Option<Instant>,
) -> Result<Catalogue> {
    let store = Store::open(project)?;
    let catalogue = build_catalogue(&store, &work_elsewhere(&store), scope, until)?;
    let (index, stale, now) = (&catalogue.index, &catalogue.stale, project.now());
    // In a narrower scope, a document without a source may only be outside that scope.
    let is_whole = scope == Scope::Everything && catalogue.unread == 0;
    if is_whole && index.is_due_for_cleanup(stale.len(), catalogue.documents.len(), now)? {
        // Housekeeping: if it fails now, the next search tries again.
        let _ = index.clean_up(stale, now);
    }
    Ok(catalogue)
}

pub fn build_catalogue(
    store: &Store,
    away: &[Elsewhere],
    scope: Scope,
    until: Option<Instant>,
) -> Result<Catalogue> {
    let attempt = |writable| {
        let index = RecallIndex::open(&store.project.data, writable)?;
        let sources = list_sources(store, away, scope)?;
        let mut matcher = Matcher::new(&sources);
        index.rows(|stamp, rows| matcher.file(stamp, rows))?;
        let unread = index_the_rest(store, &index, &mut matcher, until)?;
        let (documents, stale) = matcher.finish();
        Ok(Catalogue {
            subjects: sources.into_iter().map(|source| source.subject).collect(),
            index,
            documents,
            stale,
            unread,
        })
    };
    // The dashboard changes nothing of a project, but what it indexes and embeds is worth keeping.
    let writable = store.journal.writable || store.project.mode == Mode::ReadOnly;
    attempt(writable).or_else(|error| {
        attempt(writable && matches!(&error, Error::Journal(error) if db::is_corrupt(error)))
    })
}

/// Returns how many sources there was no time for.
fn index_the_rest(
    store: &Store,
    index: &RecallIndex,
    matcher: &mut Matcher,
    until: Option<Instant>,
) -> rusqlite::Result<usize> {
    let mut new: Vec<&Source> = matcher.unindexed().collect();
    if new.is_empty() {
        return Ok(0);
    }
    new.sort_by_key(|source| Reverse(source.subject.at));
    let mut unread = new.len();
    let in_time = new
        .into_iter()
        .take_while(|_| until.is_none_or(|until| Instant::now() < until));
    let in_time = in_time.inspect(|_| unread -= 1);
    // A file that cannot be read is `check`'s to report, and must not hide the others.
    let read = in_time.filter_map(|source| {
        let documents = documents_of(store, &source.origin, session_documents).ok()?;
        Some((source.stamp.as_str(), documents))
    });
    index.add(read, |stamp, rows| matcher.file(stamp, rows))?;
    Ok(unread)
}

/// Matches the index's documents with their sources.
struct Matcher<'s> {
    sources: &'s [Source<'s>],
    /// In `sources`, by stamp.
    places: HashMap<&'s str, usize>,
    is_indexed: Vec<bool>,
    documents: Vec<(Row, usize)>,
    stale: Vec<i64>,
}

impl<'s> Matcher<'s> {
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

    fn file(&mut self, stamp: &str, rows: &[Row]) {
        // Two searches at once may both have added a source.
        let Some(&place) = self.places.get(stamp).filter(|&&it| !self.is_indexed[it]) else {
            return self.stale.extend(rows.iter().map(|row| row.id));
        };
        self.is_indexed[place] = true;
        self.documents.extend(
            rows.iter()
                .filter(|row| row.length > 0)
                .map(|&row| (row, place)),
        );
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
