//! What must hold for any text.

use crumbtrail_anchor::{Anchor, Lines, Outcome, Text};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{CART, anchor, follow, summary};

fn path() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "a.rs", "a.py", "a.js", "a.rb", "a.go", "a.c", "a.yml", "a.md", "a",
        ][..],
    )
}

/// Few distinct pieces, so that look-alikes and unbalanced syntax are common.
fn soup() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "\n", "\n", "\n", "\n  ", " ", "\t", "a", "total", "é", "fn f", "def f():", "x = ",
        "return ", "(", ")", "[", "]", "{", "}", ",", ";", "'", "\"", "\"\"\"", "`", "\\", "//",
        "/*", "*/", "#", "⋮",
    ];
    prop::collection::vec(select(PIECES), 0..80).prop_map(|pieces| pieces.concat())
}

/// Anchors on some lines, on the whole text and on each symbol.
fn anchors(text: &Text, rows: usize, ends: [Index; 2]) -> Vec<Anchor> {
    let [a, b] = ends.map(|end| end.index(rows.max(1)) + 1);
    let symbols = text.symbols().unwrap_or_default().iter();
    symbols
        .filter_map(|symbol| Anchor::on_symbol(text, &symbol.name).ok())
        .chain(Anchor::on_lines(text, Lines::new(a.min(b), a.max(b))))
        .chain([Anchor::on_file(text)])
        .collect()
}

fn is_within(outcome: &Outcome, code: &str) -> bool {
    outcome.found().is_none_or(|found| {
        let Lines { start, end } = found.lines;
        1 <= start && start <= end && end <= code.lines().count().max(1)
    })
}

proptest! {
    #[test]
    fn an_anchor_is_stored_exactly_and_survives_other_line_ends(path in path(), code in soup(), ends: [Index; 2]) {
        let text = Text::new(path, code.as_bytes());
        let converted = format!("\u{FEFF}{}", code.replace('\n', "\r\n"));
        for anchor in anchors(&text, code.lines().count(), ends) {
            prop_assert_eq!(&Anchor::from_fingerprint(&anchor.fingerprint()).unwrap(), &anchor);
            let here = summary(&anchor.follow(&text));
            prop_assert!(here.starts_with("fresh"), "{here}: {anchor:?}");
            prop_assert_eq!(summary(&anchor.follow(&Text::new(path, converted.as_bytes()))), here);
        }
    }

    #[test]
    fn any_edit_gives_lines_that_exist(
        path in path(), [start, old, new, end] in [soup(), soup(), soup(), soup()], ends: [Index; 2],
    ) {
        let (old, new) = (format!("{start}{old}{end}"), format!("{start}{new}{end}"));
        for anchor in anchors(&Text::new(path, old.as_bytes()), old.lines().count(), ends) {
            prop_assert!(is_within(&anchor.follow(&Text::new(path, new.as_bytes())), &new));
            prop_assert!(is_within(&anchor.relocate("b", [(path, &new)]), &new));
        }
    }

    #[test]
    fn a_damaged_fingerprint_is_refused_or_harmless(
        field in 0..6usize, at: Index, noise in "[0-9a-f=/+ é⋮\n-]{0,12}", target in select(&["total", "5-6", "*"][..]),
    ) {
        let mut stored = anchor("a.rs", CART, target).fingerprint();
        let fields = [&mut stored.digest, &mut stored.shape, &mut stored.before, &mut stored.after, &mut stored.sketch, &mut stored.code];
        let at = at.index(fields[field].len() + 1);
        fields[field].insert_str(at, &noise);
        if let Ok(anchor) = Anchor::from_fingerprint(&stored) {
            let edited = CART.replace("coupon", "voucher");
            let outcome = anchor.follow(&Text::new("a.rs", edited.as_bytes()));
            prop_assert!(is_within(&outcome, &edited) && !summary(&outcome).starts_with("fresh"));
        }
    }

    #[test]
    fn a_deleted_block_is_never_found_in_its_twins(count in 2..9usize, victim: Index, path in path()) {
        let block = |n: usize| format!("case_number_{n}(() => {{\n  prepare(app);\n  check(app);\n}})\n");
        let victim = victim.index(count);
        let old: String = (0..count).map(block).collect();
        let target = format!("{}-{}", 4 * victim + 2, 4 * victim + 3);
        let outcome = follow(path, &old, &target, &old.replace(&block(victim), ""));
        prop_assert_eq!(summary(&outcome), "ambiguous");
    }
}
