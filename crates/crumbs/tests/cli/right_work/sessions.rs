use insta::assert_snapshot;
use serde_json::json;

use super::{exporting, saves_to};
use crate::support::{Agent, TestRepo, assert_says, files_below, stable};

#[test]
fn a_successor_goes_on_with_the_work_in_any_language() {
    for request in [
        "continue",
        "mach bitte weiter",
        "续",
        "[Image #1]",
        "Quote each cell of the export",
    ] {
        let repo = TestRepo::new();
        exporting(&repo);
        let next = repo.agent("next").asked(request);
        next.write("quoting.py", "x");
        assert_eq!(
            saves_to(&next.shell, "run the tests"),
            "CSV export",
            "{request}"
        );
    }
}

#[test]
fn an_unrelated_session_is_neither_filed_under_the_goal_nor_saved_over_it() {
    let repo = TestRepo::new();
    exporting(&repo);
    let other = repo.agent("other").asked("Add a dark mode");
    other.write("theme.css", "dark");
    other.hit_limit();
    assert_snapshot!(stable(&repo.brief()), @r#"
    Unsaved work, as observed on main (Claude Code, cut off by a usage limit just now):
      asked: "Add a dark mode"
      edited, uncommitted: theme.css (1 file, +1 -0 lines)
      also uncommitted: 1 file, not seen edited here
    Last runtime: Anthropic, claude-code, claude-opus-5-6, effort high
    Other open work: "CSV export" (crumb://csv-export-XXXXXX) on main, active, just now
    "#);
    assert_eq!(
        saves_to(&other.shell, "pick the colours"),
        "Add a dark mode"
    );
    let export = repo.crumbs(["resume", "--goal", "csv"]).success().stdout;
    assert_says(&export, &["Next: quote the cells"], &["theme.css"]);
}

#[test]
fn an_unrelated_session_does_not_take_in_unsaved_work() {
    let repo = TestRepo::new();
    let first = repo.agent("first").asked("Add a CSV export");
    first.write("writer.py", "rows");
    first.hit_limit();
    let other = repo.agent("other").asked("Add a dark mode");
    other.write("theme.css", "dark");
    other.hit_limit();
    let wanted = [
        "  asked: \"Add a dark mode",
        "Other open work: \"Add a CSV export",
    ];
    assert_says(&repo.brief(), &wanted, &["writer.py"]);
}

#[test]
fn neither_a_word_to_go_on_nor_an_image_titles_a_goal_and_no_request_titles_a_shared_one() {
    let cases = [
        (TestRepo::new(), "weiter", "fix the total"),
        (TestRepo::new(), "[Image #1]", "fix the total"),
        (
            TestRepo::new(),
            "[Image #1] the footer overlaps",
            "the footer overlaps",
        ),
        (
            TestRepo::initialised(),
            "Undo the mess that Sales asked for",
            "fix the total",
        ),
    ];
    for (repo, request, title) in cases {
        let agent = repo.agent("agent").asked(request);
        assert_eq!(saves_to(&agent.shell, "fix the total"), title);
    }
}

#[test]
fn sharing_a_goal_takes_the_request_out_of_its_title_but_keeps_one_that_the_user_gave() {
    for (renamed, title) in [(None, "fix the total"), (Some("Totals"), "Totals")] {
        let repo = TestRepo::new();
        let agent = repo.agent("agent").asked("Harbour Clinic complains again");
        let goal = agent.shell.add(["checkpoint", "--next", "fix the total"]);
        if let Some(renamed) = renamed {
            repo.edit(
                repo.file_of(&goal),
                "Harbour Clinic complains again",
                renamed,
            );
        }
        repo.crumbs(["init"]).success();
        assert_says(
            &repo.crumbs(["share", &goal]).success().stdout,
            &[title],
            &[],
        );
        repo.commit("Share");
        let shared = repo.git(["log", "-p"]).to_lowercase();
        assert_says(
            &shared,
            &[&format!("# {}", title.to_lowercase())],
            &["harbour", "shared_title"],
        );
    }
}

#[test]
fn a_busy_day_elsewhere_displaces_no_work_and_one_here_leaves_it_a_line() {
    let repo = TestRepo::new();
    let agent = repo
        .agent("first")
        .asked("Add a CSV export, with semicolons");
    agent.write("writer.py", "rows");
    agent.hit_limit();
    let chores = |place: &TestRepo, name: &str| {
        for n in 0..12 {
            let id = format!("{name}{n}");
            let agent = place.agent(&id).asked(&format!("Translate {id}"));
            agent.write(&format!("{id}.po"), "");
            agent.run(&format!("git add {id}.po; git commit -m {id}"), |repo| {
                repo.git(["add", &format!("{id}.po")]);
                repo.git(["commit", "-qm", &id]);
                (0, String::new())
            });
            agent.stop("Done.");
            agent.end();
        }
        // An hour later, none of them is live.
        for trail in files_below(repo.project_data().join("trails")) {
            let file = std::fs::File::options().write(true).open(trail).unwrap();
            let heartbeat = file.metadata().unwrap().modified().unwrap();
            file.set_modified(heartbeat - std::time::Duration::from_secs(3600))
                .unwrap();
        }
    };
    chores(&repo.worktree("other"), "there");
    assert_says(
        &repo.brief(),
        &["Unsaved work", "semicolons", "writer.py"],
        &[],
    );
    chores(&repo, "here");
    assert_says(&repo.brief(), &["semicolons"], &[]);
}

#[test]
fn a_successor_that_only_plans_has_taken_over() {
    let repo = TestRepo::new();
    let first = repo
        .agent("first")
        .asked("Add a CSV export, with semicolons");
    first.write("writer.py", "rows");
    first.hit_limit();
    let next = repo
        .agent("next")
        .asked("Sigue con lo que estaba haciendo el otro agente");
    next.shell
        .add(["goal", "add", "CSV export", "--task", "Quoting"]);
    next.shell.add(["task", "start"]);
    assert_says(
        &repo.brief(),
        &["Next: Quoting", "semicolons", "writer.py"],
        &["Other open"],
    );
    next.shell.add(["task", "done"]);
    next.shell.add(["goal", "done"]);
    next.stop("Finished.");
    assert_eq!(repo.brief(), "");
}

#[test]
fn a_correction_that_edits_nothing_stays_with_the_goal() {
    let repo = TestRepo::new();
    let first = exporting(&repo);
    first.prompt("Never touch models.py");
    first.stop("I will not.");
    first.end();
    let talker = repo.agent("talker").asked("The export must not use pandas");
    talker.stop("Understood: I will use the standard library for it.");
    talker.end();
    let wanted = ["semicolons", "Never touch models.py", "must not use pandas"];
    assert_says(&repo.brief(), &wanted, &[]);
    saves_to(&repo.agent("next").asked("continue").shell, "ship it");
    assert_says(&repo.brief(), &wanted, &[]);
}

#[test]
fn a_commit_does_not_finish_work_whose_test_fails_and_a_question_keeps_its_answer() {
    let repo = TestRepo::new();
    let first = repo.agent("first").asked("Raise the tax rate");
    first.write("cart.py", "TAX = 0.21\n");
    first.run("pytest", |_| (1, "E  assert 119 == 121".into()));
    first.commit("wip");
    first.stop("Committed what there is.");
    assert_says(&repo.brief(), &["119 == 121"], &["finished"]);
    first.prompt("fix it");
    first.run("pytest", |_| (0, String::new()));
    first.stop("It passes. Shall I A) round up, or B) round down?");
    first.end();
    let next = repo.agent("next").asked("B");
    next.write("rounding.py", "down");
    next.hit_limit();
    assert_says(&repo.brief(), &["B) round down?", "last asked: \"B\""], &[]);
}

#[test]
fn a_terse_save_keeps_passes_todos_and_the_size_of_the_change() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Add a CSV export");
    agent.write("writer.py", "a\nb\n");
    agent.run("make lint", |_| (0, String::new()));
    let todos = json!({"todos": [{"content": "Quote cells", "status": "pending"}]});
    agent.tool("TodoWrite", todos, || ("PostToolUse", json!({})));
    agent.shell.save("Export", "go on");
    agent.stop("Saved.");
    assert_snapshot!(stable(&repo.brief()), @r#"
    Resuming "Export" (crumb://export-XXXXXX) on main, saved just now
    Next: go on
    Claimed by Claude Code, which may still be running (active just now)
    Earlier in this work:
      asked: "Add a CSV export"
      last words: "Saved."
    Last run before that checkpoint, passed: `make lint`
    Uncommitted from before: writer.py (1 file, +2 -0 lines)
    Todos open: Quote cells
    Last runtime: Anthropic, claude-code, claude-opus-5-6, effort high
    "#);
}

#[test]
fn a_goal_with_nothing_left_takes_a_few_lines() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Raise the tax rate");
    for turn in 0..8 {
        agent.answers(&"It went as planned, in every detail. ".repeat(60));
        agent.hears(&format!(
            "Also see to case number {turn} of the tax, please"
        ));
    }
    agent.write("cart.py", "TAX = 0.21\n");
    agent.commit("Raise tax");
    agent
        .shell
        .add(["checkpoint", "--intent", "Tax", "--done", "all cases"]);
    agent.answers("Committed.");
    let brief = repo.brief();
    assert!(brief.contains("all cases") && brief.len() < 900, "{brief}");
}

fn fork_of(repo: &TestRepo, parent: &Agent) -> Agent {
    let fork = repo.agent("fork");
    fork.log(json!({
        "type": "assistant", "sessionId": "fork", "requestSessionId": parent.id,
        "message": {"content": [{"type": "text", "text": "Saved."}]},
    }));
    fork
}

#[test]
fn a_fork_goes_on_with_its_parents_goal_also_while_that_is_open() {
    let repo = TestRepo::new();
    let parent = repo.agent("parent").asked("Add gift cards");
    parent.shell.save("Gift cards", "show the balance");
    exporting(&repo);
    let fork = fork_of(&repo, &parent);
    let brief = fork.fire("SessionStart", json!({"source": "fork"}));
    assert_says(&brief, &["Next: show the balance"], &["export"]);
    fork.prompt("Now the redeem step");
    fork.write("redeem.py", "x");
    assert_eq!(saves_to(&fork.shell, "test it"), "Gift cards");
}

#[test]
fn a_fork_of_an_unknown_session_saves_over_no_goal() {
    let repo = TestRepo::new();
    exporting(&repo);
    let fork = repo.agent("fork");
    assert_eq!(fork.fire("SessionStart", json!({"source": "fork"})), "");
    fork.prompt("continue");
    assert_eq!(saves_to(&fork.shell, "redeem the card"), "redeem the card");
}

#[test]
fn a_session_that_wakes_after_its_limit_is_told_once_what_others_did() {
    let repo = TestRepo::new();
    let sleeper = exporting(&repo);
    assert_says(&sleeper.prompt("continue"), &[], &["Resuming"]);
    sleeper.hit_limit();
    let next = repo.agent("next").asked("continue");
    next.write("writer.py", "quoted");
    saves_to(&next.shell, "ship it, and leave writer.py as it is");
    next.end();
    let told = sleeper.prompt("Your claude.ai usage limit has reset. Continue the task.");
    assert_says(&told, &["Next: ship it, and leave writer.py as it is"], &[]);
    assert_says(&sleeper.prompt("thanks"), &[], &["Resuming"]);
}

#[test]
fn a_resumed_session_is_told_that_its_unsaved_work_has_been_finished() {
    let repo = TestRepo::new();
    let sleeper = repo.agent("sleeper").asked("Add a CSV export");
    sleeper.write("writer.py", "rows");
    sleeper.hit_limit();
    sleeper.end();
    let next = repo.agent("next").asked("continue");
    next.commit("Add the export");
    next.stop("It is all in.");
    let told = sleeper.fire("SessionStart", json!({"source": "resume"}));
    assert_says(&told, &["\"Add the export\"", "It is all in."], &[]);
}

#[test]
fn a_session_whose_host_fired_no_start_is_briefed_at_its_first_prompt() {
    let repo = TestRepo::new();
    exporting(&repo);
    let late = repo.agent("late");
    assert_says(
        &late.prompt("Add a dark mode"),
        &["Next: quote the cells"],
        &["dark"],
    );
    assert_eq!(late.prompt("with a switch"), "");
    assert_eq!(saves_to(&late.shell, "pick the colours"), "Add a dark mode");
}

#[test]
fn a_scripts_run_displaces_nothing_and_is_not_held_at_its_stop() {
    let repo = TestRepo::initialised();
    let user = repo.agent("user").asked("Add a refund endpoint");
    user.write("refund.py", "x");
    user.hit_limit();
    let scripts = repo.with_variables([("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")]);
    let namer = scripts
        .agent("namer")
        .asked("Name this chat: Add a refund endpoint");
    namer.hit_limit();
    let job = scripts
        .agent("job")
        .asked("Write the changelog, and answer in JSON");
    job.write("CHANGELOG.md", "1.0");
    assert_eq!(job.stop("{}"), "");
    let wanted = [
        "  asked: \"Add a refund",
        "Other open work: \"Write the changelog",
    ];
    assert_says(&repo.brief(), &wanted, &["Name this chat"]);
}

#[test]
fn crumbs_off_switches_the_hooks_off_for_one_run() {
    let repo = TestRepo::new();
    exporting(&repo);
    let quiet = repo.with_variables([("CRUMBS_OFF", "1")]).agent("quiet");
    assert_eq!(quiet.start() + &quiet.prompt("a private matter"), "");
    assert!(repo.files_holding("private matter").is_empty());
}

#[test]
fn the_brief_says_when_the_limit_resets() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Raise the tax rate");
    let resets = jiff::Timestamp::now().as_second() + 3 * 3600;
    agent.log(json!({
        "type": "assistant", "isApiErrorMessage": true, "error": "rate_limit",
        "quotaLimits": {"resetsAt": resets},
    }));
    agent.hit_limit();
    assert_says(
        &repo.brief(),
        &["usage limit just now, limit resets in 3 h)"],
        &[],
    );
}

#[test]
fn a_greeting_a_short_task_or_one_shared_word_does_not_draw_a_save_to_the_goal() {
    let openings: [&[&str]; 4] = [
        &["hi", "Leave that for now. Limit the rate of logins"],
        &["upgrade react"],
        &["Add a PDF export of orders"],
        &["修复登录错误"],
    ];
    for requests in openings {
        let repo = TestRepo::new();
        exporting(&repo);
        let other = repo.agent("other");
        other.start();
        requests
            .iter()
            .for_each(|request| drop(other.prompt(request)));
        other.write("other.py", "x");
        assert_ne!(
            saves_to(&other.shell, "deploy it"),
            "CSV export",
            "{requests:?}"
        );
    }
}

#[test]
fn a_successor_may_add_an_instruction_reword_the_intent_or_name_an_older_goal() {
    let repo = TestRepo::new();
    exporting(&repo);
    let next = repo.agent("next").asked("continue, then commit and push");
    next.write("quoting.py", "x");
    let saved = next
        .shell
        .json(["checkpoint", "--intent", "Finish the CSV export"]);
    assert_eq!(saved["new_goal"], false);
    next.hit_limit();
    repo.save("Dark mode", "pick the colours");
    let later = repo.agent("later").asked("Continue the CSV export");
    assert_eq!(saves_to(&later.shell, "ship it"), "CSV export");
}

#[test]
fn a_script_neither_saves_over_the_goal_nor_displaces_it_with_its_own() {
    let repo = TestRepo::new();
    exporting(&repo);
    let scripts = repo.with_variables([("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")]);
    let job = scripts.agent("job").asked("Format all sources");
    job.write("writer.py", "rows\n");
    assert_eq!(saves_to(&job.shell, "nothing"), "Format all sources");
    assert_says(
        &repo.brief(),
        &["Next: quote the cells", "usage limit"],
        &[],
    );
}

#[test]
fn a_session_that_wakes_is_told_of_the_users_own_commit() {
    let repo = TestRepo::new();
    let sleeper = exporting(&repo);
    repo.write("writer.py", "rewritten by hand");
    repo.commit("Rewrite the writer");
    assert_says(
        &sleeper.prompt("continue"),
        &["Changed by others: 1 commit, touching writer.py"],
        &[],
    );
}
