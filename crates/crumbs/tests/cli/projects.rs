use insta::assert_snapshot;
use serde_json::json;

use crate::support::{TestRepo, assert_says};

fn repository(repo: &TestRepo, path: &str) -> TestRepo {
    let new = repo.at(path);
    new.git(["init", "-qb", "main"]);
    new
}

#[test]
fn projects_lists_the_work_everywhere() {
    let shop = TestRepo::new();
    shop.worktree("login").save("Login", "accept the cookie");
    let blog = repository(&shop, "../blog");
    blog.add([
        "goal",
        "add",
        "Comments",
        "--status",
        "blocked",
        "--task",
        "Moderation",
    ]);
    let gone = repository(&shop, "../gone");
    gone.save("Lost", "x");
    std::fs::remove_dir_all(&gone.root).unwrap();
    repository(&shop, "../docs")
        .agent("agent")
        .asked("Rewrite the intro")
        .write("intro.md", "x");
    assert_snapshot!(shop.crumbs(["projects"]), @r#"
    docs  active   just now  $TMP/docs  Rewrite the intro  working: Claude Code
    blog  blocked  just now  $TMP/blog  Comments           next: Moderation
    shop  active   just now  $TMP/shop  Login              next: accept the cookie
    gone  missing            $TMP/gone
    blog: "Comments", blocked
    "#);
    let blocked = shop
        .mcp()
        .call("projects", json!({"status": "blocked"}))
        .unwrap();
    assert_says(&blocked, &["Moderation"], &["Login"]);
}

#[test]
fn a_goal_that_is_blocked_on_another_branch_counts_until_it_is_unblocked() {
    let shop = TestRepo::initialised();
    let goal = shop.add(["goal", "add", "Gift cards", "--task", "Schema"]);
    shop.commit("Plan");
    let linked = shop.worktree("cards");
    linked
        .crumbs(["checkpoint", "--goal", &goal, "--blocker", "No key"])
        .success();
    linked
        .crumbs([
            "goal", "edit", &goal, "--status", "blocked", "--reason", "Legal",
        ])
        .success();
    shop.crumbs([
        "checkpoint",
        "--new",
        "--intent",
        "Login",
        "--next",
        "go on",
    ])
    .success();
    let blocked = ["projects", "--status", "blocked"];
    assert_snapshot!(shop.crumbs(blocked), @r#"
    shop  active  just now  $TMP/shop  Login  next: go on
    shop: "Gift cards", blocked: No key; Legal
    "#);
    let need = || shop.json(blocked)["projects"][0]["needs"][0].clone();
    assert_eq!(need()["path"], json!(linked.root));

    // Without its worktree, the branch still has it.
    linked.commit("Blocked");
    shop.git(["worktree", "remove", linked.root.to_str().unwrap()]);
    assert_eq!(need()["reasons"], json!(["No key", "Legal"]));
    assert_says(need()["command"].as_str().unwrap(), &["switch cards"], &[]);

    shop.git(["switch", "-q", "cards"]);
    let unblocked = shop.crumbs(["goal", "edit", &goal, "--status", "active"]);
    assert_says(&unblocked.to_string(), &["Cleared 1 blocker"], &[]);
    assert_eq!(shop.json(blocked)["projects"], json!([]));
    let brief = shop.crumbs(["resume", "--goal", &goal]).success().stdout;
    assert_says(&brief, &["Gift cards"], &["Blocked"]);
    shop.crumbs(["undo"]).success();
    assert_eq!(need()["reasons"], json!(["No key", "Legal"]));
}

#[test]
fn a_scan_finds_projects_that_were_never_opened() {
    let repo = TestRepo::initialised();
    repo.save("Login", "go on");
    repository(&repo, "../plain");
    let mate = repo.with_home("mate").at("..");
    assert_eq!(mate.json(["projects"])["projects"], json!([]));
    let found = mate.json(["projects", "--scan", "."]);
    assert_eq!(
        (
            found["projects"].as_array().unwrap().len(),
            &found["projects"][0]["next"]
        ),
        (1, &json!("go on"))
    );
    mate.crumbs(["projects", "--scan", "nowhere"]).exits(1);
}

#[test]
fn another_project_is_read_and_updated_by_name_or_path() {
    let shop = TestRepo::new();
    let (one, two) = (
        repository(&shop, "../one/api"),
        repository(&shop, "../two/api"),
    );
    one.save("First", "go on");
    let mut mcp = shop.mcp();
    mcp.call("checkpoint", json!({"project": "API", "next": "from afar"}))
        .unwrap();
    assert_says(
        &shop.crumbs(["-C", "api", "resume"]).success().stdout,
        &["Next: from afar"],
        &[],
    );
    two.save("Second", "go on");
    assert_snapshot!(shop.crumbs(["-C", "api", "resume"]), @r"
    --- stderr
    error: `api` could mean:
      $TMP/one/api
      $TMP/two/api
    hint: use one of these in full
    --- exit 1
    ");
    assert_says(
        &mcp.call("resume", json!({"project": "api"})).unwrap_err(),
        &["could mean"],
        &[],
    );
    assert_says(
        &mcp.call("resume", json!({"project": two.root})).unwrap(),
        &["Second"],
        &[],
    );
    assert_eq!(shop.brief(), "");
}
