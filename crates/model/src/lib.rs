//! Crumbtrail's data, without I/O or a clock.

pub mod mask;
pub mod observed;
pub mod shell;
