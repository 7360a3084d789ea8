//! The stored form.

use crumbtrail_anchor::{Anchor, Fingerprint, Text, Unreadable};
use insta::assert_debug_snapshot;

use crate::{CART, TOTAL, anchor, long_function, summary};

/// Notes in people's repositories hold these values. If this test fails, do not update it: add a
/// format version.
#[test]
fn format_1_never_changes() {
    let mut symbol = anchor("cart.rs", CART, "total");
    symbol.rule_out([("src/order.rs", format!("impl Order {{\n{TOTAL}}}"))]);
    let Fingerprint {
        digest,
        shape,
        before,
        after,
        elsewhere,
        ..
    } = symbol.fingerprint();
    let sketch = anchor("cart.rs", CART, "*").fingerprint().sketch;
    assert_debug_snapshot!([digest, shape, before, after, elsewhere, sketch], @r#"
    [
        "v1-symbol-rust-fcea00be9d192760",
        "size=167 sum=25ea109f scope=14dd rival=24",
        "b525/2faa deb4ad+0 cc228c+9 000000+31",
        "3a37/5af9 344975+0 75e462+27 000000+50",
        "p8667",
        "m7a9169bfe62218e09700ac1ebe000000ca50420000000077f9003b001ef30320",
    ]
    "#);

    let code = "x = ('a  b', `c`,); # d\n  y[1,] // e\n/* f */ \"\"\"g\n  h\"\"\"\n";
    let digests = ["a.rs", "a.py", "a.js", "a.rb", "a.c", "a.yml", "a.md", "a"]
        .map(|path| anchor(path, code, "*").fingerprint().digest);
    assert_debug_snapshot!((digests, anchor("a", "\0", "*").fingerprint().digest), @r#"
    (
        [
            "v1-file-rust-ffa6a5bb0662f000",
            "v1-file-python-26f469f74d4d32e2",
            "v1-file-script-2102a484d2e52923",
            "v1-file-ruby-314446bd11d2132c",
            "v1-file-curly-d603731a265b2d78",
            "v1-file-indented-5922578a06750392",
            "v1-file-prose-728ca3adabd74f3a",
            "v1-file-plain-37d0ff45148bea10",
        ],
        "v1-file-binary-c44bdff4074eecdb",
    )
    "#);
}

#[test]
fn the_excerpt_has_no_say_in_freshness() {
    let stored = anchor("cart.rs", CART, "4-8").fingerprint();
    let masked = stored.code.replace("to cents", "[masked]");
    for code in [masked, stored.code.replace('\n', "\r\n"), String::new()] {
        let anchor = Anchor::from_fingerprint(&Fingerprint {
            code,
            ..stored.clone()
        })
        .unwrap();
        let judge = |new: String| summary(&anchor.follow(&Text::new("cart.rs", new.as_bytes())));
        assert_eq!(judge(format!("\n{CART}")), "fresh 5-9");
        assert_eq!(judge(CART.replace("to cents", "[masked]")), "stale 4-8");
    }
}

#[test]
fn the_excerpt_is_bounded() {
    let wide = format!("{}\n", "wörd ".repeat(2000)).repeat(100);
    for code in [long_function(5000), wide] {
        let excerpt = anchor("a.txt", &code, "*").fingerprint().code;
        assert!(
            excerpt.len() < 3000 && excerpt.lines().count() <= 41,
            "{excerpt}"
        );
    }
}

#[test]
fn damage_is_named() {
    let good = anchor("cart.rs", CART, "total").fingerprint();
    let read = |change: fn(&mut Fingerprint)| {
        let mut stored = good.clone();
        change(&mut stored);
        Anchor::from_fingerprint(&stored).unwrap_err()
    };
    assert_eq!(
        read(|stored| stored.digest.truncate(20)),
        Unreadable::Damaged("digest")
    );
    assert_eq!(
        read(|stored| stored.digest = "v2-anything".into()),
        Unreadable::Newer(2)
    );
    assert_eq!(
        read(|stored| stored.shape += " copy=3/2"),
        Unreadable::Damaged("shape")
    );
    assert_eq!(
        read(|stored| stored.before.clear()),
        Unreadable::Damaged("before")
    );
    assert_eq!(
        read(|stored| stored.symbol.clear()),
        Unreadable::Damaged("symbol")
    );
    assert_eq!(
        read(|stored| stored.sketch = "mäö".into()),
        Unreadable::Damaged("sketch")
    );
}
