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
    assert_snapshot!(results(&repo), @"
    check failed: `bunx biome check .` (exit 1): web/a.ts:3:1 lint/style/useConst | Found 1 error.
    check failed: `go test ./cart` (exit 1): FAIL: TestTotal | cart_test.go:9: got 107, want 119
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
        &format!("cd {} && npm test", repo.root.join("web").display()),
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
