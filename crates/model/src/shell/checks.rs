//! The commands that lint, build or check types, and the name under which a check's result is kept.

use super::folder::Folder;
use super::options::{has, operands};
use super::runners::TOOL_OPTIONS;
use super::split::Word;
use super::unwrap::is_assignment;

#[rustfmt::skip]
const CHECKERS: &[&str] = &[
    "actionlint", "basedpyright", "clang-tidy", "credo", "eslint", "flake8", "golangci-lint",
    "hadolint", "ktlint", "markdownlint", "msbuild", "mypy", "oxlint", "phpcs", "phpstan",
    "pre-commit", "psalm", "pylint", "pyright", "rubocop", "shellcheck", "staticcheck", "stylelint",
    "svelte-check", "swiftlint", "tsc", "tsgo", "vue-tsc", "webpack", "yamllint",
];

/// These take any number of targets, and check or build something without one.
const BUILD_TOOLS: &[&str] = &["make", "gmake", "ninja"];
/// These take any number of targets or scripts.
#[rustfmt::skip]
const TASK_RUNNERS: &[&str] = &[
    "gradle", "gradlew", "just", "mise", "mvn", "mvnw", "nx", "poe", "rake", "sbt", "task", "turbo",
    "xcodebuild",
];
/// The subcommand or script says what these do.
#[rustfmt::skip]
const TOOLS: &[&str] = &[
    "astro", "bazel", "bazelisk", "biome", "bun", "cabal", "cargo", "composer", "cross", "dart",
    "deno", "dotnet", "dune", "flutter", "gleam", "go", "meson", "mix", "next", "ng", "npm", "pnpm",
    "ruff", "stack", "swift", "terraform", "ty", "vite", "yarn", "zig",
];
/// These rewrite files, unless they are told only to check.
#[rustfmt::skip]
const FORMATTERS: &[&str] = &["black", "cargo", "deno", "isort", "prettier", "ruff", "rustfmt"];

/// They change how much a check prints or caches, and not what it checks.
#[rustfmt::skip]
const COSMETIC: &[&str] = &[
    "-count=1", "-q", "-qq", "-s", "-v", "-vv", "-x", "--", "--no-cache", "--no-fail-fast",
    "--nocapture", "--quiet", "--silent", "--verbose",
];

/// Whether the command lints, builds or checks types.
pub(super) fn inspects(program: &str, args: &[Word]) -> bool {
    let words = operands(args, TOOL_OPTIONS).map(|arg| &*arg.text);
    let mut words = words.filter(|word| !word.starts_with('+') && !word.contains('='));
    let is_check = if FORMATTERS.contains(&program) && has(args, &["--check"]) {
        true
    } else if BUILD_TOOLS.contains(&program) {
        let mut targets = words.peekable();
        targets.peek().is_none() || targets.any(|it| it == "all" || is_check_name(it))
    } else if TASK_RUNNERS.contains(&program) {
        words.any(is_check_name)
    } else if TOOLS.contains(&program) {
        match words.next() {
            // `npm ci` installs.
            Some("ci") => program == "biome",
            Some("run" | "run-script" | "task") if !matches!(program, "cargo" | "go") => {
                words.next().is_some_and(is_check_name)
            }
            Some("workspace") => words.any(is_check_name),
            subcommand => subcommand.is_some_and(is_check_name),
        }
    } else {
        let script = program.strip_suffix(".sh").unwrap_or_default();
        CHECKERS.contains(&program)
            || is_check_name(script)
            || (program == "cmake" && has(args, &["--build"]))
    };
    is_check && !has(args, &["--help", "--version"])
}

/// `lint:go`, `type-check` and `build`, but not `rebuild-index`.
fn is_check_name(name: &str) -> bool {
    #[rustfmt::skip]
    const PARTS: &[&str] = &[
        "analyze", "assemble", "build", "check", "ci", "clippy", "compile", "lint", "typecheck",
        "validate", "verify", "vet",
    ];
    CHECKERS.contains(&name) || (name.split([':', '-', '_'])).any(|part| PARTS.contains(&part))
}

/// A test, lint, build or type check in a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckCall {
    /// Where it runs: absolute, or relative to the folder that the command starts in.
    pub folder: String,
    /// The same for two runs of one check, whatever wraps or follows them: `CI=1 vitest run` for
    /// `CI=1 npx vitest run -q | tail`.
    pub name: String,
}

impl CheckCall {
    /// `words` are the whole command, of which `program` and `args` are the end.
    pub(super) fn new(words: &[Word], program: &str, args: &[Word], folder: &Folder) -> Self {
        let wrappers = &words[..words.len() - args.len()];
        let variables = wrappers
            .iter()
            .map(|word| &*word.text)
            .filter(|it| is_assignment(it));
        let args = args.iter().map(|arg| &*arg.text);
        let args = args.filter(|arg| !COSMETIC.contains(arg) && !arg.starts_with("--tb="));
        let words: Vec<_> = variables.chain([program]).chain(args).collect();
        Self {
            folder: folder.clone().into_path().unwrap_or_default(),
            name: words.join(" "),
        }
    }
}
