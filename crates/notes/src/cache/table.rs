//! The index's tables of notes: what the last update found, keyed so that a hook can look up one
//! file's cards without reading the others.

use std::collections::BTreeSet;

use crumbtrail_core::Index;
use crumbtrail_core::stamp::Stamp;
use crumbtrail_core::{Place, Project, Shelf};
use crumbtrail_model::Kind;
use hashbrown::HashMap;
use rusqlite::{Connection, OptionalExtension, Params, Result, params};
use serde::Serialize;

use super::folders::{Folder, Stamped};

/// One card's row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The key of the path that the card names, and of the one that its code has moved to.
    pub keys: [Option<String>; 2],
    /// `None` while another change might not alter it.
    pub stamp: Option<Stamp>,
    pub entry: Vec<u8>,
}

pub type Rows = HashMap<Place, Row>;

#[derive(Default)]
pub struct Changes {
    /// `None` removes the row.
    pub cards: Vec<(Place, Option<Row>)>,
    pub folders: Vec<Stamped>,
}

/// The answer to a hook's question.
pub struct Lookup<'f> {
    /// The cards with one of the keys.
    pub matches: Rows,
    /// Each folder that has changed since the last update, with the cards that it had then.
    pub behind: Vec<(&'f Folder, Rows)>,
}

/// One worktree's rows. An index that is absent or damaged has none.
pub struct Table<'a> {
    index: &'a Index,
    worktree: &'a str,
}

impl<'a> Table<'a> {
    pub fn new(project: &'a Project, index: &'a Index) -> Self {
        let worktree = &project.worktree_id;
        Self { index, worktree }
    }

    pub fn all(&self) -> Rows {
        let all = |db: &Connection| select(db, "notes WHERE worktree = ?", [self.worktree]);
        self.index.attempt(all).unwrap_or_default()
    }

    /// Whether files may have come or gone in any of `folders` since the last update.
    pub fn is_any_behind(&self, folders: &[Folder]) -> bool {
        let is_behind = |folder| self.index.attempt(|db| self.is_behind(db, folder));
        folders
            .iter()
            .any(|folder| is_behind(folder).unwrap_or(true))
    }

    pub fn look_up<'f>(&self, keys: &BTreeSet<String>, folders: &'f [Folder]) -> Lookup<'f> {
        // Without statistics, SQLite would rather scan the worktree's rows than use an index.
        const BY_KEY: [&str; 2] = [
            "notes INDEXED BY notes_written WHERE worktree = ? AND written_key = ?",
            "notes INDEXED BY notes_found WHERE worktree = ? AND found_key = ?",
        ];
        const IN_FOLDER: &str = "notes WHERE worktree = ? AND shared = ? AND kind = ?";
        let found = self.index.attempt(|db| {
            // Hooks hold no lock, and an update must not get between the stamps and the rows.
            let db = db.unchecked_transaction()?;
            let (mut matches, mut behind) = (Rows::new(), Vec::new());
            for key in keys {
                for source in BY_KEY {
                    matches.extend(select(&db, source, [self.worktree, key])?);
                }
            }
            for folder in folders {
                if self.is_behind(&db, folder)? {
                    let values = self.columns(folder.shelf, folder.kind);
                    behind.push((folder, select(&db, IN_FOLDER, values)?));
                }
            }
            Ok(Lookup { matches, behind })
        });
        found.unwrap_or_else(|| Lookup {
            matches: Rows::new(),
            behind: folders.iter().map(|it| (it, Rows::new())).collect(),
        })
    }

    /// The cards that name `path` or something below it, or whose code has moved there.
    pub fn below(&self, path: &str) -> Rows {
        const BY_KEY: [&str; 2] = [
            "notes INDEXED BY notes_written WHERE worktree = ? AND written_key >= ? AND written_key < ?",
            "notes INDEXED BY notes_found WHERE worktree = ? AND found_key >= ? AND found_key < ?",
        ];
        // `0` is the character after `/`.
        let range = [self.worktree, &format!("{path}/"), &format!("{path}0")];
        let rows = BY_KEY.map(|source| self.index.attempt(|db| select(db, source, range)));
        rows.into_iter().flatten().flatten().collect()
    }

    /// The shared cards with one of the keys that only other worktrees have, each with such a one.
    pub fn look_elsewhere(&self, keys: &BTreeSet<String>) -> Vec<(String, Rows)> {
        const OTHERS: &str = "SELECT DISTINCT worktree FROM notes INDEXED BY notes_written
            WHERE written_key = ? AND worktree != ?";
        const ONLY_THERE: &str = "notes AS far INDEXED BY notes_written
            WHERE written_key = ?1 AND worktree = ?2 AND shared AND NOT EXISTS
            (SELECT 1 FROM notes WHERE worktree = ?3 AND shared = 1 AND kind = far.kind AND path = far.path)";
        let found = self.index.attempt(|db| {
            let mut found = Vec::new();
            for key in keys {
                let mut others = db.prepare_cached(OTHERS)?;
                for other in
                    others.query_map([key, self.worktree], |row| row.get::<_, String>(0))?
                {
                    let other = other?;
                    let rows = select(db, ONLY_THERE, [key, &other, self.worktree])?;
                    found.extend((!rows.is_empty()).then_some((other, rows)));
                }
            }
            Ok(found)
        });
        found.unwrap_or_default()
    }

    /// Only under the project's lock. Hooks do without if this fails, only more slowly.
    pub fn update(&self, changes: &Changes) {
        const PUT: &str = "REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        const REMOVE: &str =
            "DELETE FROM notes WHERE worktree = ? AND shared = ? AND kind = ? AND path = ?";
        // A stamp that is the same writes nothing.
        const PUT_FOLDER: &str = "INSERT INTO note_folders VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET stamp = excluded.stamp WHERE stamp != excluded.stamp";
        self.index.attempt(|db| {
            let db = db.unchecked_transaction()?;
            for (place, row) in &changes.cards {
                let (worktree, shared, kind) = self.columns(place.shelf, place.kind);
                let path = place.path();
                if let Some(Row { keys, stamp, entry }) = row {
                    let (stamp, [written, found]) = (blob(stamp), keys);
                    let row = params![worktree, shared, kind, path, written, found, stamp, entry];
                    db.prepare_cached(PUT)?.execute(row)?;
                } else {
                    db.prepare_cached(REMOVE)?
                        .execute((worktree, shared, kind, path))?;
                }
            }
            for &Stamped { shelf, kind, stamp } in &changes.folders {
                let (worktree, shared, kind) = self.columns(shelf, kind);
                db.prepare_cached(PUT_FOLDER)?
                    .execute((worktree, shared, kind, blob(&stamp)))?;
            }
            db.commit()
        });
    }

    fn is_behind(&self, db: &Connection, folder: &Folder) -> Result<bool> {
        let sql = "SELECT stamp FROM note_folders WHERE worktree = ? AND shared = ? AND kind = ?";
        let values = self.columns(folder.shelf, folder.kind);
        let known = db.prepare_cached(sql)?.query_row(values, |row| row.get(0));
        Ok(known.optional()? != Some(blob(&Some(folder.stamp))))
    }

    /// The values of `worktree`, `shared` and `kind`.
    fn columns(&self, shelf: Shelf, kind: Kind) -> (&str, bool, &str) {
        (self.worktree, shelf == Shelf::Shared, kind.folder())
    }
}

fn select(db: &Connection, source: &str, values: impl Params) -> Result<Rows> {
    let sql = format!("SELECT shared, path, written_key, found_key, stamp, entry FROM {source}");
    let mut query = db.prepare_cached(&sql)?;
    let (mut rows, mut found) = (query.query(values)?, Rows::new());
    while let Some(row) = rows.next()? {
        let shelf = if row.get(0)? {
            Shelf::Shared
        } else {
            Shelf::Private
        };
        if let Some(place) = Place::parse(shelf, row.get_ref(1)?.as_str()?) {
            let row = Row {
                keys: [row.get(2)?, row.get(3)?],
                stamp: postcard::from_bytes(row.get_ref(4)?.as_blob()?).unwrap_or_default(),
                entry: row.get(5)?,
            };
            found.insert(place, row);
        }
    }
    Ok(found)
}

fn blob(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn it_gives_back_the_last_that_was_filed(
            batches in prop::collection::vec(
                prop::collection::vec(
                    ("[a-z]", prop::option::of(("[a-e]", prop::option::of("[a-e]")))), 0..20),
                1..20),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let index = &Index::open(folder.path(), true);
            let [table, other] = ["", "other"].map(|worktree| Table { index, worktree });
            let (keys, mut expected) = (["a".into(), "c".into()].into(), Rows::new());
            for batch in batches {
                let mut changes = Changes::default();
                for (id, keys) in batch {
                    let place = Place::new(Shelf::Shared, Kind::Note, &id);
                    let row = keys.map(|(written, found)| Row {
                        keys: [Some(written), found],
                        stamp: None,
                        entry: id.into(),
                    });
                    match &row {
                        Some(row) => expected.insert(place.clone(), row.clone()),
                        None => expected.remove(&place),
                    };
                    changes.cards.push((place, row));
                }
                table.update(&changes);
                prop_assert_eq!(&table.all(), &expected);
                let mut some = expected.clone();
                some.retain(|_, it| it.keys.iter().flatten().any(|key| key == "a" || key == "c"));
                prop_assert_eq!(table.look_up(&keys, &[]).matches, some);
                prop_assert!(other.all().is_empty() && other.look_up(&keys, &[]).matches.is_empty());
            }
        }
    }
}
