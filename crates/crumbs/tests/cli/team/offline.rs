//! The client with no server, a silent one, or something else at its address.

use std::net::TcpListener;

use insta::assert_snapshot;
use serde_json::json;

use super::rig::{Api, save_header_work};
use crate::support::{Reply, StandIn, TestRepo, assert_says};

const TOKEN: &str = "crumbs_pat_0123456789abcdef0123456789abcdef0123456789abcdef";

/// Logged in, with background pushes on, as the files would be after `login` and `push`.
fn connected_to(server: &str) -> TestRepo {
    let repo = TestRepo::initialised();
    let login = json!({"server": server, "project": "shop", "token": TOKEN});
    repo.write(
        repo.data().join("logins.json"),
        json!({"format": 1, "logins": [login]}).to_string(),
    );
    let link = json!({"format": 1, "server": server, "project": "shop", "approved": "shared", "background": "shared"});
    repo.write(repo.project_data().join("team.json"), link.to_string());
    repo
}

#[test]
fn without_a_login_or_a_database_each_command_says_what_is_missing() {
    let repo = TestRepo::initialised();
    assert_snapshot!(repo.crumbs(["push"]), @r"
    --- stderr
    error: this project is not connected to a team server
    hint: get a token from whoever runs the server, and run `crumbs login URL`
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["serve"]), @r"
    --- stderr
    error: no database is named
    hint: set CRUMBS_DATABASE_URL to postgresql://USER@HOST:PORT/NAME
    --- exit 2
    ");
    assert_snapshot!(repo.crumbs(["serve", "--database", "unused"]), @r"
    --- stderr
    error: the embedding model is not installed in $TMP/home/crumbs-data/models/all-MiniLM-L6-v2
    hint: run `crumbs model fetch`
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["serve", "token", "ls", "--database", "user=me password=hunter2"]), @r"
    --- stderr
    error: the database's URL must look like postgresql://USER@HOST:PORT/NAME
    --- exit 1
    ");
    assert_snapshot!(Api("no address".into()).log_in(&repo, TOKEN), @r"
    --- stderr
    error: a team server's address is an https or http URL, without a password or a query
    --- exit 1
    ");
    let goal = save_header_work(&repo);
    assert!(repo.json(["forget", &goal, "--yes"]).get("team").is_none());
}

#[test]
fn local_work_never_calls_the_server() {
    let server = StandIn::playing([]);
    let repo = connected_to(&server.url);
    save_header_work(&repo);
    let agent = repo.agent("s1");
    assert_says(&agent.start(), &["Mock up the phone layout"], &[]);
    agent.fire(
        "UserPromptSubmit",
        json!({"prompt": "go on with the checkout header"}),
    );
    agent.fire("Stop", json!({}));
    assert_eq!(
        repo.recall("phone layout")[0],
        "Simplify the checkout header"
    );
    repo.brief();
    let private = repo.add(["idea", "add", "Pay in pelicans", "--private"]);
    repo.crumbs(["forget", &private, "--yes"]).success();
    assert!(server.requests().is_empty());

    repo.crumbs(["recall", "--team", "header"]).exits(1);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_background_push_that_hangs_holds_up_no_call_no_save_and_no_exit() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let repo = connected_to(&format!("http://{}", silent.local_addr().unwrap()));
    let mut mcp = repo.mcp();
    mcp.call("checkpoint", json!({"intent": "Ship it", "next": "One"}))
        .unwrap();
    silent.set_nonblocking(true).unwrap();
    let mut held = None;
    super::rig::wait_until("it calls", || {
        held = silent.accept().ok();
        held.is_some()
    });
    mcp.call("checkpoint", json!({"next": "Two"})).unwrap();
    repo.save("Other work", "Three");
    drop(mcp);
    // Had anything waited for that request to time out, the next try would be here by now.
    assert!(silent.accept().is_err());
}

#[test]
fn a_repository_cannot_name_a_server() {
    let server = StandIn::playing([]);
    let repo = TestRepo::initialised();
    let url = &server.url;
    repo.write(
        ".crumbs/config.toml",
        format!("team_project = 'shop'\nserver = '{url}'\n[team]\nurl = '{url}'\n"),
    );
    repo.write(
        ".crumbs/team.json",
        json!({"format": 1, "server": url, "project": "shop"}).to_string(),
    );
    assert_says(
        &repo.crumbs(["push", "--yes"]).exits(1).stderr,
        &["not connected"],
        &[],
    );
    assert!(server.requests().is_empty());
}

#[test]
fn a_login_is_not_kept_for_something_else_and_a_newer_file_is_not_overwritten() {
    let identity = json!({"projectId": "shop", "name": "ana", "access": "write"});
    let server = StandIn::playing([Reply::new(200, &[], "<html>"), Reply::json(&identity)]);
    let (repo, api) = (TestRepo::plain(), Api(server.url.clone()));
    assert_says(
        &api.log_in(&repo, TOKEN).exits(1).stderr,
        &["does not answer as a team server"],
        &[],
    );
    assert!(repo.files_holding(TOKEN).is_empty());
    repo.write(
        repo.data().join("logins.json"),
        r#"{"format": 2, "logins": 7}"#,
    );
    assert_says(
        &api.log_in(&repo, TOKEN).exits(1).stderr,
        &["newer release"],
        &[],
    );
    assert!(repo.files_holding(TOKEN).is_empty());
}

#[test]
fn a_token_in_a_record_is_masked() {
    let repo = TestRepo::plain();
    repo.save("Connect", &format!("paste {TOKEN} there"));
    assert_says(&repo.brief(), &["paste [masked] there"], &[]);
}
