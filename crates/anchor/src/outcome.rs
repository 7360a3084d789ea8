//! What became of anchored code.

use crate::Lines;

/// The result of looking for an anchor's code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// The code is there, changed or not.
    Found(Found),
    /// It could be any of these look-alikes (paths and lines, the likeliest first), or none.
    Ambiguous(Vec<(String, Lines)>),
    /// The code is gone.
    Missing,
}

/// Where anchored code is now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    /// The path of the text that it was found in.
    pub path: String,
    /// Its lines, without blank ones at either end; for a whole file, all of them.
    pub lines: Lines,
    /// The present name of the anchored symbol, or of the one around the anchored lines.
    pub symbol: Option<String>,
    /// Whether it is still what was anchored.
    pub freshness: Freshness,
    /// The digest of the code as it is now, layout aside.
    pub digest: u64,
}

/// Whether code is the same as when it was anchored, layout aside.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Freshness {
    /// It is.
    Fresh,
    /// It changed.
    Stale {
        /// At most a dozen lines, marked `-` and `+`; empty if the change is in a part that the
        /// excerpt leaves out. It quotes the present code, so mask secrets before showing it.
        diff: String,
    },
}

impl Found {
    /// Whether the code is unchanged.
    pub fn is_fresh(&self) -> bool {
        self.freshness == Freshness::Fresh
    }
}

impl Outcome {
    /// The place, if there is exactly one.
    pub fn found(&self) -> Option<&Found> {
        match self {
            Self::Found(found) => Some(found),
            _ => None,
        }
    }

    /// Tries elsewhere unless the code was found. Look-alikes are reported if that finds nothing.
    #[must_use]
    pub fn or_else(self, elsewhere: impl FnOnce() -> Self) -> Self {
        if self.found().is_some() {
            return self;
        }
        match (self, elsewhere()) {
            (_, found @ Self::Found(_)) => found,
            (Self::Missing, other) => other,
            (ambiguous, _) => ambiguous,
        }
    }
}
