//! What a sync did, or would do.

use crumbtrail_work::Waiting;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Synced {
    /// False for a preview.
    pub synced: bool,
    pub remote: String,
    pub sent: Counts,
    pub received: Counts,
    /// Encrypted.
    pub sent_bytes: usize,
    /// Records and sessions that another machine has forgotten, and that are now gone here too.
    pub forgotten: usize,
    /// What was forgotten or marked here has been taken off the remote.
    pub erased: bool,
    /// Sensitive records, and the sessions that worked on them.
    pub kept_at_home: usize,
    /// Changed files that a snapshot cannot hold.
    pub left_out: Vec<String>,
    /// The files that `--apply` has changed.
    pub applied: Vec<String>,
    /// Why `--apply` has changed none.
    pub obstacle: Option<String>,
    pub waiting: Vec<Waiting>,
    /// This sync has made the user's key.
    pub made_key: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub records: usize,
    pub sessions: usize,
    pub files: usize,
}
