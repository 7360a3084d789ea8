//! A private goal that was saved without an intent is titled by a request. When that request's
//! session is forgotten, the goal gets the title that it would have if it were shared.

use std::collections::BTreeSet;

use crumbtrail_core::{Located, Result, Shelf, Store, titled};
use crumbtrail_model::{Doc, Kind};
use crumbtrail_work::RequestTitles;

/// Queues the new titles, and returns the goals that get one.
pub fn retitle_goals(store: &mut Store, requests: &RequestTitles) -> Result<Vec<Located>> {
    let goals = store.records(Kind::Goal).iter().map(|it| it.place.clone());
    let private: Vec<_> = goals.filter(|it| it.shelf == Shelf::Private).collect();
    let mut retitled = Vec::new();
    for place in private {
        if let Some(doc) = requests.taken_out_of(&store.doc(&place)?) {
            // Refuses a file that is damaged or from a newer release.
            store.doc_to_edit(&place)?;
            let goal = store.put(&place, &doc);
            retitled.push(store.locate(&goal));
        }
    }
    Ok(retitled)
}

/// Does the same to each remembered version, so that `log` and `undo` go on working.
pub fn retitle_history(store: &Store, requests: &RequestTitles) -> Result {
    let journal = &store.journal;
    let title_of = |doc: &Doc| titled(doc.title().unwrap_or_default());
    journal.write(|| {
        let mut changes = BTreeSet::new();
        journal.amend_private(Kind::Goal, |id, bytes| {
            let old = Doc::from_bytes(bytes);
            let new = requests.taken_out_of(&old)?;
            changes.insert([id.to_owned(), title_of(&old), title_of(&new)]);
            Some(new.to_bytes())
        })?;
        for [id, old, new] in &changes {
            for sql in [
                "UPDATE operations SET summary = replace(summary, ?2, ?3)
                 WHERE id IN (SELECT operation FROM versions WHERE id = ?1 OR goal = ?1)",
                "UPDATE sessions SET notice = replace(notice, ?2, ?3) WHERE instr(notice, ?1)",
            ] {
                journal.execute(sql, [id, old, new])?;
            }
        }
        Ok(())
    })
}
