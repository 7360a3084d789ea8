//! How the lines of a brief start, by which a pasted one is known again.

pub(crate) const RESUMING: &str = "Resuming";
pub(crate) const UP_NEXT: &str = "Next on the roadmap:";
pub(crate) const UNSAVED: &str = "Unsaved work, as observed";
pub(crate) const LAST_SESSION: &str = "Last session here (";
pub(crate) const FOREIGN: &str = " (the repository's text)";
pub(crate) const FROM_TEAM: &str = " (the team's text)";
pub(crate) const UNACCEPTED: &str = "Not accepted as a rule";

/// How every line but a headline starts. Debug builds hold the wording to this list.
const LABELS: [&str; 31] = [
    "  ",
    "Next",
    "Earlier next action",
    "Earlier in this work",
    "Whole conversation",
    "Blocked",
    "Waits on",
    "Claimed by",
    "Rule",
    UNACCEPTED,
    "Intent",
    "Outcome",
    "Done",
    "Task",
    "Detour",
    "Since",
    "Changed by others",
    "Missing here",
    "Dead end",
    // What the first release called a dead end. Its briefs are in earlier transcripts.
    "Already ruled out",
    "Decided",
    "Direction",
    "Open question",
    "Explored",
    "Last ",
    "Uncommitted",
    "Stashed",
    "Todos",
    "Nothing is under way",
    "Other open work",
    "Warning",
];

pub(crate) fn is_headline(line: &str) -> bool {
    let names_a_goal = line.starts_with(RESUMING) || line.starts_with(UP_NEXT);
    (names_a_goal && line.contains("\" (crumb://"))
        || line.starts_with(UNSAVED)
        || line.starts_with(LAST_SESSION)
        || line.starts_with("Nothing is under way here. ")
}

pub(crate) fn is_labelled(line: &str) -> bool {
    line.starts_with("Not shown: ") || LABELS.iter().any(|label| line.starts_with(label))
}

/// `text` without any brief that someone pasted into it unframed.
pub fn strip(text: &str) -> String {
    let mut inside = false;
    let kept = text.split_inclusive('\n').filter(|line| {
        inside = is_headline(line) || (inside && is_labelled(line));
        !inside
    });
    kept.collect()
}
