//! From drafts to records, however often the same source is imported.
//!
//! A record's key `imported` holds the digest of the draft that it came from. While the source
//! gives the same draft, the record is left alone. Once it gives another, the two are merged, with
//! the earlier draft from the journal as their base.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use crumbtrail_core::git::{Git, RecordChange};
use crumbtrail_core::{Place, Result, Shelf};
use crumbtrail_core::{Record, Store, Visit};
use crumbtrail_import::{Draft, ImportBatch, Operation, ShelfFile, Step};
use crumbtrail_model::note::Note;
use crumbtrail_model::{Doc, Kind};
use crumbtrail_model::{mask, merge, text};
use jiff::SignedDuration;

use super::IMPORTED;
use super::losses::Losses;
use super::origin::{kept_out_of_git, last_written};
use super::pins::pin_drafts;
use super::report::{Effect, ImportedRecord, ImportedSource};

const KEY: &str = "imported";

pub fn take_drafts(
    store: &mut Store,
    batch: &mut ImportBatch,
    source: &Path,
    write: bool,
    report: &mut ImportedSource,
) -> Result {
    let mut drafts = std::mem::take(&mut batch.drafts);
    if drafts.is_empty() {
        return Ok(());
    }
    let project = store.project;
    let files: HashSet<_> = drafts.iter().flat_map(|it| it.files.clone()).collect();
    let written = last_written(project, source, &files);
    let kept_out = kept_out_of_git(project, source, &files);
    drafts.extend(retired_cards(store, &drafts, source)?);
    // A teammate's journal knows nothing of what commits removed.
    let history = LazyCell::new(|| Git::new(&project.root).shelf_history().unwrap_or_default());
    let count = drafts.len();
    let mut effects = Vec::new();
    for (draft, nth) in drafts.iter_mut().zip(0..) {
        draft.private |= draft.files.iter().any(|file| kept_out.contains(file));
        // A value that was masked alone can still give itself away by its key.
        draft.doc = Doc::parse(&mask::mask(&draft.doc.text()));
        let digest = text::digest(draft.doc.text());
        draft.doc.set(KEY, &digest);
        let removal = || history.removal_of(draft.kind, &draft.id).cloned();
        effects.push(effect_of(store, draft, removal, &mut report.remarks)?);
        // These times are set after the digest, since a checkout or a copy changes them.
        if draft.kind == Kind::Checkpoint {
            if !draft.archived && draft.doc.get("saved").is_none() {
                draft.doc.set("saved", &text::stamp(written));
            }
        } else if draft.doc.get("created").is_none() {
            // Records are listed by their age, so this keeps the order of the source.
            let in_order = written - SignedDuration::from_millis(count as i64 - nth);
            let known = store
                .find(draft.kind, &draft.id)
                .and_then(|old| old.summary.at);
            draft
                .doc
                .set("created", &text::stamp(known.unwrap_or(in_order)));
        }
    }
    weigh_losses(store, &drafts, &mut effects, &mut report.remarks)?;
    if write {
        let changed = drafts
            .iter_mut()
            .zip(&effects)
            .filter(|(_, effect)| effect.is_change());
        pin_drafts(store.project, changed.map(|(draft, _)| draft));
    }
    let mut saves = HashMap::new();
    for draft in &drafts {
        let saved = draft.doc.get("saved").and_then(text::parse_time);
        let latest = saves.entry(draft.doc.get("goal")).or_insert(saved);
        *latest = saved.max(*latest);
    }
    for (draft, effect) in drafts.iter().zip(effects) {
        let record = match (store.find(draft.kind, &draft.id).cloned(), effect) {
            (Some(old), Effect::Updated) => update_record(store, &old, draft, &mut batch.past)?,
            (Some(old), _) => old,
            (None, Effect::New) => store.put(&place_of(store, draft), &draft.doc),
            (None, _) => Record::from_bytes(place_of(store, draft), &draft.doc.to_bytes(), written),
        };
        if draft.in_hand && effect.is_change() {
            let saved = saves.get(&Some(draft.id.as_str())).copied().flatten();
            store.sessions.visit(Visit {
                goal: draft.id.clone(),
                branch: store.project.branch.clone(),
                worktree: store.project.worktree_id.clone(),
                at: saved.unwrap_or(written),
            });
        }
        let located = store.locate(&record);
        report.records.push(ImportedRecord { located, effect });
    }
    Ok(())
}

/// The decisions and dead ends that an earlier import gave a goal, and that its source no longer
/// lists, as drafts for the archive. Otherwise a reworded one would be in the brief twice.
fn retired_cards(store: &Store, drafts: &[Draft], source: &Path) -> Result<Vec<Draft>> {
    let listed: HashSet<_> = drafts.iter().map(|draft| draft.id.as_str()).collect();
    let mut retired = Vec::new();
    for goal in drafts.iter().filter(|draft| draft.owns_cards) {
        for kind in [Kind::Decision, Kind::DeadEnd] {
            for card in store.of_goal(kind, &goal.id) {
                let doc = store.doc(&card.place)?;
                if !card.place.archived && !listed.contains(card.id()) && doc.get(KEY).is_some() {
                    retired.push(Draft {
                        archived: true,
                        ..Draft::new(kind, card.id().to_owned(), doc, source)
                    });
                }
            }
        }
    }
    Ok(retired)
}

/// `removal` looks up a commit that removed the record from the shared shelf.
fn effect_of(
    store: &Store,
    draft: &Draft,
    removal: impl Fn() -> Option<RecordChange>,
    remarks: &mut Vec<String>,
) -> Result<Effect> {
    let mut skip = |why: &str| {
        remarks.push(format!("{} is left out, because {why}", draft.id));
        Ok(Effect::Skipped)
    };
    let Some(old) = store.find(draft.kind, &draft.id) else {
        if was_removed(store, &draft.id)? {
            return skip("it was removed here; `crumbs restore` brings it back");
        }
        let is_shared = place_of(store, draft).shelf == Shelf::Shared;
        return match is_shared.then(removal).flatten() {
            Some(RecordChange { commit, place, .. }) => skip(&format!(
                "a commit removed it; `git checkout {commit}~ -- {}` brings it back",
                store.project.display(&place)
            )),
            None => Ok(Effect::New),
        };
    };
    match store.doc(&old.place)?.get(KEY) {
        digest if digest == draft.doc.get(KEY) => Ok(Effect::Unchanged),
        None => skip("a record that was not imported has that id; rename that record's file"),
        Some(_) => match store.doc_to_edit(&old.place) {
            Ok(_) => Ok(Effect::Updated),
            Err(error) => skip(&error.to_string()),
        },
    }
}

/// Names what each update takes away. A file that may be cut off, and would empty a part of a
/// record, updates none of its records.
fn weigh_losses(
    store: &Store,
    drafts: &[Draft],
    effects: &mut [Effect],
    remarks: &mut Vec<String>,
) -> Result {
    let mut updates = Vec::new();
    for (draft, effect) in drafts.iter().zip(effects) {
        if let (Some(old), Effect::Updated) = (store.find(draft.kind, &draft.id), *effect) {
            let (before, (after, _)) = (store.doc(&old.place)?, merge_draft(store, old, draft)?);
            updates.push((draft, effect, Losses::between(draft.kind, &before, &after)));
        }
    }
    let emptying = updates.iter().filter(|(.., losses)| losses.empties_a_part);
    let confirmed: HashSet<_> = emptying
        .filter_map(|(draft, ..)| draft.doubt.clone())
        .collect();
    for (draft, effect, losses) in updates {
        let id = &draft.id;
        if let Some(doubt) = draft
            .doubt
            .as_ref()
            .filter(|doubt| confirmed.contains(*doubt))
        {
            *effect = Effect::Skipped;
            let mut remark = format!("{id} stays as it is, because {doubt}");
            if !losses.is_empty() {
                remark += &format!("; it would lose {losses}");
            }
            remarks.push(remark);
        } else if !losses.is_empty() {
            remarks.push(format!(
                "{id} loses what the source no longer has: {losses}"
            ));
        }
    }
    Ok(())
}

/// Whether the last thing to happen to a record was a removal on purpose, and not an `undo`.
pub fn was_removed(store: &Store, id: &str) -> Result<bool> {
    let last = store.journal.versions("id = ?", [id], 1)?.pop();
    let removal = last
        .filter(|version| version.content.is_none())
        .and_then(|version| version.operation);
    Ok(store
        .journal
        .operation("id = ? AND state = 'undoable'", [removal])?
        .is_some())
}

/// What belongs to a private goal is private, since it names the goal.
fn place_of(store: &Store, draft: &Draft) -> Place {
    let goal = draft
        .doc
        .get("goal")
        .and_then(|id| store.find(Kind::Goal, id));
    let private = draft.private || goal.is_some_and(|goal| goal.place.shelf == Shelf::Private);
    let shelf = store.project.shelf_for(draft.kind, private);
    Place::new(shelf, draft.kind, &draft.id).in_archive(draft.archived)
}

/// Joins what has changed in the source with what has changed here. Also tells whether the
/// source had the record in the archive last time.
fn merge_draft(store: &Store, old: &Record, draft: &Draft) -> Result<(Doc, bool)> {
    let (mut ours, mut theirs) = (store.doc(&old.place)?, draft.doc.clone());
    let condition =
        "id = ?1 AND operation IN (SELECT id FROM operations WHERE summary GLOB ?2 || '*')";
    let imports = store
        .journal
        .versions(condition, [old.id(), IMPORTED], usize::MAX)?;
    let mut imports = imports
        .iter()
        .rev()
        .filter_map(|version| Some((version, Doc::from_bytes(version.content.as_ref()?))));
    let (version, mut base) = imports
        .find(|(_, doc)| doc.get(KEY) == ours.get(KEY))
        .unzip();
    let was_archived = version.map_or(draft.archived, |version| version.place.archived);
    // A fingerprint is only of use whole, and one that was taken here is the later.
    let pin_of = |doc: &Doc| Note::read(draft.kind, doc).map(|note| (note.site, note.pin));
    if let Some(own) =
        pin_of(&ours).filter(|own| base.as_ref().and_then(pin_of).as_ref() != Some(own))
    {
        for doc in base.iter_mut().chain([&mut theirs]) {
            if let Some(mut note) = Note::read(draft.kind, doc) {
                (note.site, note.pin) = own.clone();
                note.write(draft.kind, doc);
            }
        }
    }
    for doc in base.iter_mut().chain([&mut ours]) {
        doc.set(KEY, draft.doc.get(KEY).unwrap_or_default());
    }
    let merged = merge::merge(
        &base.unwrap_or_default(),
        &ours,
        &theirs,
        store.project.now(),
    )
    .unwrap_or(ours);
    Ok((merged, was_archived))
}

fn update_record(
    store: &mut Store,
    old: &Record,
    draft: &Draft,
    past: &mut Vec<Step>,
) -> Result<Record> {
    let (merged, was_archived) = merge_draft(store, old, draft)?;
    let mut place = old.place.on(if draft.private {
        Shelf::Private
    } else {
        old.place.shelf
    });
    if draft.archived != was_archived {
        place = place.in_archive(draft.archived);
    }
    if merged.text() != draft.doc.text() {
        past.push(as_base(store, &place, draft));
    }
    let record = store.put(&place, &merged);
    if place != old.place {
        store.set(&old.place, None);
    }
    Ok(record)
}

/// A draft as a version of its record, for the next merge to start from.
fn as_base(store: &Store, place: &Place, draft: &Draft) -> Step {
    let session = &store.project.session;
    Step {
        at: store.project.now(),
        branch: store.project.branch.clone(),
        operation: Some(Operation {
            session: session.id.clone(),
            who: session.name().to_owned(),
            summary: Some(format!("{IMPORTED} a newer version, to be merged")),
            undone: false,
        }),
        files: vec![ShelfFile {
            path: place.in_archive(draft.archived).path(),
            private: place.shelf == Shelf::Private,
            text: Some(draft.doc.text()),
        }],
    }
}
