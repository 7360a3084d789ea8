//! The results of tests, lints, builds and type checks in a brief.

use insta::assert_snapshot;

use crate::support::{Agent, TestRepo, assert_says};

fn fails(agent: &Agent, command: &str, code: i32, output: &str) {
    agent.run(command, |_| (code, output.to_owned()));
}

fn passes(agent: &Agent, command: &str) {
    agent.run(command, |_| (0, String::new()));
}

fn results(repo: &TestRepo) -> String {
    let brief = repo.brief();
    let lines = brief.lines().filter(|line| line.contains('`'));
    lines.map(str::trim).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_check_keeps_its_own_latest_result() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Fix the totals");
    fails(&agent, "mise run build", 1, "cart.go:3:1: undefined: tax");
    agent.write("cart.go", "tax");
    passes(&agent, "mise run build");
    agent.write("cart.go", "total");
    fails(
        &agent,
        "go test ./cart",
        1,
        "--- FAIL: TestTotal\n    cart_test.go:9: got 107, want 119",
    );
    passes(&agent, "go test ./tax");
    fails(
        &agent,
        "bunx biome check .",
        1,
        "web/a.ts:3:1 lint/style/useConst\nFound 1 error.",
    );
    passes(&agent, "go test ./cart | head -0");
    assert_snapshot!(results(&repo), @r"
    check failed: `bunx biome check .` (exit 1): web/a.ts:3:1 lint/style/useConst | Found 1 error.
    check failed: `go test ./cart` (exit 1): FAIL: TestTotal | cart_test.go:9: got 107, want 119 (a later run had no clear result)
    check passed: `go test ./tax`
    check passed, before later edits: `mise run build`
    check had no clear result: `go test ./cart | head -0`
    ");
    passes(&agent, "go test -v -count=1 ./cart");
    assert_says(&results(&repo), &["biome"], &["TestTotal"]);
}

#[test]
fn the_same_command_in_another_folder_is_another_check() {
    let repo = TestRepo::new();
    repo.write("web/a.ts", "");
    repo.write("api/a.ts", "");
    let agent = repo.agent("agent").asked("Fix the totals");
    fails(&agent, "cd web && npm test", 1, "expected 119");
    passes(&agent, "cd api && npm test");
    assert_says(&results(&repo), &["expected 119"], &[]);
    passes(
        &agent,
        &format!("cd '{}' && npm test", repo.root.join("web").display()),
    );
    assert_says(&results(&repo), &[], &["expected 119"]);
}

#[test]
fn probes_and_typos_are_left_out_but_the_command_that_it_stopped_at_is_not() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Release it");
    fails(
        &agent,
        "npm run tests",
        1,
        "npm error Missing script: \"tests\"",
    );
    fails(
        &agent,
        "docker info",
        1,
        "Cannot connect to the Docker daemon",
    );
    fails(&agent, "pytest", 127, "pytest: command not found");
    assert_eq!(results(&repo), "");
    fails(&agent, "git push", 1, "error: failed to push some refs");
    assert_snapshot!(results(&repo), @"last command failed: `git push` (exit 1): error: failed to push some refs");
}

#[test]
fn every_failure_outlasts_a_save_until_that_check_passes() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Fix the totals");
    fails(&agent, "just lint", 1, "error: unused import");
    fails(&agent, "just test", 1, "expected 119");
    agent.shell.save("Totals", "go on");
    passes(&agent, "just test");
    assert_snapshot!(results(&repo), @"
    check passed: `just test`
    Last run before that checkpoint, failed: `just lint` (exit 1): error: unused import
    ");
}

fn prints(agent: &Agent, command: &str, output: &str) {
    agent.run(command, |_| (0, output.to_owned()));
}

#[test]
fn a_failure_stays_through_a_run_on_other_code_and_an_unclear_one() {
    let cargo = "test result: ok. 3 passed; 0 failed\nrunning 2 tests";
    let later_runs: [&[(&str, &str)]; 7] = [
        &[("git stash && cargo test; git stash pop", cargo)],
        &[
            ("git stash", ""),
            ("cargo test", cargo),
            ("git stash pop", ""),
        ],
        &[("git stash -u", ""), ("cargo test; git stash pop", cargo)],
        &[("cargo test > log &", "")],
        &[("cargo test | head -2", cargo)],
        &[(
            "cargo test",
            "test result: ok. 0 passed; 0 failed; 9 filtered out",
        )],
        &[("cargo test --no-run", "")],
    ];
    for runs in later_runs {
        let repo = TestRepo::new();
        let agent = repo.agent("agent").asked("Fix the totals");
        fails(&agent, "cargo test", 101, "expected 119");
        runs.iter()
            .for_each(|(command, output)| prints(&agent, command, output));
        assert_says(&results(&repo), &["expected 119"], &["check passed"]);
        prints(&agent, "git stash pop; cargo test | head -20", cargo);
        assert_says(&results(&repo), &["check passed"], &["expected 119"]);
    }
}

#[test]
fn a_pass_in_another_worktree_replaces_nothing() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Fix the totals");
    fails(&agent, "pytest", 1, "expected 119");
    passes(&repo.worktree("clean").agent("agent"), "pytest");
    agent.write("cart.py", "x");
    assert_says(&results(&repo), &["expected 119"], &[]);
}

#[test]
fn a_pass_clears_the_failures_of_all_that_it_ran() {
    let pairs = [
        ("npm run test", "npm test", true),
        ("pytest tests/a.py::total -k tax", "pytest", true),
        ("pytest tests/a.py::total", "pytest tests", true),
        ("go test ./cart -run Total", "go test ./...", true),
        (
            "docker compose run --rm web pytest",
            "docker exec web pytest",
            true,
        ),
        ("just", "just", true),
        ("pytest tests_slow", "pytest tests", false),
        ("cargo test --features tls", "cargo test", false),
        ("go test ./cart", "go test", false),
        ("make test lint", "make test", false),
        ("make test", "make -n test", false),
    ];
    for (failing, passing, is_cleared) in pairs {
        let repo = TestRepo::new();
        let agent = repo.agent("agent").asked("Fix the totals");
        fails(&agent, failing, 1, "expected 119");
        passes(&agent, "./deploy");
        assert_says(&results(&repo), &["expected 119"], &[]);
        passes(&agent, passing);
        assert_eq!(
            !results(&repo).contains("expected 119"),
            is_cleared,
            "{passing}"
        );
    }
}

#[test]
fn a_mistyped_file_or_flag_is_no_failure_but_a_test_of_one_is() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Fix the totals");
    let missing = "collected 0 items\nERROR: file or directory not found: tset";
    fails(&agent, "pytest tset", 4, missing);
    let flag = "error: unexpected argument '--workspce' found";
    fails(&agent, "cargo test --workspce", 1, flag);
    assert_eq!(results(&repo), "");
    fails(
        &agent,
        "go test",
        1,
        "--- FAIL: TestFlags\n  got: unknown flag -x",
    );
    assert_says(&results(&repo), &["TestFlags"], &[]);
}

#[test]
fn a_pass_says_so_when_the_user_has_edited_since() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Fix the totals");
    agent.write("cart.py", "mine");
    passes(&agent, "pytest");
    agent.hit_limit();
    assert_snapshot!(results(&repo), @"check passed: `pytest`");
    std::thread::sleep(std::time::Duration::from_millis(50));
    repo.write("cart.py", "theirs");
    assert_snapshot!(results(&repo), @"check passed, before later edits: `pytest`");
}
