//! The goals in their order.

use crumbtrail_core::{Claim, Located, Record, Store};
use crumbtrail_core::{Project, Result};
use crumbtrail_model::brief::Holder;
use crumbtrail_model::{Doc, Goal, Kind, Ref, Status};
use crumbtrail_model::{frame, text};
use crumbtrail_sessions::claimant;
use jiff::Timestamp;
use serde::Serialize;

use crate::focus::focus_on;
use crate::select::Selector;

#[derive(Clone, Debug, Serialize)]
pub struct ListedGoal {
    #[serde(flatten)]
    pub located: Located,
    pub status: Status,
    pub tasks_done: usize,
    pub tasks: usize,
    pub next: String,
    /// The unfinished goals that it waits on.
    pub waits_on: Vec<Ref>,
    pub claimed_by: Option<Holder>,
    /// Set if the goal is not in this worktree: the branch that has it.
    pub only_on: Option<String>,
    pub updated: Timestamp,
}

/// The roadmap, with the goals that only other branches have. Finished ones only with `all`.
pub fn list_goals(project: &Project, all: bool) -> Result<Vec<ListedGoal>> {
    let store = Store::open(project)?;
    let (selector, far) = (Selector::catch_up(&store), store.elsewhere(Kind::Goal));
    let near = goals_in_order(&store)
        .into_iter()
        .filter(|record| all || record.is_open());
    let near = near.filter_map(|record| Some((record, store.doc(&record.place).ok()?, None)));
    let far = far
        .iter()
        .filter(|far| all || far.record.is_open())
        .map(|far| {
            let branch = far.branch_name().to_owned();
            (&far.record, Doc::from_bytes(&far.content), Some(branch))
        });
    let mut goals: Vec<_> = near.chain(far).collect();
    goals.sort_by(|a, b| a.0.order().total_cmp(&b.0.order()));
    let list = |(record, doc, only_on): (&Record, Doc, Option<String>)| {
        let saved = selector.checkpoints_here(record.id()).into_iter().next();
        let focus = focus_on(
            &store,
            Goal::read(record.id(), &doc),
            record,
            saved.as_slice(),
        );
        let next = if record.is_open() {
            focus.next_action()
        } else {
            None
        };
        let goal = &focus.goal;
        let (tasks_done, tasks) = goal.progress();
        ListedGoal {
            located: store.locate(record),
            status: goal.status,
            next: text::clip(&frame::quote(next.unwrap_or_default()), 300),
            waits_on: goal
                .after
                .iter()
                .filter(|other| store.is_open(other))
                .cloned()
                .collect(),
            claimed_by: if record.is_open() {
                claimant(&store, record.id(), Claim::Held)
            } else {
                None
            },
            updated: saved.map_or(record.modified, |saved| saved.at().max(record.modified)),
            tasks_done,
            tasks,
            only_on,
        }
    };
    Ok(goals.into_iter().map(list).collect())
}

pub fn goals_in_order<'s>(store: &'s Store) -> Vec<&'s Record> {
    let mut goals: Vec<_> = store.records(Kind::Goal).iter().collect();
    goals.sort_by(|a, b| a.order().total_cmp(&b.order()));
    goals
}
