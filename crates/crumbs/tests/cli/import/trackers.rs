//! The issues of beads and Backlog.md.

use std::path::PathBuf;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::effects;
use crate::support::{TestRepo, assert_says};

const ISSUES: &str = ".beads/issues.jsonl";

fn issue(id: &str, title: &str, more: Value) -> Value {
    let mut issue = json!({
        "id": id, "title": title, "status": "open", "priority": 2, "issue_type": "task",
        "created_at": "2026-03-01T09:00:00.5-08:00", "updated_at": "2026-03-02T09:00:00Z",
    });
    issue
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    issue
}

fn on(kind: &str, other: &str) -> Value {
    json!([{"depends_on_id": other, "type": kind}])
}

fn shop() -> Vec<Value> {
    vec![
        issue(
            "bd-a1",
            "Refunds",
            json!({"issue_type": "epic", "priority": 0}),
        ),
        issue(
            "bd-a1.1",
            "Webhook",
            json!({
                "dependencies": on("parent-child", "bd-a1"),
                "description": "Tell the shop.\n\n## Tasks\n- [ ] not a task",
                "acceptance_criteria": "- [x] Signed\n- [ ] Retried\n- Logged",
                "comments": [{"author": "agent", "text": "The sandbox is flaky", "created_at": "2026-03-02"}],
                "labels": ["api", "money"],
            }),
        ),
        issue(
            "bd-b2",
            "Receipts",
            json!({"priority": 1, "dependencies": on("blocks", "bd-a1.1")}),
        ),
        issue(
            "bd-c3",
            "Cart",
            json!({"status": "closed", "close_reason": "Shipped"}),
        ),
        issue(
            "bd-d4",
            "Dark mode",
            json!({"status": "deferred", "priority": 0}),
        ),
        issue(
            "bd-e5",
            "Search",
            json!({"priority": 3, "dependencies": on("related", "bd-b2")}),
        ),
        json!({"_type": "memory", "key": "tests", "value": "Run the tests with -race"}),
    ]
}

fn lines(issues: &[Value]) -> String {
    issues.iter().map(|issue| format!("{issue}\n")).collect()
}

fn beads(text: &str) -> TestRepo {
    let repo = TestRepo::initialised();
    repo.write(ISSUES, text);
    repo
}

#[test]
fn issues_become_the_roadmap_with_their_order_and_what_they_wait_on() {
    let repo = beads(&lines(&shop())).imported();
    assert_snapshot!(repo.crumbs(["goal", "ls"]), @"
    bd-a1    planned       Refunds    waits on bd-a1-1
    bd-b2    planned       Receipts   waits on bd-a1-1
    bd-a1-1  planned  1/2  Webhook    next: Retried
    bd-e5    planned       Search
    bd-d4    planned       Dark mode
    ");
    assert_says(
        &repo.brief(),
        &[
            "\"Webhook\"",
            "1 of 2 tasks",
            "Next: Retried",
            "Done when: Logged",
        ],
        &[],
    );
    assert_says(
        &repo.crumbs(["recall", "flaky sandbox"]).stdout,
        &["bd-a1-1"],
        &[],
    );
    assert_says(&repo.agent("s").read("cart.py"), &["-race"], &[]);
    assert_eq!(repo.key("bd-a1-1", "old_labels"), "api, money");
    assert_eq!(repo.key("bd-c3", "reason"), "Shipped");
    repo.crumbs(["check"]).success();
}

#[test]
fn a_later_import_follows_the_tracker_and_keeps_what_was_added_here() {
    let mut issues = shop();
    let repo = beads(&lines(&issues)).imported();
    assert_eq!(effects(&repo.import()), ["unchanged"]);
    repo.crumbs(["task", "add", "Mail them", "--goal", "bd-b2"])
        .success();
    issues[1]["status"] = "closed".into();
    // After a merge the file has both versions of an issue.
    let begun = json!({"status": "in_progress", "notes": "The template is half done", "updated_at": "2026-03-05T09:00:00Z"});
    issues.insert(0, issue("bd-b2", "Receipts", begun));
    repo.write(ISSUES, lines(&issues));
    repo.import();
    let brief = [
        "Resuming \"Receipts\"",
        "Next: Mail them",
        "Direction: The template is half done",
    ];
    assert_says(&repo.brief(), &brief, &["Webhook"]);
    assert_eq!(effects(&repo.import()), ["unchanged"]);
}

#[test]
fn other_ways_to_save_the_issues_give_the_same_records() {
    let clean = lines(&shop());
    let repo = beads(&clean).imported();
    for text in [
        format!("\u{feff}\n{}", clean.replace('\n', "\r\n\r\n")),
        format!("{:#}", json!(shop())),
    ] {
        repo.write(ISSUES, text);
        assert_eq!(effects(&repo.import()), ["unchanged"]);
    }
}

#[test]
fn a_damaged_line_is_named_and_nothing_comes_in() {
    for (line, cause) in [
        ("{\"id\": \"bd-x\", \"tit", "issues.jsonl:8: bad JSON"),
        ("{\"title\": \"x\"}", "issues.jsonl:8: an issue needs"),
        ("<<<<<<< HEAD", "issues.jsonl:8: unresolved merge conflict"),
    ] {
        let repo = beads(&(lines(&shop()) + line));
        assert_says(
            &repo.crumbs(["import", "--yes"]).exits(1).stdout,
            &[cause],
            &[],
        );
        assert_eq!(repo.records(), [] as [Value; 0]);
    }
}

#[test]
fn an_issue_can_neither_leak_a_secret_nor_choose_its_path() {
    let key = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");
    let more = json!({"design": key, "metadata": {"password": "hunter2hunter2"}});
    let repo = beads(&lines(&[issue("../../up", &format!("Revoke {key}"), more)])).imported();
    for secret in ["0123456789abcdefghij", "hunter2hunter2"] {
        assert_eq!(repo.files_holding(secret), [] as [PathBuf; 0]);
    }
    assert!(
        repo.file_of("Revoke")
            .starts_with(repo.root.join(".crumbs/goals"))
    );
}

#[test]
fn backlog_tasks_become_goals_and_their_criteria_tasks() {
    let repo = TestRepo::initialised();
    for (path, text) in [
        (
            "tasks/task-2 - Form.md",
            "---\nid: TASK-2\ntitle: 'Form: redeem'\nstatus: In Progress\nassignee: @agent\n\
            created_date: '2026-03-01 09:30'\ndependencies:\n  - task-1\n---\n\n## Description\n\n\
            <!-- SECTION:DESCRIPTION:BEGIN -->\nTake a code.\n<!-- SECTION:DESCRIPTION:END -->\n\n\
            ## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 Has a field\n- [ ] #2 Lowers the total\n<!-- AC:END -->\n\n\
            ## Implementation Notes\n\nRounding is open.\n",
        ),
        (
            "tasks/task-3 - Mail.md",
            "---\nid: task-3\ntitle: Mail\nstatus: Icebox\ndependencies: [task-2]\n---\n",
        ),
        (
            "completed/task-1 - Schema.md",
            "---\nid: task-1\ntitle: Schema\nstatus: Done\n---\n",
        ),
        (
            "archive/tasks/task-2 - Old.md",
            "---\nid: task-2\ntitle: Coupons\nstatus: To Do\n---\n",
        ),
        (
            "decisions/decision-1 - Cents.md",
            "---\nid: decision-1\ntitle: Use cents\nstatus: accepted\n---\nFloats drift.\n",
        ),
        ("docs/doc-1 - Style.md", "Two spaces.\n"),
    ] {
        repo.write(format!("backlog/{path}"), text);
    }
    assert_snapshot!(repo.crumbs(["import", "--yes"]), @"
    Backlog.md  backlog
      new           4 goals, 1 checkpoint, 1 decision, 1 archived record
      kept as       7 shared
        crumb://task-2          Form: redeem
        crumb://task-3          Mail
        crumb://task-1          Schema
        crumb://coupons-XXXXXX  Coupons
      note: the status `Icebox` is not known, so those goals are planned
    --- stderr
    Imported into shop. `crumbs` shows what the next agent gets.
    ");
    let brief = [
        "Resuming \"Form: redeem\" (crumb://task-2)",
        "Next: #2 Lowers the total",
        "Direction: Rounding is open.",
        "Use cents (Floats drift.)",
    ];
    assert_says(&repo.brief(), &brief, &["BEGIN", "Waits on", "Coupons"]);
    assert_eq!(repo.key("task-3", "after"), "task-2");
    assert_eq!(repo.key("task-2", "old_assignee"), "@agent");
    assert_eq!(effects(&repo.import()), ["unchanged"]);
}
