//! What is typed to add or edit a note, and the checks on it.

use crumbtrail_core::{Error, Project, Result};
use crumbtrail_model::note::{Evidence, LineRange, Note, Reach, Site};
use crumbtrail_model::{Text, text};

use super::listed::severity;

/// What `add` and `edit` both set, as it was typed: each bad value has an error code of its own.
#[derive(Clone, Debug, Default)]
pub struct NoteFields {
    pub severity: Option<String>,
    pub expires: Option<String>,
    pub ttl: Option<String>,
    pub lines: Option<String>,
    /// The input, what is expected of it, and what changed code would give.
    pub evidence: [Option<Text>; 3],
}

#[derive(Clone, Debug, Default)]
pub struct NewNote {
    /// A file, folder, glob, `PATH:LINES` or `PATH#symbol`.
    pub at: String,
    pub message: Text,
    pub fields: NoteFields,
    /// By default the acting session's host.
    pub author: Option<Text>,
    pub private: bool,
}

/// A part left out stays as it is.
#[derive(Clone, Debug, Default)]
pub struct NoteEdit {
    pub message: Option<Text>,
    pub append: Option<Text>,
    /// Other code for the note to be about.
    pub at: Option<String>,
    pub fields: NoteFields,
    pub clear_expiration: bool,
    pub clear_line: bool,
    pub clear_evidence: bool,
}

pub fn set_fields(project: &Project, note: &mut Note, fields: &NoteFields) -> Result {
    if let Some(typed) = &fields.severity {
        note.severity = severity(typed)?;
    }
    if let Some(typed) = &fields.expires {
        let future = text::parse_time(typed).filter(|&at| at > project.now());
        let wrong = format!("`{typed}` is not a date or time in the future, like 2099-03-01");
        note.expires = Some(future.ok_or_else(|| Error::rejected("INVALID_DATE", wrong))?);
    }
    if let Some(typed) = &fields.ttl {
        let wrong = |message: String| Error::rejected("INVALID_TTL", message);
        note.ttl = Some(typed.parse().map_err(wrong)?);
    }
    let Evidence {
        input,
        expected,
        actual_if_changed,
    } = &mut note.evidence;
    for (part, new) in [input, expected, actual_if_changed]
        .into_iter()
        .zip(&fields.evidence)
    {
        if let Some(new) = new {
            new.as_str().clone_into(part);
        }
    }
    if note.evidence.is_partial() && fields.evidence.iter().any(Option::is_some) {
        Err(Error::rejected(
            "INVALID_EVIDENCE",
            "evidence needs both an input and the expected result",
        ))
    } else {
        Ok(())
    }
}

impl NoteEdit {
    pub(super) fn check(&self) -> Result {
        let fields = &self.fields;
        let pairs = [
            (
                self.message.is_some(),
                self.append.is_some(),
                "replace the message and append to it",
            ),
            (
                fields.expires.is_some() || fields.ttl.is_some(),
                self.clear_expiration,
                "set and clear the expiry",
            ),
            (
                fields.lines.is_some(),
                self.clear_line,
                "set and clear the lines",
            ),
            (
                fields.evidence.iter().any(Option::is_some),
                self.clear_evidence,
                "set and clear the evidence",
            ),
        ];
        if let Some((.., what)) = pairs.iter().find(|(one, other, _)| *one && *other) {
            return Err(Error::rejected(
                "CONFLICTING_OPTIONS",
                format!("cannot both {what}"),
            ));
        }
        let is_asked = pairs.iter().any(|(one, other, _)| *one || *other);
        if is_asked || fields.severity.is_some() || self.at.is_some() {
            Ok(())
        } else {
            Err(Error::rejected("NO_CHANGES", "say what to change"))
        }
    }
}

pub fn required(message: &Text) -> Result<String> {
    if message.is_empty() {
        Err(Error::Invalid("the note needs a message".into()))
    } else {
        Ok(message.as_str().to_owned())
    }
}

pub fn with_lines(site: Site, fields: &NoteFields) -> Result<Site> {
    let Some(typed) = &fields.lines else {
        return Ok(site);
    };
    let invalid = |message: String| Error::rejected("INVALID_LINE", message);
    let lines: LineRange = typed.parse().map_err(invalid)?;
    if site.is_part() {
        let message = format!("{site} names its code already, so it takes no lines");
        return Err(Error::rejected("CONFLICTING_OPTIONS", message));
    }
    match site.reach {
        Reach::Exact => Ok(Site {
            lines: Some(lines),
            ..site
        }),
        _ => Err(invalid(format!(
            "{site} is not one file, so it has no lines"
        ))),
    }
}
