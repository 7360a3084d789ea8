//! What users and their scripts rely on. Each of these may grow, and none may lose anything.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::docs::reference;
use crate::support::{TestRepo, assert_says, files_below};

const ID: &str = "releasedfixture1";

fn releases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released")
}

fn copy_tree(from: &Path, to: &Path) {
    for file in files_below(from.to_owned()) {
        let target = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::write(target, fs::read(file).unwrap()).unwrap();
    }
}

fn with_fixed_id() -> TestRepo {
    let repo = TestRepo::new();
    repo.write(".git/crumbtrail-id", ID);
    repo
}

/// A project with one of everything.
fn busy_shop() -> TestRepo {
    let repo = with_fixed_id();
    let agent = repo.agent("first").asked("Raise the tax rate");
    let commands = [
        "init",
        "goal|add|Raise the tax|--task|Change the rate|--task|Tell accounting",
        "goal|claim|raise",
        "task|start|change",
        "detour|start|Fix the clock|--reason|it is flaky",
        "detour|end|return",
        "checkpoint|--done|found the rate|--next|fix the test|--rejected|Rounding|it drifts",
        "rule|add|Ask before adding a dependency",
        "decision|add|Use cents|--reason|floats drift|--at|cart.py",
        "idea|add|Cache the rates|--private",
        "note|add|cart.py#TAX|Fixed by law",
    ];
    for command in commands {
        agent.shell.crumbs(command.split('|')).success();
    }
    agent.write("rates.py", "REDUCED = 0.07\n");
    agent.run("pytest", |_| (1, "FAILED: expected 119".into()));
    agent.hit_limit();
    repo
}

fn export(repo: &TestRepo) -> Vec<Value> {
    let lines = repo.crumbs(["export"]).success().stdout;
    let mut lines: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    lines.retain(|line| line["type"] != "export");
    // That is a file's time, which git does not keep.
    lines
        .iter_mut()
        .for_each(|line| line["active"] = Value::Null);
    lines
}

fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(_), Value::Object(part)) => {
            part.iter().all(|(key, part)| holds(&whole[key], part))
        }
        (Value::Array(whole), Value::Array(part)) => part
            .iter()
            .all(|part| whole.iter().any(|one| holds(one, part))),
        _ => whole == part,
    }
}

#[test]
#[ignore = "adds a fixture; run it for a release that changes a stored format"]
fn keep_this_releases_data() {
    let (repo, folder) = (busy_shop(), releases().join(env!("CARGO_PKG_VERSION")));
    assert!(!folder.exists(), "a released fixture is never replaced");
    repo.crumbs(["recall", "tax"]).success();
    let lines = json!(export(&repo));
    copy_tree(&repo.root.join(".crumbs"), &folder.join("shelf"));
    copy_tree(&repo.data(), &folder.join("data"));
    fs::write(folder.join("export.json"), format!("{lines:#}\n")).unwrap();
}

#[test]
fn the_data_of_every_release_opens_whole_and_takes_new_writes() {
    let folders: Vec<_> = fs::read_dir(releases()).unwrap().collect();
    assert!(!folders.is_empty());
    for folder in folders.into_iter().map(|entry| entry.unwrap().path()) {
        let repo = with_fixed_id();
        copy_tree(&folder.join("shelf"), &repo.root.join(".crumbs"));
        copy_tree(&folder.join("data"), &repo.data());
        let then: Vec<Value> = repo
            .read(folder.join("export.json"))
            .parse::<Value>()
            .and_then(serde_json::from_value)
            .unwrap();
        let now = export(&repo);
        for line in &then {
            assert!(
                now.iter().any(|now| holds(now, line)),
                "{folder:?} has lost {line}"
            );
        }
        let brief = [
            "Next: fix the test",
            "Rule: Ask before",
            "Rounding (it drifts)",
        ];
        assert_says(&repo.brief(), &brief, &["Warning"]);
        assert_says(&repo.agent("next").read("cart.py"), &["Fixed by law"], &[]);
        assert_eq!(repo.recall("cache the rates"), ["Cache the rates"]);
        repo.crumbs(["checkpoint", "--goal", "raise", "--next", "ship it"])
            .success();
        repo.crumbs(["undo"]).success();
        assert_says(&repo.brief(), &brief, &["ship it"]);
    }
}

/// The path of every key, with the type of its value.
fn shape(value: &Value, path: &str, shapes: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) if !fields.is_empty() => {
            return fields
                .iter()
                .for_each(|(key, value)| shape(value, &format!("{path}.{key}"), shapes));
        }
        Value::Array(items) if !items.is_empty() => {
            return items
                .iter()
                .for_each(|item| shape(item, &format!("{path}[]"), shapes));
        }
        Value::Object(_) => "object",
        Value::Array(_) => "list",
        Value::String(_) => "text",
        Value::Number(_) => "number",
        Value::Bool(_) => "flag",
        Value::Null => "null",
    };
    shapes.insert(format!("  {path}: {kind}\n"));
}

#[test]
fn json_shapes() {
    let repo = busy_shop();
    let commands = [
        "resume",
        "recall|tax",
        "show|raise-the-tax",
        "show|first",
        "log",
        "goal|ls",
        "task|ls",
        "rule|ls",
        "decision|ls",
        "note|ls",
        "note|check|cart.py",
        "projects",
        "check",
        "tidy",
        "checkpoint|--goal|raise|--next|ship it",
        "task|add|Ship|--goal|raise",
        "idea|add|Later",
        "note|add|cart.py|Old",
        "undo",
        "forget|later",
    ];
    let mut all = String::new();
    for command in commands {
        let mut shapes = BTreeSet::new();
        shape(
            &repo.crumbs(command.split('|').chain(["--json"])).json(),
            "",
            &mut shapes,
        );
        all.extend([command.replace('|', " ") + "\n"].into_iter().chain(shapes));
    }
    assert_snapshot!(all);
}

#[test]
fn mcp_schemas() {
    let tools = TestRepo::plain().mcp().request("tools/list", json!({}));
    assert_snapshot!(format!("{:#}", tools["tools"]));
}

#[test]
fn the_command_reference_is_the_help() {
    let page = reference::page();
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference/commands.md");
    if std::env::var_os("CRUMBS_WRITE_DOCS").is_some() {
        fs::write(&file, &page).unwrap();
    }
    let is_current = fs::read_to_string(file).unwrap() == page;
    assert!(
        is_current,
        "run this test with CRUMBS_WRITE_DOCS=1, and review the change"
    );
}
