//! The tool has one `Progress.md` for a project. Here that is the imported goal, else the one with
//! the project's name, else the one that the brief offers.

use crumbtrail_app::{change_plan, goal_file, list_projects};
use crumbtrail_core::{Env, Error, Project, Result};
use crumbtrail_import::progress_folder::GOAL;
use crumbtrail_model::plan::GoalFields;
use crumbtrail_model::{Checkpoint, Doc, Goal, Status, text};
use crumbtrail_work::{Change, GoalEdit, list_goals, resume};
use serde_json::Value;

use crate::context::Context;
use crate::mcp::compat::{Arguments, sync};

/// A project's progress.
pub struct Progress {
    pub name: String,
    pub goal: Goal,
    pub saved: Checkpoint,
    /// The goal's file.
    pub doc: Doc,
    pub file: String,
    updated: jiff::Timestamp,
}

impl Progress {
    pub fn of(project: &Project) -> Result<Option<Self>> {
        let mut goals = list_goals(project, true)?;
        goals.retain(|goal| goal.only_on.is_none());
        let offered = resume(project, None)?
            .focus
            .map(|focus| focus.goal.reference);
        let listed = goals.into_iter().max_by_key(|goal| {
            let reference = &goal.located.reference;
            let is_named = goal.located.title == project.name();
            (
                reference.id == GOAL,
                is_named,
                Some(reference) == offered.as_ref(),
                goal.updated,
            )
        });
        let Some(listed) = listed else {
            return Ok(None);
        };
        let (goal, saved) = sync::read(project, &listed.located.reference.id)?;
        Ok(Some(Self {
            name: if goal.id() == GOAL {
                goal.title.clone()
            } else {
                project.name()
            },
            doc: goal_file(project, goal.id())?.unwrap_or_default(),
            file: project
                .root
                .join(&listed.located.file)
                .display()
                .to_string(),
            updated: saved.saved.or(goal.created).unwrap_or(listed.updated),
            goal,
            saved,
        }))
    }

    /// Where there is none yet, it begins as a goal with the project's name.
    pub fn to_write(project: &Project) -> Result<Self> {
        if let Some(progress) = Self::of(project)? {
            return Ok(progress);
        }
        let mut edit = GoalEdit {
            status: Some(Status::Active),
            ..GoalEdit::default()
        };
        edit.fields.title = Some(project.name().parse()?);
        change_plan(
            project,
            &[Change::AddGoal {
                edit,
                tasks: Vec::new(),
                private: false,
                allow_duplicate: true,
            }],
        )?;
        Self::of(project)?.ok_or(Error::NoGoal)
    }

    pub fn status(&self) -> &'static str {
        match self.goal.status {
            Status::Planned => "idea",
            Status::Dropped => "archived",
            status => status.word(),
        }
    }

    pub fn day(&self) -> String {
        self.updated.strftime("%Y-%m-%d").to_string()
    }

    pub fn url(&self) -> &str {
        let first = self
            .goal
            .deployment
            .as_deref()
            .and_then(|text| text.split(' ').next());
        first
            .filter(|word| word.contains("://"))
            .unwrap_or_default()
    }

    pub fn edit(&self, project: &Project, fields: GoalFields, status: Option<Status>) -> Result {
        let edit = GoalEdit {
            fields,
            status,
            ..GoalEdit::default()
        };
        change_plan(
            project,
            &[Change::EditGoal {
                goal: Some(self.goal.id().to_owned()),
                edit,
            }],
        )
        .map(drop)
    }
}

/// The projects that are there and switched on, each with its progress.
pub fn all(env: &Env) -> Result<Vec<(Project, Progress)>> {
    let mut known = list_projects(env, None)?;
    known.retain(|project| !matches!(project.latest.status, "off" | "missing"));
    let opened = known
        .iter()
        .filter_map(|known| Project::open_at(env, &known.latest.path).ok());
    let with_progress = |project: Project| {
        Progress::of(&project)
            .ok()?
            .map(|progress| (project, progress))
    };
    let mut all: Vec<_> = opened.filter_map(with_progress).collect();
    all.sort_by_key(|(_, progress)| progress.name.to_lowercase());
    Ok(all)
}

/// Puts a folder in the place of a `project` that is a progress file, or a name that one gave.
pub fn find_project(context: &Context, arguments: &mut Arguments) -> Result {
    let Some(Value::String(named)) = arguments.get_mut("project") else {
        return Ok(());
    };
    let path = context.folder.join(&*named);
    let mut folders = Vec::new();
    if path.ends_with("project-progress/Progress.md") {
        folders.extend(
            path.ancestors()
                .nth(2)
                .map(|folder| folder.display().to_string()),
        );
    } else if !path.is_dir() {
        let mut found = all(&context.env)?;
        found.retain(|(_, progress)| {
            text::same_words(&progress.name, named) || progress.file == *named
        });
        folders.extend(
            found
                .iter()
                .map(|(project, _)| project.root.display().to_string()),
        );
    }
    if folders.len() > 1 {
        return Err(Error::Ambiguous {
            typed: named.clone(),
            candidates: folders,
        });
    }
    *named = folders.pop().unwrap_or(named.clone());
    Ok(())
}
