//! Rebuilding the index, and ridding it of what was forgotten.

use std::time::{Duration, Instant};

use crumbtrail_core::{Error, Project, Result, files};
use crumbtrail_core::{Store, retry_if_corrupt};
use crumbtrail_embed::Progress;
use serde::Serialize;

use crate::backlog::Backlog;
use crate::catalogue::{build_catalogue, open_catalogue};
use crate::index::RecallIndex;
use crate::library::Library;
use crate::models::Models;
use crate::sources::{Scope, work_elsewhere};

#[derive(Clone, Debug, Serialize)]
pub struct Reindexed {
    pub documents: usize,
    /// How many had no vectors before.
    pub embedded: usize,
    /// `None` if there is no embedder.
    pub model: Option<String>,
}

/// Reads everything into the index anew, and embeds whatever has no vectors yet.
pub fn reindex(project: &Project, mut progress: impl FnMut(Progress)) -> Result<Reindexed> {
    let embedder = Models::of(&project.env).embedder()?;
    retry_if_corrupt(|| {
        let library = rebuilt_library(project)?;
        let mut embedded = 0;
        if let Some(embedder) = &embedder {
            let mut backlog = Backlog::new(&library, embedder.as_ref(), None)?.in_large_steps();
            embedded = backlog.len();
            backlog.work(|left| {
                let (done, total) = ((embedded - left.len()) as u64, embedded as u64);
                progress(Progress { done, total });
                true
            })?;
        }
        Ok(Reindexed {
            documents: library.catalogues.iter().map(|c| c.documents.len()).sum(),
            embedded,
            model: embedder
                .as_ref()
                .map(|embedder| embedder.model().to_owned()),
        })
    })
}

/// Indexes the words of all that is new. Hooks get the project's lock in between.
pub fn index_words(project: &Project, mut progress: impl FnMut(Progress)) -> Result {
    let mut slice = Duration::from_secs(1);
    loop {
        let catalogue = open_catalogue(project, Scope::Everything, Some(Instant::now() + slice))?;
        let total = catalogue.subjects.len() as u64;
        progress(Progress {
            done: total - catalogue.unread as u64,
            total,
        });
        if catalogue.unread == 0 || !catalogue.index.is_lasting() {
            return Ok(());
        }
        // Listing a huge shelf can take a whole slice.
        slice += Duration::from_millis(50);
    }
}

fn rebuilt_library(project: &Project) -> Result<Library> {
    let store = Store::open_even_if_off(project, project.data.exists())?;
    if project.data.exists() && !store.journal.writable {
        return Err(Error::DataReadOnly(project.env.data.clone()));
    }
    RecallIndex::open(&project.data, store.journal.writable)?.clear()?;
    let away = work_elsewhere(&store);
    let catalogue = build_catalogue(&store, &away, Scope::Everything, None)?;
    catalogue.index.clean_up(&catalogue.stale, project.now())?;
    Ok(Library::of(vec![catalogue]))
}

/// Leaves nothing in the index of what has just been forgotten. Other vectors are kept if
/// that can be done, since they may have taken minutes to make.
pub fn purge_recall(store: &Store, everything: bool) -> Result {
    let (data, now) = (&store.project.data, store.project.now());
    let path = data.join(files::RECALL_INDEX);
    let purged = || {
        // Nothing is added, least of all another worktree's copy of what was forgotten.
        let catalogue =
            build_catalogue(store, &[], Scope::Everything, Some(Instant::now())).ok()?;
        catalogue.index.clean_up(&catalogue.stale, now).ok()?;
        catalogue.index.compact().ok()?;
        catalogue.index.is_lasting().then_some(())
    };
    if everything || !path.exists() || purged().is_none() {
        RecallIndex::remove(data).map_err(Error::io("remove", &path))?;
    }
    Ok(())
}

/// The next search would empty it too, but there may never be one.
pub fn remove_outdated_index(project: &Project) -> Result {
    if RecallIndex::peek(&project.data).is_some() {
        return Ok(());
    }
    let path = project.data.join(files::RECALL_INDEX);
    RecallIndex::remove(&project.data).map_err(Error::io("remove", &path))
}
