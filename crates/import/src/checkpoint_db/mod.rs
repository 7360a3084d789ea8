//! `checkpoints.db`, where agent-checkpoint-mcp keeps every save of every project of one user.
//!
//! The saves of one plan become a goal with a checkpoint, and each save a version of the two. All
//! of it is private, as the database was.

mod rows;
mod steps;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crumbtrail_model::record;
use crumbtrail_model::{Checkpoint, Kind, Status, text};

use rows::Row;
pub use steps::{StepStatus, Steps, done_items};

use crate::{
    Draft, Format, GOAL_LAYOUT, ImportBatch, OUTCOME, Operation, Result, Step, Target, User,
    id_for, record_of,
};

const FILE: &str = "checkpoints.db";
const TOOL: &str = "agent-checkpoint-mcp";

/// The key of a checkpoint that holds the id of its row.
pub const ROW_KEY: &str = "old_id";
/// The key that holds [`SNAPSHOT`] if the row was recovered from a transcript.
pub const KIND_KEY: &str = "old_kind";
pub const SNAPSHOT: &str = "precompact";
/// What a snapshot has for its finished work when it found no todo list.
pub const UNKNOWN_WORK: &str = "(unknown — see raw context below)";
const UNKNOWN_PLAN: &str = "(no todo list found";

pub(crate) const FORMAT: Format = Format {
    name: "checkpoint-db",
    title: TOOL,
    names: &[FILE],
    elsewhere,
    recognises: |probe| probe.start.starts_with("SQLite format 3"),
    read,
};

fn elsewhere(user: &User) -> Vec<PathBuf> {
    let shared = if cfg!(windows) {
        user.path_in("LOCALAPPDATA")
            .or(user.below_home("AppData/Local"))
    } else if cfg!(target_os = "macos") {
        user.below_home("Library/Application Support")
    } else {
        user.path_in("XDG_DATA_HOME")
            .or(user.below_home(".local/share"))
    };
    let folder = user
        .path_in("AGENT_CHECKPOINT_HOME")
        .or(shared.map(|data| data.join(TOOL)));
    Vec::from_iter(folder.map(|folder| folder.join(FILE)))
}

fn read(path: &Path, target: &Target) -> Result<ImportBatch> {
    let mut batch = ImportBatch::default();
    let (rows, projects) = rows::read(path, &mut batch.remarks, |all| own_keys(all, target))?;
    let others = projects.len() - own_keys(&projects, target).len();
    if rows.is_empty() && others > 0 {
        let named: Vec<_> = projects.iter().take(5).map(String::as_str).collect();
        batch.remarks.push(format!(
            "it has nothing of this project, only of {}{}; if the project has moved, add --moved-from FOLDER",
            named.join(", "),
            if others > 5 { " and others" } else { "" },
        ));
    }
    if let Some(moved) = rows.first().filter(|row| !is_own(&row.project, target)) {
        let folder = &moved.project;
        batch.remarks.push(format!(
            "{folder} is gone, and is taken for this project's earlier folder"
        ));
    }
    let threads = threads(&rows);
    let latest = rows.last().map(|row| row.id);
    let mut past = Vec::new();
    for thread in &threads {
        let goal = goal_id(thread);
        for (nth, row) in thread.iter().enumerate() {
            let mut then = plan(&goal, &thread[..=nth], path);
            then.doc.set("status", row.goal_status().word());
            let saved = checkpoint(&goal, &[row], path);
            let step = Step {
                at: row.at,
                branch: None,
                operation: Some(Operation {
                    session: row.session.clone(),
                    who: TOOL.to_owned(),
                    ..Operation::default()
                }),
                files: vec![then.as_file(), saved.as_file()],
            };
            past.push(((row.at, row.id), step));
        }
        let mut plan = plan(&goal, thread, path);
        let status = thread
            .last()
            .map_or(Status::Active, |row| row.goal_status());
        // The old tool offered only the latest save, so other plans were given up long ago.
        if status.is_open() && thread.last().map(|row| row.id) != latest {
            plan.doc.set("status", Status::Archived.word());
            plan.doc.set("reason", "A later plan took its place");
        } else {
            plan.doc.set("status", status.word());
            plan.in_hand = status.is_open();
        }
        for draft in [plan, checkpoint(&goal, thread, path)] {
            batch.ids.insert(draft.id.to_ascii_lowercase());
            batch.drafts.push(draft);
        }
    }
    past.sort_by_key(|&(order, _)| order);
    batch.past.extend(past.into_iter().map(|(_, step)| step));
    Ok(batch)
}

fn is_own(key: &str, target: &Target) -> bool {
    target.folders.iter().any(|folder| folder == Path::new(key))
}

/// The keys of this project. Moving a project orphans its rows, so without any, the only one of the
/// same name whose folder is gone will do.
fn own_keys(all: &BTreeSet<String>, target: &Target) -> Vec<String> {
    let own: Vec<_> = all
        .iter()
        .filter(|key| is_own(key, target))
        .cloned()
        .collect();
    let name = target.root.file_name().and_then(|name| name.to_str());
    let is_orphan =
        |key: &&String| key.rsplit(['/', '\\']).next() == name && !Path::new(key).exists();
    let orphans: Vec<_> = all.iter().filter(is_orphan).cloned().collect();
    if own.is_empty() && orphans.len() == 1 {
        orphans
    } else {
        own
    }
}

/// The rows of each plan, oldest first. A snapshot without a plan goes with the work around it.
fn threads(rows: &[Row]) -> Vec<Vec<&Row>> {
    let mut threads: Vec<Vec<&Row>> = Vec::new();
    for row in rows {
        let goes_on = |thread: &Vec<&Row>| {
            let is_open = thread
                .last()
                .is_some_and(|last| last.goal_status().is_open());
            let known = thread.iter().rev().find_map(|earlier| {
                Some((
                    earlier.steps.as_ref()?,
                    earlier.status.finished(earlier.step),
                ))
            });
            match (known, &row.steps) {
                (Some((known, finished)), Some(steps)) if is_open => {
                    steps.continues(row.status.finished(row.step), &known.titles, finished)
                }
                (Some((known, _)), Some(steps)) => steps.titles == known.titles,
                _ => {
                    is_open
                        && threads
                            .last()
                            .is_some_and(|last| std::ptr::eq(last, thread))
                }
            }
        };
        let mut thread = match threads.iter().rposition(goes_on) {
            Some(at) => threads.remove(at),
            None => Vec::new(),
        };
        thread.push(row);
        threads.push(thread);
    }
    threads
}

/// Made of the first row alone, so that later saves leave it as it is.
fn goal_id(thread: &[&Row]) -> String {
    thread.first().map_or_else(String::new, |first| {
        let title = first
            .steps
            .as_ref()
            .map_or("recovered work".into(), Steps::title);
        id_for(
            &title,
            &format!("{} {} {}", first.id, first.session, first.at),
        )
    })
}

/// The goal after `rows`, without its status.
fn plan(id: &str, rows: &[&Row], path: &Path) -> Draft {
    let planned = rows
        .iter()
        .rev()
        .find_map(|row| Some((row, row.steps.as_ref()?)));
    let mut text = String::new();
    match planned {
        Some((row, steps)) => {
            text += &format!("# {}\n\n## Tasks\n", steps.title());
            for (title, number) in steps.titles.iter().zip(1..) {
                let mark = row.status.mark_of(number, row.step).checkbox();
                text += &format!("\n- {mark} {title} ^t{number}\n");
            }
        }
        None => text += "# Work recovered from a transcript\n",
    }
    let mut doc = record_of(&text);
    doc.set("status", Status::Active.word());
    doc.set(
        "created",
        &rows
            .first()
            .map(|row| text::stamp(row.at))
            .unwrap_or_default(),
    );
    if let Some((_, steps)) = planned {
        doc.set_section(OUTCOME, &steps.prose, GOAL_LAYOUT);
    }
    Draft {
        private: true,
        ..Draft::new(Kind::Goal, id.to_owned(), doc, path)
    }
}

/// Where the work stands after `rows`. A snapshot adds to the agent's own last save, and does not
/// hide it.
fn checkpoint(goal: &str, rows: &[&Row], path: &Path) -> Draft {
    let mut saved = Checkpoint {
        goal: Some(goal.to_owned()),
        ..Checkpoint::default()
    };
    let stated = rows.iter().rposition(|row| !row.is_snapshot);
    let stated = if rows.last().is_some_and(|l| l.is_snapshot) {
        stated.and_then(|at| rows.get(at))
    } else {
        None
    };
    let mut draft = Draft::new(
        Kind::Checkpoint,
        format!("{goal}-checkpoint"),
        record::blank(),
        path,
    );
    draft.private = true;
    let Some(last) = rows.last() else {
        return draft;
    };
    (saved.saved, saved.next) = (Some(last.at), last.remains.clone());
    for row in stated
        .into_iter()
        .chain([last])
        .filter(|row| row.done != UNKNOWN_WORK)
    {
        let new: Vec<_> = done_items(&row.done)
            .into_iter()
            .filter(|i| !saved.done.contains(i))
            .collect();
        saved.done.extend(new);
    }
    if let Some(stated) = stated.filter(|stated| last.steps.is_none() || last.step <= stated.step) {
        saved.direction = std::mem::replace(&mut saved.next, stated.remains.clone());
    }
    saved.write(&mut draft.doc);
    draft.doc.set(ROW_KEY, &last.id.to_string());
    draft
        .doc
        .set(KIND_KEY, if last.is_snapshot { SNAPSHOT } else { "" });
    draft.keep("step", &last.as_stated);
    draft
}
