use serde_json::{Value, json};

use super::{effects, list};
use crate::support::{TestRepo, assert_says};

/// A project with a bit of everything, and its export in a file outside it.
fn exported() -> (TestRepo, String) {
    let repo = TestRepo::initialised();
    let agent = repo.agent("one").asked("Add a login");
    agent.write("login.py", "pass\n");
    let goal = agent.shell.save("Login", "add a form");
    agent.shell.json([
        "checkpoint",
        "--done",
        "form",
        "--next",
        "add a cookie",
        "--rejected",
        "Sessions in the URL",
        "they leak",
    ]);
    agent.write("cookie.py", "pass\n");
    agent.stop("The cookie is next.");
    agent.end();
    repo.json(["rule", "add", "Ask before adding a dependency"]);
    repo.json(["note", "add", "cart.py", "The tax is a float on purpose"]);
    repo.json(["idea", "add", "--private", "Quit and farm sheep"]);
    repo.json(["idea", "rm", &repo.add(["idea", "add", "Dark mode"])]);
    repo.write("../export.jsonl", repo.crumbs(["export"]).success().stdout);
    (repo, goal)
}

/// The same folder as a new machine has it, without the records.
fn afresh(repo: &TestRepo) -> TestRepo {
    repo.git(["clean", "-fdq", ".crumbs"]);
    repo.with_home("new-home")
}

fn of_type(lines: &[Value], kind: &str) -> Vec<Value> {
    lines
        .iter()
        .filter(|line| line["type"] == kind)
        .cloned()
        .collect()
}

#[test]
fn an_export_comes_back_in_whole() {
    let (old, goal) = exported();
    let (before, brief, log) = (old.exported(), old.brief(), old.json(["log"]));
    let new = afresh(&old);
    let said = new
        .crumbs(["import", "../export.jsonl", "--yes"])
        .success()
        .stdout;
    assert_says(&said, &["agents will follow the rule: Ask before"], &[]);
    let after = new.exported();
    for kind in ["record", "session"] {
        assert_eq!(of_type(&after, kind), of_type(&before, kind));
    }
    let versions = of_type(&before, "version");
    assert_eq!(of_type(&after, "version")[..versions.len()], versions);
    assert_eq!(
        list(&new.json(["log"])["entries"])[1..],
        *list(&log["entries"])
    );
    assert_eq!(new.brief(), brief);
    assert_says(&brief, &["Rule: Ask before", "cookie.py", "they leak"], &[]);

    assert_eq!(
        effects(&new.json(["import", "../export.jsonl", "--yes"])),
        ["unchanged"]
    );
    assert_eq!(new.exported()[1..], after[1..]);
    new.json(["restore", "dark-mode"]);
    new.json(["restore", &goal]);
    assert_says(&new.brief(), &["Next: add a form"], &[]);
}

#[test]
fn a_later_export_replaces_only_what_has_not_changed_here() {
    let (old, goal) = exported();
    let new = old.at("../copy").with_home("new-home");
    new.json(["import", "../export.jsonl", "--yes"]);
    old.json(["checkpoint", "--goal", &goal, "--next", "add a logout"]);
    old.json(["rule", "edit", "ask-before", "Ask first"]);
    new.json(["rule", "edit", "ask-before", "Never add a dependency"]);
    old.write("../export.jsonl", old.crumbs(["export"]).success().stdout);
    assert_eq!(
        effects(&new.json(["import", "../export.jsonl", "--yes"])),
        ["skipped", "unchanged", "updated"]
    );
    assert_says(
        &new.brief(),
        &["Next: add a logout", "Rule: Never add"],
        &["Ask first"],
    );
}

#[test]
fn an_export_is_read_as_powershell_saves_it_and_damage_is_named() {
    let (old, _) = exported();
    let (export, new) = (old.read("../export.jsonl"), afresh(&old));
    let import = |bytes: Vec<u8>| {
        new.write("../export.jsonl", bytes);
        new.crumbs(["import", "../export.jsonl", "--yes"])
    };
    let newer = export.replacen("\"format\":2", "\"format\":3", 1);
    assert_says(
        &import(newer.into()).exits(1).stdout,
        &["export.jsonl:1: format 3 needs a newer release"],
        &[],
    );
    assert_says(
        &import(export.trim_end().trim_end_matches('}').into())
            .exits(1)
            .stdout,
        &["bad JSON"],
        &[],
    );
    assert_eq!(new.records().len(), 0);

    let stray = json!({"type": "record", "shelf": "shared", "path": "goals/../../../stray.md", "text": "# Stray"});
    let cut = format!("{}\n{stray}\n", export.lines().next().unwrap());
    assert_says(
        &import(cut.into()).success().stdout,
        &["is not a record's path", "it has only 2 of its"],
        &[],
    );

    let utf16 = format!("\u{feff}{}", export.replace('\n', "\r\n"));
    import(utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()).success();
    assert_eq!(new.records().len(), 6);
}

#[test]
fn the_projects_mark_travels_with_its_export() {
    let (old, _) = exported();
    let settings = ".crumbs/config.toml";
    old.write(
        settings,
        old.read(settings) + "sensitivity = \"sensitive\"\n",
    );
    old.write("../export.jsonl", old.crumbs(["export"]).success().stdout);
    let path = old.top().join("export.jsonl");
    let import = ["import", path.to_str().unwrap(), "--yes"];
    let new = TestRepo::initialised();
    new.json(import);
    assert_says(&new.read(settings), &["sensitivity = \"sensitive\""], &[]);
    assert_eq!(new.records().len(), 6);
    for record in new.records() {
        assert_eq!(record["shelf"], "private");
        assert_eq!(
            new.key(super::text(&record["ref"]), "sensitivity"),
            "sensitive"
        );
    }
    assert_says(&new.brief(), &["Rule: Ask before"], &[]);
    for repo in [&new, &old] {
        assert_eq!(effects(&repo.json(import)), ["unchanged"]);
    }
    new.json(["restore", "dark-mode"]);
    assert_eq!(new.json(["show", "dark-mode"])["shelf"], "private");
}
