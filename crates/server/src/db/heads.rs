//! A record's current versions, and what a pushed one does to them.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crumbtrail_model::team::{Key, Lineage, Memory, MemoryId, Standing, Stored, descent};
use tokio_postgres::Row;

use super::rows::{SLOT_COLUMN, select_stored, stored};
use crate::{Error, Result};

/// A current version.
pub(crate) struct Head {
    /// What its words and vectors are stored under: the record's key, unless another head has that.
    pub slot: Key,
    pub stored: Stored,
    pub lineage: Option<Lineage>,
}

impl Head {
    pub(super) const OF_RECORDS: &str = select_stored!(
        ", r.lineage FROM crumbs_records r JOIN crumbs_memories m ON m.project = r.project AND m.id = r.memory_id
         WHERE r.project = $1 AND (r.record_key = ANY ($2) OR r.owner_key = ANY ($2))"
    );
    pub(super) const QUOTING: &str = select_stored!(
        ", r.lineage FROM crumbs_records r JOIN crumbs_memories m ON m.project = r.project AND m.id = r.memory_id
         WHERE r.project = $1 AND r.is_goal AND r.quotes && $2"
    );

    pub(super) fn read(row: &Row) -> Result<Self> {
        let lineage: Option<serde_json::Value> = row.try_get(SLOT_COLUMN + 1)?;
        Ok(Self {
            slot: Key(row.try_get(SLOT_COLUMN)?),
            stored: stored(row)?,
            lineage: (lineage.map(serde_json::from_value).transpose())
                .map_err(|_| Error::Unreadable)?,
        })
    }

    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        let pushed = Pushed {
            memory: &self.stored.memory,
            lineage: self.lineage.as_ref(),
            replaces: None,
            is_new: false,
        };
        pushed.relation_to(other, false) == Relation::Conflicts
    }

    /// Whether a record with these wordings has seen this version.
    pub fn is_behind(&self, wordings: &[Key]) -> bool {
        let own = [self.stored.memory.details.wording()];
        descent(wordings, self.lineage.as_ref().map_or(&own, |it| &it.text)) == Some(Greater)
    }
}

/// What a pushed version is to a current one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Replaces,
    Behind,
    /// It says nothing that the current one does not.
    Redundant,
    Conflicts,
    /// They are of different branches, and both stay.
    Apart,
}

pub(super) struct Pushed<'a> {
    pub memory: &'a Memory,
    pub lineage: Option<&'a Lineage>,
    pub replaces: Option<MemoryId>,
    /// The server has never seen it.
    pub is_new: bool,
}

impl Pushed<'_> {
    /// Whether the checkpoint that `head` has was removed in the pusher's clone.
    pub fn removes(&self, head: &Head) -> bool {
        let last = head.lineage.as_ref().and_then(|it| it.checkpoint.last());
        self.lineage
            .zip(last)
            .is_some_and(|(ours, last)| ours.removed_checkpoints.contains(last))
    }

    /// `is_older` is whether it states an earlier time than `head`.
    pub fn relation_to(&self, head: &Head, is_older: bool) -> Relation {
        let current = &head.stored.memory;
        let follows = self.replaces == Some(current.memory_id);
        let (Some(ours), Some(theirs)) = (self.lineage, &head.lineage) else {
            return self.without_lineage(head, follows, is_older);
        };
        let has_checkpoint = [ours, theirs].map(|it| !it.checkpoint.is_empty());
        if has_checkpoint == [true; 2] && self.memory.details.branch != current.details.branch {
            return Relation::Apart;
        }
        let checkpoint = descent(&ours.checkpoint, &theirs.checkpoint);
        // Superseding or archiving a card leaves its words as they are.
        let reopens = self.memory.standing == Standing::Open && current.standing != Standing::Open;
        match descent(&ours.text, &theirs.text).zip(checkpoint) {
            Some((Equal, Equal)) if follows || (self.is_new && !reopens) => Relation::Replaces,
            Some((Equal, Equal)) => Relation::Redundant,
            Some((Greater | Equal, Greater | Equal)) => Relation::Replaces,
            Some((Less | Equal, Less | Equal)) => Relation::Behind,
            // The plan has moved on where the goal has no checkpoint.
            Some(_) if has_checkpoint != [true; 2] => Relation::Apart,
            _ => Relation::Conflicts,
        }
    }

    /// One of the two came by the API or from the first release, and only tells its wording and time.
    fn without_lineage(&self, head: &Head, follows: bool, is_older: bool) -> Relation {
        let (ours, theirs) = (&self.memory.details, &head.stored.memory.details);
        let wordings =
            |lineage: Option<&Lineage>, own| lineage.map_or(vec![own], |it| it.text.clone());
        let order: Option<Ordering> = descent(
            &wordings(self.lineage, ours.wording()),
            &wordings(head.lineage.as_ref(), theirs.wording()),
        );
        match order {
            _ if ours.branch != theirs.branch
                && !ours.branch.is_empty()
                && !theirs.branch.is_empty() =>
            {
                Relation::Apart
            }
            _ if is_older => Relation::Behind,
            Some(Greater) => Relation::Replaces,
            None if self.lineage.is_some() && !follows => Relation::Conflicts,
            _ if follows => Relation::Replaces,
            Some(Less) => Relation::Behind,
            _ if self.is_new => Relation::Replaces,
            _ => Relation::Redundant,
        }
    }
}
