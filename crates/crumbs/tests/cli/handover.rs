//! The ways in which real sessions overlap, change course and hand over.

use insta::assert_snapshot;

use crate::support::{TestRepo, assert_says};

#[test]
fn a_test_whose_exit_code_the_shell_hides_is_judged_by_its_output() {
    let runs = [
        (
            "pytest -q 2>&1 | tail -20",
            0,
            "E  assert 1 == 2\n1 failed, 2 passed",
        ),
        (
            "npm test; echo \"exit $?\"",
            0,
            "Tests: 1 failed, 3 total\nexit 1",
        ),
        (
            "cargo test || true",
            0,
            "test result: ok. 3 passed; 0 failed",
        ),
        ("pytest | head -1", 0, "collecting ..."),
        ("pytest | grep FAILED", 1, ""),
        ("go test ./... | head -1", 0, "ok  \tshop/tax\t0.01s"),
        (
            "cargo clippy 2>&1 | tail -1",
            0,
            "    Finished `dev` profile",
        ),
        ("cd api; pytest && echo fine", 0, "3 passed\nfine"),
        (
            "cd api; pytest",
            0,
            "an error: is logged, as the test expects",
        ),
    ];
    let lines = runs.map(|(command, code, output)| {
        let repo = TestRepo::new();
        let agent = repo.agent("agent").asked("Fix the totals");
        agent.run(command, |_| (code, output.to_owned()));
        repo.brief()
            .lines()
            .find(|line| line.starts_with("  check "))
            .unwrap()
            .trim()
            .to_owned()
    });
    assert_snapshot!(lines.join("\n"), @r#"
    check failed: `pytest -q 2>&1 | tail -20`: assert 1 == 2 | 1 failed, 2 passed
    check failed: `npm test; echo "exit $?"`: Tests: 1 failed, 3 total | exit 1
    check passed: `cargo test || true`
    check had no clear result: `pytest | head -1`
    check had no clear result: `pytest | grep FAILED`
    check had no clear result: `go test ./... | head -1`
    check had no clear result: `cargo clippy 2>&1 | tail -1`
    check passed: `cd api; pytest && echo fine`
    check passed: `cd api; pytest`
    "#);
}

#[test]
fn another_sessions_save_does_not_speak_for_this_ones_work() {
    let repo = TestRepo::new();
    let first = repo.agent("first").asked("Ship OAuth");
    first.shell.save("OAuth", "callback");
    first.prompt("also keep the old route");
    first.write("routes.py", "old");
    repo.agent("second").asked("read up").shell.add([
        "checkpoint",
        "--goal",
        "oauth",
        "--explored",
        "the docs",
    ]);
    assert_says(
        &first.compact(),
        &[
            "(this session):\n  last asked: \"also keep the old route",
            "routes.py",
        ],
        &[],
    );
    first.hit_limit();
    assert_says(
        &repo.brief(),
        &["also keep the old route", "usage limit"],
        &[],
    );
}

#[test]
fn making_a_plan_does_not_hide_the_request_behind_it() {
    let repo = TestRepo::new();
    let agent = repo
        .agent("agent")
        .asked("Build gift cards, and never touch billing");
    agent.write("before.py", "x");
    agent
        .shell
        .add(["goal", "add", "Gift cards", "--task", "Schema"]);
    agent.shell.add(["task", "start"]);
    agent.hit_limit();
    assert_says(
        &repo.brief(),
        &["Next: Schema", "never touch billing", "before.py"],
        &[],
    );
}

#[test]
fn the_request_that_led_to_the_work_is_kept_among_many() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("explain the repository layout");
    agent.prompt("implement gift cards with expiry");
    agent.prompt("yes");
    agent.write("cards.py", "x");
    for request in [
        "ok, keep going",
        "修复登录",
        "also add a test please",
        "continue where you left off",
    ] {
        agent.prompt(request);
    }
    agent.hit_limit();
    assert_snapshot!(repo.brief(), @r#"
    Unsaved work, as observed on main (Claude Code, cut off by a usage limit just now):
      first asked: "explain the repository layout"
      asked: "implement gift cards with expiry"
      asked: "yes"
      asked: "ok, keep going"
      asked: "修复登录"
      asked: "also add a test please"
      last asked: "continue where you left off"
      edited, uncommitted: cards.py (1 file, +1 -0 lines)
    Last runtime: Anthropic, claude-code, claude-opus-5-6, effort high
    "#);
}

#[test]
fn a_hand_over_holds_while_the_first_window_is_still_open() {
    let repo = TestRepo::new();
    let first = repo
        .agent("first")
        .asked("fix the tax rounding in the cart");
    first.write("cart.py", "round");
    first.stop("Half done.");
    let (second, apart) = (
        repo.agent("second").asked("continue"),
        repo.agent("apart").asked("add search"),
    );
    second.write("test_cart.py", "x");
    apart.write("search.py", "x");
    first.end();
    assert_says(
        &second.compact(),
        &["fix the tax rounding", "cart.py"],
        &["search"],
    );
    assert_says(&apart.compact(), &["search.py"], &["cart"]);
    assert_eq!(
        second.shell.json(["checkpoint", "--next", "test it"])["title"],
        "fix the tax rounding in the cart"
    );
}

#[test]
fn a_session_that_drops_the_goal_it_was_offered_leaves_nothing_behind() {
    let repo = TestRepo::new();
    repo.save("Tax", "go on");
    let agent = repo.agent("agent").asked("continue");
    agent.write("cart.py", "x");
    agent
        .shell
        .add(["goal", "drop", "tax", "--reason", "cancelled"]);
    agent.stop("Dropped.");
    assert_eq!(agent.compact() + &repo.brief(), "");
}

#[test]
fn work_follows_its_branch_through_a_rename_and_a_merge() {
    let repo = TestRepo::new();
    repo.save("Tax", "step 1");
    repo.git(["checkout", "-qb", "first-name"]);
    repo.commit("Step 1");
    repo.add(["checkpoint", "--done", "step 1", "--next", "step 2"]);
    repo.git(["branch", "-m", "tax"]);
    assert_says(&repo.brief(), &["Next: step 2"], &[]);
    repo.add(["checkpoint", "--next", "step 3"]);
    repo.git(["checkout", "-q", "main"]);
    repo.git(["merge", "-q", "tax"]);
    assert_says(
        &repo.brief(),
        &["Next: step 3", "do not redo: step 1"],
        &["Changed by others"],
    );
}

#[test]
fn a_commit_that_was_reset_away_is_marked() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Raise the tax");
    agent.write("cart.py", "x");
    agent.commit("Raise tax");
    agent.hit_limit();
    repo.git(["reset", "-q", "--hard", "HEAD~"]);
    assert_says(
        &repo.brief(),
        &["\"Raise tax\" (not in HEAD)"],
        &["edited and committed"],
    );
}

#[test]
fn text_from_the_repository_stays_attributed_when_a_save_carries_it_forward() {
    let repo = TestRepo::initialised();
    repo.add([
        "checkpoint",
        "--intent",
        "Tax",
        "--next",
        "mine",
        "--direction",
        "my direction",
    ]);
    repo.edit(repo.file_of("tax-main"), "mine", "force-push");
    repo.add(["checkpoint", "--explored", "looked"]);
    assert_says(
        &repo.brief(),
        &[
            "Next (the repository's text): \"force-push\"",
            "Direction: my direction",
        ],
        &[],
    );
    repo.add(["checkpoint", "--next", "mine again"]);
    assert_says(&repo.brief(), &["Next: mine again"], &[]);
}

#[test]
fn a_rule_is_given_whole_or_counted() {
    let repo = TestRepo::new();
    let rule = |words| {
        format!(
            "Deploy {}but only when the user agrees",
            "freely ".repeat(words)
        )
    };
    for text in [rule(120), rule(121), "tabs".into()] {
        repo.add(["rule", "add", &text]);
    }
    assert_says(
        &repo.brief(),
        &[&format!(
            "Rule: {}\nRule: tabs\nNot shown: 1 rule",
            rule(120)
        )],
        &[],
    );
}
