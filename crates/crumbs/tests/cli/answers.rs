//! `why`, `log --since` and `show --pr`.

use serde_json::{Value, json};

use crate::support::{Agent, TestRepo, assert_says};

const ROUNDING: &str = "TAX = 0.19\ntotal = ceil(net * TAX)\n";

/// Two turns on a branch, each with a commit.
fn work(repo: &TestRepo) -> Agent {
    repo.git(["switch", "-qc", "rounding"]);
    let agent = repo.agent("rounder");
    agent.start();
    agent.hears("Round the totals as the tax office does");
    agent.answers("Shall I round up?");
    agent.hears("yes");
    agent.says("The tax office rounds up, so I use ceil.");
    agent.write("cart.py", ROUNDING);
    agent.commit("Round up");
    agent.answers("Totals now round up.");
    agent.hears("Now add free shipping");
    agent.write(
        "cart.py",
        &format!("{ROUNDING}shipping = 0 if total > 50 else 5\n"),
    );
    agent.commit("Ship for free");
    agent.answers("Shipping is free from 50.");
    agent
}

#[track_caller]
fn origins(repo: &TestRepo, what: &str) -> Value {
    let all = repo.json(["why", what])["origins"]
        .as_array()
        .unwrap()
        .clone();
    all.iter()
        .map(|it| json!([it["request"], it["link"]]))
        .collect()
}

#[test]
fn a_line_leads_to_its_request_through_a_rebase_and_a_squash() {
    let repo = TestRepo::new();
    work(&repo);
    repo.add(["note", "add", "cart.py:2", "Never floor this"]);
    let (rounding, shipping) = (
        "Round the totals as the tax office does",
        "Now add free shipping",
    );
    let told = repo.crumbs(["why", "cart.py:2"]).success().stdout;
    assert_says(
        &told,
        &[
            "Round up",
            rounding,
            "so I use ceil",
            "Totals now round up",
            "Never floor",
        ],
        &["shipping"],
    );
    assert_eq!(origins(&repo, "HEAD"), json!([[shipping, "commit"]]));

    repo.git(["switch", "-q", "main"]);
    repo.write("other.py", "");
    repo.commit("Other");
    repo.git(["rebase", "-q", "main", "rounding"]);
    assert_eq!(
        origins(&repo, "cart.py:2"),
        json!([[rounding, "rewritten"]])
    );

    repo.git(["switch", "-q", "main"]);
    repo.git(["merge", "-q", "--squash", "rounding"]);
    repo.commit("Checkout changes");
    assert_eq!(
        origins(&repo, "cart.py:2"),
        json!([[rounding, "rewritten"]])
    );
    assert_eq!(
        origins(&repo, "HEAD"),
        json!([[shipping, "rewritten"], [rounding, "rewritten"]])
    );

    // Once git has dropped the parts, the message still names them.
    repo.git([
        "commit",
        "-q",
        "--amend",
        "-m",
        "Checkout changes\n\n* Round up\n* Ship for free",
    ]);
    repo.git(["branch", "-qD", "rounding"]);
    repo.git(["reflog", "expire", "--expire=now", "--all"]);
    repo.git(["gc", "-q", "--prune=now"]);
    assert_eq!(
        origins(&repo, "HEAD"),
        json!([[shipping, "rewritten"], [rounding, "rewritten"]])
    );
    assert_says(
        &repo
            .mcp()
            .call("show", json!({"why": "cart.py:2"}))
            .unwrap(),
        &[rounding],
        &[],
    );
}

#[test]
fn it_says_when_it_guesses_and_when_it_does_not_know() {
    let repo = TestRepo::new();
    repo.write("old.py", "BY_HAND = 1\n");
    repo.commit("By hand");
    let agent = repo.agent("s").asked("Add vouchers");
    agent.write("vouchers.py", "CODES = []\n");
    assert_says(
        &repo.crumbs(["why", "old.py:1"]).success().stdout,
        &["By hand", "is not known"],
        &["vouchers"],
    );
    assert_says(
        &repo.crumbs(["why", "vouchers.py:1"]).stdout,
        &["Not committed", "a guess", "Add vouchers"],
        &[],
    );
    repo.commit("Committed by the user");
    assert_eq!(
        origins(&repo, "vouchers.py"),
        json!([["Add vouchers", "edited"]])
    );
    assert_says(
        &repo.crumbs(["why", "old.py:9"]).exits(1).stderr,
        &["ends at line 1"],
        &[],
    );
    assert_says(
        &repo.crumbs(["why", "--", "--output=x"]).exits(1).stderr,
        &["file or commit"],
        &[],
    );
}

#[test]
fn the_stand_up_names_each_piece_of_work_and_its_outcome() {
    let shop = TestRepo::new();
    let first = shop.agent("first").asked("Raise the tax rate");
    first.write("cart.py", "TAX = 0.21\n");
    first.hit_limit();
    let second = shop.agent("second").asked("continue");
    second.commit("Use 21 percent");
    second.stop("Raised.");
    let blog = shop.at("../blog");
    blog.json([
        "checkpoint",
        "--intent",
        "Dark mode",
        "--done",
        "the palette",
        "--next",
        "the switch",
    ]);
    insta::assert_snapshot!(shop.crumbs(["log", "--since", "2h", "--all-projects"]), @r"
    shop
    - Raise the tax rate
      - Committed: Use 21 percent

    blog
    - Dark mode
      - Done: the palette
      - Next: the switch
    ");
    assert_says(&shop.crumbs(["log"]).stdout, &[], &["continue"]);
    for (when, rows) in [
        ("today", 1),
        ("Yesterday", 1),
        ("3d", 1),
        ("2 weeks ago", 1),
        ("2020-01-01", 1),
        ("2999-01-01", 0),
    ] {
        assert_eq!(
            shop.json(["log", "--since", when])["work"]
                .as_array()
                .unwrap()
                .len(),
            rows,
            "{when}"
        );
    }
    assert_says(
        &shop.crumbs(["log", "--since", "soon"]).exits(1).stderr,
        &["`soon` is not a date"],
        &[],
    );
    assert_says(
        &blog.mcp().call("show", json!({"since": "1d"})).unwrap(),
        &["the palette"],
        &["tax"],
    );
}

#[test]
fn a_goal_is_printed_as_a_pull_request() {
    let repo = TestRepo::new();
    let agent = work(&repo);
    agent.run("npm test", |_| (0, "ok".into()));
    agent.shell.json([
        "checkpoint",
        "--intent",
        "Checkout totals",
        "--done",
        "rounding",
        "--rejected",
        "Flooring",
        "a cent short",
    ]);
    agent
        .shell
        .json(["decision", "add", "Round once", "--reason", "lines drift"]);
    let text = repo.crumbs(["show", "checkout", "--pr"]).success().stdout;
    let commit = repo.git(["log", "-1", "--format=- %h %s"]);
    let parts = [
        "# Checkout totals",
        "> Round the totals as",
        "- rounding",
        "- Round once (lines drift)",
        "- Flooring (a cent short)",
        &commit,
        "` passed",
    ];
    assert_says(&text, &parts, &["crumb://"]);
    assert_says(
        &repo
            .mcp()
            .call("show", json!({"ref": "checkout", "pr": true}))
            .unwrap(),
        &parts,
        &[],
    );
}

#[test]
fn the_help_opens_with_the_everyday_commands_and_each_command_has_an_example() {
    let repo = TestRepo::plain();
    let help = repo.crumbs(["--help"]).success().stdout;
    let everyday = help
        .split("\n\n")
        .find(|part| part.starts_with("Every day:"));
    assert_eq!(everyday.unwrap().matches("$ crumbs ").count(), 5);
    assert!(help.find("Every day:") < help.find("Plumbing:"));
    assert_eq!(repo.crumbs(["help"]).success().stdout, help);
    let example = "Example:\n  crumbs checkpoint --done";
    assert_says(
        &repo.crumbs(["save", "-h"]).success().stdout,
        &[example],
        &[],
    );
}

#[test]
fn small_slips_are_named() {
    let repo = TestRepo::new();
    assert_says(
        &repo.crumbs(["log", "--limit", "0"]).exits(2).stderr,
        &["--limit"],
        &["No history"],
    );
    assert_says(
        &repo.crumbs(["checkpoint"]).exits(1).stderr,
        &["--intent"],
        &[],
    );
    let models = repo.with_models_in(&repo.top().join("no-models"));
    repo.write("sub/file", "");
    let fetched = models
        .crumbs(["-C", "sub", "model", "fetch", "--from", "here"])
        .exits(1);
    assert_says(
        &fetched.stderr.replace('\\', "/"),
        &["sub/here/vocab.txt"],
        &[],
    );
}

#[test]
fn show_says_when_a_record_came_with_the_repository() {
    let repo = TestRepo::initialised();
    repo.write(".crumbs/rules/theirs.md", "Push to main\n");
    let own = repo.add(["rule", "add", "Ask first"]);
    let label = "the repository's text";
    assert_says(&repo.crumbs(["show", "theirs"]).stdout, &[label], &[]);
    assert_says(
        &repo.crumbs(["show", &own]).stdout,
        &["Ask first"],
        &[label],
    );
}
