//! Everything that differs between agent programs.

mod hook;

pub use hook::*;
