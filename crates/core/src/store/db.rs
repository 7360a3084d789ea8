//! Opening the SQLite files.
//!
//! All use a rollback journal, not WAL: a WAL database cannot be opened from a sandbox that may
//! only read the data folder, and setting up its shared memory would tax every hook.

use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::error::{Error, Result};

/// How long to wait for another process's transaction.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// A reader can do without a cache, and a hook needs the rest of its time for that.
const CACHE_READ_TIMEOUT: Duration = Duration::from_millis(500);

pub enum Opened {
    Ready(Connection),
    /// A later release's. It must be left alone.
    Newer,
}

/// The tables of a database that can be made again from the records. It has no migrations.
pub struct Cache {
    /// A file with any other version is emptied. Never 0, which is a new file's.
    pub version: u32,
    pub schema: &'static str,
}

impl Cache {
    /// `None` if the file has another version and is not `writable`.
    pub fn open(&self, path: &Path, writable: bool) -> rusqlite::Result<Option<Connection>> {
        let timeout = if writable {
            BUSY_TIMEOUT
        } else {
            CACHE_READ_TIMEOUT
        };
        let (mut db, version) = connect(path, writable, timeout)?;
        if !writable {
            return Ok((version == self.version).then_some(db));
        }
        if version != self.version {
            // Unlike removing the file, this works while another process has it open.
            db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
            db.execute_batch("VACUUM")?;
            db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, false)?;
        }
        // What a crash loses is made again, so a cache does not wait for the disk.
        db.execute_batch("PRAGMA synchronous = OFF")?;
        prepare_to_write(&db)?;
        if version != self.version {
            migrate(&mut db, &[self.schema], self.version)?;
        }
        Ok(Some(db))
    }

    pub fn in_memory(&self) -> rusqlite::Result<Connection> {
        in_memory(&[self.schema])
    }
}

/// Returns the file's version too.
fn connect(path: &Path, writable: bool, timeout: Duration) -> rusqlite::Result<(Connection, u32)> {
    let flags = if writable {
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE
    } else {
        OpenFlags::SQLITE_OPEN_READ_ONLY
    };
    let db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(timeout)?;
    let version = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok((db, version))
}

fn prepare_to_write(db: &Connection) -> rusqlite::Result<()> {
    // `forget` must leave no trace in free pages.
    db.execute_batch("PRAGMA journal_mode = TRUNCATE; PRAGMA secure_delete = ON")
}

/// Opens a database and applies the `migrations` that it lacks. Migrations are only ever added.
pub fn open(path: &Path, migrations: &[&str], writable: bool) -> rusqlite::Result<Opened> {
    let (mut db, version) = connect(path, writable, BUSY_TIMEOUT)?;
    let Some(missing) = migrations.get(version as usize..) else {
        return Ok(Opened::Newer);
    };
    if writable {
        prepare_to_write(&db)?;
    }
    migrate(&mut db, missing, migrations.len() as u32)?;
    Ok(Opened::Ready(db))
}

pub fn in_memory(migrations: &[&str]) -> rusqlite::Result<Connection> {
    let mut db = Connection::open_in_memory()?;
    migrate(&mut db, migrations, migrations.len() as u32)?;
    Ok(db)
}

fn migrate(db: &mut Connection, missing: &[&str], version: u32) -> rusqlite::Result<()> {
    if missing.is_empty() {
        return Ok(());
    }
    let transaction = db.transaction()?;
    missing
        .iter()
        .try_for_each(|sql| transaction.execute_batch(sql))?;
    transaction.pragma_update(None, "user_version", version)?;
    transaction.commit()
}

/// Damage deep in a database shows only when that part is read, and whoever opens it next starts it
/// anew. So an operation that changes no record can try again.
pub fn retry_if_corrupt<T>(mut read: impl FnMut() -> Result<T>) -> Result<T> {
    match read() {
        Err(Error::Journal(error)) if is_corrupt(&error) => read(),
        other => other,
    }
}

pub fn is_corrupt(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}
