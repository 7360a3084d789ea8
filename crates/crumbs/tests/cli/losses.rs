//! A loss is said in the next brief and by `doctor`, with the way back.

use std::fs;

use serde_json::json;

#[cfg(unix)]
use crate::support::CRUMBS;
use crate::support::{TestRepo, assert_says, files_below};

#[test]
#[cfg(unix)]
fn a_request_that_a_full_disk_dropped_is_reported() {
    let repo = TestRepo::new();
    let agent = repo.agent("s").asked("Fix the login");
    agent.write("login.py", "");
    let without_room = |arguments: &str, input: &[u8]| {
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {arguments}");
        repo.run(repo.command("sh").args(["-c", &script, CRUMBS]), input)
    };
    agent.hears("Now drop the cookie");
    let prompt = agent.payload("UserPromptSubmit", json!({"prompt": "Now drop the cookie"}));
    without_room("hook --agent claude", &prompt).success();
    assert_says(
        &without_room("doctor", b"").stdout,
        &["cannot be written"],
        &[],
    );

    without_room("show s --turns", b"").success();

    let way_back = "crumbs show crumb://s --turns";
    assert_says(&repo.agent("next").start(), &["full disk", way_back], &[]);
    assert_says(
        &repo.crumbs(["doctor"]).stdout,
        &["full disk", way_back],
        &[],
    );
    assert_says(
        &repo.crumbs(["show", "s", "--turns"]).stdout,
        &["drop the cookie"],
        &[],
    );
    assert_says(&repo.crumbs(["doctor"]).stdout, &[], &["full disk"]);
    assert_says(&repo.brief(), &["drop the cookie"], &["full disk"]);
}

#[test]
fn a_corrupt_journal_is_reported_with_the_way_to_get_the_rules_back() {
    for damage in [
        Some(&b"not a database, and long enough to have been one"[..]),
        Some(b""),
        None,
    ] {
        let repo = TestRepo::initialised();
        repo.add(["rule", "add", "Ask before you deploy"]);
        let journal = repo.project_data().join("journal.db");
        damage
            .map_or_else(|| fs::remove_file(&journal), |it| fs::write(&journal, it))
            .unwrap();
        let said = ["the journal was corrupt", "crumbs rule trust"];
        assert_says(&repo.crumbs(["doctor"]).stdout, &said, &[]);
        repo.save("Login", "go on");
        let idea = repo.add(["idea", "add", "Okapis"]);
        repo.json(["forget", &idea, "--yes"]);
        assert_says(&repo.agent("next").start(), &said, &["Rule: Ask"]);
        repo.crumbs(["rule", "trust"]).success();
        assert_says(&repo.brief(), &["Rule: Ask before"], &said);
    }
}

#[test]
fn a_conflict_copy_is_reported_and_is_no_second_goal() {
    let repo = TestRepo::initialised();
    let goal = repo.save("Harbour case", "Call");
    let file = repo.file_of(&goal);
    let copy = file.with_file_name(format!(
        "{} (conflicted copy 2026-03-01).md",
        &goal["crumb://".len()..]
    ));
    fs::copy(&file, &copy).unwrap();
    assert_eq!(
        repo.crumbs(["goal", "ls"])
            .stdout
            .matches("Harbour")
            .count(),
        1
    );
    assert_says(
        &repo.crumbs(["check"]).exits(1).stdout,
        &["conflicted copy 2026", "conflict copy of"],
        &[],
    );
    assert_says(&repo.brief(), &["conflict copy of"], &[]);
    repo.crumbs(["forget", &goal, "--yes"]).success();
    assert!(!copy.exists());
}

#[test]
fn the_history_of_a_growing_record_takes_linear_space_and_stays_whole() {
    let repo = TestRepo::new();
    let goal = repo.save("Long haul", "go on");
    let mut mcp = repo.mcp();
    let mut save = |steps: std::ops::Range<usize>| {
        for step in steps {
            let done = format!(
                "step {step}: {}",
                "moved one more call site of the ledger, ".repeat(10)
            );
            mcp.call("checkpoint", json!({"goal": goal, "done": [done]}))
                .unwrap();
        }
        files_below(repo.data())
            .iter()
            .map(|file| file.metadata().unwrap().len())
            .sum::<u64>()
    };
    let (start, early, late) = (save(0..1), save(1..20), save(20..200));
    assert!(
        late - start < 15 * (early - start),
        "{start} {early} {late}"
    );
    let export = repo.crumbs(["export"]).success().stdout;
    let saves = export
        .lines()
        .filter(|line| line.contains(r#""type":"version""#) && line.contains("## Done"));
    let items: Vec<_> = saves.map(|line| line.matches("- step ").count()).collect();
    assert_eq!(items, Vec::from_iter(1..=200));
}
