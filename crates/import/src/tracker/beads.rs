//! `.beads/issues.jsonl`: one JSON object for each issue of the tracker beads.

use std::collections::HashMap;
use std::path::Path;

use crumbtrail_model::{Card, Kind, json, mask};
use serde_json::{Map, Value};

use super::{Issue, add_issues, check_count, check_lines};
use crate::{Draft, Error, Format, ImportBatch, Result, Target, file, id_for};

const MAX_BYTES: u64 = 128 << 20;

pub(crate) const FORMAT: Format = Format {
    name: "beads",
    title: "beads",
    names: &[".beads/issues.jsonl", ".beads/beads.jsonl"],
    elsewhere: |_| Vec::new(),
    // A long description may push the telling keys out of sight.
    recognises: |probe| {
        let starts_so = ["id", "title", "description"]
            .iter()
            .all(|key| probe.has_key(key));
        probe.has_key("issue_type")
            || (starts_so && probe.path.extension().is_some_and(|it| it == "jsonl"))
    },
    read,
};

fn read(path: &Path, target: &Target) -> Result<ImportBatch> {
    file::refuse_link(path)?;
    let text = file::json_text(path, MAX_BYTES)?;
    let holder = path.parent().filter(|folder| folder.ends_with(".beads"));
    let scope = holder
        .map(|folder| target.scope(folder))
        .unwrap_or_default();
    let (mut batch, mut issues) = (ImportBatch::default(), Vec::<Issue>::new());
    let mut places: HashMap<String, usize> = HashMap::new();
    json::check_values(&text).map_err(|cause| Error::new(path, cause))?;
    // A stream, so that a list, or objects that an editor has spread over lines, read the same.
    let mut stream = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    while let Some(value) = stream.next() {
        let bad_json = |error: serde_json::Error| {
            let cause = error.to_string();
            let cause = cause.split(" at line ").next().unwrap_or_default();
            Error::new(path, format!("bad JSON: {cause}")).on(error.line())
        };
        let mut value = value.map_err(bad_json)?;
        mask::change_strings(&mut value, &|text| {
            file::clean(&text.replace("\r\n", "\n")).into()
        });
        let objects = match value {
            Value::Array(list) => list,
            one => vec![one],
        };
        for object in objects {
            check_count(issues.len() + batch.drafts.len() + 1, path)?;
            let mut fields = Fields::of(object);
            if !matches!(fields.take("_type").as_str(), "" | "issue") {
                batch.push(fields.into_note(&scope, path));
                continue;
            }
            let Some(issue) = fields.into_issue(path) else {
                let line = text[..stream.byte_offset()].lines().count();
                return Err(Error::new(path, "an issue needs an `id`").on(line));
            };
            // Git's union merge leaves both sides' lines, and beads takes the later one.
            match places.get(&issue.id) {
                Some(&at) if issue.updated >= issues[at].updated => issues[at] = issue,
                Some(_) => {}
                None => {
                    places.insert(issue.id.clone(), issues.len());
                    issues.push(issue);
                }
            }
        }
    }
    check_lines(&issues, text.len(), path)?;
    drop(text);
    add_issues(&mut batch, &issues, &scope)?;
    Ok(batch)
}

/// The fields of an object that have not been taken yet.
struct Fields(Map<String, Value>);

impl Fields {
    fn of(value: Value) -> Self {
        let Value::Object(fields) = value else {
            return Self(Map::new());
        };
        let fields = fields.into_iter();
        Self(
            fields
                .map(|(key, value)| (key.to_lowercase(), value))
                .collect(),
        )
    }

    fn take(&mut self, key: &str) -> String {
        self.0.remove(key).map(text_of).unwrap_or_default()
    }

    fn take_list(&mut self, key: &str) -> Vec<Value> {
        match self.0.get_mut(key) {
            Some(Value::Array(list)) => std::mem::take(list),
            _ => Vec::new(),
        }
    }

    /// Agents get what `bd remember` stored. Anything else that is no issue is archived.
    fn into_note(mut self, scope: &str, path: &Path) -> Draft {
        let (key, text) = (self.take("key"), self.take("value"));
        if text.is_empty() {
            let text = Value::Object(self.0).to_string();
            return Draft::kept(
                id_for("beads", &format!("{scope}{key}{text}")),
                &key,
                &text,
                path,
            );
        }
        let card = Card {
            text,
            ..Card::default()
        };
        let mut draft = Draft::card(
            Kind::Note,
            id_for(&key, &format!("{scope}{key}")),
            &card,
            path,
        );
        draft.keep("key", &key);
        draft
    }

    fn into_issue(mut self, path: &Path) -> Option<Issue> {
        let priority = self
            .0
            .get("priority")
            .cloned()
            .map(text_of)
            .unwrap_or_default();
        let priority = priority
            .trim_start_matches(['p', 'P'])
            .trim_end_matches(".0");
        let mut issue = Issue {
            id: self.take("id"),
            title: self.take("title"),
            status: self.take("status"),
            priority: priority.parse().ok(),
            texts: vec![
                (String::new(), self.take("description")),
                ("Design".to_owned(), self.take("design")),
            ],
            criteria: self.take("acceptance_criteria"),
            notes: self.take("notes"),
            reason: self.take("close_reason"),
            file: path.to_owned(),
            ..Issue::default()
        };
        for mut comment in self.take_list("comments").into_iter().map(Self::of) {
            let label = format!(
                "Comment by {}, {}",
                comment.take("author"),
                comment.take("created_at")
            );
            issue.texts.push((label, comment.take("text")));
        }
        let links = self.0.get("dependencies").and_then(Value::as_array);
        for mut link in links.into_iter().flatten().cloned().map(Self::of) {
            let (kind, other) = (link.take("type"), link.take("depends_on_id"));
            match kind.as_str() {
                "parent-child" => issue.parent = Some(other),
                "" | "blocks" | "depends-on" | "waits-for" | "conditional-blocks" => {
                    issue.blockers.push(other);
                }
                _ => {}
            }
        }
        let rest = self.0.into_iter().map(|(key, value)| (key, text_of(value)));
        issue.fields = rest.collect();
        issue.fields.retain(|(_, value)| !value.is_empty());
        (issue.created, issue.updated) = (issue.time("created_at"), issue.time("updated_at"));
        if issue.title.trim().is_empty() {
            issue.title.clone_from(&issue.id);
        }
        (!issue.id.is_empty()).then_some(issue)
    }
}

fn text_of(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(list) => Vec::from_iter(list.into_iter().map(text_of)).join(", "),
        other => other.to_string(),
    }
}
