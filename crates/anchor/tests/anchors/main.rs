//! Tests of the public interface. Every anchor goes through its stored form, as in the product.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod fingerprints;
mod following;
mod layout;
mod moving;
mod properties;
mod symbols;

use crumbtrail_anchor::{Anchor, Freshness, Lines, Outcome, Text};

/// Anchors `target`: lines such as `2-4`, a symbol, or with `*` the whole file.
fn anchor(path: &str, code: &str, target: &str) -> Anchor {
    let text = Text::new(path, code.as_bytes());
    let (start, end) = target.split_once('-').unwrap_or((target, target));
    let anchor = match (start.parse(), end.parse()) {
        (Ok(start), Ok(end)) => Anchor::on_lines(&text, Lines::new(start, end)).unwrap(),
        _ if target == "*" => Anchor::on_file(&text),
        _ => Anchor::on_symbol(&text, target).unwrap(),
    };
    Anchor::from_fingerprint(&anchor.fingerprint()).unwrap()
}

fn follow(path: &str, old: &str, target: &str, new: &str) -> Outcome {
    anchor(path, old, target).follow(&Text::new(path, new.as_bytes()))
}

fn summary(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Found(found) if found.is_fresh() => format!("fresh {}", found.lines),
        Outcome::Found(found) => format!("stale {}", found.lines),
        Outcome::Ambiguous(_) => "ambiguous".to_owned(),
        Outcome::Missing => "missing".to_owned(),
    }
}

fn diff(outcome: &Outcome) -> &str {
    match &outcome.found().unwrap().freshness {
        Freshness::Stale { diff } => diff,
        Freshness::Fresh => panic!("not stale: {outcome:?}"),
    }
}

/// Fails with every case that differs, not only the first.
#[track_caller]
fn assert_cases<'a>(cases: impl IntoIterator<Item = (&'a str, String, &'a str)>) {
    let failures: Vec<_> = cases
        .into_iter()
        .filter(|(_, actual, expected)| actual != expected)
        .collect();
    assert!(failures.is_empty(), "case, actual, expected: {failures:#?}");
}

const CART: &str = "\
use crate::money::Cents;

impl Cart {
    pub fn total(&self) -> Cents {
        let subtotal = self.items.iter().map(Item::price).sum();
        let discount = self.coupon.discount_for(subtotal);
        round_half_even(subtotal - discount, \"to cents\")
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}
";

const TOTAL: &str = "    pub fn total(&self) -> Cents {
        let subtotal = self.items.iter().map(Item::price).sum();
        let discount = self.coupon.discount_for(subtotal);
        round_half_even(subtotal - discount, \"to cents\")
    }
";

/// A function of `count` different lines.
fn long_function(count: usize) -> String {
    let body: String = (0..count)
        .map(|n| format!("    let value_{n} = compute_{n}(input);\n"))
        .collect();
    format!("fn long() {{\n{body}}}\n")
}
