//! `note`. Its flags and exit codes are those of Breadcrumb CLI, and a few more.

use crumbtrail_core::Project;
use crumbtrail_model::Text;
use crumbtrail_notes::{
    NewNote, NoteCheck, NoteCounts, NoteEdit, NoteFields, NoteFilter, NoteSearch, NoteVerify,
    add_note, check_notes, edit_note, list_notes, note_coverage, notes_touched_since, prune_notes,
    remove_note, search_notes, verify_notes,
};

use crate::context;
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;
use crate::view::notes::{
    Added, Annotations, Checked, Covered, Edited, Found, Notes, Pruned, Removed, Verified,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Leave a note on code
    Add(Add),
    /// Change a note
    Edit(Edit),
    /// Remove a note; `crumbs undo` brings it back
    Rm {
        /// Its id, or the place of its code
        #[arg(value_name = "NOTE")]
        note: Option<String>,
        /// Its id, in place of NOTE
        #[arg(long, short)]
        id: Option<String>,
    },
    /// Show the notes on a path, or those that a change touches; exit 1 on a warning
    Check(Check),
    /// Search the messages
    Search(Search),
    /// Count the files that have notes
    Coverage(Coverage),
    /// Compare notes with their code; exit 1 if any is stale or missing
    Verify {
        /// Only the notes at or below this path, or the one with this id
        path: Option<String>,
        /// Anchor the listed notes on their code as it is now
        #[arg(long)]
        update: bool,
        /// List only the stale and the missing
        #[arg(long)]
        stale_only: bool,
    },
    /// List notes, warnings first
    Ls {
        #[command(flatten)]
        filter: Filter,
        /// Only count them
        #[arg(long)]
        summary: bool,
    },
    /// Count notes
    Status,
    /// Remove expired notes
    Prune {
        /// Only list them
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(clap::Args)]
pub struct Add {
    /// A file, folder or glob, FILE:LINES, or FILE#SYMBOL
    path: String,
    message: Text,
    #[command(flatten)]
    fields: Fields,
    /// Do not mention other notes on the same code
    #[arg(long)]
    no_overlap_check: bool,
    /// Keep it out of the repository
    #[arg(long)]
    private: bool,
}

#[derive(clap::Args)]
pub struct Edit {
    /// Its id, or the place of its code
    #[arg(value_name = "NOTE")]
    note: String,
    /// Replace the message
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<Text>,
    /// Add to the message
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    append: Option<Text>,
    /// Put it on other code
    #[arg(long, value_name = "PATH")]
    at: Option<String>,
    #[command(flatten)]
    fields: Fields,
    /// Keep it for good
    #[arg(long)]
    clear_expiration: bool,
    /// Put it on the whole file
    #[arg(long)]
    clear_line: bool,
    /// Drop the evidence
    #[arg(long)]
    clear_evidence: bool,
}

#[derive(clap::Args)]
struct Fields {
    /// warn, which a new note is by default, or info
    #[arg(long, short, value_name = "LEVEL")]
    severity: Option<String>,
    /// The date or time at which it stops holding
    #[arg(long, short, value_name = "DATE")]
    expires: Option<String>,
    /// How long it holds from when it was added: 30s, 5m, 2h, 7d
    #[arg(long, value_name = "TIME")]
    ttl: Option<String>,
    /// The lines that it is about
    #[arg(long, short, value_name = "N[-M]", allow_negative_numbers = true)]
    line: Option<String>,
    /// A case that shows why the code is as it is
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    evidence_input: Option<Text>,
    /// What that case must give
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    evidence_expected: Option<Text>,
    /// What it gives if the code is changed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    evidence_actual: Option<Text>,
}

#[derive(clap::Args)]
pub struct Check {
    /// A file or folder, FILE:LINES, or FILE#SYMBOL
    #[arg(required_unless_present = "diff")]
    path: Option<String>,
    /// Take in everything below a folder
    #[arg(long, short)]
    recursive: bool,
    /// One line for each note
    #[arg(long, short)]
    concise: bool,
    /// Afterwards, anchor the notes on their code as it is now
    #[arg(long, conflicts_with = "diff")]
    verify: bool,
    /// Only notes whose code has changed since this branch left BASE, committed or not
    #[arg(long, value_name = "BASE")]
    diff: Option<String>,
    /// `github` prints annotations for GitHub Actions
    #[arg(long, value_parser = ["text", "github"], default_value = "text")]
    format: String,
}

#[derive(clap::Args)]
pub struct Search {
    query: String,
    /// The query is a regular expression
    #[arg(long, short)]
    regex: bool,
    /// Ignore case, as is the default for plain words
    #[arg(long, short)]
    ignore_case: bool,
    /// Respect case, as is the default for a regular expression
    #[arg(long, short)]
    case_sensitive: bool,
    /// Only notes whose path has a folder or file of this name
    #[arg(long, short, value_name = "NAME")]
    path: Option<String>,
    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Args)]
pub struct Coverage {
    #[arg(default_value = ".")]
    dir: String,
    /// Only the files that match
    #[arg(long, short, default_value = "**/*")]
    glob: String,
    /// Count expired notes too
    #[arg(long, short)]
    expired: bool,
    /// List the files that have notes
    #[arg(long)]
    show_covered: bool,
    /// List the files that have none
    #[arg(long)]
    show_uncovered: bool,
    /// The most files in a list
    #[arg(
        long,
        short,
        value_name = "N",
        default_value = "20",
        allow_negative_numbers = true
    )]
    limit: String,
}

#[derive(clap::Args)]
pub struct Filter {
    /// Take in expired notes
    #[arg(long, short)]
    expired: bool,
    /// Only warn, or only info
    #[arg(long, short, value_name = "LEVEL")]
    severity: Option<String>,
}

impl From<Fields> for NoteFields {
    fn from(fields: Fields) -> Self {
        Self {
            severity: fields.severity,
            expires: fields.expires,
            ttl: fields.ttl,
            lines: fields.line,
            evidence: [
                fields.evidence_input,
                fields.evidence_expected,
                fields.evidence_actual,
            ],
        }
    }
}

impl From<Filter> for NoteFilter {
    fn from(Filter { expired, severity }: Filter) -> Self {
        Self { expired, severity }
    }
}

pub fn run(ui: &mut Ui, project: &Project, command: Command) -> Result {
    match command {
        Command::Add(args) => add(ui, project, args),
        Command::Edit(args) => edit(ui, project, args),
        Command::Rm { note, id } => {
            let missing = || Report::new("MISSING_ARGUMENT", "name the note by its id or its path");
            ui.show(&Removed::new(remove_note(
                project,
                &id.or(note).ok_or_else(missing)?,
            )?))
        }
        Command::Check(args) => check(ui, project, args),
        Command::Search(args) => search(ui, project, args),
        Command::Coverage(args) => coverage(ui, project, args),
        Command::Verify {
            path,
            update,
            stale_only,
        } => {
            let verified = verify_notes(
                project,
                &NoteVerify {
                    only: path,
                    stale_only,
                    update,
                },
            )?;
            let needs_attention = verified.needs_attention;
            ui.show(&Verified::from(verified))?;
            Ok(Outcome::finding_if(needs_attention))
        }
        Command::Ls { filter, summary } => {
            let notes = list_notes(project, &filter.into())?;
            if summary {
                ui.show(&NoteCounts::of(&notes))
            } else {
                ui.show(&Notes::from(notes))
            }
        }
        Command::Status => ui.show(&NoteCounts::of(&list_notes(
            project,
            &NoteFilter::default(),
        )?)),
        Command::Prune { dry_run } => {
            ui.show(&Pruned::new(prune_notes(project, dry_run)?, dry_run))
        }
    }
}

fn add(ui: &mut Ui, project: &Project, args: Add) -> Result {
    let mut added = add_note(
        project,
        &NewNote {
            at: args.path,
            message: args.message,
            fields: args.fields.into(),
            author: context::var("BREADCRUMB_AUTHOR").and_then(|name| name.parse().ok()),
            private: args.private,
        },
    )?;
    if args.no_overlap_check {
        added.overlaps.clear();
    }
    ui.show(&Added::from(added))
}

fn edit(ui: &mut Ui, project: &Project, args: Edit) -> Result {
    let edit = NoteEdit {
        message: args.message,
        append: args.append,
        at: args.at,
        fields: args.fields.into(),
        clear_expiration: args.clear_expiration,
        clear_line: args.clear_line,
        clear_evidence: args.clear_evidence,
    };
    ui.show(&Edited::from(edit_note(project, &args.note, &edit)?))
}

fn check(ui: &mut Ui, project: &Project, args: Check) -> Result {
    let checked = match &args.diff {
        Some(base) => notes_touched_since(project, base, args.path.as_deref())?,
        None => check_notes(
            project,
            &NoteCheck {
                path: args.path.unwrap_or_default(),
                recursive: args.recursive,
                verify: args.verify,
            },
        )?,
    };
    let checked = Checked {
        checked,
        concise: args.concise,
    };
    let outcome = Outcome::finding_if(checked.warns());
    match args.format.as_str() {
        "github" => ui.show(&Annotations(checked))?,
        _ => ui.show(&checked)?,
    };
    Ok(outcome)
}

fn search(ui: &mut Ui, project: &Project, args: Search) -> Result {
    let search = NoteSearch {
        query: args.query,
        regex: args.regex,
        ignore_case: Some(if args.regex {
            args.ignore_case
        } else {
            !args.case_sensitive
        }),
        segment: args.path,
        filter: args.filter.into(),
    };
    ui.show(&Found::new(search_notes(project, &search)?, search))
}

fn coverage(ui: &mut Ui, project: &Project, args: Coverage) -> Result {
    let limit = args.limit.parse().ok().filter(|&limit| limit > 0);
    let wrong = || {
        Report::new(
            "INVALID_LIMIT",
            format!("`{}` is not a positive number", args.limit),
        )
    };
    ui.show(&Covered {
        limit: limit.ok_or_else(wrong)?,
        coverage: note_coverage(project, &args.dir, &args.glob, args.expired)?,
        show_covered: args.show_covered,
        show_uncovered: args.show_uncovered,
    })
}
