//! Opening the SQLite files.
//!
//! All use a rollback journal, not WAL: a WAL database cannot be opened from a sandbox that may
//! only read the data folder, and setting up its shared memory would tax every hook.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

pub enum Opened {
    Ready(Connection),
    /// A later release's. It must be left alone.
    Newer,
}

/// Opens a database and applies the `migrations` that it lacks. Migrations are only ever added.
pub fn open(path: &Path, migrations: &[&str], writable: bool) -> rusqlite::Result<Opened> {
    let flags = match writable {
        true => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
        false => OpenFlags::SQLITE_OPEN_READ_ONLY,
    };
    let mut db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(Duration::from_secs(2))?;
    let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let Some(missing) = migrations.get(version as usize..) else {
        return Ok(Opened::Newer);
    };
    if writable {
        // `forget` must leave no trace in free pages.
        db.execute_batch("PRAGMA journal_mode = TRUNCATE; PRAGMA secure_delete = ON")?;
    }
    migrate(&mut db, missing, migrations.len())?;
    Ok(Opened::Ready(db))
}

pub fn in_memory(migrations: &[&str]) -> rusqlite::Result<Connection> {
    let mut db = Connection::open_in_memory()?;
    migrate(&mut db, migrations, migrations.len())?;
    Ok(db)
}

fn migrate(db: &mut Connection, missing: &[&str], version: usize) -> rusqlite::Result<()> {
    if missing.is_empty() {
        return Ok(());
    }
    let transaction = db.transaction()?;
    missing
        .iter()
        .try_for_each(|sql| transaction.execute_batch(sql))?;
    transaction.pragma_update(None, "user_version", version as u32)?;
    transaction.commit()
}

/// Damage deep in a database shows only when that part is read, and whoever opens it next starts it
/// anew. So an operation that changes no record can try again.
pub fn despite_ruin<T>(mut read: impl FnMut() -> crate::Result<T>) -> crate::Result<T> {
    match read() {
        Err(crate::Error::Journal(error)) if is_ruined(&error) => read(),
        other => other,
    }
}

pub fn is_ruined(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}
