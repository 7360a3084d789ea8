//! What goals and tasks wait on.

use std::collections::{HashMap, VecDeque};

use crumbtrail_core::{Error, Result, not_found};
use crumbtrail_core::{Record, titled};
use crumbtrail_model::{Goal, Kind, Ref};

use super::Batch;
use super::edit::edit_plan;

impl Batch<'_, '_> {
    /// Makes a goal, or one of its tasks, wait on what `typed` names.
    pub(super) fn wait(&mut self, goal: &Record, task: Option<&str>, typed: &[String]) -> Result {
        let typed = typed.iter().filter(|typed| !typed.is_empty());
        let after = typed.map(|typed| self.awaited(goal, task.is_some(), typed));
        let after: Vec<Ref> = after.collect::<Result<_>>()?;
        edit_plan(self.store, goal, |plan| plan.set_after(task, &after))?;
        let waiter = Ref {
            id: goal.id().to_owned(),
            item: task.map(str::to_owned),
        };
        match self.cycle(&waiter, &after) {
            Some(cycle) => Err(Error::Cycle(
                cycle.iter().map(|step| self.name_of(step)).collect(),
            )),
            None => Ok(()),
        }
    }

    fn awaited(&self, goal: &Record, by_task: bool, typed: &str) -> Result<Ref> {
        let exact_goal = self.store.find(Kind::Goal, &Ref::typed(typed).bare());
        if by_task
            && exact_goal.is_none()
            && let Some(target) = self.store.item(typed, Some(goal))?
        {
            return Ok(Ref {
                id: target.record.id().to_owned(),
                item: target.item,
            });
        }
        match self.store.resolve(Kind::Goal, typed) {
            Err(Error::NotFound { .. }) if by_task => Err(not_found("task", typed)),
            other => Ok(other?.reference()),
        }
    }

    fn read(&self, id: &str) -> Option<Goal> {
        self.store.goal(self.store.find(Kind::Goal, id)?).ok()
    }

    /// A way from `waiter` through `after` back to itself. A goal cannot finish before its tasks,
    /// and a task cannot begin before what its goal waits on.
    fn cycle(&self, waiter: &Ref, after: &[Ref]) -> Option<Vec<Ref>> {
        let mut came_from: HashMap<Ref, Option<Ref>> =
            after.iter().map(|r| (r.clone(), None)).collect();
        let mut queue: VecDeque<Ref> = after.iter().cloned().collect();
        let mut goals = HashMap::new();
        while let Some(node) = queue.pop_front() {
            if node == *waiter || (waiter.item.is_none() && node.id == waiter.id) {
                let back = std::iter::successors(Some(node), |step| came_from[step].clone());
                let mut cycle: Vec<Ref> = back.chain([waiter.clone()]).collect();
                cycle.reverse();
                return Some(cycle);
            }
            let Some(goal) = goals
                .entry(node.id.clone())
                .or_insert_with(|| self.read(&node.id))
            else {
                continue;
            };
            let own: Vec<&Ref> = match &node.item {
                Some(item) => goal
                    .task(item)
                    .into_iter()
                    .flat_map(|task| &task.after)
                    .collect(),
                None => goal.tasks.iter().map(|task| &task.reference).collect(),
            };
            for next in own.into_iter().chain(&goal.after) {
                came_from.entry(next.clone()).or_insert_with(|| {
                    queue.push_back(next.clone());
                    Some(node.clone())
                });
            }
        }
        None
    }

    /// The title of a goal, task or detour, for a message.
    pub(super) fn name_of(&self, reference: &Ref) -> String {
        let title = self
            .read(&reference.id)
            .and_then(|goal| match &reference.item {
                None => Some(goal.title),
                Some(item) => {
                    let detour = goal.detours.iter().find(|detour| detour.id == *item);
                    goal.task(item)
                        .map(|task| &task.title)
                        .or(detour.map(|d| &d.title))
                        .cloned()
                }
            });
        title.map_or_else(|| reference.to_string(), |title| titled(&title))
    }
}
