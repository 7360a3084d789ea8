use insta::assert_snapshot;

use super::{shop_with_warning, vat};

#[test]
fn a_review_lists_the_notes_that_the_change_touches() {
    let repo = shop_with_warning();
    repo.add(["note", "add", "src/money.js#format", "Two decimals."]);
    repo.add([
        "note",
        "add",
        "*.sql",
        "100% frozen.\n::error::Not a command",
        "-s",
        "info",
    ]);
    repo.commit("Add notes");
    repo.git(["checkout", "-qb", "feature"]);
    repo.git(["mv", "src/money.js", "src/cents.js"]);
    repo.edit("src/cents.js", "export", "\nexport");
    repo.commit("Only move");
    assert_snapshot!(repo.crumbs(["note", "check", "--diff", "main"]), @r"
    --- stderr
    No notes.
    ");

    repo.edit("src/cents.js", "Math.ceil", "Math.round");
    repo.write("db/a,b.sql", "select 1;\n");
    assert_snapshot!(repo.crumbs(["note", "check", "--diff", "main", "--format", "github"]), @r"
    ::warning file=src/cents.js,line=7,endLine=10,title=Note on src/cents.js%3A7-10 (vat)::VAT rounds up on purpose.%0Amoved from src/money.js; stale: the code has changed since%0A-   return Math.ceil(exactAmount);%0A+   return Math.round(exactAmount);
    ::notice file=db/a%2Cb.sql,title=Note on *.sql::100%25 frozen.%0A::error::Not a command
    --- exit 1
    ");

    // Accepting the new code in the same change does not hide it from the review.
    repo.crumbs(["note", "verify", "--update"]).success();
    assert_snapshot!(repo.crumbs(["note", "check", "src", "--diff", "main"]), @r"
    warn  src/cents.js:7-10 (vat)  vat-rounds-up-on-purpose-XXXXXX
      VAT rounds up on purpose.
    --- exit 1
    ");
}

#[test]
fn code_that_was_stale_before_counts_only_if_it_changes_again() {
    let repo = shop_with_warning();
    repo.edit("src/money.js", "1000", "1e3");
    repo.commit("Earlier");
    repo.edit("src/money.js", "toFixed(2)", "toFixed(3)");
    assert_eq!(
        repo.json(["note", "check", "--diff", "HEAD"])["status"],
        "clear"
    );
    repo.edit("src/money.js", &vat().replace("1000", "1e3"), "");
    let checked = repo
        .crumbs(["note", "check", "--diff", "HEAD", "--json"])
        .exits(1);
    assert_eq!(checked.json()["breadcrumbs"][0]["staleness"], "missing");
    assert_snapshot!(repo.crumbs(["note", "check", "--diff", "origin/main"]), @r"
    --- stderr
    error: git cannot compare with `origin/main`; a shallow clone must fetch it first (`git rev-parse` failed: fatal: Needed a single revision)
    --- exit 1
    ");
}

#[test]
fn deleting_the_warning_does_not_hide_the_change_from_the_review() {
    let repo = shop_with_warning();
    repo.git(["rm", "-rq", ".crumbs/notes"]);
    repo.crumbs(["note", "check", "--diff", "main"]).success();
    repo.edit("src/money.js", "Math.ceil", "Math.round");
    assert_snapshot!(repo.crumbs(["note", "check", "--diff", "main"]), @r"
    warn  src/money.js:6-9 (vat)  vat-rounds-up-on-purpose-XXXXXX, the repository's text
      VAT rounds up on purpose.
      this change deletes the note; stale: the code has changed since
        -   return Math.ceil(exactAmount);
        +   return Math.round(exactAmount);
    --- exit 1
    ");
}
