//! Following across files.

use crumbtrail_anchor::{Anchor, Outcome};

use crate::{CART, TOTAL, anchor, assert_cases, long_function, summary};

fn relocate(anchor: &Anchor, files: &[(&str, &str)]) -> String {
    let outcome = anchor.relocate("src/cart.rs", files.iter().copied());
    match outcome.found() {
        Some(found) => format!("{} {}", found.path, summary(&outcome)),
        None => summary(&outcome),
    }
}

#[test]
fn a_function_is_found_in_another_file() {
    let moved = &format!("mod tax;\nimpl Cart {{\n{TOTAL}}}\n");
    let edited = &moved.replace("- discount", "+ discount");
    let unrelated = "impl Cart {\n    fn total(&self) -> Cents {\n        self.cached\n    }\n}\n";
    let cases: [(_, &[(_, &str)], _); 6] = [
        (
            "moved",
            &[("a.rs", unrelated), ("b.rs", moved)],
            "b.rs fresh 3-7",
        ),
        ("moved and edited", &[("b.rs", edited)], "b.rs stale 3-7"),
        (
            "file renamed",
            &[("a.rs", moved), ("b.rs", CART)],
            "b.rs fresh 4-8",
        ),
        (
            "copied twice",
            &[("a.rs", moved), ("b.rs", moved)],
            "ambiguous",
        ),
        ("only the name recurs", &[("a.rs", unrelated)], "missing"),
        ("no candidates", &[], "missing"),
    ];
    for target in ["total", "4-8"] {
        let anchor = anchor("src/cart.rs", CART, target);
        assert_cases(
            cases.map(|(case, files, expected)| (case, relocate(&anchor, files), expected)),
        );
    }
}

#[test]
fn a_short_line_moves_only_with_its_context() {
    let anchor = anchor("src/cart.rs", CART, "11");
    assert_eq!(
        relocate(
            &anchor,
            &[("b.rs", "fn other() {\n    self.items.is_empty()\n}\n")]
        ),
        "missing"
    );
    assert_eq!(relocate(&anchor, &[("b.rs", CART)]), "b.rs fresh 11");
}

#[test]
fn a_twin_that_was_always_there_is_not_a_move() {
    let twin = ("lib/order.rs", &format!("impl Order {{\n{TOTAL}}}\n")[..]);
    let mut anchor = anchor("src/cart.rs", CART, "total");
    anchor.rule_out([twin]);
    let anchor = Anchor::from_fingerprint(&anchor.fingerprint()).unwrap();
    assert_eq!(relocate(&anchor, &[twin]), "missing");
    assert_eq!(relocate(&anchor, &[("lib/renamed.rs", twin.1)]), "missing");
    assert_eq!(
        relocate(&anchor, &[twin, ("src/basket.rs", CART)]),
        "src/basket.rs fresh 4-8"
    );
}

#[test]
fn a_renamed_file_is_recognised() {
    let old = &long_function(100);
    let anchor = anchor("src/cart.rs", old, "*");
    let edited = &old.replace("compute_5", "other_5");
    assert_eq!(
        relocate(
            &anchor,
            &[("a.rs", edited), ("b.rs", &old.replace('\n', "\r\n"))]
        ),
        "b.rs fresh 1-102"
    );
    assert_eq!(
        relocate(&anchor, &[("a.rs", edited), ("b.rs", CART)]),
        "a.rs stale 1-102"
    );
    assert_eq!(
        relocate(&anchor, &[("a.rs", old), ("b.rs", old)]),
        "ambiguous"
    );
    assert_eq!(
        relocate(&anchor, &[("a.rs", &long_function(12))]),
        "missing"
    );
}

#[test]
fn binary_files_must_be_identical_and_empty_ones_are_never_matched() {
    let image = anchor("logo.png", "\0one two", "*");
    assert_eq!(
        relocate(&image, &[("a.png", "\0one\ttwo"), ("b.png", "\0one two")]),
        "b.png fresh 1"
    );
    assert_eq!(
        relocate(&anchor("__init__.py", "", "*"), &[("a.py", "")]),
        "missing"
    );
}

#[test]
fn needles_are_long_words_and_the_name() {
    assert_eq!(
        anchor("a.rs", CART, "total").needles(),
        ["round_half_even", "discount_for", "discount", "total"]
    );
    assert_eq!(
        anchor("a.rs", "let x = y + 1;\n", "1").needles(),
        ["let x = y + 1"]
    );
}

#[test]
fn look_alikes_at_home_are_reported_unless_the_code_turns_up() {
    let ambiguous = Outcome::Ambiguous(Vec::new());
    let found = anchor("a.rs", CART, "total").relocate("a.rs", [("b.rs", CART)]);
    assert_eq!(ambiguous.clone().or_else(|| Outcome::Missing), ambiguous);
    assert_eq!(ambiguous.or_else(|| found.clone()), found);
    assert_eq!(found.clone().or_else(|| unreachable!()), found);
}
