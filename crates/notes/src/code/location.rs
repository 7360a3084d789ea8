//! Where a note's code is in one file, and whether it is still the same.

use std::fs;
use std::io::ErrorKind;

use crumbtrail_anchor::{
    self as anchor, Anchor, Fingerprint, Freshness, Lines, Outcome, Text, Unreadable,
};
use crumbtrail_core::Project;
use crumbtrail_model::note::{LineRange, Note, Pin, Site};
use crumbtrail_model::{mask, text};
use serde::{Deserialize, Serialize};

/// Larger files are not read, so notes on them are never judged.
pub const MAX_FILE: u64 = 8 * 1024 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Staleness {
    /// The code is as it was, layout aside.
    Verified,
    Stale,
    /// The code is gone, or cannot be told from its look-alikes.
    Missing,
    /// There is nothing to compare with.
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// Where the code is now. Missing code has no lines.
    pub site: Site,
    pub staleness: Staleness,
    /// Of the code as it is now.
    pub digest: Option<String>,
    pub diff: String,
    /// Look-alikes of missing code.
    pub candidates: Vec<String>,
    /// Why the staleness is unknown, where that is not by nature.
    pub trouble: Option<String>,
}

/// What is at a path.
pub enum Code {
    Absent,
    Folder,
    /// A file that is not to be read, and why.
    Unread(&'static str),
    Bytes(Vec<u8>),
}

impl Code {
    pub fn text<'a>(&'a self, path: &'a str) -> Option<Text<'a>> {
        match self {
            Self::Bytes(bytes) => Some(Text::new(path, bytes)),
            _ => None,
        }
    }
}

pub fn code_at(project: &Project, path: &str) -> Code {
    let Some(file) = project.file(path) else {
        return Code::Unread("the path leads out of the project");
    };
    let read = fs::metadata(&file).and_then(|metadata| match metadata.len() {
        _ if metadata.is_dir() => Ok(Code::Folder),
        _ if !metadata.is_file() => Ok(Code::Unread("it is not a regular file")),
        ..=MAX_FILE => fs::read(&file).map(Code::Bytes),
        _ => Ok(Code::Unread("the file is over 8 MiB")),
    });
    read.unwrap_or_else(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Code::Absent,
        _ => Code::Unread("the file cannot be read"),
    })
}

pub fn anchor_of(note: &Note) -> Option<Result<Anchor, Unreadable>> {
    let Pin { fields, code, .. } = note.pin.clone()?;
    let [digest, shape, before, after, symbol, sketch, elsewhere] = fields;
    Some(Anchor::from_fingerprint(&Fingerprint {
        digest,
        shape,
        before,
        after,
        symbol,
        sketch,
        elsewhere,
        code,
    }))
}

/// Stands in for a fingerprint's digest where lines were only named by hand.
pub fn digest_of_lines(lines: &[&[u8]]) -> String {
    let trimmed: Vec<_> = lines.iter().map(|line| line.trim_ascii()).collect();
    text::digest(trimmed.join(&b'\n'))
}

impl Location {
    /// A site taken at its word.
    pub fn unchecked(site: &Site) -> Self {
        Self {
            site: site.clone(),
            ..Self::default()
        }
    }

    fn troubled(site: &Site, trouble: impl ToString) -> Self {
        Self {
            trouble: Some(trouble.to_string()),
            ..Self::unchecked(site)
        }
    }

    /// Looks for a note's code in one file. `text` is that of `code`, shared among the file's notes.
    pub fn in_file(note: &Note, code: &Code, text: Option<&Text>) -> Self {
        let site = &note.site;
        match (anchor_of(note), code, text) {
            (_, Code::Unread(why), _) => Self::troubled(site, why),
            (Some(Err(unreadable)), ..) => Self::troubled(site, unreadable),
            (Some(Ok(anchor)), _, Some(text)) => Self::of(site, anchor.follow(text)),
            (Some(Ok(_)), ..) => Self::of(site, Outcome::Missing),
            (None, Code::Bytes(bytes), Some(text)) => Self::as_written(site, bytes, text),
            (None, Code::Absent, _) => Self::troubled(site, "nothing is at that path"),
            (None, ..) => Self::unchecked(site),
        }
    }

    /// `written` is the site that the anchor was put on.
    pub fn of(written: &Site, outcome: Outcome) -> Self {
        let missing = |candidates| Self {
            site: Site {
                lines: None,
                ..written.clone()
            },
            staleness: Staleness::Missing,
            candidates,
            ..Self::default()
        };
        let found = match outcome {
            Outcome::Found(found) => found,
            Outcome::Missing => return missing(Vec::new()),
            Outcome::Ambiguous(places) => {
                let spell = |(path, lines)| {
                    if written.is_part() {
                        format!("{path}:{lines}")
                    } else {
                        path
                    }
                };
                return missing(places.into_iter().map(spell).collect());
            }
        };
        let (start, end) = (found.lines.start, found.lines.end);
        let (staleness, diff) = match found.freshness {
            Freshness::Fresh => (Staleness::Verified, String::new()),
            Freshness::Stale { diff } => (Staleness::Stale, mask::mask(&diff).into_owned()),
        };
        Self {
            site: Site {
                lines: written.is_part().then_some(LineRange { start, end }),
                symbol: found.symbol,
                ..Site::file(&found.path)
            },
            digest: Some(format!("{:016x}", found.digest)),
            staleness,
            diff,
            ..Self::default()
        }
    }

    /// Without a fingerprint, a symbol can still be looked up, and lines can be counted.
    fn as_written(site: &Site, bytes: &[u8], text: &Text) -> Self {
        if site.symbol.is_some() {
            return match anchor_on(site, text).map(|anchor| anchor.follow(text)) {
                Ok(found @ Outcome::Found(_)) => Self {
                    staleness: Staleness::Unknown,
                    ..Self::of(site, found)
                },
                Ok(_) | Err(anchor::Error::UnknownSymbol { .. }) => {
                    Self::of(site, Outcome::Missing)
                }
                Err(error) => Self::troubled(site, error),
            };
        }
        let Some(LineRange { start, end }) = site.lines else {
            return Self::unchecked(site);
        };
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let lines: Vec<_> = lines.take(end).skip(start - 1).collect();
        if lines.is_empty() {
            Self::of(site, Outcome::Missing)
        } else {
            Self {
                digest: Some(digest_of_lines(&lines)),
                ..Self::unchecked(site)
            }
        }
    }

    pub fn is_missing(&self) -> bool {
        self.staleness == Staleness::Missing
    }

    /// What a reader must know besides the site, given the one that the note's file names.
    pub fn remark(&self, written: &Site) -> Option<String> {
        let state = match (self.staleness, &self.trouble) {
            (Staleness::Verified, _) => None,
            (Staleness::Stale, _) => Some("stale: the code has changed since".to_owned()),
            (Staleness::Missing, _) => Some(match &self.candidates[..] {
                [] => format!("missing: the code that was at {written} is gone"),
                places => format!(
                    "missing: the code that was at {written} cannot be told from look-alikes at {}",
                    places.join(", ")
                ),
            }),
            (Staleness::Unknown, Some(trouble)) => Some(format!("unchecked: {trouble}")),
            (Staleness::Unknown, None) => (written.lines.is_some() && written.symbol.is_none())
                .then(|| "unchecked: the lines are as written, and may have shifted".to_owned()),
        };
        let moved =
            (self.site.path != written.path).then(|| format!("moved from {}", written.path));
        [moved, state]
            .into_iter()
            .flatten()
            .reduce(|a, b| format!("{a}; {b}"))
    }
}

/// The anchor that a site names in its file's text.
pub fn anchor_on(site: &Site, text: &Text) -> Result<Anchor, anchor::Error> {
    match (&site.symbol, site.lines) {
        (Some(name), lines) => {
            Anchor::on_symbol(text, name).or_else(|error| match (&error, lines) {
                (anchor::Error::AmbiguousSymbol { .. }, Some(lines)) => {
                    Anchor::on_symbol(text, &format!("{name}@{}", lines.start))
                }
                _ => Err(error),
            })
        }
        (None, Some(LineRange { start, end })) => Anchor::on_lines(text, Lines::new(start, end))
            .or_else(|error| match error {
                anchor::Error::OutOfRange { count, .. } if start <= count => {
                    Anchor::on_lines(text, Lines::new(start, count))
                }
                error => Err(error),
            }),
        (None, None) => Ok(Anchor::on_file(text)),
    }
}
