//! The index: a cache of each file's summary. Any trouble with it is answered by doing without.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crumbtrail_model::record::{Kind, Summary};
use rusqlite::{Connection, params};

use super::db::{self, Opened};
use crate::disk;

pub const FILE: &str = "index.db";

const MIGRATIONS: &[&str] = &["
    CREATE TABLE records (
        shelf TEXT NOT NULL,
        kind TEXT NOT NULL,
        path TEXT NOT NULL,
        stamp TEXT NOT NULL,
        hash TEXT NOT NULL,
        summary TEXT NOT NULL,
        PRIMARY KEY (shelf, kind, path)
    ) WITHOUT ROWID;
"];

#[derive(Clone, Debug, PartialEq)]
pub struct Cached {
    /// Empty while the file is so new that another change might not alter its stamp.
    pub stamp: String,
    pub hash: String,
    pub summary: Summary,
}

#[derive(Default)]
pub struct Index {
    db: Option<Connection>,
    /// Set if this process may change the file.
    path: Option<PathBuf>,
}

impl Index {
    pub fn open(data: &Path, writable: bool) -> Self {
        let path = data.join(FILE);
        let opened = db::open(&path, MIGRATIONS, writable).or_else(|error| match writable {
            true => disk::remove_if_present(&path)
                .map_err(|_| error)
                .and_then(|()| db::open(&path, MIGRATIONS, true)),
            false => Err(error),
        });
        let Ok(Opened::Ready(db)) = opened else {
            return Self::default();
        };
        if writable {
            let _ = db.pragma_update(None, "synchronous", "OFF");
        }
        Self {
            db: Some(db),
            path: writable.then_some(path),
        }
    }

    /// Runs `work`. If the file turns out to be unusable, it is emptied for the next process.
    fn attempt<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Option<T> {
        let result = work(self.db.as_ref()?);
        if let (Err(_), Some(path)) = (&result, &self.path) {
            let _ = std::fs::write(path, []);
        }
        result.ok()
    }

    /// By path.
    pub fn cached(&self, shelf: &str, kind: Kind) -> HashMap<String, Cached> {
        let rows = self.attempt(|db| {
            let sql = "SELECT path, stamp, hash, summary FROM records WHERE shelf = ? AND kind = ?";
            let mut query = db.prepare_cached(sql)?;
            let rows = query.query_map([shelf, kind.folder()], |row| {
                let (path, stamp, hash) = (row.get(0)?, row.get(1)?, row.get(2)?);
                let summary = serde_json::from_str(row.get_ref(3)?.as_str()?).ok();
                Ok(summary.map(|summary| {
                    (
                        path,
                        Cached {
                            stamp,
                            hash,
                            summary,
                        },
                    )
                }))
            })?;
            rows.filter_map(Result::transpose).collect()
        });
        rows.unwrap_or_default()
    }

    /// Stores each entry, or removes it if it is `None`.
    pub fn update(&self, shelf: &str, kind: Kind, entries: &[(String, Option<Cached>)]) {
        if entries.is_empty() || self.path.is_none() {
            return;
        }
        self.attempt(|db| {
            let transaction = db.unchecked_transaction()?;
            let mut put = db.prepare_cached("REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?)")?;
            let sql = "DELETE FROM records WHERE shelf = ? AND kind = ? AND path = ?";
            let mut remove = db.prepare_cached(sql)?;
            for (path, entry) in entries {
                let Some(Cached {
                    stamp,
                    hash,
                    summary,
                }) = entry
                else {
                    remove.execute([shelf, kind.folder(), path])?;
                    continue;
                };
                let summary = serde_json::to_string(summary).unwrap_or_default();
                put.execute(params![shelf, kind.folder(), path, stamp, hash, summary])?;
            }
            transaction.commit()
        });
    }
}
