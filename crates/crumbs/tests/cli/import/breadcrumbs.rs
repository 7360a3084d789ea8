use serde_json::{Value, json};

use super::{column, list, sample_json, text};
use crate::support::{TestRepo, assert_says};

/// Where the old tool failed to match what a note's author meant: a file, and the note's path.
const MENDED: [(&str, &str); 3] = [
    ("app/[slug]/page.js", "app/[slug]/page.js"),
    ("db/seeds/demo.sql", "./db/seeds/*.sql"),
    ("docs/overview.md", "docs"),
];

fn shop() -> TestRepo {
    TestRepo::holding("breadcrumbs-json/shop").imported()
}

fn notes(repo: &TestRepo) -> Vec<Value> {
    list(&repo.json(["note", "ls", "--expired"])["breadcrumbs"]).to_vec()
}

#[test]
fn every_note_arrives_with_its_id_and_its_staleness() {
    let (repo, expected) = (shop(), sample_json("breadcrumbs-json/expected.json"));
    let notes = notes(&repo);
    for wanted in list(&expected["notes"]) {
        let note = notes
            .iter()
            .find(|note| note["id"] == wanted["id"])
            .unwrap();
        for key in [
            "severity",
            "message",
            "line",
            "evidence",
            "expired",
            "staleness",
        ] {
            assert_eq!(note[key], wanted[key], "{key} of {note}");
        }
        assert_eq!(note["path"], text(&wanted["path"]).trim_start_matches("./"));
        assert_eq!(note["added_by"]["agent_id"], wanted["author"]);
        assert_eq!(
            repo.key(text(&note["id"]), "old_code_hash"),
            wanted["code_hash"]
        );
        let is_real_file = wanted["path"] == MENDED[0].1;
        assert_eq!(
            note["pattern_type"],
            if is_real_file {
                "exact"
            } else {
                text(&wanted["pattern_type"])
            }
        );
    }
    let with = |key: &str, value: Value| notes.iter().filter(|note| note[key] == value).count();
    let having = |key: &str| notes.len() - with(key, Value::Null);
    let counts = json!({
        "total": notes.len(), "active": with("expired", json!(false)), "expired": with("expired", json!(true)),
        "warn": with("severity", json!("warn")), "info": with("severity", json!("info")),
        "exact": with("pattern_type", json!("exact")) - 1, "directory": with("pattern_type", json!("directory")),
        "glob": with("pattern_type", json!("glob")) + 1, "with_line": having("line"), "with_evidence": having("evidence"),
        "with_hash": repo.files_holding("old_code_hash").iter().filter(|file| file.starts_with(&repo.root)).count(),
        "verified": with("staleness", json!("verified")), "stale": with("staleness", json!("stale")),
        "unknown": with("staleness", json!("unknown")),
    });
    assert_eq!(counts, expected["counts"]);
    let latin = &expected["non_utf8_hash"];
    let checked = repo
        .crumbs(["--json", "note", "check", text(&latin["file"])])
        .json();
    assert_eq!(checked["breadcrumbs"][0]["staleness"], "verified");
}

#[test]
fn each_file_has_the_notes_that_it_had_and_those_meant_for_it() {
    let (repo, expected) = (shop(), sample_json("breadcrumbs-json/expected.json"));
    for (file, paths) in expected["active_notes_matching"].as_object().unwrap() {
        let mended = MENDED
            .iter()
            .filter(|(own, _)| own == file)
            .map(|(_, path)| *path);
        let paths = list(paths).iter().map(text).chain(mended);
        let mut wanted: Vec<_> = paths.map(|path| path.trim_start_matches("./")).collect();
        let checked = repo.crumbs(["--json", "note", "check", file]).json();
        let mut found: Vec<_> = list(&checked["breadcrumbs"])
            .iter()
            .map(|note| text(&note["path"]))
            .collect();
        wanted.sort_unstable();
        found.sort_unstable();
        assert_eq!(found, wanted, "{file}");
    }
}

#[test]
fn the_old_commands_give_their_recorded_answers() {
    let repo = shop();
    let by_id = |notes: &Value, keys: &[&str]| {
        let mut rows: Vec<_> = list(notes)
            .iter()
            .map(|note| {
                keys.iter()
                    .map(|key| note[key].to_string())
                    .collect::<Vec<_>>()
            })
            .collect();
        rows.sort();
        rows
    };
    let note = [
        "id", "message", "severity", "added_by", "added_at", "expires", "ttl", "line", "evidence",
    ];
    for (name, whole, notes, keys) in [
        ("status", &["/total", "/warnings", "/info"][..], "", &[][..]),
        (
            "prune-dry-run",
            &["/dryRun", "/wouldRemove"],
            "expired",
            &["id", "path", "expiration"],
        ),
        (
            "ls",
            &["/summary/total", "/summary/warnings"],
            "breadcrumbs",
            &note,
        ),
        (
            "ls-expired",
            &["/summary/total", "/summary/warnings"],
            "breadcrumbs",
            &note,
        ),
        (
            "check-money",
            &["/status", "/staleness_summary/verified"],
            "breadcrumbs",
            &note,
        ),
        ("check-retry-concise", &["/status", "/stale_count"], "", &[]),
        (
            "search",
            &["/query", "/summary/total", "/summary/warnings"],
            "matches",
            &note,
        ),
        (
            "verify",
            &["/verified", "/stale", "/unknown"],
            "breadcrumbs",
            &["id", "staleness"],
        ),
    ] {
        let recorded = sample_json(&format!("breadcrumbs-json/outputs/{name}.json"));
        let arguments = ["--json", "note"]
            .into_iter()
            .chain(list(&recorded["args"]).iter().map(text));
        let ours = repo
            .crumbs(arguments)
            .exits(recorded["exit_code"].as_i64().unwrap() as i32)
            .json();
        for key in whole {
            let wanted = recorded["stdout"].pointer(key).unwrap();
            assert_eq!(ours.pointer(key), Some(wanted), "{key} of {name}");
        }
        assert_eq!(
            ours["suggestion"], recorded["stdout"]["suggestion"],
            "{name}"
        );
        if !notes.is_empty() {
            assert_eq!(
                by_id(&ours[notes], keys),
                by_id(&recorded["stdout"][notes], keys),
                "{name}"
            );
            // The old tool sorted a path with its leading `./`, which ours do not keep.
            let rows = list(&recorded["stdout"][notes]);
            let is_by_path = name.starts_with("ls");
            let rows = rows
                .iter()
                .filter(|row| !(is_by_path && text(&row["path"]).starts_with("./")));
            let wanted = column(rows, "id");
            let found = list(&ours[notes])
                .iter()
                .filter(|row| list(&wanted).contains(&row["id"]));
            assert_eq!(column(found, "id"), wanted, "the order of {name}");
        }
    }
}

#[test]
fn a_stale_note_follows_its_code_and_stays_stale_until_it_is_verified() {
    let repo = shop();
    let stale = || repo.json(["show", "b_702UCy"])["note"].clone();
    repo.edit("src/payments/retry.js", "export", "// Delays\nexport");
    assert_eq!(
        (&stale()["staleness"], &stale()["line"]),
        (&json!("stale"), &json!({"start": 2}))
    );
    repo.crumbs(["note", "verify", "--update", "b_702UCy"])
        .success();
    repo.import();
    assert_eq!(stale()["staleness"], "verified");
    // A note that the other tool has changed since keeps the fingerprint that was taken here.
    repo.edit(
        ".breadcrumbs.json",
        "Do not flatten them.",
        "Ask before you change them.",
    );
    repo.import();
    assert_eq!(stale()["staleness"], "verified");
    assert_says(text(&stale()["message"]), &["Ask before"], &["flatten"]);
}

#[test]
fn the_files_of_earlier_releases_are_read() {
    let expected = sample_json("breadcrumbs-json/legacy/expected.json");
    let repo = TestRepo::holding("breadcrumbs-json/legacy/v1").imported();
    let ids = column(&notes(&repo), "id");
    let key = |id: &Value, key| repo.key(text(id), key);
    let severity = |id| {
        Some(key(id, "old_severity"))
            .filter(Value::is_string)
            .unwrap_or(key(id, "severity"))
    };
    let found = json!({
        "total": list(&ids).len(),
        "severities": list(&ids).iter().map(severity).collect::<Value>(),
        "authors": list(&ids).iter().map(|id| key(id, "by")).collect::<Value>(),
    });
    assert_eq!(found, expected["v1"]);
    assert_eq!(column(&notes(&repo), "severity"), json!(["warn", "info"]));

    let repo = TestRepo::holding("breadcrumbs-json/legacy/v2-sessions");
    let said = repo.crumbs(["import", "--yes"]).success().stdout;
    assert_says(
        &said,
        &["b_c0Vx4e: it was meant to last for one session"],
        &[],
    );
    let found = json!({
        "total": notes(&repo).len(), "author": repo.key("b_c0Vx4e", "by"), "task": repo.key("b_c0Vx4e", "old_added_by_task"),
        "session_scoped": repo.key("b_c0Vx4e", "old_session_id").is_string(),
    });
    assert_eq!(found, expected["v2-sessions"]);
}

#[test]
fn an_odd_note_costs_no_other_and_is_kept() {
    let repo = TestRepo::initialised();
    repo.write("web/src/app.js", "run();\n");
    let file = json!({"version": 2, "team": "Checkout", "breadcrumbs": [
        {"id": "b_window", "path": "src\\app.js", "message": "Backslashes", "ticket": {"id": 7}},
        {"id": "b_theirs", "path": "/home/mara/code/web/src/app.js", "message": "Absolute"},
        {"id": "b_anyjs0", "path": "*.js", "pattern_type": "glob", "message": "Below web", "expires": "01/02/2099"},
        {"id": "../../up", "path": "../../../etc/hosts", "message": "Outside"},
        {"id": "b_people", "path": "src/", "message": "Salaries", "human_only": true},
        {"id": "b_nopath", "message": "Adrift"},
    ]});
    repo.write("web/.breadcrumbs.json", file.to_string());
    let said = repo
        .at("web/src")
        .crumbs(["import", "--yes"])
        .success()
        .stdout;
    let causes = [
        "could be 2099-02-01 or 2099-01-02",
        "is not in this project",
        "it has no `path`",
        "for people only",
    ];
    assert_says(&said, &causes, &[]);
    let checked = repo
        .crumbs(["--json", "note", "check", "web/src/app.js"])
        .json();
    let mut ids = list(&column(list(&checked["breadcrumbs"]), "id")).to_vec();
    ids.sort_by_key(Value::to_string);
    assert_eq!(ids, ["b_anyjs0", "b_theirs", "b_window"]);
    assert_eq!(repo.json(["note", "check", "app.js"])["status"], "clear");
    assert_eq!(repo.key("b_window", "old_ticket"), r#"{"id":7}"#);
    for kept in ["Outside", "Adrift", "Salaries", "Checkout", "01/02/2099"] {
        assert!(
            repo.records()
                .iter()
                .any(|record| text(&record["text"]).contains(kept)),
            "{kept}"
        );
    }
    repo.crumbs(["check"]).success();
}
