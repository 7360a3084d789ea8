//! The index's table of cards about code, filed so that a file's cards are a few key lookups away.

use std::collections::{BTreeSet, HashMap};

use rusqlite::params;

use super::Index;

/// A file in a folder of cards. With an empty name, the folder itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub folder: String,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filing {
    /// At least one.
    pub keys: BTreeSet<String>,
    /// Empty while another change might not alter it.
    pub stamp: String,
    pub entry: String,
}

impl Index {
    /// What a worktree has under any of `keys`, or under all of them if there are none.
    pub fn filed(&self, worktree: &str, keys: &BTreeSet<String>) -> HashMap<Slot, Filing> {
        const SELECT: &str =
            "SELECT folder, name, key, stamp, entry FROM anchors WHERE worktree = ?";
        let filed = self.attempt(|db| {
            let mut filed = HashMap::<_, Filing>::new();
            let mut collect = |mut rows: rusqlite::Rows| -> rusqlite::Result<()> {
                while let Some(row) = rows.next()? {
                    let (folder, name) = (row.get(0)?, row.get(1)?);
                    let filing = filed.entry(Slot { folder, name }).or_default();
                    filing.keys.insert(row.get(2)?);
                    (filing.stamp, filing.entry) = (row.get(3)?, row.get(4)?);
                }
                Ok(())
            };
            // One transaction takes the file's lock once, and sees one state.
            let _reading = db.unchecked_transaction()?;
            if keys.is_empty() {
                collect(db.prepare(SELECT)?.query([worktree])?)?;
            } else {
                let mut query = db.prepare(&format!("{SELECT} AND key = ?"))?;
                for key in keys {
                    collect(query.query([worktree, key])?)?;
                }
            }
            Ok(filed)
        });
        filed.unwrap_or_default()
    }

    /// The stamps of the files in a folder, by name.
    pub fn filed_in(&self, worktree: &str, folder: &str) -> HashMap<String, String> {
        let stamps = self.attempt(|db| {
            let sql = "SELECT name, stamp FROM anchors WHERE worktree = ? AND folder = ?";
            let mut query = db.prepare(sql)?;
            let rows = query.query_map([worktree, folder], |row| Ok((row.get(0)?, row.get(1)?)))?;
            rows.collect()
        });
        stamps.unwrap_or_default()
    }

    /// Turns what is filed for a worktree from `old` into `new`.
    pub fn refile(&self, worktree: &str, old: &HashMap<Slot, Filing>, new: &HashMap<Slot, Filing>) {
        if old == new || self.path.is_none() {
            return;
        }
        self.attempt(|db| {
            let transaction = db.unchecked_transaction()?;
            let sql = "DELETE FROM anchors WHERE worktree = ? AND folder = ? AND name = ?";
            let mut remove = db.prepare(sql)?;
            for (slot, _) in old.iter().filter(|&(slot, was)| new.get(slot) != Some(was)) {
                remove.execute([worktree, &slot.folder, &slot.name])?;
            }
            let mut put = db.prepare("REPLACE INTO anchors VALUES (?, ?, ?, ?, ?, ?)")?;
            for (slot, is) in new.iter().filter(|&(slot, is)| old.get(slot) != Some(is)) {
                for key in &is.keys {
                    put.execute(params![
                        worktree,
                        key,
                        slot.folder,
                        slot.name,
                        is.stamp,
                        is.entry
                    ])?;
                }
            }
            transaction.commit()
        });
    }
}
