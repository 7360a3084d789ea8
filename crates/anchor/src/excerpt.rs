//! The bounded copy of the code that is kept for people, diffs and fuzzy matching.

use std::cmp::Reverse;

use crate::tokens::is_word;

/// The line that stands for the middle of long code.
pub(crate) const GAP: &str = "⋮";
const HEAD_LINES: usize = 30;
const TAIL_LINES: usize = 10;
const HEAD_BYTES: usize = 1800;
const TAIL_BYTES: usize = 600;
const LINE_BYTES: usize = 240;

/// The lines of some code as they are shown: without their common margin, cut if overlong, and
/// free of control characters.
pub(crate) fn display_lines(code: &[u8]) -> impl DoubleEndedIterator<Item = String> + Clone {
    let code = code.trim_ascii_end();
    let lines = code
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii_end);
    let depth = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    let margin = lines
        .clone()
        .filter(|line| !line.is_empty())
        .map(depth)
        .min()
        .unwrap_or(0);
    lines.map(move |line| {
        let line = line.get(margin..).unwrap_or_default();
        let cut = line.len() > LINE_BYTES;
        let mut shown = String::from_utf8_lossy(&line[..line.len().min(LINE_BYTES)])
            .replace(|c: char| c.is_control() && c != '\t', " ");
        if cut {
            // Half a word could be half a secret, which the caller's masking would not recognise.
            let whole = shown
                .rfind([' ', '\t', ',', ';', '(', '"', '\''])
                .unwrap_or(0);
            shown.truncate(whole);
            shown.push('…');
        }
        shown
    })
}

pub(crate) fn of(code: &[u8]) -> String {
    let mut lines = display_lines(code);
    let mut kept = take(&mut lines, HEAD_LINES, HEAD_BYTES);
    let tail = take(&mut lines.by_ref().rev(), TAIL_LINES, TAIL_BYTES);
    kept.extend(lines.next().map(|_| GAP.to_owned()));
    kept.extend(tail.into_iter().rev());
    kept.join("\n")
}

fn take(lines: &mut impl Iterator<Item = String>, count: usize, bytes: usize) -> Vec<String> {
    let (mut taken, mut used) = (Vec::new(), 0);
    while taken.len() < count && used < bytes {
        let Some(line) = lines.next() else { break };
        used += line.len() + 1;
        taken.push(line);
    }
    taken
}

/// The start of the code and, if the middle was left out, its end.
pub(crate) fn parts(excerpt: &str) -> (&str, Option<&str>) {
    let mut offset = 0;
    for line in excerpt.split_inclusive('\n') {
        if line.trim() == GAP {
            return (&excerpt[..offset], Some(&excerpt[offset + line.len()..]));
        }
        offset += line.len();
    }
    (excerpt, None)
}

/// The literals most likely to be rare and to survive a move: the longest words, which no
/// formatter splits, or the longest line where all words are short.
pub(crate) fn needles(excerpt: &str) -> Vec<&str> {
    const COUNT: usize = 3;
    const RARE_WORD: usize = 8;
    let mut words: Vec<_> = excerpt
        .split(|c: char| !c.is_ascii() || !is_word(c as u8))
        .collect();
    words.retain(|word| word.len() >= RARE_WORD);
    words.sort_by_key(|&word| (Reverse(word.len()), word));
    words.dedup();
    words.truncate(COUNT);
    if words.len() < COUNT {
        let lines = excerpt.split(['\n', '\r', '…', '\u{FFFD}', '"', '\'']);
        let longest = lines
            .map(|line| line.trim().trim_end_matches([',', ';']))
            .max_by_key(|line| line.len());
        words.extend(longest.filter(|line| !line.is_empty() && !words.contains(line)));
    }
    words
}
