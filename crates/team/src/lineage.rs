//! Works out what a record went through in this clone, from git and the journal.

use std::collections::{HashMap, HashSet};

use crumbtrail_core::git::{GitError, ShelfHistory};
use crumbtrail_core::{Error, Record, Result, Shelf, Store};
use crumbtrail_model::team::{Key, Lineage, MAX_WORDINGS, REMOVED};
use crumbtrail_model::{Doc, Kind};

use crate::memories::{Outbound, words_of};

pub struct Ancestry<'s> {
    store: &'s Store<'s>,
    history: &'s ShelfHistory,
    elsewhere: ShelfHistory,
    /// By the id of the blob.
    contents: HashMap<String, Vec<u8>>,
}

/// One of the journal's versions.
struct Seen {
    wording: Key,
    /// A checkout, pull or reset brought it.
    is_from_git: bool,
}

impl<'s> Ancestry<'s> {
    /// It can answer for the `records` with these kinds and ids.
    pub fn load(
        store: &'s Store,
        history: &'s ShelfHistory,
        records: &[(Kind, &str)],
    ) -> Result<Self> {
        let (mut elsewhere, mut contents) = Default::default();
        if let Some(git) = store.project.git().filter(|_| !records.is_empty()) {
            let refused = |error: GitError| Error::Refused(error.to_string());
            let far: ShelfHistory = git.shelf_history_elsewhere().map_err(refused)?;
            let changes = records
                .iter()
                .flat_map(|&(kind, id)| [history, &far].map(|it| latest(it.of(kind, id))));
            contents = git.contents(changes.flatten()).map_err(refused)?;
            elsewhere = far;
        }
        Ok(Self {
            store,
            history,
            elsewhere,
            contents,
        })
    }

    /// `removed` are the goal's checkpoints that are gone.
    pub fn lineage(&self, outbound: &Outbound, removed: &[&Record]) -> Result<Lineage> {
        let memory = &outbound.memory;
        let mut lineage = Lineage {
            text: self.wordings(memory.kind, &memory.record_id, memory.details.wording())?,
            ..Lineage::default()
        };
        for saved in &outbound.checkpoints {
            let now = wording(Kind::Checkpoint, self.store.bytes(&saved.place)?.as_deref());
            lineage
                .checkpoint
                .extend(self.wordings(Kind::Checkpoint, saved.id(), now)?);
        }
        for saved in removed {
            lineage.removed_checkpoints.extend(self.wordings(
                Kind::Checkpoint,
                saved.id(),
                REMOVED,
            )?);
        }
        lineage.checkpoint = latest(&lineage.checkpoint).to_vec();
        lineage.removed_checkpoints = latest(&lineage.removed_checkpoints).to_vec();
        Ok(lineage)
    }

    /// The commits that led to HEAD, with what was written between them, and then `now`.
    pub fn wordings(&self, kind: Kind, id: &str, now: Key) -> Result<Vec<Key>> {
        let committed = self.committed(self.history, kind, id);
        let mut far: HashSet<_> = self
            .committed(&self.elsewhere, kind, id)
            .into_iter()
            .collect();
        far.retain(|wording| !committed.contains(wording));
        let seen = self.seen(kind, id, &committed)?;
        // Edits that ended up on another branch, or in the stash, were not taken back by leaving it.
        let stretches = seen.chunk_by(|_, next| !next.is_from_git);
        let stretches =
            stretches.filter(|it| it.last().is_none_or(|last| !far.contains(&last.wording)));
        let (mut all, mut rest) = (Vec::new(), &committed[..]);
        for seen in stretches.flatten() {
            match rest.iter().position(|&it| it == seen.wording) {
                Some(at) => {
                    all.extend(&rest[..=at]);
                    rest = &rest[at + 1..];
                }
                None if seen.is_from_git => {}
                None => all.push(seen.wording),
            }
        }
        all.extend(rest.iter().chain([&now]));
        all.dedup();
        Ok(latest(&all).to_vec())
    }

    fn committed(&self, history: &ShelfHistory, kind: Kind, id: &str) -> Vec<Key> {
        let wordings =
            latest(history.of(kind, id))
                .iter()
                .filter_map(|change| match &change.blob {
                    Some(blob) => Some(wording(kind, Some(self.contents.get(blob)?))),
                    None => Some(REMOVED),
                });
        wordings.collect()
    }

    /// In this worktree and on the private shelf, oldest first.
    fn seen(&self, kind: Kind, id: &str, committed: &[Key]) -> Result<Vec<Seen>> {
        // A move between shelves, or to the archive, removes one file and writes another.
        let condition = "id = ?1 AND shelf IN ('private', ?2) AND (content NOT NULL OR NOT EXISTS (
            SELECT 1 FROM versions AS other
            WHERE other.operation = versions.operation AND other.id = ?1 AND other.content NOT NULL))";
        let here = self.store.project.shelf(Shelf::Shared).key;
        let versions = self
            .store
            .journal
            .versions(condition, [id, &here], MAX_WORDINGS)?;
        let versions = versions
            .iter()
            .rev()
            .filter(|version| version.place.kind == kind);
        let seen = versions.map(|version| {
            let wording = wording(kind, version.content.as_deref());
            let is_from_git = version.operation.is_none() && committed.contains(&wording);
            Seen {
                wording,
                is_from_git,
            }
        });
        Ok(seen.collect())
    }
}

fn wording(kind: Kind, content: Option<&[u8]>) -> Key {
    match content.map(Doc::from_bytes) {
        None => REMOVED,
        Some(doc) if kind == Kind::Checkpoint => Key::of(&doc.text()),
        Some(doc) => words_of(kind, &doc).wording(),
    }
}

fn latest<T>(list: &[T]) -> &[T] {
    &list[list.len().saturating_sub(MAX_WORDINGS)..]
}
