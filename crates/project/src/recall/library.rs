//! The documents that one search is among: those of one project's index, or of several.

use std::time::Instant;

use crumbtrail_recall::{Corpus, CorpusSize, Posting, Prior, Query};
use hashbrown::HashMap;

use super::both;
use super::index::{Index, Listing, Row};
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
        let (data, writable) = (&self.project.data, self.journal.writable);
        let list =
            |index: rusqlite::Result<Index>| index.and_then(|index| Ok((index.listing()?, index)));
        let index = Index::open(data, writable);
        let (sources, listed) = both(|| self.sources(away, scope), || list(index));
        let sources = sources?;
        let fill = |(listing, index)| self.fill(index, &listing, &sources, until);
        let mut catalogue = listed.and_then(fill).or_else(|error| {
            list(Index::open(data, writable && db::is_ruined(&error))).and_then(fill)
        })?;
        catalogue.subjects = sources.into_iter().map(|source| source.subject).collect();
        Ok(catalogue)
    }

    fn fill(
        &self,
        index: Index,
        listing: &Listing,
        sources: &[Source],
        until: Option<Instant>,
    ) -> rusqlite::Result<Catalogue> {
        let stamps = sources.iter().map(|source| source.stamp.as_str());
        let places: HashMap<&str, usize> = stamps.zip(0..).collect();
        let (mut documents, mut stale) = (Vec::new(), Vec::new());
        let mut file = |stamp: &str, row: Row| {
            let place = places.get(stamp).copied();
            match place {
                Some(place) if row.length > 0 => documents.push((row, place)),
                Some(_) => {}
                None => stale.push(row.id),
            }
            place
        };
        let mut is_indexed = vec![false; sources.len()];
        for place in listing.iter().filter_map(|(stamp, row)| file(stamp, row)) {
            is_indexed[place] = true;
        }

        let new = sources.iter().zip(is_indexed).filter(|&(_, known)| !known);
        let mut new: Vec<&Source> = new.map(|(source, _)| source).collect();
        new.sort_by_key(|source| std::cmp::Reverse(source.subject.at));
        let mut is_complete = true;
        if !new.is_empty() {
            let in_time = new.into_iter().take_while(|_| {
                is_complete = until.is_none_or(|until| Instant::now() < until);
                is_complete
            });
            // A file that cannot be read is `check`'s to report, and must not hide the others.
            let read = in_time.filter_map(|source| {
                Some((source.stamp.as_str(), self.documents(&source.origin).ok()?))
            });
            index.add(read, |stamp, row| _ = file(stamp, row))?;
        }
        Ok(Catalogue {
            index,
            subjects: Vec::new(),
            documents,
            stale,
            is_complete,
        })
    }
}

/// Runs `search` a second time if it came upon a ruined index, which has been emptied since.
pub fn retrying<T>(mut search: impl FnMut() -> Result<T>) -> Result<T> {
    match search() {
        Err(Error::Journal(error)) if db::is_ruined(&error) => search(),
        other => other,
    }
}

/// A document of a library: its catalogue, and its place in that.
pub type Id = (usize, usize);

/// How close one query is to each text that has been embedded, by the hash of that text.
pub type Cosines = HashMap<i64, f32>;

pub struct Library {
    pub catalogues: Vec<Catalogue>,
    /// The model whose vectors are searched.
    pub model: String,
    /// Stands in for those vectors, if the library is to be searched for one query alone.
    pub cosines: Option<Cosines>,
}

impl Library {
    pub fn of(catalogues: Vec<Catalogue>) -> Self {
        Self {
            catalogues,
            model: String::new(),
            cosines: None,
        }
    }

    pub fn documents(&self) -> impl Iterator<Item = (Id, Row, &Subject)> {
        let catalogues = self.catalogues.iter().enumerate();
        catalogues.flat_map(|(nth, catalogue)| {
            let documents = catalogue.documents.iter().enumerate();
            documents.map(move |(place, &(row, subject))| {
                ((nth, place), row, &catalogue.subjects[subject])
            })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.catalogues.iter().all(|c| c.documents.is_empty())
    }

    pub fn get(&self, (catalogue, document): Id) -> (&Index, Row, &Subject) {
        let catalogue = &self.catalogues[catalogue];
        let (row, subject) = catalogue.documents[document];
        (&catalogue.index, row, &catalogue.subjects[subject])
    }

    pub fn subject(&self, id: Id) -> &Subject {
        self.get(id).2
    }

    /// Runs `search` among the subjects that `keep` accepts, as if there were no others.
    pub fn among<T>(
        &mut self,
        keep: impl Fn(&Subject) -> bool,
        search: impl FnOnce(&Self) -> T,
    ) -> T {
        let all: Vec<_> = self
            .catalogues
            .iter()
            .map(|c| c.documents.clone())
            .collect();
        self.retain(keep);
        let found = search(self);
        for (catalogue, documents) in self.catalogues.iter_mut().zip(all) {
            catalogue.documents = documents;
        }
        found
    }

    /// Leaves out of every search what `keep` does not accept.
    pub fn retain(&mut self, keep: impl Fn(&Subject) -> bool) {
        for catalogue in &mut self.catalogues {
            let subjects = &catalogue.subjects;
            catalogue
                .documents
                .retain(|&(_, subject)| keep(&subjects[subject]));
        }
    }
}

impl Corpus for Library {
    type Id = Id;
    type Error = rusqlite::Error;

    fn size(&self) -> rusqlite::Result<CorpusSize> {
        // What is part of a goal has been counted with it.
        let documents = || self.documents().filter(|(.., it)| it.part_of.is_none());
        Ok(CorpusSize {
            documents: documents().count() as u64,
            total_length: documents().map(|(_, row, _)| u64::from(row.length)).sum(),
        })
    }

    fn postings(&self, term: &str) -> rusqlite::Result<Vec<Posting<Id>>> {
        let mut postings = Vec::new();
        for (nth, catalogue) in self.catalogues.iter().enumerate() {
            let documents = &catalogue.documents;
            catalogue.index.postings(term, |document, count| {
                if let Ok(place) = documents.binary_search_by_key(&document, |(row, _)| row.id) {
                    let (_, row, subject) = self.get((nth, place));
                    postings.push(Posting {
                        id: (nth, place),
                        count,
                        length: row.length,
                        prior: subject.prior,
                    });
                }
            })?;
        }
        Ok(postings)
    }

    fn embeddings(&self, mut visit: impl FnMut(Id, Prior, &[u8])) -> rusqlite::Result<()> {
        for (nth, catalogue) in self.catalogues.iter().enumerate() {
            let hashes = catalogue.documents.iter().map(|(row, _)| row.hash);
            let mut by_hash: Vec<(i64, usize)> = hashes.zip(0..).collect();
            by_hash.sort_unstable();
            catalogue.index.vectors(&self.model, |hash, embedding| {
                let from = by_hash.partition_point(|&(other, _)| other < hash);
                for &(_, place) in by_hash[from..].iter().take_while(|same| same.0 == hash) {
                    visit((nth, place), self.subject((nth, place)).prior, embedding);
                }
            })?;
        }
        Ok(())
    }

    fn cosines(
        &self,
        query: &Query,
        mut visit: impl FnMut(Id, Prior, f32),
    ) -> rusqlite::Result<()> {
        let Some(cosines) = &self.cosines else {
            return self.embeddings(|id, prior, embedding| {
                if let Some(cosine) = query.cosine(embedding) {
                    visit(id, prior, cosine);
                }
            });
        };
        for (id, row, subject) in self.documents() {
            if let Some(&cosine) = cosines.get(&row.hash) {
                visit(id, subject.prior, cosine);
            }
        }
        Ok(())
    }
}
