//! Recall over whole conversations.

use serde_json::json;

use crate::support::{TestRepo, assert_says};

#[test]
fn what_an_agent_said_in_mid_turn_is_found_with_who_when_where_and_the_way_there() {
    let repo = TestRepo::new();
    let agent = repo.agent("long");
    agent.start();
    for turn in 0..12 {
        agent.hears(&format!("Go through part {turn}"));
        agent.says(&"The totals still add up in this part. ".repeat(150));
        if turn == 9 {
            agent.says("The lock in src/ledger/post.rs gives SQLITE_BUSY under load.");
        }
        agent.answers("Done.");
    }
    repo.agent("other")
        .asked("Why is the ledger slow?")
        .answers("An index was missing.");
    for query in ["SQLITE_BUSY", "src/ledger/post.rs", "load gives lock"] {
        let hit = &repo.json(["recall", query])["hits"][0];
        assert_eq!(
            (&hit["ref"], &hit["passage"]["kind"]),
            (&json!("crumb://long"), &json!("answer")),
            "{query}"
        );
    }
    let text = repo.crumbs(["search", "SQLITE_BUSY"]).success().stdout;
    assert_says(
        &text,
        &["Claude Code, 20", " on main: The lock in"],
        &["totals"],
    );
    let hit = &repo.json(["recall", "SQLITE_BUSY"])["hits"][0];
    assert_says(&text, &["crumbs show crumb://long --turns --at 20"], &[]);
    let page = repo.json([
        "show",
        "long",
        "--turns",
        "--at",
        hit["passage"]["at"].as_str().unwrap(),
    ]);
    assert!(page["page"].as_u64() > Some(1));
    assert_says(&page.to_string(), &["SQLITE_BUSY"], &[]);

    agent.hears("And the vouchers?");
    agent.says("Vouchers expire at midnight.");
    agent.answers("Done.");
    assert_says(
        &repo.crumbs(["recall", "midnight"]).stdout,
        &["Vouchers expire"],
        &[],
    );
}

#[test]
fn a_question_about_finished_work_gives_its_dead_ends_once_and_before_the_talk() {
    let repo = TestRepo::new();
    let agent = repo
        .agent("talk")
        .asked("What did we try last month? It did fail.");
    agent.says("The export, the export, the export: we try it and it may fail.");
    agent.answers("The export is streamed.");
    let goal = repo.add([
        "checkpoint",
        "--new",
        "--intent",
        "CSV export",
        "--next",
        "write the header row",
        "--rejected",
        "Building the export in memory",
        "it ran out at 2 GB",
        "--rejected",
        "One query for each row",
        "it took 40 minutes",
    ]);
    repo.json(["goal", "done", &goal]);
    let text = repo
        .crumbs([
            "recall",
            "What did we try for the export last month, and why did it fail",
        ])
        .success()
        .stdout;
    assert!(text.starts_with("goal \"CSV export\""), "{text}");
    assert_says(&text, &["40 minutes", "crumb://talk"], &["header row"]);
    assert_eq!(text.matches("ran out at 2 GB").count(), 1, "{text}");
}

#[test]
fn a_plan_that_is_put_up_for_approval_is_held_against_the_dead_ends() {
    let with_dead_end = || {
        let repo = TestRepo::new();
        repo.add([
            "dead-end",
            "add",
            "Building the export in memory",
            "it ran out at 2 GB",
        ]);
        repo
    };
    let repo = with_dead_end();
    let plan = "# Plan\n\n1. Add a button to the list page\n2. Build the export in memory\n";
    let agent = repo.agent("planner").asked("Go");
    let told = agent.fire(
        "PreToolUse",
        json!({"tool_name": "ExitPlanMode", "tool_input": {"plan": plan}}),
    );
    assert_says(&told, &["ran out at 2 GB"], &[]);

    // Where no hook sees the plan, the answer to it brings the notice.
    let repo = with_dead_end();
    let agent = repo.agent("planner").asked("Go");
    let call =
        json!({"type": "tool_use", "id": "t", "name": "ExitPlanMode", "input": {"plan": plan}});
    agent.log(json!({"type": "assistant", "message": {"content": [call]}}));
    agent.stop("");
    assert_says(&agent.prompt("Yes"), &["ran out at 2 GB"], &[]);
    assert_says(&agent.prompt("Go on"), &[], &["2 GB"]);
}

#[test]
fn every_projects_sessions_are_imported_when_asked() {
    let shop = TestRepo::new();
    let blog = shop.at("../blog");
    for (place, id, text) in [
        (&shop, "a", "Okapis are taxed"),
        (&blog, "b", "Okapis are shy"),
    ] {
        let name = place
            .root
            .to_str()
            .unwrap()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let record = json!({
            "type": "user", "sessionId": id, "uuid": "u", "cwd": place.root,
            "timestamp": "2019-01-01T00:00:00Z", "message": {"content": text},
        });
        shop.write(
            shop.home
                .join(format!(".claude/projects/{name}/{id}.jsonl")),
            format!("{record}\n"),
        );
    }
    assert_says(
        &shop.crumbs(["import", "--all-projects"]).exits(1).stdout,
        &["shop", "blog"],
        &[],
    );
    shop.crumbs(["import", "--all-projects", "--yes"]).success();
    assert_says(
        &blog.crumbs(["recall", "okapis"]).stdout,
        &["shy"],
        &["taxed"],
    );
    assert_says(
        &shop.crumbs(["recall", "okapis", "--all-projects"]).stdout,
        &["shy", "taxed"],
        &[],
    );
}
