//! A file's text, and the skeleton in which code is looked for.
//!
//! The *skeleton* is the text without blanks, commas and semicolons, and with one kind of quote.
//! It takes no lexer to make and most reformatting leaves it as it was, so positions and distances
//! are measured in it throughout the crate.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use memchr::{memchr, memchr_iter};
use xxhash_rust::xxh3::xxh3_64;

use crate::language::{self, Dialect, Language};
use crate::tokens::{self, Token, fold, is_kept};
use crate::{Error, Lines, Symbol, symbols};

/// A stretch of the skeleton.
pub(crate) type Span = Range<usize>;

/// One file, in any encoding that extends ASCII. Everything is worked out on first use, once.
pub struct Text<'a> {
    pub(crate) path: &'a str,
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) language: Option<Language>,
    pub(crate) dialect: Dialect,
    layout: OnceCell<Layout>,
    row_hashes: OnceCell<Vec<u32>>,
    tokens: OnceCell<Vec<Token>>,
    symbols: OnceCell<Result<Vec<Symbol>, Error>>,
}

impl<'a> Text<'a> {
    /// `path` selects the language and names the file in results. It is never opened.
    pub fn new(path: &'a str, bytes: &'a [u8]) -> Self {
        // Git's test, so that the two agree on what is binary.
        let binary = memchr(0, &bytes[..bytes.len().min(8000)]).is_some();
        let ((language, dialect), bytes) = if binary {
            ((None, Dialect::Binary), Cow::Borrowed(bytes))
        } else {
            (language::detect(path), with_line_feeds(bytes))
        };
        Self {
            path,
            bytes,
            language,
            dialect,
            layout: OnceCell::new(),
            row_hashes: OnceCell::new(),
            tokens: OnceCell::new(),
            symbols: OnceCell::new(),
        }
    }

    /// The file's symbols, in the order in which they begin.
    pub fn symbols(&self) -> Result<&[Symbol], Error> {
        let language = self.language.ok_or(Error::UnsupportedLanguage)?;
        let listed = self
            .symbols
            .get_or_init(|| symbols::list(language, &self.bytes));
        listed.as_deref().map_err(Error::clone)
    }

    #[cfg(test)]
    pub(crate) fn was_parsed(&self) -> bool {
        self.symbols.get().is_some()
    }

    fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(&self.bytes))
    }

    pub(crate) fn skeleton(&self) -> &[u8] {
        &self.layout().skeleton
    }

    pub(crate) fn tokens(&self) -> &[Token] {
        self.tokens.get_or_init(|| tokens::split(&self.bytes))
    }

    /// The number of lines. A *row* is a line counted from 0.
    pub(crate) fn rows(&self) -> usize {
        self.layout().offsets.len() - 1
    }

    pub(crate) fn row(&self, row: usize) -> &[u8] {
        let offsets = &self.layout().offsets;
        &self.bytes[offsets[row]..offsets[row + 1]]
    }

    pub(crate) fn row_span(&self, row: usize) -> Span {
        let starts = &self.layout().starts;
        starts[row]..starts[row + 1]
    }

    /// A 24-bit hash of each row's skeleton.
    pub(crate) fn row_hashes(&self) -> &[u32] {
        self.row_hashes.get_or_init(|| {
            let hash = |row| (xxh3_64(&self.skeleton()[self.row_span(row)]) >> 40) as u32;
            (0..self.rows()).map(hash).collect()
        })
    }

    /// The row that holds a position of the skeleton.
    pub(crate) fn row_at(&self, position: usize) -> usize {
        let starts = &self.layout().starts[..self.rows()];
        starts
            .partition_point(|&start| start <= position)
            .saturating_sub(1)
    }

    pub(crate) fn is_line_break(&self, position: usize) -> bool {
        self.layout().starts.binary_search(&position).is_ok()
    }

    pub(crate) fn span_of_symbol(&self, symbol: &Symbol) -> Span {
        self.position_of(symbol.bytes.start)..self.position_of(symbol.bytes.end)
    }

    pub(crate) fn span_of(&self, lines: Lines) -> Span {
        self.row_span(lines.start - 1).start..self.row_span(lines.end - 1).end
    }

    pub(crate) fn lines_of(&self, span: &Span) -> Lines {
        Lines::new(
            self.row_at(span.start) + 1,
            self.row_at(span.end.saturating_sub(1)) + 1,
        )
    }

    /// The position in the skeleton of an offset in the text.
    pub(crate) fn position_of(&self, offset: usize) -> usize {
        let Layout {
            offsets, starts, ..
        } = self.layout();
        let row = offsets.partition_point(|&start| start <= offset) - 1;
        let passed = &self.bytes[offsets[row]..offset];
        starts[row] + passed.iter().filter(|&&byte| is_kept(byte)).count()
    }

    /// The offset in the text of a position in the skeleton.
    pub(crate) fn offset_of(&self, position: usize) -> usize {
        if position >= self.skeleton().len() {
            return self.bytes.len();
        }
        let row = self.row_at(position);
        (self.layout().offsets[row]..self.bytes.len())
            .filter(|&offset| is_kept(self.bytes[offset]))
            .nth(position - self.row_span(row).start)
            .unwrap_or(self.bytes.len())
    }

    /// The text of a span that is not empty, with the indentation and separators on its lines.
    pub(crate) fn source(&self, span: &Span) -> &[u8] {
        let is_margin = |byte: &&u8| !is_kept(**byte) && **byte != b'\n';
        let mut start = self.offset_of(span.start);
        if self.is_line_break(span.start) {
            start -= self.bytes[..start]
                .iter()
                .rev()
                .take_while(is_margin)
                .count();
        }
        let end = self.offset_of(span.end - 1) + 1;
        &self.bytes[start..end + self.bytes[end..].iter().take_while(is_margin).count()]
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Text")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

/// The width of a line's indentation, a tab counting as eight.
pub(crate) fn indentation(line: &[u8]) -> usize {
    let width = |byte: &u8| match byte {
        b' ' => Some(1),
        b'\t' => Some(8),
        _ => None,
    };
    line.iter().map_while(width).sum()
}

/// Drops a byte order mark and, in a text without line feeds, turns carriage returns into them. One
/// before a line feed can stay: it is a blank like any other.
fn with_line_feeds(bytes: &[u8]) -> Cow<'_, [u8]> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    if memchr(b'\n', bytes).is_some() {
        return Cow::Borrowed(bytes);
    }
    bytes
        .iter()
        .map(|&byte| if byte == b'\r' { b'\n' } else { byte })
        .collect()
}

pub(crate) fn skeleton_of(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes
        .iter()
        .map(|&byte| fold(byte))
        .filter(|&byte| byte != 0)
}

struct Layout {
    skeleton: Vec<u8>,
    /// Where each row begins in the text, and where the last one ends.
    offsets: Vec<usize>,
    /// The same in the skeleton.
    starts: Vec<usize>,
}

impl Layout {
    fn of(bytes: &[u8]) -> Self {
        const WORD: usize = 8;

        let mut offsets = vec![0];
        offsets.extend(memchr_iter(b'\n', bytes).map(|at| at + 1));
        if offsets.last() != Some(&bytes.len()) {
            offsets.push(bytes.len());
        }

        // This loop is most of what a hook pays. Folding first lets the compiler vectorise that
        // part; the gaps are then closed in place, a machine word at a time and without branches.
        let mut skeleton = Vec::with_capacity(bytes.len() + 2 * WORD);
        // The padding keeps writes behind reads, and reads within bounds.
        skeleton.extend([0; WORD]);
        skeleton.extend(bytes.iter().map(|&byte| fold(byte)));
        skeleton.extend([0; WORD]);
        let mut starts = Vec::with_capacity(offsets.len());
        let mut len = 0;
        for row in offsets.windows(2) {
            starts.push(len);
            for at in (row[0]..row[1]).step_by(WORD) {
                let word = skeleton[WORD + at..]
                    .first_chunk()
                    .copied()
                    .unwrap_or([0; WORD]);
                let beyond_row = (at + WORD).saturating_sub(row[1]);
                let word = u64::from_le_bytes(word) & (u64::MAX >> (8 * beyond_row));
                let packed = &mut skeleton[len..len + WORD];
                let mut count = 0;
                for byte in word.to_le_bytes() {
                    packed[count] = byte;
                    count += usize::from(byte != 0);
                }
                len += count;
            }
        }
        starts.push(len);
        skeleton.truncate(len);
        Self {
            skeleton,
            offsets,
            starts,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn each_row_has_the_skeleton_of_its_bytes(code in "[a-c ,;'é\n]{0,80}") {
            let text = Text::new("a", code.as_bytes());
            assert_eq!(text.rows(), code.lines().count());
            for (row, line) in code.lines().enumerate() {
                let expected: Vec<_> = skeleton_of(line.as_bytes()).collect();
                assert_eq!(text.skeleton()[text.row_span(row)], expected);
            }
        }
    }
}
