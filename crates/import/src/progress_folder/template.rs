//! What the tool's `init` puts in each file, which says nothing about the project.

use crumbtrail_model::text;

use crate::markdown::{self, Line};

/// The [`text::digest`] of each paragraph or item, as one line in lower case.
const FILLERS: [&str; 14] = [
    "cef8531a7ee24e3e", // Resume Snapshot
    "486d34c3e5a630a6", // Current State
    "ba730b531563367e", // Last Session
    "bf87d06cece05f46", // Next Action
    "cd6ed1b416be6bc1", // Resume Instructions
    "2bd32b67929a036f", // Remaining Work, Tasks.md
    "a9e04bad3969835b", // Done, Session Log.md
    "f73ea918f400baaf", // Completion Criteria
    "13524bbcb2621aed", // Completion Criteria
    "ffa63428bb612d95", // Completion Criteria
    "4f5f66d18346a1c6", // Verification
    "05a900d8484db732", // Verification
    "80ed31c0539ca532", // Decisions.md
    "456f3805906a32a3", // last_milestone
];

pub fn is_filler(paragraph: &str) -> bool {
    let words = text::one_line(paragraph).to_lowercase();
    matches!(
        words.trim_end_matches('.'),
        "" | "none" | "not deployed" | "no open questions"
    ) || FILLERS.contains(&text::digest(words).as_str())
}

/// The text of `lines`, without the paragraphs and items that are the template's.
pub fn without_fillers(lines: &[Line]) -> String {
    let mut kept: Vec<Line> = Vec::new();
    for paragraph in lines.split_inclusive(Line::is_blank) {
        if !is_filler(&markdown::join(paragraph)) {
            let is_own = |line: &&Line| !line.item().is_some_and(|(_, text)| is_filler(text));
            kept.extend(paragraph.iter().filter(is_own));
        }
    }
    markdown::join(&kept)
}
