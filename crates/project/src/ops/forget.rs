//! Removing something for good: from the shelves, the sessions, the journal, the index and the
//! team server.

use std::collections::BTreeSet;
use std::fs;

use crumbtrail_model::record::{Kind, Ref};
use crumbtrail_model::trail::Event;
use serde::Serialize;

use super::Located;
use crate::project::SHELF;
use crate::store::{INDEX_FILE, Place, Record, Shelf, Store, Target, not_found};
use crate::team::TeamForgetting;
use crate::{Error, Project, Result, disk};

#[derive(Clone, Debug)]
pub enum Forget {
    /// A record or a session. A goal takes its checkpoints and dead ends with it.
    Named(String),
    Everything,
}

#[derive(Clone, Debug, Serialize)]
pub struct Forgotten {
    /// False for a preview.
    pub forgotten: bool,
    pub records: Vec<Located>,
    pub sessions: Vec<Ref>,
    /// How many remembered versions go with them.
    pub versions: usize,
    /// Whether a commit holds one of the files. Git's history is never rewritten.
    pub in_git_history: bool,
    /// Copies in other worktrees, which are not this one's to remove.
    pub other_copies: Vec<String>,
    /// Set if a team server may have any of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<TeamForgetting>,
}

/// The versions of one record: those with its id, at paths that match a pattern.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Past {
    id: String,
    paths: String,
}

impl Project {
    /// Unless `confirmed`, only says what would go.
    pub fn forget(&self, what: &Forget, confirmed: bool) -> Result<Forgotten> {
        let mut store = Store::open(self, confirmed)?;
        let (records, sessions) = match what {
            Forget::Named(typed) => store.named(typed)?,
            Forget::Everything => {
                let sessions = self.trail_files().into_iter().map(|(trail, _)| trail.id);
                (store.all_records().cloned().collect(), sessions.collect())
            }
        };
        let everything = matches!(what, Forget::Everything);
        let goal = records
            .first()
            .filter(|first| first.place.kind == Kind::Goal)
            .map(Record::id);
        let pasts = store.pasts(&records, goal, everything)?;
        let mut versions = Vec::new();
        for Past { id, paths } in &pasts {
            let condition = "id = ? AND versions.path GLOB ?";
            versions.extend(store.journal.versions(condition, [id, paths], usize::MAX)?);
        }
        let places = records
            .iter()
            .map(|record| &record.place)
            .chain(versions.iter().map(|v| &v.place));
        let places: BTreeSet<Place> = places.cloned().collect();
        let shared: Vec<_> = places
            .iter()
            .filter(|place| place.shelf == Shelf::Shared)
            .collect();
        let paths: Vec<_> = shared.iter().map(|place| self.display(place)).collect();
        let paths: Vec<_> = if everything {
            vec![SHELF]
        } else {
            paths.iter().map(String::as_str).collect()
        };
        let siblings = store.siblings();
        let copies = siblings
            .iter()
            .flat_map(|shelf| shared.iter().map(|place| shelf.root.join(place.path())));
        let mut report = Forgotten {
            forgotten: confirmed,
            records: records.iter().map(|record| store.locate(record)).collect(),
            sessions: sessions.iter().map(|id| Ref::to(id)).collect(),
            versions: versions.len(),
            in_git_history: self
                .git()
                .and_then(|git| git.history_has(&paths))
                .unwrap_or(false),
            other_copies: copies
                .filter(|path| path.exists())
                .map(|path| path.display().to_string())
                .collect(),
            team: self.plan_team_forgetting(
                &store,
                &places,
                everything,
                confirmed && store.journal.writable,
            )?,
        };
        if !confirmed {
            return Ok(report);
        }
        if !store.journal.writable {
            return Err(Error::DataReadOnly(self.env.data.clone()));
        }
        // Also where the record has a twin that it was hiding.
        for place in &places {
            for (shelf, archived) in [Shelf::Private, Shelf::Shared]
                .map(|s| [(s, false), (s, true)])
                .concat()
            {
                store.set(&place.on(shelf).in_archive(archived), None);
            }
        }
        store.commit_unremembered()?;
        store.purge_journal(&pasts, &sessions, everything)?;
        self.purge_data_folder(goal, &sessions)?;
        store.purge_recall(everything)?;
        if everything {
            self.forget_kept_notes()?;
        }
        drop(store);
        report.team = report.team.map(|_| self.tell_team_to_forget());
        Ok(report)
    }

    fn purge_data_folder(&self, goal: Option<&str>, sessions: &[String]) -> Result {
        let remove = |path: &std::path::Path| {
            disk::remove_if_present(path).map_err(Error::io("remove", path))
        };
        for (trail, _) in self.trail_files() {
            if sessions.contains(&trail.id) {
                self.forget_session(&trail)?;
            } else if let Some(id) = goal {
                trail.scrub(id, |entry| {
                    for event in &mut entry.events {
                        if let Event::Briefed { goal, .. } = event {
                            goal.take_if(|goal| goal == id);
                        }
                    }
                })?;
            }
        }
        // The index is rebuilt from what is left. A journal that was set aside cannot be searched,
        // and a killed writer may have left a copy under a temporary name.
        let folders = [
            self.data.clone(),
            self.shelf(Shelf::Private).root,
            self.shared_shelf(),
        ];
        let folders = folders.iter().filter(|folder| !folder.is_symlink());
        for file in folders
            .filter_map(|folder| fs::read_dir(folder).ok())
            .flatten()
            .flatten()
        {
            let name = file.file_name().to_string_lossy().into_owned();
            let is_leftover = name.starts_with('.') && name.ends_with(".tmp");
            if name.starts_with(INDEX_FILE) || name.starts_with("journal.db.damaged") || is_leftover
            {
                remove(&file.path())?;
            }
        }
        Ok(())
    }
}

impl Store<'_> {
    fn named(&self, typed: &str) -> Result<(Vec<Record>, Vec<String>)> {
        match self.target(typed)? {
            Some(Target { record, item: None }) => Ok((self.family(&record), Vec::new())),
            Some(_) => Err(Error::Invalid(
                "a task or detour cannot be forgotten alone; drop it, or forget its goal".into(),
            )),
            None => match self.remembered(typed)? {
                Some(record) => Ok((self.family(&record), Vec::new())),
                None => {
                    let session = self.project.session_named(typed)?;
                    Ok((
                        Vec::new(),
                        vec![session.ok_or_else(|| not_found("record", typed))?],
                    ))
                }
            },
        }
    }

    /// Those of `records`, and of what once belonged to `goal`.
    fn pasts(
        &self,
        records: &[Record],
        goal: Option<&str>,
        everything: bool,
    ) -> Result<BTreeSet<Past>> {
        let paths_of = |kind: Kind| format!("*{}/*", kind.folder());
        let past = |kind: Kind, id: String| {
            // Under another kind the id is this record before a move by hand, unless it is there still.
            let is_namesake = |other: Kind| other != kind && self.find(other, &id).is_some();
            let paths = match !everything && Kind::ALL.into_iter().any(is_namesake) {
                true => paths_of(kind),
                false => "*".to_owned(),
            };
            Past { id, paths }
        };
        let present = (records.iter()).map(|record| past(record.place.kind, record.id().into()));
        let mut pasts: BTreeSet<_> = present.collect();
        for kind in [Kind::Checkpoint, Kind::DeadEnd] {
            let sql = "SELECT DISTINCT id FROM versions WHERE ?3 OR (goal = ?1 AND path GLOB ?2)";
            let values = rusqlite::params![goal, paths_of(kind), everything];
            let members = self.journal.rows(sql, values, |row| row.get(0))?;
            pasts.extend(members.into_iter().map(|id| past(kind, id)));
        }
        Ok(pasts)
    }

    fn purge_journal(
        &self,
        pasts: &BTreeSet<Past>,
        sessions: &[String],
        everything: bool,
    ) -> Result {
        let journal = &self.journal;
        journal.make_final()?;
        journal.write(|| {
            for Past { id, paths } in pasts {
                // An operation's summary quotes titles, and it can no longer be undone whole.
                for sql in [
                    "UPDATE operations SET summary = 'changed something since forgotten', state = 'final'
                     WHERE id IN (SELECT operation FROM versions WHERE id = ?1 AND path GLOB ?2)",
                    "DELETE FROM seen
                     WHERE version IN (SELECT number FROM versions WHERE id = ?1 AND path GLOB ?2)",
                    "DELETE FROM versions WHERE id = ?1 AND path GLOB ?2",
                    "DELETE FROM visits WHERE goal = ?1 AND 'goals/' GLOB ?2",
                    "DELETE FROM sessions WHERE goal = ?1 AND 'goals/' GLOB ?2",
                ] {
                    journal.execute(sql, [id, paths])?;
                }
                journal.execute("UPDATE sessions SET notice = NULL WHERE instr(notice, ?)", [id])?;
            }
            for session in sessions {
                journal.execute("DELETE FROM sessions WHERE id = ?", [session])?;
                journal.execute("UPDATE operations SET session = '' WHERE session = ?", [session])?;
            }
            for table in ["sessions", "visits", "trusted_rules", "foreign_texts"].iter().filter(|_| everything) {
                journal.execute(&format!("DELETE FROM {table}"), [])?;
            }
            let sql = "DELETE FROM operations WHERE id NOT IN (SELECT operation FROM versions WHERE operation NOT NULL)";
            journal.execute(sql, [])
        })?;
        Ok(journal.db.execute_batch("VACUUM")?)
    }
}
