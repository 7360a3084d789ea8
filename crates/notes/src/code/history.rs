//! How long code has changed. A note keeps only its two ends, so the rest has to come from git.

use crumbtrail_anchor::{Anchor, Lines, Text, difference};
use crumbtrail_core::Project;
use crumbtrail_model::mask;
use crumbtrail_model::note::Site;

use super::location::{Code, code_at};

/// How far back the code as it was anchored is looked for, in commits to its file.
const VERSIONS: usize = 20;
/// Less than a diff shows of a line.
const LINE_BYTES: usize = 200;
const PIECE_CHARS: usize = 70;

/// The diff from the last committed version that `anchor`, put on `written`, finds unchanged.
pub fn diff_from_history(
    project: &Project,
    anchor: &Anchor,
    written: &Site,
    now: &Site,
) -> Option<String> {
    let (git, path) = (project.git()?, &written.path);
    let Code::Bytes(new) = code_at(project, &now.path) else {
        return None;
    };
    let new = lines_of(
        &new,
        now.lines.map(|lines| Lines::new(lines.start, lines.end)),
    );
    git.commits_of(path, VERSIONS)?.iter().find_map(|commit| {
        let old = git.content_at(commit, path)?;
        let outcome = anchor.follow(&Text::new(path, &old));
        let found = outcome.found().filter(|found| found.is_fresh())?;
        let old = lines_of(&old, now.lines.map(|_| found.lines));
        Some(mask::mask(&difference(&wrapped(&old), &wrapped(&new))).into_owned())
    })
}

/// Breaks long lines, since a diff would cut off their ends, where the change may be.
fn wrapped(code: &[u8]) -> Vec<u8> {
    let mut out = String::new();
    for line in String::from_utf8_lossy(code).lines() {
        if line.len() <= LINE_BYTES {
            out.extend([line, "\n"]);
            continue;
        }
        // Masked first: half a secret would not be recognised.
        let line = mask::mask(line);
        let mut rest = line.trim_start();
        let margin = &line[..line.len() - rest.len()];
        let mut lead = "";
        while !rest.is_empty() {
            let most = rest.char_indices().nth(PIECE_CHARS).map(|(at, _)| at);
            let end = most.map(|most| rest[..most].rfind(' ').map_or(most, |space| space + 1));
            let (piece, after) = rest.split_at(end.unwrap_or(rest.len()));
            let more = if after.is_empty() { "" } else { "…" };
            out.extend([margin, lead, piece, more, "\n"]);
            (lead, rest) = ("…", after);
        }
    }
    out.into_bytes()
}

fn lines_of(file: &[u8], range: Option<Lines>) -> Vec<u8> {
    let (start, end) = range.map_or((1, usize::MAX), |range| (range.start, range.end));
    let lines = file.split_inclusive(|&byte| byte == b'\n');
    lines.take(end).skip(start - 1).flatten().copied().collect()
}
