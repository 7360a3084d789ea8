//! Keeping the shelves small and sound. Nothing is reworded, and nothing is deleted.

use crumbtrail_core::{Error, Project, Result};
use crumbtrail_core::{MAX_DONE, Record, Store, Undo};
use crumbtrail_model::record;
use crumbtrail_model::{Kind, checkpoint, merge, repair, text};
use serde::Serialize;

const KEPT_DONE: usize = MAX_DONE / 2;

#[derive(Clone, Debug, Serialize)]
pub struct TidyStep {
    pub file: String,
    pub action: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tidied {
    /// False for a preview.
    pub written: bool,
    pub steps: Vec<TidyStep>,
    /// Files that were left alone, each with the reason.
    pub refused: Vec<TidyStep>,
}

pub fn tidy(project: &Project, write: bool) -> Result<Tidied> {
    let mut store = if write {
        Store::open_to_write(project)?
    } else {
        Store::open(project)?
    };
    let mut tidied = Tidied {
        written: write,
        ..Tidied::default()
    };
    let mut note = |record: &Record, outcome: Result<Option<String>>| {
        let (list, action) = match outcome {
            Ok(None) => return,
            Ok(Some(action)) => (&mut tidied.steps, action),
            Err(Error::Damaged { place, problem }) => {
                let line = place.rsplit(':').next().unwrap_or_default();
                (&mut tidied.refused, format!("line {line}: {problem}"))
            }
            Err(error) => (&mut tidied.refused, error.to_string()),
        };
        list.push(TidyStep {
            file: project.display(&record.place),
            action,
        });
    };
    let live = |store: &Store| {
        store
            .all_records()
            .filter(|r| !r.place.archived)
            .cloned()
            .collect::<Vec<_>>()
    };
    for record in live(&store) {
        note(&record, resolve_conflict(&mut store, &record));
        note(&record, repair_text(&mut store, &record));
    }
    let is_sound = |record: &Record| !record.summary.problems.iter().any(|p| p.blocks_writes);
    for record in live(&store).iter().filter(|record| is_sound(record)) {
        let outcome = match reason_to_archive(&store, record) {
            Some(reason) => (store.relocate(&record.place, &record.place.in_archive(true)))
                .map(|()| Some(format!("archive: {reason}"))),
            None => fold_done(&mut store, record),
        };
        note(record, outcome);
    }
    if write {
        crumbtrail_notes::commit(
            &mut store,
            &format!("tidied up in {}", text::count(tidied.steps.len(), "step")),
            Undo::Allowed,
        )?;
    }
    Ok(tidied)
}

fn resolve_conflict(store: &mut Store, record: &Record) -> Result<Option<String>> {
    if record.summary.problems.is_empty() {
        return Ok(None);
    }
    // What cannot be read or resolved is reported by the next step.
    let doc = store
        .doc(&record.place)
        .ok()
        .filter(|doc| doc.has_conflict());
    Ok(doc
        .and_then(|doc| merge::resolve_markers(&doc, store.project.now()))
        .map(|resolved| {
            store.put(&record.place, &resolved);
            "resolve the merge conflict, keeping both sides".to_owned()
        }))
}

fn repair_text(store: &mut Store, record: &Record) -> Result<Option<String>> {
    let mut doc = store.doc_to_edit(&record.place)?;
    let lines = repair::repair(&mut doc);
    Ok((lines > 0).then(|| {
        store.put(&record.place, &doc);
        format!(
            "repair mis-decoded characters in {}",
            text::count(lines, "line")
        )
    }))
}

fn reason_to_archive(store: &Store, record: &Record) -> Option<String> {
    let finished = |goal: &Record| {
        let status = goal.summary.status.filter(|status| !status.is_open())?;
        Some(format!("the goal is {}", status.word()))
    };
    match record.place.kind {
        Kind::Goal => finished(record),
        Kind::Checkpoint => {
            let goal = store.find(Kind::Goal, record.summary.goal.as_ref()?)?;
            finished(goal).or_else(|| {
                let (branch, all) = (record.summary.branch.as_ref()?, store.project.branches()?);
                let is_alive = all.local.contains(branch)
                    || all.remote.contains(branch)
                    || store.project.branch.as_ref() == Some(branch);
                // An open goal's newest checkpoint is where its work goes on, wherever it was saved.
                let is_newest = store
                    .of_goal(Kind::Checkpoint, goal.id())
                    .iter()
                    .rfind(|c| !c.place.archived)?
                    .id()
                    == record.id();
                (!is_alive && !is_newest && is_absorbed(store, record, goal))
                    .then(|| format!("the branch {branch} is gone"))
            })
        }
        _ => None,
    }
}

/// Whether the goal's other checkpoints have all that this one calls done. The next save sees to it.
fn is_absorbed(store: &Store, record: &Record, goal: &Record) -> bool {
    let done = |record: &Record| {
        store
            .doc(&record.place)
            .map(|doc| checkpoint::Checkpoint::read(&doc).done)
            .unwrap_or_default()
    };
    let others = store.of_goal(Kind::Checkpoint, goal.id()).into_iter();
    let others = others.filter(|other| other.at() > record.at() || other.summary.at.is_none());
    let known: Vec<String> = others.flat_map(done).collect();
    done(record).iter().all(|item| known.contains(item))
}

/// Each fold is a file of its own, so that two branches never tidy into the same one.
fn fold_done(store: &mut Store, record: &Record) -> Result<Option<String>> {
    let (Some(goal), true) = (&record.summary.goal, record.summary.done > KEPT_DONE) else {
        return Ok(None);
    };
    let (mut doc, mut archive) = (store.doc_to_edit(&record.place)?, record::blank());
    archive.set("goal", goal);
    let moved = checkpoint::fold_done(&mut doc, KEPT_DONE, &mut archive);
    let place = store.new_place(
        record.place.shelf,
        Kind::Checkpoint,
        &format!("done {goal}"),
    )?;
    store.put(&place.in_archive(true), &archive);
    store.put(&record.place, &doc);
    Ok(Some(format!(
        "archive {}",
        text::count(moved, "old done item")
    )))
}
