//! The table, read from a copy.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crumbtrail_model::Status;
use jiff::Timestamp;
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::{SNAPSHOT, StepStatus, Steps, UNKNOWN_PLAN};
use crate::{Error, Result, file, time};

const MAX_BYTES: u64 = 1 << 30;

#[derive(Debug)]
pub struct Row {
    pub id: i64,
    pub project: String,
    pub session: String,
    pub at: Timestamp,
    pub is_snapshot: bool,
    /// `None` for a snapshot that found no plan.
    pub steps: Option<Steps>,
    pub step: usize,
    pub status: StepStatus,
    /// The step, total and status, which nothing has checked.
    pub as_stated: String,
    pub done: String,
    pub remains: String,
}

impl Row {
    pub fn goal_status(&self) -> Status {
        let total = self.steps.as_ref().map_or(1, |steps| steps.titles.len());
        self.status.of_goal(self.step, total)
    }
}

/// The rows of the projects that `choose` picks, oldest first, and the keys of all projects.
pub fn read(
    path: &Path,
    remarks: &mut Vec<String>,
    choose: impl Fn(&BTreeSet<String>) -> Vec<String>,
) -> Result<(Vec<Row>, BTreeSet<String>)> {
    let mut scratch = tempfile::Builder::new();
    #[cfg(unix)]
    scratch.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = scratch
        .prefix("crumbs")
        .tempdir()
        .map_err(|error| Error::new(path, error))?;
    let copy = scratch.path().join("copy.db");
    snapshot(path, &copy).map_err(|error| Error::new(path, error))?;
    let mut query = || {
        let db = Connection::open(&copy)?;
        let mut keys = db.prepare("SELECT DISTINCT project FROM checkpoints")?;
        let keys: BTreeSet<String> = keys
            .query_map([], |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?;
        let mut of_project = db.prepare(
            "SELECT id, project, session_id, created_at, kind, plan, current_step, total_steps,
                    step_status, what_was_done, what_remains
             FROM checkpoints WHERE project = ? ORDER BY id",
        )?;
        let mut rows: Vec<Row> = Vec::new();
        for key in choose(&keys) {
            let mut found = of_project.query([key])?;
            while let Some(found) = found.next()? {
                let before = rows.last().map(|row| row.at).unwrap_or_default();
                rows.push(row(found, before, remarks)?);
            }
        }
        rows.sort_by_key(|row| (row.at, row.id));
        Ok((rows, keys))
    };
    query().map_err(|error: rusqlite::Error| Error::new(path, error))
}

/// Copies a database with its log, which alone has the latest rows while a server runs. SQLite
/// would write beside the original even to read it.
fn snapshot(from: &Path, to: &Path) -> io::Result<()> {
    let log_of = |path: &Path| {
        let mut name = path.as_os_str().to_owned();
        name.push("-wal");
        PathBuf::from(name)
    };
    let files = [(from.to_owned(), to.to_owned()), (log_of(from), log_of(to))];
    let state = || {
        let stamp = |file: &Path| {
            fs::metadata(file)
                .ok()
                .map(|m| (m.len(), m.modified().ok()))
        };
        [stamp(&files[0].0), stamp(&files[1].0)]
    };
    for _ in 0..20 {
        let before = state();
        if before.iter().flatten().any(|&(size, _)| size > MAX_BYTES) {
            return Err(io::Error::other("over the limit of 1 GiB"));
        }
        for (from, to) in &files {
            // Not `fs::copy`, which would make the copy of a read-only file read-only.
            let mut copy = fs::File::create(to)?;
            match fs::File::open(from) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                original => _ = io::copy(&mut original?, &mut copy)?,
            }
        }
        if state() == before {
            return Ok(());
        }
    }
    Err(io::Error::other(
        "it keeps changing; stop the server and try again",
    ))
}

/// SQLite lets any column hold any type, so each is read as text.
fn row(
    found: &rusqlite::Row,
    before: Timestamp,
    remarks: &mut Vec<String>,
) -> rusqlite::Result<Row> {
    let text = |column: usize| {
        Ok::<_, rusqlite::Error>(match found.get_ref(column)? {
            ValueRef::Null => String::new(),
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => number.to_string(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                file::clean(&String::from_utf8_lossy(bytes))
                    .trim()
                    .to_owned()
            }
        })
    };
    let (id, plan) = (found.get(0)?, text(5)?);
    let (step, total, status) = (text(6)?, text(7)?, text(8)?);
    let at = time::parse(&text(3)?).unwrap_or_else(|cause| {
        remarks.push(format!(
            "row {id}: {cause}; it has the time of the row before it"
        ));
        before
    });
    Ok(Row {
        id,
        project: text(1)?,
        session: text(2)?,
        at,
        is_snapshot: text(4)? == SNAPSHOT,
        steps: (!plan.starts_with(UNKNOWN_PLAN))
            .then(|| Steps::parse(&plan, total.parse().unwrap_or(0))),
        step: step.parse().unwrap_or(1).max(1),
        status: status.parse().unwrap_or(StepStatus::InProgress),
        as_stated: format!("{step}/{total} ({status})"),
        done: text(9)?,
        remains: text(10)?,
    })
}
