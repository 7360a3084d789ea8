//! The documents that one search is among: those of one project's index, or of several.

use crumbtrail_embed::{Corpus, CorpusSize, Posting, Prior, Query};
use hashbrown::HashMap;

use crate::catalogue::Catalogue;
use crate::index::{RecallIndex, Row};
use crate::sources::Subject;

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
    /// For each catalogue's subjects, whether [`Library::among`] has left them out.
    hidden: Vec<Vec<bool>>,
}

impl Library {
    pub fn of(catalogues: Vec<Catalogue>) -> Self {
        Self {
            catalogues,
            model: String::new(),
            cosines: None,
            hidden: Vec::new(),
        }
    }

    pub fn documents(&self) -> impl Iterator<Item = (Id, Row, &Subject)> {
        let catalogues = self.catalogues.iter().enumerate();
        catalogues.flat_map(move |(nth, catalogue)| {
            let documents = catalogue.documents.iter().enumerate();
            documents
                .filter(move |(_, (_, subject))| !self.is_hidden(nth, *subject))
                .map(move |(place, &(row, subject))| {
                    ((nth, place), row, &catalogue.subjects[subject])
                })
        })
    }

    fn is_hidden(&self, catalogue: usize, subject: usize) -> bool {
        (self.hidden.get(catalogue)).is_some_and(|hidden| hidden[subject])
    }

    pub fn is_empty(&self) -> bool {
        self.catalogues.iter().all(|c| c.documents.is_empty())
    }

    pub fn get(&self, (catalogue, document): Id) -> (&RecallIndex, Row, &Subject) {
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
        let hidden_in = |it: &Catalogue| it.subjects.iter().map(|it| !keep(it)).collect();
        self.hidden = self.catalogues.iter().map(hidden_in).collect();
        let found = search(self);
        self.hidden.clear();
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
        let mut size = CorpusSize::default();
        let documents = self.documents().filter(|(.., it)| it.part_of.is_none());
        documents.for_each(|(_, row, _)| {
            size.documents += 1;
            size.total_length += u64::from(row.length);
        });
        Ok(size)
    }

    fn postings(&self, term: &str) -> rusqlite::Result<Vec<Posting<Id>>> {
        let mut postings = Vec::new();
        for (nth, catalogue) in self.catalogues.iter().enumerate() {
            let documents = &catalogue.documents;
            catalogue.index.postings(term, |document, count| {
                if let Ok(place) = documents.binary_search_by_key(&document, |(row, _)| row.id)
                    && !self.is_hidden(nth, documents[place].1)
                {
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
            let documents = catalogue.documents.iter().enumerate();
            let own = documents.filter(|(_, (row, subject))| {
                row.is_to_be_embedded() && !self.is_hidden(nth, *subject)
            });
            let mut by_hash: Vec<_> = own.map(|(place, (row, _))| (row.hash, place)).collect();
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
        let embedded = self
            .documents()
            .filter(|(_, row, _)| row.is_to_be_embedded());
        embedded.for_each(|(id, row, subject)| {
            if let Some(&cosine) = cosines.get(&row.hash) {
                visit(id, subject.prior, cosine);
            }
        });
        Ok(())
    }
}
