//! Which of two versions of a record descends from the other.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::Key;

/// In a list of wordings, the record was removed at this point.
pub const REMOVED: Key = Key(0);
/// Of a longer list, the latest are sent.
pub const MAX_WORDINGS: usize = 500;

/// The wordings that a record went through in the pusher's clone, as digests. Each list is oldest
/// first, and ends with the version's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lineage {
    /// Of a card, or of a goal's plan.
    pub text: Vec<Key>,
    /// Of a goal's checkpoint on the version's branch. Empty if it has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checkpoint: Vec<Key>,
    /// Of the goal's checkpoints that were removed, on any branch.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed_checkpoints: Vec<Key>,
}

/// `Greater` if `ours` descends from `theirs`, and `None` if each has a change that the other lacks.
pub fn descent<T: PartialEq>(ours: &[T], theirs: &[T]) -> Option<Ordering> {
    let (our_last, their_last) = match (ours.last(), theirs.last()) {
        (Some(a), Some(b)) if a != b => (a, b),
        (a, b) => return Some(a.is_some().cmp(&b.is_some())),
    };
    match (ours.contains(their_last), theirs.contains(our_last)) {
        (true, false) => Some(Ordering::Greater),
        (false, true) => Some(Ordering::Less),
        (false, false) => None,
        // A change was taken back. Whoever has seen more steps between the two is ahead.
        (true, true) => {
            let steps = |all: &[T]| {
                let mut these: Vec<_> = all
                    .iter()
                    .filter(|&it| it == our_last || it == their_last)
                    .collect();
                these.dedup();
                these.len()
            };
            Some(steps(ours).cmp(&steps(theirs))).filter(|order| order.is_ne())
        }
    }
}

#[test]
fn a_version_is_ahead_of_all_that_it_went_through() {
    let of = |ours: &[i64], theirs: &[i64]| {
        let keys = |list: &[i64]| list.iter().copied().map(Key).collect::<Vec<_>>();
        let order = descent(&keys(ours), &keys(theirs));
        assert_eq!(
            descent(&keys(theirs), &keys(ours)),
            order.map(Ordering::reverse)
        );
        order
    };
    assert_eq!(of(&[1, 2], &[1]), Some(Ordering::Greater));
    assert_eq!(of(&[1], &[]), Some(Ordering::Greater));
    assert_eq!(of(&[1, 2, 3], &[3]), Some(Ordering::Equal));
    assert_eq!(of(&[1, 2], &[1, 3]), None);
    assert_eq!(of(&[1, 2, 1], &[1, 2]), Some(Ordering::Greater));
    assert_eq!(of(&[1, 2, 1, 2], &[1, 5, 2, 1]), Some(Ordering::Greater));
}
