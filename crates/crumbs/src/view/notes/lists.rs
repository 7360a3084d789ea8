//! Lists and counts of notes, and of the files that have any.

use crumbtrail_model::text::{count, gist};
use crumbtrail_notes::{Coverage, ListedNote, NoteCounts, NoteSearch, SearchMatch, Staleness};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{label, staleness};
use crate::view::{Cell, NAME, PLAIN, Page, STRONG, View};

pub(super) fn row(note: &ListedNote) -> Vec<Cell> {
    let (style, state) = staleness(note);
    let state = match note.staleness {
        _ if note.expired => "expired".to_owned(),
        Staleness::Stale | Staleness::Missing => state,
        _ => String::new(),
    };
    let message = if note.foreign {
        format!("\"{}\" ({})", gist(&note.message, 100), super::FOREIGN)
    } else {
        gist(&note.message, 100)
    };
    vec![
        label(note),
        (STRONG, note.site.to_string()),
        (style, state),
        (NAME, note.id.clone()),
        (PLAIN, message),
    ]
}

#[derive(Serialize)]
pub struct Notes {
    breadcrumbs: Vec<ListedNote>,
    summary: NoteCounts,
}

impl From<Vec<ListedNote>> for Notes {
    fn from(breadcrumbs: Vec<ListedNote>) -> Self {
        let summary = NoteCounts::of(&breadcrumbs);
        Self {
            breadcrumbs,
            summary,
        }
    }
}

impl View for Notes {
    fn write(&self, page: &mut Page) {
        page.table("", self.breadcrumbs.iter().map(row));
        if self.breadcrumbs.is_empty() {
            page.message("No notes to list.");
        }
    }
}

impl View for NoteCounts {
    fn write(&self, page: &mut Page) {
        let (all, warnings) = (count(self.total, "note"), count(self.warnings, "warning"));
        page.sentence(&format!("{all}: {warnings}, {} for information", self.info));
    }
}

#[derive(Serialize)]
pub struct Found {
    query: String,
    regex: bool,
    matches: Vec<SearchMatch>,
    summary: NoteCounts,
}

impl Found {
    pub fn new(matches: Vec<SearchMatch>, search: NoteSearch) -> Self {
        Self {
            query: search.query,
            regex: search.regex,
            summary: NoteCounts::of(matches.iter().map(|found| &found.note)),
            matches,
        }
    }
}

impl View for Found {
    fn write(&self, page: &mut Page) {
        page.table("", self.matches.iter().map(|found| row(&found.note)));
        if self.matches.is_empty() {
            page.message("No note matches.");
        }
    }
}

pub struct Covered {
    pub coverage: Coverage,
    pub show_covered: bool,
    pub show_uncovered: bool,
    /// The most files in a list.
    pub limit: usize,
}

impl Covered {
    fn total(&self) -> usize {
        self.coverage.covered.len() + self.coverage.uncovered.len()
    }

    fn percent(&self) -> f64 {
        (1000.0 * self.coverage.covered.len() as f64 / self.total().max(1) as f64).round() / 10.0
    }

    /// Each list's name, the files that are shown of it, and how many more were asked for.
    fn lists(&self) -> [(&str, &[String], usize); 2] {
        let Coverage {
            covered, uncovered, ..
        } = &self.coverage;
        let lists = [
            ("covered", covered, self.show_covered),
            ("uncovered", uncovered, self.show_uncovered),
        ];
        lists.map(|(name, files, is_wanted)| {
            let wanted = if is_wanted { &files[..] } else { &[] };
            let (shown, rest) = wanted.split_at(self.limit.min(wanted.len()));
            (name, shown, rest.len())
        })
    }
}

impl Serialize for Covered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let percent = self.percent();
        let mut answer = json!({
            "path": self.coverage.path,
            "total_files": self.total(),
            "covered_files": self.coverage.covered.len(),
            "uncovered_files": self.coverage.uncovered.len(),
            // A shell script compares `100`, not `100.0`.
            "coverage_percent": if percent.fract() == 0.0 { json!(percent as u8) } else { json!(percent) },
        });
        for (name, shown, more) in self.lists() {
            answer[name] = shown.into();
            if more > 0 {
                answer[format!("{name}_truncated")] = true.into();
                answer[format!("{name}_total")] = (shown.len() + more).into();
            }
        }
        answer.serialize(serializer)
    }
}

impl View for Covered {
    fn write(&self, page: &mut Page) {
        let (covered, all) = (self.coverage.covered.len(), count(self.total(), "file"));
        page.sentence(&format!(
            "notes cover {covered} of {all} ({}%)",
            self.percent()
        ));
        for (name, shown, more) in self.lists().into_iter().filter(|list| !list.1.is_empty()) {
            page.heading(&crate::view::capitalised(name));
            let more = (more > 0).then(|| format!("and {more} more"));
            page.table(
                "  ",
                shown
                    .iter()
                    .cloned()
                    .chain(more)
                    .map(|file| vec![(PLAIN, file)]),
            );
        }
    }
}
