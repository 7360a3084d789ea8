use std::process::Stdio;

use insta::assert_snapshot;

use crate::support::{CRUMBS, TestRepo, assert_says};

#[test]
fn each_kind_of_checkout_finds_its_own_project() {
    let repo = TestRepo::new();
    let [one, two, unborn] = ["../one/api", "../two/api", "../unborn"].map(|path| repo.at(path));
    for place in [&one, &two, &unborn] {
        place.git(["init", "-qb", "main"]);
    }
    one.commit("Start");
    two.commit("Start");
    two.git(["checkout", "-q", "--detach"]);
    repo.git([
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        "../one/api",
        "vendor",
    ]);
    repo.git(["clone", "-q", "--bare", ".", "../bare.git"]);
    repo.at("../bare.git")
        .git(["worktree", "add", "-q", "../from-bare", "main"]);
    let places = [
        repo.clone(),
        one,
        two,
        unborn,
        repo.at("vendor"),
        repo.at("../from-bare"),
    ];
    for (n, place) in places.iter().enumerate() {
        place.at("deep/er").save(&format!("Work {n}"), "go on");
    }
    for (n, place) in places.iter().enumerate() {
        assert_says(
            &place.brief(),
            &[&format!("Resuming \"Work {n}\"")],
            &["Other open work", "Warning"],
        );
    }
}

#[test]
fn a_project_survives_git_init_and_a_move() {
    let folder = TestRepo::plain();
    folder.save("Essay", "write the end");
    folder.git(["init", "-qb", "main"]);
    assert_says(&folder.brief(), &["Next: write the end"], &[]);
    let moved = folder.top().join("moved");
    std::fs::rename(&folder.root, &moved).unwrap();
    std::fs::create_dir(&folder.root).unwrap();
    let from_elsewhere = folder
        .crumbs(["-C", moved.to_str().unwrap(), "resume"])
        .success();
    assert_says(&from_elsewhere.stdout, &["Next: write the end"], &[]);
    assert_eq!(folder.brief(), "");
}

#[test]
fn work_in_the_home_folder_does_not_claim_the_folders_below_it() {
    let home = TestRepo::plain().at("../home");
    home.save("Dotfiles", "go on");
    assert_eq!(home.at("essay").brief(), "");
}

#[test]
fn off_silences_a_project_outside_the_repository_until_on() {
    let repo = TestRepo::initialised();
    repo.save("Login", "go on");
    repo.commit("Saved");
    assert_snapshot!(repo.crumbs(["off"]), @r#"
    Crumbtrail is now off for "shop"
    --- stderr
    Nothing is recorded or told to agents here. What is stored stays; `crumbs forget --all` removes it.
    "#);
    let agent = repo.agent("agent");
    assert_eq!(agent.start() + &agent.prompt("a confidential request"), "");
    assert!(repo.files_holding("confidential").is_empty());
    assert_says(
        &repo
            .mcp()
            .call("resume", serde_json::json!({}))
            .unwrap_err(),
        &["switched off"],
        &[],
    );
    assert_says(
        &repo.crumbs(["checkpoint", "--next", "x"]).exits(1).stderr,
        &["`crumbs on`"],
        &[],
    );
    assert_eq!(repo.git(["status", "--short"]), "");
    repo.crumbs(["on"]).success();
    assert_says(&agent.start(), &["Next: go on"], &[]);
}

#[test]
fn output_is_plain_in_a_pipe_and_a_closed_pipe_is_quiet() {
    let repo = TestRepo::new();
    repo.save("Login", &"word ".repeat(20_000));
    assert_says(&repo.brief(), &["Resuming"], &["\x1b"]);
    for command in [&["export"][..], &["show", "login"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = repo
            .command(CRUMBS)
            .args(command)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(0), &b""[..]),
            "{command:?}"
        );
    }
}
