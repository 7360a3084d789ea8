use insta::assert_snapshot;

use crate::support::{TestRepo, assert_says};

#[test]
fn tidy_previews_then_archives_word_for_word() {
    let repo = TestRepo::initialised();
    let finished = repo.save("Finished", "nothing");
    repo.add(["goal", "done"]);
    repo.git(["checkout", "-qb", "spike"]);
    repo.save("Long", "on the spike");
    repo.git(["checkout", "-q", "main"]);
    repo.git(["branch", "-D", "spike"]);
    let items: Vec<_> = (1..=45)
        .flat_map(|n| ["--done".to_owned(), format!("step {n}.\n  detail")])
        .collect();
    repo.add(
        ["checkpoint"]
            .into_iter()
            .chain(items.iter().map(String::as_str)),
    );
    repo.write(".crumbs/ideas/garbled.md", "GrÃ¶ÃŸe â€” ok\n");
    repo.write(".crumbs/ideas/latin.md", b"one\ncaf\xe9\n");
    repo.commit("All");
    let goal_text = repo.read(repo.file_of(&finished));
    assert_says(&repo.brief(), &["45 done items; `crumbs tidy`"], &[]);
    assert_snapshot!(repo.crumbs(["check"]), @r"
    damaged    .crumbs/ideas/latin.md:2: not valid UTF-8
    overgrown  .crumbs/checkpoints/long-main-XXXXXX.md:1: 45 done items; `crumbs tidy` archives the old ones
    --- stderr
    2 findings.
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["tidy"]), @r"
    .crumbs/ideas/garbled.md                     repair mis-decoded characters in 1 line
    .crumbs/goals/finished-XXXXXX.md             archive: the goal is done
    .crumbs/checkpoints/finished-main-XXXXXX.md  archive: the goal is done
    .crumbs/checkpoints/long-main-XXXXXX.md      archive 25 old done items
    .crumbs/checkpoints/long-spike-XXXXXX.md     archive: the branch spike is gone
    .crumbs/ideas/latin.md                       left alone: line 2: not valid UTF-8
    --- stderr
    This is a preview. `crumbs tidy --write` does it.
    --- exit 1
    ");
    assert_eq!(repo.git(["status", "--short"]), "");

    repo.crumbs(["tidy", "--write"]).exits(1);
    assert_eq!(repo.read(".crumbs/ideas/garbled.md"), "Größe — ok\n");
    assert_eq!(
        std::fs::read(repo.root.join(".crumbs/ideas/latin.md")).unwrap(),
        b"one\ncaf\xe9\n"
    );
    assert!(
        repo.file_of(&finished)
            .starts_with(repo.root.join(".crumbs/archive/goals"))
    );
    assert_eq!(repo.read(repo.file_of(&finished)), goal_text);
    let long = repo.json(["show", "long"]);
    assert_eq!(long["archived_done"][0], "step 1.\n  detail");
    assert_eq!(
        [&long["archived_done"], &long["checkpoints"][0]["done"]]
            .map(|list| list.as_array().unwrap().len()),
        [25, 20]
    );
    assert_eq!(
        repo.crumbs(["tidy", "--json"]).json()["steps"],
        serde_json::json!([])
    );

    repo.add(["goal", "claim", &finished]);
    assert_says(
        &repo.brief(),
        &["Resuming \"Finished\"", "Next: nothing"],
        &[],
    );
}

#[test]
fn a_dead_branchs_checkpoint_stays_until_a_save_has_taken_in_its_done_items() {
    let repo = TestRepo::new();
    repo.save("Tax", "go on");
    repo.git(["checkout", "-qb", "spike"]);
    repo.add(["checkpoint", "--done", "ran the migration"]);
    repo.git(["checkout", "-q", "main"]);
    repo.add(["checkpoint", "--done", "docs"]);
    repo.git(["branch", "-D", "spike"]);
    assert_eq!(
        repo.json(["tidy", "--write"])["steps"],
        serde_json::json!([])
    );
    repo.add(["checkpoint", "--next", "ship"]);
    assert_says(
        &repo.crumbs(["tidy", "--write"]).stdout,
        &["the branch spike is gone"],
        &[],
    );
    assert_says(&repo.brief(), &["ran the migration", "docs"], &[]);
}
