//! Bringing back what the journal remembers. Only these two operations let it overwrite a file.

use std::collections::HashSet;

use crumbtrail_core::{Changed, Record, Store, Undo, Version, titled};
use crumbtrail_core::{Error, Project, Result, Shelf};
use crumbtrail_model::Kind;
use crumbtrail_model::{mask, text};

use crate::lookup::subject_named;

/// Takes back the last operation in this worktree; an agent can take back only its own.
pub fn undo(project: &Project) -> Result<Changed> {
    let mut store = Store::open_to_write(project)?;
    let session = (!project.session.is_terminal()).then_some(&project.session.id);
    let condition = "state = 'undoable' AND worktree = ?1 AND session = coalesce(?2, session)";
    let operation = store
        .journal
        .operation(condition, rusqlite::params![project.worktree_id, session])?;
    let operation = operation.ok_or_else(|| Error::Refused("there is nothing to undo".into()))?;
    let mut records = Vec::new();
    for version in store
        .journal
        .versions("operation = ?", [operation.id], usize::MAX)?
    {
        let now = store.bytes(&version.place)?;
        let is_same = now.as_ref().map(text::digest).unwrap_or_default() == version.hash
            || now == version.content;
        // On another branch a file is absent for reasons of its own.
        let is_far = now.is_none()
            && version.place.shelf == Shelf::Shared
            && version.branch != project.branch;
        if !is_same || is_far {
            let (path, operation) = (project.display(&version.place), operation.summary);
            return Err(Error::ChangedSince { path, operation });
        }
        let before = version
            .before
            .map(|number| store.journal.version(number))
            .transpose()?;
        let before = before.flatten().and_then(|before| before.content);
        let content = before
            .as_ref()
            .or(now.as_ref())
            .map_or(&[][..], Vec::as_slice);
        records.push(store.locate(&Record::from_bytes(
            version.place.clone(),
            content,
            version.at,
        )));
        store.set(
            &version.place,
            before.map(|before| unmasked(before, now.as_deref())),
        );
    }
    let summary = format!("undid: {}", operation.summary);
    crumbtrail_notes::commit(&mut store, &summary, Undo::Never)?;
    let sql = "UPDATE operations SET state = 'undone' WHERE id = ?";
    store
        .journal
        .write(|| store.journal.execute(sql, [operation.id]))?;
    Ok(Changed { summary, records })
}

/// Brings back `version` of a record. Without one: whatever of it is missing or damaged, a goal's
/// checkpoints and dead ends included; and if nothing is, the version before its last change.
pub fn restore(project: &Project, typed: &str, version: Option<i64>) -> Result<Changed> {
    let mut store = Store::open_to_write(project)?;
    store.refresh_all(); // so that what is about to be replaced is remembered
    let id = subject_named(&store, typed)?;
    let history = store
        .journal
        .versions("id = ?1 OR goal = ?1", [&id], usize::MAX)?;
    let history: Vec<_> = history
        .into_iter()
        .filter(|v| v.place.id() == id || v.place.kind.follows_goal())
        .collect();
    let chosen: Vec<&Version> = match version {
        Some(number) => history
            .iter()
            .filter(|v| v.number == number && v.content.is_some())
            .collect(),
        None => match lost_versions(&store, &id, &history) {
            lost if lost.is_empty() => previous_version(&store, &id, &history)
                .into_iter()
                .collect(),
            lost => lost,
        },
    };
    let mut records = Vec::new();
    for version in chosen {
        let present = store.find(version.place.kind, version.place.id()).cloned();
        present
            .iter()
            .try_for_each(|present| store.check_removable(present))?;
        let place = present.map_or_else(|| version.place.clone(), |present| present.place);
        let now = store.bytes(&place).ok().flatten();
        store.set(
            &place,
            version
                .content
                .clone()
                .map(|old| unmasked(old, now.as_deref())),
        );
        records.extend(
            store
                .find(place.kind, place.id())
                .map(|record| store.locate(record)),
        );
    }
    let Some(first) = records.iter().min_by_key(|record| record.kind) else {
        let which = version.map_or("earlier version".to_owned(), |number| {
            format!("version {number}")
        });
        return Err(Error::Refused(format!(
            "the journal has no {which} of {id}; `crumbs log {id}` lists what it has"
        )));
    };
    let summary = format!(
        "restored the {} {}",
        first.kind.noun(),
        titled(&first.title)
    );
    crumbtrail_notes::commit(&mut store, &summary, Undo::Allowed)?;
    Ok(Changed { summary, records })
}

/// The journal keeps no secret. One that someone typed, and that the file still has, stays in it.
fn unmasked(remembered: Vec<u8>, now: Option<&[u8]>) -> Vec<u8> {
    let (Ok(old), Some(Ok(now))) = (str::from_utf8(&remembered), now.map(str::from_utf8)) else {
        return remembered;
    };
    let original = |line| {
        let typed = || {
            now.split_inclusive('\n')
                .find(|typed| mask::mask(typed) == line)
        };
        str::contains(line, mask::PLACEHOLDER)
            .then(typed)
            .flatten()
            .unwrap_or(line)
    };
    old.split_inclusive('\n')
        .map(original)
        .collect::<String>()
        .into()
}

/// The last sound version of each record in `history`, newest first, that is missing or damaged.
fn lost_versions<'v>(store: &Store, id: &str, history: &'v [Version]) -> Vec<&'v Version> {
    let is_all_gone = !Kind::ALL.iter().any(|&kind| store.find(kind, id).is_some());
    let mut ids = HashSet::new();
    let latest = history
        .iter()
        .filter(|version| ids.insert(version.place.id()));
    let lost = latest.filter(
        |latest| match store.find(latest.place.kind, latest.place.id()) {
            Some(present) => !present.summary.problems.is_empty(),
            None if latest.place.id() == id => true,
            // Not what was removed on purpose, nor what is merely on another branch.
            None => {
                is_all_gone || (latest.content.is_some() && latest.branch == store.project.branch)
            }
        },
    );
    let last_sound = |latest: &Version| {
        let mut own = history
            .iter()
            .filter(|version| version.place.id() == latest.place.id());
        let sound = own
            .clone()
            .find(|v| v.record().is_some_and(|r| r.summary.problems.is_empty()));
        let is_missing = store.find(latest.place.kind, latest.place.id()).is_none();
        sound.or_else(|| own.find(|version| is_missing && version.content.is_some()))
    };
    lost.filter_map(last_sound).collect()
}

/// The version before the last change to the record, or to its checkpoint on this branch.
fn previous_version<'v>(store: &Store, id: &str, history: &'v [Version]) -> Option<&'v Version> {
    history
        .iter()
        .filter(|version| version.content.is_some())
        .find(|version| {
            store
                .find(version.place.kind, version.place.id())
                .is_some_and(|present| {
                    let is_checkpoint_here = present.place.kind == Kind::Checkpoint
                        && present.summary.branch == store.project.branch;
                    (present.id() == id || is_checkpoint_here) && present.hash != version.hash
                })
        })
}
