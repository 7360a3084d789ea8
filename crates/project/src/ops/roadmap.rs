//! The goals in their order.

use crumbtrail_model::brief::Holder;
use crumbtrail_model::doc::Doc;
use crumbtrail_model::goal::{Goal, Status};
use crumbtrail_model::record::{Kind, Ref};
use crumbtrail_model::{frame, text};
use jiff::Timestamp;
use serde::Serialize;

use super::Located;
use crate::resume::Survey;
use crate::sessions::Claim;
use crate::store::{Record, Store};
use crate::{Project, Result};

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

impl Project {
    /// The roadmap, with the goals that only other branches have. Finished ones only with `all`.
    pub fn goals(&self, all: bool) -> Result<Vec<ListedGoal>> {
        let store = Store::read(self)?;
        let (survey, far) = (Survey::new(&store), store.elsewhere(Kind::Goal));
        let near = store
            .roadmap()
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
            let saved = survey.checkpoints_here(record.id()).into_iter().next();
            let focus = store.focus_on(Goal::read(record.id(), &doc), record, saved.as_slice());
            let next = focus.next_action().filter(|_| record.is_open());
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
                claimed_by: store
                    .claimant(record.id(), Claim::Held)
                    .filter(|_| record.is_open()),
                updated: saved.map_or(record.modified, |saved| saved.at().max(record.modified)),
                tasks_done,
                tasks,
                only_on,
            }
        };
        Ok(goals.into_iter().map(list).collect())
    }
}

impl Store<'_> {
    pub(super) fn roadmap(&self) -> Vec<&Record> {
        let mut goals: Vec<_> = self.records(Kind::Goal).iter().collect();
        goals.sort_by(|a, b| a.order().total_cmp(&b.order()));
        goals
    }
}
