use insta::assert_snapshot;

use crate::support::{TestRepo, assert_says, stable};

#[test]
fn a_checkpoint_is_a_markdown_file_that_reads_well() {
    let repo = TestRepo::initialised();
    repo.write("cart.py", "TAX = 0.21\n");
    let saved = repo.crumbs([
        "checkpoint",
        "--intent",
        "Ship OAuth login",
        "--done",
        "provider client",
        "--explored",
        "PKCE",
        "--rejected",
        "SameSite=None on the cookie",
        "Safari drops it on localhost",
        "--direction",
        "one cookie on the apex domain",
        "--question",
        "do subdomains share one session?",
        "--next",
        "accept the state cookie",
        "--blocker",
        "no client secret yet",
    ]);
    assert_snapshot!(saved, @r#"
    Started and saved "Ship OAuth login" (crumb://ship-oauth-login-XXXXXX) on main, shared
    Next: accept the state cookie
    Dead end: crumb://samesite-none-on-the-cookie-XXXXXX
    "#);
    assert_snapshot!(stable(&repo.read(repo.file_of("ship-oauth-login-main"))), @r"
    ---
    format: 1
    goal: ship-oauth-login-XXXXXX
    branch: main
    saved: TIME
    commit: COMMIT
    ---

    ## Intent

    Ship OAuth login

    ## Next

    accept the state cookie

    ## Blockers

    - no client secret yet

    ## Direction

    one cookie on the apex domain

    ## Open question

    do subdomains share one session?

    ## Done

    - provider client

    ## Explored

    - PKCE

    ## Files

    - `cart.py` HASH
    ");
    assert_snapshot!(stable(&repo.read(repo.file_of("samesite"))), @r"
    ---
    format: 1
    created: TIME
    goal: ship-oauth-login-XXXXXX
    ---

    SameSite=None on the cookie

    ## Why

    Safari drops it on localhost
    ");
    assert_snapshot!(repo.crumbs(["resume"]), @r#"
    Resuming "Ship OAuth login" (crumb://ship-oauth-login-XXXXXX) on main, saved just now
    Next: accept the state cookie
    Blocked: no client secret yet
    Uncommitted from before: cart.py (1 file, +1 -1 lines)
    Dead end: SameSite=None on the cookie (Safari drops it on localhost)
    Direction: one cookie on the apex domain
    Open question: do subdomains share one session?
    Done, do not redo: provider client
    Explored: PKCE
    "#);
    assert_snapshot!(repo.crumbs(["show", "ship"]), @r"
    Ship OAuth login  crumb://ship-oauth-login-XXXXXX
      Kind         goal, shared
      File         .crumbs/goals/ship-oauth-login-XXXXXX.md:1
      Status       active

    Checkpoint on main, saved just now
      Intent       Ship OAuth login
      Next         accept the state cookie
      Blockers     no client secret yet
      Direction    one cookie on the apex domain
      Question     do subdomains share one session?
      Done         provider client
      Explored     PKCE
      Files        cart.py
      Commit       HASH

    Dead ends
      samesite-none-on-the-cookie-XXXXXX  SameSite=None on the cookie (Safari drops it on localhost)
    ");
    assert_eq!(repo.crumbs::<&str>([]).stdout, repo.brief());
}

#[test]
fn a_save_costs_a_sentence() {
    let repo = TestRepo::new();
    let goal = repo.add([
        "checkpoint",
        "--intent",
        "Login",
        "--done",
        "a",
        "--question",
        "q?",
        "--blocker",
        "b",
        "--direction",
        "d",
    ]);
    let again = repo.add([
        "checkpoint",
        "--done",
        "a",
        "--done",
        "c",
        "--question",
        "",
        "--blocker",
        "",
        "--next",
        "n",
    ]);
    assert_eq!(again, goal);
    let saved = &repo.json(["resume"])["checkpoint"];
    assert_eq!(saved["done"], serde_json::json!(["a", "c"]));
    assert_eq!(saved["blockers"], serde_json::json!([]));
    assert_eq!(
        [&saved["question"], &saved["direction"], &saved["next"]],
        ["", "d", "n"]
    );
}

#[test]
fn before_init_the_work_tree_is_never_touched() {
    let repo = TestRepo::new();
    repo.save("Login", "write the callback");
    assert_eq!(repo.git(["status", "--porcelain", "--ignored"]), "");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            repo.project_data().metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
    }
}

#[test]
fn a_save_finds_its_goal_as_designed() {
    let repo = TestRepo::new();
    let first = repo.agent("first").asked("Add login");
    let login = first.shell.save("Login", "callback");
    // While the first session is live, its goal is not another's to fall into.
    let other = repo
        .session("second")
        .add(["checkpoint", "--next", "rename the cart"]);
    assert_ne!(other, login);
    repo.session("second").crumbs(["goal", "done"]).success();
    first.end();
    assert_eq!(
        repo.session("third")
            .add(["checkpoint", "--intent", "login", "--next", "tests"]),
        login
    );
    repo.session("third").crumbs(["goal", "release"]).success();
    assert_ne!(
        repo.session("fourth")
            .add(["checkpoint", "--intent", "Search"]),
        login
    );
    assert_eq!(
        repo.session("fourth")
            .add(["checkpoint", "--goal", "login", "--done", "x"]),
        login
    );
}

#[test]
fn an_agent_continues_what_a_person_saved() {
    let repo = TestRepo::new();
    let goal = repo.save("Login", "callback");
    assert_eq!(
        repo.session("agent")
            .add(["checkpoint", "--done", "callback"]),
        goal
    );
}

#[test]
fn a_new_branch_starts_from_the_newest_checkpoint_and_leaves_it_alone() {
    let repo = TestRepo::new();
    repo.crumbs([
        "checkpoint",
        "--intent",
        "Login",
        "--done",
        "schema",
        "--next",
        "on main",
    ])
    .success();
    repo.git(["checkout", "-qb", "spike"]);
    repo.crumbs(["checkpoint", "--done", "spike", "--next", "on the spike"])
        .success();
    assert_says(&repo.brief(), &["Next: on the spike", "spike; schema"], &[]);
    repo.git(["checkout", "-q", "main"]);
    assert_says(
        &repo.brief(),
        &["Next: on main", "Other open work: \"Login\""],
        &["spike; schema"],
    );
}

#[test]
fn no_later_save_loses_a_rejection() {
    let repo = TestRepo::new();
    repo.crumbs([
        "checkpoint",
        "--intent",
        "Login",
        "--rejected",
        "--force-with-lease",
        "CI forbids it",
    ])
    .success();
    repo.crumbs([
        "checkpoint",
        "--rejected",
        "--force-with-lease",
        "CI forbids it",
        "--next",
        "go on",
    ])
    .success();
    repo.crumbs(["checkpoint", "--next", "and on"]).success();
    assert_eq!(
        repo.brief()
            .matches("Dead end: --force-with-lease (CI forbids it)")
            .count(),
        1
    );
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let repo = TestRepo::new();
    assert_snapshot!(repo.crumbs(["checkpoint"]), @r"
    --- stderr
    error: there is no goal to save to yet; start one with `--intent`, or `intent` over MCP
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["checkpoint", "--intent", "x", "--rejected", "a", ""]), @r"
    --- stderr
    error: the dead end needs the reason why it failed
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["--json", "checkpoint", "--goal", "nope"]), @r#"
    --- stderr
    {"error":true,"code":"NOT_FOUND","message":"no goal matches `nope`","hint":"`crumbs goal ls` lists the goals, and `crumbs show GOAL` what is in one"}
    --- exit 1
    "#);
    let usage = repo
        .crumbs(["checkpoint", "--json", "--goal", "a", "--new"])
        .exits(2);
    assert_says(
        &usage.stderr,
        &[r#"{"error":true,"code":"USAGE","message":"the argument '--goal <REF>' cannot"#],
        &[],
    );
    assert_eq!(repo.json(["goal", "ls"])["goals"], serde_json::json!([]));
}

#[test]
fn a_save_at_the_end_of_time_can_be_followed_by_another() {
    let repo = TestRepo::initialised();
    repo.write(".crumbs/goals/cart.md", "# Cart\n");
    let last =
        "---\ngoal: cart\nbranch: main\nsaved: 9999-12-30T22:00:00.999Z\n---\n## Next\nwait\n";
    repo.write(".crumbs/checkpoints/cart-main.md", last);
    repo.crumbs(["checkpoint", "--goal", "cart", "--next", "go on"])
        .success();
    assert_says(&repo.brief(), &["go on"], &[]);
}
