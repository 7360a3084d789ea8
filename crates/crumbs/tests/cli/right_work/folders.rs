use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use super::{exporting, saves_to};
use crate::support::{TestRepo, assert_says, stable};

/// Another repository of the same user's.
fn repository(beside: &TestRepo, path: &str) -> TestRepo {
    let repo = beside.at(path);
    repo.git(["init", "-qb", "main"]);
    repo.write("money.py", "CENTS = 100\n");
    repo.commit(&format!("Start {path}"));
    repo
}

#[test]
fn a_session_keeps_its_goal_wherever_its_shell_goes() {
    for place in ["../scratch", "../other", "vendor/nested"] {
        let repo = TestRepo::new();
        let away = if place == "../scratch" {
            repo.at(place)
        } else {
            repository(&repo, place)
        };
        repo.agent("agent")
            .asked("Fix the rounding")
            .shell
            .save("Rounding", "patch it");
        let agent = away.agent("agent");
        agent.run("pytest", |_| (1, "E  assert 107 == 119".into()));
        assert_says(&agent.compact(), &["Next: patch it"], &[]);
        assert_eq!(saves_to(&agent.shell, "test it"), "Rounding");
        agent.hit_limit();
        assert_says(
            &repo.brief(),
            &["test it", "107 == 119", "usage limit"],
            &[],
        );
        assert_eq!(away.brief(), "");
    }
}

#[test]
fn a_session_that_began_in_a_project_that_is_off_is_not_recorded_elsewhere() {
    let repo = TestRepo::new();
    let other = repository(&repo, "../other");
    repo.crumbs(["off"]).success();
    repo.agent("agent").start();
    other.agent("agent").prompt("a private matter");
    assert!(repo.files_holding("private matter").is_empty());
}

#[test]
fn uncommitted_work_in_a_submodule_is_called_so() {
    let repo = TestRepo::new();
    repository(&repo, "../lib");
    repo.git([
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "../lib",
        "vendor/lib",
    ]);
    repo.commit("Add the library");
    let agent = repo.agent("agent").asked("Fix the rounding");
    agent.write("vendor/lib/money.py", "CENTS = 1000\n");
    agent.stop("Patched.");
    assert_says(
        &repo.brief(),
        &["edited, uncommitted: vendor/lib/money.py\n"],
        &["also"],
    );
}

#[test]
fn a_file_in_another_repository_gets_its_notes_and_that_repository_hears_of_the_work() {
    for start in ["../code", "."] {
        let first = TestRepo::new();
        let api = repository(&first, "../code/api");
        api.add(["note", "add", "money.py", "Integer cents only"]);
        let home = first.at(start);
        let agent = home.agent("agent").asked("Add a refund endpoint");
        let file = api.root.join("money.py");
        assert_says(
            &agent.write(file.to_str().unwrap(), "CENTS = 1\n"),
            &["Integer cents"],
            &[],
        );
        agent.stop("Half done.");
        assert_says(
            &home.brief(),
            &["Unsaved", "refund endpoint", "money.py"],
            &[],
        );
        let way = format!("`crumbs -C \"{}\" resume`", home.root.display());
        assert_says(
            &api.brief(),
            &["refund endpoint", "uncommitted money.py", &way],
            &[],
        );
        api.commit("Add refunds");
        assert_eq!(api.brief(), "");
    }
}

#[test]
fn an_edit_through_another_mcp_server_is_work_and_a_read_is_not() {
    let repo = TestRepo::new();
    repo.add(["note", "add", "cart.py", "Tax rounds up on purpose"]);
    repo.write("rates.py", "changed by the user");
    let agent = repo.agent("agent").asked("Change the tax rate");
    agent.tool("mcp__files__read", json!({"path": "rates.py"}), || {
        ("PostToolUse", json!({}))
    });
    let told = agent.tool(
        "mcp__ide__apply",
        json!({"relative_path": "cart.py"}),
        || {
            repo.write("cart.py", "TAX = 0.215\n");
            ("PostToolUse", json!({}))
        },
    );
    assert_says(&told, &["rounds up"], &[]);
    agent.stop("Half done.");
    assert_says(
        &repo.brief(),
        &["edited, uncommitted: cart.py ("],
        &["rates.py"],
    );
}

#[test]
fn a_sparse_checkout_is_told_what_it_lacks_and_a_save_finds_its_goal() {
    let repo = TestRepo::initialised();
    repo.write("app/main.py", "x");
    repo.save("Tax", "raise it");
    repo.commit("Save");
    repo.git(["sparse-checkout", "set", "app"]);
    assert_snapshot!(repo.brief(), @"Warning: This sparse checkout leaves out the project's rules, notes and goals. Run `git sparse-checkout add .crumbs`, then `crumbs resume`");
    assert_eq!(saves_to(&repo, "test it"), "Tax");
    assert_says(&repo.brief(), &["Next: test it"], &["sparse"]);
}

#[test]
fn jujutsu_workspaces_share_one_project() {
    for (repo, store) in [
        (TestRepo::new(), "../../../.git"),
        (TestRepo::plain(), "git"),
    ] {
        repo.write(".jj/repo/store/git_target", store);
        let second = repo.at("../second");
        second.write(".jj/repo", "../../shop/.jj/repo");
        repo.add(["rule", "add", "ask before adding a dependency"]);
        repo.save("Gift cards", "show the balance");
        assert_says(
            &second.at("src").brief(),
            &["adding a dependency", "Gift cards"],
            &[],
        );
        assert_eq!(second.json(["projects"])["projects"][0]["name"], "shop");
    }
}

/// Deletes the repository's folder, and clones `source` to the same place.
fn replace_with_clone(repo: &TestRepo, source: &str) {
    let above = repo.at("..");
    above.git(["clone", "-q", source, "new"]);
    fs::remove_dir_all(&repo.root).unwrap();
    fs::rename(above.root.join("new"), &repo.root).unwrap();
}

#[test]
fn a_repository_that_is_cloned_again_keeps_its_records_and_its_opt_out() {
    let repo = TestRepo::new();
    repo.save("Login", "fix the cookie");
    replace_with_clone(&repo, "shop");
    assert_says(&repo.brief(), &["Next: fix the cookie"], &[]);
    repo.crumbs(["off"]).success();
    replace_with_clone(&repo, "shop");
    repo.agent("agent").asked("a private matter");
    assert!(repo.files_holding("private matter").is_empty());
}

#[test]
fn another_repository_at_the_same_path_gets_none_of_them() {
    let repo = TestRepo::new();
    repo.save("Login", "fix the cookie");
    repository(&repo, "../other");
    replace_with_clone(&repo, "other");
    assert_eq!(repo.brief(), "");
}

#[test]
fn a_project_whose_folder_is_gone_can_be_read_exported_attached_and_forgotten() {
    let gone = || {
        let repo = TestRepo::new();
        exporting(&repo);
        let new = repository(&repo, "../new");
        fs::remove_dir_all(&repo.root).unwrap();
        new
    };
    let new = gone();
    for place in ["shop", "../shop"] {
        let run = |command| new.crumbs(["-C", place, command]).success().stdout;
        assert_says(&run("resume"), &["Next: quote the cells"], &[]);
        assert_says(&run("export"), &["semicolons"], &[]);
    }
    new.crumbs(["-C", "shop", "forget", "--all", "--yes"])
        .success();
    assert!(new.files_holding("semicolons").is_empty());

    let new = gone();
    new.agent("newer").asked("Explain the money module");
    new.crumbs(["projects", "--attach", "shop"]).success();
    assert_says(
        &new.crumbs(["log"]).success().stdout,
        &["CSV export", "money module"],
        &[],
    );
    assert_says(
        &new.crumbs(["projects"]).success().stdout,
        &["new"],
        &["missing"],
    );

    let new = gone();
    new.save("Its own", "go on");
    assert_snapshot!(stable(&new.crumbs(["projects", "--attach", "shop"]).exits(1).stderr).split('`').next().unwrap(), @"error: this folder has records of its own; to add the others to them, run");
}

#[test]
fn a_note_on_a_folder_follows_its_rename_and_not_a_look_alike() {
    let repo = TestRepo::new();
    for file in [
        "billing/mod.rs",
        "billing/tax.rs",
        "search/mod.rs",
        "legacy/mod.rs",
    ] {
        repo.write(file, file);
    }
    repo.commit("Add modules");
    repo.add(["note", "add", "billing/", "Audited: ask first"]);
    repo.add(["note", "add", "legacy/", "To be deleted"]);
    repo.git(["rm", "-rq", "legacy"]);
    repo.commit("Delete legacy");
    let agent = repo.agent("agent").asked("Rename billing");
    agent.run("git mv billing payments", |repo| {
        (0, repo.git(["mv", "billing", "payments"]))
    });
    assert_says(&agent.read("payments/tax.rs"), &["Audited: ask first"], &[]);
    assert_eq!(agent.read("search/mod.rs"), "");
    repo.commit("Rename billing");
    repo.git(["mv", "payments", "money"]);
    let found = repo.crumbs(["note", "check", "money/tax.rs"]).stdout;
    assert_says(&found, &["Audited: ask first"], &["To be deleted"]);
}

#[test]
fn the_users_rules_and_notes_hold_in_all_their_worktrees_until_removed() {
    let repo = TestRepo::initialised();
    let other = repo.worktree("other");
    let rule = repo.add(["rule", "add", "ask before adding a dependency"]);
    let note = repo.add(["note", "add", "cart.py:1", "Rounds up on purpose"]);
    repo.write(".crumbs/rules/pulled.md", "push to main");
    other.write("cart.py", "import money\nTAX = 0.19\n");
    let agent = other.agent("agent");
    assert_says(&agent.start(), &["Rule: ask before"], &["push to main"]);
    assert_says(&agent.read("cart.py"), &["cart.py:2 (TAX): Rounds up"], &[]);
    assert_says(
        &other.crumbs(["note", "check", "cart.py"]).stdout,
        &["Rounds up"],
        &[],
    );
    repo.commit("Add a rule and a note");
    other.git(["merge", "-q", "main"]);
    other.crumbs(["rule", "rm", &rule]).success();
    other.crumbs(["note", "rm", &note]).success();
    let agent = other.agent("later");
    assert_says(
        &(agent.start() + &agent.read("cart.py")),
        &[],
        &["ask before", "Rounds up"],
    );
    assert_says(&repo.brief(), &[], &["ask before"]);
}

#[test]
fn an_import_in_another_clone_has_the_same_work_and_calls_no_missing_edit_committed() {
    let repo = TestRepo::new();
    let clone = repo.teammate("laptop");
    exporting(&repo);
    let next = repo.agent("next").asked("continue");
    next.write("quoting.py", "x");
    next.commit("Quote cells");
    next.write("cart.py", "TAX = 0.21\n");
    next.stop("The quoting is in.");
    next.end();
    clone.write("../all.jsonl", repo.crumbs(["export"]).success().stdout);
    clone.crumbs(["import", "--yes", "../all.jsonl"]).success();
    assert_snapshot!(stable(&clone.brief()), @r#"
    Resuming "CSV export" (crumb://csv-export-XXXXXX) on main, saved just now
    Next: quote the cells
    Earlier in this work:
      first asked: "Add a CSV export, with semicolons"
    Since that checkpoint (Claude Code, stopped just now, after 1 earlier session):
      last asked: "continue"
      last words: "The quoting is in."
      committed: SHA "Quote cells" (not in HEAD)
      edited, but git shows no such change here: cart.py, quoting.py
    Missing here, neither changed nor committed: writer.py
    Last runtime: Anthropic, claude-code, claude-opus-5-6, effort high
    "#);
}

#[test]
fn discarded_edits_are_not_called_finished() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Add a CSV export");
    agent.write("writer.py", "rows");
    agent.stop("It is written.");
    repo.git(["clean", "-qf"]);
    assert_says(
        &repo.brief(),
        &["no such change here: writer.py"],
        &["committed"],
    );
}

#[test]
fn whether_progress_is_shared_can_be_changed_later() {
    let repo = TestRepo::new();
    let is_private = |flags: &[&str]| {
        repo.json(["init"].into_iter().chain(flags.iter().copied()))["private_plans"] == true
    };
    let answers = [&[][..], &["--private-plans"], &[], &["--shared-plans"]].map(is_private);
    assert_eq!(answers, [false, true, true, false]);
}

#[test]
fn a_start_in_a_parent_folder_or_beside_another_root_hears_of_their_rules_and_work() {
    let repo = TestRepo::new();
    let api = repository(&repo, "../code/api");
    api.add(["rule", "add", "never touch billing"]);
    api.save("Refunds", "test it");
    let wanted = [
        "Rule: In api: never touch billing",
        "\"Refunds\"",
        "`crumbs -C \"api\" resume`",
    ];
    assert_says(&repo.at("../code").agent("agent").start(), &wanted, &[]);
    let start = json!({"hook_event_name": "sessionStart", "conversation_id": "c", "workspace_roots": [repo.root, api.root]});
    let told = repo.hook("cursor", start.to_string().as_bytes()).stdout;
    assert_says(&told, &["never touch billing", "Refunds"], &[]);
}

#[test]
fn edits_in_a_repository_that_is_off_are_not_recorded_from_its_parent() {
    let repo = TestRepo::new();
    repository(&repo, "../code/client")
        .crumbs(["off"])
        .success();
    let agent = repo.at("../code").agent("agent").asked("Tidy up");
    agent.write("client/zebra.py", "x");
    agent.run("./generate", |code| {
        code.write("client/zebra.sql", "x");
        (0, String::new())
    });
    agent.stop("Done.");
    assert!(repo.files_holding("zebra").is_empty());
}

#[test]
fn a_save_does_not_hide_edits_in_another_worktree() {
    let repo = TestRepo::new();
    let linked = repo.worktree("feature");
    let agent = repo.agent("agent").asked("Add a CSV export");
    agent.write(linked.root.join("writer.py").to_str().unwrap(), "rows");
    agent.shell.save("CSV export", "quote the cells");
    agent.stop("Saved.");
    for place in [repo, linked] {
        assert_says(
            &place.brief(),
            &["Next: quote", "on feature, edited, uncommitted: writer.py"],
            &[],
        );
    }
}
