//! The index: a cache of each file's summary, and of where each note's code is. Any trouble with it
//! is answered by doing without.

use std::path::{Path, PathBuf};

use crumbtrail_model::Kind;
use crumbtrail_model::summary::Summary;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::db::Cache;
use super::records::Record;
use crate::shelf::{Place, ShelfFolder};
use crate::stamp::Stamp;
use crate::{disk, files};

/// Blobs are stored without the names of their fields, so a change to one needs a new version too.
/// So do new rules for masking.
pub const INDEX_VERSION: u32 = 3 + crumbtrail_model::mask::RULES_VERSION;

const CACHE: Cache = Cache {
    version: INDEX_VERSION,
    schema: "
    CREATE TABLE files (
        shelf TEXT NOT NULL,
        kind TEXT NOT NULL,
        path TEXT NOT NULL,
        cached BLOB NOT NULL,
        PRIMARY KEY (shelf, kind, path)
    ) WITHOUT ROWID;
    CREATE TABLE branches (                -- the branch that the journal has a kind's files on
        shelf TEXT NOT NULL,
        kind TEXT NOT NULL,
        branch TEXT,
        PRIMARY KEY (shelf, kind)
    ) WITHOUT ROWID;
    CREATE TABLE notes (                 -- for each worktree, since each has its own code
        worktree TEXT NOT NULL,
        shared INTEGER NOT NULL,
        kind TEXT NOT NULL,
        path TEXT NOT NULL,
        written_key TEXT,
        found_key TEXT,
        stamp BLOB NOT NULL,
        entry BLOB NOT NULL,
        PRIMARY KEY (worktree, shared, kind, path)
    ) WITHOUT ROWID;
    CREATE INDEX notes_written ON notes (written_key, worktree);
    CREATE INDEX notes_found ON notes (worktree, found_key) WHERE found_key IS NOT NULL;
    CREATE TABLE note_folders (
        worktree TEXT NOT NULL,
        shared INTEGER NOT NULL,
        kind TEXT NOT NULL,
        stamp BLOB NOT NULL,
        PRIMARY KEY (worktree, shared, kind)
    ) WITHOUT ROWID;",
};

/// The default stands for a file that has yet to be read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cached {
    /// `None` while the file is so new that another change might not alter its stamp.
    pub stamp: Option<Stamp>,
    pub hash: String,
    pub summary: Summary,
}

impl Cached {
    pub fn record(self, place: Place, stamp: Stamp) -> Record {
        Record {
            place,
            hash: self.hash,
            size: stamp.size,
            stamp: self.stamp,
            modified: stamp.modified(),
            summary: self.summary,
        }
    }
}

#[derive(Default)]
pub struct Index {
    db: Option<Connection>,
    /// Set if this process may change the file.
    path: Option<PathBuf>,
}

impl Index {
    pub fn open(data: &Path, writable: bool) -> Self {
        let path = data.join(files::INDEX);
        let opened = CACHE.open(&path, writable).or_else(|error| {
            if writable {
                disk::discard(&path)
                    .map_err(|_| error)
                    .and_then(|()| CACHE.open(&path, true))
            } else {
                Err(error)
            }
        });
        let Ok(Some(db)) = opened else {
            return Self::default();
        };
        // No page is read twice, and a large cache would only cost fresh memory.
        let _ = db.execute_batch("PRAGMA cache_size = 32");
        Self {
            db: Some(db),
            path: writable.then_some(path),
        }
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        let path = self.db.as_ref().and_then(Connection::path);
        path.and_then(|path| std::fs::metadata(path).ok())
            .map_or(0, |file| file.len())
    }

    /// Runs `work`. If the file turns out to be corrupt, it is emptied for the next process.
    pub fn attempt<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Option<T> {
        let error = match work(self.db.as_ref()?) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        log::warn!("doing without the index: {error}");
        let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if let (false, Some(path)) = (is_busy, &self.path) {
            let _ = std::fs::write(path, []);
        }
        None
    }

    /// Visits the files of a kind in the order of their paths.
    pub fn each(&self, shelf: &ShelfFolder, kind: Kind, mut visit: impl FnMut(Place, Cached)) {
        self.attempt(|db| {
            let sql = "SELECT path, cached FROM files WHERE shelf = ? AND kind = ? ORDER BY path";
            let mut query = db.prepare_cached(sql)?;
            let mut rows = query.query([&shelf.key, kind.folder()])?;
            while let Some(row) = rows.next()? {
                if let Some(place) = Place::parse(shelf.shelf, row.get_ref(0)?.as_str()?) {
                    let cached = postcard::from_bytes(row.get_ref(1)?.as_blob()?);
                    visit(place, cached.unwrap_or_default());
                }
            }
            Ok(())
        });
    }

    /// Stores each entry, or removes it if it is `None`.
    pub fn update(&self, shelf: &ShelfFolder, entries: &[(Place, Option<Cached>)]) {
        if entries.is_empty() || self.path.is_none() {
            return;
        }
        self.attempt(|db| {
            let transaction = db.unchecked_transaction()?;
            for (place, entry) in entries {
                let (kind, path) = (place.kind.folder(), place.path());
                match entry {
                    Some(cached) => {
                        let cached = postcard::to_stdvec(cached).unwrap_or_default();
                        let mut put =
                            db.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?)")?;
                        put.execute(params![shelf.key, kind, path, cached])?
                    }
                    None => {
                        let sql = "DELETE FROM files WHERE shelf = ? AND kind = ? AND path = ?";
                        db.prepare_cached(sql)?.execute([&shelf.key, kind, &path])?
                    }
                };
            }
            transaction.commit()
        });
    }

    /// Whether the last refresh of a kind was on the branch that is checked out now.
    pub fn is_on_branch(&self, shelf: &ShelfFolder, kind: Kind) -> bool {
        let sql = "SELECT branch IS ? FROM branches WHERE shelf = ? AND kind = ?";
        let values = params![shelf.branch, shelf.key, kind.folder()];
        let same = self.attempt(|db| {
            db.prepare_cached(sql)?
                .query_row(values, |row| row.get(0))
                .optional()
        });
        same == Some(Some(true))
    }

    pub fn set_branch(&self, shelf: &ShelfFolder, kind: Kind) {
        if self.path.is_some() {
            let values = params![shelf.key, kind.folder(), shelf.branch];
            self.attempt(|db| db.execute("REPLACE INTO branches VALUES (?, ?, ?)", values));
        }
    }
}

#[test]
fn what_is_cached_keeps_its_shape_until_the_next_version() {
    let text = "---\npath: a.py#total\nttl: 1d\ncreated: 2026-01-01T00:00:00Z\n---\nA\n";
    let doc = crumbtrail_model::doc::Doc::from_bytes(text.as_bytes());
    let cached = Cached {
        summary: Summary {
            problems: vec![crumbtrail_model::doc::Problem::at(0, "bad")],
            ..Summary::of(Kind::Note, "a", &doc)
        },
        ..Cached::default()
    };
    let stored = postcard::to_stdvec(&cached).unwrap();
    assert_eq!(postcard::from_bytes(&stored), Ok(cached));
    insta::assert_snapshot!(format!("{}: {}", INDEX_VERSION, stored.escape_ascii()), @r"5: \x00\x00\x01A\x01A\x00\x00\x00\x01\x142026-01-01T00:00:00Z\x00\x00\x1084fc78e9192f3690\x01\x04a.py\x00\x00\x01\x05total\x00\x01\x142026-01-02T00:00:00Z\x00\x00\x01\x01\x03bad\x00\x00\x00");
}
