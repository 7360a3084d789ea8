//! Breadcrumbs, formerly Awesome Progress Tracker.

mod state;

use std::collections::BTreeMap;
use std::path::Path;

use crumbtrail_app::{checkpoint, scan_for_projects};
use crumbtrail_core::{Project, Result};
use crumbtrail_import::progress_folder::{Narrative, REMAINING_WORK, items};
use crumbtrail_model::checkpoint::Update;
use crumbtrail_model::doc::{Mark, Section};
use crumbtrail_model::goal::{Gate, GateState};
use crumbtrail_model::plan::GoalFields;
use crumbtrail_model::{Status, Text, frame, mask, text};
use crumbtrail_work::{Save, SaveTo};
use serde::Deserialize;
use serde_json::json;

use self::state::{Progress, all};
use super::{Arguments, invalid, sync};
use crate::context;
use crate::mcp::schema::{self, object, one_of};
use crate::mcp::tools::{Call, Tool};

pub use self::state::find_project;

const STATUSES: [&str; 7] = [
    "idea", "active", "blocked", "paused", "done", "deployed", "archived",
];
const SECTIONS: [&str; 10] = [
    "Resume Snapshot",
    "Current State",
    "Last Session",
    "Next Action",
    "Remaining Work",
    "Done",
    "Blockers",
    "Deployment",
    "Completion Criteria",
    "Resume Instructions",
];
const MAX_PROJECTS: usize = 50;

pub static TOOLS: &[Tool] = &[
    Tool {
        name: "list_projects",
        description: "List the user's projects with their status and next action.",
        read_only: true,
        schema: || object([("status", one_of(&STATUSES))], &[]),
        run: list,
    },
    Tool {
        name: "refresh_projects",
        description: "Look for projects below the folders in PROJECT_PROGRESS_ROOTS.",
        read_only: true,
        schema: || object([], &[]),
        run: refresh,
    },
    Tool {
        name: "read_project_progress",
        description: "A project's status, snapshot, next action and blockers. `project` is its name or folder.",
        read_only: true,
        schema: || object([], &["project"]),
        run: read,
    },
    Tool {
        name: "update_project_progress",
        description: "Replace one section of a project's progress. Done only grows.",
        read_only: false,
        schema: || {
            object(
                [("section", one_of(&SECTIONS)), ("content", schema::text())],
                &["project", "section", "content"],
            )
        },
        run: update,
    },
    Tool {
        name: "mark_project_status",
        description: "Set a project's status and its last milestone.",
        read_only: false,
        schema: || {
            object(
                [
                    ("status", one_of(&STATUSES)),
                    ("last_milestone", schema::text()),
                ],
                &["project", "status", "last_milestone"],
            )
        },
        run: mark,
    },
    Tool {
        name: "set_project_gates",
        description: "Set one or more of a project's gates.",
        read_only: false,
        schema: || {
            object(
                ["implementation", "tests", "review", "deploy"]
                    .map(|gate| (gate, one_of(GateState::WORDS))),
                &["project"],
            )
        },
        run: gates,
    },
];

/// One of our errors, in the shape of theirs.
pub fn error(report: &str) -> String {
    let report = report.trim_start_matches("error: ");
    let (message, hint) = report
        .split_once("\nhint: ")
        .unwrap_or((report, "Correct the request and retry."));
    let (message, hint) = if message.starts_with("no project matches") {
        ("project not found", "Correct the request and retry.")
    } else {
        (message, hint)
    };
    json!({"error": {"code": "invalid_request", "message": message, "hint": hint}}).to_string()
}

/// A stored text, masked and of at most `max` characters.
fn cut(stored: &str, max: usize) -> String {
    frame::defuse(&mask::printable(stored))
        .chars()
        .take(max)
        .collect()
}

fn now(project: &Project) -> String {
    format!("{:.3}", project.now())
}

fn list(mut call: Call) -> Result<String> {
    #[derive(Deserialize)]
    struct Filter {
        status: Option<String>,
    }
    let Filter { status } = call.arguments()?;
    let mut all = all(&call.context.env)?;
    all.retain(|(_, progress)| {
        status
            .as_ref()
            .is_none_or(|status| status == progress.status())
    });
    let item = |(project, progress): &(Project, Progress)| {
        const MAX: usize = 300;
        let is_cut = progress.saved.next.chars().count() > MAX;
        json!({
            "project": cut(&progress.name, MAX), "status": progress.status(), "updated": progress.day(),
            "nextAction": cut(&progress.saved.next, MAX), "path": project.root.to_string_lossy(),
            "truncatedFields": Vec::from_iter(is_cut.then_some("nextAction")),
        })
    };
    let items: Vec<_> = all.iter().take(MAX_PROJECTS).map(item).collect();
    // There is no index to grow old.
    Ok(json!({
        "items": items, "total": all.len(), "returned": items.len(), "truncated": all.len() > items.len(),
        "indexUpdatedAt": now(&call.project), "indexAgeMs": 0, "refreshRecommended": false,
    }).to_string())
}

fn refresh(call: Call) -> Result<String> {
    let roots = context::var("PROJECT_PROGRESS_ROOTS").unwrap_or_default();
    let roots: Vec<_> = roots
        .split(';')
        .map(|root| Path::new(root.trim()).to_owned())
        .filter(|root| root.is_dir())
        .collect();
    scan_for_projects(&call.context.env, &roots)?;
    Ok(json!({"refreshed": true, "updatedAt": now(&call.project), "total": all(&call.context.env)?.len()}).to_string())
}

fn read(call: Call) -> Result<String> {
    let Some(progress) = Progress::of(&call.project)? else {
        return invalid(
            "the project has no progress yet; `crumbs import` brings in a project-progress folder",
        );
    };
    let (goal, saved, key) = (&progress.goal, &progress.saved, |key| progress.doc.get(key));
    let cut = |stored: &str| cut(stored, 1000);
    let blockers = if saved.blockers.is_empty() {
        "None.".to_owned()
    } else {
        saved.blockers.join("\n")
    };
    let mut summary = json!({
        "progressPath": progress.file, "project": cut(&progress.name), "status": progress.status(),
        "path": call.project.root.to_string_lossy(), "updated": progress.day(),
        "lastMilestone": cut(goal.milestone.as_deref().unwrap_or_default()),
        "deployed": goal.status == Status::Deployed || key("old_deployed").is_some_and(|word| word.eq_ignore_ascii_case("true")),
        "deploymentUrl": cut(progress.url()), "sensitivity": cut(key("sensitivity").unwrap_or("normal")),
        "commitProgress": key("commit_progress") != Some("false"),
        "resumeSnapshot": cut(Narrative::parse(&saved.direction).snapshot()),
        "nextAction": cut(&saved.next), "blockers": cut(&blockers),
    });
    let runtime = &saved.runtime;
    if runtime.provider.is_some() || runtime.model.is_some() || runtime.effort.is_some() {
        let day = Some(progress.day());
        let parts = [
            ("provider", &runtime.provider),
            ("agent", &runtime.agent),
            ("model", &runtime.model),
            ("effort", &runtime.effort),
            ("updated", &day),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter_map(|(label, part)| Some(format!("{label} {}", part.as_ref()?)))
            .collect();
        summary["lastRuntime"] = cut(&format!("Last runtime: {}", parts.join(" · "))).into();
    }
    Ok(summary.to_string())
}

fn update(mut call: Call) -> Result<String> {
    #[derive(Deserialize)]
    struct Replacement {
        section: String,
        content: Text,
    }
    let Replacement { section, content } = call.arguments()?;
    let Some(section) = SECTIONS
        .into_iter()
        .find(|known| text::same_words(known, &section))
    else {
        return invalid(format!("`section` must be one of: {}", SECTIONS.join(", ")));
    };
    let (project, progress) = (&call.project, Progress::to_write(&call.project)?);
    let texts = || {
        items(&content)
            .iter()
            .map(|(item, _)| Ok(item.parse()?))
            .collect::<Result<Vec<Text>>>()
    };
    let (mut update, mut fields) = (Update::default(), GoalFields::default());
    match section {
        "Next Action" => update.next = Some(content.clone()),
        "Blockers" => update.blockers = Some(texts()?),
        "Done" => update.done = texts()?,
        "Completion Criteria" => fields.criteria = Some(texts()?),
        "Deployment" if content.contains("://") => fields.deployment = Some(content.clone()),
        "Deployment" => {
            fields.deployment = Some(format!("{} {}", progress.url(), &*content).parse()?)
        }
        "Remaining Work" => remaining(project, &progress, &content)?,
        narrated => {
            let mut narrative = Narrative::parse(&progress.saved.direction);
            narrative.set(narrated, &content);
            update.direction = Some(narrative.direction().parse()?);
        }
    }
    match section {
        "Completion Criteria" | "Deployment" => progress.edit(project, fields, None)?,
        "Remaining Work" => restore_status(project, &progress)?,
        _ => {
            let save = Save {
                to: SaveTo::Goal(progress.goal.id().to_owned()),
                update,
                private: false,
                keep_status: true,
                ..Save::default()
            };
            checkpoint(project, &save)?;
        }
    }
    Ok(json!({
        "updated": true, "operation": "replaced", "project": cut(&progress.name, 1000), "section": section,
        "archived": 0, "updatedAt": now(project), "progressPath": progress.file,
    }).to_string())
}

/// Here work on a task takes its goal up again, but there it left the status alone. A goal cannot
/// be finished again while work is open in it, though.
fn restore_status(project: &Project, before: &Progress) -> Result {
    let (status, (now, _)) = (before.goal.status, sync::read(project, before.goal.id())?);
    let has_work =
        now.open_detour().is_some() || now.tasks.iter().any(|task| task.status.is_open());
    if now.status == status || (has_work && !status.is_open()) {
        return Ok(());
    }
    before.edit(project, GoalFields::default(), Some(status))
}

/// Of an imported plan, the tasks that came from `Tasks.md` are not this list's to drop.
fn remaining(project: &Project, progress: &Progress, content: &str) -> Result {
    let own = progress.doc.items(Section(&[REMAINING_WORK]));
    let is_one_list = !progress.doc.text().contains(&format!("# {REMAINING_WORK}"));
    let is_own = |id: &String| is_one_list || own.iter().any(|item| item.id.as_ref() == Some(id));
    let wanted = items(content).into_iter().map(|(title, is_done)| {
        let title = text::one_line(&title);
        let is_current = progress
            .goal
            .current_task()
            .is_some_and(|task| text::same_words(&task.title, &title));
        let open = if is_current {
            Mark::InProgress
        } else {
            Mark::Pending
        };
        (title, if is_done { Mark::Done } else { open })
    });
    sync::tasks(
        project,
        &progress.goal,
        &wanted.collect::<Vec<_>>(),
        |task| task.status.is_open() && is_own(&task.id),
    )
}

fn mark(mut call: Call) -> Result<String> {
    #[derive(Deserialize)]
    struct Marking {
        status: String,
        last_milestone: Option<Text>,
    }
    let Marking {
        status: word,
        last_milestone: milestone,
    } = call.arguments()?;
    let status = match word.parse() {
        _ if word == "idea" => Status::Planned,
        Ok(status) if STATUSES.contains(&word.as_str()) => status,
        _ => return invalid(format!("`status` must be one of: {}", STATUSES.join(", "))),
    };
    let progress = Progress::to_write(&call.project)?;
    progress.edit(
        &call.project,
        GoalFields {
            milestone,
            ..GoalFields::default()
        },
        Some(status),
    )?;
    Ok(json!({"updated": true, "project": cut(&progress.name, 1000), "status": word, "progressPath": progress.file}).to_string())
}

fn gates(mut call: Call) -> Result<String> {
    let gates: BTreeMap<Gate, GateState> = call.arguments()?;
    if gates.is_empty() {
        return invalid(format!("give at least one of: {}", Gate::WORDS.join(", ")));
    }
    let set: Arguments = gates
        .iter()
        .map(|(gate, state)| (format!("gate_{}", gate.word()), state.word().into()))
        .collect();
    let progress = Progress::to_write(&call.project)?;
    progress.edit(
        &call.project,
        GoalFields {
            gates,
            ..GoalFields::default()
        },
        None,
    )?;
    Ok(json!({"updated": true, "project": cut(&progress.name, 1000), "gates": set, "progressPath": progress.file}).to_string())
}
