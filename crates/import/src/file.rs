//! From a file, however it was saved, to masked text or JSON.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crumbtrail_model::doc::{self};
use crumbtrail_model::{Doc, frame, mask, text};
use jsonc_parser::errors::ParseErrorKind;
use serde_json::Value;

use crate::{Draft, ImportBatch, Result, id_for};

/// A record may have twice as much, which leaves room for what is added to it.
const MAX_TEXT: u64 = 4 << 20;
const MAX_JSON: u64 = 32 << 20;
const MAX_FILES: usize = 10_000;

/// Why a source cannot be read. Nothing of it is imported then.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Error {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub cause: String,
}

impl Error {
    pub(crate) fn new(path: &Path, cause: impl ToString) -> Self {
        Self {
            path: path.to_owned(),
            line: None,
            cause: text::gist(&mask::mask(&cause.to_string()), 300),
        }
    }

    pub(crate) fn on(self, line: usize) -> Self {
        let line = Some(line);
        Self { line, ..self }
    }
}

/// As much of a file or folder as it takes to tell its format.
pub(crate) struct Probe<'a> {
    pub path: &'a Path,
    /// The first lines of a file; empty for a folder.
    pub start: String,
}

impl<'a> Probe<'a> {
    pub fn of(path: &'a Path) -> Option<Self> {
        let (metadata, mut bytes) = (fs::metadata(path).ok()?, Vec::new());
        if metadata.is_file() {
            // A file that cannot be opened may still be known by its name.
            let _ = File::open(path).and_then(|file| file.take(8192).read_to_end(&mut bytes));
        }
        let start = doc::decode(&bytes).0.into_owned();
        Some(Self { path, start })
    }

    /// Whether it looks like JSON with this key near its start.
    pub fn has_key(&self, key: &str) -> bool {
        let rest = self.start.split(key).skip(1);
        let mut rest = rest.map(|after| after.trim_start_matches(['"', '\'']).trim_start());
        self.start.contains('{') && rest.any(|after| after.starts_with(':'))
    }
}

/// The entry of `folder` with this name, in any letter case.
pub(crate) fn child(folder: &Path, name: &str) -> Option<PathBuf> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    let alike = entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(name));
    let best = alike.max_by_key(|entry| entry.file_name() == name)?;
    Some(best.path())
}

/// What a path with `/` between its parts names below `folder`. A part `*` is any folder.
pub(crate) fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let step = |folder: &PathBuf, part: &str| {
        if part != "*" {
            return Vec::from_iter(child(folder, part));
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    };
    pattern
        .split('/')
        .fold(vec![folder.to_owned()], |found, part| {
            found.iter().flat_map(|folder| step(folder, part)).collect()
        })
}

pub(crate) fn is_same(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// A file's text as it is, if it has at most `limit` bytes.
fn decode(path: &Path, limit: u64) -> Result<String> {
    let metadata = fs::metadata(path).map_err(|error| Error::new(path, error))?;
    if !metadata.is_file() {
        return Err(Error::new(path, "not a regular file"));
    }
    if metadata.len() > limit {
        let cause = format!("over the limit of {} MiB", limit >> 20);
        return Err(Error::new(path, cause));
    }
    let bytes = fs::read(path).map_err(|error| Error::new(path, error))?;
    match doc::text_of(&bytes) {
        Err(line) => Err(Error::new(path, "not valid UTF-8; save it as UTF-8").on(line)),
        Ok(text) if text.contains('\0') => Err(Error::new(
            path,
            "not text, or UTF-16 without a byte order mark; save it as UTF-8",
        )),
        Ok(text) => Ok(text.into_owned()),
    }
}

/// The text of a file of JSON, in which no line can look like a conflict marker by chance.
pub(crate) fn json_text(path: &Path, limit: u64) -> Result<String> {
    let text = decode(path, limit)?;
    let is_marker = |line: &str| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>");
    match text.lines().position(is_marker) {
        Some(index) => Err(Error::new(path, "unresolved merge conflict").on(index + 1)),
        None => Ok(text),
    }
}

/// The rules in a folder's own `.gitignore`.
pub(crate) fn ignore_rules(folder: &Path) -> String {
    let (path, mut bytes) = (folder.join(".gitignore"), Vec::new());
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(MAX_TEXT).read_to_end(&mut bytes));
    }
    doc::decode(&bytes).0.into_owned()
}

/// Text as it may be stored.
pub(crate) fn clean(raw: &str) -> String {
    mask::mask(&frame::strip(&text::printable(raw))).into_owned()
}

/// What comes with a repository must not bring files from elsewhere into its records.
pub(crate) fn refuse_link(path: &Path) -> Result<()> {
    if path.is_symlink() {
        return Err(Error::new(path, "a symbolic link, which is not followed"));
    }
    Ok(())
}

pub(crate) fn is_markdown(path: &Path) -> bool {
    let end = path.extension().unwrap_or_default();
    end.eq_ignore_ascii_case("md") || end.eq_ignore_ascii_case("markdown")
}

/// A Markdown file's masked text, with line feeds.
pub(crate) fn markdown(path: &Path) -> Result<String> {
    refuse_link(path)?;
    let doc = Doc::parse(&decode(path, MAX_TEXT)?);
    if let Some(problem) = doc.problems().iter().find(|problem| problem.blocks_writes) {
        return Err(Error::new(path, &problem.message).on(problem.line));
    }
    Ok(crate::markdown::with_plain_spaces(&clean(&doc.text())))
}

/// A JSON file, which may have comments and trailing commas, with its texts masked.
pub(crate) fn json(path: &Path) -> Result<Value> {
    // The parser lets a string or a key run over several lines.
    let text = json_text(path, MAX_JSON)?.replace("\r\n", "\n");
    crumbtrail_model::json::check_values(&text).map_err(|cause| Error::new(path, cause))?;
    let parsed = jsonc_parser::parse_to_serde_value::<Option<Value>>(&text, &Default::default());
    let parsed = parsed.map_err(|error| {
        let cause = match error.kind() {
            ParseErrorKind::NestingDepthExceeded => "over the limit of 512 levels".to_owned(),
            other => format!("bad JSON: {other}"),
        };
        Error::new(path, cause).on(error.line_display())
    })?;
    let mut value = parsed.ok_or_else(|| Error::new(path, "the file is empty"))?;
    mask::change_strings(&mut value, &|text| clean(text).into());
    Ok(value)
}

/// Every file below `folder` with its path from there, sorted. Hidden ones are left out.
pub(crate) fn below(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let (mut files, mut open) = (Vec::new(), vec![(String::new(), folder.to_owned())]);
    while let Some((prefix, at)) = open.pop() {
        for entry in fs::read_dir(&at)
            .map_err(|error| Error::new(&at, error))?
            .flatten()
        {
            let name = entry.file_name().to_string_lossy().into_owned();
            match entry.file_type() {
                _ if name.starts_with('.') => {}
                Ok(kind) if kind.is_dir() => open.push((format!("{prefix}{name}/"), entry.path())),
                _ => files.push((clean(&format!("{prefix}{name}")), entry.path())),
            }
        }
        if files.len() > MAX_FILES {
            let cause = format!("over the limit of {MAX_FILES} files");
            return Err(Error::new(folder, cause));
        }
    }
    files.sort();
    Ok(files)
}

/// The Markdown files among those [`below`] a folder.
pub(crate) fn markdown_below(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut files = below(folder)?;
    files.retain(|(_, path)| is_markdown(path));
    Ok(files)
}

/// The remark on a file that cannot be read, and that its source can do without.
pub(crate) fn left_behind(name: &str, error: &Error) -> String {
    let cause = error.cause.split(';').next().unwrap_or_default();
    format!("{name} was left where it is: {cause}")
}

/// A file of no known meaning as an archived note. One that is not text stays behind.
pub(crate) fn unknown(
    batch: &mut ImportBatch,
    scope: &str,
    name: &str,
    path: &Path,
) -> Option<Draft> {
    match markdown(path) {
        Ok(text) if text.trim().is_empty() => None,
        Ok(text) => {
            let id = id_for(name, &format!("{scope} {name}"));
            Some(Draft::kept(id, name, &text, path))
        }
        Err(error) => {
            batch.remarks.push(left_behind(name, &error));
            None
        }
    }
}

#[test]
fn a_key_that_runs_over_two_lines_is_the_same_with_either_line_end() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for text in ["{\"a\nb\": 1}", "{\"a\r\nb\": 1}"] {
        fs::write(&file, text).unwrap();
        assert_eq!(json(file.path()).unwrap()["a\nb"], 1);
    }
}
