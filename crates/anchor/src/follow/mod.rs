//! Follows an anchor within one text, by the cheapest means that leaves no doubt.

mod edited;
mod named;
mod unchanged;

use std::cell::OnceCell;

use crate::context::{self, Bearing, Matches};
use crate::digest::digest;
use crate::language::Dialect;
use crate::text::Span;
use crate::{Anchor, Found, Freshness, Kind, Lines, Outcome, Text, diff, symbols};

/// How many look-alikes an ambiguous outcome lists.
pub(crate) const MAX_LISTED: usize = 5;
/// The least [`Bearing::hold`] that speaks for a place: a landmark within a few lines of where it
/// should be.
const HELD: f32 = 0.3;

impl Anchor {
    /// Looks for the code in a later text of its file.
    ///
    /// A whole-file anchor is always found. For the others, try [`relocate`](Self::relocate) next
    /// if the code is not.
    pub fn follow(&self, text: &Text) -> Outcome {
        if self.kind == Kind::File {
            return Outcome::Found(self.report_file(text));
        }
        if text.dialect == Dialect::Binary {
            return Outcome::Missing;
        }
        let search = Search::new(self, text);
        match search.run() {
            Verdict::At(span) => Outcome::Found(search.report(&span)),
            Verdict::Unsure(spans) => {
                let place = |span| (text.path.to_owned(), text.lines_of(span));
                Outcome::Ambiguous(spans.iter().take(MAX_LISTED).map(place).collect())
            }
            Verdict::Gone => Outcome::Missing,
        }
    }

    pub(crate) fn report_file(&self, text: &Text) -> Found {
        let rows = if text.dialect == Dialect::Binary {
            1
        } else {
            text.rows().max(1)
        };
        self.judge(text, &text.bytes, Lines::new(1, rows), None)
    }

    fn judge(&self, text: &Text, code: &[u8], lines: Lines, symbol: Option<String>) -> Found {
        let digest = digest(code, self.dialect);
        let freshness = if digest == self.digest {
            Freshness::Fresh
        } else if self.excerpt.is_empty() || text.dialect == Dialect::Binary {
            Freshness::Stale {
                diff: String::new(),
            }
        } else {
            Freshness::Stale {
                diff: diff::describe(&self.excerpt, code),
            }
        };
        Found {
            path: text.path.to_owned(),
            lines,
            symbol,
            freshness,
            digest,
        }
    }
}

pub(crate) enum Verdict {
    At(Span),
    Unsure(Vec<Span>),
    Gone,
}

/// How both edges of a candidate lie to the recorded context.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fit {
    pub before: Bearing,
    pub after: Bearing,
}

impl Fit {
    pub fn score(&self) -> f32 {
        self.before.score + self.after.score
    }

    /// How many of the two sides speak for the place.
    pub fn held_sides(&self) -> usize {
        [self.before, self.after]
            .iter()
            .filter(|side| side.hold >= HELD)
            .count()
    }
}

/// One anchor being looked for in one text.
pub(crate) struct Search<'a> {
    anchor: &'a Anchor,
    text: &'a Text<'a>,
    copies: Vec<Span>,
    context_matches: OnceCell<(Matches<'a>, Matches<'a>)>,
}

impl<'a> Search<'a> {
    pub fn new(anchor: &'a Anchor, text: &'a Text<'a>) -> Self {
        Self {
            anchor,
            text,
            copies: anchor.copies(text),
            context_matches: OnceCell::new(),
        }
    }

    pub fn run(&self) -> Verdict {
        match self.anchor.kind {
            Kind::Symbol => self.by_name(),
            _ => self.by_content(),
        }
    }

    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    fn by_content(&self) -> Verdict {
        if let Some(span) = self.evident_copy() {
            return Verdict::At(span);
        }
        if let Some(span) = self
            .likely_copy()
            .or_else(|| self.edited())
            .or_else(|| self.moved_copy())
        {
            return Verdict::At(span);
        }
        match self.ranked(&self.copies) {
            copies if copies.is_empty() => Verdict::Gone,
            copies => Verdict::Unsure(copies.into_iter().map(|(span, _)| span).collect()),
        }
    }

    fn context_matches(&self) -> &(Matches<'a>, Matches<'a>) {
        let Self { anchor, text, .. } = *self;
        self.context_matches
            .get_or_init(|| (anchor.before.match_in(text), anchor.after.match_in(text)))
    }

    pub fn fit(&self, span: &Span) -> Fit {
        let (before, after) = self.context_matches();
        Fit {
            before: before.bearing(span.start),
            after: after.bearing(span.end),
        }
    }

    /// The spans with their fits, the best first.
    fn ranked(&self, spans: &[Span]) -> Vec<(Span, Fit)> {
        let mut ranked: Vec<_> = spans
            .iter()
            .map(|span| (span.clone(), self.fit(span)))
            .collect();
        ranked.sort_by(|a, b| b.1.score().total_cmp(&a.1.score()));
        ranked
    }

    pub fn is_unchanged(&self, span: &Span) -> bool {
        digest(self.text.source(span), self.anchor.dialect) == self.anchor.digest
    }

    /// The name of the symbol at a span, or around it. Parses the text.
    pub fn name_at(&self, span: &Span) -> Option<&'a str> {
        let all = self.text.symbols().ok()?;
        let symbol = match self.anchor.kind {
            Kind::Symbol => self.symbol_over(span),
            _ => symbols::enclosing(all, self.text.lines_of(span)),
        };
        symbol.map(|symbol| symbol.name.as_str())
    }

    pub fn report(&self, span: &Span) -> Found {
        let Self { anchor, text, .. } = *self;
        let mut found = anchor.judge(text, text.source(span), text.lines_of(span), None);
        // An edit can rename a symbol only if the anchor covers its name.
        let covers_name = anchor.kind == Kind::Symbol
            || anchor
                .symbol
                .as_deref()
                .is_some_and(|name| anchor.excerpt.contains(symbols::short_name(name)));
        let keeps_name =
            (found.is_fresh() || !covers_name) && context::scope_hash(text, span) == anchor.scope;
        found.symbol = if keeps_name {
            anchor.symbol.clone()
        } else {
            self.name_at(span).map(str::to_owned)
        };
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unchanged_code_is_followed_without_parsing() {
        let old = "class Cart:\n    def total(self):\n        return 0\n\n    def count(self):\n        return 0\n";
        let new = format!("import os\n\n{old}\n    def clear(self):\n        pass\n")
            .replace("    ", "\t");
        let then = Text::new("cart.py", old.as_bytes());
        let now = Text::new("cart.py", new.as_bytes());
        for (anchor, lines, name) in [
            (
                Anchor::on_symbol(&then, "total"),
                Lines::new(4, 5),
                "Cart.total",
            ),
            (
                Anchor::on_symbol(&then, "count"),
                Lines::new(7, 8),
                "Cart.count",
            ),
            (
                Anchor::on_lines(&then, Lines::new(3, 3)),
                Lines::new(5, 5),
                "Cart.total",
            ),
        ] {
            let outcome = anchor.unwrap().follow(&now);
            let found = outcome.found().unwrap();
            assert_eq!((found.lines, found.symbol.as_deref()), (lines, Some(name)));
            assert!(found.is_fresh() && !now.was_parsed());
        }
    }
}
