//! One TOML file of settings, with what is wrong in it.

use std::fs;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use crumbtrail_model::doc::Problem;
use crumbtrail_model::{Doc, sensitivity};
use toml_edit::{Document, Item};

pub const FORMAT: i64 = 1;

const MAX_BYTES: u64 = 1024 * 1024;

/// One file, with what is wrong with it. A bad value is reported and left at its default.
#[derive(Debug, Default)]
pub struct ConfigFile {
    toml: Option<Document<String>>,
    /// Set if it cannot be parsed, and names a key that can mark the project as sensitive.
    may_have_mark: bool,
    pub exists: bool,
    pub problems: Vec<Problem>,
}

impl ConfigFile {
    pub fn read(path: &Path, follow_link: bool) -> Self {
        let metadata = if follow_link {
            fs::metadata(path)
        } else {
            fs::symlink_metadata(path)
        };
        let Ok(metadata) = metadata else {
            return Self::default();
        };
        let parsed = if metadata.is_file() && metadata.len() <= MAX_BYTES {
            parse(path)
        } else {
            Err(Problem::at(0, "not a regular file of at most 1 MiB"))
        };
        let mut file = Self {
            may_have_mark: parsed.is_err() && metadata.is_file() && names_mark(path),
            exists: true,
            problems: parsed.as_ref().err().cloned().into_iter().collect(),
            toml: parsed.ok(),
        };
        if file
            .number("format", 1..=i64::MAX)
            .is_some_and(|format| format > FORMAT)
        {
            let problem = Problem::at(0, "its format needs a newer release of Crumbtrail");
            file.problems.push(problem.blocking());
        }
        file
    }

    pub fn value<T>(
        &mut self,
        key: &str,
        wanted: &str,
        read: impl Fn(&Item) -> Option<T>,
    ) -> Option<T> {
        let toml = self.toml.as_ref()?;
        let (_, item) = toml.iter().find(|(name, _)| is_key(name, key))?;
        let value = read(item);
        if value.is_none() {
            let problem = self.problem(item, format!("`{key}` must be {wanted}"));
            self.problems.push(problem);
        }
        value
    }

    /// `None` if there is no file, or it cannot be parsed.
    pub fn toml(&self) -> Option<&Document<String>> {
        self.toml.as_ref()
    }

    /// A problem on the line of `item`.
    pub fn problem(&self, item: &Item, message: String) -> Problem {
        let raw = self.toml().map_or("", Document::raw);
        Problem::at(
            line_at(raw, item.span().map_or(0, |span| span.start)),
            message,
        )
    }

    pub fn has_mark(&self) -> bool {
        let entries = self.toml.iter().flat_map(|toml| toml.iter());
        let mut marks = entries.filter_map(|(name, item)| {
            let key = sensitivity::KEYS
                .into_iter()
                .find(|key| is_key(name, key))?;
            let word = item.as_bool().map(|flag| flag.to_string());
            let value = item.as_str().or(word.as_deref());
            Some(value.is_none_or(|value| sensitivity::is_mark(key, value)))
        });
        self.may_have_mark || marks.any(|is_mark| is_mark)
    }

    pub(crate) fn number(&mut self, key: &str, range: RangeInclusive<i64>) -> Option<i64> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.value(key, &wanted, |item| {
            item.as_integer().filter(|n| range.contains(n))
        })
    }
}

/// Whether `typed` spells `key`, in any letter case and with `-` or `_`.
pub fn is_key(typed: &str, key: &str) -> bool {
    typed.replace('-', "_").eq_ignore_ascii_case(key)
}

fn parse(path: &Path) -> Result<Document<String>, Problem> {
    let bytes = fs::read(path).map_err(|error| Problem::at(0, error.to_string()))?;
    let text = Doc::from_bytes(&bytes).text();
    Document::parse(text.clone()).map_err(|error| {
        let line = line_at(&text, error.span().map_or(0, |span| span.start));
        Problem::at(line, format!("bad TOML: {}", error.message()))
    })
}

/// For a file that is no TOML, such as one that says `sensitivity: sensitive`.
fn names_mark(path: &Path) -> bool {
    let mut bytes = Vec::new();
    let _ = fs::File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
    let text = Doc::from_bytes(&bytes).text();
    let mut keys = text
        .lines()
        .filter_map(|line| line.split([':', '=']).next());
    keys.any(|name| sensitivity::KEYS.iter().any(|key| is_key(name.trim(), key)))
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&b| b == b'\n').count()
}
