//! Shrinks what hooks see to what is kept of a session. Masking comes before cutting, because half a key
//! is no longer recognised.

mod verdict;

pub use verdict::{Verdict, ran_no_test, verdict};

use crate::observed::Commit;
use crate::{frame, labels, mask, text};

/// How much of either end of a long text is looked at.
const WINDOW: usize = 16 * 1024;

/// The most that is kept of one message. Anything longer is a pasted log or file.
pub const MESSAGE_BYTES: usize = 64 * 1024;

/// A message as a conversation keeps it: masked, and without Crumbtrail's own output.
pub fn message(raw: &str) -> String {
    // The second cut removes the seam of the first, where half a secret could be.
    let bounded = text::shorten(raw, 4 * MESSAGE_BYTES);
    let own_words = labels::strip(&frame::strip(&bounded));
    text::shorten(mask::printable(&own_words).trim(), MESSAGE_BYTES)
}

/// Both ends of a [`message`] on one line, as a trail keeps it.
pub fn ends(message: &str, max: usize) -> String {
    text::shorten(&text::one_line(message), max)
}

/// A command or a name, as one masked line of at most `max` bytes.
pub fn line(raw: &str, max: usize) -> String {
    let own_words = labels::strip(&frame::strip(raw));
    let visible = text::printable(head(own_words.trim_start(), WINDOW));
    text::gist(&mask::mask(&visible), max)
}

/// The lines of a failed command's output that say what went wrong.
pub fn error(output: &str) -> String {
    const LINES: usize = 4;
    let ends = if output.len() > 2 * WINDOW {
        format!("{}\n{}", head(output, WINDOW), tail(output, WINDOW))
    } else {
        output.to_owned()
    };
    let visible = labels::strip(&frame::strip(&text::printable(&ends)));
    let masked = mask::mask(&visible);
    let lines = masked
        .lines()
        .map(|line| line.trim_matches([' ', '\t', '=', '_', '-']));
    let mut ranked: Vec<(u8, usize, &str)> = Vec::new();
    let mut after_panic = false;
    for (index, line) in lines.enumerate() {
        if line.contains(char::is_alphanumeric) {
            ranked.push((if after_panic { 2 } else { weight(line) }, index, line));
            after_panic = line.contains("panicked at");
        }
    }
    let last = ranked.last().copied();
    if ranked.iter().all(|&(weight, ..)| weight == 0) {
        ranked.drain(..ranked.len().saturating_sub(LINES));
    } else if ranked.len() > LINES {
        // The first causes explain the rest, and the last line usually counts the failures.
        ranked.retain(|&line| line.0 > 0 && Some(line) != last);
        ranked.sort_by_key(|&(weight, index, _)| (std::cmp::Reverse(weight), index));
        ranked.truncate(LINES - 1);
        ranked.extend(last);
        ranked.sort_by_key(|&(_, index, _)| index);
    }
    // pytest puts `E` in the margin of each line of an error.
    let lines = ranked
        .iter()
        .map(|l| l.2.strip_prefix("E  ").unwrap_or(l.2));
    let mut lines: Vec<_> = lines.map(|line| text::gist(line, 180)).collect();
    lines.dedup();
    lines.join(" | ")
}

/// 2 for a line that states a cause, 1 for one that only reports a failure.
fn weight(line: &str) -> u8 {
    const CAUSES: [&str; 12] = [
        "fail:",
        "(fail)",
        "error:",
        "error[",
        "error ts",
        "exception:",
        "expected",
        "received",
        "panicked at",
        "fatal:",
        "not found",
        "no such",
    ];
    const FAILURES: [&str; 8] = [
        "fail", "error", "assert", "cannot", "denied", "not ok", "✕", "✗",
    ];
    const PASSES: [&str; 6] = ["✓", "✔", "(pass)", "pass:", " passed [", "run   "];
    let line = head(line, 300).to_lowercase();
    let is_pass = line.ends_with("... ok")
        || line == "0 fail"
        || line.ends_with(" 0 fail")
        || PASSES.iter().any(|sign| line.contains(sign));
    if line.starts_with("warning") || line.contains(": warning") || is_pass {
        0
    } else if line.starts_with("e  ")
        || CAUSES.iter().any(|sign| line.contains(sign))
        || starts_with_place(&line)
    {
        2
    } else {
        u8::from(FAILURES.iter().any(|sign| line.contains(sign)))
    }
}

/// Whether a line starts as compilers and linters report: `web/a.ts:3:1 …`. A task runner may put a
/// label before it, as in `[lint] web/a.ts:3:1 …`.
fn starts_with_place(line: &str) -> bool {
    let is_place = |word: &str| {
        word.split_once(':').is_some_and(|(file, rest)| {
            let extension = file.rsplit_once('.').map_or("", |(_, end)| end);
            extension.starts_with(char::is_alphabetic) && rest.starts_with(char::is_numeric)
        })
    };
    let mut words = line.split_whitespace();
    match words.next() {
        Some(label) if label.ends_with([']', ':', '>']) && !is_place(label) => {
            words.next().is_some_and(is_place)
        }
        first => first.is_some_and(is_place),
    }
}

/// The commits that git announced, as in `[main 31f1bf7] Raise tax`.
pub fn commits(output: &str) -> Vec<Commit> {
    let announced = |announcement: &str| {
        let (place, subject) = announcement.strip_prefix('[')?.split_once("] ")?;
        let (_, sha) = place.rsplit_once(' ')?;
        let is_sha = sha.len() >= 7 && sha.bytes().all(|b| b.is_ascii_hexdigit());
        is_sha.then(|| Commit {
            sha: sha.to_owned(),
            subject: line(subject, 120),
        })
    };
    let lines = tail(output, WINDOW).lines();
    lines.filter_map(announced).take(20).collect()
}

/// At most the first `max` bytes, without the word that the cut would split.
fn head(text: &str, max: usize) -> &str {
    if text.len() <= max {
        return text;
    }
    let end = (0..=max).rfind(|&at| text.is_char_boundary(at));
    let kept = &text[..end.unwrap_or_default()];
    let words = kept.trim_end_matches(|c: char| c.is_ascii_graphic());
    if words.is_empty() { kept } else { words }
}

/// At most the last `max` bytes, from the start of a line.
fn tail(text: &str, max: usize) -> &str {
    let Some(cut) = text.len().checked_sub(max) else {
        return text;
    };
    let newline = memchr::memchr(b'\n', &text.as_bytes()[cut..]);
    newline.map_or("", |at| &text[cut + at + 1..])
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::*;

    #[test]
    fn the_cause_is_picked_from_noisy_output() {
        let cargo = "   Compiling shop v0.1.0\nwarning: unused error type\nrunning 2 tests\n\
            test parses_errors ... ok\ntest total ... FAILED\n\nfailures:\n\n\
            thread 'total' panicked at src/cart.rs:9:5:\ntax is 19, wanted 21\n\
            note: run with `RUST_BACKTRACE=1`\n\ntest result: FAILED. 1 passed; 1 failed\n";
        assert_snapshot!(error(cargo), @"test total ... FAILED | thread 'total' panicked at src/cart.rs:9:5: | tax is 19, wanted 21 | test result: FAILED. 1 passed; 1 failed");
        let pytest = "==== test session starts ====\ncollected 3 items\ntest_cart.py ..F\n\
            def test_total():\n>       assert total() == 121\nE       assert 119 == 121\n\
            test_cart.py:4: AssertionError\n==== 1 failed, 2 passed in 0.1s ====\n";
        assert_snapshot!(error(pytest), @"> assert total() == 121 | assert 119 == 121 | test_cart.py:4: AssertionError | 1 failed, 2 passed in 0.1s");
    }

    #[test]
    fn a_linters_finding_is_known_by_its_place_and_a_passing_test_is_no_cause() {
        let lint = "[lint] $ golangci-lint run\n[lint] cart/tax.go:12:2: string has 3 occurrences\n\
            [lint] \tname := \"vat\"\n[lint] \t^\n[lint] 1 issues:\n[lint] ERROR task failed\n";
        assert_snapshot!(error(lint), @"[lint] cart/tax.go:12:2: string has 3 occurrences | [lint] ERROR task failed");
        let bun = "(pass) throws an error: bad flag\n(pass) expected input\n(pass) a\n\
            (fail) adds the tax\n3 pass\n1 fail\n";
        assert_snapshot!(error(bun), @"(fail) adds the tax | 1 fail");
    }

    #[test]
    fn a_long_message_keeps_both_ends_and_no_secret() {
        let key = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");
        let kept = message(&format!(
            "Fix:\n{}use {key}",
            "a line of the log\n".repeat(90_000)
        ));
        assert!(kept.len() <= MESSAGE_BYTES);
        assert!(kept.starts_with("Fix:\na line") && kept.ends_with("log\nuse [masked]"));
    }

    #[test]
    fn output_without_a_sign_gives_its_end() {
        assert_eq!(error("a\nb\nc\nd\ne\n"), "b | c | d | e");
    }

    #[test]
    fn commits_are_read_from_what_git_printed() {
        let found = commits("[INFO build] x\n[main (root-commit) 31f1bf7] Raise tax\n 1 file");
        let found: Vec<_> = found.iter().map(|c| (&*c.sha, &*c.subject)).collect();
        assert_eq!(found, [("31f1bf7", "Raise tax")]);
    }
}
