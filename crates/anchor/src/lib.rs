//! Finds the code that a note is about again, in text that has changed since.
//!
//! - A [`Text`] is one file's name and bytes. It keeps what was worked out about them, so make
//!   one per file and follow all of that file's anchors in it.
//! - An [`Anchor`] is put on some [`Lines`], a [`Symbol`] or a whole file. It can
//!   [`follow`](Anchor::follow) its code in a later text, or [`relocate`](Anchor::relocate) it
//!   among other files.
//! - An [`Outcome`] says whether the code was [`Found`], where, and whether it is still the same.
//! - A [`Fingerprint`] is an anchor as a few plain strings, to be kept in the note. Nothing else
//!   is needed later: neither the old text nor any history.
//!
//! ```
//! use crumbtrail_anchor::{Anchor, Lines, Text};
//!
//! let then = Text::new("cart.py", b"def total(cart):\n    return sum(cart, 0)\n");
//! let stored = Anchor::on_symbol(&then, "total")?.fingerprint();
//!
//! let now = Text::new("cart.py", b"import tax\n\ndef total(cart):\n  return sum(cart,0)\n");
//! let outcome = Anchor::from_fingerprint(&stored)?.follow(&now);
//! let found = outcome.found().ok_or("lost")?;
//! assert_eq!(found.lines, Lines::new(3, 4));
//! assert!(found.is_fresh());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! *Where* the code is and *whether it changed* are separate questions. Several heuristics answer
//! the first; the digest alone answers the second. The crate does no I/O.

mod anchor;
mod context;
mod copies;
mod diff;
mod digest;
mod error;
mod excerpt;
mod fingerprint;
mod follow;
mod language;
mod lines;
mod outcome;
mod relocate;
mod similar;
mod sketch;
mod symbol;
mod symbols;
mod text;
mod tokens;

pub use anchor::{Anchor, Kind};
pub use diff::difference;
pub use error::{Error, Unreadable};
pub use fingerprint::Fingerprint;
pub use lines::Lines;
pub use outcome::{Found, Freshness, Outcome};
pub use symbol::Symbol;
pub use text::Text;
