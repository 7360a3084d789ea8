//! Finds what someone typed among records that are here, records that are only remembered, and sessions.

use crumbtrail_core::{Record, Store, Version, choose};
use crumbtrail_core::{Result, not_found};
use crumbtrail_model::{Kind, Ref};
use crumbtrail_sessions::session_named;

/// The record that `typed` names among those that the journal remembers.
pub fn remembered_record(store: &Store, typed: &str) -> Result<Option<Record>> {
    let condition =
        "number IN (SELECT max(number) FROM versions WHERE content NOT NULL GROUP BY id)";
    let all = store.journal.versions(condition, [], usize::MAX)?;
    let (minor, major): (Vec<_>, Vec<_>) = all
        .iter()
        .filter_map(Version::record)
        .partition(|r| r.place.kind == Kind::Checkpoint);
    let name = Ref::typed(typed).bare();
    let pick = |records| {
        choose(&name, records, |record: &Record| {
            (record.id(), &record.summary.title)
        })
    };
    pick(major)?.map_or_else(|| pick(minor), |found| Ok(Some(found)))
}

/// The id of the record, present or only remembered, or of the session that `typed` names.
pub fn subject_named(store: &Store, typed: &str) -> Result<String> {
    if let Some(target) = store.target(typed)? {
        return Ok(target.record.id().to_owned());
    }
    let remembered = remembered_record(store, typed)?.map(|record| record.id().to_owned());
    let session = || session_named(store.project, typed);
    remembered
        .map_or_else(session, |id| Ok(Some(id)))?
        .ok_or_else(|| not_found("record", typed))
}
