use insta::assert_snapshot;
use serde_json::Value;

use crate::support::{TestRepo, assert_says};

#[test]
fn the_log_lists_checkpoints_and_sessions_newest_first() {
    let repo = TestRepo::new();
    let agent = repo.agent("first").asked("Add login");
    agent.shell.save("Login", "schema");
    agent.write("schema.sql", "users");
    agent
        .shell
        .crumbs(["checkpoint", "--done", "schema", "--next", "form"])
        .success();
    agent.hit_limit();
    repo.crumbs(["idea", "add", "结账 page"]).success();
    assert_snapshot!(repo.crumbs(["log"]), @r#"
    just now  change      v4     terminal     main  added the idea "结账 page"
    just now  session     first  Claude Code  main  "Add login", 1 file, cut off by a usage limit
    just now  checkpoint  v3     Claude Code  main  "Login" · done: schema · next: form
    just now  checkpoint  v2     Claude Code  main  "Login" · next: schema
    "#);
    assert_snapshot!(repo.crumbs(["log", "login", "--limit", "2"]), @r#"
    just now  session     first  Claude Code  main  "Add login", 1 file, cut off by a usage limit
    just now  checkpoint  v3     Claude Code  main  "Login" · done: schema · next: form
    "#);
    assert_snapshot!(repo.crumbs(["show", "first"]), @r"
    Add login  crumb://first
      Kind         session
      File         $TMP/home/crumbs-data/projects/ID/trails/first.jsonl:1
      Agent        Claude Code on main, cut off by a usage limit, active just now
      Runtime      Anthropic, claude-code, claude-opus-5-6, effort high
      Asked        Add login
      Edited       schema.sql
    ");
}

#[test]
fn undo_takes_back_whole_operations_one_after_another() {
    let repo = TestRepo::initialised();
    repo.save("Login", "first");
    repo.crumbs([
        "checkpoint",
        "--next",
        "second",
        "--rejected",
        "polling",
        "slow",
    ])
    .success();
    repo.session("agent").crumbs(["undo"]).exits(1);
    assert_snapshot!(repo.crumbs(["undo"]), @r#"
    Undid: saved a checkpoint of "Login"
      checkpoint  .crumbs/checkpoints/login-main-XXXXXX.md
      dead end    .crumbs/dead-ends/polling-XXXXXX.md
    "#);
    assert_says(&repo.brief(), &["Next: first"], &["polling"]);
    repo.crumbs(["undo"]).success();
    assert_eq!(repo.git(["status", "--short"]), "");
    assert_snapshot!(repo.crumbs(["undo"]), @r"
    --- stderr
    error: there is nothing to undo
    --- exit 1
    ");
    repo.crumbs(["restore", "login"]).success();
    assert_says(&repo.brief(), &["Next: first"], &[]);
}

#[test]
fn undo_does_not_run_over_a_hand_edit() {
    let repo = TestRepo::initialised();
    repo.save("Login", "first");
    repo.edit(repo.file_of("login-main"), "first", "by hand");
    assert_snapshot!(repo.crumbs(["undo"]), @r#"
    --- stderr
    error: .crumbs/checkpoints/login-main-XXXXXX.md has changed since "saved a checkpoint of "Login""
    hint: `crumbs log REF` lists its versions, and `crumbs restore REF --version N` brings one back
    --- exit 1
    "#);
    assert_says(&repo.brief(), &["by hand"], &[]);
}

#[test]
fn restore_brings_back_what_was_deleted_damaged_or_replaced() {
    let repo = TestRepo::initialised();
    repo.crumbs([
        "checkpoint",
        "--intent",
        "Login",
        "--next",
        "first",
        "--rejected",
        "polling",
        "slow",
    ])
    .success();
    let first = repo.json(["log"])["entries"][0]["version"].to_string();
    repo.crumbs(["checkpoint", "--next", "second"]).success();
    let (brief, file) = (repo.brief(), repo.file_of("login-main"));
    repo.git(["clean", "-qfd"]);
    assert_eq!(repo.brief(), "");
    assert_snapshot!(repo.crumbs(["restore", "login"]), @r#"
    Restored the goal "Login"
      checkpoint  .crumbs/checkpoints/login-main-XXXXXX.md
      dead end    .crumbs/dead-ends/polling-XXXXXX.md
      goal        .crumbs/goals/login-XXXXXX.md
    "#);
    assert_eq!(repo.brief(), brief);
    for ruined in ["", "---\ngoal: login\n---\n## Next\nnonsense"] {
        repo.write(
            &file,
            if ruined.is_empty() {
                String::new()
            } else {
                repo.read(&file).replace("second", ruined)
            },
        );
        repo.crumbs(["restore", "login"]).success();
        assert_eq!(repo.brief(), brief);
    }
    repo.crumbs(["restore", "login", "--version", &first])
        .success();
    assert_says(&repo.brief(), &["Next: first"], &[]);
    assert_says(
        &repo
            .crumbs(["restore", "login", "--version", "999"])
            .exits(1)
            .stderr,
        &["no version 999"],
        &[],
    );
}

#[test]
fn an_export_holds_records_versions_and_sessions_as_json_lines() {
    let repo = TestRepo::new();
    repo.agent("agent")
        .asked("Add login")
        .shell
        .save("Login", "first");
    repo.crumbs(["checkpoint", "--goal", "login", "--next", "second"])
        .success();
    let export = repo.crumbs(["export"]).success().stdout;
    let lines: Vec<Value> = export
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let types: Vec<_> = lines
        .iter()
        .map(|line| line["type"].as_str().unwrap())
        .collect();
    assert_eq!(
        types,
        [
            "export", "record", "record", "version", "version", "version", "session"
        ]
    );
    assert_eq!(lines[2]["text"], repo.read(repo.file_of("login-main")));
    assert_says(&export, &["first", "Add login"], &[]);
}
