//! The goals in their order.

use crumbtrail_core::{Claim, Located, Record, Store};
use crumbtrail_core::{Project, Result};
use crumbtrail_model::brief::{Focus, Holder};
use crumbtrail_model::doc::Problem;
use crumbtrail_model::{Doc, Goal, Kind, Ref, Status};
use crumbtrail_model::{frame, text};
use crumbtrail_sessions::claimant;
use jiff::Timestamp;
use serde::Serialize;

use crate::focus::focus_on;
use crate::latest::newest_checkpoint;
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
    /// As a brief about it has it. Without a checkpoint here, with that of another branch.
    #[serde(skip)]
    pub focus: Focus,
    /// What is wrong with its file.
    #[serde(skip)]
    pub problems: Vec<Problem>,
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
    let far_checkpoints = store.elsewhere(Kind::Checkpoint);
    let list = |(record, doc, only_on): (&Record, Doc, Option<String>)| {
        let checkpoints = selector.checkpoints_here(record.id());
        let mut focus = focus_on(&store, Goal::read(record.id(), &doc), record, &checkpoints);
        let saved = checkpoints.first();
        if saved.is_none() && !far_checkpoints.is_empty() {
            focus.checkpoint = newest_checkpoint(&store, record.id(), &far_checkpoints);
        }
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
            problems: record.summary.problems.clone(),
            focus,
        }
    };
    Ok(goals.into_iter().map(list).collect())
}

/// The goal that a new session here would be offered.
pub fn goal_on_offer(project: &Project) -> Result<Option<Ref>> {
    let store = Store::open(project)?;
    let selector = Selector::catch_up(&store);
    Ok(selector.latest().goal.map(Record::reference))
}

pub fn goals_in_order<'s>(store: &'s Store) -> Vec<&'s Record> {
    let mut goals: Vec<_> = store.records(Kind::Goal).iter().collect();
    goals.sort_by(|a, b| a.order().total_cmp(&b.order()));
    goals
}
