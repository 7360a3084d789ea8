//! What a script written for Breadcrumb CLI relies on.

use serde_json::{Value, json};

use super::{places, shop};
use crate::support::TestRepo;

/// Runs `crumbs note … --json`; words are split at spaces, and `~` stands for one within a word.
#[track_caller]
fn note(repo: &TestRepo, line: &str, exit: i32) -> Value {
    let words = format!("--json note {line}");
    let output = repo
        .crumbs(words.split(' ').map(|word| word.replace('~', " ")))
        .exits(exit);
    serde_json::from_str(&(output.stdout + &output.stderr)).unwrap()
}

/// Asserts that `actual` has all of `expected`, in which `"*"` is any string.
#[track_caller]
fn assert_holds(actual: &Value, expected: &Value) {
    match (actual, expected) {
        (Value::Object(fields), Value::Object(wanted)) => {
            for (key, value) in wanted {
                assert!(fields.contains_key(key), "no {key} in {actual:#}");
                assert_holds(&fields[key], value);
            }
        }
        (Value::Array(all), Value::Array(wanted)) if all.len() == wanted.len() => {
            all.iter()
                .zip(wanted)
                .for_each(|(one, wanted)| assert_holds(one, wanted));
        }
        (Value::String(_), any) if any == "*" => {}
        _ => assert_eq!(actual, expected),
    }
}

fn annotated() -> TestRepo {
    let repo = shop();
    repo.write("db/migrations/001.sql", "create table orders ();\n");
    let evidence = "--evidence-input vat(999) --evidence-expected 190 --evidence-actual 189";
    note(
        &repo,
        &format!("add ./src/money.js Rounds~up.~Never~down. -l 6-9 {evidence}"),
        0,
    );
    note(&repo, "add db/migrations/*.sql Frozen. -e 2099-01-01", 0);
    note(
        &repo,
        "add *.sql Runs~on~SQLite~too -s info --ttl 7d --no-overlap-check",
        0,
    );
    let expired = "---\npath: cart.py\ncreated: 2020-01-01\nttl: 1d\n---\nStock count.\n";
    repo.write(".crumbs/notes/old.md", expired);
    repo
}

#[test]
fn check_answers_in_the_same_shape() {
    let repo = annotated();
    let money = json!({
        "id": "*", "path": "src/money.js", "pattern_type": "exact", "message": "Rounds up. Never down.",
        "severity": "warn", "added_by": {"agent_id": "agent"}, "added_at": "*", "line": {"start": 6, "end": 9},
        "evidence": {"input": "vat(999)", "expected": "190", "actual_if_changed": "189"},
        "code_hash": "*", "last_verified": "*", "staleness": "verified",
    });
    let suggestion = "Proceed with caution (lines 6-9). Rounds up.\nEvidence:\n  Input: vat(999)\n  Expected: 190\n  If changed: 189";
    assert_holds(
        &note(&repo, "check src/money.js", 1),
        &json!({
            "status": "warn", "path": repo.root.join("src").join("money.js"), "breadcrumbs": [money], "suggestion": suggestion,
            "staleness_summary": {"verified": 1, "stale": 0, "unknown": 0},
        }),
    );
    let clear = json!({"status": "clear", "path": repo.root.join("cart.py"), "breadcrumbs": [], "suggestion": null});
    assert_eq!(note(&repo, "check cart.py", 0), clear);
    assert_eq!(note(&repo, "check db", 0)["status"], "clear");
    assert_eq!(note(&repo, "check seed.sql", 0)["status"], "info");
    assert_holds(
        &note(&repo, "check db -r", 1),
        &json!({
            "breadcrumbs": [{"pattern_type": "glob", "expires": "2099-01-01T00:00:00.000Z", "staleness": "unknown"}, {"ttl": "7d"}],
            "suggestion": "Proceed with caution. Frozen.\nRuns on SQLite too",
        }),
    );
    repo.edit("src/money.js", "ceil", "floor");
    let concise =
        json!({"status": "warn", "suggestion": suggestion, "stale_count": 1, "hashes_updated": 1});
    assert_eq!(note(&repo, "check src/money.js -c --verify", 1), concise);
    assert_eq!(places(&repo, "src/money.js"), ["src/money.js:6 verified"]);
}

#[test]
fn lists_and_counts_answer_in_the_same_shape() {
    let repo = annotated();
    let counts = json!({"total": 3, "warnings": 2, "info": 1});
    assert_eq!(
        [note(&repo, "status", 0), note(&repo, "ls --summary", 0)],
        [counts.clone(), counts]
    );
    let paths =
        json!([{"path": "cart.py"}, {"path": "db/migrations/*.sql"}, {"path": "src/money.js"}]);
    assert_holds(
        &note(&repo, "ls -e -s warn", 0),
        &json!({"breadcrumbs": paths, "summary": {"total": 3, "warnings": 3}}),
    );
    assert_holds(
        &note(&repo, "search NEVER -p money", 0),
        &json!({
            "query": "NEVER", "regex": false, "matches": [{"matched_text": "Never"}], "summary": {"total": 1, "warnings": 1},
        }),
    );
    for (flags, total) in [
        ("NEVER -c", 0),
        ("never -r", 0),
        ("n.ver -r -i", 1),
        ("never -p mon", 0),
        ("stock", 0),
        ("stock -e", 1),
        ("r -s info", 1),
    ] {
        assert_eq!(
            note(&repo, &format!("search {flags}"), 0)["summary"]["total"],
            total,
            "{flags}"
        );
    }
    assert_eq!(
        note(&repo, "coverage --show-covered -l 1", 0),
        json!({
            "path": repo.root, "total_files": 3, "covered_files": 2, "uncovered_files": 1, "coverage_percent": 66.7,
            "covered": ["db/migrations/001.sql"], "covered_truncated": true, "covered_total": 2, "uncovered": [],
        })
    );
    assert_eq!(
        note(&repo, "coverage -e", 0)["coverage_percent"],
        json!(100)
    );
    assert_eq!(note(&repo, "coverage db -g **/*.sql", 0)["total_files"], 1);
    let expired =
        json!([{"id": "old", "path": "cart.py", "expiration": "2020-01-02T00:00:00.000Z"}]);
    assert_holds(
        &note(&repo, "prune --dry-run", 0),
        &json!({"dryRun": true, "wouldRemove": 1, "expired": expired}),
    );
    assert_eq!(
        note(&repo, "prune", 0),
        json!({"success": true, "removed": 1, "remaining": 3})
    );
}

#[test]
fn changes_answer_in_the_same_shape() {
    let repo = annotated();
    let overlap = |kind, path| json!({"type": "overlap", "overlap_type": kind, "existing_id": "*", "existing_path": path, "message": "*"});
    let added = note(&repo, "add db/migrations/001.sql First. -s info", 0);
    assert_holds(
        &added,
        &json!({"success": true, "ref": "*", "warnings": [overlap("subset", "db/migrations/*.sql"), overlap("subset", "*.sql")]}),
    );
    let warnings = &note(&repo, "add src/**/*.js Modules.", 0)["warnings"];
    assert_holds(warnings, &json!([overlap("superset", "src/money.js")]));
    let warnings = &note(&repo, "add db/*.sql Small.", 0)["warnings"];
    assert_holds(&warnings[0], &overlap("intersect", "db/migrations/*.sql"));

    let edited = note(
        &repo,
        "edit src/money.js -a Really. --ttl 2h --evidence-expected 191 -l 2",
        0,
    );
    assert_holds(
        &edited,
        &json!({"success": true, "changes": ["message", "ttl", "line", "evidence"], "breadcrumb": {
            "message": "Rounds up. Never down. Really.", "ttl": "2h", "line": {"start": 2}, "evidence": {"input": "vat(999)", "expected": "191"},
        }}),
    );
    assert!(note(&repo, "edit src/money.js -e 2099-01-01", 0)["breadcrumb"]["ttl"].is_null());
    let cleared = note(
        &repo,
        "edit src/money.js --clear-line --clear-evidence --clear-expiration",
        0,
    );
    assert!(
        ["line", "evidence", "expires"]
            .iter()
            .all(|key| cleared["breadcrumb"].get(key).is_none())
    );

    repo.edit("src/money.js", "ceil", "floor");
    note(&repo, "edit src/money.js -m Editing~takes~no~new~hash.", 0);
    let stale = json!([{"id": "*", "path": "src/money.js", "staleness": "stale", "message": "*", "stored_hash": "*", "current_hash": "*"}]);
    let verified =
        json!({"verified": 1, "stale": 1, "unknown": 5, "breadcrumbs": stale, "updated": 1});
    assert_holds(&note(&repo, "verify --stale-only --update", 0), &verified);
    assert_holds(
        &note(&repo, "verify src", 0),
        &json!({"verified": 1, "stale": 0}),
    );

    let id = added["breadcrumb"]["id"].as_str().unwrap();
    assert_holds(
        &note(&repo, &format!("rm -i {id}"), 0),
        &json!({"success": true, "removed": {"id": id}}),
    );
    assert_eq!(
        note(&repo, "rm ./src/money.js", 0)["removed"]["path"],
        "src/money.js"
    );
}

#[test]
fn failures_have_the_same_codes() {
    let repo = annotated();
    for (line, code) in [
        ("add db/migrations/*.sql Frozen.", "ALREADY_EXISTS"),
        ("add cart.py x -s stop", "INVALID_SEVERITY"),
        ("ls -s stop", "INVALID_SEVERITY"),
        ("add cart.py x -e 2001-01-01", "INVALID_DATE"),
        ("add cart.py x -e soon", "INVALID_DATE"),
        ("add cart.py x --ttl 2w", "INVALID_TTL"),
        ("add cart.py x -l 3-2", "INVALID_LINE"),
        ("add cart.py x --evidence-input a", "INVALID_EVIDENCE"),
        ("edit src/money.js", "NO_CHANGES"),
        ("edit b_000000 -m x", "NOT_FOUND"),
        ("edit src/money.js -m a -a b", "CONFLICTING_OPTIONS"),
        ("edit src/money.js -l 1 --clear-line", "CONFLICTING_OPTIONS"),
        ("rm", "MISSING_ARGUMENT"),
        ("rm src/other.js", "NOT_FOUND"),
        ("search ( -r", "INVALID_REGEX"),
        ("coverage -l 0", "INVALID_LIMIT"),
    ] {
        assert_holds(
            &note(&repo, line, 1),
            &json!({"error": true, "code": code, "message": "*"}),
        );
    }
}

#[test]
fn patterns_mean_what_their_author_meant() {
    let repo = shop();
    repo.write("db/seeds/demo.sql", "select 1;\n");
    for (pattern, inside, outside) in [
        ("./db/seeds/*.sql", "db/seeds/demo.sql", "db/demo.sql"),
        ("./*.toml", "a.toml", "src/a.toml"),
        ("src", "src/deep/new.js", "srcs/new.js"),
        ("docs/{a,b}.md", "docs/b.md", "docs/c.md"),
    ] {
        repo.add(["note", "add", pattern, "Mind this."]);
        assert_eq!(
            places(&repo.at("db"), &format!("../{inside}")).len(),
            1,
            "{pattern}"
        );
        assert!(places(&repo, outside).is_empty(), "{pattern}");
    }
}
