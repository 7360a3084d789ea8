use std::collections::HashSet;
use std::process::Stdio;
use std::time::Duration;

use crate::support::{CRUMBS, TestRepo, assert_says};

fn done_items(repo: &TestRepo) -> HashSet<String> {
    serde_json::from_value(repo.json(["resume"])["checkpoint"]["done"].take()).unwrap()
}

fn assert_no_temporary_file_shows(repo: &TestRepo) {
    let status = repo.git(["status", "--porcelain", "-uall"]);
    assert!(status.lines().all(|line| line.ends_with(".md")), "{status}");
}

#[test]
fn sixteen_writers_making_160_saves_lose_none_and_none_is_refused() {
    let repo = TestRepo::initialised();
    let goal = repo.save("Login", "go");
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let (repo, goal) = (repo.session(&format!("writer-{writer}")), &goal);
            scope.spawn(move || {
                for save in 0..10 {
                    repo.crumbs([
                        "checkpoint",
                        "--goal",
                        goal,
                        "--done",
                        &format!("{writer}.{save}"),
                    ])
                    .success();
                }
            });
        }
    });
    assert_eq!(done_items(&repo).len(), 160);
    let log = repo.json(["log", "--limit", "1000"]);
    assert_eq!(log["entries"].as_array().unwrap().len(), 161);
    assert_no_temporary_file_shows(&repo);
}

#[test]
fn the_first_saves_of_a_project_agree_on_its_id_and_its_goal() {
    let repo = TestRepo::new();
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let repo = &repo;
            scope.spawn(move || {
                repo.crumbs([
                    "checkpoint",
                    "--intent",
                    "Login",
                    "--done",
                    &writer.to_string(),
                ])
                .success()
            });
        }
    });
    assert!(repo.project_data().is_dir());
    assert_eq!(done_items(&repo).len(), 16);
}

#[test]
fn killed_writers_lose_nothing_acknowledged_and_leave_no_lock() {
    let repo = TestRepo::initialised();
    repo.save("Login", "go");
    let start = std::time::Instant::now();
    repo.crumbs(["checkpoint", "--done", "first"]).success();
    let one_save = start.elapsed().max(Duration::from_millis(1));
    let mut acknowledged = HashSet::from(["first".to_owned()]);
    // Kills spread over the life of a save, so that some land inside its write.
    for n in 0..60 {
        let item = format!("item {n}");
        let mut save = repo.command(CRUMBS);
        save.args(["checkpoint", "--done", &item, "--rejected", &item, "failed"])
            .stdout(Stdio::null());
        let mut child = save.stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(one_save * n / 30);
        child.kill().unwrap();
        acknowledged.extend(child.wait().unwrap().success().then_some(item));
        assert_no_temporary_file_shows(&repo);
    }
    repo.crumbs(["checkpoint", "--done", "last"]).success();
    acknowledged.insert("last".into());
    assert!(done_items(&repo).is_superset(&acknowledged));
    assert_says(&repo.crumbs(["check"]).stdout, &[], &["damaged"]);
}

/// A limit on the size of files fails a write just as a full disk does, and needs no privileges.
#[cfg(unix)]
#[test]
fn a_write_that_does_not_fit_changes_nothing_and_says_so() {
    let repo = TestRepo::initialised();
    repo.save("Login", "go");
    repo.commit("Saved");
    let mut limited = repo.command("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 150; exec \"$@\"",
        "sh",
        CRUMBS,
        "checkpoint",
    ]);
    let [a, b] = ["a ", "b "].map(|word| word.repeat(50_000));
    let refused = repo
        .run(
            limited.args(["--rejected", "small", "fits", "--done", &a, "--done", &b]),
            b"",
        )
        .exits(1);
    assert_says(
        &refused.stderr,
        &["error: cannot write", "checkpoints", "too large"],
        &[],
    );
    assert_eq!(repo.git(["status", "--porcelain", "--ignored"]), "");
    repo.crumbs(["checkpoint", "--done", "later"]).success();
}

#[test]
fn a_ruined_index_or_journal_costs_no_record() {
    let repo = TestRepo::new();
    repo.save("Login", "go");
    let brief = repo.brief();
    for (n, file) in ["index.db", "journal.db"].iter().enumerate() {
        let path = repo.project_data().join(file);
        let mut half_ruined = std::fs::read(&path).unwrap();
        half_ruined[4096..].fill(0x55);
        for (m, content) in [half_ruined, b"not a database".repeat(500), Vec::new()]
            .iter()
            .enumerate()
        {
            repo.write(&path, content);
            assert!(repo.brief().starts_with(&brief));
            repo.crumbs(["checkpoint", "--done", &format!("{n}.{m}")])
                .success();
            assert_says(
                &repo.crumbs(["log"]).success().stdout,
                &[&format!("done: {n}.{m}")],
                &[],
            );
        }
    }
    assert_eq!(done_items(&repo).len(), 6);
}

#[test]
fn a_newer_format_is_read_as_far_as_possible_and_never_overwritten() {
    let repo = TestRepo::initialised();
    repo.save("Login", "go");
    let file = repo.file_of("login-main");
    repo.edit(&file, "format: 1", "format: 2");
    let before = repo.read(&file);
    assert_says(
        &repo.crumbs(["checkpoint", "--next", "x"]).exits(1).stderr,
        &["newer release"],
        &[],
    );
    assert_eq!(repo.read(&file), before);
    assert_says(
        &repo.brief(),
        &["Next", "go", "format 2 needs a newer release"],
        &[],
    );

    repo.edit(".crumbs/config.toml", "format = 1", "format = 2");
    assert_says(
        &repo.crumbs(["idea", "add", "x"]).exits(1).stderr,
        &["config.toml was written by a newer release"],
        &[],
    );

    let journal = repo.project_data().join("journal.db");
    let mut bytes = std::fs::read(&journal).unwrap();
    bytes[63] = 99; // the last byte of SQLite's user version
    repo.write(&journal, &bytes);
    assert_says(
        &repo
            .crumbs(["idea", "add", "x", "--private"])
            .exits(1)
            .stderr,
        &["journal.db was written by a newer"],
        &[],
    );
    assert_says(&repo.brief(), &["Login"], &[]);
    assert_eq!(std::fs::read(&journal).unwrap(), bytes);
}

#[test]
fn export_and_log_work_when_they_are_the_first_to_meet_damage_in_the_journal() {
    let repo = TestRepo::new();
    for command in ["export", "log"] {
        // Long enough for the journal's last pages to hold nothing else.
        repo.add(["idea", "add", &format!("{command} ").repeat(15_000)]);
        let path = repo.project_data().join("journal.db");
        let mut bytes = std::fs::read(&path).unwrap();
        let length = bytes.len();
        bytes[length - 40_960..].fill(0x55);
        repo.write(&path, bytes);
        repo.crumbs([command]).success();
    }
    assert!(!repo.files_holding("journal.db.damaged").is_empty());
}
