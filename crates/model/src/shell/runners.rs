//! The commands that run tests.

use super::options::{has, operands};
use super::split::Word;
use super::unwrap::{is_python, program_name};

#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "ava", "bats", "behave", "busted", "ctest", "cucumber", "gotestsum", "jasmine", "jest", "karma",
    "mocha", "nose2", "nox", "pest", "phpunit", "prove", "py.test", "pytest", "rspec", "tox",
    "unittest", "vitest", "Invoke-Pester",
];

/// Options with a value that come before a build tool's subcommand.
#[rustfmt::skip]
pub(super) const TOOL_OPTIONS: &[&str] = &[
    "-C", "-F", "-f", "--cwd", "--dir", "--filter", "--manifest-path", "--prefix", "--workspace",
];

pub(super) fn runs_tests(program: &str, args: &[Word]) -> bool {
    // `cargo +nightly test` names a toolchain first.
    let mut words = operands(args, TOOL_OPTIONS)
        .map(|arg| &*arg.text)
        .filter(|word| !word.starts_with('+'));
    let runs = match program {
        "cargo" | "cross" => {
            matches!(
                words.next(),
                Some("t" | "test" | "nextest" | "llvm-cov" | "tarpaulin")
            ) || args.windows(2).take(1).any(|pair| {
                matches!(&*pair[0].text, "insta" | "miri" | "xtask") && pair[1].text == "test"
            })
        }
        "turbo" | "nx" => words.any(is_test_name),
        "npm" | "pnpm" | "yarn" | "bun" | "deno" | "composer" => {
            let script = match words.next() {
                Some("workspace") => words.find(|word| is_test_name(word)),
                Some("run" | "run-script" | "task") => words.next(),
                script => script,
            };
            script.is_some_and(|script| {
                script == "t" || RUNNERS.contains(&script) || is_test_name(script)
            })
        }
        // These take any number of targets.
        "make" | "gmake" | "just" | "task" | "mise" | "poe" | "rake" | "ninja" | "mvn" | "mvnw"
        | "gradle" | "gradlew" | "sbt" | "xcodebuild" => {
            operands(args, &["-C", "-f", "-x"]).any(|target| {
                let target = &*target.text;
                matches!(target, "check" | "verify")
                    || target.ends_with("Test")
                    || (is_test_name(target) && !target.contains('='))
            })
        }
        "go" | "dotnet" | "swift" | "mix" | "dart" | "flutter" | "bazel" | "bazelisk" | "stack"
        | "cabal" | "lein" | "dune" | "meson" | "rails" | "ng" | "playwright" | "hatch"
        | "gleam" | "forge" | "manage.py" => words.next().is_some_and(is_test_name),
        "zig" => words.take(2).any(is_test_name),
        "cypress" => words.next() == Some("run"),
        "node" | "tsx" if has(args, &["--test"]) => true,
        _ if is_python(program)
            || matches!(
                program,
                "bash" | "sh" | "node" | "tsx" | "ruby" | "php" | "perl"
            ) =>
        {
            let is_inline = has(args.get(..1).unwrap_or_default(), &["-c", "-e"]);
            match words.next().map(program_name) {
                _ if is_inline => false,
                Some("manage.py" | "artisan") => words.next() == Some("test"),
                script => {
                    script.is_some_and(|script| RUNNERS.contains(&script) || is_test_name(script))
                }
            }
        }
        // Unlike a script of that name, the shell's own `test` is given an expression.
        "test" => args.is_empty(),
        _ => RUNNERS.contains(&program) || is_test_name(program),
    };
    runs && !has(args, &["--collect-only", "--help", "--no-run", "--version"])
}

/// `test:unit` and `run_tests.sh`, but not `latest`.
fn is_test_name(name: &str) -> bool {
    name.split([':', '-', '_', '.']).any(|part| {
        matches!(
            part,
            "test" | "tests" | "runtest" | "runtests" | "spec" | "e2e"
        )
    })
}
