//! `sync` between two homes, through a bare repository.

use serde_json::{Value, json};

use crate::support::{TestRepo, assert_says};

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

/// Two clones with homes of their own and the same key, and their remote.
fn machines() -> (TestRepo, TestRepo, TestRepo) {
    let desk = TestRepo::new();
    desk.write("lines.txt", LINES);
    desk.write(".gitignore", ".env\n");
    desk.commit("More");
    desk.git(["clone", "-q", "--bare", ".", "../remote.git"]);
    let (remote, laptop) = (desk.at("../remote.git"), desk.teammate("laptop"));
    desk.git(["remote", "add", "origin", "../remote.git"]);
    laptop.git(["remote", "set-url", "origin", remote.root.to_str().unwrap()]);
    let key = desk.crumbs(["sync", "key"]).success().stdout;
    (
        desk,
        laptop.with_variables([("CRUMBS_SYNC_KEY", &key)]),
        remote,
    )
}

#[track_caller]
fn sync(machine: &TestRepo) -> Value {
    machine.json(["sync", "--yes"])
}

#[track_caller]
fn apply(machine: &TestRepo) -> Value {
    machine.json(["sync", "--yes", "--apply"])
}

fn in_turn<const N: usize>(step: fn(&TestRepo) -> Value, machines: [&TestRepo; N]) {
    for machine in machines {
        step(machine);
    }
}

fn refs(remote: &TestRepo) -> String {
    remote.git(["for-each-ref", "--format=%(objectname) %(refname)"])
}

fn sync_ref(remote: &TestRepo) -> String {
    let all = refs(remote);
    all.split_whitespace()
        .find(|it| it.starts_with("refs/crumb"))
        .unwrap()
        .to_owned()
}

fn work_unsaved(machine: &TestRepo) {
    let agent = machine.agent("first");
    agent.start();
    agent.hears("Raise the harbour tax");
    agent.write("cart.py", "TAX = 0.21\n");
    agent.write("new/harbour.bin", "\0\u{1}");
    agent.answers("I kept the floats on purpose.");
    agent.hit_limit();
    machine.write(".env", "ignored");
    std::fs::remove_file(machine.root.join("lines.txt")).unwrap();
}

#[test]
fn a_second_machine_needs_the_key_only_once() {
    let (desk, laptop, _remote) = machines();
    desk.save("Refunds", "wire up the webhook");
    in_turn(sync, [&desk, &laptop]);
    let next_day = laptop.with_variables([("CRUMBS_SYNC_KEY", "")]);
    sync(&next_day);
    let [first, second] = [desk, next_day].map(|it| it.crumbs(["sync", "key"]).stdout);
    assert_eq!(first, second);
}

#[test]
fn unsaved_work_goes_on_elsewhere_and_only_apply_touches_the_work_tree() {
    let (desk, laptop, remote) = machines();
    work_unsaved(&desk);
    desk.json(["rule", "add", "Never round", "--private"]);
    let (before, status) = (refs(&remote), desk.git(["status", "--porcelain"]));
    let preview = desk.json(["sync"]);
    assert_eq!((&preview["synced"], refs(&remote)), (&json!(false), before));
    assert_eq!(
        preview["sent"],
        json!({"records": 1, "sessions": 1, "files": 3})
    );
    assert_eq!(sync(&desk)["sent"], preview["sent"]);
    assert_eq!(desk.git(["status", "--porcelain"]), status);

    let objects = remote.git(["rev-list", "--objects", &sync_ref(&remote)]);
    assert_says(&objects, &[], &["harbour", "cart", "first", "round"]);
    remote
        .try_git([
            "grep",
            "-qiE",
            "harbour|Never round|TAX =",
            &sync_ref(&remote),
        ])
        .exits(1);

    sync(&laptop);
    assert_eq!(laptop.git(["status", "--porcelain"]), "");
    assert_says(
        &laptop.brief(),
        &[
            "Raise the harbour tax",
            "floats on purpose",
            "Rule: Never round",
            "sync --apply",
        ],
        &[],
    );
    apply(&laptop);
    assert_eq!(laptop.git(["status", "--porcelain"]), status);
    assert_eq!(laptop.read("new/harbour.bin"), "\0\u{1}");
    assert!(!laptop.root.join(".env").exists());
    assert_says(
        &laptop.agent("second").start(),
        &["Raise the harbour tax", "cart.py"],
        &["sync --apply"],
    );

    for _ in 0..2 {
        in_turn(apply, [&laptop, &desk]);
    }
    let settled = refs(&remote);
    for machine in [&laptop, &desk] {
        let again = apply(machine);
        assert_eq!(
            (&again["sent_bytes"], &again["applied"]),
            (&json!(0), &json!([]))
        );
    }
    assert_eq!(refs(&remote), settled);
}

#[test]
fn what_both_machines_did_is_merged() {
    let (desk, laptop, _) = machines();
    let goal = desk.add(["goal", "add", "Tax", "--task", "Raise it"]);
    in_turn(sync, [&desk, &laptop]);
    for (machine, task, old) in [
        (&desk, "From the desk", "one"),
        (&laptop, "From the laptop", "seven"),
    ] {
        machine.json(["task", "add", task, "--goal", &goal]);
        machine.edit("lines.txt", old, task);
    }
    in_turn(apply, [&desk, &laptop, &desk]);
    for machine in [&desk, &laptop] {
        for text in [
            machine.read("lines.txt"),
            machine.read(machine.file_of(&goal)),
        ] {
            assert_says(&text, &["From the desk", "From the laptop"], &["<<<"]);
        }
    }
    // Taking a change back travels too.
    desk.git(["checkout", "lines.txt"]);
    in_turn(apply, [&desk, &laptop]);
    assert_eq!(desk.read("lines.txt"), LINES);
}

#[test]
fn a_clash_stops_apply_names_the_file_and_changes_nothing() {
    let (desk, laptop, _) = machines();
    desk.write("cart.py", "TAX = 0.21\n");
    desk.write("other.txt", "new");
    laptop.write("cart.py", "TAX = 0.07\n");
    sync(&desk);
    let stopped = laptop.crumbs(["sync", "--yes", "--apply"]).exits(1);
    assert_says(&stopped.stderr, &["cart.py"], &["other.txt"]);
    assert_eq!(laptop.git(["status", "--porcelain"]), " M cart.py\n");
    assert_eq!(laptop.read("cart.py"), "TAX = 0.07\n");

    laptop.git(["stash", "-q"]);
    apply(&laptop);
    assert_eq!(laptop.read("cart.py"), "TAX = 0.21\n");
}

#[test]
fn changes_wait_for_their_branch_and_commit() {
    let (desk, laptop, _) = machines();
    desk.commit("Not pushed");
    desk.write("cart.py", "TAX = 0.21\n");
    sync(&desk);
    assert_says(
        &laptop.crumbs(["sync", "--yes", "--apply"]).exits(1).stderr,
        &["pull it here first"],
        &[],
    );
    desk.git(["push", "-q", "origin", "main"]);
    laptop.git(["pull", "-q"]);
    assert_eq!(apply(&laptop)["applied"], json!(["cart.py"]));
}

#[cfg(unix)]
#[test]
fn apply_follows_no_link_out_of_the_work_tree() {
    let (desk, laptop, _) = machines();
    desk.write("docs/new.txt", "text");
    let outside = laptop.at("../outside");
    std::os::unix::fs::symlink(&outside.root, laptop.root.join("docs")).unwrap();
    sync(&desk);
    assert_says(
        &laptop.crumbs(["sync", "--yes", "--apply"]).exits(1).stderr,
        &["docs/new.txt"],
        &[],
    );
    assert!(!outside.root.join("new.txt").exists());
}

#[test]
fn a_wrong_key_or_a_changed_object_takes_nothing_in() {
    let (desk, laptop, remote) = machines();
    work_unsaved(&desk);
    desk.save("Harbour", "go on");
    sync(&desk);
    for key in [
        "nonsense",
        &desk.with_home("other").crumbs(["sync", "key"]).stdout,
    ] {
        let stranger = laptop.with_variables([("CRUMBS_SYNC_KEY", key)]);
        assert_says(
            &stranger.crumbs(["sync", "--yes"]).exits(1).stderr,
            &["key"],
            &[],
        );
    }
    let name = sync_ref(&remote);
    let (good, files) = (
        remote.git(["rev-parse", &name]),
        remote.git(["ls-tree", "-r", &name]),
    );
    let entries: Vec<Vec<_>> = files
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    let mut refused = 0;
    for (at, entry) in entries.iter().enumerate() {
        // Another object under the same key passes every check but that of its name.
        let other = entries[(at + 1) % entries.len()][2];
        remote.git(["read-tree", good.trim()]);
        remote.git([
            "update-index",
            "--cacheinfo",
            &format!("100644,{other},{}", entry[3]),
        ]);
        let commit = remote.git(["commit-tree", "-m", "x", remote.git(["write-tree"]).trim()]);
        remote.git(["update-ref", &name, commit.trim()]);
        let fresh = laptop.with_home(&format!("home-{at}"));
        assert_says(
            &fresh.crumbs(["sync", "--yes", "--apply"]).exits(1).stderr,
            &["changed"],
            &[],
        );
        assert_eq!(
            (fresh.brief(), fresh.git(["status", "--porcelain"])),
            (String::new(), String::new())
        );
        refused += 1;
    }
    assert!(refused > 3);
}

#[test]
fn forgetting_travels_and_leaves_the_history_of_the_ref() {
    let (desk, laptop, remote) = machines();
    let agent = desk.agent("first").asked("Sue the harbour");
    agent.end();
    let idea = desk.add(["idea", "add", "Settle with the harbour"]);
    in_turn(sync, [&desk, &laptop]);
    assert!(!laptop.files_holding("harbour").is_empty());
    let before = remote.git(["rev-list", "--objects", &sync_ref(&remote)]);
    desk.json(["forget", &idea, "--yes"]);
    desk.json(["forget", "first", "--yes"]);
    in_turn(sync, [&desk, &laptop, &desk]);
    for machine in [&desk, &laptop] {
        assert_eq!(
            machine.files_holding("harbour"),
            [] as [std::path::PathBuf; 0]
        );
    }
    let after = remote.git(["rev-list", "--objects", &sync_ref(&remote)]);
    assert_eq!(before.lines().find(|line| after.contains(line)), None);
}

#[test]
fn a_forgotten_request_leaves_its_goal_on_each_machine() {
    let (desk, laptop, _remote) = machines();
    let agent = desk.agent("first").asked("Sue the harbour");
    agent.shell.add(["checkpoint", "--next", "call a lawyer"]);
    agent.end();
    in_turn(sync, [&desk, &laptop]);
    assert_says(&laptop.brief(), &["Resuming \"Sue the harbour\""], &[]);
    desk.json(["forget", "first", "--yes"]);
    in_turn(sync, [&desk, &laptop, &desk]);
    for machine in [&desk, &laptop] {
        assert_says(&machine.brief(), &["Resuming \"call a lawyer\""], &[]);
        assert!(machine.files_holding("harbour").is_empty());
    }
}

#[test]
fn what_was_just_applied_does_not_count_as_sent() {
    let (desk, laptop, _remote) = machines();
    work_unsaved(&desk);
    sync(&desk);
    laptop.write("own.txt", "only here");
    assert_eq!(apply(&laptop)["sent"]["files"], 1);
}

#[test]
fn sensitive_records_and_their_sessions_stay_at_home() {
    let (desk, laptop, _) = machines();
    desk.crumbs(["init"]).success();
    let agent = desk.agent("first").asked("Sue the harbour");
    let goal = agent.shell.save("Harbour", "call the harbour");
    agent.shell.json([
        "decision",
        "add",
        "Settle with the harbour",
        "--reason",
        "cheaper",
    ]);
    desk.edit(desk.file_of(&goal), "---\n", "---\nsensitive: true\n");
    desk.json(["idea", "add", "Vouchers", "--private"]);
    sync(&desk);
    apply(&laptop);
    assert!(!laptop.files_holding("Vouchers").is_empty());
    assert_eq!(
        laptop.files_holding("arbour"),
        [] as [std::path::PathBuf; 0]
    );
}

#[cfg(unix)]
#[test]
fn a_sync_whose_push_failed_goes_on() {
    use std::os::unix::fs::PermissionsExt;
    let (desk, laptop, remote) = machines();
    work_unsaved(&desk);
    remote.write("hooks/pre-receive", "#!/bin/sh\necho no room >&2; exit 1\n");
    let hook = remote.root.join("hooks/pre-receive");
    std::fs::set_permissions(&hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    desk.crumbs(["sync", "--yes"]).exits(1);
    std::fs::remove_file(hook).unwrap();
    assert_eq!(sync(&desk)["sent"]["sessions"], 1);
    assert_eq!(apply(&laptop)["received"]["files"], 3);
}

#[test]
fn a_new_mark_travels_and_costs_the_other_machine_no_work() {
    let (desk, laptop, _) = machines();
    let goal = desk.save("Harbour", "call");
    in_turn(sync, [&desk, &laptop]);
    laptop.json(["checkpoint", "--goal", &goal, "--done", "the letter"]);
    sync(&laptop);
    desk.edit(desk.file_of(&goal), "---\n", "---\nsensitive: true\n");
    assert_eq!(sync(&desk)["erased"], true);
    for _ in 0..2 {
        assert_eq!(sync(&laptop)["sent"]["records"], 0);
    }
    assert_says(&laptop.brief(), &["the letter"], &[]);
    laptop.crumbs(["handoff", "--print"]).exits(1);
}

#[test]
fn changes_stay_on_their_branch_and_discarded_ones_do_not_come_back() {
    let (desk, laptop, _) = machines();
    desk.git(["switch", "-qc", "feature"]);
    desk.write("cart.py", "print('debug')\n");
    desk.write("scratch.txt", "notes");
    sync(&desk);
    assert_says(
        &laptop.crumbs(["sync", "--yes", "--apply"]).exits(1).stderr,
        &["made on feature"],
        &[],
    );
    laptop.git(["switch", "-qc", "feature"]);
    apply(&laptop);
    desk.git(["stash", "-qu"]);
    assert_eq!(apply(&desk)["waiting"], json!([]));
    assert_eq!(desk.git(["status", "--porcelain"]), "");
    // The laptop may now have the only copy.
    apply(&laptop);
    assert_eq!(laptop.read("scratch.txt"), "notes");
}
