//! Which version of a record the team gets, whatever the order of the pushes.

use serde_json::json;

use super::rig::{Site, clone_for, push, recalled, sql, with_ana};
use crate::support::{TestRepo, assert_says};

const QUERY: &str = "how long invoices are kept";

fn decide(user: &TestRepo) -> String {
    let decision = user.add(["decision", "add", "Keep invoices for six years"]);
    user.commit("Decide");
    decision
}

fn correct(user: &TestRepo, decision: &str, from: &str, to: &str) {
    user.edit(user.file_of(decision), from, to);
}

#[test]
#[ignore = "needs a database"]
fn a_correction_stands_whenever_an_older_clone_pushes() {
    let (site, served, ana, _) = with_ana();
    let decision = decide(&ana);
    let bo = clone_for("bo", &ana, &site, &served);
    // The server has never seen the old text.
    correct(&ana, &decision, "six", "ten");
    push(&ana);
    assert_eq!(push(&bo)["behind"], json!([decision]));
    assert_says(
        &recalled(&bo, QUERY),
        &["ten years"],
        &["six years", "conflict"],
    );

    ana.commit("Correct");
    bo.git(["pull", "-q"]);
    correct(&bo, &decision, "ten", "six");
    bo.commit("It was right");
    assert_eq!(push(&bo)["records"][0]["ref"], decision);
    assert_eq!(push(&ana)["behind"], json!([decision]));
    assert_says(&recalled(&ana, QUERY), &["six years"], &["ten years"]);
    site.assert_whole();
}

#[test]
#[ignore = "needs a database"]
fn undo_takes_an_edit_back_and_a_look_at_another_branch_does_not() {
    let (_site, _served, ana, _) = with_ana();
    let decision = decide(&ana);
    ana.git(["branch", "older"]);
    let edit = |text| ana.add(["decision", "edit", &decision, text]);
    edit("Keep invoices for nine years");
    push(&ana);
    ana.crumbs(["undo"]).success();
    push(&ana);
    assert_says(&recalled(&ana, QUERY), &["six years"], &["nine"]);

    edit("Keep invoices for ten years");
    push(&ana);
    ana.commit("Correct");
    ana.git(["checkout", "-q", "older"]);
    assert_eq!(push(&ana)["behind"], json!([decision]));
    assert_says(&recalled(&ana, QUERY), &["ten years"], &["six years"]);
}

#[test]
#[ignore = "needs a database"]
fn both_sides_of_a_conflict_are_kept_until_they_are_merged() {
    let (site, served, ana, _) = with_ana();
    let decision = decide(&ana);
    let bo = clone_for("bo", &ana, &site, &served);
    for (user, years) in [(&ana, "ten"), (&bo, "eight")] {
        correct(user, &decision, "six", years);
        user.commit("Correct");
    }
    push(&ana);
    let said = bo.crumbs(["push", "--yes"]).success().stdout;
    assert_says(&said, &[&format!("{decision} is in conflict")], &[]);
    assert_eq!(push(&ana)["conflicts"], json!([decision]));
    assert_says(
        &recalled(&ana, QUERY),
        &["ten years", "eight years", "in conflict"],
        &[],
    );
    site.assert_whole();

    bo.git(["pull", "-q", "--no-rebase", "-s", "ours"]);
    assert_eq!(push(&bo)["conflicts"], json!([]));
    assert_says(
        &recalled(&ana, QUERY),
        &["eight years"],
        &["ten years", "conflict"],
    );
    assert_eq!(push(&ana)["behind"], json!([decision]));
    site.assert_whole();
}

#[test]
#[ignore = "needs a database"]
fn each_branch_of_a_goal_keeps_its_checkpoint() {
    let (site, served, ana, _) = with_ana();
    let goal = ana.save("Ship login", "Write the form");
    ana.commit("Plan");
    let bo = clone_for("bo", &ana, &site, &served);
    bo.git(["checkout", "-qb", "oauth"]);
    bo.add([
        "checkpoint",
        "--goal",
        &goal,
        "--next",
        "Register the callback",
    ]);
    push(&bo);
    ana.add(["checkpoint", "--goal", &goal, "--next", "Style the form"]);
    assert_eq!(push(&ana)["conflicts"], json!([]));
    push(&bo);
    for (user, next) in [(&ana, "Style the form"), (&bo, "Register the callback")] {
        for how in [&[][..], &["--goal", &goal], &["ship login"]] {
            let brief = user.crumbs([&["resume", "--team"], how].concat()).success();
            assert_says(&brief.stdout, &[next], &["Write the form"]);
        }
    }
    assert_says(
        &recalled(&ana, "register the callback"),
        &["Register the callback"],
        &[],
    );

    bo.crumbs(["undo"]).success();
    push(&bo);
    assert_says(&recalled(&ana, "register the callback"), &[], &["Register"]);
    assert_eq!(site.count("crumbs_records"), 1);
    site.assert_whole();
}

#[test]
#[ignore = "needs a database"]
fn a_database_of_the_first_release_is_migrated_and_keeps_its_records() {
    let (site, served, ana, _) = with_ana();
    let decision = decide(&ana);
    let bo = clone_for("bo", &ana, &site, &served);
    correct(&ana, &decision, "six", "ten");
    ana.commit("Correct");
    push(&ana);
    let address = served.api.0.trim_start_matches("http://").to_owned();
    drop(served);
    sql(
        &site.url,
        &[
            "ALTER TABLE crumbs_records DROP COLUMN owner_key, DROP COLUMN lineage, DROP COLUMN in_conflict",
            "ALTER TABLE crumbs_forgotten DROP COLUMN wordings",
            "DELETE FROM crumbs_migrations WHERE version > 1",
        ],
    );
    let _served = site.serve_with(&address, &[]);
    assert_says(&recalled(&bo, QUERY), &["ten years"], &[]);
    // Nothing tells which of these two came first, so neither is lost.
    assert_eq!(push(&bo)["conflicts"], json!([decision]));
    push(&ana);
    assert_says(
        &recalled(&bo, QUERY),
        &["ten years"],
        &["six years", "conflict"],
    );
    site.assert_whole();
}

#[test]
#[ignore = "needs a database"]
fn strangers_are_rate_limited_and_lock_nobody_out() {
    let site = Site::new();
    let (served, token) = (
        site.serve_with("127.0.0.1:0", &[("CRUMBS_RATE_LIMIT", "5")]),
        site.reader("shop", "bo"),
    );
    let status = |token: &str| served.api.post("/api/whoami", token, json!({})).status;
    let guesses: Vec<_> = (0..7)
        .map(|nth| status(&format!("crumbs_pat_{nth}")))
        .collect();
    assert_eq!(guesses, [401, 401, 401, 401, 401, 429, 429]);
    assert_eq!(
        served
            .api
            .try_send("POST", "/api/recall", &[], "{}")
            .unwrap()
            .status,
        429
    );
    assert_eq!((status(&token), served.api.health().status), (200, 200));
}

#[test]
#[ignore = "needs a database"]
fn reads_do_not_wait_for_a_push() {
    let (site, _served, ana, _) = with_ana();
    decide(&ana);
    push(&ana);
    site.holding_writers(|| assert_says(&recalled(&ana, QUERY), &["six years"], &[]));
}

#[test]
#[ignore = "needs a database"]
fn a_push_names_the_record_that_it_shortens() {
    let (_site, _served, ana, _) = with_ana();
    decide(&ana);
    let long = ana.add([
        "decision",
        "add",
        "Integer cents",
        "--reason",
        &"floats round ".repeat(400),
    ]);
    assert_eq!(push(&ana)["shortened"], json!([long]));
}
