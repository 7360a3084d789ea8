//! The rules for changing one goal's plan.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::doc::{Doc, Item, Mark};
use crate::goal::{self, DETOURS, Ending, Gate, GateState, Goal, LAYOUT, Status, TASKS, Task};
use crate::record::{self, Ref};
use crate::{Text, text};

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("{0} cannot be empty")]
    Empty(&'static str),
    #[error("the plan has no task `{0}`")]
    NoSuchTask(String),
    #[error("\"{0}\" is in progress; finish or drop it first, or start a detour")]
    AnotherInProgress(String),
    #[error("\"{title}\" is already {state}")]
    AlreadyClosed { title: String, state: &'static str },
    #[error("the detour \"{0}\" is still open; end it first")]
    DetourOpen(String),
    #[error("no detour is open")]
    NoDetour,
    #[error("recalibrating replaces the unfinished tasks, so it needs at least one new task")]
    RecalibrateWithoutTasks,
    #[error("merging back adds no tasks; end the detour with `return` to add them")]
    MergeWithTasks,
    #[error("{} unfinished, starting with \"{first}\"; finish or drop them first", text::count(*.count, "task"))]
    Unfinished { count: usize, first: String },
}

type Result<T = ()> = std::result::Result<T, PlanError>;

/// Changes to a goal's own fields. One left out stays; an empty one is removed.
#[derive(Clone, Debug, Default)]
pub struct GoalFields {
    pub title: Option<Text>,
    pub outcome: Option<Text>,
    pub criteria: Option<Vec<Text>>,
    pub milestone: Option<Text>,
    pub deployment: Option<Text>,
    pub gates: BTreeMap<Gate, GateState>,
}

/// Changes to a task's own fields. One left out stays; an empty one is removed.
#[derive(Clone, Debug, Default)]
pub struct TaskFields {
    pub title: Option<Text>,
    pub summary: Option<Text>,
    pub files: Option<Vec<Text>>,
}

/// What the trail shows of the work on a task.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub files: Vec<String>,
    pub commits: Vec<String>,
    pub tests: Option<String>,
}

/// A goal's file, open for changes. Every item in it has its id stored.
#[derive(Clone, Debug)]
pub struct Plan {
    id: String,
    doc: Doc,
}

impl Plan {
    pub fn create(id: &str, fields: &GoalFields, now: Timestamp) -> Result<Self> {
        let mut plan = Self::open(id, record::blank());
        plan.doc.set("status", Status::Planned.word());
        plan.doc.set("created", &text::stamp(now));
        required(fields.title.as_deref(), "a goal's title")?;
        plan.edit(fields)?;
        Ok(plan)
    }

    pub fn open(id: &str, mut doc: Doc) -> Self {
        let lists = [
            ('t', goal::task_items(&doc)),
            ('d', goal::detour_items(&doc)),
        ];
        for (prefix, items) in lists {
            let ids = items.iter().zip(goal::item_ids(id, prefix, &items));
            doc.set_ids(ids.filter(|(item, id)| item.id.as_ref() != Some(id)));
        }
        let id = id.to_owned();
        Self { id, doc }
    }

    pub fn goal(&self) -> Goal {
        Goal::read(&self.id, &self.doc)
    }

    pub fn into_doc(self) -> Doc {
        self.doc
    }

    pub fn edit(&mut self, fields: &GoalFields) -> Result {
        if let Some(title) = &fields.title {
            self.doc.set_title(required(Some(title), "a goal's title")?);
        }
        if let Some(outcome) = &fields.outcome {
            self.doc.set_section(goal::OUTCOME, outcome, LAYOUT);
        }
        if let Some(criteria) = &fields.criteria {
            (self.doc).set_entries(goal::CRITERIA, &non_empty(criteria), LAYOUT);
        }
        for (key, value) in [
            ("milestone", &fields.milestone),
            ("deployment", &fields.deployment),
        ] {
            if let Some(value) = value {
                self.doc.set(key, &text::one_line(value));
            }
        }
        for (gate, state) in &fields.gates {
            self.doc.set(&gate.key(), state.word());
        }
        Ok(())
    }

    pub fn set_status(&mut self, status: Status, reason: Option<&str>) -> Result {
        let goal = self.goal();
        if status == Status::Dropped {
            required(reason, "the reason for dropping a goal")?;
        }
        if matches!(status, Status::Done | Status::Deployed) && goal.status.is_open() {
            self.no_open_detour()?;
            let open: Vec<_> = goal.tasks.iter().filter(|t| t.status.is_open()).collect();
            if let Some(first) = open.first() {
                let (count, first) = (open.len(), first.title.clone());
                return Err(PlanError::Unfinished { count, first });
            }
        }
        if status != goal.status || reason.is_some() {
            self.doc.set("status", status.word());
            let reason = text::one_line(reason.unwrap_or_default());
            self.doc.set("reason", &reason);
        }
        Ok(())
    }

    pub fn set_order(&mut self, order: f64) {
        self.doc.set("order", &order.to_string());
    }

    /// Sets what the goal, or one of its tasks, waits on. The caller has ruled out cycles.
    pub fn set_after(&mut self, task: Option<&str>, after: &[Ref]) -> Result {
        let name = |other: &Ref| match &other.item {
            Some(item) if other.id == self.id && task.is_some() => item.clone(),
            _ => other.bare(),
        };
        let names: Vec<String> = after.iter().map(name).collect();
        match task {
            Some(task) => self.set_detail(task, "after", &names.join(", "))?,
            None => self.doc.set_list("after", &names),
        }
        Ok(())
    }

    pub fn add_task(&mut self, id: &str, fields: &TaskFields) -> Result {
        let title = required(fields.title.as_deref(), "a task's title")?;
        let siblings = goal::task_items(&self.doc);
        (self.doc).push_checkbox(&siblings, (TASKS, LAYOUT), (title, id));
        self.edit_task(id, fields)
    }

    pub fn edit_task(&mut self, id: &str, fields: &TaskFields) -> Result {
        if let Some(title) = &fields.title {
            let item = self.item(id)?;
            (self.doc).set_item_title(&item, required(Some(title), "a task's title")?);
        }
        if let Some(summary) = &fields.summary {
            self.set_detail(id, "summary", summary)?;
        }
        if let Some(files) = &fields.files {
            self.set_detail(id, "files", &code_list(&non_empty(files)))?;
        }
        Ok(())
    }

    /// Puts these tasks in this order. The others keep their places.
    pub fn order_tasks(&mut self, ids: &[String]) -> Result {
        let mut seen = std::collections::HashSet::new();
        let items = ids
            .iter()
            .filter(|&id| seen.insert(id))
            .map(|id| self.item(id));
        let items = items.collect::<Result<Vec<_>>>()?;
        self.doc.reorder_items(&items);
        Ok(())
    }

    pub fn start_task(&mut self, id: &str, now: Timestamp) -> Result {
        if self.open_task(id)?.status == Mark::InProgress {
            return Ok(());
        }
        if let Some(current) = self.goal().current_task() {
            return Err(PlanError::AnotherInProgress(current.title.clone()));
        }
        self.set_mark(id, Mark::InProgress)?;
        self.set_detail(id, "started", &text::stamp(now))
    }

    /// Makes a task pending again, whatever its state.
    pub fn reopen_task(&mut self, id: &str) -> Result {
        self.set_mark(id, Mark::Pending)?;
        let closing_details = ["finished", "reason", "dropped by"];
        (closing_details.iter()).try_for_each(|key| self.set_detail(id, key, ""))
    }

    pub fn finish_task(&mut self, id: &str, evidence: &Evidence, now: Timestamp) -> Result {
        let task = self.task(id)?;
        if task.status == Mark::Done {
            return Ok(());
        }
        self.reopen_task(id)?;
        self.set_mark(id, Mark::Done)?;
        if let Some(files) = extended(&task.files, &evidence.files) {
            self.set_detail(id, "files", &code_list(&files))?;
        }
        if let Some(commits) = extended(&task.commits, &evidence.commits) {
            self.set_detail(id, "commits", &commits.join(", "))?;
        }
        if let Some(tests) = &evidence.tests {
            self.set_detail(id, "tests", tests)?;
        }
        self.set_detail(id, "finished", &text::stamp(now))
    }

    pub fn drop_task(&mut self, id: &str, reason: Option<&str>) -> Result {
        let reason = required(reason, "the reason for dropping a task")?;
        self.open_task(id)?;
        self.set_mark(id, Mark::Dropped)?;
        self.set_detail(id, "reason", reason)
    }

    /// Leaves from the current task, which stays in progress. Detours do not nest.
    pub fn start_detour(&mut self, id: &str, title: &str, reason: &str) -> Result {
        let title = required(Some(title), "a detour's title")?;
        let reason = required(Some(reason), "the reason for a detour")?;
        self.no_open_detour()?;
        let from = self.goal().current_task().map(|task| task.id.clone());
        let siblings = goal::detour_items(&self.doc);
        (self.doc).push_checkbox(&siblings, (DETOURS, LAYOUT), (title, id));
        self.set_mark(id, Mark::InProgress)?;
        self.set_detail(id, "reason", reason)?;
        self.set_detail(id, "from", &from.unwrap_or_default())
    }

    /// Ends the open detour and returns its id. Each of `tasks` comes with its new id.
    pub fn end_detour(&mut self, ending: Ending, tasks: &[(String, TaskFields)]) -> Result<String> {
        let goal = self.goal();
        let detour = &goal.open_detour().ok_or(PlanError::NoDetour)?.id;
        match (ending, tasks) {
            (Ending::Merge, [_, ..]) => return Err(PlanError::MergeWithTasks),
            (Ending::Recalibrate, []) => return Err(PlanError::RecalibrateWithoutTasks),
            (Ending::Recalibrate, _) => {
                for task in goal.tasks.iter().filter(|task| task.status.is_open()) {
                    self.set_mark(&task.id, Mark::Dropped)?;
                    self.set_detail(&task.id, "dropped by", detour)?;
                }
            }
            _ => {}
        }
        for (id, fields) in tasks {
            self.add_task(id, fields)?;
            self.set_detail(id, "added by", detour)?;
        }
        self.set_mark(detour, Mark::Done)?;
        self.set_detail(detour, "ending", ending.word())?;
        Ok(detour.clone())
    }

    fn no_open_detour(&self) -> Result {
        match self.goal().open_detour() {
            Some(open) => Err(PlanError::DetourOpen(open.title.clone())),
            None => Ok(()),
        }
    }

    fn task(&self, id: &str) -> Result<Task> {
        let task = self.goal().task(id).cloned();
        task.ok_or_else(|| PlanError::NoSuchTask(id.to_owned()))
    }

    fn open_task(&self, id: &str) -> Result<Task> {
        let task = self.task(id)?;
        let state = match task.status {
            Mark::Pending | Mark::InProgress => return Ok(task),
            Mark::Done => "done",
            Mark::Dropped => "dropped",
        };
        let title = task.title;
        Err(PlanError::AlreadyClosed { title, state })
    }

    fn item(&self, id: &str) -> Result<Item> {
        let tasks = goal::task_items(&self.doc).into_iter();
        let mut items = tasks.chain(goal::detour_items(&self.doc));
        let item = items.find(|item| item.id.as_deref() == Some(id));
        item.ok_or_else(|| PlanError::NoSuchTask(id.to_owned()))
    }

    fn set_mark(&mut self, id: &str, mark: Mark) -> Result {
        let item = self.item(id)?;
        self.doc.set_mark(&item, mark);
        Ok(())
    }

    fn set_detail(&mut self, id: &str, key: &str, value: &str) -> Result {
        let item = self.item(id)?;
        self.doc.set_detail(&item, key, value);
        Ok(())
    }
}

fn required<'a>(text: Option<&'a str>, what: &'static str) -> Result<&'a str> {
    let text = text.filter(|text| !text.is_empty());
    text.ok_or(PlanError::Empty(what))
}

fn non_empty(texts: &[Text]) -> Vec<String> {
    let texts = texts.iter().filter(|text| !text.is_empty());
    texts.map(|text| text.as_str().to_owned()).collect()
}

fn code_list(paths: &[String]) -> String {
    let quoted: Vec<_> = paths.iter().map(|path| format!("`{path}`")).collect();
    quoted.join(", ")
}

/// `old` and what `new` adds to it, if anything.
fn extended(old: &[String], new: &[String]) -> Option<Vec<String>> {
    let added = new.iter().filter(|entry| !old.contains(entry));
    let all: Vec<String> = old.iter().chain(added).cloned().collect();
    (all.len() > old.len()).then_some(all)
}
