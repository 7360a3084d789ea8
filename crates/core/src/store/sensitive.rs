//! Which records must stay on this machine. The guard, `share`, recall and `push` all ask here.

use std::collections::{HashMap, HashSet};

use crumbtrail_model::Kind;
use crumbtrail_model::doc::Problem;

use super::Store;
use super::records::Record;
use crate::files;
use crate::project::Project;
use crate::shelf::SHELF;

/// A mark on a goal, or on one of its checkpoints or dead ends, covers the goal and every record
/// that names it. A mark in the project's settings covers everything.
pub struct Sensitive {
    is_project: bool,
    /// For each covered goal, the words that say why.
    goals: HashMap<String, String>,
}

impl Sensitive {
    pub fn among<'r>(project: &Project, records: impl IntoIterator<Item = &'r Record>) -> Self {
        let mut goals = HashMap::new();
        for record in records {
            let (Some(mark), Some(goal)) = (&record.summary.mark, record.goal()) else {
                continue;
            };
            let kind = record.place.kind;
            if kind == Kind::Goal {
                let why = format!("belongs to a goal that {}", mark.message);
                goals.insert(goal.to_owned(), why);
            } else if kind.follows_goal() {
                let (noun, id) = (kind.noun(), record.id());
                let why = format!("is part of work whose {noun} {id} {}", mark.message);
                goals.entry(goal.to_owned()).or_insert(why);
            }
        }
        Self {
            is_project: project.is_sensitive(),
            goals,
        }
    }

    pub fn covers(&self, record: &Record) -> bool {
        self.reason(record).is_some()
    }

    /// Why a record is covered, in words that follow its name.
    pub fn reason(&self, record: &Record) -> Option<Problem> {
        (record.summary.mark.clone()).or_else(|| self.inherited(record.goal()))
    }

    /// Why whatever belongs to `goal`, or to none, is covered without a mark of its own.
    pub fn inherited(&self, goal: Option<&str>) -> Option<Problem> {
        let of_goal = goal.and_then(|goal| self.goals.get(goal)).cloned();
        let of_project = || {
            format!(
                "is in a project that {SHELF}/{} marks as sensitive",
                files::CONFIG
            )
        };
        let why = of_goal.or_else(|| self.is_project.then(of_project))?;
        Some(Problem::at(0, why))
    }
}

impl Store<'_> {
    pub fn sensitive(&self) -> Sensitive {
        let named: HashSet<_> = self.all_records().filter_map(Record::goal).collect();
        // A goal whose file is gone still covers what it has left behind.
        let gone = named
            .into_iter()
            .filter(|id| self.find(Kind::Goal, id).is_none());
        let gone: Vec<_> = gone.filter_map(|id| self.last_seen_goal(id)).collect();
        let mut sensitive = Sensitive::among(self.project, self.all_records().chain(&gone));
        for copy in self.conflict_copies() {
            if let Some(why) = sensitive.goals.get(&copy.original).cloned() {
                sensitive.goals.insert(copy.place.id().to_owned(), why);
            }
        }
        sensitive
    }

    fn last_seen_goal(&self, id: &str) -> Option<Record> {
        let sql =
            "SELECT number FROM versions WHERE id = ? AND path GLOB '*goals/*' AND content NOT NULL
                   ORDER BY number DESC LIMIT 1";
        let number = self.journal.rows(sql, [id], |row| row.get(0)).ok()?.pop()?;
        self.journal.version(number).ok()??.record()
    }
}
