//! What an agent is told when it changes or moves annotated code.

use insta::assert_snapshot;
use serde_json::json;

use super::{ROUNDING, shop, shop_with_warning, vat};
use crate::support::{Agent, TestRepo, assert_says, stable};

const CHANGED: &str = "You have just changed code that is under a warning";

#[track_caller]
fn replace(agent: &Agent, old: &str, new: &str) -> String {
    let text = agent.shell.read("src/money.js");
    assert!(text.contains(old));
    agent.write("src/money.js", &text.replacen(old, new, 1))
}

#[test]
fn an_edit_under_a_warning_is_reported_at_once_and_others_are_not() {
    let agent = shop_with_warning().agent("a");
    assert_says(
        &replace(&agent, "toFixed(2)", "toFixed(3)"),
        &[ROUNDING],
        &[CHANGED],
    );
    assert_snapshot!(stable(&replace(&agent, "Math.ceil", "Math.round")), @r"
    <crumbtrail>
    You have just changed code that is under a warning. Check that the change respects it; if it does not, undo it or tell the user.
    Warning on src/money.js:6-9 (vat): VAT rounds up on purpose. (crumb://vat-rounds-up-on-purpose-XXXXXX)
      stale: the code has changed since
        - return Math.ceil(exactAmount);
        + return Math.round(exactAmount);
    </crumbtrail>
    ");
    assert_eq!(replace(&agent, "export", "// Money.\nexport"), "");
    assert_says(
        &replace(&agent, "Math.round", "Math.floor"),
        &[CHANGED],
        &[],
    );
    assert_eq!(replace(&agent, "Math.floor", "Math.ceil"), "");
    assert_says(&replace(&agent, "Math.ceil", "Math.round"), &[CHANGED], &[]);
}

#[test]
fn someone_elses_change_is_not_blamed_on_the_agent() {
    let repo = shop_with_warning();
    repo.edit("src/money.js", "Math.ceil", "Math.round");
    assert_says(
        &replace(&repo.agent("a"), "toFixed(2)", "toFixed(3)"),
        &["stale"],
        &[CHANGED],
    );
}

#[test]
fn an_edit_through_the_shell_is_reported_too() {
    let agent = shop_with_warning().agent("a");
    agent.read("src/money.js");
    let said = agent.run("cd src && sed -i s/ceil/floor/ money.js", |repo| {
        repo.edit("src/money.js", "ceil", "floor");
        (0, String::new())
    });
    assert_says(&said, &[CHANGED, "+ return Math.floor"], &[]);
}

#[test]
fn deleting_the_folder_around_a_warning_is_reported() {
    let remove = |repo: &TestRepo| {
        std::fs::remove_dir_all(repo.root.join("src")).unwrap();
        (0, String::new())
    };
    for command in ["rm -rf src", "git rm -rq src/", "cd src && rm -r ../src"] {
        let agent = shop_with_warning().agent("a");
        assert_eq!(agent.run("rm -rf sr src2", |_| (0, String::new())), "");
        assert_eq!(agent.run(command, |_| (1, "Permission denied".into())), "");
        assert_says(&agent.run(command, remove), &[CHANGED, ROUNDING], &[]);
        assert_eq!(agent.run(command, |_| (0, String::new())), "");
    }
}

#[test]
fn an_edit_is_reported_even_if_no_hook_ran_before_it() {
    let repo = shop_with_warning();
    let (agent, edit) = (
        repo.agent("a"),
        json!({"tool_name": "Edit", "tool_input": {"file_path": "src/money.js"}}),
    );
    repo.edit("src/money.js", "ceil", "floor");
    assert_says(&agent.fire("PostToolUse", edit.clone()), &[CHANGED], &[]);
    repo.edit("src/money.js", "toFixed(2)", "toFixed(3)");
    assert_eq!(agent.fire("PostToolUse", edit), "");
}

#[test]
fn a_warning_on_a_whole_file_is_raised_once() {
    let repo = shop();
    repo.add([
        "note",
        "add",
        "src/money.js",
        "Generated; edit the template.",
    ]);
    let agent = repo.agent("a");
    agent.read("src/money.js");
    assert_says(&replace(&agent, "ceil", "floor"), &[CHANGED], &[]);
    assert_eq!(replace(&agent, "1000", "1e3"), "");
}

#[test]
fn lines_named_by_hand_are_watched_although_they_shift() {
    let repo = shop();
    repo.write(
        ".crumbs/notes/up.md",
        "---\npath: src/money.js\nlines: 8\n---\nRounds up.\n",
    );
    let agent = repo.agent("a");
    assert_says(&replace(&agent, "ceil", "floor"), &[CHANGED], &[]);
    assert_eq!(replace(&agent, "export", "// Money.\nexport"), "");
}

#[test]
fn a_note_is_there_after_the_agent_has_moved_its_file() {
    let repo = shop_with_warning();
    let agent = repo.agent("a");
    let moved = agent.run("git mv src lib", |repo| (0, repo.git(["mv", "src", "lib"])));
    let said = moved + &agent.read("lib/money.js");
    assert_says(
        &said,
        &[
            "Warning on lib/money.js:6-9 (vat)",
            "moved from src/money.js",
        ],
        &[CHANGED],
    );
}

#[test]
fn a_note_is_there_after_the_agent_has_moved_its_function() {
    // Pasted first, the code is never gone.
    let repo = shop_with_warning();
    let agent = repo.agent("a");
    agent.read("src/money.js");
    assert_eq!(
        agent.write("src/tax.js", vat()) + &replace(&agent, vat(), ""),
        ""
    );
    assert_says(
        &repo.agent("b").read("src/tax.js"),
        &["src/tax.js:2-5 (vat)"],
        &[],
    );
    assert_eq!(repo.agent("c").read("src/money.js"), "");

    let repo = shop_with_warning();
    let agent = repo.agent("a");
    agent.read("src/money.js");
    assert_snapshot!(stable(&replace(&agent, vat(), "")), @r"
    <crumbtrail>
    You have just changed code that is under a warning. Check that the change respects it; if it does not, undo it or tell the user.
    Warning on src/money.js#vat: VAT rounds up on purpose. (crumb://vat-rounds-up-on-purpose-XXXXXX)
      missing: the code that was at src/money.js#vat is gone
    </crumbtrail>
    ");
    agent.write("src/tax.js", vat());
    assert_says(
        &agent.write("src/tax.js", &vat().replace("ceil", "floor")),
        &[CHANGED, "src/tax.js:2-5"],
        &[],
    );
}
