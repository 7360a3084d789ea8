//! Following within one file.

use crumbtrail_anchor::{Anchor, Error, Lines, Text};
use insta::assert_snapshot;

use crate::{CART, TOTAL, assert_cases, diff, follow, long_function, summary};

#[test]
fn lines_and_symbols_follow_their_code() {
    let without = CART.replace(TOTAL, "");
    let cases = [
        ("untouched", CART.to_owned(), "fresh 4-8"),
        ("shifted", format!("// One\n// Two\n{CART}"), "fresh 6-10"),
        (
            "edited elsewhere",
            CART.replace("is_empty", "is_blank"),
            "fresh 4-8",
        ),
        ("reindented", CART.replace("    ", "\t"), "fresh 4-8"),
        ("CRLF", CART.replace('\n', "\r\n"), "fresh 4-8"),
        ("CR", CART.replace('\n', "\r"), "fresh 4-8"),
        ("BOM", format!("\u{FEFF}{CART}"), "fresh 4-8"),
        ("wrapped", CART.replace(").map", ")\n.map"), "fresh 4-9"),
        ("minified", CART.replace('\n', " "), "fresh 1"),
        (
            "moved down",
            format!("{without}impl Cart {{\n{TOTAL}}}\n"),
            "fresh 10-14",
        ),
        (
            "edited",
            CART.replace("- discount", "+ discount"),
            "stale 4-8",
        ),
        (
            "grown",
            CART.replace("        round", "        log();\n        round"),
            "stale 4-9",
        ),
        ("renamed", CART.replace("fn total", "fn sum"), "stale 4-8"),
        ("deleted", without.clone(), "missing"),
        ("emptied", String::new(), "missing"),
        ("now binary", format!("\0{CART}"), "missing"),
    ];
    for target in ["4-8", "Cart::total"] {
        assert_cases(cases.iter().map(|(case, new, expected)| {
            (
                *case,
                summary(&follow("cart.rs", CART, target, new)),
                *expected,
            )
        }));
    }
}

#[test]
fn a_stale_anchor_shows_what_changed() {
    let new = CART
        .replace("- discount", "+ discount")
        .replace("    ", "  ");
    assert_snapshot!(diff(&follow("cart.rs", CART, "total", &new)), @r#"
    -     round_half_even(subtotal - discount, "to cents")
    +   round_half_even(subtotal + discount, "to cents")
    "#);
}

#[test]
fn the_present_name_is_reported() {
    let name = |target, new: String| {
        follow("cart.rs", CART, target, &new)
            .found()
            .unwrap()
            .symbol
            .clone()
            .unwrap()
    };
    assert_eq!(
        name("total", CART.replace("fn total", "fn sum")),
        "Cart::sum"
    );
    assert_eq!(
        name("total", CART.replace("impl Cart", "impl Basket")),
        "Basket::total"
    );
    assert_eq!(name("6", CART.replace("fn total", "fn sum")), "Cart::sum");
}

#[test]
fn a_symbol_includes_what_is_added_at_its_ends() {
    let old = "import os\n\ndef save(path):\n    write(path)\n\nready()\n";
    let judge = |new: String| summary(&follow("a.py", old, "save", &new));
    assert_eq!(
        judge(old.replace("\nready", "    sync()\n\nready")),
        "stale 3-5"
    );
    assert_eq!(judge(old.replace("def", "@retry\ndef")), "stale 3-5");
    assert_eq!(judge(old.replace("def", "async def")), "stale 3-4");
    assert_eq!(judge(old.replace("def", "# Saves.\ndef")), "fresh 4-5");
}

#[test]
fn look_alikes_are_told_apart_or_refused() {
    let case = |name: &&str| {
        format!("it('{name}', () => {{\n  const app = express();\n  request(app).get('/');\n}});\n")
    };
    let file = |names: &[&str]| names.iter().map(case).collect::<String>();
    let old = file(&["adds", "removes", "lists"]);
    let edited = old.replacen("removes', () => {\n  const", "removes', () => {\n  let", 1);
    assert_cases(
        [
            (
                "twin added above",
                file(&["new", "adds", "removes", "lists"]),
                "fresh 10-11",
            ),
            (
                "twin added below",
                file(&["adds", "removes", "new", "lists"]),
                "fresh 6-7",
            ),
            (
                "reordered",
                file(&["removes", "lists", "adds"]),
                "fresh 2-3",
            ),
            ("original edited", edited, "stale 6-7"),
            ("original deleted", file(&["adds", "lists"]), "ambiguous"),
            ("one twin left", file(&["lists"]), "ambiguous"),
            (
                "deleted, and another added",
                file(&["adds", "lists", "new"]),
                "ambiguous",
            ),
        ]
        .map(|(case, new, expected)| (case, summary(&follow("a.js", &old, "6-7", &new)), expected)),
    );
}

#[test]
fn a_deleted_method_is_not_found_in_another_class() {
    let class =
        |name| format!("class {name}:\n    def close(self):\n        self.handle.close()\n\n");
    let old = class("Reader") + &class("Writer");
    for target in ["Reader.close", "2-3"] {
        assert_eq!(
            summary(&follow("a.py", &old, target, &class("Writer"))),
            "ambiguous"
        );
    }
}

#[test]
fn a_deleted_function_is_not_taken_for_a_similar_one() {
    let similar = TOTAL
        .replace("total(", "net(")
        .replace("price", "net_price");
    let old = CART.replace(TOTAL, &format!("{TOTAL}\n{similar}"));
    for target in ["total", "4-8"] {
        assert_eq!(
            summary(&follow("a.rs", &old, target, &old.replace(TOTAL, ""))),
            "missing"
        );
    }
}

#[test]
fn overloads_are_followed_one_by_one() {
    let by_id = "  Item find(int id) {\n    return items.get(id);\n  }\n";
    let by_name = "  Item find(String name) {\n    return index.lookup(name.trim());\n  }\n";
    let class = |body: String| format!("class Cart {{\n{body}}}\n");
    let old = class(format!("{by_id}{by_name}"));
    let judge = |body| summary(&follow("Cart.java", &old, "find@5", &class(body)));
    assert_eq!(judge(format!("{by_name}{by_id}")), "fresh 2-4");
    assert_eq!(judge(by_name.replace("trim", "strip") + by_id), "stale 2-4");
    assert_eq!(judge(by_id.to_owned()), "ambiguous");
}

#[test]
fn a_change_beyond_the_excerpt_is_noticed() {
    let old = long_function(300);
    for target in ["long", "1-302", "*"] {
        let outcome = follow("a.rs", &old, target, &old.replace("compute_150", "other"));
        assert_eq!(
            (&summary(&outcome)[..], diff(&outcome)),
            ("stale 1-302", "")
        );
        let outcome = follow(
            "a.rs",
            &old,
            target,
            &old.replace("let value_299", "let last"),
        );
        assert_eq!(
            diff(&outcome),
            "-     let value_299 = compute_299(input);\n+     let last = compute_299(input);"
        );
    }
}

#[test]
fn huge_repetitive_and_minified_files_are_followed() {
    let repetitive = "x = x + 1\n".repeat(50_000);
    let outcome = follow(
        "a.txt",
        &repetitive,
        "20001-30000",
        &format!("\n{repetitive}"),
    );
    assert_eq!(summary(&outcome), "fresh 20002-30001");

    let minified: String = (0..5000)
        .map(|n| format!("function f{n}(a){{return a+{n}}}"))
        .collect();
    assert_eq!(
        summary(&follow(
            "a.js",
            &minified,
            "f2500",
            &minified.replace("+17}", "}")
        )),
        "fresh 1"
    );
    assert_eq!(
        summary(&follow(
            "a.js",
            &minified,
            "f2500",
            &minified.replace("+2500}", "}")
        )),
        "stale 1"
    );
}

#[test]
fn text_need_not_be_utf8() {
    let old = Text::new("a.txt", b"caf\xE9 au lait\nth\xE9 vert\n");
    let anchor = Anchor::on_lines(&old, Lines::new(2, 2)).unwrap();
    let judge = |bytes| summary(&anchor.follow(&Text::new("a.txt", bytes)));
    assert_eq!(judge(b"\ncaf\xE9 au lait\nth\xE9 vert\n"), "fresh 3");
    assert_eq!(judge(b"caf\xE9 au lait\nth\xE8 vert\n"), "stale 2");
}

#[test]
fn impossible_ranges_are_refused() {
    let refusal = |bytes, start, end| {
        Anchor::on_lines(&Text::new("a", bytes), Lines::new(start, end)).unwrap_err()
    };
    for (start, end) in [(0, 1), (2, 1), (3, 4)] {
        assert_eq!(
            refusal(b"a\n\nb\n", start, end),
            Error::OutOfRange {
                lines: Lines::new(start, end),
                count: 3
            }
        );
    }
    assert_eq!(refusal(b"a\n\nb\n", 2, 2), Error::Blank(Lines::new(2, 2)));
    assert_eq!(refusal(b"a\0b", 1, 1), Error::Binary);
}
