//! What must stay on this machine, or out of it altogether.

use std::fs;

use serde_json::json;

use crate::support::{TestRepo, assert_says};

#[test]
fn a_finished_task_keeps_only_the_name_of_its_test() {
    for (command, name) in [
        ("CUSTOMER=harbour npm test -- --grep harbour", "npm test"),
        (
            "cd harbour && python -m pytest tests/harbour.py -k harbour",
            "pytest",
        ),
        ("npm run test:harbour", "npm test"),
        (
            "docker compose run harbour cargo test -p harbour",
            "cargo test",
        ),
    ] {
        let repo = TestRepo::initialised();
        let agent = repo.agent("s").asked("Fix the harbour login");
        let goal = agent
            .shell
            .add(["goal", "add", "Login", "--task", "Cookie"]);
        agent.shell.crumbs(["task", "start", "Cookie"]).success();
        agent.run(command, |_| (0, "12 passed".into()));
        agent.shell.crumbs(["task", "done", "Cookie"]).success();
        assert_says(
            &repo.read(repo.file_of(&goal)),
            &[&format!("passed, `{name}`")],
            &["harbour"],
        );
    }
}

#[test]
fn a_mark_on_any_part_of_a_goal_covers_all_that_names_the_goal() {
    for mark in ["sensitive: true", "private: yes", "sensitivity: sensitive"] {
        let repo = TestRepo::initialised();
        let saved = repo.json(["checkpoint", "--intent", "Harbour case", "--next", "Call"]);
        let decision = repo.add(["decision", "add", "Settle out of court"]);
        repo.add(["idea", "add", "Dark mode"]);
        repo.edit(
            saved["file"].as_str().unwrap(),
            "format: 1",
            &format!("format: 1\n{mark}"),
        );
        repo.git(["add", "-A"]);
        let staged = repo.crumbs(["check", "--staged"]).exits(1).stdout;
        assert_says(
            &staged,
            &["goals/harbour", "checkpoints/harbour", "decisions/settle"],
            &["ideas/"],
        );

        repo.crumbs(["unshare", &decision]).success();
        assert_says(
            &repo.crumbs(["share", &decision]).exits(1).stderr,
            &[mark],
            &[],
        );
        let later = repo.json(["decision", "add", "Pay in March"]);
        assert_eq!(later["shelf"], "private");
    }
}

#[test]
fn where_the_guard_cannot_tell_it_refuses_if_there_is_something_to_guard() {
    let repo = TestRepo::initialised();
    let goal = repo.save("Harbour case", "Call");
    let agent = repo.agent("s").asked("Commit it");
    let answer = |command: &str| {
        let payload = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        repo.hook("claude", &agent.payload("PreToolUse", payload))
            .stdout
    };
    let nested = format!("{}git commit -am x{}", "( ".repeat(30), " )".repeat(30));
    repo.write(".git/config", "[broken");
    for command in ["git commit -m x", "git ci", &nested] {
        assert_eq!(answer(command), "");
    }
    repo.edit(
        repo.root
            .join(format!(".crumbs/goals/{}.md", &goal["crumb://".len()..])),
        "format: 1",
        "format: 1\nprivate: true",
    );
    for command in ["git commit -m x", "git ci"] {
        assert_says(
            &answer(command),
            &["deny", "bad config", "goals/harbour", "try again"],
            &[],
        );
    }
    assert_says(&answer(&nested), &["deny", "too deeply nested"], &[]);
    assert_eq!(answer("git status"), "");
}

#[test]
fn a_forgotten_session_comes_back_by_no_import() {
    let repo = TestRepo::new();
    let agent = repo.agent("s").asked("Draft the letter about the lawsuit");
    agent.write("letter.md", "");
    agent.answers("Drafted.");
    agent.end();
    let export = repo.top().join("export.jsonl");
    fs::write(&export, repo.crumbs(["export"]).success().stdout).unwrap();
    repo.crumbs(["forget", "s", "--yes"]).success();
    for source in [export, agent.transcript()] {
        repo.crumbs(["import", source.to_str().unwrap(), "--yes"])
            .success();
        assert!(
            repo.files_holding("lawsuit")
                .iter()
                .all(|it| !it.starts_with(repo.data()))
        );
    }
}

#[test]
fn what_earlier_rules_missed_is_masked_after_an_upgrade_and_reported_in_records() {
    const STAND_IN: &str = "the staging password is written down somewhere";
    const SECRET: &str = "the staging password is x9Kq2$vLp8&Zr4TnWm7Yb1";
    let repo = TestRepo::new();
    repo.agent("s").asked(STAND_IN).answers("Noted.");
    let idea = repo.add(["idea", "add", STAND_IN]);
    for file in repo
        .files_holding(STAND_IN)
        .iter()
        .filter(|it| it.starts_with(repo.data()))
    {
        let mut bytes = fs::read(file).unwrap();
        while let Some(at) = bytes
            .windows(STAND_IN.len())
            .position(|it| it == STAND_IN.as_bytes())
        {
            bytes[at..at + SECRET.len()].copy_from_slice(SECRET.as_bytes());
        }
        fs::write(file, bytes).unwrap();
    }
    repo.index_files()
        .iter()
        .for_each(|file| fs::remove_file(file).unwrap());
    assert!(repo.files_holding("x9Kq2").len() >= 4);
    for folder in [repo.data(), repo.project_data()] {
        fs::write(folder.join("masked-with"), "1").unwrap();
    }
    // Whichever project the first command is about.
    repo.at("../elsewhere").crumbs(["projects"]).success();
    assert_eq!(repo.files_holding("x9Kq2"), [repo.file_of(&idea)]);
    assert_says(
        &repo.crumbs(["check"]).exits(1).stdout,
        &["holds a secret"],
        &["x9Kq2"],
    );
    assert_says(
        &repo.crumbs(["show", "s", "--turns"]).stdout,
        &["password is [masked]"],
        &[],
    );
}

#[test]
fn what_was_said_while_off_or_forgotten_in_another_clone_is_not_imported() {
    let repo = TestRepo::new();
    let talk = |place: &TestRepo, id: &str, text: &str| {
        let agent = place.agent(id);
        agent.start();
        agent.hears(text);
        agent.answers("Done.");
        agent.transcript()
    };
    let mut transcripts = vec![talk(&repo, "mixed", "Fix the tax")];
    repo.crumbs(["off"]).success();
    transcripts.extend(["mixed", "off"].map(|id| talk(&repo, id, "Sue the harbour")));
    repo.crumbs(["on"]).success();
    transcripts.push(talk(
        &repo.with_variables([("CRUMBS_OFF", "1")]),
        "quiet",
        "Sue the harbour",
    ));
    let forgotten = talk(&repo, "forgotten", "Sue the harbour");
    repo.crumbs(["forget", "forgotten", "--yes"]).success();
    fs::remove_dir_all(repo.project_data().join("trails")).unwrap();
    for transcript in &transcripts {
        repo.crumbs(["import", transcript.to_str().unwrap(), "--yes"])
            .success();
    }
    let clone = repo.teammate("clone").with_home("home");
    clone
        .crumbs(["import", forgotten.to_str().unwrap(), "--yes"])
        .success();
    assert_says(
        &repo.crumbs(["show", "mixed", "--turns"]).stdout,
        &["Fix the tax"],
        &[],
    );
    assert_eq!(repo.files_holding("harbour"), [] as [std::path::PathBuf; 0]);
}

#[test]
fn an_ignored_file_is_named_in_no_record() {
    let repo = TestRepo::initialised();
    repo.write(".gitignore", "private/\n");
    let agent = repo.agent("s").asked("Go on");
    agent
        .shell
        .add(["goal", "add", "Letters", "--task", "Draft one"]);
    agent.shell.json(["goal", "claim", "Letters"]);
    agent.write("private/harbour.md", "text");
    agent.write("letter.md", "text");
    agent.shell.json(["task", "done", "1"]);
    agent.shell.json(["checkpoint", "--next", "send it"]);
    let shared = |needle| {
        repo.files_holding(needle)
            .iter()
            .filter(|it| it.starts_with(&repo.root))
            .count()
    };
    assert_eq!((shared("letter.md"), shared("harbour")), (2, 0));
}
