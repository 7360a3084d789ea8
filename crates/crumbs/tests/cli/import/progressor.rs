use serde_json::{Value, json};

use super::{column, in_json, list, sample_json, sample_text, text};
use crate::support::{TestRepo, assert_says};

const COMPAT: [&str; 2] = ["--compat", "progressor"];

fn imported(name: &str) -> (TestRepo, Value) {
    let repo = TestRepo::holding(&format!("progressor/{name}")).imported();
    repo.crumbs(["check"]).success();
    (repo, sample_json("progressor/expected.json")[name].clone())
}

/// Each goal in the roadmap's order, with its progress and its current and next task.
fn goals(repo: &TestRepo) -> Vec<Value> {
    let full = |listed: &Value| {
        let resumed = repo.json(["resume", "--goal", text(&listed["ref"])]);
        let mut goal = resumed["goal"].clone();
        let current = list(&goal["tasks"])
            .iter()
            .find(|task| task["status"] == "in_progress");
        goal["current"] = current.map(|task| task["id"].clone()).into();
        goal["next"] = resumed["next_task"]["id"].clone();
        goal["id"] = text(&listed["ref"]).trim_start_matches("crumb://").into();
        goal["progress"] = format!("{}/{}", listed["tasks_done"], listed["tasks"]).into();
        goal
    };
    list(&repo.json(["goal", "ls", "--all"])["goals"])
        .iter()
        .map(full)
        .collect()
}

fn cards(repo: &TestRepo, kind: &str) -> Value {
    column(list(&repo.json([kind, "ls", "--all"])["cards"]), "text")
}

/// A detour as the samples describe one.
fn detour(ours: &Value) -> Value {
    let status = match ours["ending"].as_str() {
        None => "open",
        Some("merge") => "merged back",
        Some("return") => "returned",
        Some(_) => "recalibrated",
    };
    json!({"id": ours["id"], "title": ours["title"], "branched_from": ours["from"], "status": status})
}

#[test]
fn a_roadmap_arrives_with_every_id_and_detour() {
    let (repo, expected) = imported("shop");
    let (goals, wanted) = (goals(&repo), &expected["sell-gift-cards"]);
    let total = |key: &str| {
        goals
            .iter()
            .map(|goal| list(&goal[key]).len())
            .sum::<usize>()
    };
    let counts = json!({
        "goals": goals.len(), "tasks": total("tasks"), "detours": total("detours"),
        "ideas": list(&cards(&repo, "idea")).len(), "standing_instructions": list(&cards(&repo, "rule")).len(),
    });
    assert_eq!(counts, expected["counts"]);
    for (goal, listed) in goals.iter().zip(list(&expected["goals"])) {
        let in_file = &listed["status_in_file"];
        assert_eq!(
            goal["status"],
            *if in_file == "active" {
                &wanted["status_when_claim_is_stale"]
            } else {
                in_file
            }
        );
        assert_eq!(list(&goal["tasks"]).len(), listed["tasks"]);
        ["id", "title", "progress"]
            .iter()
            .for_each(|key| assert_eq!(goal[key], listed[key]));
    }
    assert_eq!(goals[4]["reason"], expected["dropped_goal_reason"]);

    let (goal, tasks) = (&goals[1], list(&goals[1]["tasks"]));
    let old = |id: &str| repo.json(["show", &format!("progressor://sell-gift-cards/{id}")]);
    let ids = |status: &str| column(tasks.iter().filter(|task| task["status"] == status), "id");
    let by = |key: &str| {
        let linked = tasks.iter().filter(|task| task[key].is_string());
        linked
            .map(|task| (text(&task["id"]), task[key].clone()))
            .collect::<Value>()
    };
    let claim = &wanted["claim"];
    let claimed_by = format!(
        "{} (pid {}) since {}",
        text(&claim["session"]),
        claim["pid"],
        text(&claim["since"])
    );
    assert_eq!(
        repo.key("progressor://sell-gift-cards", "old_claimed_by"),
        claimed_by
    );
    let found = json!({
        "outcome": goal["outcome"], "claim": claim, "status_when_claim_is_stale": goal["status"], "current": goal["current"],
        "current_title": old("t5")["title"], "next": goal["next"], "done": ids("done"), "dropped": ids("dropped"),
        "dropped_by": by("dropped_by"), "added_by": by("added_by"), "t4_code": old("t4")["task"]["files"],
        "t4_summary": old("t4")["task"]["summary"], "t6_reason": old("t6")["task"]["reason"],
        "detours": list(&goal["detours"]).iter().map(detour).collect::<Value>(), "open_detour_reason": old("d4")["detour"]["reason"],
    });
    assert_eq!(found, *wanted);
    for (id, target) in expected["ideas"].as_object().unwrap() {
        let idea = repo.json(["show", &format!("progressor://roadmap/{id}")]);
        let target = target
            .as_str()
            .map(|old| repo.json(["show", old])["ref"].clone());
        assert_eq!(idea["card"]["promoted_to"], Value::from(target));
    }
    assert_eq!(cards(&repo, "rule"), expected["standing_instructions"]);
    repo.crumbs(["show", "progressor://sell-gift-cards/t"])
        .exits(1);
    repo.crumbs(["show", "progressor://sell"]).exits(1);
}

#[test]
fn the_claimed_goal_is_offered_and_instructions_wait_to_be_accepted() {
    let (repo, _) = imported("shop");
    assert_says(
        &repo.brief(),
        &["Resuming \"Sell gift cards\"", "Keep every amount"],
        &["Rule: Keep"],
    );
    repo.crumbs(["rule", "trust"]).success();
    assert_says(
        &repo.brief(),
        &["Rule: Keep every amount in whole cents"],
        &[],
    );
}

#[test]
fn files_edited_by_hand_are_read_as_the_tool_reads_them() {
    let (repo, expected) = imported("hand-edited");
    let (goals, wanted) = (goals(&repo), &expected["returns"]);
    assert_eq!(goals.len(), list(&expected["goals"]).len());
    for (goal, listed) in goals.iter().zip(list(&expected["goals"])) {
        assert_eq!(
            goal["id"],
            *listed.get("id_at_next_write").unwrap_or(&listed["id"])
        );
        ["title", "status"]
            .iter()
            .for_each(|key| assert_eq!(goal[key], listed[key]));
    }
    assert_eq!(
        repo.key("returns", "old_owner"),
        expected["goals"][0]["unknown_details"]["owner"]
    );
    let task = |task: &Value| {
        let id = Some(&task["id"]).filter(|id| **id != wanted["id_given_to_tell_support"]);
        json!([id, task["title"], task["status"]])
    };
    assert_eq!(
        list(&goals[0]["tasks"]).iter().map(task).collect::<Value>(),
        wanted["tasks"]
    );
    ["current", "next"]
        .iter()
        .for_each(|key| assert_eq!(goals[0][key], wanted[key]));
    let mut found = detour(&goals[0]["detours"][0]);
    found.as_object_mut().unwrap().remove("title");
    assert_eq!(json!([found]), wanted["detours"]);
    assert_eq!(cards(&repo, "rule"), expected["standing_instructions"]);
    let (plans, files) = (
        json!(goals).to_string(),
        column(&repo.records(), "text").to_string(),
    );
    for words in list(&expected["not_items"]).iter().map(text) {
        assert_says(&plans, &[], &[words]);
        assert_says(&files, &[words], &[]);
    }
    assert_says(
        &files,
        &[
            "Mara has the carrier login",
            "priority: high",
            "Monday meeting",
        ],
        &[],
    );
}

#[test]
fn later_additions_arrive_and_talk_stays_private() {
    let (repo, expected) = imported("later");
    let goals = goals(&repo);
    assert_eq!(goals.len(), expected["goals"]);
    ["status", "current", "next", "progress"]
        .iter()
        .for_each(|key| assert_eq!(goals[0][key], expected[key]));
    let doc = crumbtrail_model::doc::Doc::parse(&repo.read(".crumbs/goals/express-checkout.md"));
    let items = doc.items(crumbtrail_model::doc::Section(&["Tasks"]));
    let item = |id: &str| {
        items
            .iter()
            .find(|item| item.id.as_deref() == Some(id))
            .unwrap()
    };
    for task in list(&goals[0]["tasks"]) {
        let (id, status) = (text(&task["id"]), text(&task["status"]).replace('_', " "));
        assert_eq!(
            item(id).detail("state").unwrap_or(&status),
            expected["task_states"][id]
        );
    }
    let minutes = expected["t1_estimate_minutes"].as_u64().unwrap();
    assert_eq!(
        item("t1").detail("estimate").unwrap(),
        format!("{}h {}m", minutes / 60, minutes % 60)
    );
    for (id, state) in ["notes", "hand_tests"]
        .iter()
        .flat_map(|key| expected[key].as_object().unwrap())
    {
        assert_eq!(
            repo.key(&format!("progressor://express-checkout/{id}"), "old_state"),
            *state
        );
    }
    assert_eq!(cards(&repo, "decision"), expected["decisions"]);
    assert_eq!(cards(&repo, "rule")[0], expected["hard_rules"][0]);
    assert!(list(&cards(&repo, "idea")).contains(&expected["wishes"][0]));
    assert_says(
        &repo.agent("one").read("cart.py"),
        &[text(&expected["context"])],
        &[],
    );

    let talk = repo.read(format!(
        ".progressor/{}",
        text(&expected["private_must_stay_out_of_git"][0])
    ));
    for words in ["biggest customer", "Order and pay"] {
        let files = repo.files_holding(words);
        assert!(talk.contains(words) && !files.is_empty());
        assert!(
            files.iter().all(|file| file.starts_with(repo.data())),
            "{files:?}"
        );
    }
    assert_eq!(
        repo.key("progressor://express-checkout/m1", "commit_progress"),
        "false"
    );
}

#[test]
fn a_plan_that_git_was_told_to_leave_out_is_private() {
    let shelves = |ignore: &str, rule: &str| {
        let repo = TestRepo::holding("progressor/shop");
        repo.write(ignore, rule);
        repo.import();
        let private = repo
            .records()
            .into_iter()
            .filter(|record| record["shelf"] == "private");
        private
            .map(|record| record["ref"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(shelves(".progressor/.gitignore", "*\n").len(), 10);
    assert_eq!(shelves(".gitignore", ".progressor/\n").len(), 10);
    assert_eq!(shelves(".gitignore", "search.md\n"), ["crumb://search"]);
}

#[test]
fn two_roadmaps_in_one_repository_do_not_clash() {
    let repo = TestRepo::initialised();
    for folder in ["web", "app"] {
        repo.at(folder).with_sample("progressor/shop").import();
    }
    assert_eq!(repo.records().len(), 20);
    assert_says(
        &repo
            .crumbs(["show", "progressor://search/t1"])
            .exits(1)
            .stderr,
        &["app-search", "web-search"],
        &[],
    );
    assert_eq!(
        repo.json(["show", "web-progressor-roadmap-i1"])["card"]["promoted_to"],
        "crumb://web-wish-lists"
    );
}

#[test]
fn its_list_of_projects_is_read() {
    let repo = TestRepo::new();
    let other = repo.at("../till");
    let list = sample_text("progressor/projects.json").replace("/srv/shop", &in_json(&other.root));
    repo.write("projects.json", list);
    repo.json(["import", "projects.json", "--yes"]);
    assert_eq!(
        repo.json(["projects"])["projects"][0]["path"],
        json!(other.root)
    );
}

#[test]
fn the_old_tools_work_on_an_imported_plan() {
    let (repo, _) = imported("shop");
    let mut mcp = repo.session("one").mcp_with(&COMPAT);
    let mut call = |tool: &str, arguments: Value| {
        mcp.call(tool, arguments)
            .unwrap_or_else(|error| panic!("{tool}: {error}"))
    };
    assert_eq!(call("release_goal", json!({})), "No goal is claimed.");
    call("claim_goal", json!({"goal": "sell-gift-cards"}));
    assert_says(
        &call("get_status", json!({})),
        &[
            "Fix the test database",
            "Refund to a card",
            "whole cents",
            "Wish lists",
        ],
        &[],
    );
    assert_says(
        &call(
            "get_item",
            json!({"ref": "progressor://sell-gift-cards/t4"}),
        ),
        &["Lock the row", "sell-gift-cards.md:"],
        &[],
    );
    call(
        "end_detour",
        json!({"ending": "merge back", "tasks": [{"title": "Ignored"}]}),
    );
    call(
        "complete_task",
        json!({"task": "t5", "code": ["src/ui/badge.js"]}),
    );
    call("promote_idea", json!({"idea": "i3", "to": "task"}));
    call("start_task", json!({"task": "t9"}));
    call(
        "update_task",
        json!({"task": "^t7", "summary": "Part refunds too"}),
    );
    call("drop_task", json!({"task": "t8", "reason": "Nobody asked"}));
    call(
        "add_goal",
        json!({"title": "Logo", "done": true, "tasks": [{"title": "Draw", "done": true}]}),
    );
    call(
        "add_tasks",
        json!({"tasks": [{"title": "Announce", "done": true}]}),
    );
    call(
        "move_goal",
        json!({"goal": "search", "before": "catalogue-layout"}),
    );
    call(
        "update_goal",
        json!({"goal": "search", "title": "Faster search", "outcome": "Under 50 ms"}),
    );
    call(
        "drop_goal",
        json!({"goal": "wish-lists", "reason": "Later"}),
    );
    let goals = goals(&repo);
    assert_eq!(
        column(&goals, "status"),
        json!(["paused", "done", "active", "dropped", "dropped", "done"])
    );
    assert_eq!(
        (&goals[0]["title"], &goals[0]["outcome"]),
        (&json!("Faster search"), &json!("Under 50 ms"))
    );
    let tasks = &list(&goals[2]["tasks"])[4..];
    assert_eq!(
        column(tasks, "status"),
        json!([
            "done",
            "dropped",
            "pending",
            "dropped",
            "in_progress",
            "done"
        ])
    );
    assert_eq!(
        tasks[0]["files"],
        json!(["src/ui/checkout.js", "src/ui/badge.js"])
    );
    assert_eq!(tasks[2]["summary"], "Part refunds too");
}

#[test]
fn the_old_tools_take_a_new_goal_to_its_end() {
    let repo = TestRepo::new();
    let mut mcp = repo.mcp_with(&COMPAT);
    let mut call = |tool: &str, arguments: Value| mcp.call(tool, arguments);
    call("add_goal", json!({"title": "Ship to Norway", "tasks": [{"title": "Customs", "done": true}, {"title": "Rates"}]})).unwrap();
    assert_eq!(
        repo.json(["goal", "ls"])["goals"][0]["claimed_by"],
        Value::Null
    );
    assert_says(
        &call("add_goal", json!({"title": "ship to norway"})).unwrap_err(),
        &["already has the title"],
        &[],
    );
    call("claim_goal", json!({"goal": "ship-to-norway"})).unwrap();
    assert_says(
        &call("start_task", json!({"task": "t3"})).unwrap_err(),
        &["has no task t3"],
        &[],
    );
    call("start_task", json!({"task": "t2"})).unwrap();
    call(
        "start_detour",
        json!({"title": "Ask the carrier", "reason": "No price list"}),
    )
    .unwrap();
    call(
        "end_detour",
        json!({"ending": "recalibrate", "tasks": [{"title": "Flat rate"}]}),
    )
    .unwrap();
    call(
        "record_idea",
        json!({"title": "Sweden", "note": "Same carrier"}),
    )
    .unwrap();
    call(
        "add_standing_instruction",
        json!({"text": "Quote in kroner"}),
    )
    .unwrap();
    assert_says(
        &call("complete_goal", json!({})).unwrap_err(),
        &["Flat rate"],
        &[],
    );
    call("complete_task", json!({"task": "t3"})).unwrap();
    call("complete_goal", json!({})).unwrap();
    assert_eq!(goals(&repo)[0]["progress"], "2/2");
    assert_eq!(cards(&repo, "idea"), json!(["Sweden\nSame carrier"]));
    assert_says(&repo.brief(), &["Rule: Quote in kroner"], &[]);
}

#[test]
fn a_hand_test_shows_its_result() {
    let repo = TestRepo::holding("progressor/later").imported();
    for (test, result) in [("h1", "result: works"), ("h2", "result: failed")] {
        let shown = repo.crumbs(["show", &format!("progressor://express-checkout/{test}")]);
        assert_says(&shown.success().stdout, &[result], &[]);
    }
}
