//! Changes to goals as a whole.

use crumbtrail_core::{Claim, Record, titled};
use crumbtrail_core::{Error, Result, Shelf};
use crumbtrail_model::plan::{GoalFields, Plan, PlanError, TaskFields};
use crumbtrail_model::{Card, Checkpoint, Kind, Status};
use crumbtrail_model::{checkpoint, text};
use crumbtrail_sessions::{other_holder, refuse_if_claimed, release_all, take_goal};

use super::Batch;
use super::change::{GoalEdit, Position, Step, TaskEdit};
use super::edit::{activate, edit_plan, unarchive};
use crate::roadmap::goals_in_order;

fn step(verb: &str, goal: &Record) -> Step {
    Step {
        reference: goal.reference(),
        summary: format!("{verb} {}", titled(&goal.summary.title)),
    }
}

impl Batch<'_, '_> {
    pub(super) fn add_goal(
        &mut self,
        edit: &GoalEdit,
        tasks: &[TaskEdit],
        private: bool,
        allow_duplicate: bool,
    ) -> Result<Step> {
        let (project, store) = (self.store.project, &mut *self.store);
        let title = edit.fields.title.as_deref().unwrap_or_default();
        let goals = store.records(Kind::Goal);
        let same = goals
            .iter()
            .find(|goal| goal.is_open() && text::same_words(&goal.summary.title, title));
        if !allow_duplicate && let Some(same) = same {
            let (reference, title) = (same.reference().to_string(), same.summary.title.clone());
            return Err(Error::Duplicate { reference, title });
        }
        let last = goals.iter().map(Record::order).reduce(f64::max);
        let place = store.new_place(project.shelf_for(Kind::Goal, private), Kind::Goal, title)?;
        let mut plan = Plan::create(place.id(), &edit.fields, project.now())?;
        let mut goal = store.put(&place, &plan.clone().into_doc());
        if let Some(last) = last.filter(|&last| last >= goal.order()) {
            plan.set_order(last + 1.0);
            goal = store.put(&place, &plan.into_doc());
        }
        self.near = Some(goal.id().to_owned());
        self.add_tasks(&goal, tasks, |plan, tasks| {
            tasks
                .iter()
                .try_for_each(|(id, fields)| plan.add_task(id, fields))
        })?;
        let fields = GoalFields::default();
        self.edit_goal(
            &goal,
            &GoalEdit {
                fields,
                ..edit.clone()
            },
        )?;
        Ok(step("added the goal", &goal))
    }

    pub(super) fn edit_goal(&mut self, goal: &Record, edit: &GoalEdit) -> Result<Step> {
        let status = match edit.status {
            None if edit.reason.is_some() => goal.summary.status,
            status => status,
        };
        let closes = edit.status.is_some_and(|status| !status.is_open());
        if closes {
            refuse_if_claimed(self.store, goal)?;
        }
        let unblocks = goal.summary.status == Some(Status::Blocked)
            && matches!(edit.status, Some(Status::Active | Status::Planned));
        let goal = if edit.status.is_some_and(Status::is_open) {
            unarchive(self.store, goal)?
        } else {
            goal.clone()
        };
        let (goal, ()) = edit_plan(self.store, &goal, |plan| {
            plan.edit(&edit.fields)?;
            status.map_or(Ok(()), |status| {
                plan.set_status(status, edit.reason.as_deref())
            })
        })?;
        if let Some(after) = &edit.after {
            self.wait(&goal, None, after)?;
        }
        if unblocks {
            self.clear_blockers(&goal)?;
        }
        if closes {
            release_all(self.store, goal.id());
            // What the closing session did until now was this goal's, unless it has another.
            if self.store.own_goal().is_none() {
                take_goal(self.store, &goal, Claim::None);
            }
        }
        Ok(match edit.status {
            Some(Status::Done) => step("finished", &goal),
            Some(Status::Dropped) => step("dropped", &goal),
            _ => step("edited", &goal),
        })
    }

    /// Otherwise the brief would go on saying that the goal is blocked, and each save would carry that forward.
    fn clear_blockers(&mut self, goal: &Record) -> Result {
        let checkpoints = self.store.of_goal(Kind::Checkpoint, goal.id());
        let places: Vec<_> = checkpoints.iter().map(|it| it.place.clone()).collect();
        let mut cleared = 0;
        for place in places.iter().filter(|place| !place.archived) {
            let blockers = Checkpoint::read(&self.store.doc(place)?).blockers.len();
            if blockers > 0 {
                let mut doc = self.store.doc_to_edit(place)?;
                checkpoint::clear_blockers(&mut doc);
                self.store.put(place, &doc);
                cleared += blockers;
            }
        }
        if cleared > 0 {
            let blockers = text::count(cleared, "blocker");
            self.notices.push(format!("Cleared {blockers}."));
        }
        Ok(())
    }

    /// Only the moved goal's file changes, unless its new neighbours leave no room between them.
    pub(super) fn move_goal(&mut self, goal: &Record, to: &Position) -> Result<Step> {
        let (Position::Before(typed) | Position::After(typed)) = to;
        let other = self.store.resolve(Kind::Goal, typed)?;
        let mut roadmap: Vec<Record> = goals_in_order(self.store).into_iter().cloned().collect();
        roadmap.retain(|listed| listed.id() != goal.id());
        let at = roadmap.iter().position(|listed| listed.id() == other.id());
        let at =
            at.ok_or_else(|| Error::Invalid("a goal cannot be moved next to itself".into()))?;
        let (before, after) = roadmap.split_at(at + usize::from(matches!(to, Position::After(_))));
        let low = before.last().map_or(other.order() - 2.0, Record::order);
        let high = after.first().map_or(low + 2.0, Record::order);
        let mut order = low.midpoint(high);
        if order <= low || order >= high {
            order = low + 1.0;
        }
        for (nth, moved) in [goal].into_iter().chain(after).enumerate() {
            if nth > 0 && moved.order() > order + (nth - 1) as f64 {
                break;
            }
            edit_plan(self.store, moved, |plan| {
                plan.set_order(order + nth as f64);
                Ok::<_, PlanError>(())
            })?;
        }
        Ok(step("moved", goal))
    }

    pub(super) fn claim(&mut self, goal: &Record, takeover: bool) -> Result<Step> {
        self.store.require_journal()?;
        if !takeover {
            refuse_if_claimed(self.store, goal)?;
        }
        let left = self
            .store
            .own_goal()
            .filter(|own| own.id() != goal.id())
            .cloned();
        if let Some(left) = left.filter(|left| other_holder(self.store, left.id()).is_none()) {
            // A file that cannot be edited must not keep the session from other work.
            if self.release(&left).is_ok() {
                self.notices
                    .push(format!("Released {}.", titled(&left.summary.title)));
            }
        }
        let verb = if goal.is_open() {
            "claimed"
        } else {
            "reopened and claimed"
        };
        let goal = activate(self.store, goal, true)?;
        take_goal(self.store, &goal, Claim::Held);
        Ok(step(verb, &goal))
    }

    pub(super) fn release(&mut self, goal: &Record) -> Result<Step> {
        refuse_if_claimed(self.store, goal)?;
        if goal.summary.status == Some(Status::Active) {
            edit_plan(self.store, goal, |plan| {
                plan.set_status(Status::Paused, None)
            })?;
        }
        release_all(self.store, goal.id());
        Ok(step("released", goal))
    }

    pub(super) fn promote(
        &mut self,
        idea: &str,
        as_goal: Option<bool>,
        goal: Option<&String>,
    ) -> Result<Step> {
        let as_goal = as_goal.unwrap_or(goal.is_none() && self.store.own_goal().is_none());
        let idea = self.store.resolve(Kind::Idea, idea)?;
        let mut doc = self.store.doc_to_edit(&idea.place)?;
        let mut card = Card::read(&doc);
        let name = titled(card.title());
        if let Some(target) = &card.promoted_to {
            return Err(Error::Refused(format!(
                "the idea {name} has already become {target}"
            )));
        }
        let sensitive = self.store.sensitive();
        let target = (!as_goal).then(|| self.goal(goal)).transpose()?;
        if let (Some(mark), None) = (
            sensitive.reason(&idea),
            sensitive.inherited(target.as_ref().map(Record::id)),
        ) {
            return Err(Error::Refused(format!(
                "the idea {name} {}, and what it would become is not; make it a task of a marked goal, or remove the mark",
                mark.message
            )));
        }
        let title = Some(card.title().parse()?);
        let rest = card.text.split_once('\n').map_or("", |(_, rest)| rest);
        let rest = Some(format!("{rest}\n{}", card.reason).parse()?);
        let mut step = if as_goal {
            let fields = GoalFields {
                title,
                outcome: rest,
                ..GoalFields::default()
            };
            let private = idea.place.shelf == Shelf::Private;
            self.add_goal(
                &GoalEdit {
                    fields,
                    ..GoalEdit::default()
                },
                &[],
                private,
                false,
            )?
        } else {
            let fields = TaskFields {
                title,
                summary: rest,
                files: None,
            };
            self.add_task(
                &self.goal(goal)?,
                &TaskEdit {
                    fields,
                    after: None,
                },
            )?
        };
        card.promoted_to = Some(step.reference.clone());
        card.write(&mut doc);
        self.store.put(&idea.place, &doc);
        step.summary = format!(
            "made the idea {name} a {}",
            if as_goal { "goal" } else { "task" }
        );
        Ok(step)
    }
}
