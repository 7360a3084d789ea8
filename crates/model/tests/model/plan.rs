use crumbtrail_model::doc::{Doc, Mark};
use crumbtrail_model::goal::{Ending, Goal, Status};
use crumbtrail_model::plan::{Evidence, Plan, TaskFields};
use insta::assert_snapshot;
use jiff::Timestamp;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

pub fn task(title: &str) -> TaskFields {
    TaskFields {
        title: Some(title.parse().unwrap()),
        ..TaskFields::default()
    }
}

const BY_HAND: &str = "\u{feff}# Gift cards

Some prose of my own.

## tasks

* [X] Schema
    * [ ] a nested step, which is no task
* [ ] Redeem at checkout,
  also in the app

  ```sh
## Not a heading
- [ ] not a task
  ```
* [ ] Refunds
* just a remark

## My notes

- [ ] buy milk
";

#[test]
fn a_plan_typed_by_hand_reads_correctly_and_keeps_its_form() {
    let doc = Doc::parse(&BY_HAND.replace('\n', "\r\n"));
    let goal = Goal::read("gifts", &doc);
    let tasks: Vec<_> = goal
        .tasks
        .iter()
        .map(|task| (task.status, &*task.title, task.line))
        .collect();
    let expected = [
        (Mark::Done, "Schema", 7),
        (Mark::Pending, "Redeem at checkout, also in the app", 9),
        (Mark::Pending, "Refunds", 16),
    ];
    assert_eq!(
        (&*goal.title, goal.status, &tasks[..]),
        ("Gift cards", Status::Active, &expected[..])
    );

    let mut plan = Plan::open("gifts", doc);
    let ids = |goal: &Goal| {
        goal.tasks
            .iter()
            .map(|task| task.id.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        ids(&plan.goal()),
        ids(&goal),
        "a ref given out before the first write stays valid"
    );
    plan.start_task(&goal.tasks[1].id, NOW).unwrap();
    plan.add_task("tnew", &task("Receipts")).unwrap();
    let text = String::from_utf8(plan.into_doc().to_bytes()).unwrap();
    assert!(
        text.starts_with('\u{feff}') && text.matches('\n').count() == text.matches("\r\n").count()
    );
    assert_snapshot!(text.replace(['\r', '\u{feff}'], ""), @r"
    # Gift cards

    Some prose of my own.

    ## tasks

    * [X] Schema ^t28a87
        * [ ] a nested step, which is no task
    * [/] Redeem at checkout, ^t9412a
      also in the app

      ```sh
    ## Not a heading
    - [ ] not a task
      ```
      * started: 1970-01-01T00:00:00.000000Z
    * [ ] Refunds ^t00fa6

    * [ ] Receipts ^tnew
    * just a remark

    ## My notes

    - [ ] buy milk
    ");
}

#[test]
fn a_copied_line_gets_an_id_of_its_own() {
    let goal = Plan::open(
        "g",
        Doc::parse("- [ ] A ^t1\n- [ ] B ^t1\n- [ ] C\n- [ ] C\n"),
    )
    .goal();
    let ids: std::collections::HashSet<_> = goal.tasks.iter().map(|task| &task.id).collect();
    assert_eq!((&*goal.tasks[0].id, ids.len()), ("t1", 4));
}

#[test]
fn two_current_tasks_from_a_merge_can_both_be_finished() {
    let mut plan = Plan::open("g", Doc::parse("## Tasks\n- [/] A ^a\n- [/] B ^b\n"));
    assert_eq!(plan.goal().current_task().unwrap().id, "a");
    plan.finish_task("a", &Evidence::default(), NOW).unwrap();
    assert_eq!(plan.goal().current_task().unwrap().id, "b");
}

#[test]
fn each_refusal_says_why() {
    let plan = Plan::open(
        "g",
        Doc::parse("## Tasks\n- [x] A ^a\n- [/] B ^b\n- [ ] C ^c\n"),
    );
    let mut detouring = plan.clone();
    detouring
        .start_detour("d", "Flaky test", "it blocks CI")
        .unwrap();
    let refusals = [
        plan.clone().start_task("a", NOW),
        plan.clone().start_task("c", NOW),
        plan.clone().drop_task("c", None),
        plan.clone().add_task("e", &task(" ")),
        plan.clone().set_status(Status::Done, None),
        plan.clone().set_status(Status::Dropped, None),
        plan.clone().end_detour(Ending::Merge, &[]).map(drop),
        detouring.clone().start_detour("e", "Another", "why not"),
        detouring
            .clone()
            .end_detour(Ending::Recalibrate, &[])
            .map(drop),
        detouring
            .clone()
            .end_detour(Ending::Merge, &[("e".into(), task("E"))])
            .map(drop),
        detouring.set_status(Status::Done, None),
    ];
    assert_snapshot!(refusals.map(|refusal| refusal.unwrap_err().to_string()).join("\n"), @r#"
    "A" is already done
    "B" is in progress; finish or drop it first, or start a detour
    the reason for dropping a task cannot be empty
    a task's title cannot be empty
    2 tasks unfinished, starting with "B"; finish or drop them first
    the reason for dropping a goal cannot be empty
    no detour is open
    the detour "Flaky test" is still open; end it first
    recalibrating replaces the unfinished tasks, so it needs at least one new task
    merging back adds no tasks; end the detour with `return` to add them
    the detour "Flaky test" is still open; end it first
    "#);
}

#[test]
fn a_task_without_a_title_keeps_the_id_that_it_is_given() {
    let doc = Doc::parse("## Tasks\n\n- [ ] \n");
    let id = Goal::read("goal", &doc).tasks.remove(0).id;
    let mut plan = Plan::open("goal", doc);
    plan.edit_task(&id, &task("Named")).unwrap();
    let named = plan.goal().tasks.remove(0);
    assert_eq!((named.id, &*named.title), (id, "Named"));
}
