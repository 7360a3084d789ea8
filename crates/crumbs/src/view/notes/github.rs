//! Notes as workflow commands, which GitHub Actions shows beside the lines of a pull request.

use crumbtrail_model::mask;
use crumbtrail_model::note::{Reach, Severity};
use crumbtrail_notes::ListedNote;
use serde::Serialize;

use super::Checked;
use crate::view::{PLAIN, Page, View};

#[derive(Serialize)]
pub struct Annotations(pub Checked);

impl View for Annotations {
    fn write(&self, page: &mut Page) {
        for note in &self.0.checked.notes {
            // The annotation of a folder or pattern must be on a file to show in a review.
            let is_on_file = note.pattern_type == Reach::Exact;
            let first_changed = if is_on_file {
                None
            } else {
                note.changed_files.first()
            };
            let file = first_changed.or(is_on_file.then_some(&note.path));
            page.line(&[(PLAIN, &annotation(note, file))]);
        }
    }
}

fn annotation(note: &ListedNote, file: Option<&String>) -> String {
    let level = match note.severity {
        Severity::Warn => "warning",
        Severity::Info => "notice",
    };
    let mut properties = Vec::from_iter(file.map(|file| format!("file={}", property(file))));
    let lines = note.site.lines;
    properties.extend(lines.map(|lines| format!("line={},endLine={}", lines.start, lines.end)));
    properties.push(format!(
        "title={}",
        property(&format!("Note on {}", note.site))
    ));
    let parts = [Some(&note.message), note.remark.as_ref(), Some(&note.diff)];
    let parts: Vec<_> = parts.into_iter().flatten().map(String::as_str).collect();
    format!(
        "::{level} {}::{}",
        properties.join(","),
        data(parts.join("\n").trim_end())
    )
}

/// One line, so that stored text cannot start a command of its own.
fn data(stored: &str) -> String {
    mask::printable(stored)
        .replace('%', "%25")
        .replace('\n', "%0A")
}

fn property(stored: &str) -> String {
    data(stored).replace(':', "%3A").replace(',', "%2C")
}
