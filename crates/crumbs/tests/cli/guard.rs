//! Sensitive records and secrets stay out of git.

use insta::assert_snapshot;
use serde_json::json;

#[cfg(unix)]
use crate::support::CRUMBS;
use crate::support::{TestRepo, assert_says, stable};

const DECISION: &str = ".crumbs/decisions/vendor.md";
const MARKED: &str = "---\nsensitivity: sensitive\n---\nWe leave the vendor in March.\n";

fn token() -> String {
    format!("ghp_{}", "aB3dE5gH7jK9".repeat(3))
}

/// Why Claude Code's hook refuses `command`, if it does.
fn refusal(repo: &TestRepo, command: &str) -> Option<String> {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    let output = repo.hook("claude", &repo.agent("a").payload("PreToolUse", call));
    let answer = Some(output)
        .filter(|output| !output.stdout.is_empty())?
        .json();
    let answer = &answer["hookSpecificOutput"];
    assert_eq!(answer["permissionDecision"], "deny");
    Some(answer["permissionDecisionReason"].as_str().unwrap().into())
}

/// Runs each command for real, in a repository that `prepare` has set up. The hook must have refused
/// exactly those that put `needle` into a commit, and there must be both kinds.
#[cfg(unix)]
fn assert_foreseen(prepare: impl Fn(&TestRepo), needle: &str, commands: &[&str]) {
    let template = TestRepo::initialised();
    template.write("docs/README.md", "Shop\n");
    template.write("README.md", "Shop\n");
    template.commit("Document");
    template.git(["config", "alias.ci", "commit -q"]);
    template.git(["config", "alias.wip", "!git add -A && git ci -m wip"]);
    template.git(["config", "alias.loop", "loop"]);
    prepare(&template);
    template.write("cart.py", "TAX = 0.2\n");
    template.write("README.md", "The shop\n");
    let mut outcomes = std::collections::BTreeSet::new();
    for (n, command) in commands.iter().enumerate() {
        let repo = template.at(&format!("../copy{n}"));
        let source = template.root.join(".");
        repo.run(repo.command("cp").arg("-a").arg(source).arg("."), b"")
            .success();
        let refused = refusal(&repo, command).is_some();
        let script = format!("crumbs() {{ '{CRUMBS}' \"$@\"; }}; {command}");
        repo.run(repo.command("bash").args(["-c", &script]), b"");
        let leaked = repo.git(["log", "--all", "-p"]).contains(needle);
        assert_eq!(refused, leaked, "refused and leaked differ for `{command}`");
        outcomes.insert(leaked);
    }
    assert_eq!(outcomes.len(), 2);
}

#[cfg(unix)]
#[test]
fn a_new_sensitive_record_stops_exactly_the_commands_that_would_commit_it() {
    let commands = [
        "git add -A && git commit -m x",
        "git add . ; git commit -m x",
        "git add --all\ngit commit -F - <<'EOF'\nx\nEOF",
        "git add .crumbs && git commit -m x",
        "git add '*.md' && git commit -m x",
        "git add .crumbs/decisions/*.md && git commit -m x",
        "cd docs && git add -A && git commit -m x",
        "cd docs && git add .. && git commit -m x",
        "git -C docs add :/ && git -c user.name=x commit -m x",
        "bash -lc 'git add -A && git commit -m x'",
        "env A=1 nice git add -A && timeout 5 git commit -m x",
        "eval 'git add -A && git commit -m x'",
        "(cd \"$(git rev-parse --show-toplevel)\" && git add . && git commit -m x)",
        "git ls-files -o | xargs git add && git commit -m x",
        "git add -A && git commit --amend --no-edit",
        "git add -A && git ci -m x",
        "git wip",
        "find . -name '*.md' -exec git add {} + && git commit -m x",
        "bash -e <<EOF\ngit add -A\ngit commit -m x\nEOF",
        "git add \"$PWD\" && git commit -m x",
        "for f in cart.py .crumbs; do git add $f; done; git commit -m x",
        "F=.crumbs; git add $F && git commit -m x",
        "git add $(git ls-files -o) && git commit -m x",
        // Innocent:
        "git add -A",
        "git add \"$PWD/cart.py\" && git commit -m x",
        "for f in cart.py README.md; do git add $f; done; git commit -m x",
        "cd $(mktemp -d ../tXXX) && git init -q && git add -A && git commit --allow-empty -m x",
        "cat >../x.sh <<EOF\ngit add -A\ngit commit -m x\nEOF",
        "crumbs unshare vendor && git add -A && git commit -m x",
        "rm .crumbs/decisions/vendor.md && git add -A && git commit -m x",
        "F=cart.py; git add ${F} && git commit -m x",
        "git diff --name-only | xargs git add && git commit -m x",
        "git add $(git diff --name-only) && git commit -m x",
        "mkdir t && cd t && git init -q && git add -A && git commit --allow-empty -m x",
        "git commit -am x",
        "git commit -m x cart.py",
        "git add cart.py && git commit -m 'git add -A'",
        "git add -u && git commit -m x",
        "git add * && git commit -m x",
        "git add *.md && git commit -m x",
        "git add -n . && git commit -m x",
        "cd docs && git add . && git commit -m x",
        "git add -A -- . ':!.crumbs' && git commit -m x",
        "git add -A && git reset -q .crumbs && git commit -m x",
        "git add -A && git restore --staged .crumbs && git commit -m x",
        "git add -A && git commit --dry-run",
        "git add -A && git commit -m x -- cart.py",
        "git commit -am x && git add -A",
        "echo 'git add -A && git commit -m x'",
        "git log --grep commit; git loop",
        "git init -q ../other && cd ../other && git add -A && git commit --allow-empty -m x",
    ];
    assert_foreseen(|repo| repo.write(DECISION, MARKED), "in March", &commands);
}

#[cfg(unix)]
#[test]
fn a_secret_typed_into_a_tracked_record_stops_commit_all() {
    let prepare = |repo: &TestRepo| {
        repo.write(DECISION, "Use the bot's token.\n");
        repo.commit("Decide");
        repo.write(DECISION, format!("Use {}.\n", token()));
    };
    let commands = [
        "git commit -am x",
        "git commit --all --message x",
        "git commit -m x .",
        "git add -u && git commit -m x",
        // Innocent:
        "git add cart.py && git commit -m -a",
        "git add cart.py && git commit -mall -uall",
        "git commit -m x cart.py",
    ];
    assert_foreseen(prepare, &token(), &commands);
}

#[cfg(unix)]
#[test]
fn what_is_staged_counts_even_when_the_file_has_been_cleaned() {
    let prepare = |repo: &TestRepo| {
        repo.write(DECISION, format!("Use {}.\n", token()));
        repo.git(["add", "-A"]);
        repo.write(DECISION, "Use the bot's token.\n");
    };
    let commands = [
        "git commit -m x",
        "git commit -i -m x cart.py",
        // Innocent:
        "git commit -am x",
        "git add -A && git commit -m x",
        "git reset && git add cart.py && git commit -m x",
        "git rm -rqf --cached .crumbs && git commit -m x",
    ];
    assert_foreseen(prepare, &token(), &commands);
}

#[cfg(unix)]
#[test]
fn an_ignored_record_needs_force() {
    let prepare = |repo: &TestRepo| {
        repo.write(".gitignore", "vendor.md\n");
        repo.write(DECISION, MARKED);
    };
    let commands = [
        "git add -f .crumbs && git commit -m x",
        "git add -A && git commit -m x",
    ];
    assert_foreseen(prepare, "in March", &commands);
}

#[test]
fn a_commit_behind_another_tool_is_seen() {
    let repo = TestRepo::initialised();
    repo.write(DECISION, MARKED);
    repo.git(["add", "-A"]);
    let wrappers = [
        "mise exec --",
        "direnv exec .",
        "nix develop -c",
        "rtk",
        "flock /tmp/lock",
        "sudo -u dev",
    ];
    let commands = wrappers.map(|wrapper| format!("{wrapper} git commit -m x"));
    for command in commands.iter().map(String::as_str).chain(["npx cz"]) {
        assert!(refusal(&repo, command).is_some(), "{command}");
    }
    assert_eq!(refusal(&repo, "cz version"), None);
}

#[test]
fn the_refusal_names_each_file_and_never_the_secret() {
    let repo = TestRepo::initialised();
    let goal = repo.save("Leave the vendor", "read the contract");
    repo.edit(repo.file_of(&goal), "---\n", "---\nCommit-Progress: No\n");
    repo.write(DECISION, format!("Use {}.\n", token()));
    let reason = refusal(&repo, "git add -A && git commit -m x").unwrap();
    assert_snapshot!(stable(&reason), @r"
    <crumbtrail>
    Nothing was run: this would commit what must stay out of git.
    .crumbs/checkpoints/leave-the-vendor-main-XXXXXX.md:3: belongs to a goal that is marked `commit_progress: No`
    .crumbs/decisions/vendor.md:1: holds a secret (GitHub token)
    .crumbs/goals/leave-the-vendor-XXXXXX.md:2: is marked `commit_progress: No`
    Take the secret out of the file first, and stage the file again.
    `crumbs unshare ID` keeps a record on this machine; its ID is its file's name. Or unstage it, and add the other files by name. Only the user may remove a mark.
    </crumbtrail>
    ");
}

#[test]
fn a_marked_project_keeps_all_its_records_but_can_commit_the_mark() {
    let marks = [
        "sensitivity = \"Sensitive\"",
        "commit_progress = false",
        "commit-progress = \"false\"",
        "sensitivity: sensitive",
    ];
    for mark in marks {
        let repo = TestRepo::initialised();
        let config = format!("\u{feff}{mark}\r\n{}", repo.read(".crumbs/config.toml"));
        repo.write(".crumbs/config.toml", config);
        assert_eq!(refusal(&repo, "git commit -am x"), None, "{mark}");
        repo.write(DECISION, "We leave the vendor.\n");
        let reason = refusal(&repo, "git add -A && git commit -m x").unwrap();
        assert_says(&reason, &[DECISION, "marks as sensitive"], &[]);
    }
}

#[test]
fn unmarked_records_and_removals_pass() {
    let repo = TestRepo::initialised();
    repo.write(DECISION, MARKED);
    repo.commit("By a person");
    repo.write(
        ".crumbs/ideas/a.md",
        "---\nsensitivity: private\ncommit_progress: true\n---\nsensitivity: sensitive\n",
    );
    assert_eq!(refusal(&repo, "git add -A && git commit -m x"), None);
    repo.crumbs(["unshare", "vendor"]).success();
    assert_eq!(refusal(&repo, "git add -A && git commit -m x"), None);
    assert_snapshot!(repo.crumbs(["share", "vendor"]), @r"
    --- stderr
    error: $TMP/home/crumbs-data/projects/ID/shelf/decisions/vendor.md:2 is marked `sensitivity: sensitive`; remove it before sharing
    --- exit 1
    ");
}

#[test]
fn a_commit_in_another_repository_is_judged_there() {
    let repo = TestRepo::initialised();
    repo.write(DECISION, MARKED);
    let outside = repo.at("../elsewhere");
    assert!(refusal(&outside, "cd ../shop && git add . && git commit -m x").is_some());
    repo.crumbs(["off"]).success();
    assert_eq!(
        refusal(&outside, "cd ../shop && git add . && git commit -m x"),
        None
    );
}

#[cfg(unix)]
#[test]
fn check_staged_stops_a_commit_as_a_hook_of_git() {
    use std::os::unix::fs::PermissionsExt;

    let repo = TestRepo::initialised();
    repo.write(DECISION, "We stay.\n");
    repo.commit("Decide");
    let hook = repo.root.join(".git/hooks/pre-commit");
    repo.write(
        &hook,
        format!("#!/bin/sh\nexec '{CRUMBS}' check --staged\n"),
    );
    std::fs::set_permissions(hook, PermissionsExt::from_mode(0o755)).unwrap();
    repo.write(DECISION, MARKED);
    repo.write("cart.py", "TAX = 0.2\n");
    repo.crumbs(["check", "--staged"]).success();
    assert_snapshot!(repo.try_git(["commit", "-qam", "All"]), @r"
    --- stderr
    sensitive  .crumbs/decisions/vendor.md:2: is marked `sensitivity: sensitive`
    1 finding.
    --- exit 1
    ");
    repo.git(["commit", "-qm", "Tax", "cart.py"]);
    repo.git(["add", "-A"]);
    let found = repo.crumbs(["check", "--staged", "--json"]).exits(1).json();
    assert_eq!(found["findings"][0]["kind"], "sensitive");
}

#[test]
fn the_old_trackers_marked_folder_stays_guarded() {
    let repo = TestRepo::new();
    repo.write("project-progress/Tasks.md", "- [ ] Leave the vendor\n");
    repo.write(
        "project-progress/Progress.md",
        "---\ncommit_progress: true\n---\n",
    );
    assert_eq!(refusal(&repo, "git add -A && git commit -m x"), None);
    repo.edit("project-progress/Progress.md", "true", "false");
    let reason = refusal(&repo, "git add -A && git commit -m x").unwrap();
    assert_says(
        &reason,
        &["project-progress/Tasks.md", "commit_progress: false"],
        &[],
    );
}

#[test]
fn a_mark_outlasts_promotion_conflict_copies_and_the_removal_of_its_goal() {
    let mark = |repo: &TestRepo, record: &str| {
        repo.edit(repo.file_of(record), "---\n", "---\nsensitive: true\n")
    };
    for is_forgotten in [true, false] {
        let repo = TestRepo::initialised();
        let goal = repo.save("Harbour", "call");
        repo.add(["decision", "add", "Settle", "--reason", "cheaper"]);
        mark(&repo, &goal);
        let file = repo.file_of(&goal);
        if is_forgotten {
            repo.json(["forget", &goal, "--yes"]);
        } else {
            std::fs::remove_file(file).unwrap();
        }
        assert!(refusal(&repo, "git add .crumbs/decisions && git commit -m x").is_some());
    }
    let repo = TestRepo::initialised();
    let idea = repo.add(["idea", "add", "Sue them", "--private"]);
    mark(&repo, &idea);
    let goal = repo.save("Harbour", "call");
    for to in ["task", "goal"] {
        assert_says(
            &repo
                .crumbs(["idea", "promote", &idea, "--to", to])
                .exits(1)
                .stderr,
            &["is marked"],
            &[],
        );
    }
    let file = repo.file_of(&goal);
    std::fs::copy(&file, file.to_str().unwrap().replace(".md", "-laptop.md")).unwrap();
    mark(&repo, &goal);
    assert!(refusal(&repo, "git add .crumbs/goals/*laptop.md && git commit -m x").is_some());
    repo.json(["unshare", &goal]);
    assert!(
        !repo
            .files_holding("Harbour")
            .iter()
            .any(|it| it.starts_with(&repo.root))
    );
    assert_eq!(
        repo.crumbs(["goal", "ls"])
            .stdout
            .matches("Harbour")
            .count(),
        1
    );
}
