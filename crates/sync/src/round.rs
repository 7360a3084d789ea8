//! One pass of merging this machine with the remote.

use crate::index::Index;
use crate::objects::Objects;
use crate::report::Synced;
use crate::state::State;

pub struct Round<'a> {
    pub objects: Objects<'a>,
    /// The remote's, on its way to what both sides are to have.
    pub index: Index,
    pub state: State,
    pub report: Synced,
    /// Nothing is written.
    pub is_preview: bool,
    /// Something has gone that must not stay in the ref's history either.
    pub must_erase: bool,
}
