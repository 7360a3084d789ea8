//! Editing settings files without disturbing what we do not own.

pub mod json;
pub mod toml;
pub mod yaml;

const BOM: &str = "\u{feff}";

/// The byte order mark or nothing, and the rest.
fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(if text.starts_with(BOM) { BOM.len() } else { 0 })
}

/// Whether a file of any format says nothing at all.
pub fn is_blank(text: &str) -> bool {
    let marks = split_bom(text).1.chars().filter(|c| !c.is_whitespace());
    matches!(marks.take(3).collect::<String>().as_str(), "" | "{}")
}
