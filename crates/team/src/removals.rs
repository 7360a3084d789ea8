//! Which records must leave the server. One that is merely not on this branch must not.

use std::collections::HashSet;

use crumbtrail_core::git::ShelfHistory;
use crumbtrail_core::{Record, Result, Shelf, Store};
use crumbtrail_model::Kind;
use crumbtrail_model::team::Key;

use crate::link::Link;
use crate::memories::Hold;

/// Those that a command or a commit has removed, and the old names of those that were renamed.
pub fn removed_records(store: &Store, history: &ShelfHistory) -> Result<Vec<Record>> {
    let absent = store.absent_records(history)?;
    let mut renamed = HashSet::new();
    for record in store.all_records() {
        renamed.extend(
            store
                .earlier_names(record, &absent)?
                .into_iter()
                .map(Record::id),
        );
    }
    let here = store.project.shelf(Shelf::Shared).key;
    let last = "SELECT content IS NULL FROM versions WHERE id = ? AND shelf IN ('private', ?) ORDER BY number DESC LIMIT 1";
    let (mut removed, mut seen) = (Vec::new(), HashSet::new());
    for record in &absent {
        let (kind, id) = (record.place.kind, record.id());
        let by_command = || {
            store
                .journal
                .rows(last, [id, &here], |row| row.get::<_, bool>(0))
        };
        // The server knows a record by its id alone, which stays when its file moves to another kind.
        let has_moved = Kind::ALL
            .into_iter()
            .any(|kind| store.find(kind, id).is_some());
        let is_removed = history.removal_of(kind, id).is_some()
            || renamed.contains(id)
            || by_command()? == [true];
        if is_removed && !has_moved && seen.insert(id) {
            removed.push(record.clone());
        }
    }
    Ok(removed)
}

/// Those of the `held` records that have become sensitive or private since the server may have got them.
pub fn no_longer_shared(
    store: &Store,
    held: &[(Record, Hold)],
    link: &Link,
) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for (record, hold) in held {
        let (key, sql) = (
            Key::of(record.id()),
            "SELECT 1 FROM versions WHERE id = ? AND shelf != 'private' LIMIT 1",
        );
        let was_shared = record.place.shelf == Shelf::Shared
            || !store
                .journal
                .rows(sql, [record.id()], |_| Ok(()))?
                .is_empty();
        let must_go = match hold {
            Hold::Sensitive => was_shared || link.sent.contains(&key),
            Hold::Private => was_shared && !link.sent_private.contains(&key),
            Hold::Damaged => false,
        };
        records.extend(must_go.then(|| record.clone()));
    }
    Ok(records)
}
