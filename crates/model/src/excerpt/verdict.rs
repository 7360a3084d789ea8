//! Whether a run passed, where its exit code does not tell.

use super::{WINDOW, tail};
use crate::text;

/// What the summary of a test runner or compiler says, if the end of `output` has one.
pub fn shows_success(output: &str) -> Option<bool> {
    const FAILED: [&str; 8] = [
        "FAILED",
        "FAIL",
        "--- FAIL",
        "not ok",
        "error:",
        "error[",
        "Traceback",
        "npm error",
    ];
    let mut success = None;
    for line in text::printable(tail(output, WINDOW)).lines() {
        let words: Vec<_> = line
            .split(|c: char| !c.is_alphanumeric())
            .filter(|w| !w.is_empty())
            .collect();
        // `2 failed` or `Failures: 2`, but neither `0 failed` nor the 5 of `0 failed; 5 ignored`.
        let counts = |nouns: &[&str]| {
            let is_number = |word: &&str| word.bytes().all(|b| b.is_ascii_digit());
            let mut found = words
                .iter()
                .enumerate()
                .filter(|(_, w)| nouns.iter().any(|n| w.eq_ignore_ascii_case(n)));
            found.any(|(at, noun)| {
                let is_label = line.contains(&format!("{noun}:"))
                    || line.contains(&format!("{noun}="))
                    || at == 0;
                let before = || words[..at].iter().rfind(|word| !word.starts_with("test"));
                let number = if is_label {
                    words.get(at + 1)
                } else {
                    before()
                };
                number
                    .copied()
                    .filter(is_number)
                    .is_some_and(|number| !number.trim_start_matches('0').is_empty())
            })
        };
        let line = line.trim_start();
        if FAILED.iter().any(|sign| line.starts_with(sign))
            || line.ends_with("FAILED")
            || counts(&[
                "failed", "failing", "fail", "failure", "failures", "error", "errors",
            ])
        {
            return Some(false);
        }
        if counts(&["passed", "passing", "pass", "examples"])
            || matches!(words.first(), Some(&("ok" | "OK" | "PASS")))
        {
            success = Some(true);
        }
    }
    success
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_tells_success_from_failure() {
        let cases = [
            ("test result: ok. 3 passed; 0 failed; 5 ignored", Some(true)),
            ("Tests:       1 failed, 2 passed, 3 total", Some(false)),
            ("ok  \tshop/cart\t0.01s", Some(true)),
            ("Tests run: 4, Failures: 0, Errors: 2", Some(false)),
            ("# pass 3\n# fail 0", Some(true)),
            ("4 examples, 1 failure", Some(false)),
            ("error[E0308]: mismatched types", Some(false)),
            ("collecting ...", None),
        ];
        for (output, expected) in cases {
            assert_eq!(shows_success(output), expected, "{output}");
        }
    }
}
