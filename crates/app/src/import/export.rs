//! The records and sessions of an export, put back as they were.

use crumbtrail_core::{Place, Result, Session, Shelf, host_title};
use crumbtrail_core::{Record, Store, Visit};
use crumbtrail_import::{Copied, ImportBatch, ShelfFile};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::{Doc, Kind, Ref};
use crumbtrail_model::{mask, text};
use crumbtrail_sessions::{all_forgotten, forgotten_at, trail_of};

use super::past::place_of_file;
use super::report::{Effect, ImportedRecord, ImportedSession, ImportedSource};

/// Leaves in `batch` the sessions whose trails are yet to be written.
pub fn take_export(
    store: &mut Store,
    batch: &mut ImportBatch,
    report: &mut ImportedSource,
) -> Result {
    leave_out_forgotten(store, batch, &mut report.remarks);
    for copy in std::mem::take(&mut batch.copies) {
        let Some(place) = place_of_file(store, &copy.file) else {
            report
                .remarks
                .push(format!("{} is not a record's path", copy.file.path));
            continue;
        };
        let (record, effect) = take_copy(store, &copy, place, batch, &mut report.remarks)?;
        let located = store.locate(&record);
        report.records.push(ImportedRecord { located, effect });
    }
    batch.sessions.retain_mut(|session| {
        session.id = Session::new(&session.id, None, Runtime::default()).id;
        let is_forgotten = forgotten_at(store.project, &session.id).is_some();
        let is_new = !is_forgotten && trail_of(store.project, &session.id).heartbeat().is_none();
        report.sessions.push(ImportedSession {
            reference: Ref::to(&session.id),
            effect: if is_new {
                Effect::New
            } else if is_forgotten {
                Effect::Skipped
            } else {
                Effect::Unchanged
            },
        });
        if is_new
            && session.saved.or(session.covered).is_some()
            && store.sessions.get(&session.id).is_none()
        {
            let row = store.sessions.row_mut(&session.id);
            row.name = host_title(session.trail.last().map_or("", |entry| &entry.host)).to_owned();
            row.goal.clone_from(&session.goal);
            (row.active, row.covered) = (
                session.saved.unwrap_or_default(),
                session.covered.unwrap_or_default(),
            );
        }
        is_new
    });
    Ok(())
}

/// An export that is older than a `forget` still has the text.
fn leave_out_forgotten(store: &Store, batch: &mut ImportBatch, remarks: &mut Vec<String>) {
    let forgotten = all_forgotten(store.project);
    let is_kept = |file: &ShelfFile| {
        place_of_file(store, file).is_none_or(|it| !forgotten.contains(&text::digest(it.id())))
    };
    let all = batch.copies.len();
    batch.copies.retain(|copy| is_kept(&copy.file));
    for step in &mut batch.past {
        step.files.retain(is_kept);
    }
    if let count @ 1.. = all - batch.copies.len() {
        remarks.push(format!(
            "{} left out",
            text::count(count, "forgotten record")
        ));
    }
}

fn take_copy(
    store: &mut Store,
    copy: &Copied,
    mut place: Place,
    batch: &ImportBatch,
    remarks: &mut Vec<String>,
) -> Result<(Record, Effect)> {
    let text = copy.file.text.as_deref().unwrap_or_default();
    // The project's mark goes on each record, since this project may refuse it.
    let marked = |text: &str| {
        let mut doc = Doc::parse(text);
        batch.marks.write(&mut doc);
        doc
    };
    let mut effect = Effect::New;
    if let Some(old) = store.find(place.kind, place.id()).cloned() {
        let ours = mask::mask(&store.doc(&old.place)?.text()).into_owned();
        let is_ours = |text: &str| ours == text || ours == marked(text).text();
        if is_ours(text) {
            return Ok((old, Effect::Unchanged));
        }
        // Only what the export has grown out of is replaced.
        let mut earlier = batch.past.iter().flat_map(|step| &step.files);
        if !earlier.any(|file| file.text.as_deref().is_some_and(is_ours))
            || store.doc_to_edit(&old.place).is_err()
        {
            let id = old.id();
            remarks.push(format!("{id} has changed here and stays as it is; `crumbs log {id}` lists the export's versions too"));
            return Ok((old, Effect::Skipped));
        }
        let shelf = if copy.file.private {
            Shelf::Private
        } else {
            old.place.shelf
        };
        (place, effect) = (place.on(shelf), Effect::Updated);
        if place != old.place {
            store.set(&old.place, None);
        }
    }
    let record = store.put(&place, &marked(text));
    if copy.trusted && matches!(place.kind, Kind::Rule | Kind::Note) {
        if place.kind == Kind::Rule
            && !store
                .sessions
                .trusts(&store.journal, &record.summary.digest)
        {
            remarks.push(format!(
                "agents will follow the rule: {}",
                record.summary.line
            ));
        }
        store.sessions.trust(record.summary.digest.clone());
    }
    for visit in &copy.visits {
        store.sessions.visit(Visit {
            goal: record.id().to_owned(),
            branch: visit.branch.clone(),
            worktree: store.project.worktree_id.clone(),
            at: visit.at,
        });
    }
    Ok((record, effect))
}
