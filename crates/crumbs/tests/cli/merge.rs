use serde_json::Value;

use crate::support::{TestRepo, assert_says};

/// A goal with a checkpoint, committed on `main`, and the branches `a` and `b`.
fn planned() -> TestRepo {
    let repo = TestRepo::initialised();
    repo.add([
        "goal", "add", "Login", "--task", "one", "--task", "two", "--task", "three", "--task",
        "four",
    ]);
    repo.add(["checkpoint", "--next", "begin"]);
    repo.commit("Plan");
    repo.git(["branch", "a"]);
    repo.git(["branch", "b"]);
    repo
}

fn on(repo: &TestRepo, branch: &str, commands: &[&[&str]]) {
    repo.git(["checkout", "-q", branch]);
    for command in commands {
        repo.crumbs(*command).success();
    }
    repo.commit(branch);
}

#[test]
fn plain_git_merges_ticks_on_neighbouring_tasks() {
    let repo = planned();
    repo.git(["config", "--remove-section", "merge.crumbs"]);
    on(&repo, "a", &[&["task", "done", "2"]]);
    on(&repo, "b", &[&["task", "done", "3"]]);
    repo.git(["merge", "-q", "a"]);
    assert_says(&repo.brief(), &["2 of 4 tasks done"], &[]);
}

#[test]
fn tasks_and_cards_from_two_offline_clones_merge_rebase_and_squash() {
    for way in [
        &["merge", "-q"][..],
        &["rebase", "-q"],
        &["merge", "-q", "--squash"],
    ] {
        let repo = planned();
        let mate = repo.teammate("mate");
        for (clone, task) in [(&repo, "mine"), (&mate, "theirs")] {
            on(
                clone,
                "main",
                &[
                    &["task", "add", task],
                    &["idea", "add", "The same idea"],
                    &["goal", "add", "The same goal"],
                    &[
                        "checkpoint",
                        "--done",
                        task,
                        "--next",
                        task,
                        "--rejected",
                        "polling",
                        task,
                    ],
                ],
            );
        }
        repo.git(["fetch", "-q", "../mate", "main"]);
        repo.git(way.iter().copied().chain(["FETCH_HEAD"]));
        repo.crumbs(["check"]).success();
        assert_says(
            &repo.brief(),
            &[
                "0 of 6 tasks",
                "polling (mine)",
                "polling (theirs)",
                r#""mine"; "theirs""#,
                "theirs (From an earlier save:) mine",
            ],
            &[],
        );
        assert_eq!(
            repo.json(["idea", "ls"])["cards"].as_array().unwrap().len(),
            2
        );
        assert_eq!(
            repo.json(["goal", "ls"])["goals"].as_array().unwrap().len(),
            3
        );
    }
}

#[test]
fn without_the_program_git_leaves_markers_which_tidy_resolves() {
    let repo = planned();
    let driver = repo.git(["config", "merge.crumbs.driver"]);
    let (_, arguments) = driver.trim().split_once(" merge-driver ").unwrap();
    repo.git([
        "config",
        "merge.crumbs.driver",
        &format!("'/gone/crumbs' merge-driver {arguments}"),
    ]);
    on(&repo, "a", &[&["task", "add", "from a"]]);
    on(&repo, "b", &[&["task", "add", "from b"]]);
    repo.try_git(["merge", "a"]).exits(1);
    assert_says(
        &repo.crumbs(["resume", "--goal", "login"]).stdout,
        &["0 of 6 tasks", "unresolved merge conflict"],
        &[],
    );
    assert_says(
        &repo.crumbs(["task", "add", "x"]).exits(1).stderr,
        &["unresolved merge conflict", "tidy"],
        &[],
    );
    repo.crumbs(["tidy", "--write"]).success();
    assert_says(
        &repo.read(repo.file_of("login")),
        &["from a", "from b"],
        &["<<<", "===", ">>>"],
    );
}

/// A small seeded generator, so that a failure can be repeated.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: u64) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % sides
    }
}

/// Makes one random edit, through the tool or by hand, that leaves `word` in a record.
fn random_edit(repo: &TestRepo, dice: &mut Dice, word: &str) {
    let task = (1 + dice.roll(4)).to_string();
    let command: &[&str] = match dice.roll(13) {
        0 => &["task", "add", word],
        1 => &["task", "edit", &task, "--title", word],
        2 => &["task", "edit", &task, "--summary", word],
        3 => &["task", "done", &task, "--file", word],
        4 => &["task", "drop", &task, "--reason", word],
        5 => &["goal", "edit", "--milestone", word, "--gate", "tests=done"],
        6 => &[
            "goal",
            "edit",
            "--outcome",
            word,
            "--title",
            &format!("Login {word}"),
        ],
        7 => &["detour", "start", word, "--reason", word],
        8 => &["detour", "end", "recalibrate", "--task", word],
        9 => &["checkpoint", "--done", word, "--next", word],
        10 => &[
            "checkpoint",
            "--blocker",
            word,
            "--rejected",
            word,
            "failed",
        ],
        by_hand => {
            let file = repo.file_of(repo.json(["resume"])["ref"].as_str().unwrap());
            let new = if by_hand == 11 {
                format!("## Tasks\n\n* [ ] {word}")
            } else {
                format!("A remark, {word}.\n\n## Tasks")
            };
            return repo.edit(file, "## Tasks", &new);
        }
    };
    // The plan's rules refuse some, such as a second detour.
    assert!(matches!(repo.crumbs(command).code, Some(0 | 1)));
}

fn tasks(repo: &TestRepo) -> Vec<Value> {
    repo.json(["resume"])["goal"]["tasks"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn random_edits_on_two_sides_merge_without_loss_and_alike_from_either_side() {
    let seeds = std::env::var("CRUMBS_MERGE_SEEDS").map_or(12, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (repo, mut dice) = (planned(), Dice(seed));
        let (mut words, mut tasks_before) = (Vec::new(), Vec::new());
        // Both sides work on `main`, as two clones would, so that they share a checkpoint too.
        for side in ["a", "b"] {
            repo.git(["reset", "-q", "--hard", side]);
            let written = (0..8).map(|n| format!("word-{side}{n}"));
            let written: Vec<_> = written
                .inspect(|word| random_edit(&repo, &mut dice, word))
                .collect();
            repo.commit(side);
            repo.git(["branch", "-qf", side]);
            let records = repo.git(["grep", "-h", "word-"]);
            words.extend(written.into_iter().filter(|word| records.contains(word)));
            tasks_before.extend(tasks(&repo));
        }
        let trees = [("a", "b"), ("b", "a")].map(|(ours, theirs)| {
            repo.git(["reset", "-q", "--hard", ours]);
            repo.git(["merge", "-q", theirs]);
            repo.git(["rev-parse", "HEAD^{tree}"])
        });
        assert_eq!(trees[0], trees[1], "seed {seed}");
        repo.crumbs(["check"]).success();
        let (records, merged) = (repo.git(["grep", "-h", "", "--", ".crumbs"]), tasks(&repo));
        assert!(
            words.len() >= 4,
            "seed {seed} wrote too little to prove anything"
        );
        for word in words {
            assert!(
                records.contains(&word),
                "seed {seed} lost {word}:\n{records}"
            );
        }
        for before in tasks_before {
            let after: Vec<_> = merged
                .iter()
                .filter(|task| task["id"] == before["id"])
                .collect();
            assert_eq!(after.len(), 1, "seed {seed}: {before}\n{records}");
            assert!(
                before["status"] != "done" || after[0]["status"] == "done",
                "seed {seed}: {before}"
            );
        }
    }
}

#[test]
fn setup_registers_the_driver_in_a_fresh_clone() {
    let mate = TestRepo::initialised().teammate("mate");
    mate.crumbs(["setup", "--agent", "claude", "--no-model", "--dry-run"])
        .success();
    mate.try_git(["config", "merge.crumbs.driver"]).exits(1);
    mate.crumbs(["setup", "--agent", "claude", "--no-model", "--yes"])
        .success();
    assert_says(
        &mate.git(["config", "merge.crumbs.driver"]),
        &["merge-driver %O %A %B"],
        &[],
    );
}

#[test]
fn a_merge_does_not_hide_open_work_behind_a_finished_goal() {
    let finish: &[&[&str]] = &[
        &["task", "done", "1"],
        &["task", "done", "2"],
        &["task", "done", "3"],
        &["task", "done", "4"],
        &["goal", "done"],
    ];
    let repo = planned();
    on(&repo, "a", &[&["task", "add", "five"]]);
    on(&repo, "main", finish);
    repo.git(["merge", "-q", "a"]);
    assert_says(&repo.brief(), &["Next: five"], &[]);

    let repo = planned();
    on(&repo, "main", finish);
    repo.git(["branch", "-f", "a"]);
    on(
        &repo,
        "a",
        &[
            &["goal", "claim", "login"],
            &["checkpoint", "--next", "reopened"],
        ],
    );
    on(&repo, "main", &[&["tidy", "--write"]]);
    repo.git(["merge", "-q", "a"]);
    assert_says(&repo.brief(), &["Next: reopened"], &[]);
    repo.add(["checkpoint", "--done", "more"]);
    let archived = crate::support::files_below(repo.root.join(".crumbs/archive"));
    assert!(
        archived.iter().all(|file| file.ends_with(".gitkeep")),
        "{archived:?}"
    );
}
