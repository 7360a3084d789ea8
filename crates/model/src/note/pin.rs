//! How a note's file holds the fingerprint of its code. What the fields mean is the anchor crate's
//! business.

use jiff::Timestamp;

use super::Site;
use crate::card::{CODE, LAYOUT};
use crate::doc::Doc;
use crate::{mask, text};

/// Names the site that the fingerprint was taken of.
const OF: &str = "anchor_of";
const VERIFIED: &str = "verified";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pin {
    pub verified: Option<Timestamp>,
    /// In the order of [`Pin::KEYS`].
    pub fields: [String; 7],
    pub code: String,
}

impl Pin {
    pub const KEYS: [&str; 7] = [
        "anchor_digest",
        "anchor_shape",
        "anchor_before",
        "anchor_after",
        "anchor_symbol",
        "anchor_sketch",
        "anchor_elsewhere",
    ];

    /// Whoever changes a note's site by hand means other code, so its fingerprint no longer counts.
    pub(super) fn read(doc: &Doc, site: &Site) -> Option<Self> {
        (doc.get(OF)? == site.to_string()).then(|| Self {
            verified: doc.get(VERIFIED).and_then(text::parse_time),
            fields: Self::KEYS.map(|key| doc.get(key).unwrap_or_default().to_owned()),
            code: unfenced(&doc.section(CODE)),
        })
    }

    pub(super) fn write(pin: Option<&Self>, doc: &mut Doc, site: &Site) {
        let of = pin.map(|_| site.to_string());
        let none = Self::default();
        let pin = pin.unwrap_or(&none);
        doc.set(VERIFIED, &pin.verified.map(text::stamp).unwrap_or_default());
        doc.set(OF, &of.unwrap_or_default());
        for (key, value) in Self::KEYS.into_iter().zip(&pin.fields) {
            doc.set(key, value);
        }
        let code = text::printable(&pin.code);
        doc.set_section(CODE, &fenced(&mask::mask(&code)), LAYOUT);
    }
}

fn fenced(code: &str) -> String {
    if code.trim().is_empty() {
        return String::new();
    }
    let longest = code.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
    format!("{fence}\n{code}\n{fence}")
}

fn unfenced(section: &str) -> String {
    let mut lines = section.lines().skip_while(|line| !line.starts_with("```"));
    let opening = lines.next().unwrap_or_default();
    let fence = &opening[..opening.len() - opening.trim_start_matches('`').len()];
    let code: Vec<_> = lines.take_while(|line| !line.starts_with(fence)).collect();
    code.join("\n")
}
