//! Embedding the documents that have only their words so far.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crumbtrail_core::{Project, Result, disk, files};
use crumbtrail_embed::{Embedder, Embedding, Prior, Query, rank};
use crumbtrail_model::Kind;

use crate::catalogue::open_catalogue;
use crate::library::{Id, Library};
use crate::models::Models;
use crate::sources::Scope;

/// The terms in one batch: a third of a second for the local model on one slow core.
const BATCH_TERMS: u32 = 400;
const SMALL_BATCH_TERMS: u32 = 30;
/// A server's time goes into the round trip, not the text.
const SERVER_BATCH_TERMS: u32 = 2000;
const LARGE_BATCH_TERMS: u32 = 3000;
/// How long an idle server holds the project's lock at a time to index words.
const IDLE_SLICE: Duration = Duration::from_millis(100);

/// The documents that lack a model's vectors, those most likely to be looked for first.
pub struct Backlog<'l> {
    library: &'l Library,
    embedder: &'l dyn Embedder,
    waiting: VecDeque<Id>,
    batch_terms: u32,
}

impl<'l> Backlog<'l> {
    /// What shares words with `query` comes first of all.
    pub fn new(
        library: &'l Library,
        embedder: &'l dyn Embedder,
        query: Option<&Query>,
    ) -> Result<Self> {
        let mut waiting = Vec::new();
        for (nth, catalogue) in library.catalogues.iter().enumerate() {
            let mut known = catalogue.index.embedded(embedder.model())?;
            let documents = catalogue.documents.iter().enumerate();
            let new =
                documents.filter(|(_, (row, _))| row.is_to_be_embedded() && known.insert(row.hash));
            waiting.extend(new.map(|(place, _)| (nth, place)));
        }
        waiting.retain(|&id| embedder.is_offline() || !library.subject(id).is_sensitive);
        let likely = if waiting.is_empty() { None } else { query };
        let likely = likely.map(|query| rank(library, query, 4)).transpose()?;
        let likely = likely.unwrap_or_default();
        waiting.sort_by_cached_key(|&id| {
            let subject = library.subject(id);
            let place = likely.iter().position(|hit| hit.id == id);
            let is_aside = (subject.kind.is_none(), subject.prior == Prior::Superseded);
            let is_goal = subject.kind == Some(Kind::Goal);
            (
                place.unwrap_or(usize::MAX),
                is_aside,
                !is_goal,
                Reverse(subject.at),
            )
        });
        Ok(Self {
            library,
            embedder,
            waiting: waiting.into(),
            batch_terms: if embedder.is_offline() {
                BATCH_TERMS
            } else {
                SERVER_BATCH_TERMS
            },
        })
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Whether all that is left is of sessions, which come last.
    pub fn has_only_sessions(&self) -> bool {
        self.waiting
            .iter()
            .all(|&id| self.library.subject(id).kind.is_none())
    }

    /// For a caller with a deadline, which must hold on a busy machine too: batches are tiny, and a
    /// long document is left for someone with time.
    pub fn in_small_steps(mut self) -> Self {
        let library = self.library;
        self.waiting
            .retain(|&id| library.get(id).1.length <= BATCH_TERMS);
        self.batch_terms = SMALL_BATCH_TERMS;
        self
    }

    /// For a caller whom nothing interrupts. A large batch keeps all of the model's threads busy.
    pub fn in_large_steps(mut self) -> Self {
        if self.embedder.is_offline() {
            self.batch_terms = LARGE_BATCH_TERMS;
        }
        self
    }

    /// Embeds one batch, and more for as long as `go_on` says so of what is left.
    pub fn work(&mut self, mut go_on: impl FnMut(&Self) -> bool) -> Result {
        while !self.waiting.is_empty() {
            self.embed_batch()?;
            if !go_on(self) {
                break;
            }
        }
        Ok(())
    }

    fn embed_batch(&mut self) -> Result {
        let (mut batch, mut terms) = (Vec::new(), 0);
        while terms < self.batch_terms
            && let Some(id) = self.waiting.pop_front()
        {
            let (index, row, _) = self.library.get(id);
            batch.extend(index.document(row.id)?.map(|found| (id, found.text)));
            terms += row.length;
        }
        let texts: Vec<&str> = batch.iter().map(|(_, text)| text.as_str()).collect();
        let embeddings = Embedding::of(self.embedder, &texts)?;
        for (nth, catalogue) in self.library.catalogues.iter().enumerate() {
            let made = batch.iter().map(|&(id, _)| id).zip(&embeddings);
            let own = made.filter(|(id, _)| id.0 == nth);
            let own = own.map(|(id, embedding)| (self.library.get(id).1.id, embedding));
            catalogue.index.add_vectors(self.embedder.model(), own)?;
        }
        Ok(())
    }
}

/// Indexes and embeds what is new, in small steps for as long as `is_idle`, and without the
/// project's lock while it embeds. Of several processes, one at a time does so.
pub fn embed_backlog(project: &Project, is_idle: impl Fn() -> bool) -> Result {
    // Without a data folder there is nothing to embed, or nowhere to keep the result.
    let turn =
        (!project.is_off()).then(|| disk::open_or_create(&project.data.join(files::EMBED_LOCK)));
    let Some(_turn) = turn
        .and_then(Result::ok)
        .filter(|file| file.try_lock().is_ok())
    else {
        return Ok(());
    };
    let mut slice = IDLE_SLICE;
    while is_idle() {
        let catalogue = open_catalogue(project, Scope::Everything, Some(Instant::now() + slice))?;
        if !catalogue.index.is_lasting() {
            break;
        }
        if catalogue.unread == 0 {
            let Some(embedder) = Models::of(&project.env).embedder()? else {
                break;
            };
            let library = Library::of(vec![catalogue]);
            return Backlog::new(&library, embedder.as_ref(), None)?.work(|_| is_idle());
        }
        // Listing a huge shelf can take a whole slice, and the work must still get done.
        slice += IDLE_SLICE / 2;
    }
    Ok(())
}
