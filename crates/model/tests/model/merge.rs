use crumbtrail_model::doc::Doc;
use crumbtrail_model::merge::{merge, resolve_markers};
use insta::assert_snapshot;

fn merged(base: &str, a: &str, b: &str) -> String {
    let [base, a, b] = [base, a, b].map(Doc::parse);
    let one_way = merge(&base, &a, &b, jiff::Timestamp::MAX).unwrap().text();
    assert_eq!(
        one_way,
        merge(&base, &b, &a, jiff::Timestamp::MAX).unwrap().text()
    );
    one_way
}

const PLAN: &str = "---\nstatus: active\nmilestone: none\n---\n\n# Login\n\n## Tasks\n\n- [ ] A ^a\n  - summary: old\n\n- [ ] B ^b\n\n- [ ] C ^c\n";

#[test]
fn where_both_changed_the_same_thing_both_stay() {
    let ours = PLAN
        .replace("none", "alpha")
        .replace("# Login", "# Sign-in")
        .replace("[ ] A", "[x] A1")
        .replace("old", "ours")
        + "\n- [ ] D ^d\n";
    let theirs = PLAN
        .replace("none", "beta")
        .replace("active", "blocked")
        .replace("# Login", "# OAuth");
    let theirs = theirs.replace("[ ] A", "[/] A2").replace("old", "theirs") + "\n- [ ] E ^e\n";
    assert_snapshot!(merged(PLAN, &ours, &theirs), @r"
    ---
    status: blocked
    milestone: beta
    # also milestone: alpha
    ---

    # OAuth

    Also titled: Sign-in

    ## Tasks

    - [x] A2 ^a
      - also titled: A1
      - summary: theirs
      - also summary: ours

    - [ ] B ^b

    - [ ] C ^c

    - [ ] E ^e

    - [ ] D ^d
    ");
}

#[test]
fn a_removal_wins_only_over_no_change() {
    let ours = PLAN
        .replace("\n- [ ] B ^b\n", "")
        .replace("\n- [ ] C ^c\n", "");
    let theirs = PLAN.replace("[ ] C", "[x] C");
    assert_eq!(
        merged(PLAN, &ours, &theirs),
        theirs.replace("\n- [ ] B ^b\n", "")
    );
}

#[test]
fn a_reordering_meets_a_tick() {
    let ours = PLAN
        .replace("B ^b", "swap")
        .replace("C ^c", "B ^b")
        .replace("swap", "C ^c");
    assert_eq!(
        merged(PLAN, &ours, &PLAN.replace("[ ] B", "[x] B")),
        ours.replace("[ ] B", "[x] B")
    );
}

#[test]
fn an_item_that_got_its_id_on_one_side_is_still_one_item() {
    let base = "* [ ] A\r\n* [ ] B\r\n";
    let result = merged(
        base,
        "* [/] A ^a\r\n* [ ] B ^b\r\n",
        "* [X] A\r\n* [ ] B\r\n* [ ] C\r\n",
    );
    assert_eq!(
        result.to_lowercase(),
        "* [x] a ^a\r\n* [ ] b ^b\r\n* [ ] c\r\n"
    );
}

#[test]
fn of_two_saves_the_later_leads() {
    let save = |day, next, done, hash| {
        format!(
            "---\ngoal: g\nsaved: 2026-01-0{day}\ncommit: {hash}\n---\n\n## Next\n\n{next}\n\n## Done\n\n- first\n{done}\n## Files\n\n- `a.rs` {hash}\n"
        )
    };
    let result = merged(
        &save(1, "start", "", "aa"),
        &save(2, "earlier", "- second\n", "bb"),
        &save(3, "later", "- third\n", "cc"),
    );
    assert_snapshot!(result, @r"
    ---
    goal: g
    saved: 2026-01-03
    commit: cc
    ---

    ## Next

    later

    (From an earlier save:) earlier

    ## Done

    - first
    - third
    - second

    ## Files

    - `a.rs` cc
    ");
}

#[test]
fn markers_are_resolved_only_where_they_pair_up() {
    let conflict = "## Tasks\n\n<<<<<<< ours\n- [x] A ^a\n\n- [ ] D ^d\n=======\n- [/] A ^a\n\n- [ ] E ^e\n>>>>>>> theirs\n";
    assert_snapshot!(resolve_markers(&Doc::parse(conflict), jiff::Timestamp::MAX).unwrap().text(), @r"
    ## Tasks

    - [x] A ^a

    - [ ] D ^d

    - [ ] E ^e
    ");
    for broken in [
        conflict.replace(">>>>>>> theirs\n", ""),
        conflict.replace("=======\n", ""),
    ] {
        assert!(resolve_markers(&Doc::parse(&broken), jiff::Timestamp::MAX).is_none());
    }
}

#[test]
fn a_newer_format_is_left_to_git() {
    let newer = Doc::parse(&PLAN.replace("status", "format: 2\nstatus"));
    assert!(
        merge(
            &Doc::parse(PLAN),
            &Doc::parse(PLAN),
            &newer,
            jiff::Timestamp::MAX
        )
        .is_none()
    );
}

#[test]
fn the_later_save_keeps_the_files_and_runtime_that_the_earlier_one_dropped() {
    let saved = |day: u8, keys: &str, files: &str| {
        format!("---\nsaved: 2026-01-0{day}T00:00:00Z\n{keys}---\n\n## Next\n\nGo on\n{files}")
    };
    let (effort, files) = ("effort: high\n", "\n## Files\n\n- cart.py\n");
    let (base, later) = (saved(1, effort, files), saved(3, effort, files));
    assert_eq!(merged(&base, &saved(2, "", ""), &later), later);
}

#[test]
fn a_save_from_the_future_does_not_lead() {
    let saved = |at: &str| Doc::parse(&format!("---\nsaved: {at}\n---\n## Next\n\n{at}\n"));
    let [base, right, wrong] = [
        "2026-01-01T00:00:00Z",
        "2026-01-02T00:00:00Z",
        "2027-01-02T00:00:00Z",
    ]
    .map(saved);
    let merged = merge(
        &base,
        &wrong,
        &right,
        "2026-01-03T00:00:00Z".parse().unwrap(),
    );
    assert_eq!(merged.unwrap().get("saved"), right.get("saved"));
}
