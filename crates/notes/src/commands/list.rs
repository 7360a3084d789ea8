//! Listing, counting and searching notes, and which files have any.

use std::collections::HashMap;

use crumbtrail_core::{Error, Project, Result, disk, not_found};
use crumbtrail_model::note::{Reach, Severity, Site};
use regex::RegexBuilder;
use serde::Serialize;

use super::listed::{ListedNote, is_in_force, is_note, listed_notes, severity};
use crate::cache::open_with_notes;
use crate::code::{site_named, walk_files};

/// Build output, which a project need not have in `.gitignore`.
const GENERATED: [&str; 2] = ["dist", "build"];

#[derive(Clone, Debug, Default)]
pub struct NoteFilter {
    /// Take in expired notes.
    pub expired: bool,
    pub severity: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct NoteSearch {
    pub query: String,
    pub regex: bool,
    /// By default plain words ignore case, and a regular expression does not.
    pub ignore_case: Option<bool>,
    /// A folder's or file's name, with or without its extension, that the path must have.
    pub segment: Option<String>,
    pub filter: NoteFilter,
}

#[derive(Clone, Debug, Serialize)]
pub struct SearchMatch {
    #[serde(flatten)]
    pub note: ListedNote,
    pub matched_text: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct NoteCounts {
    pub total: usize,
    pub warnings: usize,
    pub info: usize,
}

impl NoteCounts {
    pub fn of<'a>(notes: impl IntoIterator<Item = &'a ListedNote>) -> Self {
        let mut counts = Self::default();
        for note in notes {
            counts.total += 1;
            match note.severity {
                Severity::Warn => counts.warnings += 1,
                Severity::Info => counts.info += 1,
            }
        }
        counts
    }
}

#[derive(Clone, Debug)]
pub struct Coverage {
    /// The folder, in full.
    pub path: String,
    /// From the project's top.
    pub covered: Vec<String>,
    pub uncovered: Vec<String>,
}

/// Warnings first, then by place.
pub fn list_notes(project: &Project, filter: &NoteFilter) -> Result<Vec<ListedNote>> {
    let wanted = filter.severity.as_deref().map(severity).transpose()?;
    let (store, located) = open_with_notes(project, false)?;
    let notes = located.iter().filter(is_note).filter(|located| {
        (filter.expired || is_in_force(&store, located))
            && wanted.is_none_or(|wanted| located.about().severity == wanted)
    });
    Ok(listed_notes(&store, notes))
}

/// Searches the messages.
pub fn search_notes(project: &Project, search: &NoteSearch) -> Result<Vec<SearchMatch>> {
    let pattern = if search.regex {
        search.query.clone()
    } else {
        regex::escape(&search.query)
    };
    let pattern = RegexBuilder::new(&pattern)
        .case_insensitive(search.ignore_case.unwrap_or(!search.regex))
        .build()
        .map_err(|error| Error::rejected("INVALID_REGEX", error.to_string()))?;
    let is_there = |note: &ListedNote| {
        search.segment.as_deref().is_none_or(|wanted| {
            let (path, wanted) = (format!("/{}/", note.path), wanted.trim_matches('/'));
            [format!("/{wanted}/"), format!("/{wanted}.")]
                .iter()
                .any(|part| path.contains(part))
        })
    };
    let notes = list_notes(project, &search.filter)?
        .into_iter()
        .filter(is_there);
    let matches = notes.filter_map(|note| {
        let matched_text = pattern.find(&note.message)?.as_str().to_owned();
        Some(SearchMatch { note, matched_text })
    });
    Ok(matches.collect())
}

/// Which files below `folder` have a note, among those that `glob` matches from there. Hidden,
/// ignored and generated files do not count.
pub fn note_coverage(
    project: &Project,
    folder: &str,
    glob: &str,
    expired: bool,
) -> Result<Coverage> {
    let top = site_named(project, folder)?;
    if !project.root.join(top.stem()).is_dir() {
        return Err(not_found("folder", folder));
    }
    let wanted = Site {
        reach: Reach::Glob,
        ..Site::file(glob)
    };
    let (store, located) = open_with_notes(project, false)?;
    let mut sites = HashMap::<_, Vec<_>>::new();
    for located in &located {
        if is_in_force(&store, located) || (expired && !located.superseded) {
            let site = &located.now().site;
            sites.entry(site.key()).or_default().push(site);
        }
    }
    let counts = |path: &String| {
        let below = path[top.stem().len()..].trim_start_matches('/');
        let is_left_out = |name: &str| name.starts_with('.') || GENERATED.contains(&name);
        !below.split('/').any(is_left_out) && wanted.covers(below)
    };
    let is_covered = |path: &String| {
        let rows = Site::keys_of(path).filter_map(|key| sites.get(&key));
        rows.flatten().any(|site| site.covers(path))
    };
    let files = walk_files(project, top.stem()).map(|(path, _)| path);
    let (covered, uncovered) = files.filter(counts).partition(is_covered);
    Ok(Coverage {
        path: absolute_path(project, &top),
        covered,
        uncovered,
    })
}

pub fn absolute_path(project: &Project, site: &Site) -> String {
    let path = disk::normalise(&project.root.join(site.stem()));
    path.display().to_string()
}
