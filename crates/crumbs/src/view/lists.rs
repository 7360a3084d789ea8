//! Lists, as aligned tables.

use anstyle::Style;
use crumbtrail_app::{LogEntry, LogKind, ProjectStatus};
use crumbtrail_core::{Finding, FindingKind, Shelf};
use crumbtrail_model::doc::Mark;
use crumbtrail_model::goal::Task;
use crumbtrail_model::text::{self, ago, count, gist};
use crumbtrail_model::{Goal, Kind, Ref, Status};
use crumbtrail_work::{ListedCard, ListedGoal};
use jiff::Timestamp;
use serde::Serialize;

use super::{BAD, Cell, FAINT, GOOD, NAME, NOTICE, PLAIN, Page, STRONG, View};

pub(super) fn status_style(status: Status) -> Style {
    match status {
        Status::Active => GOOD,
        Status::Blocked => BAD,
        Status::Planned | Status::Paused => NOTICE,
        _ => FAINT,
    }
}

/// The remarks that apply, as one cell.
fn remarks<const N: usize>(remarks: [Option<String>; N]) -> Cell {
    (
        FAINT,
        remarks.into_iter().flatten().collect::<Vec<_>>().join("; "),
    )
}

#[derive(Serialize)]
pub struct Goals {
    pub goals: Vec<ListedGoal>,
}

impl View for Goals {
    fn write(&self, page: &mut Page) {
        let is_mixed = self
            .goals
            .iter()
            .any(|goal| goal.located.shelf == Shelf::Shared);
        let row = |goal: &ListedGoal| {
            let progress = (goal.tasks > 0).then(|| format!("{}/{}", goal.tasks_done, goal.tasks));
            vec![
                (NAME, goal.located.reference.bare()),
                (status_style(goal.status), goal.status.word().to_owned()),
                (PLAIN, progress.unwrap_or_default()),
                (STRONG, gist(&goal.located.title, 60)),
                remarks([
                    goal.only_on
                        .as_ref()
                        .map(|branch| format!("only on {branch}")),
                    goal.claimed_by
                        .as_ref()
                        .map(|holder| format!("claimed by {}", holder.name)),
                    goal.waits_on
                        .first()
                        .map(|other| format!("waits on {}", other.bare())),
                    (is_mixed && goal.located.shelf == Shelf::Private).then(|| "private".into()),
                    (!goal.next.is_empty()).then(|| format!("next: {}", gist(&goal.next, 60))),
                ]),
            ]
        };
        page.table("", self.goals.iter().map(row));
        if self.goals.is_empty() {
            page.message("No goals to list.");
        }
    }
}

#[derive(Serialize)]
pub struct Cards {
    pub kind: Kind,
    pub cards: Vec<ListedCard>,
}

pub(super) fn card_row(listed: &ListedCard) -> Vec<Cell> {
    let (_, remarks) = remarks([
        (listed.trusted == Some(false)).then(|| "not accepted".into()),
        listed
            .superseded_by
            .as_ref()
            .map(|by| format!("superseded by {}", by.bare())),
        listed
            .card
            .promoted_to
            .as_ref()
            .map(|to| format!("became {}", to.bare())),
        listed.located.archived.then(|| "archived".into()),
    ]);
    vec![
        (NAME, listed.located.reference.bare()),
        (NOTICE, remarks),
        (PLAIN, gist(&listed.card.line(), 400)),
    ]
}

impl View for Cards {
    fn write(&self, page: &mut Page) {
        page.table("", self.cards.iter().map(card_row));
        if self.cards.is_empty() {
            page.message(format!("No {}s to list.", self.kind.noun()));
        }
        if self.cards.iter().any(|card| card.trusted == Some(false)) {
            page.message(
                "Agents get a rule as an order only after the user has run `crumbs rule trust`.",
            );
        }
    }
}

#[derive(Serialize)]
pub struct Log {
    pub entries: Vec<LogEntry>,
    #[serde(skip)]
    pub now: Timestamp,
}

impl View for Log {
    fn write(&self, page: &mut Page) {
        let row = |entry: &LogEntry| {
            let (style, kind) = match entry.kind {
                _ if entry.undone => (FAINT, "undone"),
                LogKind::Checkpoint => (GOOD, "checkpoint"),
                LogKind::Change => (PLAIN, "change"),
                LogKind::Found => (NOTICE, "found"),
                LogKind::Session => (NAME, "session"),
            };
            let name = match (entry.version, &entry.session) {
                (Some(version), _) => format!("v{version}"),
                (None, Some(session)) if entry.kind == LogKind::Session => format!("{session:.13}"),
                _ => String::new(),
            };
            let mut what = gist(&entry.summary, 160);
            if !entry.done.is_empty() {
                what += &format!(" · done: {}", gist(&entry.done.join("; "), 80));
            }
            what.extend(
                entry
                    .next
                    .iter()
                    .map(|next| format!(" · next: {}", gist(next, 80))),
            );
            vec![
                (FAINT, ago(entry.at, self.now)),
                (style, kind.to_owned()),
                (FAINT, name),
                (PLAIN, gist(entry.who.as_deref().unwrap_or_default(), 24)),
                (NAME, gist(entry.branch.as_deref().unwrap_or_default(), 32)),
                (PLAIN, what),
            ]
        };
        page.table("", self.entries.iter().map(row));
        if self.entries.is_empty() {
            page.message("No history yet.");
        }
    }
}

#[derive(Serialize)]
pub struct Findings {
    pub ok: bool,
    pub findings: Vec<Finding>,
}

impl View for Findings {
    fn write(&self, page: &mut Page) {
        let row = |finding: &Finding| {
            let (style, kind) = match finding.kind {
                FindingKind::Secret => (BAD, "secret"),
                FindingKind::Sensitive => (BAD, "sensitive"),
                FindingKind::Damaged => (BAD, "damaged"),
                FindingKind::Overgrown => (NOTICE, "overgrown"),
                FindingKind::Unsaved => (NOTICE, "unsaved"),
            };
            vec![(style, kind.to_owned()), (PLAIN, finding.to_string())]
        };
        page.table("", self.findings.iter().map(row));
        page.message(match self.findings.len() {
            0 => "Nothing needs attention.".to_owned(),
            n => format!("{}.", count(n, "finding")),
        });
    }
}

#[derive(Serialize)]
pub struct Projects {
    pub projects: Vec<ProjectStatus>,
    pub limits: Vec<crumbtrail_model::brief::Limit>,
    #[serde(skip)]
    pub now: Timestamp,
}

impl View for Projects {
    fn write(&self, page: &mut Page) {
        let row = |ProjectStatus {
                       name,
                       latest: project,
                       ..
                   }: &ProjectStatus| {
            vec![
                (STRONG, name.clone()),
                (
                    project.status.parse().map_or(FAINT, status_style),
                    project.status.to_owned(),
                ),
                (
                    FAINT,
                    project
                        .updated
                        .map(|at| ago(at, self.now))
                        .unwrap_or_default(),
                ),
                (NAME, project.path.display().to_string()),
                (PLAIN, gist(project.work.as_deref().unwrap_or_default(), 50)),
                remarks([
                    project
                        .next
                        .as_ref()
                        .map(|next| format!("next: {}", gist(next, 80))),
                    project
                        .blockers
                        .first()
                        .map(|blocker| format!("blocked: {}", gist(blocker, 60))),
                    (!project.working.is_empty())
                        .then(|| format!("working: {}", project.working.join(", "))),
                ]),
            ]
        };
        page.table("", self.projects.iter().map(row));
        for project in &self.projects {
            for need in &project.needs {
                let (title, state) = (gist(&need.title, 60), need.kind.words());
                let agent = need.agent.iter().map(|agent| format!(" ({agent})"));
                let mut line = format!("{}: \"{title}\"", project.name);
                line.extend(agent.chain([format!(", {state}")]));
                if !need.reasons.is_empty() {
                    line += &format!(": {}", gist(&need.reasons.join("; "), 160));
                }
                page.line(&[(NOTICE, &line)]);
            }
        }
        for limit in &self.limits {
            page.line(&[(NOTICE, &limit.in_words(self.now))]);
        }
        if self.projects.is_empty() {
            page.message("No projects to list. A scan finds those that have a .crumbs folder.");
        }
    }
}

#[derive(Serialize)]
pub struct Tasks {
    goal: Ref,
    tasks: Vec<Task>,
}

impl From<Goal> for Tasks {
    fn from(goal: Goal) -> Self {
        Self {
            goal: goal.reference,
            tasks: goal.tasks,
        }
    }
}

impl View for Tasks {
    fn write(&self, page: &mut Page) {
        page.table("", self.tasks.iter().map(task_row));
        if self.tasks.is_empty() {
            page.message(format!("{} has no tasks.", self.goal));
        }
    }
}

pub(super) fn task_row(task: &Task) -> Vec<Cell> {
    let style = match task.status {
        Mark::InProgress => GOOD,
        Mark::Pending => PLAIN,
        Mark::Done | Mark::Dropped => FAINT,
    };
    let after: Vec<_> = task
        .after
        .iter()
        .map(|other| other.item.as_ref().unwrap_or(&other.id).as_str())
        .collect();
    let remark = match (task.status, &task.dropped_by, &task.reason) {
        (Mark::Dropped, Some(detour), _) => format!("dropped by {detour}"),
        (Mark::Dropped, _, Some(reason)) => reason.clone(),
        (Mark::Pending, ..) if !after.is_empty() => format!("after {}", after.join(", ")),
        _ => task.summary.clone().unwrap_or_default(),
    };
    vec![
        (style, task.status.checkbox().to_owned()),
        (NAME, task.id.clone()),
        (style, text::gist(&task.title, 100)),
        (FAINT, text::gist(&remark, 100)),
    ]
}
