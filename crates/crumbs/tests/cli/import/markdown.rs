//! Hand-over files, plans and memories in plain Markdown.

use std::path::PathBuf;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{column, effects, list, text};
use crate::support::{TestRepo, assert_says};

const KEY: &str = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");

const HANDOFF: &str = "# Handoff: Refunds

## Goal
Customers can get their money back.

## Current state
The API accepts refunds, but nothing tells the shop yet.

## What was done
- Cart totals
- Refund endpoint

## What didn't work
- Polling the provider: it limits us to one call a minute

## Key decisions
| Decision | Why |
| --- | --- |
| Store cents | Floats drift |

## Blockers
None at the moment.

## Next steps
1. Wire up the refund webhook

## Local setup
Start the tunnel with `make burrow`.
";

const TASK_PLAN: &str = "# Task Plan: Gift cards
<!--
- [ ] An example from the template
-->

## Current Phase
Phase 2

### Phase 1: Storage
**Goal**: Somewhere to keep them
- [x] Schema
- **Status:** complete

### Phase 2: Checkout
- Redeeming
  - [~] Take the code, also when it was
    typed in lower case
    - [x] Field
  - [ ] Lower the total

```text
- [ ] Only an example
```
";

fn holding(files: &[(&str, &str)]) -> TestRepo {
    let repo = TestRepo::initialised();
    files.iter().for_each(|(path, text)| repo.write(path, text));
    repo
}

fn tasks(repo: &TestRepo, goal: &str) -> Vec<String> {
    let shown = repo.json(["show", goal]);
    let line = |task: &Value| format!("{} {}", text(&task["status"]), text(&task["title"]));
    list(&shown["goal"]["tasks"]).iter().map(line).collect()
}

#[test]
fn a_hand_over_file_becomes_the_brief_and_is_kept_whole() {
    let repo = holding(&[("HANDOFF.md", HANDOFF)]).imported();
    assert_snapshot!(repo.crumbs(["resume"]), @r#"
    Resuming "Refunds" (crumb://handoff) on main, saved just now
    Next: 1. Wire up the refund webhook
    Outcome: Customers can get their money back.
    Dead end: Polling the provider: it limits us to one call a minute
    Direction: The API accepts refunds, but nothing tells the shop yet. (From HANDOFF.md: crumb://handoff-md-XXXXXX)
    Decided: Store cents (Floats drift)
    Done, do not redo: Refund endpoint; Cart totals
    "#);
    assert_says(
        &repo.crumbs(["recall", "burrow"]).stdout,
        &["HANDOFF.md"],
        &[],
    );
    let kept = repo.crumbs(["show", "handoff-md"]).success().stdout;
    assert_says(&kept, &HANDOFF.lines().collect::<Vec<_>>(), &[]);
    repo.crumbs(["check"]).success();
}

#[test]
fn checklists_become_tasks_wherever_they_stand() {
    let repo = holding(&[
        ("task_plan.md", TASK_PLAN),
        ("findings.md", "Codes ignore case."),
    ])
    .imported();
    assert_eq!(
        tasks(&repo, "task-plan"),
        [
            "done Schema",
            "in_progress Take the code, also when it was typed in lower case",
            "pending Lower the total"
        ]
    );
    assert_says(
        &repo.brief(),
        &["Resuming \"Gift cards\"", "task 2 of 3"],
        &["Somewhere"],
    );
    assert_says(
        &repo.crumbs(["show", "findings-md"]).stdout,
        &["Codes ignore case."],
        &[],
    );
}

#[test]
fn a_plan_without_checkboxes_goes_by_its_statuses() {
    for plan in [
        "## Schema\n**Status:** complete\n\n## Form\n- Status: `in_progress`\n",
        "| Phase | Status |\n|--|--|\n| Schema | ✅ |\n| Form | In progress |\n",
        "- [completed] Schema\n- [in_progress] Form\n",
    ] {
        let repo = holding(&[(
            ".planning/cards/task_plan.md",
            &format!("# Cards\n\n{plan}"),
        )])
        .imported();
        assert_eq!(
            tasks(&repo, "Cards"),
            ["done Schema", "in_progress Form"],
            "{plan}"
        );
    }
}

#[test]
fn of_a_log_of_sessions_the_last_counts_in_either_order() {
    let old = "## 2026-03-01\n\n**Next:** write the schema\n\n**Blocked:** no database\n\n";
    let new = "## 2026-03-02\n\n**Next:** write the form\n\n**Blocked:** no\u{a0}designs\n\n";
    for log in [[old, new], [new, old]] {
        let repo = holding(&[("docs/handoff.md", &log.concat())]).imported();
        assert_says(
            &repo.brief(),
            &["Next: write the form", "designs"],
            &["schema", "database"],
        );
    }
}

#[test]
fn of_several_specs_the_last_one_begun_is_offered() {
    let repo = holding(&[
        (
            "specs/001-cart/tasks.md",
            "# Tasks: Cart\n\n- [X] T001 Totals\n",
        ),
        (
            "specs/002-refunds/tasks.md",
            "# Tasks: Refunds\n\n- [x] T001 Schema\n- [ ] T002 [P] Webhook\n\n## Next steps\n\nRun the implement command\n",
        ),
        (
            "specs/003-search/tasks.md",
            "# Tasks: Search\n\n- [ ] T001 Index\n",
        ),
        ("specs/003-search/plan.md", "# Not asked for\n"),
    ]);
    let only = repo.json(["import", "specs/003-search", "--dry-run"]);
    assert_eq!(
        column(list(&only["sources"]), "path"),
        json!(["specs/003-search/tasks.md"])
    );
    repo.import();
    assert_says(
        &repo.brief(),
        &["Resuming \"Refunds\"", "Next: T002 [P] Webhook [t002]"],
        &["Cart"],
    );
    assert_eq!(repo.key("specs-001-cart-tasks", "status"), "done");
    assert_eq!(repo.key("specs-003-search-tasks", "status"), "planned");
}

#[test]
fn a_memory_bank_is_one_goal_and_its_brief_reaches_agents() {
    let repo = holding(&[
        (
            "memory-bank/activeContext.md",
            "```markdown\n# Active Context\n\n## Current Focus\nThe refund webhook\n```\n",
        ),
        (
            "memory-bank/progress.md",
            "# Progress\n\n## What works\n- Cart\n\n## What's left\n- [ ] Invoices\n",
        ),
        ("memory-bank/projectbrief.md", "A shop for socks.\n"),
        ("memory-bank/techContext.md", "Runs on Flask.\n"),
    ]);
    let repo = repo.imported();
    let brief = [
        "Next: Invoices",
        "Direction: The refund webhook",
        "do not redo: Cart",
    ];
    assert_says(&repo.brief(), &brief, &[]);
    assert_says(
        &repo.agent("s").read("cart.py"),
        &["A shop for socks."],
        &["Flask"],
    );
    assert_says(
        &repo.crumbs(["recall", "flask"]).stdout,
        &["techContext.md"],
        &[],
    );
}

#[test]
fn claude_codes_memory_of_this_project_stays_private() {
    let repo = TestRepo::initialised();
    let name = repo
        .root
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let config = repo.top().join("claude");
    let memory = config.join("projects").join(&name).join("memory");
    repo.write(
        memory.join("MEMORY.md"),
        "- [Testing](testing.md): use the real database\n",
    );
    repo.write(memory.join("testing.md"), "Mocks hid a broken migration.\n");
    repo.write(
        config.join(format!("projects/{name}-two/memory/MEMORY.md")),
        "Another project\n",
    );
    let repo = repo.with_variables([("CLAUDE_CONFIG_DIR", config.to_str().unwrap())]);
    let imported = repo.import();
    assert_eq!(
        column(list(&imported["sources"][0]["records"]), "shelf"),
        json!(["private", "private"])
    );
    let told = repo.agent("s").read("cart.py");
    assert_says(
        &told,
        &["(crumb://testing-md-", "real database"],
        &["Mocks", "Another"],
    );
    assert_says(
        &repo.crumbs(["show", "testing-md"]).stdout,
        &["Mocks hid"],
        &[],
    );
}

#[test]
fn any_file_can_be_named_and_only_one_with_work_in_it_is_a_goal() {
    let repo = holding(&[
        (
            "TODO.md",
            "- [ ] Refunds\n\n```json\n{\"breadcrumbs\": []}\n```\n",
        ),
        ("Über uns.md", "# About\n\nWe sell socks.\n"),
        (
            "task_plan.md",
            "# Task Plan: [Brief Description]\n\n- [ ] Understand the request\n",
        ),
        ("backlog", "#!/bin/sh\n"),
    ]);
    let kinds = |path| {
        column(
            list(&repo.json(["import", path, "--yes"])["sources"][0]["records"]),
            "kind",
        )
    };
    assert_eq!(kinds("TODO.md"), json!(["goal", "checkpoint", "note"]));
    assert_eq!(kinds("Über uns.md"), json!(["note"]));
    assert_eq!(kinds("."), json!(["note"]));
}

#[test]
fn a_repeat_adds_nothing_and_a_rewrite_replaces_what_it_outdates() {
    let repo = holding(&[("HANDOFF.md", HANDOFF), ("task_plan.md", TASK_PLAN)]).imported();
    repo.commit("Import");
    assert_eq!(effects(&repo.teammate("clone").import()), ["unchanged"]);
    assert_eq!(
        effects(&repo.json(["import", "HANDOFF.md", "--yes"])),
        ["unchanged"]
    );

    repo.crumbs(["decision", "add", "Mail a receipt", "--goal", "handoff"])
        .success();
    let rewritten = HANDOFF
        .replace("Store cents", "Store minor units")
        .replace("Wire up", "Test");
    repo.write("HANDOFF.md", rewritten);
    repo.import();
    let now = [
        "Next: 1. Test the refund webhook",
        "Store minor units",
        "Mail a receipt",
    ];
    assert_says(&repo.brief(), &now, &["Wire up", "Store cents"]);
    assert_eq!(effects(&repo.import()), ["unchanged"]);

    repo.write("HANDOFF.md", HANDOFF);
    repo.import();
    let brief = repo.crumbs(["resume", "--goal", "handoff"]).stdout;
    assert_says(&brief, &["Store cents", "Wire up"], &["minor units"]);
}

#[test]
fn a_file_that_was_committed_long_ago_does_not_displace_todays_work() {
    let repo = holding(&[("HANDOFF.md", HANDOFF)]);
    let then = repo.with_variables([("GIT_COMMITTER_DATE", "2024-01-01T00:00:00Z")]);
    then.commit("Hand over");
    repo.save("Search", "build the index");
    // As a checkout does.
    repo.write("HANDOFF.md", HANDOFF);
    repo.import();
    assert_says(
        &repo.session("other").brief(),
        &["Next: build the index"],
        &[],
    );
    assert_says(
        text(&repo.key("handoff-checkpoint", "saved")),
        &["2024-01-01"],
        &[],
    );
}

#[test]
fn secrets_are_masked_and_what_was_private_stays_so() {
    let repo = holding(&[
        (
            "HANDOFF.md",
            &format!("---\nprivate: true\n---\n## Next\nUse {KEY}\n"),
        ),
        (
            "task_plan.md",
            &format!("# Rotate {KEY}\n\n- [ ] Revoke {KEY}\n\n## Decisions\n- Keep {KEY}\n"),
        ),
        ("findings.md", "Only for me\n"),
        (".gitignore", "findings.md\n"),
    ]);
    let repo = repo.imported();
    assert_eq!(
        repo.files_holding("0123456789abcdefghij"),
        [] as [PathBuf; 0]
    );
    let shelves = [
        "handoff",
        "handoff-checkpoint",
        "handoff-md",
        "findings-md",
        "task-plan",
    ]
    .map(|id| repo.json(["show", id])["shelf"].clone());
    assert_eq!(
        shelves,
        ["private", "private", "private", "private", "shared"]
    );
}

#[test]
#[cfg(unix)]
fn a_link_brings_in_nothing_from_elsewhere() {
    let repo = holding(&[
        ("docs/HANDOFF.md", HANDOFF),
        ("memory-bank/projectbrief.md", "Socks\n"),
    ]);
    repo.write(repo.top().join("diary.md"), "Dear diary\n");
    for (target, link) in [
        (repo.root.join("docs/HANDOFF.md"), "HANDOFF.md"),
        (repo.top().join("diary.md"), "task_plan.md"),
        (repo.top().join("diary.md"), "memory-bank/diary.md"),
    ] {
        std::os::unix::fs::symlink(target, repo.root.join(link)).unwrap();
    }
    let imported = repo.import();
    assert_eq!(
        column(list(&imported["sources"]), "path"),
        json!(["memory-bank", "docs/HANDOFF.md"])
    );
    assert_says(&repo.crumbs(["export"]).stdout, &[], &["Dear diary"]);
}

#[test]
fn other_ways_to_save_or_type_a_file_give_the_same_brief() {
    let brief = |bytes: Vec<u8>| {
        let repo = TestRepo::new();
        repo.write("HANDOFF.md", bytes);
        repo.imported().brief()
    };
    let windows = format!("\u{feff}{}", HANDOFF.replace('\n', "\r\n"));
    let clean = brief(HANDOFF.into());
    for variant in [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        HANDOFF
            .replace("## Next steps", "## 🚀 **NEXT STEPS:**")
            .into(),
        HANDOFF
            .replace("## Next steps", "Next steps\n----------")
            .into(),
        HANDOFF
            .replace("\n- ", "\n* ")
            .replace("\n## ", "\n---\n\n##\u{a0}")
            .into(),
    ] {
        assert_eq!(brief(variant), clean);
    }
}

#[test]
fn forgetting_an_imported_goal_takes_the_copy_of_its_file_along() {
    let repo = TestRepo::new();
    repo.write("HANDOFF.md", HANDOFF);
    repo.write("task_plan.md", TASK_PLAN);
    repo.crumbs(["import", "--yes"]).success();
    assert!(!repo.files_holding("make burrow").is_empty());
    repo.crumbs(["forget", "refunds", "--yes"]).success();
    assert_eq!(repo.files_holding("make burrow"), Vec::<PathBuf>::new());
    assert!(!repo.files_holding("Task Plan: Gift cards").is_empty());
}
