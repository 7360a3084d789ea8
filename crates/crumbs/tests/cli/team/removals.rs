//! What leaves the server with the next push, and what does not.

use serde_json::json;

use super::rig::{clone_for, push, with_ana};
use crate::support::{TestRepo, assert_says};

const TEXT: &str = "Bill the harbour clinic monthly";

fn rename(user: &TestRepo, record: &str, to: &str) {
    let file = user.file_of(record);
    std::fs::rename(&file, file.with_file_name(format!("{to}.md"))).unwrap();
}

#[test]
#[ignore = "needs a database"]
fn each_way_of_taking_a_record_back_reaches_the_server_and_an_older_clone_does_not_return_it() {
    type Step = fn(&TestRepo, &str);
    let undo: Step = |user, _| drop(user.crumbs(["undo"]).success());
    let ways: [(Step, Step); 5] = [
        (
            |user, it| drop(user.crumbs(["decision", "rm", it]).success()),
            undo,
        ),
        (undo, |user, it| {
            drop(user.crumbs(["restore", it]).success())
        }),
        (
            |user, it| drop(user.crumbs(["unshare", it]).success()),
            |user, it| drop(user.crumbs(["share", it]).success()),
        ),
        (
            |user, it| user.edit(user.file_of(it), "format: 1", "format: 1\nprivate: true"),
            |user, it| user.edit(user.file_of(it), "\nprivate: true", ""),
        ),
        (
            |user, it| {
                std::fs::remove_file(user.file_of(it)).unwrap();
                user.commit("Remove");
            },
            |user, _| drop(user.git(["revert", "HEAD"])),
        ),
    ];
    for (nth, (take_back, bring_back)) in ways.into_iter().enumerate() {
        let (site, served, ana, _) = with_ana();
        let decision = ana.add(["decision", "add", TEXT]);
        ana.commit("Decide");
        let bo = clone_for("bo", &ana, &site, &served);
        push(&ana);
        take_back(&ana, &decision);
        assert_eq!(
            ana.json(["push", "--dry-run"])["removed"],
            json!([decision]),
            "{nth}"
        );
        assert_says(&site.dump(), &["harbour"], &[]);
        assert_eq!(push(&ana)["removed"], json!([decision]), "{nth}");
        assert_eq!(push(&bo)["forgotten"], json!([decision]), "{nth}");
        assert_says(&site.dump(), &[], &["harbour"]);
        bring_back(&ana, &decision);
        assert_eq!(push(&ana)["records"][0]["ref"], decision, "{nth}");
        site.assert_whole();
    }
}

#[test]
#[ignore = "needs a database"]
fn a_record_that_is_only_on_another_branch_stays_as_does_one_that_a_teammate_has_changed() {
    let (site, served, ana, _) = with_ana();
    ana.git(["checkout", "-qb", "billing"]);
    let decision = ana.add(["decision", "add", TEXT]);
    ana.commit("Decide");
    let bo = clone_for("bo", &ana, &site, &served);
    push(&ana);
    ana.git(["checkout", "-q", "main"]);
    assert_eq!(push(&ana)["removed"], json!([]));
    assert_says(&site.dump(), &["monthly"], &[]);

    bo.add([
        "decision",
        "edit",
        &decision,
        "Bill the harbour clinic weekly",
    ]);
    push(&bo);
    ana.git(["checkout", "-q", "billing"]);
    ana.crumbs(["decision", "rm", &decision]).success();
    assert_eq!(push(&ana)["left_on_server"], json!([decision]));
    assert_says(&site.dump(), &["weekly"], &[]);
}

#[test]
#[ignore = "needs a database"]
fn a_renamed_record_is_there_once_and_is_forgotten_under_all_its_names() {
    let (site, served, ana, _) = with_ana();
    let decision = ana.add(["decision", "add", TEXT]);
    ana.commit("Decide");
    push(&ana);
    rename(&ana, &decision, "billing");
    assert_eq!(push(&ana)["removed"], json!([decision]));
    assert_eq!(site.count("crumbs_memories"), 1);

    // The server does not hear of this name, and a new clone knows the old ones only from git.
    rename(&ana, "billing", "invoices");
    ana.edit(ana.file_of("invoices"), "monthly", "weekly");
    ana.crumbs(["forget", "invoices", "--yes"]).success();
    assert_says(&site.dump(), &[], &["harbour"]);
    assert!(
        ana.files_holding("clinic monthly")
            .iter()
            .all(|it| !it.starts_with(ana.data()))
    );

    let idea = ana.add(["idea", "add", "Ask the lighthouse keeper"]);
    ana.commit("Idea");
    push(&ana);
    rename(&ana, &idea, "ask");
    ana.commit("Rename");
    clone_for("bo", &ana, &site, &served)
        .crumbs(["forget", "ask", "--yes"])
        .success();
    assert_says(&site.dump(), &[], &["lighthouse"]);
}

#[test]
#[ignore = "needs a database"]
fn a_mark_on_a_checkpoint_or_on_the_project_takes_all_that_it_covers_off_the_server() {
    let (site, _served, ana, _) = with_ana();
    ana.add(["idea", "add", "Ask the lighthouse keeper"]);
    let saved = ana.json([
        "checkpoint",
        "--intent",
        "Harbour case",
        "--rejected",
        "Suing the harbour",
        "costly",
    ]);
    ana.add(["decision", "add", TEXT]);
    push(&ana);
    ana.edit(
        saved["file"].as_str().unwrap(),
        "format: 1",
        "format: 1\nsensitive: true",
    );
    push(&ana);
    assert_says(&site.dump().to_lowercase(), &["lighthouse"], &["harbour"]);
    ana.edit(
        ".crumbs/config.toml",
        "format = 1",
        "format = 1\nprivate = true",
    );
    push(&ana);
    assert_eq!(site.count("crumbs_memories"), 0);
    ana.crumbs(["push"]).exits(1);
}
