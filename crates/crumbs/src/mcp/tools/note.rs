use crumbtrail_core::{Error, Result};
use crumbtrail_model::{Text, frame};
use crumbtrail_notes::{
    NewNote, NoteCheck, NoteCounts, NoteEdit, NoteFields, NoteFilter, NoteSearch, NoteVerify,
    add_note, check_notes, edit_note, list_notes, note_coverage, notes_touched_since, prune_notes,
    remove_note, search_notes, verify_notes,
};

use super::{Call, Tool, answer, edited};
use crate::mcp::schema::{List, flag, given, list, one_of, parameters, text};
use crate::view::notes::{
    Added, Checked, Covered, Edited, Found, Notes, Pruned, Removed, Verified,
};

pub const TOOL: Tool = Tool {
    name: "note",
    description: "Notes that follow code",
    read_only: false,
    schema: || {
        let ops = [
            "add", "edit", "rm", "check", "search", "ls", "verify", "coverage", "status", "prune",
        ];
        let properties = [
            ("op", one_of(&ops), "Default: add"),
            ("at", text(), "file, dir, glob, file:6-8, file#Type::name"),
            ("text", text(), "Note or query"),
            ("ref", text(), "For edit, rm"),
            ("severity", one_of(&["warn", "info"]), "Default: warn"),
            ("expires", text(), "Date or 7d"),
            ("evidence", list(text()), "input, expected, if changed"),
            ("diff", text(), "check: git base"),
            ("update", flag(), "verify: accept code"),
            ("private", flag(), "Keep out of git"),
            ("regex", flag(), "For search"),
            ("expired", flag(), "ls: these too"),
            ("dry_run", flag(), "For prune"),
        ];
        parameters(properties, &[])
    },
    run,
};

const LISTED_FILES: usize = 50;

#[derive(Default, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Op {
    #[default]
    Add,
    Edit,
    Rm,
    Check,
    Search,
    Ls,
    Verify,
    Coverage,
    Status,
    Prune,
}

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    op: Op,
    #[serde(alias = "path")]
    at: Option<String>,
    #[serde(alias = "message", alias = "query")]
    text: Option<Text>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    severity: Option<String>,
    /// In an edit, empty for never.
    expires: Option<String>,
    /// In an edit, empty for none.
    evidence: Option<List<Text>>,
    diff: Option<String>,
    update: bool,
    private: bool,
    regex: bool,
    expired: bool,
    dry_run: bool,
}

fn run(mut call: Call) -> Result<String> {
    let Arguments {
        op,
        at,
        text,
        reference,
        severity,
        expires,
        evidence,
        diff,
        update,
        private,
        regex,
        expired,
        dry_run,
    } = call.arguments()?;
    let writes = matches!(op, Op::Add | Op::Edit | Op::Rm) || (matches!(op, Op::Verify) && update);
    if dry_run && writes {
        return Err(Error::Invalid(
            "only `prune` has a `dry_run`. Nothing was changed".into(),
        ));
    }
    let (project, evidence) = (&call.project, given(evidence));
    let clear_expiration = expires.as_ref().is_some_and(String::is_empty);
    let clear_evidence = evidence.as_ref().is_some_and(Vec::is_empty);
    let fields = fields(severity.clone(), expires, evidence.unwrap_or_default());
    let filter = NoteFilter { expired, severity };
    let needed = |value: Option<String>, what: &str| {
        value.ok_or_else(|| Error::Invalid(format!("pass {what}")))
    };
    let here = |at: Option<String>| at.unwrap_or_else(|| ".".to_owned());
    let answer = match op {
        Op::Add => {
            let (at, message) = (needed(at, "`at`")?, text.unwrap_or_default());
            let new = NewNote {
                at,
                message,
                fields,
                author: None,
                private,
            };
            answer(&Added::from(add_note(project, &new)?))
        }
        Op::Edit => {
            // Beside a ref, `at` is the new place; alone, it names the note.
            let (note, at) = match reference {
                Some(reference) => (reference, at),
                None => (needed(at, "the note's `ref`")?, None),
            };
            let edit = NoteEdit {
                message: text,
                at,
                fields,
                clear_expiration,
                clear_evidence,
                ..NoteEdit::default()
            };
            edited(&Edited::from(edit_note(project, &note, &edit)?), private)
        }
        Op::Rm => answer(&Removed::new(remove_note(
            project,
            &needed(reference.or(at), "the note's `ref`")?,
        )?)),
        Op::Check => {
            let checked = match diff {
                Some(base) => notes_touched_since(project, &base, at.as_deref())?,
                None => check_notes(
                    project,
                    &NoteCheck {
                        path: here(at),
                        recursive: true,
                        verify: false,
                    },
                )?,
            };
            answer(&Checked {
                checked,
                concise: false,
            })
        }
        Op::Search => {
            let query = needed(text.map(|text| text.as_str().to_owned()), "`text`")?;
            let search = NoteSearch {
                query,
                regex,
                segment: at,
                filter,
                ..NoteSearch::default()
            };
            answer(&Found::new(search_notes(project, &search)?, search))
        }
        Op::Ls => answer(&Notes::from(list_notes(project, &filter)?)),
        Op::Status => answer(&NoteCounts::of(&list_notes(project, &filter)?)),
        Op::Verify => {
            let verify = NoteVerify {
                only: reference.or(at),
                stale_only: false,
                update,
            };
            answer(&Verified::from(verify_notes(project, &verify)?))
        }
        Op::Coverage => answer(&Covered {
            coverage: note_coverage(project, &here(at), "**/*", expired)?,
            show_covered: false,
            show_uncovered: true,
            limit: LISTED_FILES,
        }),
        Op::Prune => answer(&Pruned::new(prune_notes(project, dry_run)?, dry_run)),
    };
    answer.map(|text| framed(&text))
}

fn fields(severity: Option<String>, expires: Option<String>, evidence: Vec<Text>) -> NoteFields {
    let mut expires = expires.filter(|expires| !expires.is_empty());
    let mut evidence = evidence.into_iter();
    NoteFields {
        severity,
        ttl: expires.take_if(|expires| !expires.contains(['-', '/'])),
        expires,
        lines: None,
        evidence: std::array::from_fn(|_| evidence.next()),
    }
}

/// Indentation is kept, since it is what sets a note's own lines apart from the next note.
fn framed(text: &str) -> String {
    let quoted = |line: &str| {
        let margin = line.len() - line.trim_start_matches(' ').len();
        format!("{}{}\n", &line[..margin], frame::quote(line))
    };
    frame::wrap(&text.lines().map(quoted).collect::<String>())
}
