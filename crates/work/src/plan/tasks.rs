//! Changes to tasks and detours.

use crumbtrail_core::{Error, Result, disk, not_found};
use crumbtrail_core::{Record, Target, titled};
use crumbtrail_model::activity::Work;
use crumbtrail_model::goal::{Ending, Task};
use crumbtrail_model::plan::{Evidence, Plan, PlanError, TaskFields};
use crumbtrail_model::{Goal, Ref};
use crumbtrail_model::{shell, text};
use crumbtrail_sessions::{implied_claim, refuse_if_claimed, take_goal};
use jiff::Timestamp;

use super::Batch;
use super::change::{Step, TaskEdit, WhichTask};
use super::edit::{activate, edit_plan};
use crate::select::Selector;

const MAX_TASKS_AT_ONCE: usize = 1000;
const MAX_EVIDENCE: usize = 30;

fn step(verb: &str, task: &Task) -> Step {
    Step {
        reference: task.reference.clone(),
        summary: format!("{verb} the task {}", titled(&task.title)),
    }
}

/// A random id that no item of `goal` has. The prefix keeps it from looking like a task's number.
fn new_id(prefix: char, goal: &Goal, taken: &[(String, TaskFields)]) -> Result<String> {
    loop {
        let id = format!("{prefix}{}", disk::random_id(5)?);
        let detours = goal.detours.iter().map(|detour| &detour.id);
        let mut ids = detours.chain(taken.iter().map(|(id, _)| id));
        if goal.task(&id).is_none() && !ids.any(|other| *other == id) {
            return Ok(id);
        }
    }
}

impl Batch<'_, '_> {
    /// The task named, else the one that `default` picks from the goal at hand.
    fn task_or(
        &self,
        which: &WhichTask,
        lack: &str,
        default: impl Fn(&Goal) -> Option<&Task>,
    ) -> Result<(Record, Task)> {
        let near = self.goal(which.goal.as_ref());
        let Some(typed) = &which.task else {
            let record = near?;
            let task = default(&self.store.goal(&record)?).cloned();
            let title = titled(&record.summary.title);
            return Ok((
                record,
                task.ok_or_else(|| {
                    Error::Refused(format!(
                        "{title} has no task {lack}; name one, or another goal"
                    ))
                })?,
            ));
        };
        let near = if which.goal.is_some() {
            Some(near?)
        } else {
            near.ok()
        };
        let is_within = |target: &Target| {
            which.goal.is_none()
                || near
                    .as_ref()
                    .is_some_and(|goal| goal.id() == target.record.id())
        };
        let found = self
            .store
            .item(typed, near.as_ref())?
            .filter(is_within)
            .and_then(|target| {
                let task = self
                    .store
                    .goal(&target.record)
                    .ok()?
                    .task(target.item.as_ref()?)?
                    .clone();
                Some((target.record, task))
            });
        found.ok_or_else(|| not_found("task", typed))
    }

    fn task(&self, which: &WhichTask) -> Result<(Record, Task)> {
        self.task_or(which, "in progress", Goal::current_task)
    }

    /// Working on a goal's tasks claims it, and is refused while someone else does.
    fn work_on(&mut self, goal: &Record) -> Result<Record> {
        refuse_if_claimed(self.store, goal)?;
        let goal = activate(self.store, goal, false)?;
        take_goal(self.store, &goal, implied_claim(self.store, goal.id()));
        Ok(goal)
    }

    /// Gives `tasks` ids, lets `add` put them in the plan, then sets what they wait on.
    pub(super) fn add_tasks<T>(
        &mut self,
        goal: &Record,
        tasks: &[TaskEdit],
        add: impl FnOnce(&mut Plan, &[(String, TaskFields)]) -> Result<T, PlanError>,
    ) -> Result<(Vec<String>, T)> {
        if tasks.len() > MAX_TASKS_AT_ONCE {
            return Err(Error::Invalid(format!(
                "at most {MAX_TASKS_AT_ONCE} tasks can be added at once"
            )));
        }
        let (existing, mut new) = (self.store.goal(goal)?, Vec::new());
        for task in tasks {
            new.push((new_id('t', &existing, &new)?, task.fields.clone()));
        }
        let (goal, value) = edit_plan(self.store, goal, |plan| add(plan, &new))?;
        for (task, (id, _)) in tasks.iter().zip(&new) {
            if let Some(after) = task.after.as_ref().filter(|after| !after.is_empty()) {
                self.wait(&goal, Some(id), after)?;
            }
        }
        Ok((new.into_iter().map(|(id, _)| id).collect(), value))
    }

    pub(super) fn add_task(&mut self, goal: &Record, edit: &TaskEdit) -> Result<Step> {
        let (ids, ()) = self.add_tasks(goal, std::slice::from_ref(edit), |plan, tasks| {
            tasks
                .iter()
                .try_for_each(|(id, fields)| plan.add_task(id, fields))
        })?;
        if !goal.is_open() {
            self.notices.push(format!(
                "{} is finished; claim it to reopen it.",
                titled(&goal.summary.title)
            ));
        }
        Ok(Step {
            reference: Ref::to_item(goal.id(), &ids.concat()),
            summary: format!(
                "added the task {}",
                titled(edit.fields.title.as_deref().unwrap_or_default())
            ),
        })
    }

    pub(super) fn edit_task(
        &mut self,
        which: &WhichTask,
        edit: &TaskEdit,
        reopen: bool,
    ) -> Result<Step> {
        let (goal, task) = self.task(which)?;
        if reopen {
            refuse_if_claimed(self.store, &goal)?;
        }
        let (goal, ()) = edit_plan(self.store, &goal, |plan| {
            plan.edit_task(&task.id, &edit.fields)?;
            if reopen {
                plan.reopen_task(&task.id)
            } else {
                Ok(())
            }
        })?;
        if let Some(after) = &edit.after {
            self.wait(&goal, Some(&task.id), after)?;
        }
        Ok(step(if reopen { "reopened" } else { "edited" }, &task))
    }

    pub(super) fn start_task(&mut self, which: &WhichTask) -> Result<Step> {
        let is_open = |other: &Ref| self.store.is_open(other);
        let (goal, task) = self.task_or(which, "that is ready", |goal| goal.next_task(&is_open))?;
        if let Some(awaited) = self.store.goal(&goal)?.awaited(&task, &is_open) {
            let (title, awaited) = (titled(&task.title), self.name_of(awaited));
            return Err(Error::Refused(format!(
                "{title} waits on {awaited}; finish that, or change what it waits on"
            )));
        }
        let (goal, now) = (self.work_on(&goal)?, self.store.project.now());
        edit_plan(self.store, &goal, |plan| plan.start_task(&task.id, now))?;
        Ok(step("started", &task))
    }

    pub(super) fn finish_task(&mut self, which: &WhichTask, edit: &TaskEdit) -> Result<Step> {
        let (goal, task) = self.task(which)?;
        let (goal, now) = (self.work_on(&goal)?, self.store.project.now());
        let mut evidence = self.evidence(&goal, &task)?;
        let stated = edit
            .fields
            .files
            .iter()
            .flatten()
            .map(|file| file.as_str().to_owned());
        let stated: Vec<_> = stated
            .filter(|file| !evidence.files.contains(file))
            .collect();
        evidence.files.extend(stated);
        let fields = TaskFields {
            files: None,
            ..edit.fields.clone()
        };
        edit_plan(self.store, &goal, |plan| {
            plan.edit_task(&task.id, &fields)?;
            plan.finish_task(&task.id, &evidence, now)
        })?;
        Ok(step("finished", &task))
    }

    /// What the goal's sessions did since the task began; if it was never started, since the last
    /// task was finished.
    fn evidence(&self, record: &Record, task: &Task) -> Result<Evidence> {
        let (store, project) = (&*self.store, self.store.project);
        let goal = store.goal(record)?;
        let last_finish = goal.tasks.iter().filter_map(|other| other.finished).max();
        let since = task
            .started
            .or(last_finish)
            .or(goal.created)
            .map_or(Timestamp::MIN, |at| project.clock().in_past(at));
        let selector = Selector::catch_up(store);
        let on_goal =
            selector
                .sessions
                .iter()
                .filter(|session| match store.sessions.goal_of(&session.id) {
                    Some(own) => own == goal.id(),
                    None => {
                        let is_free = session
                            .state
                            .goal_offer()
                            .is_none_or(|offer| !offer.claimed);
                        let was_offered = is_free
                            && selector
                                .goal_taken_up(session)
                                .is_some_and(|it| it.id() == goal.id());
                        let is_watched = project.session.is_terminal()
                            && session.state.worktree == project.worktree_id;
                        was_offered || is_watched
                    }
                });
        let mut entries: Vec<_> = on_goal.flat_map(|session| session.after(since)).collect();
        entries.sort_by_key(|entry| entry.at);
        let work = Work::of(entries);
        let commits = work
            .commits
            .iter()
            .map(|commit| format!("{:.7}", commit.sha));
        Ok(Evidence {
            files: project
                .not_ignored(work.edited)
                .into_iter()
                .take(MAX_EVIDENCE)
                .collect(),
            commits: commits.take(MAX_EVIDENCE).collect(),
            tests: work.last_test.map(|run| {
                let mut checks = shell::analyze(&run.command).checks.into_iter();
                match checks.rfind(|check| check.is_test) {
                    Some(test) => {
                        format!("{}, `{}`", run.result(), text::clip(&test.bare_name, 60))
                    }
                    None => run.result().to_owned(),
                }
            }),
        })
    }

    pub(super) fn drop_task(&mut self, which: &WhichTask, reason: Option<&str>) -> Result<Step> {
        let (goal, task) = self.task(which)?;
        refuse_if_claimed(self.store, &goal)?;
        edit_plan(self.store, &goal, |plan| plan.drop_task(&task.id, reason))?;
        Ok(step("dropped", &task))
    }

    pub(super) fn order_tasks(&mut self, goal: &Record, ids: &[String]) -> Result<Step> {
        refuse_if_claimed(self.store, goal)?;
        edit_plan(self.store, goal, |plan| plan.order_tasks(ids))?;
        Ok(Step {
            reference: goal.reference(),
            summary: format!("reordered the tasks of {}", titled(&goal.summary.title)),
        })
    }

    pub(super) fn start_detour(
        &mut self,
        goal: &Record,
        title: &str,
        reason: &str,
    ) -> Result<Step> {
        let goal = self.work_on(goal)?;
        let id = new_id('d', &self.store.goal(&goal)?, &[])?;
        edit_plan(self.store, &goal, |plan| {
            plan.start_detour(&id, title, reason)
        })?;
        Ok(Step {
            reference: Ref::to_item(goal.id(), &id),
            summary: format!("started the detour {}", titled(title)),
        })
    }

    pub(super) fn end_detour(
        &mut self,
        goal: &Record,
        ending: Ending,
        tasks: &[TaskEdit],
    ) -> Result<Step> {
        let goal = self.work_on(goal)?;
        let (added, id) =
            self.add_tasks(&goal, tasks, |plan, tasks| plan.end_detour(ending, tasks))?;
        let reference = Ref::to_item(goal.id(), &id);
        let (name, added) = (
            self.name_of(&reference),
            text::count(added.len(), "new task"),
        );
        let summary = match ending {
            Ending::Merge => format!("merged the detour {name} back"),
            Ending::Return => format!("returned from the detour {name} with {added}"),
            Ending::Recalibrate => {
                format!("replaced the unfinished tasks by {added} after the detour {name}")
            }
        };
        Ok(Step { reference, summary })
    }
}
