//! A named definition in a file.

use std::ops::Range;

use crate::Lines;

/// A function, method, type, constant or other named definition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    /// The qualified name, such as `Cart::total` in Rust and Ruby and `Cart.total` elsewhere.
    pub name: String,
    /// Its lines, with its attributes or decorators but without the comment above it.
    pub lines: Lines,
    pub(crate) bytes: Range<usize>,
}
