//! The journal: every version of every record, and the operations that made them.
//!
//! It only remembers. Files are the truth, and nothing here writes one.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_model::record::Body;
use crumbtrail_model::summary::{self, Summary};
use crumbtrail_model::{Doc, Kind, frame, text};
use jiff::Timestamp;
use rusqlite::{Connection, Params, Row, ffi, params};

use super::db::{self, Opened};
use super::records::Record;
use crate::error::{Error, Result};
use crate::shelf::{self, Place, Shelf, ShelfFolder};
use crate::{disk, files};

const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE operations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at INTEGER NOT NULL,
        session TEXT NOT NULL,
        who TEXT NOT NULL,
        worktree TEXT NOT NULL,
        summary TEXT NOT NULL,
        state TEXT NOT NULL              -- 'undoable', 'undone' or 'final'
    );
    CREATE TABLE versions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        operation INTEGER,               -- NULL: found on a shelf, from a hand edit or from git
        before INTEGER,                  -- the version that the operation replaced
        shelf TEXT NOT NULL,
        path TEXT NOT NULL,
        id TEXT NOT NULL,
        goal TEXT,
        branch TEXT,
        at INTEGER NOT NULL,
        hash TEXT NOT NULL,
        content BLOB                     -- masked; NULL: the operation removed the file
    );
    CREATE INDEX versions_by_id ON versions (id);
    CREATE INDEX versions_by_goal ON versions (goal);
    CREATE INDEX versions_by_operation ON versions (operation);
    CREATE TABLE seen (                  -- each file as it last was
        shelf TEXT NOT NULL,
        path TEXT NOT NULL,
        version INTEGER NOT NULL,
        branch TEXT,
        present INTEGER NOT NULL,
        PRIMARY KEY (shelf, path)
    ) WITHOUT ROWID;
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        goal TEXT,
        claim INTEGER NOT NULL,
        active INTEGER NOT NULL,
        notice TEXT,
        covered INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE visits (                -- where each goal has been worked on
        goal TEXT NOT NULL,
        branch TEXT NOT NULL,
        worktree TEXT NOT NULL,
        at INTEGER NOT NULL,
        PRIMARY KEY (goal, branch, worktree)
    ) WITHOUT ROWID;
    CREATE TABLE foreign_texts (digest TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE trusted_rules (digest TEXT PRIMARY KEY) WITHOUT ROWID;
",
    "
    -- 1: the content is compressed against that of the file's next version that has any
    ALTER TABLE versions ADD COLUMN is_delta INTEGER NOT NULL DEFAULT 0;
",
];

/// One remembered state of a record's file.
#[derive(Clone, Debug)]
pub struct Version {
    pub number: i64,
    pub operation: Option<i64>,
    pub before: Option<i64>,
    pub place: Place,
    pub branch: Option<String>,
    pub at: Timestamp,
    pub hash: String,
    pub content: Option<Vec<u8>>,
}

impl Version {
    /// `None` for a removal.
    pub fn record(&self) -> Option<Record> {
        Some(Record::from_bytes(
            self.place.clone(),
            self.content.as_ref()?,
            self.at,
        ))
    }
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub id: i64,
    pub session: String,
    pub who: String,
    pub summary: String,
    pub undone: bool,
}

/// Who makes an operation.
pub struct Actor<'a> {
    pub session: &'a str,
    /// The agent's name, or the terminal's.
    pub who: &'a str,
    pub worktree: &'a str,
}

/// A version's whole content.
pub(super) struct Whole {
    pub file: [String; 2],
    pub number: i64,
    pub bytes: Vec<u8>,
}

pub struct Journal {
    pub db: Connection,
    pub writable: bool,
    corruption_notice: Option<PathBuf>,
    /// The content that was read last. The version before it is then one step away.
    pub(super) last_read: RefCell<Option<Whole>>,
}

pub fn time(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Ok(Timestamp::from_microsecond(row.get(column)?).unwrap_or_default())
}

fn statement_digest(statement: &str) -> String {
    text::digest(frame::quote(statement))
}

impl Journal {
    pub fn open(data: &Path, writable: bool, now: Timestamp) -> Result<Self> {
        let path = data.join(files::JOURNAL);
        let corruption_notice = data.join(files::JOURNAL_IS_CORRUPT);
        // SQLite takes a file that is deleted, or that a crash has emptied, for a new one.
        let was_emptied = !fs::metadata(&path).is_ok_and(|file| file.len() > 0)
            && data.join(files::INDEX).exists();
        let mut opened = db::open(&path, MIGRATIONS, writable);
        if writable
            && (was_emptied
                || opened.as_ref().is_err_and(db::is_corrupt)
                || corruption_notice.exists())
        {
            drop(opened);
            // History is lost, records are not. The corrupt file is kept for whoever can salvage it, and
            // the index goes too, so that every file is remembered afresh.
            let aside = data.join(format!("{}-{}", files::CORRUPT_JOURNAL, now.as_second()));
            fs::rename(&path, aside).map_err(Error::io("set aside", &path))?;
            let _ = disk::discard(&data.join(files::INDEX));
            let _ = disk::remove_if_present(&corruption_notice);
            opened = db::open(&path, MIGRATIONS, true);
        }
        match opened {
            Ok(Opened::Ready(db)) => {
                db.pragma_update(None, "synchronous", "NORMAL")?;
                Ok(Self {
                    db,
                    writable,
                    corruption_notice: Some(corruption_notice),
                    last_read: RefCell::default(),
                })
            }
            Ok(Opened::Newer) => Err(Error::Newer(path)),
            Err(_) if !writable => Self::blank(),
            Err(error) => Err(error.into()),
        }
    }

    /// Stands in where there is no journal to read.
    pub fn blank() -> Result<Self> {
        Ok(Self {
            db: db::in_memory(MIGRATIONS)?,
            writable: false,
            corruption_notice: None,
            last_read: RefCell::default(),
        })
    }

    /// Reads all of the file. If it is corrupt, the next process that opens it starts a new one.
    pub fn examine(&self) -> Result {
        let verdicts = self.rows("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))?;
        let corrupt = ffi::Error::new(ffi::SQLITE_CORRUPT);
        let fault = verdicts.into_iter().find(|verdict| verdict != "ok");
        let fault = fault.map(|cause| rusqlite::Error::SqliteFailure(corrupt, Some(cause)));
        Ok(self.watch(fault.map_or(Ok(()), Err))?)
    }

    /// A power cut can undo the last transaction. The files keep the write, and the next refresh takes
    /// it for a hand edit. From now on no transaction is undone, for two more syncs each.
    pub fn make_final(&self) -> Result {
        Ok(self.db.pragma_update(None, "synchronous", "FULL")?)
    }

    /// Runs `work` in one transaction; does nothing if the journal is read-only.
    pub fn write(&self, work: impl FnOnce() -> rusqlite::Result<()>) -> Result {
        if self.writable {
            let transaction = self.db.unchecked_transaction()?;
            work()?;
            transaction.commit()?;
        }
        Ok(())
    }

    /// Runs many small queries under one lock of the file, which is most of what each would cost.
    pub fn read<T>(&self, work: impl FnOnce() -> T) -> T {
        let _transaction = self.db.unchecked_transaction();
        work()
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        let query = self.db.prepare_cached(sql);
        self.watch(query.and_then(|mut query| query.query_map(params, read)?.collect()))
    }

    pub(super) fn watch<T>(&self, result: rusqlite::Result<T>) -> rusqlite::Result<T> {
        if result.as_ref().is_err_and(db::is_corrupt)
            && let Some(notice) = self.corruption_notice.as_ref()
        {
            let _ = fs::write(notice, []);
        }
        result
    }

    pub fn execute(&self, sql: &str, params: impl Params) -> rusqlite::Result<()> {
        let statement = self.db.prepare_cached(sql);
        self.watch(statement.and_then(|mut statement| statement.execute(params).map(drop)))
    }

    /// Notes that a file holds `bytes`, and returns the number of that version.
    pub fn notice(
        &self,
        shelf: &ShelfFolder,
        place: &Place,
        bytes: &[u8],
        modified: Timestamp,
    ) -> rusqlite::Result<i64> {
        let sql = "SELECT number, hash, present FROM seen JOIN versions ON number = version
                   WHERE seen.shelf = ? AND seen.path = ?";
        let read = |row: &Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
        let last: Option<(i64, String, bool)> =
            self.rows(sql, [&shelf.key, &place.path()], read)?.pop();
        match last {
            Some((number, hash, present)) if hash == text::digest(bytes) => {
                if !present {
                    self.set_seen(shelf, place, number, true)?;
                }
                Ok(number)
            }
            _ => {
                if place.shelf == Shelf::Shared && !self.wrote(place.id(), &text::digest(bytes)) {
                    self.notice_foreign_texts(place, bytes)?;
                }
                self.add_version(shelf, place, Some(bytes), modified, None)
            }
        }
    }

    /// Remembers the texts that came with a file and not through the tool, so that they stay
    /// attributed when a later save carries them forward.
    fn notice_foreign_texts(&self, place: &Place, bytes: &[u8]) -> rusqlite::Result<()> {
        if place.kind.properties().body == Body::Card {
            return Ok(());
        }
        let digests = |bytes: &[u8]| {
            let texts = summary::statements(place.kind, &Doc::from_bytes(bytes));
            texts
                .iter()
                .map(|text| statement_digest(text))
                .collect::<HashSet<_>>()
        };
        let latest = "number IN (SELECT max(number) FROM versions
                      WHERE id = ? AND operation NOT NULL AND content NOT NULL GROUP BY branch)";
        let own = self.select("branch", &format!("WHERE {latest}"), [place.id()])?;
        let own = own
            .iter()
            .flat_map(|it| &it.content)
            .flat_map(|it| digests(it));
        let (found, own) = (digests(bytes), own.collect());
        found
            .difference(&own)
            .try_for_each(|digest| self.keep_foreign(digest))
    }

    /// The words with this digest stay someone else's, even in a file that this user wrote.
    pub fn keep_foreign(&self, digest: &str) -> rusqlite::Result<()> {
        self.execute("REPLACE INTO foreign_texts VALUES (?)", [digest])
    }

    pub fn is_foreign_text(&self, text: &str) -> bool {
        self.is_kept_foreign(&statement_digest(text))
    }

    pub fn is_kept_foreign(&self, digest: &str) -> bool {
        let sql = "SELECT 1 FROM foreign_texts WHERE digest = ?";
        self.rows(sql, [digest], |_| Ok(()))
            .is_ok_and(|rows| !rows.is_empty())
    }

    /// Returns the new operation's id.
    pub fn add_operation(
        &self,
        at: Timestamp,
        actor: Actor,
        summary: &str,
        state: &str,
    ) -> rusqlite::Result<i64> {
        let (at, summary) = (at.as_microsecond(), text::gist(summary, 300));
        let values = params![at, actor.session, actor.who, actor.worktree, summary, state];
        self.execute(
            "INSERT INTO operations VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            values,
        )?;
        Ok(self.db.last_insert_rowid())
    }

    /// `made_by` is the operation, and the version that it replaced.
    pub fn add_version(
        &self,
        shelf: &ShelfFolder,
        place: &Place,
        bytes: Option<&[u8]>,
        at: Timestamp,
        made_by: Option<(i64, Option<i64>)>,
    ) -> rusqlite::Result<i64> {
        let doc = Doc::from_bytes(bytes.unwrap_or_default());
        let summary = Summary::of(place.kind, place.id(), &doc);
        let content = bytes.map(|bytes| {
            if summary.secrets.is_empty() {
                bytes.to_vec()
            } else {
                doc.masked_bytes()
            }
        });
        if let Some(content) = &content {
            self.shrink_latest(&shelf.key, place, content)?;
        }
        self.execute(
            "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            params![
                made_by.map(|(operation, _)| operation),
                made_by.and_then(|(_, before)| before),
                shelf.key,
                place.path(),
                place.id(),
                summary.goal,
                shelf.branch,
                at.as_microsecond(),
                bytes.map(text::digest).unwrap_or_default(),
                content,
            ],
        )?;
        let number = self.db.last_insert_rowid();
        self.set_seen(shelf, place, number, bytes.is_some())?;
        Ok(number)
    }

    fn set_seen(
        &self,
        shelf: &ShelfFolder,
        place: &Place,
        version: i64,
        present: bool,
    ) -> rusqlite::Result<()> {
        let values = params![shelf.key, place.path(), version, shelf.branch, present];
        self.execute("REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", values)
    }

    /// The files of a kind that were there when last looked for.
    pub fn present(&self, shelf: &ShelfFolder, kind: Kind) -> rusqlite::Result<Vec<Place>> {
        let sql = "SELECT path FROM seen WHERE shelf = ?1 AND path BETWEEN ?2 || '/' AND ?2 || '0' AND present";
        let mut places = Vec::new();
        for archived in [false, true] {
            let place = |row: &Row| Ok(Place::parse(shelf.shelf, row.get_ref(0)?.as_str()?));
            let rows = self.rows(sql, [&shelf.key, &shelf::folder(kind, archived)], place)?;
            places.extend(rows.into_iter().flatten());
        }
        Ok(places)
    }

    /// Notes that a file is absent. That is no deletion: it may only be on another branch.
    pub fn notice_absence(&self, shelf: &ShelfFolder, path: &str) -> rusqlite::Result<()> {
        let sql = "UPDATE seen SET present = 0 WHERE shelf = ? AND path = ? AND present";
        self.execute(sql, [&shelf.key, path])
    }

    /// Notes that the files of `kind` which are present are on the branch now checked out.
    pub fn notice_branch(&self, shelf: &ShelfFolder, kind: Kind) -> rusqlite::Result<()> {
        let sql = "UPDATE seen SET branch = ?1
                   WHERE shelf = ?2 AND path GLOB ?3 AND present AND branch IS NOT ?1";
        let pattern = format!("{}/*", kind.folder());
        self.execute(sql, params![shelf.branch, shelf.key, pattern])
    }

    /// `branch` is the column that gives each version's branch; `rest` follows `FROM versions`.
    fn select(
        &self,
        branch: &str,
        rest: &str,
        params: impl Params,
    ) -> rusqlite::Result<Vec<Version>> {
        let sql = format!(
            "SELECT number, operation, before, versions.shelf, versions.path, {branch}, at, hash,
             content NOT NULL FROM versions {rest}"
        );
        let rows = self.rows(&sql, params, |row| {
            let shelf = match row.get_ref(3)?.as_str()? {
                ShelfFolder::PRIVATE => Shelf::Private,
                _ => Shelf::Shared,
            };
            let Some(place) = Place::parse(shelf, row.get_ref(4)?.as_str()?) else {
                return Ok(None);
            };
            let (number, key, has_content) = (
                row.get(0)?,
                row.get_ref(3)?.as_str()?,
                row.get::<_, bool>(8)?,
            );
            let content = has_content
                .then(|| self.content(key, &place, number))
                .transpose()?;
            Ok(Some(Version {
                number,
                operation: row.get(1)?,
                before: row.get(2)?,
                place,
                branch: row.get(5)?,
                at: time(row, 6)?,
                hash: row.get(7)?,
                content,
            }))
        })?;
        Ok(rows.into_iter().flatten().collect())
    }

    /// The newest `limit` versions that meet an SQL `condition`, newest first.
    pub fn versions(
        &self,
        condition: &str,
        params: impl Params,
        limit: usize,
    ) -> Result<Vec<Version>> {
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        let rest = format!("WHERE {condition} ORDER BY number DESC LIMIT {limit}");
        Ok(self.select("branch", &rest, params)?)
    }

    pub fn version(&self, number: i64) -> Result<Option<Version>> {
        Ok(self.versions("number = ?", [number], 1)?.pop())
    }

    /// Files as they were last seen, each with the branch it was seen on; newest first.
    pub fn last_seen(&self, condition: &str, params: impl Params) -> Result<Vec<Version>> {
        let rest = format!("JOIN seen ON number = version WHERE {condition} ORDER BY number DESC");
        Ok(self.select("seen.branch", &rest, params)?)
    }

    /// Whether this user's tool wrote exactly this content.
    pub fn wrote(&self, id: &str, hash: &str) -> bool {
        // `sync` brings the hashes of what the user's other machines wrote.
        let sql = "SELECT 1 FROM versions WHERE id = ?1 AND hash = ?2 AND operation NOT NULL
                   UNION ALL SELECT 1 FROM trusted_rules WHERE digest = ?2 LIMIT 1";
        self.rows(sql, [id, hash], |_| Ok(()))
            .is_ok_and(|rows| !rows.is_empty())
    }

    /// Whether a shared record with this content, which `here` lacks, holds there all the same: it is
    /// this user's latest version, and was never on that shelf's branch to be removed from it.
    pub fn holds_on(&self, here: &ShelfFolder, place: &Place, hash: &str) -> bool {
        let sql = "SELECT hash = ?2 AND NOT EXISTS (SELECT 1 FROM seen WHERE shelf = ?3 AND path = ?4 AND branch IS ?5)
                   FROM versions WHERE id = ?1 AND operation NOT NULL ORDER BY number DESC LIMIT 1";
        let values = params![place.id(), hash, here.key, place.path(), here.branch];
        self.rows(sql, values, |row| row.get::<_, bool>(0))
            .is_ok_and(|rows| rows == [true])
    }

    pub fn operation(&self, condition: &str, params: impl Params) -> Result<Option<Operation>> {
        let sql = format!(
            "SELECT id, who, summary, state = 'undone', session FROM operations
             WHERE {condition} ORDER BY id DESC LIMIT 1"
        );
        let mut rows = self.rows(&sql, params, |row| {
            Ok(Operation {
                id: row.get(0)?,
                who: row.get(1)?,
                summary: row.get(2)?,
                undone: row.get(3)?,
                session: row.get(4)?,
            })
        })?;
        Ok(rows.pop())
    }
}
