use crate::support::{TestRepo, assert_says};

/// A checkpoint over an uncommitted change to `cart.py`.
fn saved(repo: TestRepo) -> TestRepo {
    repo.write("cart.py", "TAX = 0.21\n");
    repo.save("Tax", "fix the test");
    repo
}

#[test]
fn committing_the_checkpoint_with_its_work_is_no_drift() {
    for repo in [TestRepo::new(), TestRepo::initialised()].map(saved) {
        repo.commit("Raise tax");
        assert_says(
            &repo.brief(),
            &["Next: fix the test"],
            &["Changed by others"],
        );
    }
}

#[test]
fn a_change_after_that_commit_is_drift() {
    let repo = saved(TestRepo::initialised());
    repo.commit("Raise tax");
    repo.write("cart.py", "TAX = 0.25\n");
    assert_says(&repo.brief(), &["Changed by others: cart.py"], &[]);
}

#[test]
fn a_sessions_own_commits_are_progress_and_the_others_are_drift() {
    let repo = saved(TestRepo::new());
    let agent = repo.agent("agent").asked("go on");
    agent.write("test_cart.py", "121");
    agent.commit("Fix the test");
    agent.stop("Fixed.");
    assert_says(
        &repo.brief(),
        &["\"Fix the test\"", "edited and committed: test_cart.py"],
        &["Changed by others"],
    );
    repo.write("README", "unrelated");
    repo.commit("Unrelated");
    assert_says(
        &repo.brief(),
        &["Changed by others: 1 commit, none touching the work's files\n"],
        &[],
    );
    repo.write("cart.py", "TAX = 0.25\n");
    repo.commit("Theirs");
    assert_says(
        &repo.brief(),
        &["Changed by others: 2 commits, one touching cart.py; recheck the next action"],
        &[],
    );
}

#[test]
fn where_the_commit_is_gone_the_file_hashes_decide() {
    let repo = TestRepo::initialised();
    repo.git(["checkout", "-qb", "tax"]);
    repo.write("first", "x");
    repo.commit("First");
    let repo = saved(repo);
    repo.commit("Second");
    repo.git(["checkout", "-q", "main"]);
    repo.git(["merge", "-q", "--squash", "tax"]);
    repo.commit("Squashed");
    repo.git(["branch", "-D", "tax"]);
    repo.git(["clone", "-q", "--no-local", ".", "../clone"]);
    for place in [repo.at("../clone").with_home("other"), repo] {
        place.write("cart.py", "TAX = 0.21\r\n");
        assert_says(&place.brief(), &["fix the test"], &["Changed by others"]);
        place.write("cart.py", "TAX = 0.25\n");
        assert_says(
            &place.brief(),
            &["Changed by others: cart.py; recheck"],
            &[],
        );
    }
}

#[test]
fn a_single_commit_is_not_counted_twice() {
    let repo = saved(TestRepo::new());
    repo.write("cart.py", "TAX = 0.25\n");
    repo.commit("Raise it more");
    assert_says(&repo.brief(), &["others: 1 commit, touching cart.py;"], &[]);
}

#[test]
fn a_reset_is_noticed() {
    let repo = TestRepo::new();
    repo.commit("Second");
    repo.save("Tax", "go on");
    repo.git(["reset", "-q", "--hard", "HEAD~"]);
    assert_says(
        &repo.brief(),
        &["Missing here: HEAD is 1 commit behind the checkpoint"],
        &["Changed by others"],
    );
}

#[test]
fn a_record_cannot_point_outside_the_project_or_at_a_git_option() {
    let repo = TestRepo::initialised();
    repo.write("../outside", "secret");
    repo.write(".crumbs/goals/g.md", "---\nstatus: active\n---\n");
    let files = "## Files\n- `../outside` 0000000000\n- `cart.py` 0000000000\n";
    repo.write(
        ".crumbs/checkpoints/c.md",
        format!("---\ngoal: g\nbranch: main\ncommit: --output=written\n---\n{files}"),
    );
    assert_says(
        &repo.brief(),
        &["Changed by others: cart.py;"],
        &["outside"],
    );
    assert_says(&repo.git(["status", "--short"]), &[], &["written"]);
}
