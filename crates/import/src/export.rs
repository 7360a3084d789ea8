//! What `crumbs export` prints.

use std::path::Path;

use crumbtrail_model::mask;
use crumbtrail_model::trail::{self, Entry};
use crumbtrail_model::{Ref, conversation};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Copied, EXPORT_FORMAT, Error, Format, ImportBatch, Operation, Result, Session, ShelfFile, Step,
    Target, Visit, file,
};

pub const FORMAT: Format = Format {
    name: "export",
    title: "Crumbtrail",
    names: &[],
    elsewhere: |_| Vec::new(),
    recognises: |probe| {
        let first = probe.start.lines().find(|line| !line.trim().is_empty());
        let first = serde_json::from_str::<Value>(first.unwrap_or_default());
        first.is_ok_and(|header| header["type"] == "export")
    },
    read,
};

const MAX_BYTES: u64 = 512 << 20;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Export {
        format: u32,
        /// How many lines the export has, with this one.
        lines: Option<usize>,
        /// The whole project was marked.
        #[serde(default)]
        sensitive: bool,
    },
    Record {
        #[serde(flatten)]
        file: File,
        #[serde(default)]
        trusted: bool,
        #[serde(default)]
        visits: Vec<Visit>,
    },
    Version {
        #[serde(flatten)]
        file: File,
        at: Timestamp,
        branch: Option<String>,
        operation: Option<Numbered>,
    },
    Session {
        #[serde(rename = "ref")]
        reference: String,
        goal: Option<String>,
        active: Timestamp,
        saved: Option<Timestamp>,
        covered: Option<Timestamp>,
        trail: Vec<Entry>,
        /// Since format 2.
        #[serde(default)]
        conversation: Vec<conversation::Line>,
    },
}

#[derive(Deserialize)]
struct File {
    shelf: String,
    path: String,
    text: Option<String>,
}

#[derive(Deserialize)]
struct Numbered {
    id: i64,
    #[serde(flatten)]
    operation: Operation,
}

impl From<File> for ShelfFile {
    fn from(File { shelf, path, text }: File) -> Self {
        let private = shelf != "shared";
        Self {
            path,
            private,
            text,
        }
    }
}

fn read(path: &Path, _: &Target) -> Result<ImportBatch> {
    let text = file::json_text(path, MAX_BYTES)?;
    let lines = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    let (mut batch, mut last_operation) = (ImportBatch::default(), None);
    for (line, number) in lines.clone() {
        let refusal = |cause: &dyn ToString| Error::new(path, cause.to_string()).on(number);
        crumbtrail_model::json::check_values(line).map_err(|cause| refusal(&cause))?;
        let mut value: Value =
            serde_json::from_str(line).map_err(|error| refusal(&format!("bad JSON: {error}")))?;
        mask::change_strings(&mut value, &mask::mask);
        match serde_json::from_value(value).map_err(|error| refusal(&error))? {
            Line::Export { format, .. } if format > EXPORT_FORMAT => {
                return Err(refusal(&format!(
                    "format {format} needs a newer release of Crumbtrail"
                )));
            }
            Line::Export {
                lines: stated,
                sensitive,
                ..
            } => {
                batch.marks.sensitive |= sensitive;
                let found = lines.clone().count();
                if let Some(stated) = stated.filter(|&stated| stated > found) {
                    batch
                        .remarks
                        .push(format!("it has only {found} of its {stated} lines"));
                }
            }
            Line::Record { file, .. } if file.text.is_none() => {
                batch.remarks.push(format!(
                    "{} could not be read when it was exported",
                    file.path
                ));
            }
            Line::Record {
                file,
                trusted,
                visits,
            } => batch.copies.push(Copied {
                file: file.into(),
                trusted,
                visits,
            }),
            Line::Version {
                file,
                at,
                branch,
                operation,
            } => {
                let id = operation.as_ref().map(|numbered| numbered.id);
                match batch.past.last_mut() {
                    Some(step) if id.is_some() && id == last_operation => {
                        step.files.push(file.into())
                    }
                    _ => batch.past.push(Step {
                        at,
                        branch,
                        operation: operation.map(|numbered| numbered.operation),
                        files: vec![file.into()],
                    }),
                }
                last_operation = id;
            }
            Line::Session {
                trail,
                conversation,
                ..
            } if trail.iter().any(|e| e.format > trail::FORMAT)
                || conversation
                    .iter()
                    .any(|line| line.format > conversation::FORMAT) =>
            {
                return Err(refusal(&"the session needs a newer release of Crumbtrail"));
            }
            Line::Session {
                reference,
                goal,
                active,
                saved,
                covered,
                trail,
                conversation,
            } => batch.sessions.push(Session {
                id: Ref::typed(&reference).id,
                goal: goal.map(|goal| Ref::typed(&goal).id),
                active,
                saved,
                covered,
                trail,
                conversation,
            }),
        }
    }
    if batch.marks.sensitive {
        let copies = batch.copies.iter_mut().map(|copy| &mut copy.file);
        let past = batch.past.iter_mut().flat_map(|step| &mut step.files);
        copies.chain(past).for_each(|file| file.private = true);
    }
    Ok(batch)
}
