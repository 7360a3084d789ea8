//! Looks for anchored code in other files.
//!
//! A project has far more look-alikes than a file, so the bar is higher than for following.

use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64;

use crate::anchor::Elsewhere;
use crate::digest::digest;
use crate::follow::{MAX_LISTED, Search, Verdict};
use crate::language::Dialect;
use crate::sketch::Sketch;
use crate::{Anchor, Found, Kind, Outcome, Text, excerpt, symbols};

/// Code shorter than this is recognised in another file only along with its context.
const DISTINCTIVE: usize = 40;
/// The likeness that edited code needs: along with its name or context, and on its own.
const SUPPORTED: f32 = 0.6;
const UNSUPPORTED: f32 = 0.85;
/// The likeness that an edited file needs; about where git stops calling it a rename.
const RENAMED_FILE: f32 = 0.55;
/// The lead that the best file needs over the next.
const MARGIN: f32 = 0.1;
const MAX_RULED_OUT: usize = 12;

struct Candidate {
    found: Found,
    score: f32,
    /// Both sides of the context came along, as they do when a file is renamed.
    in_context: bool,
}

impl Anchor {
    /// A few literals, for `git grep -F -e … -e …` or the like. Only a file that has at least one
    /// of them is worth offering to [`relocate`](Self::relocate) or [`rule_out`](Self::rule_out).
    ///
    /// There are none if there is no excerpt, as for a binary file; then any file may be the one.
    pub fn needles(&self) -> Vec<&str> {
        let mut needles = excerpt::needles(&self.excerpt);
        let name = match &self.symbol {
            Some(symbol) if self.kind == Kind::Symbol => Some(symbols::short_name(symbol)),
            _ => None,
        };
        needles.extend(name.filter(|name| name.len() > 4 && !needles.contains(name)));
        needles
    }

    /// For a binary file, its length: only files of that length are worth offering.
    pub fn binary_length(&self) -> Option<u64> {
        (self.dialect == Dialect::Binary).then_some(self.shape.size as u64)
    }

    /// Chooses among other files, given as paths and contents, the one that the code moved to from
    /// the path `from`, or that its file was renamed to. They are read one at a time and not kept.
    ///
    /// Offer every file that has a [needle](Self::needles), changed or not: seeing the known
    /// look-alikes still in place is what clears a new one of being one of them.
    pub fn relocate<P, B>(&self, from: &str, files: impl IntoIterator<Item = (P, B)>) -> Outcome
    where
        P: AsRef<str>,
        B: AsRef<[u8]>,
    {
        let mut candidates: Vec<_> = self.candidates(files).collect();
        let is_copy = |candidate: &Candidate, copy: &u16| path_hash(&candidate.found.path) == *copy;
        let copies_stayed = matches!(&self.elsewhere, Elsewhere::Files(known_copies)
            if known_copies.iter().all(|copy| candidates.iter().any(|candidate| is_copy(candidate, copy))));
        candidates.retain_mut(|candidate| {
            let is_related = are_related(from, &candidate.found.path);
            if is_related && candidate.in_context {
                candidate.score += 2.0 * MARGIN;
            }
            match &self.elsewhere {
                Elsewhere::Files(known_copies)
                    if known_copies.iter().any(|copy| is_copy(candidate, copy)) =>
                {
                    false
                }
                // A look-alike that is not where it was may be what has moved here.
                _ => copies_stayed || (candidate.in_context && is_related),
            }
        });
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let least = candidates.first().map_or(0.0, |best| best.score - MARGIN);
        candidates.retain(|candidate| candidate.score > least);

        let mut places = candidates.into_iter().map(|candidate| candidate.found);
        if places.len() > 1 {
            return Outcome::Ambiguous(
                places
                    .take(MAX_LISTED)
                    .map(|found| (found.path, found.lines))
                    .collect(),
            );
        }
        places.next().map_or(Outcome::Missing, Outcome::Found)
    }

    /// Remembers which *other* files hold a look-alike now, so that it is not mistaken for a move
    /// once the original is deleted. Call it when making the anchor, with paths spelled as they
    /// will be for [`relocate`](Self::relocate).
    pub fn rule_out<P, B>(&mut self, files: impl IntoIterator<Item = (P, B)>)
    where
        P: AsRef<str>,
        B: AsRef<[u8]>,
    {
        let known_copies = self
            .candidates(files)
            .map(|candidate| path_hash(&candidate.found.path));
        let mut paths: Vec<_> = known_copies.take(MAX_RULED_OUT + 1).collect();
        paths.sort_unstable();
        self.elsewhere = match paths.len() {
            ..=MAX_RULED_OUT => Elsewhere::Files(paths),
            _ => Elsewhere::Many,
        };
    }

    /// In place of [`rule_out`](Self::rule_out), where the other files could not all be looked at.
    pub fn assume_look_alikes(&mut self) {
        self.elsewhere = Elsewhere::Many;
    }

    fn candidates<P, B>(
        &self,
        files: impl IntoIterator<Item = (P, B)>,
    ) -> impl Iterator<Item = Candidate>
    where
        P: AsRef<str>,
        B: AsRef<[u8]>,
    {
        let needles: Vec<_> = self
            .needles()
            .into_iter()
            .map(memmem::Finder::new)
            .collect();
        files.into_iter().filter_map(move |(path, bytes)| {
            let bytes = bytes.as_ref();
            if !needles.is_empty() && needles.iter().all(|needle| needle.find(bytes).is_none()) {
                return None;
            }
            let text = Text::new(path.as_ref(), bytes);
            match self.kind {
                _ if (text.dialect == Dialect::Binary) != (self.dialect == Dialect::Binary) => None,
                Kind::File => self.as_renamed_file(&text),
                _ => self.as_moved_code(&text),
            }
        })
    }

    fn as_renamed_file(&self, text: &Text) -> Option<Candidate> {
        let likeness = match &self.sketch {
            // All empty files are alike.
            _ if self.shape.size == 0 => return None,
            Some(sketch) => sketch.likeness(&Sketch::of(text.tokens())),
            None if text.bytes.len() == self.shape.size => 0.0,
            None => return None,
        };
        // A sketch of a few words is too coarse to judge by.
        let is_alike = likeness >= RENAMED_FILE && self.shape.size >= DISTINCTIVE;
        if !is_alike && digest(&text.bytes, self.dialect) != self.digest {
            return None;
        }
        let found = self.report_file(text);
        let score = if found.is_fresh() { 2.0 } else { likeness };
        Some(Candidate {
            in_context: found.is_fresh() || likeness >= UNSUPPORTED,
            found,
            score,
        })
    }

    fn as_moved_code(&self, text: &Text) -> Option<Candidate> {
        // Most files fail here, before anything is parsed.
        let resembles = || {
            self.pattern()
                .search(text, &(0..0))
                .iter()
                .any(|found| found.likeness >= 0.4)
        };
        let search = Search::new(self, text);
        if !search.has_copies() && !resembles() {
            return None;
        }
        let Verdict::At(span) = search.run() else {
            return None;
        };
        let fit = search.fit(&span);
        let unchanged = search.is_unchanged(&span);
        let likeness = if unchanged {
            1.0
        } else {
            search.likeness(&span)
        };
        let keeps_name =
            || self.symbol.is_some() && search.name_at(&span) == self.symbol.as_deref();
        let is_distinctive = self.shape.size >= DISTINCTIVE;
        let is_credible = match fit.held_sides() {
            2 => likeness >= SUPPORTED || (fit.before.locked && fit.after.locked),
            1 if is_distinctive && (fit.before.by_line || fit.after.by_line) => {
                likeness >= SUPPORTED
            }
            1 if unchanged
                && [fit.before, fit.after]
                    .iter()
                    .any(|side| side.locked && side.by_line) =>
            {
                true
            }
            _ if unchanged => is_distinctive || keeps_name(),
            _ => {
                is_distinctive && likeness >= SUPPORTED && {
                    keeps_name() || (likeness >= UNSUPPORTED && self.shape.size >= 2 * DISTINCTIVE)
                }
            }
        };
        is_credible.then(|| Candidate {
            found: Found {
                symbol: search.name_at(&span).map(str::to_owned),
                ..search.report(&span)
            },
            score: likeness + fit.score() / 5.0 + if unchanged { MARGIN } else { 0.0 },
            in_context: fit.held_sides() == 2,
        })
    }
}

/// A rename tends to keep either the folder or the name.
fn are_related(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|path| path.rsplit_once(['/', '\\']).unwrap_or(("", path)));
    a.0 == b.0 || a.1 == b.1
}

fn path_hash(path: &str) -> u16 {
    xxh3_64(path.replace('\\', "/").as_bytes()) as u16
}
