use insta::assert_snapshot;
use serde_json::json;

use super::{ROUNDING, places, shop, shop_with_warning};
use crate::support::{TestRepo, assert_says, stable};

#[test]
fn a_note_is_one_readable_file() {
    let repo = shop();
    let evidence = [
        "--evidence-input",
        "vat(999, 190)",
        "--evidence-expected",
        "190",
    ];
    let added = repo.crumbs(
        ["note", "add", "src/money.js#vat", ROUNDING]
            .into_iter()
            .chain(evidence),
    );
    assert_snapshot!(added, @r"Added the note on src/money.js:6-9 (vat) (crumb://vat-rounds-up-on-purpose-XXXXXX), shared");
    assert_snapshot!(stable(&repo.read(repo.file_of("vat-rounds"))), @r"
    ---
    format: 1
    path: src/money.js
    symbol: vat
    severity: warn
    evidence_input: vat(999, 190)
    evidence_expected: 190
    verified: TIME
    anchor_of: src/money.js#vat
    anchor_digest: v1-symbol-script-HASH
    anchor_shape: size=100 sum=e693fcb1 scope=94c2 rival=29
    anchor_before: 69ea/a50b a8a725+0 91833b+26 000000+82
    anchor_after: 94c2/94c2 000000+0
    anchor_symbol: vat
    created: TIME
    ---

    VAT rounds up on purpose.

    ## Anchored code

    ```
    export function vat(cents, permille) {
      const exactAmount = (cents * permille) / 1000;
      return Math.ceil(exactAmount);
    }
    ```
    ");
    assert_snapshot!(repo.crumbs(["note", "check", "src/money.js"]), @r"
    warn  src/money.js:6-9 (vat)  vat-rounds-up-on-purpose-XXXXXX
      VAT rounds up on purpose.
      evidence: vat(999, 190) gives 190
    --- exit 1
    ");
}

#[test]
fn a_file_takes_many_notes_and_overlaps_are_mentioned() {
    let repo = shop_with_warning();
    repo.add([
        "note",
        "add",
        "src/money.js:2",
        "Two decimals for yen too.",
        "-s",
        "info",
    ]);
    assert_snapshot!(repo.crumbs(["note", "add", "src", "Integer cents only."]), @r"
    Added the note on src/ (crumb://integer-cents-only-XXXXXX), shared
    --- stderr
    Takes in the note on src/money.js:2 (format) (two-decimals-for-yen-too-XXXXXX)
    Takes in the note on src/money.js:6-9 (vat) (vat-rounds-up-on-purpose-XXXXXX)
    ");
    assert_snapshot!(repo.crumbs(["note", "add", "src/money.js#vat", ROUNDING]), @r"
    --- stderr
    error: src/money.js:6-9 (vat) has this note already: vat-rounds-up-on-purpose-XXXXXX
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["note", "ls"]), @r"
    warn  src/                     integer-cents-only-XXXXXX        Integer cents only.
    warn  src/money.js:6-9 (vat)   vat-rounds-up-on-purpose-XXXXXX  VAT rounds up on purpose.
    info  src/money.js:2 (format)  two-decimals-for-yen-too-XXXXXX  Two decimals for yen too.
    ");
    assert_eq!(
        places(&repo, "src/money.js:2"),
        ["src/ unknown", "src/money.js:2 verified"]
    );
    assert_snapshot!(repo.crumbs(["note", "rm", "src/money.js"]), @r"
    --- stderr
    error: `src/money.js` could mean:
      two-decimals-for-yen-too-XXXXXX  Two decimals for yen too.
      vat-rounds-up-on-purpose-XXXXXX  VAT rounds up on purpose.
    hint: use one of these in full
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["note", "rm", "src/money.js#vat"]), @r"Removed the note on src/money.js:6-9 (vat) (crumb://vat-rounds-up-on-purpose-XXXXXX)");
    repo.crumbs(["undo"]).success();
    assert_snapshot!(repo.crumbs(["note", "status"]), @r"3 notes: 2 warnings, 1 for information");
}

#[test]
fn a_place_that_is_not_there_is_refused() {
    let repo = shop();
    assert_snapshot!(repo.crumbs(["note", "add", "src/money.js#vats", "x"]), @r"
    --- stderr
    error: src/money.js: there is no symbol `vats`; the nearest are `vat`, `format`
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["note", "add", "src/money.js", "x", "-l", "40"]), @r"
    --- stderr
    error: src/money.js: lines 40 are not within the file's 9 lines
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["note", "add", "../elsewhere.js", "x"]), @r"
    --- stderr
    error: `../elsewhere.js` leads out of the project
    --- exit 1
    ");
    assert_snapshot!(repo.crumbs(["note", "add", "src/later.js", "Not written yet."]), @r"
    Added the note on src/later.js (crumb://not-written-yet-XXXXXX), shared
    --- stderr
    unchecked: nothing is at that path
    ");
}

#[test]
fn notes_are_private_before_init_and_on_request() {
    let repo = TestRepo::new();
    assert_eq!(
        repo.json(["note", "add", "cart.py", "Fixed by law."])["breadcrumb"]["shelf"],
        "private"
    );
    assert_eq!(repo.git(["status", "--porcelain"]), "");
    repo.crumbs(["init"]).success();
    repo.add(["note", "add", "cart.py:1", "Ask Ana first.", "--private"]);
    assert!(!repo.root.join(".crumbs/notes").exists());
    assert_says(
        &repo.agent("a").read("cart.py"),
        &["Fixed by law.", "Ask Ana first."],
        &["repository's"],
    );
}

#[test]
fn every_spelling_of_a_path_finds_its_notes() {
    let repo = shop();
    repo.write("app/[id]/page.tsx", "export const page = 1;\n");
    repo.write("app/i/page.tsx", "export const other = 2;\n");
    repo.at("app")
        .add(["note", "add", "./[id]/page.tsx", "Rendered on the server."]);
    let absolute = repo.root.join("app/[id]/page.tsx");
    #[cfg(unix)]
    std::os::unix::fs::symlink("app", repo.root.join("link")).unwrap();
    let spellings = [
        #[cfg(unix)]
        "link/[id]/page.tsx",
        "app/[id]/page.tsx",
        "./app/[id]/page.tsx",
        r"app\[id]\page.tsx",
        "src/../app/[id]/page.tsx",
        absolute.to_str().unwrap(),
    ];
    for (nth, spelling) in spellings.into_iter().enumerate() {
        assert_eq!(
            places(&repo, spelling),
            ["app/[id]/page.tsx verified"],
            "{spelling}"
        );
        assert_says(
            &repo.agent(&format!("a{nth}")).read(spelling),
            &["Rendered on the server."],
            &[],
        );
    }
    assert_eq!(places(&repo.at("src"), "../app/[id]/page.tsx").len(), 1);
    assert!(places(&repo, "app/i/page.tsx").is_empty());
}

#[test]
fn a_note_can_be_written_by_hand() {
    let repo = shop();
    repo.write(
        ".crumbs/notes/plain.md",
        "---\npath: src/money.js\n---\nInteger cents only.\n",
    );
    repo.write(
        ".crumbs/notes/lines.md",
        "---\npath: ./src/money.js\nlines: 2\nseverity: Info\n---\nTwo decimals.\n",
    );
    repo.write(
        ".crumbs/notes/symbol.md",
        "---\npath: src/money.js\nsymbol: vat\n---\nRounds up.\n",
    );
    assert_snapshot!(repo.crumbs(["note", "check", "src/money.js"]), @r"
    warn  src/money.js  plain, the repository's text
      Integer cents only.
    warn  src/money.js:6-9 (vat)  symbol, the repository's text
      Rounds up.
    info  src/money.js:2  lines, the repository's text
      Two decimals.
      unchecked: the lines are as written, and may have shifted
    --- exit 1
    ");
    repo.crumbs(["check"]).success();
    assert_eq!(repo.json(["note", "verify", "--update"])["updated"], 3);
    repo.edit("src/money.js", "export", "\nexport");
    assert_eq!(
        places(&repo, "src/money.js"),
        [
            "src/money.js verified",
            "src/money.js:7 verified",
            "src/money.js:3 verified"
        ]
    );

    // Other lines, chosen by hand, are not judged by the fingerprint of the old ones.
    repo.edit(".crumbs/notes/lines.md", "lines: 2", "lines: 8");
    assert_eq!(places(&repo, "src/money.js")[2], "src/money.js:8 unknown");
}

#[test]
fn bad_values_are_named_with_their_lines_and_the_note_still_counts() {
    let repo = shop();
    let note = "---\npath: src/money.js\nlines: 9-2\nseverity: high\nexpires: soon\nttl: 2 weeks\n---\nKeep.\n";
    repo.write(".crumbs/notes/bad.md", note);
    repo.write(".crumbs/notes/nowhere.md", "Just words.\n");
    repo.write(
        ".crumbs/notes/outside.md",
        "---\npath: ../../etc/passwd\nlines: 1\n---\nLook.\n",
    );
    assert_snapshot!(repo.crumbs(["check"]), @r"
    damaged  .crumbs/notes/bad.md:3: `9-2` is not a line or a range like 6-8
    damaged  .crumbs/notes/bad.md:4: the severity is `warn` or `info`, not `high`
    damaged  .crumbs/notes/bad.md:5: `expires` is not a date like 2027-03-01: soon
    damaged  .crumbs/notes/bad.md:6: `2 weeks` is not a length of time like 30s, 5m, 2h or 7d
    damaged  .crumbs/notes/nowhere.md:1: the note has no `path`, so no agent will see it
    damaged  .crumbs/notes/outside.md:2: `../../etc/passwd` is not a path from the project's top
    --- stderr
    6 findings.
    --- exit 1
    ");
    assert_eq!(places(&repo, "src/money.js"), ["src/money.js unknown"]);
}

#[test]
fn coverage_leaves_out_what_git_ignores() {
    let repo = shop_with_warning();
    repo.write(".gitignore", "out/\n*.log\n");
    for file in ["out/app.js", "src/debug.log", "dist/app.js", "src/new.js"] {
        repo.write(file, "x\n");
    }
    assert_snapshot!(repo.crumbs(["note", "coverage", "--show-covered", "--show-uncovered"]), @r"
    Notes cover 1 of 3 files (33.3%)

    Covered
      src/money.js

    Uncovered
      cart.py
      src/new.js
    ");
}

#[test]
fn odd_files_get_a_sensible_answer() {
    let repo = shop();
    repo.write("logo.png", b"\x89PNG\0\x01\x02");
    repo.write("labels.txt", b"Stra\xdfe 1\nM\xfcnchen\n");
    repo.write("huge.csv", "1,2,3\n".repeat(1_500_000));
    for at in ["logo.png", "labels.txt:2", "huge.csv:3"] {
        repo.add(["note", "add", at, "Leave it."]);
    }
    assert_snapshot!(repo.crumbs(["note", "add", "logo.png:1", "x"]), @r"
    --- stderr
    error: logo.png: the file is binary, so only the whole of it can be anchored
    --- exit 1
    ");
    std::fs::rename(repo.root.join("logo.png"), repo.root.join("src/mark.png")).unwrap();
    repo.write("labels.txt", b"An\nStra\xdfe 1\nM\xfcnchen\n");
    assert_snapshot!(repo.crumbs(["note", "check", ".", "-r"]), @r"
    warn  huge.csv:3  leave-it-XXXXXX
      Leave it.
      unchecked: the file is over 8 MiB
    warn  labels.txt:3  leave-it-XXXXXX
      Leave it.
    warn  src/mark.png  leave-it-XXXXXX
      Leave it.
      moved from logo.png
    --- exit 1
    ");
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_project_is_never_read() {
    let repo = shop();
    repo.write("../outside.txt", "the door code\n");
    std::os::unix::fs::symlink("../outside.txt", repo.root.join("link.txt")).unwrap();
    assert_snapshot!(repo.crumbs(["note", "add", "link.txt", "x"]), @r"
    --- stderr
    error: `link.txt` leads out of the project
    --- exit 1
    ");
    repo.write(
        ".crumbs/notes/link.md",
        "---\npath: link.txt\nlines: 1\n---\nLook.\n",
    );
    assert_snapshot!(repo.crumbs(["note", "verify", "--update"]), @r"
    warn  link.txt:1  link, the repository's text
      Look.
      unchecked: the path leads out of the project
    0 verified, 0 stale, 0 missing, 1 unknown
    --- stderr
    Anchored 0 notes on the code as it is now.
    ");
    assert!(repo.files_holding("door code").is_empty());
}

#[test]
fn secrets_and_fences_in_anchored_code_do_no_harm() {
    let repo = shop();
    let key = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    repo.write(
        "setup.md",
        format!("# Why\n```sh\nexport TOKEN={key}\n```\n## Next\n"),
    );
    repo.add(["note", "add", "setup.md:1-5", "Order matters."]);
    assert_eq!(places(&repo, "setup.md"), ["setup.md:1 verified"]);
    repo.edit("setup.md", "export TOKEN", "export GH_TOKEN");
    let shown = repo.crumbs(["show", "order-matters"]).success().stdout;
    assert_says(&shown, &["+ export GH_TOKEN=[masked]"], &[&key, "## Next"]);
    assert!(repo.files_holding(&key).is_empty());
    repo.crumbs(["check"]).success();
}

#[test]
fn a_file_that_git_ignores_is_watched_but_not_quoted() {
    let repo = shop();
    repo.write(".gitignore", ".env\n");
    repo.write(".env", "REGION=eu\nWAREHOUSE=hamburg\n");
    repo.add(["note", "add", ".env:2", "Set by the installer."]);
    assert!(repo.files_holding("hamburg").is_empty());
    repo.edit(".env", "REGION", "DEBUG=1\nREGION");
    assert_eq!(places(&repo, ".env"), [".env:3 verified"]);
}

#[test]
fn nothing_is_derived_from_a_secret_in_a_file_that_git_ignores() {
    let repo = shop();
    repo.write(".gitignore", ".env\n");
    repo.write(".env", "REGION=eu\nDB_PASSWORD=tulip42\n");
    let note = repo.add(["note", "add", ".env:1", "Set by the installer."]);
    repo.crumbs(["note", "verify", "--update"]).success();
    assert_says(&repo.read(repo.file_of(&note)), &[".env"], &["anchor_"]);
    assert_says(
        &repo.agent("reader").read(".env"),
        &["Set by the installer."],
        &[],
    );
}

#[test]
fn a_note_on_a_folder_that_is_gone_says_so() {
    let repo = shop();
    repo.add(["note", "add", "src", "Integer cents only."]);
    repo.git(["rm", "-rq", "src"]);
    let verified = repo.crumbs(["note", "verify"]).success().stdout;
    assert_says(&verified, &["src/", "nothing is at that path"], &[]);
}

#[test]
fn the_same_works_over_mcp() {
    let repo = shop();
    let mut mcp = repo.mcp();
    let mut call = |arguments| stable(&mcp.call("note", arguments).unwrap_or_else(|error| error));
    let at = "src/money.js#vat";
    assert_snapshot!(call(json!({"at": at, "text": ROUNDING, "expires": "7d", "evidence": ["999", "190"]})), @r"
    <crumbtrail>
    Added the note on src/money.js:6-9 (vat) (crumb://vat-rounds-up-on-purpose-XXXXXX), shared
    </crumbtrail>
    ");
    assert_snapshot!(call(json!({"op": "edit", "at": at, "severity": "info", "expires": ""})), @r"
    <crumbtrail>
    Edited the note on src/money.js:6-9 (vat) (crumb://vat-rounds-up-on-purpose-XXXXXX): severity, ttl
    </crumbtrail>
    ");
    repo.edit("src/money.js", "Math.ceil", "Math.round");
    assert_snapshot!(call(json!({"op": "check", "diff": "HEAD"})), @r"
    <crumbtrail>
    info src/money.js:6-9 (vat) vat-rounds-up-on-purpose-XXXXXX
      VAT rounds up on purpose.
      evidence: 999 gives 190
      stale: the code has changed since
        - return Math.ceil(exactAmount);
        + return Math.round(exactAmount);
    </crumbtrail>
    ");
    assert_says(
        &call(json!({"op": "verify", "update": true})),
        &["1 stale", "Anchored 1 note"],
        &[],
    );
    assert_says(
        &call(json!({"op": "search", "text": "ROUNDS"})),
        &[ROUNDING],
        &["stale"],
    );
    assert_says(
        &call(json!({"op": "coverage"})),
        &["1 of 2 files", "cart.py"],
        &[],
    );
    assert_says(&call(json!({"op": "prune"})), &["1 left"], &[]);
    assert_says(
        &call(json!({"op": "rm", "ref": "vat-rounds"})),
        &["Removed"],
        &[],
    );
    assert_says(&call(json!({"op": "ls"})), &["No notes"], &[]);
}
