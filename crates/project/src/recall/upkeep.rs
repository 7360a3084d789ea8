//! Rebuilding the index, and ridding it of what was forgotten.

use std::time::Instant;

use crumbtrail_recall::Progress;
use serde::Serialize;

use super::Models;
use super::backlog::Backlog;
use super::index::{self, Index};
use super::library::Library;
use super::sources::Scope;
use crate::store::{Store, despite_ruin};
use crate::{Error, Project, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Reindexed {
    pub documents: usize,
    /// How many had no vectors before.
    pub embedded: usize,
    /// `None` if there is no embedder.
    pub model: Option<String>,
}

impl Project {
    /// Reads everything into the index anew, and embeds whatever has no vectors yet.
    pub fn reindex(&self, mut progress: impl FnMut(Progress)) -> Result<Reindexed> {
        let embedder = Models::of(&self.env).embedder()?;
        despite_ruin(|| {
            let library = self.rebuilt_library()?;
            let mut embedded = 0;
            if let Some(embedder) = &embedder {
                let mut backlog = Backlog::new(&library, embedder.as_ref(), None)?.in_large_steps();
                embedded = backlog.len();
                backlog.work(|left| {
                    let (done, total) = ((embedded - left) as u64, embedded as u64);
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

    fn rebuilt_library(&self) -> Result<Library> {
        let store = Store::open(self, self.data.exists())?;
        if self.data.exists() && !store.journal.writable {
            return Err(Error::DataReadOnly(self.env.data.clone()));
        }
        Index::open(&self.data, store.journal.writable)?.clear()?;
        let away = store.work_elsewhere();
        let catalogue = store.catalogue(&away, Scope::Everything, None)?;
        catalogue.index.sweep(&catalogue.stale, self.now())?;
        Ok(Library::of(vec![catalogue]))
    }
}

impl Store<'_> {
    /// Leaves nothing in the index of what has just been forgotten. Other vectors are kept if
    /// that can be done, since they may have taken minutes to make.
    pub(crate) fn purge_recall(&self, everything: bool) -> Result {
        let (data, now) = (&self.project.data, self.project.now());
        let path = data.join(index::FILE);
        let purged = || {
            // Nothing is added, least of all another worktree's copy of what was forgotten.
            let catalogue = self
                .catalogue(&[], Scope::Everything, Some(Instant::now()))
                .ok()?;
            catalogue.index.sweep(&catalogue.stale, now).ok()?;
            catalogue.index.compact().ok()?;
            catalogue.index.is_lasting().then_some(())
        };
        if everything || !path.exists() || purged().is_none() {
            Index::remove(data).map_err(Error::io("remove", &path))?;
        }
        Ok(())
    }
}
