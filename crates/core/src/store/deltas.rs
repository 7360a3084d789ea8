//! How the journal stores contents. A file's newest version is whole, and each earlier one is
//! compressed against the next. So a record that grows by a line with each save takes linear space.

use std::io::{self, Read, Write};

use crumbtrail_model::{Doc, Kind, mask, text};
use rusqlite::{Row, ffi, params};

use super::journal::{Journal, Whole};
use crate::error::Result;
use crate::shelf::{Place, ShelfFolder};

/// Compressing a smaller record would save next to nothing.
const MIN_BYTES: usize = 512;
/// Two records of the largest size fit in it.
const WINDOW_LOG: u32 = 25;
/// The versions of one file that have a content.
const OF_FILE: &str =
    "FROM versions WHERE id = ?1 AND shelf = ?2 AND path = ?3 AND content NOT NULL";

struct Stored {
    number: i64,
    bytes: Vec<u8>,
    is_delta: bool,
}

impl Stored {
    const COLUMNS: &str = "SELECT number, content, is_delta";

    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            number: row.get(0)?,
            bytes: row.get(1)?,
            is_delta: row.get(2)?,
        })
    }

    fn whole(self, next: &[u8]) -> rusqlite::Result<Vec<u8>> {
        if !self.is_delta {
            return Ok(self.bytes);
        }
        let mut whole = Vec::new();
        let decoder = zstd::Decoder::with_ref_prefix(&self.bytes[..], next);
        match decoder.and_then(|mut decoder| decoder.read_to_end(&mut whole)) {
            Ok(_) => Ok(whole),
            Err(error) => {
                let corrupt = ffi::Error::new(ffi::SQLITE_CORRUPT);
                Err(rusqlite::Error::SqliteFailure(
                    corrupt,
                    Some(error.to_string()),
                ))
            }
        }
    }
}

fn compress(content: &[u8], next: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), 3, next)?;
    encoder.set_pledged_src_size(Some(content.len() as u64))?;
    encoder.window_log(WINDOW_LOG)?;
    encoder.long_distance_matching(true)?;
    encoder.include_checksum(true)?;
    encoder.write_all(content)?;
    encoder.finish()
}

impl Journal {
    pub(super) fn content(
        &self,
        shelf: &str,
        place: &Place,
        number: i64,
    ) -> rusqlite::Result<Vec<u8>> {
        let file = [shelf.to_owned(), place.path()];
        let known = (self.last_read.take()).filter(|it| it.file == file && it.number >= number);
        let (end, mut bytes) = known.map_or((i64::MAX, Vec::new()), |it| (it.number, it.bytes));
        let sql = format!(
            "{} {OF_FILE} AND number >= ?4 AND number < ?5 ORDER BY number",
            Stored::COLUMNS
        );
        let mut query = self.db.prepare_cached(&sql)?;
        let mut chain = Vec::new();
        for stored in query.query_map(
            params![place.id(), shelf, file[1], number, end],
            Stored::read,
        )? {
            chain.push(stored?);
            if chain.last().is_some_and(|last| !last.is_delta) {
                break;
            }
        }
        for stored in chain.into_iter().rev() {
            bytes = stored.whole(&bytes)?;
        }
        let whole = Whole {
            file,
            number,
            bytes: bytes.clone(),
        };
        self.last_read.replace(Some(whole));
        Ok(bytes)
    }

    /// Comes just before `next` is added as the file's newest version.
    pub fn shrink_latest(&self, shelf: &str, place: &Place, next: &[u8]) -> rusqlite::Result<()> {
        let sql = format!("{} {OF_FILE} ORDER BY number DESC LIMIT 1", Stored::COLUMNS);
        match self
            .rows(&sql, [place.id(), shelf, &place.path()], Stored::read)?
            .pop()
        {
            Some(latest) if latest.bytes.len() >= MIN_BYTES => {
                self.rewrite(latest.number, &latest.bytes, Some(next))
            }
            _ => Ok(()),
        }
    }

    fn rewrite(&self, number: i64, content: &[u8], next: Option<&[u8]>) -> rusqlite::Result<()> {
        let next = next.filter(|_| content.len() >= MIN_BYTES);
        let delta = next.and_then(|next| compress(content, next).ok());
        let values = params![delta.as_deref().unwrap_or(content), delta.is_some(), number];
        self.execute(
            "UPDATE versions SET content = ?, is_delta = ? WHERE number = ?",
            values,
        )
    }

    /// Masks all of its texts by today's rules, and leaves nothing of the old ones in the file.
    pub fn mask_again(&self) -> Result {
        self.write(|| {
            for file in self.files("*", "*")? {
                self.rewrite_file(&file, |_, bytes| {
                    let doc = Doc::from_bytes(bytes);
                    Ok((!mask::find(&doc.text()).is_empty()).then(|| doc.masked_bytes()))
                })?;
            }
            self.mask_column("operations", "summary")?;
            self.mask_column("sessions", "notice")
        })?;
        Ok(self.db.execute_batch("VACUUM")?)
    }

    /// Changes the past of the private records of a kind. `change` gets each version with its
    /// record's id, and what it returns counts as what the file held then.
    pub fn amend_private(
        &self,
        kind: Kind,
        mut change: impl FnMut(&str, &[u8]) -> Option<Vec<u8>>,
    ) -> rusqlite::Result<()> {
        for file in self.files(ShelfFolder::PRIVATE, &format!("*{}/*", kind.folder()))? {
            self.rewrite_file(&file, |number, bytes| {
                let changed = change(&file[0], bytes);
                if let Some(bytes) = &changed {
                    let sql = "UPDATE versions SET hash = ? WHERE number = ?";
                    self.execute(sql, params![text::digest(bytes), number])?;
                }
                Ok(changed)
            })?;
        }
        Ok(())
    }

    /// The id, shelf and path of each file whose shelf and path match these patterns.
    fn files(&self, shelves: &str, paths: &str) -> rusqlite::Result<Vec<[String; 3]>> {
        let sql =
            "SELECT DISTINCT id, shelf, path FROM versions WHERE shelf GLOB ? AND path GLOB ?";
        let file = |row: &Row| Ok([row.get(0)?, row.get(1)?, row.get(2)?]);
        self.rows(sql, [shelves, paths], file)
    }

    fn mask_column(&self, table: &str, column: &str) -> rusqlite::Result<()> {
        let sql = format!("SELECT DISTINCT {column} FROM {table} WHERE {column} NOT NULL");
        for text in self.rows(&sql, [], |row| row.get::<_, String>(0))? {
            let masked = mask::mask(&text);
            if masked != text {
                let sql = format!("UPDATE {table} SET {column} = ? WHERE {column} = ?");
                self.execute(&sql, [&*masked, &text])?;
            }
        }
        Ok(())
    }

    /// `change` gets each version with its number, and returns `None` to keep it.
    fn rewrite_file(
        &self,
        [id, shelf, path]: &[String; 3],
        mut change: impl FnMut(i64, &[u8]) -> rusqlite::Result<Option<Vec<u8>>>,
    ) -> rusqlite::Result<()> {
        self.last_read.take();
        let sql = format!(
            "{} {OF_FILE} AND number < ?4 ORDER BY number DESC LIMIT 1",
            Stored::COLUMNS
        );
        let (mut end, mut next, mut next_changed) = (i64::MAX, Vec::new(), None);
        while let Some(stored) = self
            .rows(&sql, params![id, shelf, path, end], Stored::read)?
            .pop()
        {
            end = stored.number;
            next = self.watch(stored.whole(&next))?;
            let changed = change(end, &next)?.unwrap_or_else(|| next.clone());
            self.rewrite(end, &changed, next_changed.as_deref())?;
            next_changed = Some(changed);
        }
        Ok(())
    }
}
