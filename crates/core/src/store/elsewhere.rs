//! Shared records that are not in this worktree: on another branch, or in another worktree.

use std::collections::HashSet;

use crumbtrail_model::Kind;

use super::Store;
use super::commit::Undo;
use super::compare::compare;
use super::journal::Version;
use super::records::Record;
use crate::error::Result;
use crate::git::Worktree;
use crate::shelf::{Place, SHELF, Shelf, ShelfFolder};

/// The summary of the operation that [`Store::rescue`] makes.
const RESCUED: &str = "kept the uncommitted records of a removed worktree";

/// A record as it was last seen on `branch`.
#[derive(Clone, Debug)]
pub struct Elsewhere {
    pub record: Record,
    pub branch: Option<String>,
    pub content: Vec<u8>,
}

impl Elsewhere {
    /// For a sentence.
    pub fn branch_name(&self) -> &str {
        self.branch.as_deref().unwrap_or("a detached HEAD")
    }
}

impl Store<'_> {
    /// The shared shelves of the other worktrees.
    pub fn siblings(&self) -> Vec<ShelfFolder> {
        let all = self.project.worktree.iter().flat_map(Worktree::all);
        let others = all.filter(|other| other.id() != self.project.worktree_id);
        others
            .map(|w| ShelfFolder::shared(&w.root, &w.id(), w.branch()))
            .collect()
    }

    /// The records of a kind that only another worktree or a living branch has; newest first.
    pub fn elsewhere(&self, kind: Kind) -> Vec<Elsewhere> {
        let siblings = self.siblings();
        self.refresh(&siblings, kind, compare(&self.index, &siblings, kind));
        self.records(kind);
        let own = self.project.shelf(Shelf::Shared).key;
        // Shelf by shelf, since only then can the key narrow the search to one folder.
        let sql = "WITH RECURSIVE shelves (key) AS (
                       SELECT min(shelf) FROM seen WHERE shelf > 'private'
                       UNION SELECT (SELECT min(shelf) FROM seen WHERE shelf > key) FROM shelves
                   )
                   SELECT path, version, shelf, present, branch FROM shelves CROSS JOIN seen
                   WHERE shelf = key AND path BETWEEN ?1 || '/' AND ?1 || '0'
                       AND NOT (shelf = ?2 AND present AND branch IS ?3)
                   ORDER BY version DESC";
        // A read-only store cannot note what a switch of branch has taken away.
        let values = (kind.folder(), &own, &self.project.branch);
        let rows = self.journal.rows(sql, values, |row| {
            Ok((
                row.get(0)?,
                row.get(1)?,
                row.get(2)?,
                row.get(3)?,
                row.get(4)?,
            ))
        });
        type Row = (String, i64, String, bool, Option<String>);
        let mut ids = HashSet::new();
        let found = rows.unwrap_or_default().into_iter().filter_map(|row: Row| {
            let (path, number, shelf, present, branch) = row;
            let place = Place::parse(Shelf::Shared, &path)?;
            if self.find(kind, place.id()).is_some() || !ids.insert(place.id().to_owned()) {
                return None;
            }
            let in_sibling = present && siblings.iter().any(|sibling| sibling.key == shelf);
            let on_branch = |name: &String| {
                branch != self.project.branch
                    && (self.project.branches()).is_some_and(|all| all.local.contains(name))
            };
            if !in_sibling && !branch.as_ref().is_some_and(on_branch) {
                ids.remove(place.id());
                return None;
            }
            let version = self.journal.version(number).ok()??;
            let content = version.content?;
            let record = Record::from_bytes(place, &content, version.at);
            Some(Elsewhere {
                record,
                branch,
                content,
            })
        });
        found.collect()
    }

    /// Those of [`Store::elsewhere`] that this user wrote, and that hold here before they are merged.
    pub fn own_elsewhere(&self, kind: Kind) -> Vec<Elsewhere> {
        let (here, mut far) = (self.project.shelf(Shelf::Shared), self.elsewhere(kind));
        far.retain(|Elsewhere { record, .. }| {
            !self.is_foreign(record) && self.journal.holds_on(&here, &record.place, &record.hash)
        });
        far
    }

    /// Whether this user has removed this very version of a shared record in another worktree.
    pub fn is_removed_elsewhere(&self, record: &Record) -> bool {
        let sql = "SELECT last.content IS NULL AND last.shelf != ?2 AND earlier.hash = ?3
                   FROM versions AS last LEFT JOIN versions AS earlier ON earlier.number = last.before
                   WHERE last.id = ?1 AND last.operation NOT NULL ORDER BY last.number DESC LIMIT 1";
        let values = (
            record.id(),
            self.project.shelf(Shelf::Shared).key,
            &record.hash,
        );
        let rows = self
            .journal
            .rows(sql, values, |row| row.get::<_, Option<bool>>(0));
        record.place.shelf == Shelf::Shared && rows.is_ok_and(|rows| rows == [Some(true)])
    }

    /// Moves to the private shelf what was last seen, uncommitted, in a worktree that is gone.
    pub(super) fn rescue(&mut self) -> Result {
        let Some(worktree) = &self.project.worktree else {
            return Ok(());
        };
        // The key of a linked worktree's shelf sorts after the main one's.
        let sql = "SELECT DISTINCT shelf FROM seen WHERE shelf > ? AND present";
        let shelves = self
            .journal
            .rows(sql, [ShelfFolder::SHARED], |row| row.get::<_, String>(0))?;
        for shelf in shelves {
            if !worktree.was_removed(shelf.trim_start_matches(ShelfFolder::SHARED)) {
                continue;
            }
            let mut all_judged = true;
            for version in self
                .journal
                .last_seen("seen.shelf = ? AND present", [&shelf])?
            {
                let private = version.place.on(Shelf::Private);
                match self.is_only_copy(&version) {
                    Some(true) if self.bytes(&private)?.is_none() => {
                        self.set(&private, version.content)
                    }
                    Some(_) => {}
                    None => all_judged = false,
                }
            }
            self.commit(RESCUED, Undo::Never)?;
            if all_judged {
                let sql = "UPDATE seen SET present = 0 WHERE shelf = ?";
                self.journal.write(|| self.journal.execute(sql, [&shelf]))?;
            }
        }
        Ok(())
    }

    /// Before work goes on with a rescued goal that this worktree also has, merges it back into the
    /// shared one. Otherwise the team would see none of that work.
    pub fn rejoin(&mut self, goal: &Record) -> Result<Record> {
        let arrival = "id = (SELECT max(operation) FROM versions WHERE id = ? AND shelf = 'private' AND before IS NULL)";
        if goal.place.shelf == Shelf::Private
            && self.bytes(&goal.place.on(Shelf::Shared))?.is_some()
            && self
                .journal
                .operation(arrival, [goal.id()])?
                .is_some_and(|operation| operation.summary == RESCUED)
        {
            for member in self.family(goal) {
                self.relocate(&member.place, &member.place.on(Shelf::Shared))?;
            }
        }
        Ok(self.find(Kind::Goal, goal.id()).unwrap_or(goal).clone())
    }

    /// `None` if git did not answer.
    fn is_only_copy(&self, version: &Version) -> Option<bool> {
        let here = self.find(version.place.kind, version.place.id());
        if here.is_some_and(|record| record.hash == version.hash) {
            return Some(false);
        }
        let git = self.project.git()?;
        let path = format!("{SHELF}/{}", version.place.path());
        let content = version.content.as_deref().unwrap_or_default();
        // Git also holds what was only ever staged, or committed on a branch since deleted.
        Some(!git.has_content(&path, content)? || (here.is_none() && !git.history_has(&[&path])?))
    }
}
