//! Finds code that was edited, by likeness and context together: the more of one, the less of the
//! other is needed.

use super::Search;
use crate::Lines;
use crate::similar::Resemblance;
use crate::text::Span;

/// The likeness needed where no, one or both sides of the context speak for a place.
const LIKENESS: [f32; 3] = [0.7, 0.5, 0.3];
/// The lead in likeness over a known look-alike, or over another candidate, that tells them apart.
const MARGIN: f32 = 0.05;
/// Without context, code shorter than this resembles too much else.
const DISTINCTIVE: usize = 60;
/// Ranges that grew more than this many times are not taken as a whole.
const MAX_GROWTH: usize = 3;
/// A few lines of skeleton.
const SLACK: usize = 160;

impl Search<'_> {
    pub(super) fn edited(&self) -> Option<Span> {
        let pattern = self.anchor.pattern();
        let gap = self.gap();
        // The code was edited where it stands: the common case, which needs no wider search.
        let in_gap = gap
            .as_ref()
            .and_then(|gap| pattern.search_within(self.text, gap));
        if let Some(found) = in_gap.filter(|found| found.likeness >= LIKENESS[1]) {
            let span = self.widen(&found);
            if !self.is_copy(&span) {
                return Some(span);
            }
        }

        let mut resemblances = pattern.search(self.text, &(0..0));
        resemblances.extend(
            self.expected_places()
                .filter_map(|place| pattern.search_within(self.text, &place)),
        );
        let mut candidates: Vec<_> = resemblances
            .iter()
            .filter_map(|found| self.weigh(found))
            .collect();
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
        let Some((best, score)) = candidates.first() else {
            // Nothing resembles it, but something took its place.
            let is_comparable = |gap: &Span| gap.len() * MAX_GROWTH >= self.anchor.shape.size;
            return gap.filter(|gap| {
                is_comparable(gap) && !self.is_copy(gap) && self.moved_copy().is_none()
            });
        };
        let is_contested = candidates.iter().any(|(other, other_score)| {
            (other.end <= best.start || best.end <= other.start) && score - other_score < MARGIN
        });
        let context = self.fit(best).score();
        let is_outdone = self
            .copies
            .iter()
            .any(|copy| self.fit(copy).score() > context);
        (!is_contested && !is_outdone).then(|| best.clone())
    }

    /// What now lies between the code's old neighbours, if both are still in place.
    fn gap(&self) -> Option<Span> {
        let (before, after) = self.context_matches();
        let gap = before.pinned_edge()?..after.pinned_edge()?;
        let fit = self.fit(&gap);
        let is_modest = gap.len()
            <= self
                .anchor
                .shape
                .size
                .saturating_mul(MAX_GROWTH)
                .saturating_add(SLACK);
        (!gap.is_empty() && is_modest && fit.held_sides() == 2).then_some(gap)
    }

    /// Where each side's landmarks expect the code.
    fn expected_places(&self) -> impl Iterator<Item = Span> {
        let (before, after) = self.context_matches();
        let size = self.anchor.shape.size;
        let reach = size + size / 2 + SLACK;
        let slack = |pinned: Option<usize>| if pinned.is_some() { 0 } else { SLACK };
        let from_start = before.expected_edge().map(|start| {
            start.saturating_sub(slack(before.pinned_edge()))..start.saturating_add(reach)
        });
        let from_end = after
            .expected_edge()
            .map(|end| end.saturating_sub(reach)..end + slack(after.pinned_edge()));
        from_start.into_iter().chain(from_end)
    }

    /// A resemblance's lines and score, if it could be the code.
    fn weigh(&self, found: &Resemblance) -> Option<(Span, f32)> {
        let anchor = self.anchor;
        if found.likeness < LIKENESS[2] {
            return None;
        }
        let span = self.widen(found);
        let fit = self.fit(&span);
        let same_symbol = anchor
            .symbol
            .as_deref()
            .map(|name| self.name_at(&span) == Some(name));
        let support = (fit.held_sides() + usize::from(same_symbol == Some(true))).min(2);
        let beats_nearest = found.likeness >= f32::from(anchor.nearest_likeness) / 100.0 + MARGIN;
        let is_credible = found.likeness >= LIKENESS[support]
            && (support > 0 || anchor.shape.size >= DISTINCTIVE)
            // An exact copy elsewhere is the better guess, unless this is right where the code was.
            && (support == 2 || self.moved_copy().is_none())
            && (beats_nearest || self.is_not_a_rival(fit, same_symbol))
            && !self.is_copy(&span);
        is_credible.then(|| (span, found.likeness + fit.score() / 5.0))
    }

    /// Exact copies were weighed, and turned down, by stricter rules.
    fn is_copy(&self, span: &Span) -> bool {
        let next = self.copies.partition_point(|copy| copy.end <= span.start);
        self.copies.get(next).is_some_and(|copy| {
            let shared = copy
                .end
                .min(span.end)
                .saturating_sub(copy.start.max(span.start));
            2 * shared > span.len() || shared == copy.len()
        })
    }

    /// Widens a resemblance to whole lines, and over what replaced the unmatched ends of the code.
    fn widen(&self, found: &Resemblance) -> Span {
        let Resemblance {
            span,
            unmatched: (lead, trail),
            ..
        } = found;
        let (before, after) = self.context_matches();
        let is_within = |distance: Option<usize>, unmatched: usize| {
            unmatched > 0 && distance.is_some_and(|distance| distance <= 2 * unmatched + SLACK / 2)
        };
        let start = before
            .pinned_edge()
            .filter(|&edge| is_within(span.start.checked_sub(edge), *lead));
        let end = after
            .pinned_edge()
            .filter(|&edge| is_within(edge.checked_sub(span.end), *trail));
        let span = start.unwrap_or(span.start)..end.unwrap_or(span.end);

        // A formatter's closing parenthesis gets a line of its own, which the excerpt never had.
        let lines = self.text.lines_of(&span);
        let longer = Lines::new(lines.start, self.text.rows().min(lines.end + 1));
        let (whole, longer) = (self.text.span_of(lines), self.text.span_of(longer));
        if whole.len() > span.len() + 10 * SLACK {
            span // Minified code has no lines to speak of.
        } else if longer.len() == whole.len() + 1 && self.is_unchanged(&longer) {
            longer
        } else {
            whole
        }
    }
}
