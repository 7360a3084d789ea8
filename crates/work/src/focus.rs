//! Reads records into the parts of a brief: a goal with its checkpoint, and the cards in force.

use crumbtrail_core::{Record, Result, Store, Superseded};
use crumbtrail_model::brief::{Focus, Quoted};
use crumbtrail_model::{Checkpoint, Goal, Kind};
use crumbtrail_sessions::other_holder;

/// The cards of a kind that are in force and that `keep` accepts, newest first.
pub fn quoted_cards(store: &Store, kind: Kind, keep: impl Fn(&Record) -> bool) -> Vec<Quoted> {
    let all = store.records(kind);
    let superseded = Superseded::by_any_of(all);
    let in_force = |card: &&Record| {
        !card.place.archived && !card.summary.line.is_empty() && !superseded.contains(&card.place)
    };
    let mut cards: Vec<_> = all
        .iter()
        .filter(in_force)
        .filter(|card| keep(card))
        .collect();
    cards.sort_by_key(|card| std::cmp::Reverse(card.at()));
    let quote = |card: &Record| Quoted {
        reference: card.reference(),
        text: card.summary.line.clone(),
        foreign: store.is_foreign(card),
    };
    (store.journal).read(|| cards.into_iter().map(quote).collect())
}

/// Oldest first, and then the user's own from other worktrees and branches.
pub fn rules_in_force(store: &Store) -> Vec<Quoted> {
    let mut rules = quoted_cards(store, Kind::Rule, |rule| !store.is_removed_elsewhere(rule));
    rules.reverse();
    let far = store.own_elsewhere(Kind::Rule).into_iter().rev();
    rules.extend(far.map(|far| Quoted {
        reference: far.record.reference(),
        text: far.record.summary.line,
        foreign: false,
    }));
    rules
}

/// A goal with its `checkpoints`, newest first, read as one.
pub fn focus_of(store: &Store, record: &Record, checkpoints: &[&Record]) -> Result<Focus> {
    Ok(focus_on(store, store.goal(record)?, record, checkpoints))
}

/// As [`Store::focus`], for a goal that has been read already.
pub fn focus_on(store: &Store, goal: Goal, record: &Record, checkpoints: &[&Record]) -> Focus {
    let mut read = checkpoints
        .iter()
        .filter_map(|c| store.doc(&c.place).ok())
        .map(|doc| Checkpoint::read(&doc));
    let checkpoint = read.next().map(|mut newest| {
        read.for_each(|older| newest.absorb(&older));
        newest
    });
    let awaited = goal.after.iter().filter(|other| store.is_open(other));
    let awaited = awaited.filter_map(|other| store.find(Kind::Goal, &other.id));
    // A journal that cannot be written may not have seen these files, so there they count whole.
    let is_unseen = !store.journal.writable
        && checkpoints
            .iter()
            .chain([&record])
            .any(|r| store.is_foreign(r));
    let mut foreign = [
        goal.statements(),
        checkpoint.iter().flat_map(Checkpoint::statements).collect(),
    ]
    .concat();
    foreign.retain(|text| is_unseen || store.journal.is_foreign_text(text));
    Focus {
        next_task: goal.next_task(&|other| store.is_open(other)).cloned(),
        waits_on: awaited.map(|other| other.summary.title.clone()).collect(),
        claimed_by: other_holder(store, record.id()),
        foreign,
        checkpoint,
        goal,
    }
}
