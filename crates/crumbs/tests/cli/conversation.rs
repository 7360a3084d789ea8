//! What is kept of what was said, and what is not.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Agent, TestRepo, assert_says};

fn started(repo: &TestRepo, id: &str) -> Agent {
    let agent = repo.agent(id);
    agent.start();
    agent
}

/// A line for each message and action.
fn turns(repo: &TestRepo, reference: &str) -> String {
    let shown = repo.json(["show", reference, "--turns"]);
    let turns = shown["turns"].as_array().unwrap().iter();
    let lines = turns.map(|it| {
        format!(
            "{}: {}",
            it["kind"].as_str().unwrap(),
            it["text"].as_str().unwrap()
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn a_conversation_is_kept_whole_with_what_was_done_in_between() {
    let repo = TestRepo::new();
    let agent = started(&repo, "agent");
    agent.hears("Raise the tax");
    agent.says("The rate is in cart.py.");
    agent.write("cart.py", "TAX = 0.21\n");
    agent.run("pytest", |_| (1, "E  assert 119 == 121".into()));
    agent.answers("Raised.\nOne test fails.");
    let shown = repo.crumbs(["show", "agent", "--turns"]).success().stdout;
    let times = regex_lite::Regex::new(r"\d{4}-.* UTC").unwrap();
    assert_snapshot!(times.replace_all(&shown, "TIME"), @"
    Claude Code  crumb://agent

    User  TIME
      Raise the tax

    Agent  TIME
      The rate is in cart.py.
      [edited cart.py]
      [ran `pytest` (exit 1): assert 119 == 121]

    Agent  TIME
      Raised.
      One test fails.
    ");
    let over_mcp = repo
        .mcp()
        .call("show", json!({"ref": "agent", "turns": true}));
    assert_says(&over_mcp.unwrap(), &["The rate is in cart.py."], &[]);
}

#[test]
fn a_long_conversation_comes_in_pages() {
    let repo = TestRepo::new();
    let agent = started(&repo, "agent");
    agent.hears("Explain it all");
    for part in ["first", "second", "third"] {
        agent.says(&format!("{part} {}", "and so on ".repeat(1500)));
    }
    let page = |n| repo.crumbs(["show", "agent", "--turns", "--page", n]);
    assert_says(&page("1").stderr, &["Page 1 of 3", "--page 2"], &[]);
    assert_says(&page("3").stdout, &["third"], &["second"]);
    assert_says(
        &page("4").exits(1).stderr,
        &["no page 4; the last is 3"],
        &[],
    );
}

#[test]
fn a_rewound_turn_is_in_neither_the_brief_nor_the_session() {
    let repo = TestRepo::new();
    let agent = started(&repo, "agent");
    for prompt in ["Drop the orders table", "Archive the orders table"] {
        agent.prompt(prompt);
        agent.log(json!({"type": "user", "parentUuid": "root", "message": {"content": prompt}}));
        agent.answers(&format!(
            "I will {prompt}, as soon as I have read the schema"
        ));
    }
    for shown in [
        repo.brief(),
        turns(&repo, "agent"),
        repo.json(["show", "agent"]).to_string(),
    ] {
        assert_says(&shown, &["Archive the orders"], &["Drop"]);
    }
}

#[test]
fn a_trail_from_before_conversations_were_kept_is_filled_in_at_the_next_start() {
    let repo = TestRepo::new();
    for id in ["with", "without"] {
        let agent = started(&repo, id);
        agent.hears("Raise the tax");
        agent.says("The rate is in cart.py.");
        agent.answers("Raised.");
    }
    std::fs::remove_dir_all(repo.project_data().join("conversations")).unwrap();
    std::fs::remove_file(repo.agent("without").transcript()).unwrap();
    repo.agent("next").start();
    std::fs::remove_file(repo.agent("with").transcript()).unwrap();
    assert_eq!(
        turns(&repo, "with"),
        "request: Raise the tax\nanswer: The rate is in cart.py.\nanswer: Raised."
    );
    assert_eq!(
        turns(&repo, "without"),
        "request: Raise the tax\nanswer: Raised."
    );
}

#[test]
fn what_was_forgotten_is_not_read_from_the_transcript_again() {
    let repo = TestRepo::new();
    let agent = started(&repo, "agent");
    agent.hears("About the zebra");
    agent.answers("The zebra is striped.");
    repo.crumbs(["forget", "agent", "--yes"]).success();
    agent.hears("About the okapi");
    agent.answers("It is shy.");
    assert_eq!(
        turns(&repo, "agent"),
        "request: About the okapi\nanswer: It is shy."
    );
    assert!(repo.files_holding("zebra").is_empty());
}

#[test]
fn nothing_that_is_said_while_the_project_is_off_is_kept_once_it_is_on_again() {
    let repo = TestRepo::new();
    let before = started(&repo, "before");
    before.hears("Raise the tax");
    before.says("Looking.");
    repo.crumbs(["off"]).success();
    let during = started(&repo, "during");
    for agent in [&before, &during] {
        agent.hears("About the zebra");
        agent.answers("The zebra is striped.");
    }
    repo.crumbs(["show", "before", "--turns"]);
    repo.crumbs(["on"]).success();
    for agent in [&before, &during] {
        agent.hears("Go on");
        agent.says("Going.");
    }
    assert_eq!(
        turns(&repo, "before"),
        "request: Raise the tax\nanswer: Looking.\nrequest: Go on\nanswer: Going."
    );
    assert_eq!(turns(&repo, "during"), "request: Go on\nanswer: Going.");
    assert!(repo.files_holding("zebra").is_empty());
}

#[test]
fn an_export_carries_the_conversation_masked() {
    let repo = TestRepo::new();
    let agent = started(&repo, "agent");
    let key = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");
    agent.hears("Deploy");
    agent.says(&format!("Using {key}"));
    agent.answers("Deployed.");
    repo.write("../export.jsonl", repo.crumbs(["export"]).success().stdout);
    let other = repo.with_home("other");
    other
        .crumbs(["import", "../export.jsonl", "--yes"])
        .success();
    assert_eq!(
        turns(&other, "agent"),
        "request: Deploy\nanswer: Using [masked]\nanswer: Deployed."
    );
    assert!(repo.files_holding(key).is_empty());
}

#[test]
fn a_broken_line_is_logged_and_the_rest_is_kept() {
    let repo = TestRepo::new().with_variables([("CRUMBS_LOG", "debug")]);
    let agent = started(&repo, "agent");
    repo.write(agent.transcript(), "{\"type\": \"user\", \"mess\n");
    agent.log(json!({"type": "hologram"}));
    agent.answers("Still here.");
    assert_eq!(turns(&repo, "agent"), "answer: Still here.");
    let log = repo.read(repo.data().join("hooks.log"));
    assert_says(
        &log,
        &[
            "agent.jsonl, byte 0: skipped a line",
            "a record of type hologram",
        ],
        &[],
    );
}

#[test]
fn commands_outlast_the_condensing_of_a_long_trail() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Migrate");
    agent.run("./migrate first", |_| (0, String::new()));
    let path = repo.project_data().join("trails/agent.jsonl");
    let trail = repo.read(&path);
    let later = trail.lines().last().unwrap().replace("first", "later") + "\n";
    repo.write(&path, trail + &later.repeat(6000));
    agent.prompt("Go on");
    assert_says(&repo.read(&path), &[], &["migrate first"]);
    assert_says(&turns(&repo, "agent"), &["ran: `./migrate first`"], &[]);
    repo.crumbs(["forget", "agent", "--yes"]).success();
    assert!(repo.files_holding("migrate").is_empty());
}
