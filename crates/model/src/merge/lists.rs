//! Merges three lists of pieces: which stay, and in what order.

use std::collections::{HashMap, HashSet};

use super::units::{Unit, head};

/// A hand-typed item gets its id at the next write, perhaps on one side only. It is still the same.
fn align_ids(lists: &mut [Vec<Unit>; 3]) {
    let mut ids = HashMap::new();
    for unit in lists.iter().flatten().filter(|u| u.key.starts_with('^')) {
        if let Some((_, item)) = head(unit) {
            let without_id = format!("- {}", item.title);
            ids.entry(without_id).or_insert_with(|| unit.key.clone());
        }
    }
    for list in lists {
        let taken: HashSet<String> = list.iter().map(|unit| unit.key.clone()).collect();
        for unit in list {
            if let Some(id) = ids.get(&unit.key).filter(|&id| !taken.contains(id)) {
                unit.key.clone_from(id);
            }
        }
    }
}

pub(super) type Resolve = fn(Option<&Unit>, &Unit, &Unit) -> Unit;

pub(super) fn merge_units(
    base: &[Unit],
    lead: &[Unit],
    other: &[Unit],
    resolve: Resolve,
) -> Vec<Unit> {
    let mut lists = [base, lead, other].map(<[Unit]>::to_vec);
    align_ids(&mut lists);
    let [old, a, b] = lists.each_ref().map(|list| {
        let by_key = list.iter().map(|unit| (unit.key.as_str(), unit));
        by_key.collect::<HashMap<_, _>>()
    });
    let merged = order(&lists).into_iter().filter_map(|key| {
        let old = old.get(key).copied();
        match (a.get(key).copied(), b.get(key).copied()) {
            (Some(a), Some(b)) if a == b || old == Some(b) => Some(a.clone()),
            (Some(a), Some(b)) if old == Some(a) => Some(b.clone()),
            (Some(a), Some(b)) => Some(resolve(old, a, b)),
            // Removed on one side: it stays only if the other side changed it.
            (a, b) => a.or(b).filter(|&kept| old != Some(kept)).cloned(),
        }
    });
    merged.collect()
}

/// The order of a side that reordered, else the lead's, with the other's additions in their places.
fn order(lists: &[Vec<Unit>; 3]) -> Vec<&str> {
    let [base, lead, other] = lists.each_ref().map(|list| {
        let keys = list.iter().map(|unit| unit.key.as_str());
        keys.collect::<Vec<_>>()
    });
    let rank: HashMap<&str, usize> = base.iter().copied().zip(0..).collect();
    let reordered = |keys: &[&str]| !keys.iter().filter_map(|key| rank.get(key)).is_sorted();
    let (mut order, rest) = if reordered(&other) && !reordered(&lead) {
        (other, lead)
    } else {
        (lead, other)
    };
    let in_rest: HashSet<&str> = rest.iter().copied().collect();
    let mut at = 0;
    for key in rest {
        at = match order.iter().position(|&placed| placed == key) {
            Some(found) => found + 1,
            None => {
                at += (order[at..].iter().take_while(|k| !in_rest.contains(*k))).count();
                order.insert(at, key);
                at + 1
            }
        };
    }
    order
}
