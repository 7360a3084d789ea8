//! The tools' arguments, and what they are in our terms.

use crumbtrail_core::{Project, Result};
use crumbtrail_model::goal::Ending;
use crumbtrail_model::plan::{GoalFields, TaskFields};
use crumbtrail_model::{Ref, Text};
use crumbtrail_work::{GoalEdit, TaskEdit, WhichTask, resume};
use serde::Deserialize;

use crate::mcp::compat::invalid;
use crate::mcp::schema::{List, given};

/// The arguments of all the tools.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Given {
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub goal: Option<String>,
    pub task: Option<String>,
    pub idea: Option<String>,
    pub title: Option<Text>,
    pub outcome: Option<Text>,
    pub summary: Option<Text>,
    pub reason: Option<Text>,
    pub text: Option<Text>,
    pub note: Text,
    pub code: Option<List<Text>>,
    pub tasks: List<NewTask>,
    pub before: Option<String>,
    pub after: Option<String>,
    pub to: Option<String>,
    pub ending: Option<Ending>,
    pub takeover: bool,
    pub allow_duplicate: bool,
    pub done: bool,
}

#[derive(Deserialize)]
pub struct NewTask {
    pub title: Text,
    pub summary: Option<Text>,
    pub code: Option<Vec<Text>>,
    #[serde(default)]
    pub done: bool,
}

impl NewTask {
    pub fn edit(&self) -> TaskEdit {
        let mut edit = TaskEdit::titled(self.title.clone());
        (edit.fields.summary, edit.fields.files) = (self.summary.clone(), self.code.clone());
        edit
    }
}

impl Given {
    pub fn goal_edit(&self) -> GoalEdit {
        let (title, outcome) = (self.title.clone(), self.outcome.clone());
        GoalEdit {
            fields: GoalFields {
                title,
                outcome,
                ..GoalFields::default()
            },
            ..GoalEdit::default()
        }
    }

    pub fn task_edit(self) -> TaskEdit {
        TaskEdit {
            fields: TaskFields {
                title: self.title,
                summary: self.summary,
                files: given(self.code),
            },
            after: None,
        }
    }

    /// Progressor numbers tasks as they are added, so `t3` is the third unless a task has that id.
    pub fn which(&self, project: &Project) -> Result<WhichTask> {
        let typed = needed("task", self.task.clone())?;
        let name = Ref::typed(&typed).bare();
        let number = name
            .strip_prefix('t')
            .and_then(|digits| digits.parse::<usize>().ok());
        let Some((number, focus)) = number.zip(resume(project, None)?.focus) else {
            return Ok(WhichTask {
                goal: None,
                task: Some(typed),
            });
        };
        let goal = focus.goal;
        match goal
            .task(&name)
            .or_else(|| goal.tasks.get(number.checked_sub(1)?))
        {
            Some(task) => Ok(WhichTask {
                goal: Some(goal.id().to_owned()),
                task: Some(task.id.clone()),
            }),
            None => invalid(format!("\"{}\" has no task {name}", goal.title)),
        }
    }
}

pub fn needed<T>(name: &str, value: Option<T>) -> Result<T> {
    value.map_or_else(|| invalid(format!("missing field `{name}`")), Ok)
}
