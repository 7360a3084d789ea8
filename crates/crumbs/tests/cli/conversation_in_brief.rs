//! Which of what was said reaches the next session.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{TestRepo, assert_says, stable};

const FINDING: &str = "The cause is a missing index on created_at. Shall I add it?";

#[test]
fn a_short_reply_comes_with_what_it_answers_however_long_the_session() {
    let repo = TestRepo::new();
    let agent = repo
        .agent("agent")
        .asked("Make the export fast. Never touch models.py.");
    for turn in 0..12 {
        agent.answers(&format!(
            "Step {turn} is done. {}",
            "It went as planned, in every detail. ".repeat(60)
        ));
        agent.hears(if turn == 2 {
            "use semicolons"
        } else {
            "go on with the next step"
        });
    }
    let reasons = "There is much to say for it. ".repeat(90);
    agent.answers(&format!("A) Stream the rows to the client. {reasons}\nB) Cache the totals per day. {reasons}\nC) Index the column created_at. {reasons}\nWhich one?"));
    agent.hears("B");
    agent.hit_limit();
    let brief = repo.agent("next").start();
    let wanted = [
        "models.py",
        "use semicolons",
        "A) Stream",
        "B) Cache the totals",
        "C) Index",
        "Which one?\"\n  last asked: \"B\"",
        " left out)",
        "`crumbs show agent --turns`",
    ];
    assert_says(&brief, &wanted, &[]);
    assert!(brief.len() <= 6000, "{}", brief.len());
}

#[test]
fn requests_stay_with_the_goal_through_a_terse_save_and_never_reach_its_files() {
    let repo = TestRepo::initialised();
    let first = repo
        .agent("first")
        .asked("Add a CSV export, with semicolons");
    first.write("export.py", "rows");
    first.stop("The writer is in place.");
    first.prompt("Never touch models.py");
    first.hit_limit();
    let second = repo.agent("second").asked("continue");
    second.shell.save("CSV export", "run the tests");
    assert_says(&second.compact(), &["semicolons", "models.py"], &[]);
    second.stop("Saved.");
    second.end();
    assert_snapshot!(stable(&repo.brief()), @r#"
    Resuming "CSV export" (crumb://csv-export-XXXXXX) on main, saved just now
    Next: run the tests
    Earlier in this work:
      first asked: "Add a CSV export, with semicolons"
      agent: "The writer is in place."
      asked: "Never touch models.py"
      last asked: "continue"
      last words: "Saved."
    Uncommitted from before: export.py (1 file, +1 -0 lines)
    Last runtime: Anthropic, claude-code
    "#);
    let holding = repo.files_holding("semicolons");
    assert!(
        holding.iter().all(|file| file.starts_with(repo.data())),
        "{holding:?}"
    );
    assert_says(
        &repo.crumbs(["show", "csv-export", "--turns"]).stdout,
        &["semicolons", "continue"],
        &[],
    );
}

#[test]
fn a_session_that_moves_on_leaves_each_goal_its_own_requests() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Add login, without cookies");
    agent.shell.save("Login", "the form");
    agent.prompt("Now add search, without a new index");
    agent.shell.add([
        "checkpoint",
        "--new",
        "--intent",
        "Search",
        "--next",
        "rank",
    ]);
    let about = |goal| repo.crumbs(["resume", "--goal", goal]).success().stdout;
    assert_says(&about("login"), &["without cookies"], &["new index"]);
    assert_says(&about("search"), &["new index"], &["cookies"]);
}

#[test]
fn an_investigation_is_handed_over_and_stays_with_the_edits_that_follow() {
    let repo = TestRepo::new();
    let first = repo
        .agent("first")
        .asked("Find out why the export is slow. Do not edit yet.");
    first.stop(FINDING);
    first.end();
    let second = repo.agent("second");
    assert_says(&second.start(), &["why the export is slow", FINDING], &[]);
    second.prompt("yes");
    second.write("schema.sql", "index");
    second.hit_limit();
    assert_says(
        &repo.brief(),
        &["why the export is slow", FINDING, "schema.sql"],
        &[],
    );
}

#[test]
fn an_investigation_is_told_beside_open_work_and_displaces_none() {
    let repo = TestRepo::new();
    repo.save("Login", "the form");
    let agent = repo.agent("agent").asked("Why is the export slow?");
    agent.stop(FINDING);
    agent.end();
    assert_snapshot!(stable(&repo.brief()), @r#"
    Resuming "Login" (crumb://login-XXXXXX) on main, saved just now
    Next: the form
    Last session here (Claude Code, just now) ended with talk, and left no edits; see `crumbs show agent --turns`:
      asked: "Why is the export slow?"
      last words: "The cause is a missing index on created_at. Shall I add it?"
    "#);
}

#[test]
fn after_finished_work_the_brief_is_a_few_lines() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Raise the tax");
    for turn in 0..8 {
        agent.answers(&"It went as planned, in every detail. ".repeat(60));
        agent.hears(&format!(
            "Also see to case number {turn} of the tax, please"
        ));
        agent.write("cart.py", &turn.to_string());
    }
    agent.commit("Raise tax");
    agent.answers("Committed.");
    let brief = repo.brief();
    assert_says(&brief, &["Last session here", "finished"], &["Unsaved"]);
    assert!(brief.len() < 700, "{brief}");
}

#[test]
fn old_work_is_not_blamed_for_a_change_that_came_after_its_commit() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Raise the tax");
    agent.write("cart.py", "TAX = 0.21\n");
    agent.hit_limit();
    let path = repo.project_data().join("trails/agent.jsonl");
    let year = jiff::Timestamp::now().strftime("\"at\":\"%Y").to_string();
    repo.write(&path, repo.read(&path).replace(&year, "\"at\":\"2020"));
    let trail = std::fs::File::options().write(true).open(path).unwrap();
    trail
        .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_700_000_000))
        .unwrap();
    repo.commit("Raise tax");
    repo.write("cart.py", "TAX = 0.25\n");
    assert_eq!(repo.brief(), "");
}

#[test]
fn edits_in_another_worktree_are_named_with_it() {
    let repo = TestRepo::new();
    let linked = repo.worktree("feature");
    let agent = repo
        .agent("agent")
        .asked("Raise the tax on the feature branch");
    agent.write(
        linked.root.join("cart.py").to_str().unwrap(),
        "TAX = 0.21\n",
    );
    agent.stop("Raised.");
    let place = format!(
        "in the worktree {} on feature, edited, uncommitted: cart.py",
        linked.root.display()
    );
    assert_says(&repo.brief(), &[&place], &[]);
    assert_says(&linked.brief(), &[&place], &[]);
}

#[test]
fn uncommitted_files_are_counted_however_many_there_are() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Generate the pages");
    agent.run("./generate", |repo| {
        (0..350).for_each(|n| repo.write(format!("pages/{n}.html"), "<p>\n</p>\n"));
        (0, String::new())
    });
    agent.hit_limit();
    assert_says(
        &repo.brief(),
        &[" more (350 files, +700 -0 lines)"],
        &["also uncommitted"],
    );
}

#[test]
fn a_todo_list_that_was_abandoned_is_marked_and_then_left_out() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Raise the tax");
    let todos = json!({"todos": [{"content": "Fix tests", "status": "pending"}]});
    agent.tool("TodoWrite", todos, || ("PostToolUse", json!({})));
    agent.prompt("No, lower it");
    assert_says(
        &repo.brief(),
        &["todos open before the last request: Fix tests"],
        &[],
    );
    agent.prompt("And tell accounting");
    assert_says(&repo.brief(), &["tell accounting"], &["Fix tests"]);
}

#[test]
fn a_wrong_done_is_taken_back_by_command_and_over_mcp() {
    let repo = TestRepo::new();
    let done = [
        "--done",
        "the cards table",
        "--done",
        "the codes table",
        "--done",
        "the form",
    ];
    repo.add(
        ["checkpoint", "--intent", "Gift cards"]
            .into_iter()
            .chain(done),
    );
    let refusal = |typed| {
        repo.crumbs(["checkpoint", "--undone", typed])
            .exits(1)
            .stderr
    };
    assert_says(
        &refusal("table"),
        &["the cards table", "the codes table"],
        &[],
    );
    assert_says(&refusal("mail"), &["no done item matches `mail`"], &[]);
    repo.add(["checkpoint", "--undone", "Codes"]);
    repo.mcp()
        .call("checkpoint", json!({"undone": ["the form"]}))
        .unwrap();
    assert_says(
        &repo.brief(),
        &["Done, do not redo: the cards table\n"],
        &[],
    );
}
