//! The code that a card is about, and which files that takes in.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Glob;

/// Longer than any real path; it bounds the work that a pattern can cause.
const MAX_PATH: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    #[default]
    Exact,
    Directory,
    Glob,
}

/// Counted from 1, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineRange {
    pub start: usize,
    pub end: usize,
}

impl FromStr for LineRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().trim_start_matches('L').parse().ok();
        let mut ends = ["-", "–", ".."].iter().filter_map(|to| text.split_once(to));
        let (start, end) = ends.next().unwrap_or((text, text));
        match (number(start), number(end)) {
            (Some(start @ 1..), Some(end)) if start <= end => Ok(Self { start, end }),
            _ => Err(format!("`{text}` is not a line or a range like 6-8")),
        }
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.start == self.end {
            write!(f, "{}", self.start)
        } else {
            write!(f, "{}-{}", self.start, self.end)
        }
    }
}

/// How a new site lies to an older one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Overlap {
    Subset,
    Superset,
    Intersect,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// From the project's top, with forward slashes. A folder's ends in one.
    pub path: String,
    pub reach: Reach,
    pub lines: Option<LineRange>,
    pub symbol: Option<String>,
}

impl Site {
    /// A whole file, whatever characters its name has.
    pub fn file(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            ..Self::default()
        }
    }

    /// A folder; the empty path is the project's top.
    pub fn folder(path: &str) -> Self {
        Self {
            path: format!("{}/", if path.is_empty() { "." } else { path }),
            reach: Reach::Directory,
            ..Self::default()
        }
    }

    /// Takes `PATH#symbol` and `PATH:6-8` apart. The path is left as it was spelled.
    pub fn split(spelled: &str) -> Self {
        let (folders, name) = spelled.split_at(spelled.rfind('/').map_or(0, |at| at + 1));
        let in_file = |name: &str| Self::file(&format!("{folders}{name}"));
        let starts_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
        let numbered = name.rsplit_once([':', '#']);
        if let Some((name, Ok(lines))) = numbered.map(|(name, lines)| (name, lines.parse())) {
            let lines = Some(lines);
            return Self {
                lines,
                ..in_file(name)
            };
        }
        match name.split_once('#') {
            Some((name, symbol)) if !name.is_empty() && symbol.starts_with(starts_name) => Self {
                symbol: Some(symbol.to_owned()),
                ..in_file(name)
            },
            _ => in_file(name),
        }
    }

    /// A part of `file` as other tools spell it: `:20:5`, `:10,12`, `::Cart::total` or `#(*Cart).Total`.
    pub fn part_of(file: &str, spelled: &str) -> Result<Self, String> {
        let part = spelled.trim_matches([':', '#']);
        let mut site = Self::file(file);
        if part.starts_with(|c: char| c.is_ascii_digit()) {
            let without_column = part.split(':').next().unwrap_or(part);
            site.lines = Some(without_column.replace(',', "-").parse()?);
        } else if !part.is_empty() {
            site.symbol = Some(part.replace(['(', ')', '*'], ""));
        }
        Ok(site)
    }

    /// Tidies a path that was written from the project's top, and tells its reach from its looks
    /// unless it is known to be `literal`.
    pub fn settled(self, literal: bool) -> Result<Self, String> {
        if self.path.len() > MAX_PATH {
            return Err(format!("the path is longer than {MAX_PATH} bytes"));
        }
        let outside = || format!("`{}` is not a path from the project's top", self.path);
        if self.path.starts_with(['/', '~']) && !literal || self.path.get(1..3) == Some(":/") {
            return Err(outside());
        }
        let mut parts = Vec::new();
        for part in self.path.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop().ok_or_else(outside)?),
                name => parts.push(name),
            }
        }
        let (path, is_folder) = (parts.join("/"), self.path.ends_with('/'));
        if path.get(1..3) == Some(":/") {
            return Err(outside());
        }
        let is_glob = !literal && Glob::is_pattern(&path);
        if self.is_part() {
            return if is_folder || path.is_empty() || (is_glob && path.contains('*')) {
                Err("only a single file has lines and symbols".to_owned())
            } else {
                Ok(Self { path, ..self })
            };
        }
        if is_glob {
            // Without a slash it would match at every depth.
            let is_at_top = self.path.contains('/') && !path.contains('/') && !is_folder;
            let start = if is_at_top { "./" } else { "" };
            return Ok(Self {
                path: format!("{start}{path}{}", if is_folder { "/" } else { "" }),
                reach: Reach::Glob,
                ..self
            });
        }
        Ok(if is_folder || path.is_empty() {
            Self::folder(&path)
        } else {
            Self::file(&path)
        })
    }

    /// Whether it is only a part of its file.
    pub fn is_part(&self) -> bool {
        self.lines.is_some() || self.symbol.is_some()
    }

    /// The path without a folder's last slash; empty for the top.
    pub fn stem(&self) -> &str {
        match self.path.as_str() {
            "./" => "",
            path => path.trim_end_matches('/'),
        }
    }

    /// Whether it takes in this file or folder. An exact path may be a folder's, without the slash.
    pub fn covers(&self, path: &str) -> bool {
        match self.reach {
            Reach::Glob => Glob::new(&self.path).matches(path),
            _ => is_within(path, self.stem()),
        }
    }

    /// What it is filed under, so that a file's cards are found without looking at the others. It
    /// is among the [`keys_of`](Self::keys_of) every path that it covers.
    ///
    /// For a glob that is its fixed folder and the longest whole word in the rest.
    pub fn key(&self) -> String {
        if self.reach != Reach::Glob {
            return format!("{}/", self.stem());
        }
        let outline = Glob::new(&self.path).outline();
        let folder = fixed_folder(&outline);
        let whole_words = words(&outline[folder.len()..]).filter(|word| !word.contains('*'));
        let word = whole_words.max_by_key(|word| word.len());
        format!("{folder}/{}", word.unwrap_or_default())
    }

    pub fn keys_of(path: &str) -> impl Iterator<Item = String> {
        let slashes = path.match_indices('/').map(|(at, _)| at);
        let ends = [0].into_iter().chain(slashes).chain([path.len()]);
        ends.flat_map(|end| {
            let (folder, rest) = path.split_at(end);
            let words = [""].into_iter().chain(words(rest));
            words.map(move |word| format!("{folder}/{word}"))
        })
    }

    /// How this site lies to `old`, if the two may share any code.
    pub fn overlap(&self, old: &Self) -> Option<Overlap> {
        let holds = |outer: &Self, inner: &Self| match (outer.lines, inner.lines) {
            _ if outer.path != inner.path => match inner.reach {
                Reach::Glob => outer.reach != Reach::Glob && outer.covers(&inner.fixed().0),
                _ => outer.covers(inner.stem()),
            },
            (Some(outer), Some(inner)) => outer.start <= inner.start && inner.end <= outer.end,
            _ => !outer.is_part(),
        };
        let may_meet = || match (self.reach, old.reach) {
            (Reach::Exact, _) | (_, Reach::Exact) => {
                let lines = if self.path == old.path {
                    self.lines.zip(old.lines)
                } else {
                    None
                };
                lines.is_some_and(|(a, b)| a.start <= b.end && b.start <= a.end)
            }
            _ => {
                let (a, b) = (self.fixed(), old.fixed());
                (is_within(&a.0, &b.0) || is_within(&b.0, &a.0))
                    && (a.1.starts_with(&b.1) || b.1.starts_with(&a.1))
                    && (a.2.ends_with(&b.2) || b.2.ends_with(&a.2))
            }
        };
        if holds(old, self) {
            Some(Overlap::Subset)
        } else if holds(self, old) {
            Some(Overlap::Superset)
        } else {
            may_meet().then_some(Overlap::Intersect)
        }
    }

    /// The folder that all its files are in, and how their names start and end.
    fn fixed(&self) -> (String, String, String) {
        if self.reach != Reach::Glob {
            return (self.stem().to_owned(), String::new(), String::new());
        }
        let outline = Glob::new(&self.path).outline();
        let name = outline.rsplit('/').next().unwrap_or_default();
        let (start, end) = (name.split('*').next(), name.rsplit('*').next());
        let owned = |part: Option<&str>| part.unwrap_or_default().to_owned();
        (fixed_folder(&outline).to_owned(), owned(start), owned(end))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lines, &self.symbol) {
            (None, None) => f.write_str(&self.path),
            (None, Some(symbol)) => write!(f, "{}#{symbol}", self.path),
            (Some(lines), None) => write!(f, "{}:{lines}", self.path),
            (Some(lines), Some(symbol)) => write!(f, "{}:{lines} ({symbol})", self.path),
        }
    }
}

/// Whether `path` is `folder` or lies below it. The empty folder is the top.
pub fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    rest.is_some_and(|rest| folder.is_empty() || rest.is_empty() || rest.starts_with('/'))
}

fn fixed_folder(outline: &str) -> &str {
    let literal = outline.split('*').next().unwrap_or_default();
    literal.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(['/', '.', '_', '-']);
    words.filter(|word| !word.is_empty())
}
