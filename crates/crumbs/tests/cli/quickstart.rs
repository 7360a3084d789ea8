//! A new user's first command.
#![cfg(unix)]

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::setup::desk::Desk;
use crate::support::{assert_says, files_below};

#[test]
fn without_an_agent_it_shows_a_hand_over_and_leaves_nothing_behind() {
    let desk = Desk::new();
    let scratch = desk.home.at("tmp").root;
    let mut command = desk.command("quickstart");
    let output = desk
        .repo
        .run(command.env("TMPDIR", &scratch), b"")
        .success();
    let (headline, rest) = output.stdout.split_once('\n').unwrap();
    assert_says(headline, &["Claude Code, cut off by a usage limit"], &[]);
    assert_snapshot!(rest, @r#"
      first asked: "Let customers pay with a gift card"
      agent: "Should a card that is worth more than the cart pay out the rest, or keep it?"
      last asked: "Keep it on the card. We never pay out cash"
      last words: "The total goes below zero. Next I will cap the card's share at the cart's total."
      edited, uncommitted: test_cart.py, cart.py (2 files, +8 -0 lines)
      check failed: `pytest -q` (exit 1): assert -300 == 0 | 1 failed in 0.02s
    Last runtime: Anthropic, claude-code
    "#);
    assert_says(&output.stderr, &["No agent was found"], &[]);
    assert_eq!(fs::read_dir(scratch).unwrap().count(), 0);
    assert!(files_below(desk.repo.data().join("projects")).is_empty());
    assert_eq!(desk.repo.git(["status", "--porcelain"]), "");
}

#[test]
fn it_connects_the_agents_and_prints_the_brief_of_an_earlier_session_elsewhere() {
    let desk = Desk::with_agents();
    let blog = desk.home.at("blog");
    blog.git(["init", "--quiet"]);
    blog.write("feed.py", "FEED = 1\n");
    let edit = json!([{"type": "tool_use", "id": "1", "name": "Write", "input": {"file_path": blog.root.join("feed.py")}}]);
    let done = json!([{"type": "tool_result", "tool_use_id": "1", "content": "ok"}]);
    let records = [
        ("user", json!("Add an RSS feed")),
        ("assistant", edit),
        ("user", done),
    ];
    let lines = records.map(|(kind, content)| {
        let at = jiff::Timestamp::now();
        format!("{}\n", json!({"type": kind, "cwd": blog.root, "timestamp": at, "message": {"content": content}}))
    });
    let name = blog
        .root
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    desk.home
        .write(format!(".claude/projects/{name}/s1.jsonl"), lines.concat());

    let before = desk.settings();
    assert_says(
        &desk.crumbs("quickstart").exits(1).stderr,
        &["add --yes"],
        &[],
    );
    assert_says(
        &desk.crumbs("quickstart --sample").success().stdout,
        &["gift card"],
        &[],
    );
    assert_eq!(desk.settings(), before);

    let output = desk.crumbs("quickstart --yes").success();
    assert_says(
        &output.stderr,
        &[
            "Read 1 earlier session in 1 project.",
            "blog gets this brief",
        ],
        &[],
    );
    assert_says(
        &output.stdout,
        &["Add an RSS feed", "feed.py"],
        &["gift card"],
    );
    assert_says(
        &desk.home.read(".claude/settings.json"),
        &["SessionStart"],
        &[],
    );
}

#[test]
fn with_agents_but_no_work_it_shows_the_sample() {
    let output = Desk::with_agents().crumbs("quickstart --yes").success();
    assert_says(&output.stdout, &["Codex", "gift card"], &[]);
}
