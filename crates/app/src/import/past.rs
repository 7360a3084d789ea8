//! Earlier versions of records, put in the journal as if it had been there to see them.

use crumbtrail_core::{Actor, Store, titled};
use crumbtrail_core::{Place, Result};
use crumbtrail_import::{ShelfFile, Step};
use crumbtrail_model::record;
use crumbtrail_model::{Doc, Kind, mask, text};
use crumbtrail_work::SAVED;
use rusqlite::params;

/// Where a file goes. `None` unless its path is a record's on every platform.
pub fn place_of_file(store: &Store, file: &ShelfFile) -> Option<Place> {
    // Whatever its kind: a goal that was shared stays so where new ones are private.
    let shelf = store.project.shelf_for(Kind::Note, file.private);
    let is_odd = |c: char| c.is_control() || c == '\\' || (cfg!(windows) && c == ':');
    if file.path.contains(is_odd) {
        None
    } else {
        Place::parse(shelf, &file.path)
    }
}

/// Leaves the steps that the journal does not have yet.
pub fn keep_unknown_past(store: &Store, past: &mut Vec<Step>, remarks: &mut Vec<String>) -> Result {
    for mut step in std::mem::take(past) {
        let mut is_known = true;
        step.files.retain(|file| {
            let is_record = place_of_file(store, file).is_some();
            remarks.extend((!is_record).then(|| format!("{} is not a record's path", file.path)));
            is_record
        });
        for file in &mut step.files {
            file.text = file
                .text
                .as_deref()
                .map(|text| mask::mask(text).into_owned());
            let id = place_of_file(store, file).map(|place| place.id().to_owned());
            let then = store.journal.versions(
                "id = ? AND at = ?",
                params![id, step.at.as_microsecond()],
                usize::MAX,
            )?;
            let mut texts = then.iter().map(|version| {
                version
                    .content
                    .as_ref()
                    .map(|bytes| Doc::from_bytes(bytes).text())
            });
            is_known &= texts.any(|text| text == file.text);
        }
        past.extend((!is_known).then_some(step));
    }
    Ok(())
}

/// No step can be undone, and none says anything of what the files are now.
pub fn remember_past<'s>(store: &Store, past: impl Iterator<Item = &'s Step>) -> Result {
    store.journal.write(|| {
        past.into_iter()
            .try_for_each(|step| remember_step(store, step))
    })
}

fn remember_step(store: &Store, step: &Step) -> rusqlite::Result<()> {
    let (journal, at) = (&store.journal, step.at.as_microsecond());
    let files = step
        .files
        .iter()
        .filter_map(|file| Some((place_of_file(store, file)?, file.text.as_deref())));
    let files: Vec<_> = files
        .map(|(place, text)| (place, text, Doc::parse(text.unwrap_or_default())))
        .collect();
    let mut operation = None;
    if let Some(made_by) = &step.operation {
        let saved = || {
            let goal = files.iter().find(|(place, ..)| place.kind == Kind::Goal);
            format!(
                "{SAVED} {}",
                titled(goal.and_then(|(.., doc)| doc.title()).unwrap_or_default())
            )
        };
        let summary = made_by.summary.clone().unwrap_or_else(saved);
        let state = if made_by.undone { "undone" } else { "final" };
        let actor = Actor {
            session: &made_by.session,
            who: &made_by.who,
            worktree: &store.project.worktree_id,
        };
        operation = Some(journal.add_operation(step.at, actor, &summary, state)?);
    }
    for (place, text, doc) in files {
        let shelf = store.project.shelf(place.shelf).key;
        if let Some(text) = text {
            journal.shrink_latest(&shelf, &place, text.as_bytes())?;
        }
        journal.execute(
            "INSERT INTO versions VALUES (NULL, ?1, (SELECT max(number) FROM versions WHERE id = ?4 AND path = ?3),
                                          ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 0)",
            params![
                operation,
                shelf,
                place.path(),
                place.id(),
                record::linked_id(&doc, "goal"),
                step.branch,
                at,
                text.map(text::digest).unwrap_or_default(),
                text.map(str::as_bytes),
            ],
        )?;
    }
    Ok(())
}
