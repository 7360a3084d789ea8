//! What people and agents do by habit, or by mistake.

use insta::assert_snapshot;

use super::{MONEY, ROUNDING, places, shop, shop_with_warning, vat};
use crate::support::assert_says;

#[test]
fn code_that_is_left_only_in_a_backup_is_missing() {
    let repo = shop_with_warning();
    let said = repo.agent("a").run("sed -i.bak 5,9d src/money.js", |repo| {
        repo.write("src/money.js.bak", MONEY);
        repo.edit("src/money.js", vat(), "");
        (0, String::new())
    });
    assert_says(&said, &[ROUNDING, "missing"], &[]);
    assert_eq!(places(&repo, "src/money.js"), ["src/money.js missing"]);
}

#[test]
fn a_place_may_be_spelled_as_other_tools_spell_it() {
    let repo = shop();
    let anchor = |part: &str| {
        let added = repo.json(["note", "add", &format!("src/money.js{part}"), part]);
        added["breadcrumb"]["anchor"].as_str().unwrap().to_owned()
    };
    let anchors = [":vat", "::vat", ":7:5", ":7:", ":6,8"].map(anchor);
    assert_snapshot!(anchors.join("\n"), @r"
    src/money.js#vat
    src/money.js#vat
    src/money.js:7
    src/money.js:7
    src/money.js:6-8
    ");
    assert_snapshot!(repo.crumbs(["note", "add", "src/money.js:8-6", "x"]), @r"
    --- stderr
    error: `8-6` is not a line or a range like 6-8
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["note", "add", "Rounds up", "src/money.js"]), @r"
    --- stderr
    error: the path comes first, and then the note's text
    --- exit 1
    ");
}

#[test]
fn an_all_clear_says_when_it_may_mislead() {
    let repo = shop_with_warning();
    assert_snapshot!(repo.crumbs(["note", "check", "src"]), @r"
    --- stderr
    No notes.
    -r shows 1 note below this folder.
    ");
    assert_snapshot!(repo.crumbs(["note", "check", "money.js"]), @r"
    --- stderr
    No notes.
    There is no money.js here.
    ");
}

#[test]
fn the_shells_patterns_and_variables_lead_to_notes() {
    let repo = shop_with_warning();
    let reads = [
        "cat src/*.js",
        "cd src && head {money,other}.js",
        "F=src; cat \"$F/money.js\"",
    ];
    for (n, command) in reads.into_iter().enumerate() {
        let said = repo
            .agent(&format!("a{n}"))
            .run(command, |_| (0, String::new()));
        assert_says(&said, &[ROUNDING], &[]);
    }
    let said = repo
        .agent("b")
        .run("perl -pi -e s/ceil/round/ src/*.js", |repo| {
            repo.edit("src/money.js", "ceil", "round");
            (0, String::new())
        });
    assert_says(&said, &[ROUNDING, "+ return Math.round"], &[]);
}

#[test]
fn a_change_in_the_middle_of_long_code_is_shown_from_history() {
    let repo = shop();
    let body: String = (0..90)
        .map(|n| format!("    total += rate_{n}(cart)\n"))
        .collect();
    repo.write("long.py", format!("def total(cart):\n{body}"));
    repo.add(["note", "add", "long.py#total", "Order matters."]);
    repo.commit("Add a long function");
    repo.edit("long.py", "+= rate_55", "-= rate_55");
    repo.commit("Change it");
    assert_snapshot!(repo.crumbs(["note", "check", "long.py"]), @r"
    warn  long.py:1-91 (total)  order-matters-XXXXXX
      Order matters.
      stale: the code has changed since
        -     total += rate_55(cart)
        +     total -= rate_55(cart)
    --- exit 1
    ");
}
