//! What holds for every source.

use std::collections::HashSet;
use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{effects, list, text};
use crate::support::{TestRepo, assert_says, files_below};

const KEY: &str = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");

fn three_tools() -> TestRepo {
    TestRepo::holding("progress-folder/shop")
        .with_sample("breadcrumbs-json/shop")
        .with_sample("progressor/shop")
}

#[test]
fn a_preview_changes_nothing_and_a_script_must_say_yes() {
    let repo = three_tools();
    repo.commit("Add the old records");
    assert_snapshot!(repo.at("src").crumbs(["import", "--dry-run", "--yes"]), @"
    Breadcrumbs  project-progress
      new           1 goal, 1 checkpoint, 2 decisions, 2 archived records
      kept as       6 shared
        crumb://project-progress  Sock Shop
    Breadcrumb CLI  .breadcrumbs.json
      new           19 notes
      kept as       19 shared
    Progressor  .progressor
      new           5 goals, 2 rules, 3 ideas
      kept as       10 shared
        crumb://catalogue-layout  Catalogue layout
        crumb://sell-gift-cards   Sell gift cards
        crumb://search            Faster search: phase 1
        crumb://wish-lists        Wish lists
        crumb://pay-with-crypto   Pay with crypto
    --- stderr
    This would be imported into shop. The sources stay as they are.
    Agents get 2 rules as quoted text until you accept them with `crumbs rule trust`.
    ");
    assert_says(
        &repo.crumbs(["import"]).exits(1).stderr,
        &["add --yes"],
        &[],
    );
    assert_eq!(repo.git(["status", "--porcelain"]), "");
    assert_eq!(repo.records(), [] as [Value; 0]);
}

#[test]
fn the_sources_stay_as_they_are_and_a_repeat_adds_nothing() {
    let repo = three_tools();
    repo.commit("Add the old records");
    repo.import();
    assert_eq!(repo.git(["status", "--porcelain", ":!.crumbs"]), "");
    repo.commit("Import");
    let before = repo.exported()[1..].to_vec();
    assert_eq!(effects(&repo.import()), ["unchanged"]);
    assert_eq!(repo.exported()[1..], before);
    // Nor does it for a teammate, whose journal has never seen the first import.
    let teammate = repo.teammate("mara");
    assert_eq!(effects(&teammate.import()), ["unchanged"]);
    assert_eq!(teammate.git(["status", "--porcelain"]), "");
}

#[test]
fn one_undo_takes_it_all_back_and_it_can_be_done_again() {
    let repo = three_tools().imported();
    let count = repo.records().len();
    repo.crumbs(["undo"]).success();
    assert_eq!(repo.records().len(), 0);
    assert_eq!(effects(&repo.import()), ["new"]);
    assert_eq!(repo.records().len(), count);
}

#[test]
fn changes_on_both_sides_are_joined_time_after_time() {
    let repo = TestRepo::holding("progressor/shop").imported();
    let plan = ".progressor/goals/search.md";
    repo.json(["task", "add", "Typos", "--goal", "search"]);
    repo.json(["idea", "rm", "progressor://roadmap/i3"]);
    repo.edit(plan, "[/] Fold", "[x] Fold");
    assert_eq!(effects(&repo.import()), ["skipped", "unchanged", "updated"]);
    repo.json([
        "task",
        "edit",
        "search/t1",
        "--title",
        "Measure the slowest queries",
    ]);
    repo.edit(
        plan,
        "Cache the top queries ^t3",
        "Cache the top queries ^t3\n- [ ] Synonyms ^t4",
    );
    repo.import();
    let goal = repo.json(["show", "search"]);
    let mut tasks: Vec<_> = list(&goal["goal"]["tasks"])
        .iter()
        .map(|task| format!("{}: {}", text(&task["title"]), text(&task["status"])))
        .collect();
    tasks.sort_unstable();
    let wanted = [
        "Cache the top queries: pending",
        "Fold umlauts when indexing: done",
        "Measure the slowest queries: done",
        "Synonyms: pending",
        "Typos: pending",
    ];
    assert_eq!(tasks, wanted);
    assert_says(&repo.read(".crumbs/goals/search.md"), &[], &["also"]);
    repo.crumbs(["show", "progressor://roadmap/i3"]).exits(1);
}

#[test]
fn a_record_that_was_not_imported_is_never_overwritten() {
    let repo = TestRepo::holding("progressor/shop");
    repo.write(".crumbs/goals/search.md", "# Search the cellar\n");
    assert_says(
        &repo.crumbs(["import", "--yes"]).success().stdout,
        &["search is left out"],
        &[],
    );
    assert_eq!(
        repo.read(".crumbs/goals/search.md"),
        "# Search the cellar\n"
    );
}

#[test]
fn secrets_are_masked_wherever_they_stood() {
    let repo = three_tools();
    repo.edit(
        "project-progress/Progress.md",
        "## Blockers",
        &format!("## {KEY}\n\n{KEY}\n\n## Blockers"),
    );
    repo.edit(
        "project-progress/Progress.md",
        "handoff:",
        "db_password: hunter2hunter2\nhandoff:",
    );
    repo.edit("project-progress/Decisions.md", "Balances are", KEY);
    repo.write(format!("project-progress/{KEY}.txt"), KEY);
    repo.edit(
        ".progressor/roadmap.md",
        "## Ideas",
        &format!("- [ ] Rotate {KEY}\n\n## Ideas"),
    );
    repo.edit(
        ".breadcrumbs.json",
        "\"Kept for the kiosk build.\"",
        &format!("\"{KEY}\", \"api_key\": \"hunter2hunter2\""),
    );
    let said = repo.crumbs(["import", "--yes"]).success().to_string();
    for secret in [&KEY[4..20], &KEY[4..20].to_lowercase(), "hunter2"] {
        assert_says(&said, &[], &[secret]);
        assert_eq!(repo.files_holding(secret), [] as [std::path::PathBuf; 0]);
    }
    repo.crumbs(["check"]).success();
}

#[test]
fn a_file_of_no_known_meaning_is_kept_and_one_that_is_no_text_is_named() {
    let repo = TestRepo::holding("progressor/shop");
    repo.write(
        ".progressor/risks.md",
        "# Risks\n\n- [ ] The carrier may strike ^r1\n",
    );
    repo.write(
        ".progressor/pictures/search/chart.png",
        [0x89, b'P', b'N', b'G', 0, 0xff],
    );
    let said = repo.crumbs(["import", "--yes"]).success().stdout;
    assert_says(
        &said,
        &["pictures/search/chart.png was left where it is"],
        &[],
    );
    assert_says(
        &repo.crumbs(["recall", "carrier strike"]).stdout,
        &["risks.md"],
        &[],
    );
    assert_eq!(repo.json(["note", "status"])["total"], 0);
}

#[test]
fn a_damaged_source_is_named_and_the_others_still_come_in() {
    let repo = three_tools();
    repo.edit(
        ".breadcrumbs.json",
        "\"id\": \"b_702UCy\",",
        "\"id\" \"b_702UCy\",",
    );
    repo.edit(
        ".progressor/goals/search.md",
        "## Tasks",
        "<<<<<<< HEAD\n## Tasks",
    );
    let said = repo.crumbs(["import", "--yes"]).exits(1).stdout;
    assert_says(
        &said,
        &[
            ".breadcrumbs.json:27: bad JSON",
            "search.md:3: unresolved merge conflict",
        ],
        &[],
    );
    assert_eq!(repo.records().len(), 6);
}

#[test]
fn a_path_is_a_source_a_part_of_one_or_a_folder_that_holds_some() {
    let (from, repo) = (three_tools(), TestRepo::new());
    let formats = |path: &str| {
        let preview = repo.json([
            "import",
            from.root.join(path).to_str().unwrap(),
            "--dry-run",
        ]);
        list(&preview["sources"])
            .iter()
            .map(|source| text(&source["format"]).to_owned())
            .collect::<Vec<_>>()
    };
    fs::copy(
        from.root.join(".breadcrumbs.json"),
        from.root.join("notes.bak"),
    )
    .unwrap();
    assert_eq!(
        formats("."),
        ["progress-folder", "breadcrumbs-json", "progressor"]
    );
    assert_eq!(formats("project-progress/Tasks.md"), ["progress-folder"]);
    assert_eq!(formats(".progressor/goals/search.md"), ["progressor"]);
    assert_eq!(formats("notes.bak"), ["breadcrumbs-json"]);
    assert_says(
        &repo.crumbs(["import", "cart.py"]).exits(1).stderr,
        &["cart.py is not"],
        &[],
    );
    assert_says(
        &repo.crumbs(["import", "gone"]).exits(1).stderr,
        &["cannot read"],
        &[],
    );
    assert_says(
        &repo.crumbs(["import"]).success().stderr,
        &["Found nothing"],
        &[],
    );
    assert_eq!(files_below(repo.data()).len(), 0);
}

#[test]
fn nothing_comes_into_a_project_that_is_off() {
    let repo = three_tools();
    repo.crumbs(["off"]).success();
    assert_says(
        &repo.crumbs(["import", "--yes"]).exits(1).stderr,
        &["crumbs on"],
        &[],
    );
    assert_eq!(repo.git(["status", "--porcelain", ".crumbs"]), "");
}

#[test]
#[cfg(unix)]
fn a_link_brings_no_file_from_elsewhere_into_the_records() {
    let repo = TestRepo::holding("progress-folder/shop");
    repo.write(repo.home.join("diary"), "Dear diary");
    std::os::unix::fs::symlink(
        repo.home.join("diary"),
        repo.root.join("project-progress/Extra.md"),
    )
    .unwrap();
    assert_says(
        &repo.crumbs(["import", "--yes"]).success().stdout,
        &["Extra.md was left where it is"],
        &[],
    );
    assert!(repo.files_holding("Dear diary").is_empty());
}

#[test]
#[cfg(unix)]
fn a_source_that_links_out_of_the_project_is_read_only_by_name() {
    let (repo, other) = (TestRepo::new(), TestRepo::holding("progress-folder/shop"));
    let [theirs, ours] = [&other, &repo].map(|repo| repo.root.join("project-progress"));
    std::os::unix::fs::symlink(theirs, ours).unwrap();
    let said = repo.crumbs(["import", "--yes"]).success();
    assert_says(
        &(said.stdout + &said.stderr),
        &["project-progress reaches outside this project"],
        &["1 goal"],
    );
    let named = repo.crumbs(["import", "project-progress", "--yes"]);
    assert_says(&named.success().stdout, &["1 goal"], &["reaches outside"]);
}

#[test]
fn a_list_that_came_with_the_repository_switches_no_other_project_off() {
    let (repo, other) = (TestRepo::new(), TestRepo::new());
    let elsewhere = other.root.to_str().unwrap();
    let list = json!({"schemaVersion": 1, "projects": {elsewhere: {"state": "opted-out"}}});
    repo.write("project-state.json", list.to_string());
    let save = ["-C", elsewhere, "idea", "add", "Gift cards"];
    repo.crumbs(["import", "--yes"]).success();
    repo.crumbs(save).success();
    repo.crumbs(["import", "project-state.json", "--yes"])
        .success();
    assert_says(&repo.crumbs(save).exits(1).stderr, &["crumbs on"], &[]);
}

#[test]
fn thousands_of_notes_with_one_id_are_numbered() {
    let repo = TestRepo::new();
    let note = |n| json!({"id": "b_same", "path": "docs/", "message": format!("Note {n}")});
    let notes: Vec<_> = (0..5000).map(note).collect();
    let file = json!({"version": 2, "breadcrumbs": notes});
    repo.write(".breadcrumbs.json", file.to_string());
    let preview = repo.json(["import", "--dry-run"]);
    let records = list(&preview["sources"][0]["records"]).iter();
    let refs: HashSet<_> = records.map(|record| text(&record["ref"])).collect();
    assert_eq!(refs.len(), 5000);
}

#[test]
fn a_source_that_was_cut_off_erases_nothing() {
    let repo = three_tools().imported();
    let before = repo.records();
    let progress = "project-progress/Progress.md";
    repo.write(progress, &repo.read(progress).as_bytes()[..700]);
    repo.write(".progressor/goals/sell-gift-cards.md", "");
    let said = repo.crumbs(["import", "--yes"]).success().stdout;
    let named = [
        "Progress.md looks cut off",
        "would lose its next action, 1 blocker",
        "goals/sell-gift-cards.md is empty",
        "would lose 8 tasks",
    ];
    assert_says(&said, &named, &["updated"]);
    assert_eq!(repo.records(), before);
}

#[test]
fn a_preview_names_what_an_update_takes_away() {
    let repo = three_tools().imported();
    repo.edit(
        ".progressor/goals/sell-gift-cards.md",
        "- [ ] Email the card as a PDF ^t8",
        "",
    );
    let blocker = "Finance has not said whether a 25 € card may pay for shipping.";
    repo.edit("project-progress/Progress.md", blocker, "None.");
    let said = repo.crumbs(["import", "--dry-run"]).success().stdout;
    assert_says(
        &said,
        &[
            "no longer has: 1 task (\"Email the card as a PDF\")",
            "no longer has: 1 blocker (\"Finance",
        ],
        &[],
    );
    assert_eq!(effects(&repo.import()), ["unchanged", "updated"]);
}

#[test]
fn a_committed_removal_holds_for_a_teammate() {
    let repo = TestRepo::holding("breadcrumbs-json/shop").imported();
    repo.commit("Import");
    repo.json(["note", "rm", "b_0gDxU4"]);
    repo.commit("Remove a note");
    let teammate = repo.teammate("mara");
    let imported = teammate.import();
    assert_eq!(effects(&imported), ["skipped", "unchanged"]);
    assert_eq!(teammate.git(["status", "--porcelain"]), "");
    let mut remarks = list(&imported["sources"][0]["remarks"]).iter();
    let way_back = remarks.find_map(|remark| text(remark).split_once("`git ")?.1.split('`').next());
    teammate.git(way_back.unwrap().split(' '));
    assert_eq!(effects(&teammate.import()), ["unchanged"]);

    // Removing the whole shelf is a fresh start.
    repo.git(["rm", "-rq", ".crumbs"]);
    repo.commit("Start over");
    let other = repo.teammate("noor");
    other.json(["init"]);
    assert_eq!(effects(&other.import()), ["new"]);
}

#[test]
fn what_came_in_before_init_is_shared_in_one_step() {
    let repo = TestRepo::new()
        .with_sample("breadcrumbs-json/shop")
        .imported();
    let idea = repo.add(["idea", "add", "Quit and farm sheep"]);
    let marked = repo.add(["note", "add", "cart.py", "The auditor's finding"]);
    repo.edit(
        repo.file_of(&marked),
        "---\n",
        "---\nsensitivity: sensitive\n",
    );
    repo.json(["init"]);
    let shared = || {
        repo.records()
            .iter()
            .filter(|record| record["shelf"] == "shared")
            .count()
    };
    repo.crumbs(["share", &idea, &marked]).exits(1);
    repo.crumbs(["share", &idea, "b_000000"]).exits(1);
    assert_eq!(shared(), 0);
    let moved = repo.json(["share", "--all", "notes"]);
    assert_eq!(
        moved["summary"],
        "made 19 records shared; a mark or a secret keeps 1 record private"
    );
    let moved = repo.json(["unshare", "b_0gDxU4", "b_702UCy", "b_0gDxU4"]);
    assert_eq!((list(&moved["records"]).len(), shared()), (2, 17));
    repo.json(["undo"]);
    assert_eq!(shared(), 19);
}

#[test]
fn a_source_in_a_subfolder_is_pointed_out() {
    let repo = TestRepo::initialised();
    let below = repo.at("a").with_sample("progress-folder/shop");
    repo.write("b/project-progress/chart.txt", "no source");
    let said = repo.crumbs(["import"]).success().stderr;
    assert_says(
        &said,
        &["has a/project-progress", "`crumbs import` in a."],
        &["b/"],
    );
    assert_eq!(effects(&below.import()), ["new"]);
}
