//! What makes a card a note: the code that it is about, how much it matters, and for how long.
//!
//! A decision or dead end with a `path` has the same keys, and is treated alike.

mod glob;
mod pin;
mod site;

use std::str::FromStr;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use glob::Glob;
pub use pin::Pin;
pub use site::{LineRange, Overlap, Reach, Site, is_within};

use crate::card::Card;
use crate::doc::{Doc, Problem};
use crate::record::Kind;
use crate::text;

/// The graver comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Warn,
    Info,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Info => "info",
        }
    }

    pub fn usual_for(kind: Kind) -> Self {
        match kind {
            Kind::Note => Self::Warn,
            _ => Self::Info,
        }
    }
}

impl FromStr for Severity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "warn" | "warning" => Ok(Self::Warn),
            "info" => Ok(Self::Info),
            _ => Err(format!("the severity is `warn` or `info`, not `{text}`")),
        }
    }
}

/// How long a note holds from when it was made, as it was spelled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Ttl {
    spelled: String,
    #[serde(skip)]
    length: SignedDuration,
}

impl FromStr for Ttl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)];
        let seconds = units.into_iter().find_map(|(unit, seconds)| {
            let count: u32 = text.strip_suffix(unit)?.parse().ok()?;
            Some(i64::from(count) * seconds)
        });
        let wrong = || format!("`{text}` is not a length of time like 30s, 5m, 2h or 7d");
        Ok(Self {
            length: SignedDuration::from_secs(seconds.ok_or_else(wrong)?),
            spelled: text.to_owned(),
        })
    }
}

/// A case that shows why the code is as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Evidence {
    pub input: String,
    pub expected: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub actual_if_changed: String,
}

impl Evidence {
    const KEYS: [&str; 3] = ["evidence_input", "evidence_expected", "evidence_actual"];

    pub fn parts(&self) -> [&str; 3] {
        [&self.input, &self.expected, &self.actual_if_changed]
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Input and expected result go together.
    pub fn is_partial(&self) -> bool {
        !self.is_empty() && (self.input.is_empty() || self.expected.is_empty())
    }

    pub fn line(&self) -> String {
        let line = format!("{} gives {}", self.input, self.expected);
        match self.actual_if_changed.as_str() {
            "" => line,
            actual => format!("{line}; if changed, {actual}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// Where the code was when the note was written or last updated.
    pub site: Site,
    pub severity: Severity,
    pub expires: Option<Timestamp>,
    pub ttl: Option<Ttl>,
    pub evidence: Evidence,
    /// `None` if the note was placed by hand, or is on more than one file.
    pub pin: Option<Pin>,
}

impl Note {
    pub fn new(kind: Kind, site: Site) -> Self {
        Self {
            site,
            severity: Severity::usual_for(kind),
            expires: None,
            ttl: None,
            evidence: Evidence::default(),
            pin: None,
        }
    }

    /// `None` for a card that is about no code.
    pub fn read(kind: Kind, doc: &Doc) -> Option<Self> {
        Self::read_noting(kind, doc, &mut Vec::new())
    }

    pub(crate) fn problems(kind: Kind, doc: &Doc) -> Vec<Problem> {
        let mut problems = Vec::new();
        Self::read_noting(kind, doc, &mut problems);
        problems
    }

    /// A bad value counts as left out, so that the note is still delivered.
    fn read_noting(kind: Kind, doc: &Doc, problems: &mut Vec<Problem>) -> Option<Self> {
        let mut keys = Keys { doc, problems };
        let site = kind.can_be_about_code().then(|| keys.site(kind))??;
        let [input, expected, actual_if_changed] =
            Evidence::KEYS.map(|key| doc.get(key).unwrap_or_default().to_owned());
        let time = |value: &str| {
            text::parse_time(value)
                .ok_or(format!("`expires` is not a date like 2027-03-01: {value}"))
        };
        let note = Self {
            severity: (keys.parsed("severity", str::parse)).unwrap_or(Severity::usual_for(kind)),
            expires: keys.parsed("expires", time),
            ttl: keys.parsed("ttl", str::parse),
            evidence: Evidence {
                input,
                expected,
                actual_if_changed,
            },
            pin: Pin::read(doc, &site),
            site,
        };
        if note.ttl.is_some() && doc.get("created").is_none() {
            keys.report("ttl", "`ttl` counts from `created`, which is missing");
        }
        Some(note)
    }

    /// Changes the lines of `doc` that differ from this note.
    pub fn write(&self, kind: Kind, doc: &mut Doc) {
        let old = Self::read(kind, doc);
        let is_new = old.is_none();
        let old = old.unwrap_or_else(|| Self::new(kind, Site::default()));
        if self.site != old.site {
            write_site(doc, Some(&self.site));
        }
        if self.severity != old.severity || (is_new && kind == Kind::Note) {
            doc.set("severity", self.severity.word());
        }
        if self.expires != old.expires {
            let expires = self.expires.map(|at| at.to_string());
            doc.set("expires", &expires.unwrap_or_default());
        }
        if self.ttl != old.ttl {
            doc.set("ttl", self.ttl.as_ref().map_or("", |ttl| &ttl.spelled));
        }
        for (key, value) in Evidence::KEYS.into_iter().zip(self.evidence.parts()) {
            doc.set(key, value);
        }
        if self.pin != old.pin || self.site != old.site {
            Pin::write(self.pin.as_ref(), doc, &self.site);
        }
    }

    /// Makes a card one that is about no code.
    pub fn erase(doc: &mut Doc) {
        write_site(doc, None);
        Pin::write(None, doc, &Site::default());
    }

    pub fn about(&self, card: &Card) -> About {
        let ttl = self.ttl.as_ref().zip(card.created);
        let lapses = ttl.and_then(|(ttl, created)| created.checked_add(ttl.length).ok());
        About {
            site: self.site.clone(),
            severity: self.severity,
            expiry: self.expires.into_iter().chain(lapses).min(),
            pinned: self.pin.is_some(),
        }
    }

    /// Changes with what a card says. A note's differs from that of a rule in the same words, so
    /// that writing the one never accepts the other.
    pub fn digest(&self, kind: Kind, card: &Card) -> String {
        match kind {
            Kind::Note => text::digest(card.digest() + &self.evidence.line()),
            _ => card.digest(),
        }
    }
}

/// As much of a [`Note`] as is needed to choose it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub site: Site,
    pub severity: Severity,
    /// When `expires` or `ttl` ends it.
    pub expiry: Option<Timestamp>,
    pub pinned: bool,
}

impl About {
    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.expiry.is_some_and(|expiry| expiry <= now)
    }
}

fn write_site(doc: &mut Doc, site: Option<&Site>) {
    let none = Site::default();
    let site = site.unwrap_or(&none);
    let as_read = Site::split(&site.path).settled(false);
    let is_misread = site.reach != Reach::Glob
        && !site.path.is_empty()
        && !as_read.is_ok_and(|read| read.path == site.path && read.reach == site.reach);
    doc.set("path", &site.path);
    doc.set("literal", if is_misread { "true" } else { "" });
    doc.set("line", "");
    let lines = site.lines.map(|lines| lines.to_string());
    doc.set("lines", &lines.unwrap_or_default());
    doc.set("symbol", site.symbol.as_deref().unwrap_or_default());
}

/// Front matter being read, and what was wrong with it.
struct Keys<'a> {
    doc: &'a Doc,
    problems: &'a mut Vec<Problem>,
}

impl Keys<'_> {
    fn report(&mut self, key: &str, message: impl Into<String>) {
        (self.problems).push(Problem::at(self.doc.key_line(key), message));
    }

    fn parsed<T>(&mut self, key: &str, parse: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        let parsed = parse(self.doc.get(key)?.trim());
        parsed.map_err(|message| self.report(key, message)).ok()
    }

    fn site(&mut self, kind: Kind) -> Option<Site> {
        let doc = self.doc;
        let Some(path) = doc.get("path") else {
            if kind == Kind::Note {
                self.report("path", "the note has no `path`, so no agent will see it");
            }
            return None;
        };
        if doc.list("path").len() > 1 && !path.contains(',') {
            self.report("path", "only the first path counts; use a glob like {a,b}");
        }
        let (path, literal) = (path.trim().replace('\\', "/"), doc.get("literal"));
        let literal = literal.is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        let mut site = if literal {
            Site::file(&path)
        } else {
            Site::split(&path)
        };
        for key in ["line", "lines"] {
            // `[6, 8]` could be two lines or three; the range holds both readings.
            let lines = self.parsed(key, |_| doc.list(key).join("-").parse());
            site.lines = lines.or(site.lines);
        }
        let symbol = doc.get("symbol").map(|symbol| symbol.trim().to_owned());
        site.symbol = symbol.or(site.symbol);
        let settled = site.clone().settled(literal).or_else(|message| {
            self.report("path", message);
            Site::file(&site.path).settled(literal)
        });
        settled.ok()
    }
}
