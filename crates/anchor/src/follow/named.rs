//! Follows a symbol: by its name while it keeps it, else by its content.

use super::{Search, Verdict};
use crate::text::{Span, indentation};
use crate::{Symbol, context, symbols};

/// More overloads than this are not compared one by one.
const MAX_NAMESAKES: usize = 64;
/// The likeness that a symbol needs to be taken for the anchored one under another name.
const RENAMED: f32 = 0.6;
const MARGIN: f32 = 0.05;

impl<'a> Search<'a> {
    pub(super) fn by_name(&self) -> Verdict {
        if let Some(span) = self
            .evident_copy()
            .filter(|span| self.is_whole_symbol(span))
        {
            return Verdict::At(span);
        }
        let Ok(all) = self.text.symbols() else {
            return self.by_content();
        };
        let namesakes: Vec<_> = all
            .iter()
            .filter(|symbol| Some(&symbol.name) == self.anchor.symbol.as_ref())
            .take(MAX_NAMESAKES)
            .map(|symbol| self.text.span_of_symbol(symbol))
            .filter(|span| !span.is_empty())
            .collect();
        if let Some(span) = self.choose_namesake(&namesakes) {
            return Verdict::At(span);
        }
        match self.by_content() {
            Verdict::At(span) => self.renamed(span),
            Verdict::Gone if !namesakes.is_empty() => Verdict::Unsure(namesakes),
            verdict => verdict,
        }
    }

    /// Whether a copy is, as far as can be seen without parsing, all of the symbol and in the same
    /// scope. A new decorator, or a statement appended in Python, leaves the old text intact.
    fn is_whole_symbol(&self, span: &Span) -> bool {
        let Self { anchor, text, .. } = *self;
        let skeleton = text.skeleton();
        let starts_clean = anchor.before.is_near(text, span.start) || span.start == 0 || {
            let above = &skeleton[text.row_span(text.row_at(span.start - 1))];
            let may_decorate =
                above.starts_with(b"@") || above.ends_with(b"]") || above == b")" || above == b"})";
            text.is_line_break(span.start) && !may_decorate
        };
        let ends_clean = span.end == skeleton.len()
            || if text.is_line_break(span.end) {
                let depth = |position| indentation(text.row(text.row_at(position)));
                depth(span.end) <= depth(span.start) && skeleton[span.end] != b'.'
            } else {
                anchor.after.is_near(text, span.end)
            };
        starts_clean && ends_clean && context::scope_hash(text, span) == anchor.scope
    }

    fn choose_namesake(&self, namesakes: &[Span]) -> Option<Span> {
        let anchor = self.anchor;
        if let ([only], 1) = (namesakes, anchor.namesake.count) {
            return Some(only.clone());
        }
        let unchanged: Vec<_> = namesakes
            .iter()
            .filter(|span| self.is_unchanged(span))
            .collect();
        match unchanged[..] {
            [only] if anchor.copy.count == 1 => return Some(only.clone()),
            [] => {}
            _ => return None,
        }
        let score = |span: &Span| self.likeness(span) + self.fit(span).score() / 5.0;
        let (index, best) = namesakes
            .iter()
            .map(score)
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        let span = &namesakes[index];
        let is_contested = namesakes
            .iter()
            .any(|other| other != span && best - score(other) < MARGIN);
        // With an overload gone, the likest of the rest may have been there all along.
        let is_credible = anchor.namesake.count == 1
            || (namesakes.len(), index) == (anchor.namesake.count, anchor.namesake.index)
            || self.likeness(span) >= f32::from(anchor.nearest_likeness) / 100.0 + MARGIN
            || self.is_not_a_rival(self.fit(span), None);
        (is_credible && !is_contested).then(|| span.clone())
    }

    /// Snaps what was found by content to the symbol there.
    fn renamed(&self, found: Span) -> Verdict {
        let Some(symbol) = self.symbol_over(&found) else {
            // Half-typed code elsewhere can hide a symbol from the parser.
            return if self.is_unchanged(&found) {
                Verdict::At(found)
            } else {
                Verdict::Gone
            };
        };
        let span = self.text.span_of_symbol(symbol);
        let old_name = self.anchor.symbol.as_deref().map(symbols::short_name);
        let keeps_name = old_name == Some(symbols::short_name(&symbol.name));
        if keeps_name || self.likeness(&span) >= RENAMED {
            Verdict::At(span)
        } else {
            Verdict::Gone
        }
    }

    pub fn likeness(&self, span: &Span) -> f32 {
        let found = self.anchor.pattern().search_within(self.text, span);
        found.map_or(0.0, |found| found.likeness)
    }

    /// The symbol that most nearly coincides with a span, if one covers much the same text.
    pub(super) fn symbol_over(&self, span: &Span) -> Option<&'a Symbol> {
        let (start, end) = (
            self.text.offset_of(span.start),
            self.text.offset_of(span.end - 1) + 1,
        );
        let agreement = |symbol: &Symbol| {
            let shared = end
                .min(symbol.bytes.end)
                .saturating_sub(start.max(symbol.bytes.start));
            shared as f32 / (end - start + symbol.bytes.len() - shared) as f32
        };
        let all = self.text.symbols().ok()?;
        let best = all
            .iter()
            .max_by(|a, b| agreement(a).total_cmp(&agreement(b)))?;
        (agreement(best) >= 0.4).then_some(best)
    }
}
