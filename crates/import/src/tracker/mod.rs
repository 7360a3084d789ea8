//! Issue trackers that live in the repository. Each issue becomes a goal, under the id that it had.

pub(crate) mod backlog;
pub(crate) mod beads;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crumbtrail_model::plan::Plan;
use crumbtrail_model::{Checkpoint, Kind, Status, record, text};
use jiff::Timestamp;

use crate::front::Privacy;
use crate::{
    Draft, Error, GOAL_LAYOUT, ImportBatch, OUTCOME, Result, id_for, is_safe_id, markdown,
    record_of, time,
};

const MAX_ISSUES: usize = 20_000;
const MAX_FIELDS: usize = 200;
/// The priority of an issue that has none. 0 is the most urgent.
const USUAL_PRIORITY: u8 = 2;
/// That of an issue which is put off, or is only a draft.
const LAST_PRIORITY: u8 = 9;

#[derive(Default)]
struct Issue {
    id: String,
    title: String,
    status: String,
    priority: Option<u8>,
    /// Its description first. Each has a label, which may be empty.
    texts: Vec<(String, String)>,
    /// Checkboxes here become tasks.
    criteria: String,
    /// Where the work on it stands.
    notes: String,
    /// Why it was closed.
    reason: String,
    created: Option<Timestamp>,
    updated: Option<Timestamp>,
    blockers: Vec<String>,
    parent: Option<String>,
    /// All other fields.
    fields: Vec<(String, String)>,
    file: PathBuf,
    privacy: Privacy,
}

impl Issue {
    /// Reads a time. One that is not clear stays among the fields.
    fn time(&mut self, key: &str) -> Option<Timestamp> {
        let at = self.fields.iter().position(|(own, _)| own == key)?;
        let time = time::parse(&self.fields[at].1).ok()?;
        self.fields.remove(at);
        Some(time)
    }

    /// `None` for a status of the project's own.
    fn known_status(&self) -> Option<Status> {
        Some(match self.status_word().as_str() {
            "" | "open" | "todo" | "new" | "backlog" | "ready" => Status::Planned,
            _ if self.is_put_off() => Status::Planned,
            "inprogress" | "doing" | "hooked" | "review" | "inreview" => Status::Active,
            "closed" | "resolved" => Status::Done,
            "tombstone" | "wontdo" | "wontfix" | "archived" => Status::Dropped,
            word => word.parse().ok()?,
        })
    }

    fn is_put_off(&self) -> bool {
        matches!(
            self.status_word().as_str(),
            "deferred" | "draft" | "pinned" | "onhold"
        )
    }

    fn status_word(&self) -> String {
        (self.status.to_lowercase()).replace(|c: char| !c.is_alphanumeric(), "")
    }

    /// A goal's place on the roadmap is its age in milliseconds, unless it has an `order`.
    fn order(&self) -> i64 {
        const STEP: i64 = 10_000_000_000_000;
        let priority = if self.is_put_off() {
            LAST_PRIORITY
        } else {
            self.priority.unwrap_or(USUAL_PRIORITY)
        };
        // Issues of one day may have the same time, and then their numbers decide.
        let number = self
            .id
            .rsplit(['-', '.'])
            .next()
            .and_then(|it| it.parse::<u16>().ok());
        (i64::from(priority) - i64::from(USUAL_PRIORITY)) * STEP
            + self.created.map_or(0, Timestamp::as_millisecond)
            + i64::from(number.unwrap_or(0))
    }

    fn goal(&self, id: &str, status: Status, after: &[String]) -> Draft {
        let (mut criteria, mut tasks) = (String::new(), String::new());
        for entry in markdown::entries(&markdown::lines(&self.criteria)) {
            let words = text::one_line(&entry.text);
            match entry.mark {
                Some(mark) => tasks += &format!("\n- {} {words}\n", mark.checkbox()),
                None => criteria += &format!("- {words}\n"),
            }
        }
        if !criteria.is_empty() {
            criteria = format!("## Done when\n\n{criteria}\n");
        }
        // Without this heading, checkboxes in the description would be read as tasks.
        let body = format!(
            "# {}\n\n{criteria}## Tasks\n{tasks}",
            text::one_line(&self.title)
        );
        let mut doc = Plan::open(id, record_of(&body)).into_doc();
        doc.set("status", status.word());
        doc.set("reason", &text::one_line(&self.reason));
        doc.set(
            "created",
            &self.created.map(text::stamp).unwrap_or_default(),
        );
        doc.set("order", &self.order().to_string());
        doc.set_list("after", after);
        let mut draft = Draft::new(Kind::Goal, id.to_owned(), doc, &self.file);
        draft.keep("id", &self.id);
        draft.keep("status", &self.status);
        for (key, value) in &self.fields {
            draft.keep(key, value);
        }
        draft.doc.set_section(OUTCOME, &self.outcome(), GOAL_LAYOUT);
        draft.archived = !status.is_open();
        draft.in_hand = status == Status::Active;
        draft
    }

    /// All its texts are in the outcome, where `show` prints them and `recall` finds them.
    fn outcome(&self) -> String {
        let texts = self
            .texts
            .iter()
            .map(|(label, text)| (label.as_str(), text));
        let texts = texts.chain([("Notes", &self.notes)]);
        let texts = texts.filter_map(|(label, text)| match (label, text.trim()) {
            (_, "") => None,
            ("", text) => Some(text.to_owned()),
            (label, text) => Some(format!("{label}:\n{text}")),
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }

    fn checkpoint(&self, goal: &str) -> Draft {
        let saved = Checkpoint {
            goal: Some(goal.to_owned()),
            saved: self.updated.or(self.created),
            direction: self.notes.trim().to_owned(),
            ..Checkpoint::default()
        };
        let mut doc = record::blank();
        saved.write(&mut doc);
        Draft::new(
            Kind::Checkpoint,
            format!("{goal}-checkpoint"),
            doc,
            &self.file,
        )
    }
}

fn check_count(issues: usize, source: &Path) -> Result<()> {
    if issues > MAX_ISSUES {
        return Err(Error::new(
            source,
            format!("over the limit of {MAX_ISSUES} issues"),
        ));
    }
    Ok(())
}

/// Refuses issues whose records would take more than about 20 times the `bytes` that they came in,
/// plus 30 MB. A line of a record takes 100 bytes however short it is.
fn check_lines(issues: &[Issue], bytes: usize, source: &Path) -> Result<()> {
    const LINES_OF_AN_ISSUE: usize = 50;
    let lines = |issue: &Issue| {
        let texts = issue.texts.iter().map(|(_, text)| text);
        let texts = texts.chain([&issue.notes, &issue.criteria]);
        LINES_OF_AN_ISSUE + texts.map(|text| text.lines().count()).sum::<usize>()
    };
    let limit = 300_000 + bytes / 5;
    if issues.iter().map(lines).sum::<usize>() > limit {
        let cause = format!(
            "over the limit of {limit} lines for its size, with {LINES_OF_AN_ISSUE} for each issue"
        );
        return Err(Error::new(source, cause));
    }
    Ok(())
}

/// Adds a goal for each issue. `scope` is what their ids start with.
fn add_issues(batch: &mut ImportBatch, issues: &[Issue], scope: &str) -> Result<()> {
    let ids = goal_ids(issues, scope);
    let mut places = HashMap::new();
    for (nth, issue) in issues.iter().enumerate() {
        places.entry(issue.id.to_lowercase()).or_insert(nth);
    }
    let place = |id: &String| places.get(&id.to_lowercase()).copied();
    // An issue waits on what blocks it, and on its children.
    let blockers = |issue: &Issue| issue.blockers.iter().filter_map(place).collect();
    let mut awaited: Vec<Vec<usize>> = issues.iter().map(blockers).collect();
    for (child, issue) in issues.iter().enumerate() {
        if let Some(parent) = issue.parent.as_ref().and_then(place) {
            awaited[parent].push(child);
        }
    }
    let mut unknown = HashSet::new();
    for (nth, (issue, mut awaited)) in issues.iter().zip(awaited).enumerate() {
        if issue.fields.len() > MAX_FIELDS {
            let cause = format!("{} is over the limit of {MAX_FIELDS} fields", issue.id);
            return Err(Error::new(&issue.file, cause));
        }
        let status = issue.known_status().unwrap_or_else(|| {
            if unknown.insert(&issue.status) {
                let status = &issue.status;
                let remark =
                    format!("the status `{status}` is not known, so those goals are planned");
                batch.remarks.push(remark);
            }
            Status::Planned
        });
        awaited.sort_unstable();
        awaited.dedup();
        let after = awaited.iter().filter(|&&other| other != nth);
        let after: Vec<_> = after.map(|&other| ids[other].clone()).collect();
        let goal = issue.goal(&ids[nth], status, &after);
        let checkpoint = goal.in_hand.then(|| issue.checkpoint(&ids[nth]));
        for mut draft in [goal].into_iter().chain(checkpoint) {
            issue.privacy.apply(&mut draft);
            batch.push(draft);
        }
    }
    Ok(())
}

/// `bd-a1.2` becomes `bd-a1-2`. Of two issues with one id, the first keeps it.
fn goal_ids(issues: &[Issue], scope: &str) -> Vec<String> {
    let mut taken = HashSet::new();
    let id = |issue: &Issue| {
        let own = issue.id.to_lowercase().replace('.', "-");
        if is_safe_id(&own) && taken.insert(own.clone()) {
            format!("{scope}{own}")
        } else {
            id_for(
                &issue.title,
                &format!("{scope}{} {}", issue.id, issue.title),
            )
        }
    };
    issues.iter().map(id).collect()
}
