//! What the tools do that takes more than one [`Change`].

use crumbtrail_app::{change_plan, show};
use crumbtrail_core::{Project, Result};
use crumbtrail_model::{Kind, Status, Text};
use crumbtrail_work::{Change, NewCard, TaskEdit, WhichTask, list_goals, resume};

use super::given::{Given, NewTask};
use crate::dashboard::with_link;
use crate::mcp::compat::invalid;
use crate::mcp::tools::{Call, answer};
use crate::view::{CardChanged, Goals, Resumed};

/// The id of the goal that this session claims.
pub(super) fn claimed(project: &Project) -> Result<Option<String>> {
    let focus = resume(project, None)?
        .focus
        .filter(|focus| focus.claimed_by.is_none());
    let mut held = list_goals(project, false)?
        .into_iter()
        .filter(|goal| goal.claimed_by.is_some());
    let own = focus.map(|focus| focus.goal.reference);
    Ok(own
        .filter(|own| held.any(|goal| goal.located.reference == *own))
        .map(|own| own.id))
}

pub(super) fn add_card(project: &Project, kind: Kind, text: Text) -> Result<String> {
    let card = crumbtrail_work::add_card(project, &NewCard::new(kind, text))?;
    answer(&CardChanged {
        verb: "Added",
        card,
    })
}

pub(super) fn add_goal(mut call: Call) -> Result<String> {
    let given: Given = call.arguments()?;
    let tasks = &given.tasks.0;
    if given.done && !tasks.iter().all(|task| task.done) {
        return invalid("a goal that is `done` needs `done` on every task");
    }
    let change = Change::AddGoal {
        edit: given.goal_edit(),
        tasks: tasks.iter().map(NewTask::edit).collect(),
        private: false,
        allow_duplicate: given.allow_duplicate,
    };
    add(&call.project, vec![change], tasks, given.done)
}

/// Makes `changes`, which end a plan with `tasks`. Then it ticks those that are done already.
pub(super) fn add(
    project: &Project,
    changes: Vec<Change>,
    tasks: &[NewTask],
    is_done: bool,
) -> Result<String> {
    let added = change_plan(project, &changes)?;
    let goal = &added.focus.goal;
    let new = goal.tasks.iter().rev().zip(tasks.iter().rev());
    let mut finish: Vec<_> = new
        .filter(|(_, given)| given.done)
        .map(|(task, _)| Change::FinishTask {
            which: WhichTask {
                goal: Some(goal.id().to_owned()),
                task: Some(task.id.clone()),
            },
            edit: TaskEdit::default(),
        })
        .rev()
        .collect();
    finish.extend(is_done.then(|| Change::close(Some(goal.id().to_owned()), Status::Done, None)));
    if !finish.is_empty() {
        // Ticking a task claims its goal, which adding one must not.
        let own = Some(goal.id().to_owned());
        finish.extend(match claimed(project)? {
            None if !is_done => Some(Change::Release { goal: own }),
            goal if goal.is_some() && goal != own => Some(Change::Claim {
                goal,
                takeover: false,
            }),
            _ => None,
        });
        change_plan(project, &finish)?;
    }
    answer(&show(project, goal.id())?)
}

pub(super) fn status(call: Call) -> Result<String> {
    let project = &call.project;
    let brief = resume(project, None)?;
    let plan = brief
        .focus
        .as_ref()
        .map(|focus| answer(&show(project, focus.goal.id())?))
        .transpose()?;
    let goals = answer(&Goals {
        goals: list_goals(project, false)?,
    })?;
    let parts = [answer(&Resumed::new(brief, project.brief_budget()))?]
        .into_iter()
        .chain(plan)
        .chain([goals]);
    Ok(with_link(
        parts.collect::<Vec<_>>().join("\n\n"),
        &call.context.env,
        project,
    ))
}
