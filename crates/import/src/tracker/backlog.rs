//! `backlog/`, where Backlog.md keeps one Markdown file for each task and decision.

use std::path::Path;

use crumbtrail_model::{Card, Doc, Kind};

use super::{Issue, add_issues, check_lines};
use crate::file::{self, Probe};
use crate::page::Page;
use crate::{Draft, Format, ImportBatch, Result, Target, id_for, markdown};

pub(crate) const FORMAT: Format = Format {
    name: "backlog-md",
    title: "Backlog.md",
    names: &["backlog", ".backlog"],
    elsewhere: |_| Vec::new(),
    recognises: |probe| {
        let config = ["config.yml", "config.yaml"]
            .iter()
            .find_map(|name| file::child(probe.path, name));
        let config = config.as_deref().and_then(Probe::of);
        let has_tasks = file::child(probe.path, "tasks").is_some_and(|tasks| tasks.is_dir());
        config.is_some_and(|it| it.start.contains("project_name") && it.start.contains("statuses"))
            || (has_tasks && FORMAT.names(probe.path))
    },
    read,
};

/// The folders that hold tasks, and the status that lying there gives them. An archived task's id
/// is given out again, so the live ones come first.
const TASK_FOLDERS: [(&str, Option<&str>); 5] = [
    ("tasks/", None),
    ("completed/", Some("Done")),
    ("drafts/", Some("Draft")),
    ("archive/tasks/", Some("Archived")),
    ("archive/drafts/", Some("Archived")),
];

fn read(path: &Path, target: &Target) -> Result<ImportBatch> {
    let (mut batch, mut issues, scope) = (ImportBatch::default(), Vec::new(), target.scope(path));
    let mut bytes = 0;
    for (name, path) in file::markdown_below(path)? {
        let folder = TASK_FOLDERS
            .iter()
            .position(|(folder, _)| name.starts_with(folder));
        let page = match folder {
            Some(_) => Some(Page::read(&path)?).filter(|page| !page.is_empty()),
            None => Page::read_optional(&path, &name, &mut batch),
        };
        let Some(page) = page else { continue };
        bytes += page.text.len();
        let doc = Doc::parse(&page.text);
        match (folder, doc.get("id").zip(doc.get("title"))) {
            (Some(folder), Some(_)) => {
                issues.push((folder, issue(&page, &doc, TASK_FOLDERS[folder].1)));
            }
            (None, Some(_)) if name.starts_with("decisions/") => {
                batch.push(decision(&page, &doc, &scope));
            }
            _ => {
                let id = id_for(&name, &format!("{scope}backlog {name}"));
                batch.push(page.archived(id, &target.name_of(&path)));
            }
        }
    }
    issues.sort_by_key(|&(folder, _)| folder);
    let issues: Vec<_> = issues.into_iter().map(|(_, issue)| issue).collect();
    check_lines(&issues, bytes, path)?;
    add_issues(&mut batch, &issues, &scope)?;
    Ok(batch)
}

/// `status` is what its folder says, which counts unless the task was closed before it went there.
fn issue(page: &Page, doc: &Doc, status: Option<&str>) -> Issue {
    let key = |name| doc.get(name).unwrap_or_default().to_owned();
    let priorities = ["critical", "high", "medium", "low"];
    let priority = (0..)
        .zip(priorities)
        .find(|(_, word)| key("priority").eq_ignore_ascii_case(word));
    let mut issue = Issue {
        id: key("id"),
        title: key("title"),
        status: key("status"),
        priority: priority.map(|(number, _)| number),
        blockers: doc.list("dependencies"),
        parent: doc.get("parent_task_id").map(str::to_owned),
        fields: doc.fields().collect(),
        file: page.path.clone(),
        privacy: page.privacy,
        ..Issue::default()
    };
    (issue.fields).retain(|(key, value)| {
        !value.is_empty() && !matches!(key.as_str(), "id" | "title" | "status")
    });
    (issue.created, issue.updated) = (issue.time("created_date"), issue.time("updated_date"));
    if let Some(status) = status
        && issue.known_status().is_none_or(|own| own.is_open())
    {
        issue.fields.push(("status".to_owned(), key("status")));
        status.clone_into(&mut issue.status);
    }
    let mut lines = markdown::lines(&page.body);
    lines.retain(|line| line.is_code || !is_marker(line.text.trim()));
    for block in markdown::blocks(&lines, 2) {
        let heading = block.heading.trim_end_matches(" (Optional)");
        let text = block.body() + "\n\n";
        match heading.to_lowercase().as_str() {
            "description" => issue.texts.push((String::new(), text)),
            "acceptance criteria" => issue.criteria += &text,
            "implementation notes" | "notes" => issue.notes += &text,
            _ if text.trim().is_empty() => issue.texts.push((String::new(), heading.to_owned())),
            _ => issue.texts.push((heading.to_owned(), text)),
        }
    }
    issue
}

/// The comments by which the tool finds its sections, such as `<!-- AC:BEGIN -->`.
fn is_marker(line: &str) -> bool {
    line.starts_with("<!--") && (line.ends_with(":BEGIN -->") || line.ends_with(":END -->"))
}

fn decision(page: &Page, doc: &Doc, scope: &str) -> Draft {
    let key = |name| doc.get(name).unwrap_or_default();
    let card = Card {
        text: key("title").to_owned(),
        reason: page.body.trim().to_owned(),
        created: crate::time::parse(key("date")).ok(),
        ..Card::default()
    };
    let id = id_for(key("id"), &format!("{scope}backlog {}", key("id")));
    let mut draft = Draft::card(Kind::Decision, id, &card, &page.path);
    for (key, value) in doc
        .fields()
        .filter(|(key, _)| key != "title")
        .take(super::MAX_FIELDS)
    {
        draft.keep(&key, &value);
    }
    let status = key("status").to_lowercase();
    draft.archived = matches!(status.as_str(), "rejected" | "superseded" | "deprecated");
    page.protect(&mut draft);
    draft
}
