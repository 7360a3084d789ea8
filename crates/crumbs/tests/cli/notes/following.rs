use insta::assert_snapshot;

use super::{MONEY, ROUNDING, places, shop, shop_with_warning, vat};
use crate::support::{TestRepo, assert_says};

#[test]
fn a_note_stays_fresh_through_edits_elsewhere_layout_and_renames() {
    let repo = shop_with_warning();
    repo.add(["note", "add", "src/money.js:7-8", "Exact first."]);
    repo.commit("Add another");
    let at = |path: &str| [format!("{path}:8 verified"), format!("{path}:9 verified")];
    repo.edit("src/money.js", "export", "import './locale';\n\nexport");
    repo.edit("src/money.js", "toFixed(2)", "toFixed(3)");
    assert_eq!(places(&repo, "src/money.js"), at("src/money.js"));
    repo.write(
        "src/money.js",
        repo.read("src/money.js")
            .replace("  ", "\t")
            .replace('\n', "\r\n"),
    );
    assert_eq!(places(&repo, "src/money.js"), at("src/money.js"));
    repo.git(["mv", "src/money.js", "src/cents.js"]);
    assert_eq!(places(&repo, "src/cents.js"), at("src/cents.js"));
    std::fs::rename(repo.root.join("src"), repo.root.join("lib")).unwrap();
    assert_eq!(places(&repo, "lib/cents.js"), at("lib/cents.js"));
    assert_eq!(
        repo.git(["status", "--porcelain", ".crumbs"]),
        "",
        "no note was rewritten"
    );
}

#[test]
fn a_note_follows_its_function_into_another_file_without_git() {
    let repo = TestRepo::plain();
    repo.write("money.js", MONEY);
    repo.add(["note", "add", "money.js#vat", ROUNDING]);
    repo.edit("money.js", vat(), "");
    repo.write(
        "tax/rates.js",
        format!("export const RATE = 190;\n\n{}", vat()),
    );
    assert!(places(&repo, "money.js").is_empty());
    assert_snapshot!(repo.crumbs(["note", "check", "tax/rates.js"]), @r"
    warn  tax/rates.js:4-7 (vat)  vat-rounds-up-on-purpose-XXXXXX
      VAT rounds up on purpose.
      moved from money.js
    --- exit 1
    ");
}

#[test]
fn changed_code_is_stale_until_its_note_is_updated() {
    let repo = shop_with_warning();
    repo.edit("src/money.js", "Math.ceil", "Math.round");
    assert_snapshot!(repo.crumbs(["note", "verify"]), @r"
    warn  src/money.js:6-9 (vat)  vat-rounds-up-on-purpose-XXXXXX
      VAT rounds up on purpose.
      stale: the code has changed since
        -   return Math.ceil(exactAmount);
        +   return Math.round(exactAmount);
    0 verified, 1 stale, 0 missing, 0 unknown
    --- stderr
    Where a stale note still holds, run `crumbs note verify --update ID`.
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["show", "vat-rounds"]), @r"
    VAT rounds up on purpose.  crumb://vat-rounds-up-on-purpose-XXXXXX
      Kind         note, shared
      File         .crumbs/notes/vat-rounds-up-on-purpose-XXXXXX.md:1
      Code         src/money.js:6-9 (vat)
      Severity     warn
      Staleness    stale: the code has changed since
      Change       -   return Math.ceil(exactAmount);
                   +   return Math.round(exactAmount);
    ");
    repo.crumbs(["note", "verify", "--update"]).success();
    assert_snapshot!(repo.crumbs(["note", "verify"]), @r"1 verified, 0 stale, 0 missing, 0 unknown");
}

#[test]
fn deleted_code_is_missing_and_a_look_alike_does_not_inherit_its_note() {
    let repo = shop();
    repo.write("src/legacy.js", vat());
    repo.add(["note", "add", "src/money.js#vat", ROUNDING]);
    repo.edit("src/money.js", vat(), "");
    assert!(places(&repo, "src/legacy.js").is_empty());
    assert_snapshot!(repo.crumbs(["note", "verify", "--update"]), @r"
    warn  src/money.js#vat  vat-rounds-up-on-purpose-XXXXXX
      VAT rounds up on purpose.
      missing: the code that was at src/money.js#vat is gone
    0 verified, 0 stale, 1 missing, 0 unknown
    --- stderr
    Anchored 0 notes on the code as it is now.
    Place a missing note with `crumbs note edit ID --at PATH`, or remove it.
    --- exit 1
    ");
    repo.crumbs(["note", "edit", "vat-rounds", "--at", "src/legacy.js#vat"])
        .success();
    assert_eq!(places(&repo, "src/legacy.js"), ["src/legacy.js:2 verified"]);
}

#[test]
fn code_that_was_copied_twice_is_not_guessed_at() {
    let repo = shop_with_warning();
    repo.edit("src/money.js", vat(), "");
    repo.write("eu/tax.js", vat());
    repo.write("uk/tax.js", vat());
    assert!(places(&repo, "eu/tax.js").is_empty());
    assert_snapshot!(repo.crumbs(["note", "check", "src/money.js"]), @r"
    warn  src/money.js#vat  vat-rounds-up-on-purpose-XXXXXX
      VAT rounds up on purpose.
      missing: the code that was at src/money.js#vat cannot be told from look-alikes at eu/tax.js:2-5, uk/tax.js:2-5
    --- exit 1
    ");
}

#[test]
fn following_needs_no_history() {
    let repo = shop();
    repo.git(["checkout", "-qb", "feature"]);
    repo.add(["note", "add", "src/money.js#vat", ROUNDING]);
    repo.commit("Add a note");
    repo.git(["mv", "src/money.js", "src/cents.js"]);
    repo.edit("src/cents.js", "export", "\nexport");
    repo.commit("Rename");
    repo.git(["checkout", "-q", "main"]);
    repo.git(["merge", "-q", "--squash", "feature"]);
    repo.commit("Squashed");
    repo.git(["branch", "-qD", "feature"]);
    repo.git(["clone", "-q", "--depth=1", "--no-local", ".", "../shallow"]);
    let clone = repo.at("../shallow").with_home("other");
    assert_eq!(clone.git(["rev-list", "--count", "HEAD"]), "1\n");
    let agent = clone.agent("a");
    agent.start();
    assert_says(
        &agent.read("src/cents.js"),
        &["src/cents.js:7-10 (vat)", "moved from src/money.js"],
        &["stale"],
    );
}

#[test]
fn anchoring_a_teammates_note_anew_does_not_make_it_ones_own() {
    let repo = shop_with_warning();
    repo.add([
        "decision",
        "add",
        "Cents as integers",
        "--at",
        "src/money.js",
    ]);
    repo.commit("Decide");
    let teammate = repo.teammate("ben");
    assert_eq!(teammate.json(["note", "verify", "--update"])["updated"], 2);
    let said = teammate.agent("a").read("src/money.js");
    assert_eq!(said.matches("the repository's text").count(), 2, "{said}");
}
