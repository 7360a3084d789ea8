//! The journal's facts about sessions: their goals and claims, and where goals were worked on.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use rusqlite::params;

use super::journal::{Journal, time};
use crate::clock::Clock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    #[default]
    None,
    /// A person saved from a terminal, most likely for an agent to go on. Anyone may take the goal.
    Yielding,
    Held,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub name: String,
    /// It outlasts the claim.
    pub goal: Option<String>,
    pub claim: Claim,
    /// When it last saved, or changed a plan.
    pub active: Timestamp,
    /// The stored time of that lies in the future, so it is no sign of life.
    pub is_ahead: bool,
    /// Its work until then is accounted for: by a checkpoint, or by an earlier goal.
    pub covered: Timestamp,
    /// Something that it has yet to be told.
    pub notice: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Visit {
    pub goal: String,
    pub branch: Option<String>,
    pub worktree: String,
    pub at: Timestamp,
}

/// Loaded whole, changed in memory, and stored with the operation's other changes.
#[derive(Debug, Default)]
pub struct SessionTable {
    rows: BTreeMap<String, Row>,
    changed: BTreeSet<String>,
    visits: Vec<Visit>,
    stored_visits: usize,
    /// Read when first needed, as it has an entry for each of the user's own notes.
    trusted: OnceCell<HashSet<String>>,
    newly_trusted: BTreeSet<String>,
    is_stored: bool,
}

impl SessionTable {
    pub fn load(journal: &Journal, clock: &Clock) -> Self {
        let sql = "SELECT id, name, goal, claim, active, notice, covered FROM sessions";
        let rows = journal.rows(sql, [], |row| {
            let claim = match row.get(3)? {
                1 => Claim::Yielding,
                2 => Claim::Held,
                _ => Claim::None,
            };
            let (name, goal, notice) = (row.get(1)?, row.get(2)?, row.get(5)?);
            Ok((
                row.get(0)?,
                Row {
                    name,
                    goal,
                    claim,
                    active: clock.in_past(time(row, 4)?),
                    is_ahead: time(row, 4)? > (clock.now)(),
                    covered: clock.in_past(time(row, 6)?),
                    notice,
                },
            ))
        });
        let sql = "SELECT goal, nullif(branch, ''), worktree, at FROM visits";
        let visits = journal.rows(sql, [], |row| {
            let (goal, branch, worktree) = (row.get(0)?, row.get(1)?, row.get(2)?);
            Ok(Visit {
                goal,
                branch,
                worktree,
                at: clock.in_past(time(row, 3)?),
            })
        });
        let visits = visits.unwrap_or_default();
        Self {
            rows: rows.unwrap_or_default().into_iter().collect(),
            is_stored: journal.writable,
            stored_visits: visits.len(),
            visits,
            ..Self::default()
        }
    }

    pub fn store(&mut self, journal: &Journal) -> rusqlite::Result<()> {
        for id in std::mem::take(&mut self.changed) {
            let Row {
                name,
                goal,
                claim,
                active,
                covered,
                notice,
                ..
            } = &self.rows[&id];
            let values = params![
                id,
                name,
                goal,
                *claim as u8,
                active.as_microsecond(),
                notice,
                covered.as_microsecond()
            ];
            journal.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
        }
        for visit in &self.visits[self.stored_visits..] {
            let branch = visit.branch.as_deref().unwrap_or_default();
            let values = params![
                visit.goal,
                branch,
                visit.worktree,
                visit.at.as_microsecond()
            ];
            journal.execute("REPLACE INTO visits VALUES (?, ?, ?, ?)", values)?;
        }
        self.stored_visits = self.visits.len();
        for digest in &self.newly_trusted {
            journal.execute("REPLACE INTO trusted_rules VALUES (?)", [digest])?;
        }
        Ok(())
    }

    pub fn get(&self, session: &str) -> Option<&Row> {
        self.rows.get(session)
    }

    pub fn goal_of(&self, session: &str) -> Option<&str> {
        self.get(session)?.goal.as_deref()
    }

    pub fn rows(&self) -> impl Iterator<Item = (&String, &Row)> {
        self.rows.iter()
    }

    /// The sessions whose goal is `goal`.
    pub fn on<'a>(&'a self, goal: &'a str) -> impl Iterator<Item = (&'a String, &'a Row)> {
        self.rows()
            .filter(move |(_, row)| row.goal.as_deref() == Some(goal))
    }

    pub fn row_mut(&mut self, session: &str) -> &mut Row {
        self.changed.insert(session.to_owned());
        self.rows.entry(session.to_owned()).or_default()
    }

    pub fn visits(&self) -> &[Visit] {
        &self.visits
    }

    pub fn visit(&mut self, visit: Visit) {
        self.visits.push(visit);
    }

    pub fn trusts(&self, journal: &Journal, digest: &str) -> bool {
        let stored = || {
            let digests = journal.rows("SELECT digest FROM trusted_rules", [], |row| row.get(0));
            digests.unwrap_or_default().into_iter().collect()
        };
        self.newly_trusted.contains(digest) || self.trusted.get_or_init(stored).contains(digest)
    }

    /// Does nothing where it could not be remembered.
    pub fn trust(&mut self, digest: String) {
        if self.is_stored {
            self.newly_trusted.insert(digest);
        }
    }
}
