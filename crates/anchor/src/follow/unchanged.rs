//! Decides which exact copy of the code, if any, is the original.

use super::{Fit, Search};

use crate::text::Span;

/// The lead in context that the best copy needs over the next.
const MARGIN: f32 = 0.15;
/// Shorter code is too often written twice to be recognised without any context.
const DISTINCTIVE: usize = 24;

impl Search<'_> {
    /// The copy that the context leaves no doubt about. This is the usual case, and never parses.
    pub(super) fn evident_copy(&self) -> Option<Span> {
        let Self { anchor, text, .. } = *self;
        if let ([only], 1) = (&self.copies[..], anchor.copy.count) {
            let is_home = anchor.before.is_near(text, only.start)
                || anchor.after.is_near(text, only.end)
                || self.fit(only).held_sides() > 0;
            return is_home.then(|| only.clone());
        }
        let (span, Fit { before, after }) = self.leading_copy()?;
        let is_evident = (before.locked && after.locked)
            || (self.keeps_its_turn(&span) && (before.locked || after.locked));
        is_evident.then_some(span)
    }

    /// The copy that the context favours, unless it may be a copy that outlived the original.
    pub(super) fn likely_copy(&self) -> Option<Span> {
        let anchor = self.anchor;
        let Some((span, fit)) = self.leading_copy() else {
            return self.copy_by_turn();
        };
        let same_symbol = anchor
            .symbol
            .as_deref()
            .map(|name| self.name_at(&span) == Some(name));
        let is_likely = if anchor.copy.count == 1 {
            fit.held_sides() > 0 || same_symbol == Some(true)
        } else if self.keeps_its_turn(&span) {
            fit.held_sides() > 0 || same_symbol == Some(true) || self.has_same_neighbours(&span)
        } else {
            self.is_not_a_twin(fit, same_symbol, anchor.pitch)
        };
        is_likely.then_some(span)
    }

    /// The only copy of code that was unique, wherever in the file it is.
    pub(super) fn moved_copy(&self) -> Option<Span> {
        match &self.copies[..] {
            [only] if self.anchor.copy.count == 1 && only.len() >= DISTINCTIVE => {
                Some(only.clone())
            }
            _ => None,
        }
    }

    /// Whether a place can be told from those of look-alikes that began `pitch` before and after.
    ///
    /// Deleting the original slides a look-alike into its place, right against the landmarks of
    /// one side. Only the other side, or the enclosing symbol, gives it away.
    pub(super) fn is_not_a_twin(
        &self,
        fit: Fit,
        same_symbol: Option<bool>,
        pitch: (Option<u32>, Option<u32>),
    ) -> bool {
        let Fit { before, after } = fit;
        let admits = (before.admits_twin(pitch.0), after.admits_twin(pitch.1));
        match same_symbol {
            _ if before.locked && after.locked => true,
            Some(true) => {
                fit.held_sides() > 0
                    && (before.orphaned || !admits.0)
                    && (after.orphaned || !admits.1)
            }
            Some(false) if self.symbol_survives() => false,
            _ => {
                admits == (false, false) && (fit.held_sides() == 2 || before.locked || after.locked)
            }
        }
    }

    /// The same for inexact look-alikes, whose places are not recorded and so may have been next
    /// to the code.
    pub(super) fn is_not_a_rival(&self, fit: Fit, same_symbol: Option<bool>) -> bool {
        let pitch = Some((self.anchor.shape.size as u32).saturating_mul(2));
        self.is_not_a_twin(fit, same_symbol, (pitch, pitch))
    }

    fn symbol_survives(&self) -> bool {
        let all = self.text.symbols().unwrap_or_default();
        all.iter()
            .any(|symbol| Some(&symbol.name) == self.anchor.symbol.as_ref())
    }

    fn leading_copy(&self) -> Option<(Span, Fit)> {
        let mut ranked = self.ranked(&self.copies).into_iter();
        let best = ranked.next()?;
        let Some(next) = ranked
            .next()
            .filter(|next| best.1.score() - next.1.score() < MARGIN)
        else {
            return Some(best);
        };
        // A new copy came between the code and one side of its context. A line that stands directly
        // above the code, as a header does, outweighs one some way below.
        let has_header =
            self.anchor.before.adjoins_landmark() && !self.anchor.after.adjoins_landmark();
        match (best.1.before.locked, next.1.before.locked) {
            (true, false) if has_header => Some(best),
            (false, true) if has_header => Some(next),
            _ => None,
        }
    }

    /// Where the context favours none, counting still tells, as long as no copy came or went.
    fn copy_by_turn(&self) -> Option<Span> {
        let span = self.copies.get(self.anchor.copy.index)?;
        let best = self.ranked(&self.copies).first()?.1.score();
        let is_plausible = best - self.fit(span).score() < MARGIN;
        (self.keeps_its_turn(span) && is_plausible).then(|| span.clone())
    }

    /// There are as many copies as there were, and this one has the original's number.
    fn keeps_its_turn(&self, span: &Span) -> bool {
        let copy = self.anchor.copy;
        self.copies.len() == copy.count && self.copies[copy.index] == *span
    }

    fn has_same_neighbours(&self, span: &Span) -> bool {
        let Self { anchor, text, .. } = *self;
        anchor.before.is_near(text, span.start) && anchor.after.is_near(text, span.end)
    }
}
