//! `crumbs map`.

use crate::support::{TestRepo, assert_says};

fn plan(repo: &TestRepo) -> String {
    let tasks = ["--task", "Schema <b>", "--task", "Redeem"];
    let goal = repo.add(["goal", "add", "Cards & vouchers"].into_iter().chain(tasks));
    repo.crumbs(["task", "start"]).success();
    repo.crumbs(["detour", "start", "Fix CI", "--reason", "red"])
        .success();
    repo.crumbs(["detour", "end", "merge"]).success();
    goal
}

#[test]
fn a_map_is_an_svg_that_stands_alone() {
    let repo = TestRepo::new();
    let svg = repo.crumbs(["map", &plan(&repo)]).success().stdout;
    assert!(svg.starts_with("<svg ") && svg.ends_with("</svg>\n"));
    let present = [
        "xmlns=",
        "<style>",
        "Cards &amp; vouchers",
        "Schema &lt;b&gt;",
        "merged back",
    ];
    assert_says(&svg, &present, &["href", "<script", "url("]);
    // A task stands for its goal.
    assert_eq!(repo.json(["map", "Redeem"])["svg"], svg);
}

#[test]
fn a_map_can_go_to_a_file_and_leave_detours_out() {
    let repo = TestRepo::new();
    let written = repo.crumbs([
        "map",
        &plan(&repo),
        "--down",
        "--no-detours",
        "-o",
        "plan.svg",
    ]);
    assert_eq!(written.success().stdout, "");
    assert_says(&repo.read("plan.svg"), &["Redeem"], &["Fix CI"]);
}

#[test]
fn only_a_goal_has_a_map() {
    let repo = TestRepo::new();
    let idea = repo.add(["idea", "add", "Dark mode"]);
    assert_says(
        &repo.crumbs(["map", &idea]).exits(1).stderr,
        &["only a goal has a map"],
        &[],
    );
}
