//! What commits have done to the shared records.

use std::collections::HashMap;

use crumbtrail_model::Kind;

use super::answer::GitError;
use super::query::Git;
use crate::files;
use crate::shelf::{Place, SHELF, Shelf};

#[derive(Clone, Debug)]
pub struct RecordChange {
    /// Abbreviated.
    pub commit: String,
    pub place: Place,
    /// The id of the new content; `None` if the commit removed the record.
    pub blob: Option<String>,
}

/// Each record's changes, oldest first. What went with the whole shelf, or before it, does not count.
#[derive(Default)]
pub struct ShelfHistory(HashMap<(Kind, String), Vec<RecordChange>>);

impl ShelfHistory {
    pub fn of(&self, kind: Kind, id: &str) -> &[RecordChange] {
        self.0
            .get(&(kind, id.to_owned()))
            .map_or(&[], Vec::as_slice)
    }

    pub fn removal_of(&self, kind: Kind, id: &str) -> Option<&RecordChange> {
        self.of(kind, id).last().filter(|last| last.blob.is_none())
    }

    /// The records whose last change is a removal, each with the change before that.
    pub fn removed(&self) -> impl Iterator<Item = &RecordChange> {
        let removed = self
            .0
            .values()
            .filter(|all| all.last().is_some_and(|last| last.blob.is_none()));
        removed.filter_map(|all| all.iter().rfind(|change| change.blob.is_some()))
    }

    fn add(&mut self, change: RecordChange) {
        let all = self
            .0
            .entry((change.place.kind, change.place.id().to_owned()))
            .or_default();
        match all.last_mut() {
            // A move to the archive removes one file and adds another.
            Some(last) if last.commit == change.commit && change.blob.is_some() => *last = change,
            Some(last) if last.commit == change.commit => {}
            _ => all.push(change),
        }
    }
}

impl Git<'_> {
    /// What led to HEAD.
    pub fn shelf_history(self) -> Result<ShelfHistory, GitError> {
        self.history_in(&["HEAD"])
    }

    /// What only other branches and the stash have.
    pub fn shelf_history_elsewhere(self) -> Result<ShelfHistory, GitError> {
        self.history_in(&["--all", "--not", "HEAD"])
    }

    fn history_in(self, revisions: &[&str]) -> Result<ShelfHistory, GitError> {
        let options = "log --ignore-missing --topo-order --reverse --full-history --root -c --raw --no-abbrev \
                       --no-renames --no-follow --relative --format=/%H -z";
        let options = options.split(' ').chain(revisions.iter().copied());
        let log = self.try_run(&options.chain(["--", SHELF]).collect::<Vec<_>>())?;
        let mut fields = log.split('\0').map(|field| field.trim_start_matches('\n'));
        let (mut history, mut commit, mut shelf_removed_in) = (ShelfHistory::default(), "", "");
        while let Some(field) = fields.next() {
            if let Some(hash) = field.strip_prefix('/') {
                commit = hash.get(..10).unwrap_or(hash);
            }
            // As in `:100644 100644 OLD NEW M`, with more modes and old ids for a merge.
            let Some(blob) = field.strip_prefix(':').and_then(|it| it.rsplit(' ').nth(1)) else {
                continue;
            };
            let blob = blob.contains(|c| c != '0').then(|| blob.to_owned());
            let path = fields
                .next()
                .and_then(|path| path.split_once('/'))
                .unwrap_or_default()
                .1;
            if path == files::CONFIG && blob.is_none() {
                (history, shelf_removed_in) = (ShelfHistory::default(), commit);
            } else if let Some(place) =
                Place::parse(Shelf::Shared, path).filter(|_| commit != shelf_removed_in)
            {
                let commit = commit.to_owned();
                history.add(RecordChange {
                    commit,
                    place,
                    blob,
                });
            }
        }
        Ok(history)
    }

    /// The contents that these changes led to, by the ids of their blobs.
    pub fn contents<'c>(
        self,
        changes: impl Iterator<Item = &'c RecordChange>,
    ) -> Result<HashMap<String, Vec<u8>>, GitError> {
        self.blobs(changes.filter_map(|it| it.blob.as_deref()))
    }

    /// By their ids. Those that the repository lacks are left out.
    pub fn blobs<'i>(
        self,
        ids: impl Iterator<Item = &'i str>,
    ) -> Result<HashMap<String, Vec<u8>>, GitError> {
        let ids: String = ids.flat_map(|id| [id, "\n"]).collect();
        let mut contents = HashMap::new();
        if ids.is_empty() {
            return Ok(contents);
        }
        let output = self.ask(&["cat-file", "--batch"], ids.as_bytes())?.wait()?;
        let mut rest = &output[..];
        // Each is a line `ID blob SIZE` and the content, or a line `ID missing`.
        while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
            let head = String::from_utf8_lossy(&rest[..end]);
            rest = &rest[end + 1..];
            if let Some((id, size)) = head.split_once(" blob ")
                && let Some((content, after)) = size
                    .parse()
                    .ok()
                    .and_then(|size| rest.split_at_checked(size))
            {
                contents.insert(id.to_owned(), content.to_vec());
                rest = after;
            }
        }
        Ok(contents)
    }
}
