//! `sync`, with the forgetting that it brings from other machines.

use std::collections::BTreeSet;

use crumbtrail_core::{Project, Result};
use crumbtrail_sync::{Sync, Synced, exchange};

use crate::forget::{Forget, forget};

pub fn sync(project: &Project, sync: &Sync) -> Result<Synced> {
    exchange(project, sync, &|digests: &BTreeSet<String>| {
        let gone = forget(project, &Forget::Elsewhere(digests.clone()), true)?;
        Ok(gone.records.len() + gone.sessions.len())
    })
}
