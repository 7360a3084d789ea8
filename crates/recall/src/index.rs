//! `recall.db`: the words and vectors of documents. It can be deleted at any moment.
//!
//! Documents are filed under their source's stamp and vectors under a hash of their text, so
//! nothing is ever updated, and worktrees with different shelves share one file. What no source
//! has a stamp for is never searched, and is removed in bulk now and then.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crumbtrail_core::{Cache, db};
use crumbtrail_core::{disk, files};
use crumbtrail_embed::{Embedding, INDEX_VERSION, Terms};
use crumbtrail_model::text;
use hashbrown::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};
use rusqlite::backup::Backup;
use rusqlite::{Connection, OptionalExtension, Result, params};

use crate::documents::{DOCUMENTS_VERSION, Document, Shown};

/// Raise it with any change to the tables.
const SCHEMA_VERSION: u32 = 5;

const CACHE: Cache = Cache {
    // Texts, terms and vectors that were masked or made in another way are of no use either.
    version: SCHEMA_VERSION * 1_000_000
        + INDEX_VERSION * 1000
        + DOCUMENTS_VERSION
        + crumbtrail_model::mask::RULES_VERSION,
    schema: "
    CREATE TABLE state (cleaned INTEGER NOT NULL, next_document INTEGER NOT NULL);
    INSERT INTO state VALUES (0, 1);
    -- A source's documents have consecutive ids. `rows` holds the length and hash of each.
    CREATE TABLE sources (first INTEGER PRIMARY KEY, stamp TEXT NOT NULL, rows BLOB NOT NULL);
    -- Apart from the above, which every search reads whole.
    CREATE TABLE texts (
        document INTEGER PRIMARY KEY,
        hash INTEGER NOT NULL,
        text TEXT NOT NULL,
        shown TEXT NOT NULL
    );
    -- `counts` holds, for each of a source's documents with the term, its place and how often.
    CREATE TABLE postings (
        term TEXT NOT NULL,
        first INTEGER NOT NULL,
        counts BLOB NOT NULL,
        PRIMARY KEY (term, first)
    ) WITHOUT ROWID;
    CREATE TABLE vectors (
        model TEXT NOT NULL,
        hash INTEGER NOT NULL,
        embedding BLOB NOT NULL,
        UNIQUE (model, hash)
    );
",
};

/// Stale documents go after this long, or once there are this many and they are a fifth of all.
const CLEAN_UP_EVERY: SignedDuration = SignedDuration::from_hours(24);
const MAX_STALE: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub id: i64,
    pub length: u32,
    /// Of its text; 0 if it is found by its words alone.
    pub hash: i64,
}

impl Row {
    pub fn is_to_be_embedded(self) -> bool {
        self.hash != 0
    }
}

pub struct RecallIndex {
    db: Connection,
    /// `None` unless this process may change the file.
    path: Option<PathBuf>,
}

impl RecallIndex {
    /// Where the file cannot be written, a copy in memory is brought up to date in its place.
    pub fn open(data: &Path, writable: bool) -> Result<Self> {
        let path = data.join(files::RECALL_INDEX);
        let open = || CACHE.open(&path, true);
        let afresh = |error| {
            if db::is_corrupt(&error) && Self::remove(data).is_ok() {
                open()
            } else {
                Err(error)
            }
        };
        match writable.then(|| open().or_else(afresh)) {
            Some(Ok(Some(db))) => Self::new(db, Some(path)),
            _ => Self::new(Self::copy(&path).or_else(|_| CACHE.in_memory())?, None),
        }
    }

    /// Opens the file only to read it, which needs no lock of the project. `None` if it is not
    /// there, or not of this version.
    pub fn peek(data: &Path) -> Option<Self> {
        Self::new(
            CACHE.open(&data.join(files::RECALL_INDEX), false).ok()??,
            None,
        )
        .ok()
    }

    pub fn remove(data: &Path) -> std::io::Result<()> {
        disk::discard(&data.join(files::RECALL_INDEX))?;
        disk::discard(&data.join(format!("{}-journal", files::RECALL_INDEX)))
    }

    fn copy(path: &Path) -> Result<Connection> {
        let mut copy = CACHE.in_memory()?;
        if let Some(file) = CACHE.open(path, false)? {
            Backup::new(&file, &mut copy)?.step(-1)?;
        }
        Ok(copy)
    }

    fn new(db: Connection, path: Option<PathBuf>) -> Result<Self> {
        configure(&db)?;
        Ok(Self { db, path })
    }

    /// Whether what is stored now will be there for the next process.
    pub fn is_lasting(&self) -> bool {
        self.path.is_some()
    }

    /// Runs `work`. If the file turns out to be corrupt, it is emptied for the next attempt.
    fn attempt<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(&self.db).inspect_err(|error| {
            if let (true, Some(path)) = (db::is_corrupt(error), &self.path) {
                let _ = std::fs::write(path, []);
            }
        })
    }

    /// Runs `work` in one transaction.
    fn change(&self, work: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        self.attempt(|db| {
            // Terms arrive in no order, so a first build touches every page again and again.
            db.pragma_update(None, "cache_size", -32_000)?;
            let transaction = db.unchecked_transaction()?;
            work(db)?;
            transaction.commit()?;
            configure(db)
        })
    }

    fn scan(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        mut visit: impl FnMut(&rusqlite::Row) -> Result<()>,
    ) -> Result<()> {
        self.attempt(|db| {
            let mut query = db.prepare_cached(sql)?;
            let mut rows = query.query(params)?;
            while let Some(row) = rows.next()? {
                visit(row)?;
            }
            Ok(())
        })
    }

    /// Visits every source's stamp, with its documents.
    pub fn rows(&self, mut visit: impl FnMut(&str, &[Row])) -> Result<()> {
        let mut rows = Vec::new();
        self.scan("SELECT first, stamp, rows FROM sources", [], |source| {
            let (first, stored): (i64, _) = (source.get(0)?, source.get_ref(2)?.as_blob()?);
            rows.clear();
            rows.extend(pairs(stored).zip(first..).map(|((length, hash), id)| Row {
                id,
                length,
                hash: i64::from_le_bytes(hash),
            }));
            visit(source.get_ref(1)?.as_str()?, &rows);
            Ok(())
        })
    }

    /// Adds the documents of each stamp, in one transaction, and visits their rows.
    pub fn add<'s>(
        &self,
        sources: impl Iterator<Item = (&'s str, Vec<Document>)>,
        mut visit: impl FnMut(&str, &[Row]),
    ) -> Result<()> {
        self.change(|db| {
            let mut take_ids = db.prepare(
                "UPDATE state SET next_document = next_document + ?1 RETURNING next_document - ?1",
            )?;
            let mut add_source = db.prepare("INSERT INTO sources VALUES (?, ?, ?)")?;
            let mut add_text = db.prepare("INSERT INTO texts VALUES (?, ?, ?, ?)")?;
            let mut add_postings = db.prepare("INSERT INTO postings VALUES (?, ?, ?)")?;
            for (stamp, mut documents) in sources {
                // Even a source with nothing to say is noted, or it would be read again each time.
                documents.resize_with(documents.len().max(1), Document::default);
                let first: i64 = take_ids.query_row([documents.len() as i64], |row| row.get(0))?;
                let (mut rows, mut stored) = (Vec::new(), Vec::new());
                let mut postings = HashMap::<String, Vec<u8>>::new();
                for (document, place) in documents.into_iter().zip(0_u32..) {
                    let Terms { counts, length } = Terms::of(&document.text);
                    let hash = if document.is_words_only {
                        0
                    } else {
                        hash(&document.text)
                    };
                    let (id, shown) = (
                        first + i64::from(place),
                        serde_json::to_string(&document.shown),
                    );
                    add_text.execute(params![
                        id,
                        hash,
                        document.text,
                        shown.unwrap_or_default()
                    ])?;
                    for (term, count) in counts {
                        push_pair(
                            postings.entry(term).or_default(),
                            place,
                            [count.try_into().unwrap_or(u8::MAX)],
                        );
                    }
                    push_pair(&mut stored, length, hash.to_le_bytes());
                    rows.push(Row { id, length, hash });
                }
                add_source.execute(params![first, stamp, stored])?;
                let mut postings = Vec::from_iter(postings);
                postings.sort_unstable();
                for (term, counts) in postings {
                    add_postings.execute(params![term, first, counts])?;
                }
                visit(stamp, &rows);
            }
            Ok(())
        })
    }

    pub fn is_due_for_cleanup(&self, stale: usize, current: usize, now: Timestamp) -> Result<bool> {
        let sql = "SELECT cleaned FROM state";
        let cleaned: i64 = self.attempt(|db| db.query_row(sql, [], |row| row.get(0)))?;
        let is_late = cleaned.abs_diff(now.as_second()) > CLEAN_UP_EVERY.as_secs().unsigned_abs();
        Ok(self.is_lasting() && (stale > MAX_STALE.max(current / 4) || (stale > 0 && is_late)))
    }

    /// Removes these documents, which are those of whole sources, and all that only they needed.
    pub fn clean_up(&self, stale: &[i64], now: Timestamp) -> Result<()> {
        self.change(|db| {
            for sql in [
                "DELETE FROM sources WHERE first = ?",
                "DELETE FROM texts WHERE document = ?",
            ] {
                let mut remove = db.prepare(sql)?;
                stale
                    .iter()
                    .try_for_each(|id| remove.execute([id]).map(drop))?;
            }
            db.execute_batch(
                "DELETE FROM postings WHERE first NOT IN (SELECT first FROM sources);
                 DELETE FROM vectors WHERE hash NOT IN (SELECT hash FROM texts)",
            )?;
            db.execute("UPDATE state SET cleaned = ?", [now.as_second()])?;
            Ok(())
        })
    }

    /// Drops every document. Vectors stay until the next clean-up, for the texts that come back.
    pub fn clear(&self) -> Result<()> {
        let sql = "DELETE FROM sources; DELETE FROM texts; DELETE FROM postings";
        self.change(|db| db.execute_batch(sql))
    }

    /// Rewrites the file, so that nothing that was removed lingers in it.
    pub fn compact(&self) -> Result<()> {
        self.attempt(|db| db.execute_batch("VACUUM"))
    }

    /// Visits each document that has `term`, with how often.
    pub fn postings(&self, term: &str, mut visit: impl FnMut(i64, u32)) -> Result<()> {
        self.scan(
            "SELECT first, counts FROM postings WHERE term = ?",
            [term],
            |row| {
                let first: i64 = row.get(0)?;
                for (place, [count]) in pairs(row.get_ref(1)?.as_blob()?) {
                    visit(first + i64::from(place), count.into());
                }
                Ok(())
            },
        )
    }

    /// Visits each of a model's embeddings, with the hash of its text.
    pub fn vectors(&self, model: &str, mut visit: impl FnMut(i64, &[u8])) -> Result<()> {
        // In the file's order: by way of the index, each row would be a seek.
        let sql = "SELECT hash, embedding FROM vectors NOT INDEXED WHERE model = ?";
        self.scan(sql, [model], |row| {
            visit(row.get(0)?, row.get_ref(1)?.as_blob()?);
            Ok(())
        })
    }

    /// The hashes of the texts that a model has embedded.
    pub fn embedded(&self, model: &str) -> Result<HashSet<i64>> {
        let mut hashes = HashSet::new();
        self.scan("SELECT hash FROM vectors WHERE model = ?", [model], |row| {
            hashes.insert(row.get(0)?);
            Ok(())
        })?;
        Ok(hashes)
    }

    /// Keeps each document's embedding, unless it was forgotten while that was being made.
    pub fn add_vectors<'e>(
        &self,
        model: &str,
        embeddings: impl Iterator<Item = (i64, &'e Embedding)>,
    ) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO vectors SELECT ?, hash, ? FROM texts WHERE document = ?";
        self.change(|db| {
            let mut add = db.prepare_cached(sql)?;
            for (document, embedding) in embeddings {
                add.execute(params![model, embedding.as_bytes(), document])?;
            }
            Ok(())
        })
    }

    /// `None` if another process has removed it.
    pub fn document(&self, id: i64) -> Result<Option<Document>> {
        let sql = "SELECT text, shown FROM texts WHERE document = ?";
        let read = |row: &rusqlite::Row| {
            let shown: Option<Shown> = serde_json::from_str(row.get_ref(1)?.as_str()?).ok();
            let text = row.get(0)?;
            Ok(shown.map(|shown| Document {
                text,
                shown,
                ..Document::default()
            }))
        };
        let found = self.attempt(|db| db.prepare_cached(sql)?.query_row([id], read).optional());
        found.map(Option::flatten)
    }
}

/// A blob is a row of pairs: a number, and `N` more bytes.
fn push_pair<const N: usize>(blob: &mut Vec<u8>, number: u32, rest: [u8; N]) {
    blob.extend(number.to_le_bytes().into_iter().chain(rest));
}

fn pairs<const N: usize>(blob: &[u8]) -> impl Iterator<Item = (u32, [u8; N])> {
    blob.chunks_exact(4 + N).filter_map(|pair| {
        Some((
            u32::from_le_bytes(*pair.first_chunk()?),
            *pair.last_chunk()?,
        ))
    })
}

fn configure(db: &Connection) -> Result<()> {
    db.busy_timeout(Duration::from_secs(1))?;
    // A search reads few pages twice, so a larger cache would only cost fresh memory.
    db.execute_batch("PRAGMA cache_size = 32")
}

fn hash(text: &str) -> i64 {
    let bits = u64::from_str_radix(&text::digest(text), 16);
    bits.unwrap_or_default().cast_signed()
}
