//! The commands that lint, build or check types, and the name under which a check's result is kept.

use super::folder::Folder;
use super::options::{has, operands};
use super::runners::{TOOL_OPTIONS, runs_tests};
use super::split::Word;
use super::unwrap::{Invocation, invocation, is_assignment};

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
fn inspects(program: &str, args: &[Word]) -> bool {
    let words = operands(args, TOOL_OPTIONS).map(|arg| &*arg.text);
    let mut words = words.filter(|word| !word.starts_with('+') && !word.contains('='));
    let is_check = if FORMATTERS.contains(&program) && has(args, &["--check"]) {
        true
    } else if BUILD_TOOLS.contains(&program) {
        let mut targets = words.peekable();
        targets.peek().is_none() || targets.any(|it| it == "all" || is_check_name(it))
    } else if TASK_RUNNERS.contains(&program) {
        // The first recipe of a justfile is what the project runs most.
        (program == "just" && args.is_empty()) || words.any(is_check_name)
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
    is_check && !has(args, &["--help", "--version", "help", "version"])
}

/// Whether it only prints what it would run.
fn is_dry_run(program: &str, args: &[Word]) -> bool {
    let takes_targets = BUILD_TOOLS.contains(&program) || program == "just";
    has(args, &["--dry-run"]) || (takes_targets && has(args, &["-n"]))
}

/// The command itself, and for `docker compose run web pytest` each of its ends. Telling the
/// container's options from the command in it would take a list of hundreds.
fn candidates(words: &[Word]) -> impl Iterator<Item = Invocation<'_>> {
    const MAX_OPTIONS: usize = 40;
    let outer = invocation(words);
    let inside = match &outer {
        Some(Invocation {
            program: "docker" | "docker-compose" | "kubectl" | "podman",
            args,
        }) => args
            .splitn(2, |arg| matches!(&*arg.text, "exec" | "run"))
            .nth(1),
        _ => None,
    };
    let inside = inside.unwrap_or_default();
    // The first word is an option or the container's name, which may well be `tests`.
    let starts = 1..inside.len().min(MAX_OPTIONS);
    let ends = starts.filter_map(move |start| invocation(&inside[start..]));
    outer.into_iter().chain(ends)
}

pub(super) fn lines_kept_by_head(args: &[Word]) -> usize {
    let count = |arg: &Word| arg.text.trim_start_matches(['-', 'n']).parse().ok();
    match args {
        [] => 10,
        _ if has(args, &["-c", "--bytes"]) => 0,
        _ => args.iter().find_map(count).unwrap_or(0),
    }
}

/// Whether the tests named `all` include those named `some`, as `pytest` does `pytest a.py -k tax`,
/// and `go test ./...` does `go test ./cart`.
pub fn covers(all: &str, some: &str) -> bool {
    const FILTERS: &[&str] = &["-k", "-t", "-run"];
    let Some(rest) = some.strip_prefix(all.trim_end_matches("...")) else {
        return false;
    };
    // More words give a task runner more to do, and `go test` other packages.
    let takes_targets = |word| BUILD_TOOLS.contains(&word) || TASK_RUNNERS.contains(&word);
    let is_narrowed = !all.split(' ').any(takes_targets) && !all.ends_with("go test");
    let is_whole_word =
        all.ends_with(['/', '.']) || rest.starts_with([' ', '/']) || rest.starts_with("::");
    let mut options = rest.split(' ').filter(|word| word.starts_with('-'));
    is_narrowed && is_whole_word && options.all(|option| FILTERS.contains(&option))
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

fn bare_name(program: &str, args: &[Word]) -> String {
    const VERBS: &[&str] = &[
        "check", "nextest", "pytest", "spec", "test", "tests", "unittest",
    ];
    // Of `test:harbour-clinic`, the second part is already somebody's own words.
    let mut verbs = args.iter().filter_map(|arg| arg.text.split(':').next());
    match verbs.find(|word| VERBS.contains(word)) {
        Some(verb) if !program.contains("test") => format!("{program} {verb}"),
        _ => program.to_owned(),
    }
}

/// A test, lint, build or type check in a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckCall {
    /// Where it runs: absolute, or relative to the folder that the command starts in.
    pub folder: String,
    /// The same for two runs of one check, whatever wraps or follows them: `CI=1 vitest run` for
    /// `CI=1 npx vitest run -q | tail`.
    pub name: String,
    /// The program, with the subcommand or script that says what it does: `npm test`, `pytest`.
    /// It has no variable, path or filter, so a record may hold it.
    pub bare_name: String,
    pub is_test: bool,
}

impl CheckCall {
    /// The check that a command runs, if any.
    pub(super) fn of(words: &[Word], folder: &Folder) -> Option<Self> {
        let Invocation { program, args } = candidates(words).find(|it| {
            let is_check = runs_tests(it.program, it.args) || inspects(it.program, it.args);
            is_check && !is_dry_run(it.program, it.args)
        })?;
        let wrappers = words[..words.len() - args.len()].iter();
        let variables = wrappers
            .map(|word| &*word.text)
            .filter(|it| is_assignment(it));
        // `npm run test` is `npm test`.
        let is_alias = matches!(program, "npm" | "pnpm" | "yarn")
            && args.first().is_some_and(|first| first.text == "run");
        let telling = (args.iter().skip(usize::from(is_alias)))
            .map(|arg| &*arg.text)
            .filter(|arg| !COSMETIC.contains(arg) && !arg.starts_with("--tb="));
        let words: Vec<_> = variables.chain([program]).chain(telling).collect();
        Some(Self {
            folder: folder.clone().into_path().unwrap_or_default(),
            name: words.join(" "),
            bare_name: bare_name(program, args),
            is_test: runs_tests(program, args),
        })
    }
}
