//! Whether a run passed, where its exit code does not tell.

use super::{WINDOW, tail};
use crate::text;

/// What the end of a run's output says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Silent,
    /// Some part passed, such as one package. Lines that were filtered out may say otherwise.
    PartPassed,
    /// A summary counts passes, and no failure.
    Passed,
    Failed,
}

pub fn verdict(output: &str) -> Verdict {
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
    const CLEAN: [&str; 3] = [
        "All checks passed!",
        "Found 0 errors",
        "Success: no issues found",
    ];
    let mut verdict = Verdict::Silent;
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
            || [": error", "ERROR task failed", "make: ***"]
                .iter()
                .any(|sign| line.contains(sign))
            || counts(&[
                "failed", "failing", "fail", "failure", "failures", "error", "errors",
            ])
        {
            return Verdict::Failed;
        }
        if counts(&["passed", "passing", "pass", "examples"])
            || CLEAN.iter().any(|sign| line.contains(sign))
            || line.ends_with(" 0 issues.")
            || line == "0 issues."
        {
            verdict = Verdict::Passed;
        } else if matches!(words.first(), Some(&("ok" | "OK" | "PASS"))) {
            verdict = verdict.max(Verdict::PartPassed);
        }
    }
    verdict
}

/// Whether `go test` or `cargo test` succeeded without running anything.
pub fn ran_no_test(output: &str) -> bool {
    let mut results = output
        .lines()
        .filter(|line| line.starts_with("ok  ") || line.starts_with("test result: ok."))
        .peekable();
    let is_empty = |line: &str| line.ends_with("[no tests to run]") || line.contains(". 0 passed;");
    results.peek().is_some() && results.all(is_empty)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_tells_success_from_failure() {
        let cases = [
            (
                "test result: ok. 3 passed; 0 failed; 5 ignored",
                Verdict::Passed,
            ),
            ("Tests:       1 failed, 2 passed, 3 total", Verdict::Failed),
            ("ok  \tshop/cart\t0.01s", Verdict::PartPassed),
            ("Tests run: 4, Failures: 0, Errors: 2", Verdict::Failed),
            ("# pass 3\n# fail 0", Verdict::Passed),
            ("4 examples, 1 failure", Verdict::Failed),
            ("error[E0308]: mismatched types", Verdict::Failed),
            ("a.ts(3,1): error TS2322: no\n2 passed", Verdict::Failed),
            ("collecting ...", Verdict::Silent),
        ];
        for (output, expected) in cases {
            assert_eq!(verdict(output), expected, "{output}");
        }
    }
}
