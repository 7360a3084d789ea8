//! What sessions see after the clock has been set back, or was ahead.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use crate::support::{TestRepo, assert_says};

const DAY: u64 = 24 * 3600;

/// The library's path and its shared memory. Without that, each process would make its own, and a
/// killed one would leave it behind. The wrapper removes it when the tests end and close its input.
static FAKETIME: LazyLock<(Child, [String; 2])> = LazyLock::new(|| {
    let script = "printenv LD_PRELOAD FAKETIME_SHARED && read -r _";
    let mut faketime = Command::new("faketime");
    faketime.args(["-f", "+0", "sh", "-c", script]);
    let piped = faketime.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut wrapper = piped.spawn().unwrap();
    let mut lines = BufReader::new(wrapper.stdout.take().unwrap()).lines();
    (wrapper, [(); 2].map(|()| lines.next().unwrap().unwrap()))
});

/// The same place, where programs read the time as that much earlier. The times of files stay true,
/// so those from before lie in the future.
pub fn behind(repo: &TestRepo, seconds: u64) -> TestRepo {
    with_clock(repo, &format!("-{seconds}"))
}

fn with_clock(repo: &TestRepo, offset: &str) -> TestRepo {
    let (_, [library, shared]) = &*FAKETIME;
    repo.with_variables([
        ("LD_PRELOAD", library),
        ("FAKETIME_SHARED", shared),
        ("FAKETIME", offset),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ("NO_FAKE_STAT", "1"),
    ])
}

#[test]
#[ignore = "needs faketime"]
fn the_last_save_leads_and_is_the_one_undone() {
    let repo = TestRepo::initialised();
    let login = repo.save("Login", "first");
    repo.save("Search", "second");
    let earlier = behind(&repo, DAY);
    earlier.add(["checkpoint", "--goal", &login, "--next", "third"]);
    let log = earlier.json(["log"])["entries"].take();
    assert_says(&log[0].to_string(), &["third"], &[]);
    assert!(log[0]["at"].as_str() < log[1]["at"].as_str());
    let next = || earlier.session("new").json(["resume"])["checkpoint"]["next"].take();
    assert_eq!(next(), "third");

    earlier.crumbs(["undo"]).success();
    let brief = earlier.json(["resume", "--goal", &login]);
    assert_eq!(brief["checkpoint"]["next"], "first");
    earlier.save("Export", "fourth");
    assert_eq!(next(), "fourth");
}

#[test]
#[ignore = "needs faketime"]
fn a_claim_lasts_only_while_its_session_shows_signs_of_life() {
    let repo = TestRepo::new();
    let goal = repo.add(["goal", "add", "Login"]);
    let holder = repo.agent("holder").asked("Fix the login");
    holder.shell.add(["goal", "claim", &goal]);
    let earlier = behind(&repo, DAY);
    earlier.agent("holder").prompt("Go on");
    let claim = |repo: &TestRepo| repo.session("rival").crumbs(["goal", "claim", &goal]);
    assert_says(&claim(&earlier).exits(1).stderr, &["is claimed by"], &[]);
    claim(&behind(&repo, DAY - 3600)).success();
    // The rival's last sign is now in the future, and the clock need not catch up with it.
    let third = behind(&repo, 2 * DAY).session("third");
    third.crumbs(["goal", "claim", &goal]).success();
}

#[test]
#[ignore = "needs faketime"]
fn work_is_unsaved_if_it_came_after_the_save_whatever_the_clock_said() {
    let repo = TestRepo::new();
    let agent = repo.agent("s").asked("Fix the login");
    agent.write("saved.py", "");
    agent.shell.save("Login", "go on");
    agent.prompt("Asked before");
    let earlier = behind(&repo, DAY);
    let agent = earlier.agent("s");
    agent.prompt("Asked after");
    agent.write("unsaved.py", "");
    assert_says(
        &agent.compact(),
        &["unsaved.py", "Asked after"],
        &["saved.py,"],
    );

    agent.shell.add(["checkpoint", "--next", "test it"]);
    agent.stop("Saved.");
    agent.end();
    let successor = earlier.agent("next");
    assert_says(&successor.start(), &["test it"], &["Since that checkpoint"]);
    successor.prompt("Go on");
    successor.write("later.py", "");
    successor.hit_limit();
    assert_says(
        &earlier.agent("last").start(),
        &["test it", "later.py"],
        &[],
    );
}

#[test]
#[ignore = "needs faketime"]
fn notes_and_their_code_are_not_taken_from_a_stale_cache() {
    let repo = TestRepo::initialised();
    let note = repo.add(["note", "add", "cart.py", "-l", "1", "Set by law"]);
    let earlier = behind(&repo, DAY);
    let agent = earlier.agent("s").asked("Look around");
    assert_says(&agent.read("cart.py"), &["Set by law"], &[]);
    repo.edit(repo.file_of(&note), "Set by law", "Set by CFO");
    assert_says(&agent.read("cart.py"), &["Set by CFO"], &[]);
    repo.write("cart.py", "TAX = 0.21\n");
    let check = earlier.crumbs(["note", "check", "cart.py", "--json"]);
    assert_says(&check.stdout, &["stale"], &["verified\","]);
}

#[test]
#[ignore = "needs faketime"]
fn one_session_with_a_clock_ahead_deletes_nothing_and_dates_no_later_save() {
    let repo = TestRepo::new();
    repo.write(repo.data().join("config.toml"), "trail_days = 30\n");
    let first = repo.agent("first").asked("Fix the tax");
    first.write("tax.py", "");
    first.hit_limit();
    let ahead = with_clock(&repo, "+365d")
        .agent("ahead")
        .asked("Add search");
    ahead.write("search.py", "");
    let search = ahead.shell.save("Search", "index the titles");
    ahead.write("index.py", "");
    ahead.end();
    let next = repo.agent("next");
    assert_says(&next.start(), &["index the titles", "index.py"], &[]);
    assert_says(
        &repo.crumbs(["show", "first"]).success().stdout,
        &["tax.py"],
        &[],
    );

    next.prompt("Go on");
    next.shell
        .add(["checkpoint", "--goal", &search, "--next", "rank the hits"]);
    next.stop("Saved.");
    next.end();
    let brief = repo.session("new").json(["resume"]);
    let saved: jiff::Timestamp = brief["checkpoint"]["saved"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    assert!(saved <= jiff::Timestamp::now());
    assert_says(
        &repo.brief(),
        &["rank the hits", r#"first asked: "Add search""#],
        &["Since that checkpoint"],
    );
    let last = repo.agent("last").asked("Rewrite the invoice mailer");
    last.write("mailer.py", "");
    last.hit_limit();
    assert_says(repo.brief().lines().next().unwrap(), &[], &["Search"]);
}
