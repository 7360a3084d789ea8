//! `.breadcrumbs.json`, the notes of Breadcrumb CLI from release 1.0 on. Each keeps its id.

use std::path::Path;

use crumbtrail_model::note::{Evidence, LineRange, Note, Reach, Severity, Site};
use crumbtrail_model::record;
use crumbtrail_model::{Card, Kind, text};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::{
    Draft, Error, Format, ImportBatch, Result, SeenCode, Target, file, id_for, is_safe_id, time,
};

pub const FORMAT: Format = Format {
    name: "breadcrumbs-json",
    title: "Breadcrumb CLI",
    names: &[".breadcrumbs.json"],
    elsewhere: |user| Vec::from_iter(user.path_in("BREADCRUMB_FILE")),
    recognises: |probe| probe.has_key("breadcrumbs"),
    read,
};

const MAX_NOTES: usize = 20_000;

fn read(path: &Path, target: &Target) -> Result<ImportBatch> {
    let mut top = Fields::of(file::json(path)?);
    let notes = match top.take("breadcrumbs") {
        Some(Value::Array(notes)) => notes,
        // Windows PowerShell unwraps a list of one.
        Some(only @ Value::Object(_)) => vec![only],
        _ => return Err(Error::new(path, "it has no list called `breadcrumbs`")),
    };
    if notes.len() > MAX_NOTES {
        let cause = format!("over the limit of {MAX_NOTES} notes");
        return Err(Error::new(path, cause));
    }
    let mut batch = ImportBatch::default();
    if let Some(version) = top
        .text("version")
        .filter(|v| !matches!(v.as_str(), "1" | "2"))
    {
        batch.remarks.push(format!(
            "version {version} is not known, and was read as version 2"
        ));
    }
    let folder = path
        .parent()
        .and_then(|folder| folder.strip_prefix(&target.root).ok());
    let folder = folder.map(|folder| folder.to_string_lossy().replace('\\', "/"));
    let reader = Reader {
        path,
        target,
        folder: folder.unwrap_or_default(),
    };
    for (note, number) in notes.into_iter().zip(1..) {
        let (mut fields, mut remarks) = (Fields::of(note.clone()), Vec::new());
        let id = fields
            .text("id")
            .filter(|id| is_safe_id(id))
            .unwrap_or_else(|| {
                id_for(
                    note["message"].as_str().unwrap_or_default(),
                    &format!("{} {}", note["path"], note["message"]),
                )
            });
        let draft = reader
            .note(&id, fields, &mut remarks)
            .unwrap_or_else(|cause| {
                remarks = vec![format!("{cause}, so it is in the archive")];
                Draft::kept(
                    id,
                    &format!("Note {number} of .breadcrumbs.json"),
                    &fenced(&note),
                    path,
                )
            });
        let id = batch.push(draft);
        batch
            .remarks
            .extend(remarks.iter().map(|remark| format!("{id}: {remark}")));
    }
    if !top.0.is_empty() {
        let id = format!("{}other-keys-of-breadcrumbs-json", target.scope(path));
        let rest = fenced(&Value::Object(top.0));
        batch.push(Draft::kept(
            id,
            "Other keys of .breadcrumbs.json",
            &rest,
            path,
        ));
    }
    Ok(batch)
}

fn fenced(value: &Value) -> String {
    format!("~~~json\n{value:#}\n~~~")
}

/// An object whose keys are taken out as they are understood.
#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn of(value: Value) -> Self {
        match value {
            Value::Object(fields) => Self(fields),
            _ => Self::default(),
        }
    }

    /// The value of `key`, however that is spelled: `added_at`, `addedAt` or `Added-At`.
    fn take(&mut self, key: &str) -> Option<Value> {
        let letters = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
        let name = self
            .0
            .keys()
            .find(|name| letters(name) == letters(key))?
            .clone();
        self.0.shift_remove(&name).filter(|value| !value.is_null())
    }

    fn text(&mut self, key: &str) -> Option<String> {
        Some(spelled(&self.take(key)?)).filter(|text| !text.is_empty())
    }

    /// What is left, with `prefix` before each name.
    fn rest(self, prefix: &str) -> impl Iterator<Item = (String, String)> {
        let rest = self.0.into_iter().filter(|(_, value)| !value.is_null());
        rest.map(move |(name, value)| (format!("{prefix}{name}"), spelled(&value)))
    }
}

fn spelled(value: &Value) -> String {
    match (value.as_str(), value.as_f64()) {
        (Some(text), _) => text.trim().to_owned(),
        // Some programs write 6 as 6.0.
        (_, Some(number)) if value.is_f64() => number.to_string(),
        _ => value.to_string(),
    }
}

struct Reader<'a> {
    path: &'a Path,
    target: &'a Target,
    /// The file's folder, from the project's top. Paths start there.
    folder: String,
}

/// The values of a note that have no key of ours, and what to say of those that should have had one.
struct Leftovers<'a> {
    values: Vec<(String, String)>,
    remarks: &'a mut Vec<String>,
}

impl Leftovers<'_> {
    fn parse<T>(
        &mut self,
        key: &str,
        value: Option<String>,
        parse: impl Fn(&str) -> std::result::Result<T, String>,
    ) -> Option<T> {
        let value = value?;
        let parsed = parse(&value).map_err(|cause| {
            self.remarks
                .push(format!("{cause}; it is kept as `old_{key}`"));
            self.values.push((key.to_owned(), value.clone()));
        });
        parsed.ok()
    }

    fn time(&mut self, fields: &mut Fields, key: &str) -> Option<Timestamp> {
        self.parse(key, fields.text(key), time::parse)
    }
}

impl Reader<'_> {
    fn note(
        &self,
        id: &str,
        mut fields: Fields,
        remarks: &mut Vec<String>,
    ) -> std::result::Result<Draft, String> {
        let message = fields.text("message").ok_or("it has no `message`")?;
        let typed = fields.text("path").ok_or("it has no `path`")?;
        let site = self.site(&typed, fields.text("pattern_type").as_deref())?;
        let mut left = Leftovers {
            values: Vec::new(),
            remarks,
        };
        let mut note = Note::new(Kind::Note, site);
        let is_one_file = note.site.reach == Reach::Exact;
        note.site.lines = left.parse("line", fields.take("line").map(range), |lines| {
            let lines: LineRange = lines.parse()?;
            is_one_file
                .then_some(lines)
                .ok_or("only a single file has lines".to_owned())
        });
        note.severity = match fields.text("severity") {
            Some(stop) if stop.eq_ignore_ascii_case("stop") => {
                left.values.push(("severity".to_owned(), stop));
                Severity::Warn
            }
            other => left
                .parse("severity", other, str::parse)
                .unwrap_or(Severity::Warn),
        };
        note.expires = left.time(&mut fields, "expires");
        let created = left.time(&mut fields, "added_at");
        note.ttl = left.parse("ttl", fields.text("ttl"), |ttl| {
            created.ok_or("`ttl` has no `added_at` to count from")?;
            ttl.to_lowercase().parse()
        });
        match fields.take("evidence") {
            Some(Value::Object(evidence)) => {
                let mut evidence = Fields(evidence);
                let mut part = |key| evidence.text(key).unwrap_or_default();
                note.evidence = Evidence {
                    input: part("input"),
                    expected: part("expected"),
                    actual_if_changed: part("actual_if_changed"),
                };
                left.values.extend(evidence.rest("evidence_"));
            }
            other => left
                .values
                .extend(other.map(|v| ("evidence".to_owned(), spelled(&v)))),
        }
        let by = match fields.take("added_by") {
            Some(Value::Object(author)) => {
                let mut author = Fields(author);
                let name = author.text("agent_id");
                left.values.extend(author.rest("added_by_"));
                name
            }
            name => name.as_ref().map(spelled),
        };
        let verified = left.time(&mut fields, "last_verified");
        let hash = fields.text("code_hash");
        let seen = hash.as_ref().and_then(|hash| SeenCode::new(hash, verified));
        left.values
            .extend(hash.map(|hash| ("code_hash".to_owned(), hash)));
        left.values.extend(fields.rest(""));

        let card = Card {
            text: message,
            created,
            by: by.as_deref().map(text::one_line),
            ..Card::default()
        };
        let mut doc = record::blank();
        note.write(Kind::Note, &mut doc);
        card.write(&mut doc);
        let mut draft = Draft::new(Kind::Note, id.to_owned(), doc, self.path);
        draft.seen = if is_one_file { seen } else { None };
        for (key, value) in &left.values {
            draft.keep(key, value);
        }
        if draft.doc.get("old_human_only") == Some("true") {
            draft.archived = true;
            remarks.push(
                "it was for people only, so it is in the archive, where agents are not told of it"
                    .into(),
            );
        } else if draft.doc.get("old_session_id").is_some() {
            remarks
                .push("it was meant to last for one session; `crumbs note rm` removes it".into());
        }
        Ok(draft)
    }

    /// What the note's author meant, even where the old tool failed to match that.
    fn site(&self, typed: &str, kind: Option<&str>) -> std::result::Result<Site, String> {
        let typed = typed.replace('\\', "/");
        let kind = kind.unwrap_or_default().to_lowercase();
        let is_absolute = typed.starts_with('/') || typed.get(1..3) == Some(":/");
        let is_pattern = kind == "glob" || (kind.is_empty() && typed.contains(['*', '?', '[']));
        let outside = || format!("`{typed}` is not in this project");
        let mut path = match self.folder.as_str() {
            _ if is_absolute => format!("./{}", self.within(&typed).ok_or_else(outside)?),
            "" => typed.clone(),
            folder if is_pattern && !typed.contains('/') => format!("{folder}/**/{typed}"),
            folder => format!("{folder}/{typed}"),
        };
        if kind == "directory" && !path.ends_with('/') {
            path.push('/');
        }
        let is_literal = !is_pattern || self.target.root.join(&path).exists();
        Site::file(&path).settled(is_literal).map_err(|_| outside())
    }

    /// An absolute path from the project's top. One from a teammate's machine is known by its end.
    fn within<'p>(&self, path: &'p str) -> Option<&'p str> {
        let below = |folder: &std::path::PathBuf| {
            let rest = path.strip_prefix(&folder.to_string_lossy().replace('\\', "/"))?;
            rest.strip_prefix('/').or(rest.is_empty().then_some(rest))
        };
        let by_name = || {
            let name = self.target.root.file_name()?.to_str()?;
            Some(path.split_once(&format!("/{name}/"))?.1)
        };
        let mut ends = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
        let exists =
            |end: &&str| end.trim_matches('/').contains('/') && self.target.root.join(end).exists();
        let known = self.target.folders.iter().find_map(below);
        known.or_else(|| ends.find(exists)).or_else(by_name)
    }
}

/// `{"start": 6, "end": 8}` as `6-8`.
fn range(line: Value) -> String {
    if !line.is_object() {
        return spelled(&line);
    }
    let mut line = Fields::of(line);
    let ends: Vec<_> = ["start", "end"]
        .iter()
        .filter_map(|key| line.text(key))
        .collect();
    ends.join("-")
}
