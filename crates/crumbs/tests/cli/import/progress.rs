use serde_json::{Value, json};

use super::{column, effects, in_json, list, sample_json, sample_text, text};
use crate::support::{TestRepo, assert_says};

const COMPAT: [&str; 2] = ["--compat", "progress"];
const GOAL: &str = "project-progress";

fn expected(name: &str) -> Value {
    sample_json("progress-folder/expected.json")[name].clone()
}

fn call(repo: &TestRepo, tool: &str, arguments: Value) -> Value {
    let (Ok(answer) | Err(answer)) = repo.mcp_with(&COMPAT).call(tool, arguments);
    serde_json::from_str(&answer).unwrap()
}

/// Asserts that an answer is the recorded one, but for the values that name a place or a moment.
#[track_caller]
fn assert_matches(ours: &Value, recorded: &Value, differing: &[&str]) {
    let keys = |answer: &Value| {
        answer
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(keys(ours), keys(recorded));
    for key in keys(ours) {
        if differing.contains(&key.as_str()) {
            assert_eq!(
                std::mem::discriminant(&ours[&key]),
                std::mem::discriminant(&recorded[&key]),
                "{key}"
            )
        } else {
            assert_eq!(ours[&key], recorded[&key], "{key}")
        }
    }
}

/// The titles of the archived notes.
fn kept(repo: &TestRepo) -> Vec<String> {
    let notes = repo
        .records()
        .into_iter()
        .filter(|record| record["kind"] == "note");
    notes.map(|note| text(&note["title"]).to_owned()).collect()
}

#[test]
fn a_folder_in_use_arrives_whole() {
    let (repo, expected) = (
        TestRepo::holding("progress-folder/shop").imported(),
        expected("shop"),
    );
    let summary = call(
        &repo,
        "read_project_progress",
        json!({"project": "Sock Shop"}),
    );
    assert_matches(&summary, &expected["summary"], &["progressPath", "path"]);

    let shown = repo.json(["show", GOAL]);
    let (goal, saved) = (&shown["goal"], &shown["checkpoints"][0]);
    for (key, value) in expected["frontmatter_as_text"].as_object().unwrap() {
        let ours = match key.as_str() {
            "checkpoint_at" => saved["saved"].clone(),
            "base_branch" => saved["branch"].clone(),
            "base_commit" => saved["commit"].clone(),
            "project" => goal["title"].clone(),
            "last_milestone" => goal["milestone"].clone(),
            "updated" => summary["updated"].clone(),
            "deployment_url" => summary["deploymentUrl"].clone(),
            "sensitivity" => summary["sensitivity"].clone(),
            "commit_progress" => summary["commitProgress"].to_string().into(),
            "agent_last_used" => saved["runtime"]["agent"]
                .as_str()
                .unwrap_or("unknown")
                .into(),
            "progress_schema_version" => repo.key(GOAL, "format"),
            "status" | "gate_review" | "gate_tests" | "gate_implementation" => repo.key(GOAL, key),
            _ => repo.key(GOAL, &format!("old_{key}")),
        };
        assert_eq!(ours, *value, "{key}");
    }
    let (source, template) = (
        repo.read("project-progress/Progress.md"),
        sample_text("progress-folder/fresh-init/project-progress/Progress.md"),
    );
    for section in list(&expected["sections"]) {
        let (_, rest) = source
            .split_once(&format!("## {}\n", text(section)))
            .unwrap();
        let lines = rest
            .lines()
            .take_while(|line| !line.starts_with("## "))
            .filter(|line| !template.contains(line));
        lines.for_each(|line| {
            assert_says(
                &shown.to_string(),
                &[line.trim_start_matches(['-', '[', 'x', ']', ' '])],
                &[],
            )
        });
    }
    let with = |status: &str| {
        list(&goal["tasks"])
            .iter()
            .filter(|task| task["status"] == status)
            .count() as u64
    };
    let number = |value: &Value| value.as_u64().unwrap();
    assert_eq!(
        with("pending"),
        number(&expected["tasks"]["open"]) + number(&expected["remaining_work_open"])
    );
    assert_eq!(with("done"), expected["tasks"]["checked"]);
    assert_eq!(list(&saved["done"]).len(), expected["done_items"]);
    assert_eq!(
        list(&shown["archived_done"]).len(),
        expected["archived_done_items"]
    );
    assert_eq!(
        text(&saved["question"]).lines().collect::<Value>(),
        expected["open_questions"]
    );
    // The template has one decision and one entry in the log.
    let template = number(&expected["template_decisions"]) as usize;
    let decisions = column(list(&repo.json(["decision", "ls"])["cards"]), "text");
    assert_eq!(list(&decisions), &list(&expected["decisions"])[template..]);
    assert_eq!(kept(&repo).len() + 1, expected["session_log_entries"]);
    assert_says(
        &repo
            .crumbs(["recall", "end-to-end tests still fail"])
            .stdout,
        &["Session Log: 2026-12-25 14:30"],
        &[],
    );
    assert_says(
        &repo.brief(),
        &["Next: Show the remaining balance under", "Blocked: Finance"],
        &[],
    );
    repo.crumbs(["check"]).success();
}

#[test]
fn the_template_is_not_data() {
    let (repo, expected) = (
        TestRepo::holding("progress-folder/fresh-init").imported(),
        expected("fresh-init"),
    );
    assert_eq!(
        column(&repo.records(), "title"),
        json!([expected["project"]])
    );
    let goal = &repo.json(["show", GOAL])["goal"];
    assert_eq!(goal["status"], expected["status"]);
    assert_eq!(
        json!([
            goal["tasks"],
            goal["criteria"],
            goal["milestone"],
            goal["deployment"]
        ]),
        json!([[], [], null, null])
    );
}

#[test]
fn a_sensitive_folder_stays_out_of_git_and_loses_nothing_to_its_disorder() {
    let (repo, expected) = (
        TestRepo::holding("progress-folder/newer").imported(),
        expected("newer"),
    );
    let summary = call(
        &repo,
        "read_project_progress",
        json!({"project": repo.root.join("project-progress/Progress.md")}),
    );
    for (ours, theirs) in [
        ("project", "project"),
        ("status", "status"),
        ("deploymentUrl", "deployment_url"),
        ("nextAction", "next_action"),
        ("blockers", "blockers"),
        ("lastRuntime", "runtime_memo"),
    ] {
        assert_eq!(summary[ours], expected[theirs], "{ours}");
    }
    assert_eq!(
        text(&summary["resumeSnapshot"]).lines().next().unwrap(),
        expected["snapshot_first_line"]
    );
    let shown = repo.json(["show", GOAL]);
    assert_eq!(
        list(&shown["checkpoints"][0]["done"]).len(),
        expected["done_items"]
    );
    assert_eq!(
        list(&shown["archived_done"]).len(),
        expected["archived_done_items"]
    );
    let mut headings: Vec<_> = kept(&repo)
        .iter()
        .map(|title| title.split_once(": ").unwrap().1.to_owned())
        .collect();
    let moved = list(&expected["compaction_moves"])
        .iter()
        .chain(list(&expected["archived_blocks"]));
    let mut moved: Vec<_> = moved
        .map(|heading| text(heading).trim_end_matches(" (second copy)"))
        .collect();
    headings.sort_unstable();
    moved.sort_unstable();
    assert_eq!(headings, moved);

    let is_out = |record: &Value| {
        record["shelf"] == "private"
            && text(&record["text"]).contains("sensitivity: sensitive\ncommit_progress: false\n")
    };
    assert_eq!(
        repo.records().iter().all(is_out),
        expected["must_stay_out_of_git"]
    );
    assert_eq!(
        repo.git(["status", "--porcelain", ".crumbs"]),
        " M .crumbs/config.toml\n"
    );

    repo.crumbs(["tidy", "--write"]).success();
    let repaired = text(&expected["snapshot_first_line_after_repair"]);
    assert_says(
        &repo.crumbs(["show", GOAL]).success().stdout,
        &[repaired],
        &[],
    );
    assert_says(
        &repo.read(".crumbs/config.toml"),
        &["sensitivity = \"sensitive\"", "commit_progress = false"],
        &[],
    );
    repo.crumbs(["share", GOAL]).exits(1);
}

#[test]
fn a_folder_that_turns_sensitive_leaves_the_shared_shelf() {
    let repo = TestRepo::holding("progress-folder/shop").imported();
    repo.edit(
        "project-progress/Progress.md",
        "commit_progress: true",
        "commit_progress: FALSE",
    );
    assert_eq!(effects(&repo.import()), ["updated"]);
    assert!(
        repo.records()
            .iter()
            .all(|record| record["shelf"] == "private")
    );
    assert!(
        repo.files_holding("Gift cards")
            .iter()
            .all(|file| !file.starts_with(&repo.root))
    );
}

/// The sample's user, whose projects are the shop and two folders beside it.
fn user() -> (TestRepo, TestRepo, TestRepo) {
    let shop = TestRepo::new().with_sample("progress-folder/shop");
    let (warehouse, scratch) = (
        shop.at("../warehouse")
            .with_sample("progress-folder/fresh-init"),
        shop.at("../scratch"),
    );
    for file in ["projects.json", "project-state.json", "Projects.md"] {
        let text = sample_text(&format!("progress-folder/user-data/{file}"))
            .replace("/srv", &in_json(&shop.top()));
        shop.write(shop.home.join(".awesome-progress-tracker").join(file), text);
    }
    (shop, warehouse, scratch)
}

#[test]
fn the_project_list_and_the_opt_outs_carry_over() {
    let ((shop, warehouse, scratch), expected) = (user(), expected("user-data"));
    shop.crumbs(["import", "--dry-run"]).success();
    assert!(!shop.data().exists());
    shop.import();
    let projects = shop.json(["projects"]);
    for (folder, state) in expected["states"].as_object().unwrap() {
        let path = json!(shop.top().join(folder.trim_start_matches("/srv/")));
        let project = list(&projects["projects"])
            .iter()
            .find(|project| project["path"] == path)
            .unwrap();
        assert_eq!(
            project["status"] == "off",
            state == "opted-out",
            "{project}"
        );
    }
    warehouse.import();
    assert_eq!(
        column(
            list(&call(&shop, "list_projects", json!({}))["items"]),
            "project"
        ),
        expected["indexed_projects"]
    );

    scratch.crumbs(["on"]).success();
    assert_eq!(effects(&shop.import()), ["unchanged"]);
    scratch.save("Try a font", "pick one");
}

#[test]
fn the_old_tools_give_their_recorded_answers() {
    let ((shop, warehouse, _), recorded) = (user(), sample_json("progress-folder/outputs.json"));
    shop.import();
    warehouse.import();
    let places = [
        "progressPath",
        "path",
        "updatedAt",
        "indexUpdatedAt",
        "indexAgeMs",
    ];
    let mut listed = call(&shop, "list_projects", json!({}));
    assert_matches(
        &listed["items"][0],
        &recorded["list_projects"]["items"][0],
        &places,
    );
    assert_matches(
        &listed["items"][1],
        &recorded["list_projects"]["items"][1],
        &["path", "nextAction"],
    );
    listed["items"] = recorded["list_projects"]["items"].clone();
    assert_matches(&listed, &recorded["list_projects"], &places);
    for (name, tool, mut arguments, differing) in [
        ("refresh_projects", "refresh_projects", json!({}), ""),
        (
            "read_project_progress",
            "read_project_progress",
            json!({}),
            "",
        ),
        // Here `tidy` archives done items, and no save does.
        (
            "update_project_progress Done",
            "update_project_progress",
            json!({"section": "Done", "content": "- [x] PDF"}),
            "archived",
        ),
        (
            "mark_project_status",
            "mark_project_status",
            json!({"status": "blocked", "last_milestone": "PDF"}),
            "",
        ),
        (
            "set_project_gates",
            "set_project_gates",
            json!({"implementation": "in-progress", "tests": "failing", "review": "done"}),
            "",
        ),
    ] {
        arguments["project"] = "Sock Shop".into();
        assert_matches(
            &call(&warehouse, tool, arguments),
            &recorded[name],
            &[&places[..], &[differing]].concat(),
        );
    }
    assert_eq!(
        call(
            &shop,
            "read_project_progress",
            json!({"project": "Hat Shop"})
        ),
        recorded["unknown project"]
    );
}

#[test]
fn each_section_is_replaced_alone_and_the_status_stays() {
    let repo = TestRepo::holding("progress-folder/shop").imported();
    let update = |section: &str, content: &str| {
        let answer = call(
            &repo,
            "update_project_progress",
            json!({"project": "Sock Shop", "section": section, "content": content}),
        );
        assert_eq!(answer["updated"], true, "{answer}");
    };
    call(
        &repo,
        "mark_project_status",
        json!({"project": "Sock Shop", "status": "paused", "last_milestone": "Form: done"}),
    );
    update("Current State", "The form shows the balance.");
    update("Next Action", "Write the test.");
    update("Blockers", "None.");
    update(
        "Remaining Work",
        "- [x] Show the remaining balance at checkout.\n- [ ] Email the card as a PDF.\n- [ ] Refunds",
    );
    update("Deployment", "https://shop.example.com on Fridays");
    let summary = call(
        &repo,
        "read_project_progress",
        json!({"project": "Sock Shop"}),
    );
    let values = [
        "status",
        "lastMilestone",
        "nextAction",
        "blockers",
        "deploymentUrl",
    ]
    .map(|key| text(&summary[key]));
    assert_eq!(
        values,
        [
            "paused",
            "Form: done",
            "Write the test.",
            "None.",
            "https://shop.example.com"
        ]
    );
    assert_eq!(
        summary["resumeSnapshot"],
        expected("shop")["summary"]["resumeSnapshot"]
    );
    assert_says(
        &repo.brief(),
        &[
            "Current state: The form shows",
            "Last session: Added a row lock",
        ],
        &["API only"],
    );
    let statuses = column(list(&repo.json(["show", GOAL])["goal"]["tasks"]), "status");
    assert_eq!(
        statuses,
        json!([
            "done", "done", "pending", "pending", "done", "done", "dropped", "pending", "pending"
        ])
    );
}

#[test]
fn a_project_without_progress_gets_it_with_the_first_update() {
    let repo = TestRepo::new();
    call(
        &repo,
        "update_project_progress",
        json!({"project": repo.root, "section": "Next Action", "content": "Add a cart"}),
    );
    assert_says(
        &repo.brief(),
        &["Resuming \"shop\"", "Next: Add a cart"],
        &[],
    );
    let read = |project: &Value| call(&repo, "read_project_progress", json!({"project": project}));
    let summary = read(&json!("shop"));
    assert_eq!(read(&summary["progressPath"]), summary);
    assert!(
        read(&json!(repo.top().join("gone/project-progress/Progress.md")))["error"].is_object()
    );
    let refused = call(
        &repo,
        "set_project_gates",
        json!({"project": "shop", "tests": "green"}),
    );
    assert_says(
        text(&refused["error"]["message"]),
        &["`green` is not one of"],
        &[],
    );
}

#[test]
fn the_projects_mark_waits_for_init() {
    let first = TestRepo::holding("progress-folder/newer").imported();
    let repo = TestRepo::new().with_sample("progress-folder/newer");
    let said = repo.crumbs(["import", "--yes"]).success().stdout;
    assert_says(&said, &["at `crumbs init`, so that no agent commits"], &[]);
    assert_eq!(repo.import()["sources"][0]["marks_project"], false);
    assert_eq!(repo.exported()[0]["sensitive"], true);
    assert!(!repo.root.join(".crumbs").exists());
    let said = repo.crumbs(["init"]).success().stderr;
    assert_says(
        &said,
        &[
            "`sensitivity = \"sensitive\"` and",
            "A mark or a secret keeps",
        ],
        &["Commit it", "crumbs share"],
    );
    let settings = ".crumbs/config.toml";
    assert_eq!(repo.read(settings), first.read(settings));
    repo.json(["decision", "add", "Use the vault"]);
    repo.git(["add", ".crumbs"]);
    assert_says(
        &repo.crumbs(["check", "--staged"]).exits(1).stdout,
        &["use-the-vault"],
        &[],
    );

    // From here on, the settings have the last word.
    repo.write(settings, "format = 1\n");
    repo.json(["init"]);
    assert_eq!(repo.exported()[0]["sensitive"], false);
}

#[test]
fn a_finished_project_with_open_work_is_pointed_out_and_takes_updates() {
    for status in ["deployed", "done"] {
        let repo = TestRepo::holding("progress-folder/shop");
        repo.edit(
            "project-progress/Progress.md",
            "status: blocked",
            &format!("status: {status}"),
        );
        let said = repo.crumbs(["import", "--yes"]).success().stdout;
        let reopen = "goal edit project-progress --status active";
        assert_says(
            &said,
            &["no brief", "5 open tasks and a next action", reopen],
            &[],
        );
        let update =
            json!({"project": "Sock Shop", "section": "Next Action", "content": "ship v2"});
        let answer = call(&repo, "update_project_progress", update);
        assert_eq!(answer["updated"], true, "{answer}");
        let read = call(
            &repo,
            "read_project_progress",
            json!({"project": "Sock Shop"}),
        );
        assert_eq!([&read["status"], &read["nextAction"]], [status, "ship v2"]);
        assert_eq!(repo.brief(), "");
        repo.json(reopen.split(' '));
        assert_says(&repo.brief(), &["Next: ship v2"], &[]);
    }
}

#[test]
fn an_update_that_is_refused_for_a_claim_changes_nothing() {
    let repo = TestRepo::holding("progress-folder/shop").imported();
    repo.session("first").json(["goal", "claim", GOAL]);
    let before = repo.records();
    let update = json!({"project": "Sock Shop", "section": "Remaining Work", "content":
        "- [x] Show the remaining balance at checkout.\n- [ ] End-to-end test for a part payment.\n- [ ] Email the card as a PDF.\n- [ ] Refunds"});
    let answer = call(&repo.session("second"), "update_project_progress", update);
    assert_says(
        text(&answer["error"]["message"]),
        &["claimed by first"],
        &[],
    );
    assert_eq!(repo.records(), before);
}
