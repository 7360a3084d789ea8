use insta::assert_snapshot;

use super::{exporting, saves_to};
use crate::support::{TestRepo, assert_says, stable};

#[test]
fn work_follows_the_user_to_a_branch_made_from_it_but_not_to_a_new_worktree() {
    for repo in [TestRepo::new(), TestRepo::initialised()] {
        exporting(&repo);
        assert_says(&repo.worktree("apart").brief(), &[], &["Resuming"]);
        repo.git(["switch", "-qc", "feat"]);
        repo.git(["switch", "-qc", "feat-2"]);
        assert_says(&repo.brief(), &["Next: quote the cells", "semicolons"], &[]);
        let next = repo.agent("next").asked("continue");
        assert_eq!(saves_to(&next.shell, "test it"), "CSV export");
    }
}

#[test]
fn what_is_done_on_the_old_branch_afterwards_does_not_follow() {
    let repo = TestRepo::new();
    repo.git(["switch", "-qc", "feat"]);
    repo.git(["switch", "-q", "main"]);
    exporting(&repo);
    repo.git(["switch", "-q", "feat"]);
    assert_says(&repo.brief(), &["Other open work"], &["Resuming"]);
}

#[test]
fn stashed_work_is_named_as_stashed() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Raise the tax rate");
    agent.write("cart.py", "TAX = 0.21\n");
    agent.write("rates.py", "21");
    agent.stop("Raised.");
    agent.end();
    repo.git(["stash", "-qu"]);
    assert_snapshot!(repo.brief(), @r#"
    Unsaved work, as observed on main (Claude Code, stopped just now):
      asked: "Raise the tax rate"
      last words: "Raised."
    Stashed, not in the work tree: rates.py, cart.py; `git stash pop stash@{0}` brings that back
    Last runtime: Anthropic, claude-code, claude-opus-5-6, effort high
    "#);
    repo.git(["stash", "pop"]);
    repo.save("Tax", "test it");
    repo.git(["stash", "-qu"]);
    assert_says(&repo.brief(), &["Stashed"], &["Changed by others"]);
    repo.git(["stash", "apply"]);
    repo.commit("Raise tax");
    assert_says(&repo.brief(), &["Next: test it"], &["Stashed"]);
}

#[test]
fn a_merged_goal_is_one_line_and_takes_in_no_save() {
    let merges: [&[&str]; 3] = [
        &["merge", "-q", "feat"],
        &["merge", "-q", "--no-ff", "feat"],
        &["merge", "--squash", "feat"],
    ];
    for merge in merges {
        for repo in [TestRepo::new(), TestRepo::initialised()] {
            repo.git(["switch", "-qc", "feat"]);
            exporting(&repo);
            repo.add(["checkpoint", "--next", "open the pull request"]);
            repo.write("writer.py", "rows, after the review");
            repo.commit("Add the export");
            repo.git(["switch", "-q", "main"]);
            repo.git(merge.iter().copied());
            repo.commit("Merge");
            assert_says(&repo.brief(), &["on feat, merged"], &["Resuming"]);
            repo.git(["branch", "-D", "feat"]);
            assert_says(&repo.brief(), &["on feat, merged"], &["Resuming"]);
            assert_eq!(saves_to(&repo, "pick the colours"), "pick the colours");
        }
    }
}

#[test]
fn a_merged_goal_whose_plan_has_tasks_left_goes_on() {
    let repo = TestRepo::new();
    repo.git(["switch", "-qc", "feat"]);
    exporting(&repo);
    repo.add(["task", "add", "Stream large files"]);
    repo.commit("Add the export");
    repo.git(["switch", "-q", "main"]);
    repo.git(["merge", "-q", "feat"]);
    assert_says(&repo.brief(), &["Resuming \"CSV export"], &[]);
}

#[test]
fn a_sessions_own_commit_is_still_its_own_after_a_rebase_and_with_reftables() {
    for format in ["files", "reftable"] {
        let repo = TestRepo::plain();
        let init = repo.try_git(["init", "-qb", "main", &format!("--ref-format={format}")]);
        // Git has reftables from 2.45 on.
        if init.code != Some(0) {
            repo.git(["init", "-qb", "main"]);
        }
        repo.commit("Start");
        repo.git(["switch", "-qc", "feat"]);
        repo.save("Tax", "raise it");
        let agent = repo.agent("agent").asked("continue");
        agent.write("cart.py", "TAX = 0.21\n");
        agent.commit("Raise tax");
        agent.hit_limit();
        assert_says(&repo.brief(), &["\"Raise tax\""], &["Changed by others"]);
        repo.git(["switch", "-q", "main"]);
        repo.write("README", "theirs");
        repo.commit("Theirs");
        repo.git(["rebase", "-q", "main", "feat"]);
        let wanted = [
            "others: 1 commit, none touching",
            "edited and committed: cart.py",
        ];
        assert_says(&repo.brief(), &wanted, &["not in HEAD"]);
    }
}

#[test]
fn an_ignored_file_is_not_called_committed() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Raise the tax rate");
    agent.write(".gitignore", "local.toml\n");
    agent.write("local.toml", "rate = 21");
    agent.commit("Ignore local settings");
    agent.hit_limit();
    let wanted = ["committed: .gitignore\n", "no such change here: local.toml"];
    assert_says(&repo.brief(), &wanted, &[]);
}

#[test]
fn a_save_that_git_takes_back_is_told_with_the_way_back() {
    let repo = TestRepo::initialised();
    let restore = || {
        let brief = repo.brief();
        let command = brief.split('`').find(|it| it.starts_with("crumbs restore"));
        repo.crumbs(command.expect(&brief).split(' ').skip(1))
            .success();
        stable(&brief)
    };
    repo.save("Tax", "raise it");
    repo.git(["add", "-A"]);
    repo.git(["reset", "-q", "--hard"]);
    assert_snapshot!(restore(), @"Warning: Git has taken back a save from just now; `crumbs restore tax-XXXXXX` brings it back. It said next: raise it");
    repo.commit("Save");
    repo.add(["checkpoint", "--next", "test it"]);
    repo.git(["reset", "-q", "--hard"]);
    assert_says(
        &restore(),
        &["Next: raise it\nWarning: Git has taken back"],
        &[],
    );
    assert_says(&repo.brief(), &["Next: test it"], &["Warning"]);
}

#[test]
fn work_that_was_saved_on_main_and_merged_from_a_later_branch_is_merged() {
    let repo = TestRepo::new();
    let agent = exporting(&repo);
    repo.git(["switch", "-qc", "feat"]);
    agent.prompt("commit and merge it");
    agent.commit("Add the export");
    repo.git(["switch", "-q", "main"]);
    assert_says(&repo.brief(), &[], &["merged"]);
    repo.git(["merge", "--squash", "feat"]);
    agent.commit("Export");
    assert_says(&repo.brief(), &["merged"], &["Resuming"]);
    agent.prompt("Now add a dark mode");
    agent.write("theme.css", "dark");
    assert_ne!(saves_to(&agent.shell, "check the contrast"), "CSV export");
}

#[test]
fn a_branch_that_was_deleted_unmerged_is_not_called_merged() {
    let repo = TestRepo::new();
    repo.git(["switch", "-qc", "feat"]);
    exporting(&repo);
    repo.commit("Add the export");
    repo.git(["switch", "-q", "main"]);
    repo.git(["branch", "-D", "feat"]);
    assert_says(&repo.brief(), &["Resuming \"CSV export"], &["merged"]);
}
