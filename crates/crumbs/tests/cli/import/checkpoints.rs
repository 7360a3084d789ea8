use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{column, effects, list, sample, sample_json, sample_text, text};
use crate::support::{TestRepo, assert_says, files_below};

const COMPAT: [&str; 2] = ["--compat", "checkpoint"];

/// A project of the sample, imported from a copy of the database in `folder`.
fn imported(folder: &str, project: &str) -> TestRepo {
    let repo = TestRepo::initialised();
    for file in ["checkpoints.db", "checkpoints.db-wal"] {
        if let Ok(bytes) = fs::read(sample(folder).join(file)) {
            repo.write(repo.home.join("old").join(file), bytes);
        }
    }
    let path = repo.home.join("old");
    repo.json([
        "import",
        path.to_str().unwrap(),
        "--moved-from",
        project,
        "--yes",
    ]);
    repo
}

/// A tool's answer, as if the project were in the sample's folder.
fn call(repo: &TestRepo, tool: &str, project: &str) -> String {
    let answer = repo.mcp_with(&COMPAT).call(tool, json!({})).unwrap();
    answer.replace(repo.root.to_str().unwrap(), project)
}

fn save(step: usize, status: &str, done: &str) -> Value {
    json!({
        "plan": "1. Schema\n2. Form", "current_step": step, "total_steps": 2, "step_status": status,
        "what_was_done": done, "what_remains": format!("- go on from {step}"),
    })
}

#[test]
fn every_row_arrives_also_from_a_live_log() {
    let expected = sample_json("checkpoint-db/expected.json");
    for folder in ["checkpoint-db", "checkpoint-db/live-wal"] {
        let mut ids = Vec::new();
        for (project, wanted) in expected["projects"].as_object().unwrap() {
            let repo = imported(folder, project);
            let history = call(&repo, "list_checkpoints", project);
            let lines: Vec<Vec<_>> = history
                .lines()
                .skip(2)
                .map(|line| line.split_whitespace().collect())
                .collect();
            let id = |line: &Vec<&str>| line[0][1..].parse::<i64>().unwrap();
            let found = json!({
                "count": lines.len(), "precompact": history.matches("[precompact]").count(), "latest_id": id(&lines[0]),
                "latest_step": lines[0][5], "latest_status": lines[0][6].trim_matches(['(', ')']),
            });
            assert_eq!(found, *wanted);
            ids.extend(lines.iter().map(id));

            let log = repo.json(["log"]).to_string();
            let versions = column(&repo.exported(), "text").to_string();
            for row in list(&expected["rows"])
                .iter()
                .filter(|row| row["project"] == *project)
            {
                assert_says(
                    &log,
                    &[text(&row["session_id"]), text(&row["created_at"])],
                    &[],
                );
                for key in ["plan", "what_was_done", "what_remains"] {
                    let lines = text(&row[key])
                        .lines()
                        .filter(|line| !line.starts_with('('));
                    for line in lines.map(|line| {
                        json!(line.trim_start_matches(['1', '2', '3', '4', '.', ' '])).to_string()
                    }) {
                        assert_says(&versions, &[&line[1..line.len() - 1]], &[]);
                    }
                }
            }
            assert_eq!(
                column(&repo.records(), "shelf"),
                json!(["private", "private"])
            );
        }
        ids.sort_unstable();
        assert_eq!(
            (json!(ids.len()), json!(ids)),
            (expected["total"].clone(), expected["ids"].clone())
        );
        assert_eq!(ids.len(), expected["live_wal"]["rows_with_wal"]);
    }
}

#[test]
fn the_old_tools_give_their_recorded_answers() {
    let recorded = |name: &str| sample_text(&format!("checkpoint-db/outputs/{name}.txt"));
    let shop = imported("checkpoint-db", "/srv/shop");
    let brief = call(&shop, "get_checkpoint", "/srv/shop");
    assert_eq!(brief, recorded("get_checkpoint-shop"));
    assert_eq!(
        brief.trim_end(),
        recorded("show-shop")
            .split_once("\n\n")
            .unwrap()
            .1
            .trim_end()
    );
    assert_eq!(
        call(&shop, "list_checkpoints", "/srv/shop"),
        recorded("list-shop").trim_end()
    );
    let warehouse = imported("checkpoint-db", "/srv/warehouse");
    assert_eq!(
        call(&warehouse, "list_checkpoints", "/srv/warehouse"),
        recorded("list-warehouse").trim_end()
    );

    assert_says(
        &shop.brief(),
        &[
            "task 3 of 4",
            "show the remaining balance",
            "migration 002 applied",
        ],
        &[],
    );
    assert_eq!(warehouse.brief(), "", "its plan is done");
}

/// A database as a running server has it, in the tool's own folder.
fn live_database(repo: &TestRepo) -> (rusqlite::Connection, PathBuf) {
    let folder = repo.home.join("checkpoints");
    repo.write(
        folder.join("checkpoints.db"),
        fs::read(sample("checkpoint-db/checkpoints.db")).unwrap(),
    );
    let db = rusqlite::Connection::open(folder.join("checkpoints.db")).unwrap();
    db.execute(
        "UPDATE checkpoints SET project = ? WHERE project = '/srv/shop'",
        [repo.root.to_str()],
    )
    .unwrap();
    (db, folder)
}

fn import_from(repo: &TestRepo, folder: &Path) -> Value {
    let mut command = repo.command(crate::support::CRUMBS);
    command
        .env("AGENT_CHECKPOINT_HOME", folder)
        .args(["--json", "import", "--yes"]);
    repo.run(&mut command, b"").success().json()
}

#[test]
fn a_server_that_goes_on_saving_is_caught_up_with_and_left_undisturbed() {
    let repo = TestRepo::new();
    // The old tool knew no branches, so its work is offered on the one at hand.
    repo.git(["switch", "-qc", "cards"]);
    let (db, folder) = live_database(&repo);
    let files = || {
        files_below(folder.clone())
            .into_iter()
            .map(|file| (fs::read(&file).ok(), file))
            .collect::<Vec<_>>()
    };
    let before = files();
    import_from(&repo, &folder);
    assert_eq!(files(), before);

    let add = "INSERT INTO checkpoints SELECT NULL, project, session_id, ?, ?, coalesce(?, plan), 3, 4, 'in_progress', ?, ?
               FROM checkpoints WHERE id = 8";
    let snapshot = [
        "2026-12-25T09:00:00Z",
        "precompact",
        "(no todo list found)",
        "(unknown — see raw context below)",
        "Let me look at that",
    ];
    db.execute(add, snapshot).unwrap();
    assert_eq!(
        effects(&import_from(&repo, &folder)),
        ["unchanged", "updated"]
    );
    assert_says(
        &repo.brief(),
        &[
            "Next: - show the remaining balance",
            "Direction: Let me look at that",
        ],
        &[],
    );

    db.execute(
        add,
        [
            "2026-12-25T10:00:00Z",
            "manual",
            "1. Logo\n2. Fonts\n3. Colours\n4. Print",
            "- logo",
            "- pick colours",
        ],
    )
    .unwrap();
    import_from(&repo, &folder);
    assert_says(&repo.brief(), &["pick colours"], &["balance"]);
    assert_eq!(effects(&import_from(&repo, &folder)), ["unchanged"]);
    assert_eq!(
        call(&repo, "list_checkpoints", "").lines().skip(2).count(),
        7
    );
}

#[test]
fn a_database_with_nothing_of_this_project_says_what_it_has() {
    let repo = TestRepo::plain().at("../till");
    let path = sample("checkpoint-db/checkpoints.db");
    let said = repo
        .crumbs(["import", path.to_str().unwrap()])
        .success()
        .stdout;
    assert_says(
        &said,
        &["only of /srv/shop, /srv/warehouse", "--moved-from"],
        &[],
    );
}

#[test]
fn a_transcript_gives_what_a_snapshot_of_it_had() {
    let expected = sample_json("checkpoint-db/expected.json");
    for (file, wanted) in expected["transcripts"].as_object().unwrap() {
        let row = list(&expected["rows"])
            .iter()
            .find(|row| row["id"] == wanted["row_id"])
            .unwrap();
        let repo = TestRepo::new();
        let path = sample("checkpoint-db/transcripts").join(file);
        repo.json(["import", path.to_str().unwrap(), "--yes"]);
        let session = repo.json(["show", file.trim_end_matches(".jsonl")]);
        assert_eq!(
            session["last_words"],
            text(&row["what_remains"]).lines().last().unwrap()
        );
        let todos = list(&session["work"]["todos"]);
        let steps = text(&row["plan"])
            .lines()
            .filter_map(|line| Some(line.split_once(". ")?.1));
        assert_eq!(column(todos, "text"), steps.collect::<Value>());
        assert_eq!(
            todos.iter().filter(|todo| todo["state"] == "done").count() + 1,
            row["current_step"]
        );
    }
}

#[test]
fn the_old_tools_keep_a_plan_from_start_to_end() {
    let repo = TestRepo::initialised();
    let mut mcp = repo.at("../elsewhere").mcp_with(&COMPAT);
    let mut call = |tool: &str, mut arguments: Value| {
        arguments["project_dir"] = json!(repo.root.join("cart.py"));
        mcp.call(tool, arguments)
    };
    assert_says(
        &call("get_checkpoint", json!({})).unwrap(),
        &["fresh start"],
        &[],
    );
    assert_says(
        &call("save_checkpoint", save(1, "stuck", "")).unwrap_err(),
        &["in_progress, done, blocked"],
        &[],
    );
    for (step, status, done) in [
        (1, "in_progress", ""),
        (2, "blocked", "- schema"),
        (1, "in_progress", "- schema"),
        (1, "done", "- schema"),
    ] {
        let place = format!("step {step}/2 ({status})");
        assert_says(
            &call("save_checkpoint", save(step, status, done)).unwrap(),
            &["Checkpoint #", &place],
            &["left as"],
        );
        assert_says(
            &call("get_checkpoint", json!({})).unwrap(),
            &[&place, "1. Schema\n2. Form", &format!("go on from {step}")],
            &[],
        );
    }
    assert_says(
        &repo.brief(),
        &["1 of 2 tasks done", "do not redo: schema"],
        &[],
    );
    call("save_checkpoint", save(2, "done", "- schema\n- form")).unwrap();
    assert_eq!(repo.brief(), "");
    let history = call("list_checkpoints", json!({"limit": 4})).unwrap();
    let steps: Vec<_> = history
        .lines()
        .skip(2)
        .map(|line| line.split("  ").nth(3).unwrap())
        .collect();
    assert_eq!(
        steps,
        [
            "step 2/2 (done)",
            "step 1/2 (done)",
            "step 1/2 (in_progress)",
            "step 2/2 (blocked)"
        ]
    );
    assert_eq!(repo.git(["status", "--porcelain"]), "");

    assert_says(
        &call("clear_checkpoints", json!({})).unwrap(),
        &["5 checkpoints", "Nothing was changed"],
        &[],
    );
    assert_says(
        &call("clear_checkpoints", json!({"confirm": true})).unwrap(),
        &["Cleared 5"],
        &[],
    );
    assert_says(
        &call("get_checkpoint", json!({})).unwrap(),
        &["fresh start"],
        &[],
    );
    repo.crumbs(["undo"]).success();
    assert_says(
        &call("get_checkpoint", json!({})).unwrap(),
        &["step 2/2 (done)"],
        &[],
    );
}

#[test]
fn a_save_is_not_lost_to_another_sessions_claim() {
    let repo = TestRepo::new();
    repo.session("first")
        .mcp_with(&COMPAT)
        .call("save_checkpoint", save(1, "in_progress", ""))
        .unwrap();
    let answer = repo
        .session("second")
        .mcp_with(&COMPAT)
        .call("save_checkpoint", save(2, "in_progress", "- schema"));
    assert_says(
        &answer.unwrap(),
        &["left as they were", "claimed by first"],
        &[],
    );
    assert_says(&repo.brief(), &["go on from 2"], &[]);
}

#[test]
fn the_other_tools_are_served_only_when_asked_for() {
    let repo = TestRepo::new();
    let tools = |arguments: &[&str]| {
        list(&repo.mcp_with(arguments).request("tools/list", json!({}))["tools"]).to_vec()
    };
    let (native, all) = (
        tools(&[]),
        tools(&[
            "--compat",
            "progress,progressor",
            "--compat",
            "checkpoint",
            "--compat",
            "progress",
        ]),
    );
    assert_eq!((native.len(), all.len()), (8, 8 + 4 + 6 + 19));
    assert_eq!(all[..8], native);
    let names: std::collections::HashSet<_> = all.iter().map(|tool| text(&tool["name"])).collect();
    assert_eq!(names.len(), all.len());
    repo.crumbs(["mcp", "--compat", "other"]).exits(2);
}

/// Saves, asserts that it comes back word for word, and returns the answer to the save.
#[track_caller]
fn round_trip(
    repo: &TestRepo,
    plan: &str,
    (step, total, status): (usize, usize, &str),
    done: &str,
) -> String {
    let arguments = json!({
        "plan": plan, "current_step": step, "total_steps": total, "step_status": status,
        "what_was_done": done, "what_remains": "go on",
    });
    let mut mcp = repo.mcp_with(&COMPAT);
    let answer = mcp.call("save_checkpoint", arguments).unwrap();
    assert_says(&answer, &[], &["left as"]);
    let parts = [
        format!("step {step}/{total} ({status})\n"),
        format!(
            "## The plan\n{plan}\n\n## What was already done (do NOT redo this)\n{done}\n\n## What remains in the current step (step {step})"
        ),
    ];
    assert_says(
        &mcp.call("get_checkpoint", json!({})).unwrap(),
        &[&parts[0], &parts[1]],
        &[],
    );
    answer
}

fn goal_in(answer: &str) -> &str {
    answer
        .lines()
        .find_map(|line| line.strip_prefix("Goal: "))
        .unwrap()
}

fn tasks_of(repo: &TestRepo, answer: &str) -> Vec<String> {
    let goal = repo.json(["show", goal_in(answer)]);
    let tasks = list(&goal["goal"]["tasks"])
        .iter()
        .filter(|task| task["status"] != "dropped");
    tasks
        .map(|task| format!("{}: {}", text(&task["title"]), text(&task["status"])))
        .collect()
}

#[test]
fn a_revised_plan_keeps_its_order_and_retracted_work_is_gone() {
    let repo = TestRepo::new().session("one");
    let first = round_trip(
        &repo,
        "1. Build\n2. Deploy",
        (1, 2, "done"),
        "- built\n- signed",
    );
    let plan = "1. Build\n2. Back up DB\n3. Deploy\nNote: use pnpm";
    let second = round_trip(&repo, plan, (2, 3, "done"), "- built");
    assert_eq!(goal_in(&first), goal_in(&second));
    assert_eq!(
        tasks_of(&repo, &second),
        ["Build: done", "Back up DB: done", "Deploy: pending"]
    );
    assert_says(
        &repo.brief(),
        &["do not redo: built", "Note: use pnpm"],
        &["signed"],
    );
    let third = round_trip(
        &repo,
        "1. Compile\n2. Back up DB\n3. Deploy",
        (3, 3, "in_progress"),
        "",
    );
    assert_eq!(
        tasks_of(&repo, &third),
        ["Compile: done", "Back up DB: done", "Deploy: in_progress"]
    );
    assert_says(&repo.brief(), &[], &["pnpm", "built"]);

    // What is changed by other means shows too.
    repo.json(["task", "add", "Announce", "--goal", goal_in(&third)]);
    assert_says(
        &call(&repo, "get_checkpoint", ""),
        &["step 3/4", "3. Deploy\n4. Announce"],
        &[],
    );
}

#[test]
fn plans_that_share_only_their_routine_stay_apart() {
    let repo = TestRepo::new().session("one");
    let plan = |work: &str| format!("1. Write tests\n2. {work}\n3. Run tests\n4. Commit");
    let login = round_trip(
        &repo,
        &plan("Fix login bug"),
        (3, 4, "in_progress"),
        "- login fixed",
    );
    let export = round_trip(&repo, &plan("Add CSV export"), (1, 4, "in_progress"), "");
    assert_ne!(goal_in(&login), goal_in(&export));
    assert_eq!(tasks_of(&repo, &export).len(), 4);
    let back = round_trip(
        &repo,
        &plan("Fix login bug"),
        (4, 4, "in_progress"),
        "- tests pass",
    );
    assert_eq!(goal_in(&back), goal_in(&login));
}

#[test]
fn free_text_comes_back_as_it_was_saved_and_under_the_number_that_it_got() {
    let repo = imported("checkpoint-db", "/srv/shop").session("one");
    let saves = [
        (
            "# Release\n\n## Done\n1) Tag\n   - sign it\n2) Push\n```sh\nmake\n```",
            (1, 2, "blocked"),
            "Tagged.\n\n## Next\n* twice\n* twice",
        ),
        ("Just tidy up", (7, 3, "in_progress"), "<!-- nothing -->"),
        ("1. Schema, 2. Form", (2, 2, "done"), "- all"),
    ];
    let number = |text: &str| {
        text.split(['#', ' '])
            .find_map(|word| word.parse::<i64>().ok())
            .unwrap()
    };
    let mut given =
        Vec::from(saves.map(|(plan, place, done)| number(&round_trip(&repo, plan, place, done))));
    given.reverse();
    let history = call(&repo, "list_checkpoints", "");
    let listed: Vec<_> = history.lines().skip(2).map(number).collect();
    assert_eq!(listed[..3], given);
    assert!(
        listed.is_sorted_by(|later, earlier| later > earlier),
        "{listed:?}"
    );
}
