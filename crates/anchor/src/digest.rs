//! The digest that decides whether code changed.
//!
//! Code is rewritten into a canonical form, without what formatters change, and hashed. The lexer
//! sees only the anchored code, so an edit elsewhere can never alter its reading. Where it
//! misreads (a range that begins inside a string, a quote in a regular expression), the same code
//! is still misread in the same way.
//!
//! Digests are stored in people's repositories: any change here needs a new format version.

use memchr::{memchr, memmem};
use xxhash_rust::xxh3::xxh3_64;

use crate::language::Dialect;
use crate::text::indentation;
use crate::tokens::is_word;

const INDENT: u8 = 1;
const DEDENT: u8 = 2;
const COMMENT: u8 = 3;
const END: u8 = 4;
/// Holds the place of a byte that turned out to be layout.
const ERASED: u8 = 0;

pub(crate) fn digest(code: &[u8], dialect: Dialect) -> u64 {
    match dialect {
        Dialect::Binary => xxh3_64(code),
        _ => xxh3_64(&canonical(code, dialect)),
    }
}

fn canonical(code: &[u8], dialect: Dialect) -> Vec<u8> {
    let mut lexer = Lexer {
        dialect,
        rest: code,
        out: Vec::with_capacity(code.len()),
        brackets: Vec::new(),
        indents: Vec::new(),
        spaced: false,
    };
    lexer.begin_line();
    while let Some(&byte) = lexer.rest.first() {
        lexer.step(byte);
    }
    // The range may end on the last item of a list, but `x = 1,` makes a tuple.
    if !(dialect == Dialect::Python && lexer.brackets.is_empty() && is_assignment(code)) {
        lexer.out.pop_if(|last| *last == b',');
    }
    lexer.out.retain(|&byte| byte != ERASED);
    lexer.out
}

struct Bracket {
    opener: u8,
    /// Its index in the output.
    at: usize,
    commas: usize,
    /// It follows a value, so it is a call or a subscript.
    applied: bool,
    /// It begins the right side of an assignment, a return or an import.
    leads_value: bool,
}

struct Lexer<'a> {
    dialect: Dialect,
    rest: &'a [u8],
    out: Vec<u8>,
    brackets: Vec<Bracket>,
    indents: Vec<usize>,
    /// Blanks came after the last byte of output.
    spaced: bool,
}

impl<'a> Lexer<'a> {
    fn step(&mut self, byte: u8) {
        use Dialect::*;
        match (byte, self.dialect) {
            (b'\n', _) => {
                self.skip(1);
                self.begin_line();
            }
            (..=b' ', _) => self.skip(1),
            (b'\\', _) if is_blank(self.lookahead(1)) => self.skip(2 + self.lookahead(1).len()),
            (b'/', Rust | Script | Curly) if self.rest.starts_with(b"//") => self.line_comment(),
            (b'/', Rust | Script | Curly) if self.rest.starts_with(b"/*") => self.block_comment(),
            (b'#', Python | Ruby | Indented) => self.line_comment(),
            (b'"' | b'\'' | b'`', _) if self.opens_string(byte) => self.string(byte),
            (b'(' | b'[' | b'{', _) => self.open(byte),
            (b')' | b']' | b'}', _) => self.close(byte),
            (b';', Script) if self.is_optional_semicolon() => self.skip(1),
            _ => {
                if let (b',', Some(bracket)) = (byte, self.brackets.last_mut()) {
                    bracket.commas += 1;
                }
                self.copy(byte);
            }
        }
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn skip(&mut self, count: usize) {
        self.take(count);
        self.spaced = true;
    }

    fn copy(&mut self, byte: u8) {
        self.take(1);
        self.emit(byte);
    }

    /// Keeps a blank only where two tokens would otherwise fuse.
    fn emit(&mut self, byte: u8) {
        let fuses = |&last: &u8| {
            (is_word(last) && is_word(byte)) || (last == byte && matches!(byte, b'+' | b'-'))
        };
        let mut written = self.out.iter().rev().filter(|&&byte| byte != ERASED);
        if self.spaced && written.next().is_some_and(fuses) {
            self.out.push(b' ');
        }
        self.out.push(byte);
        self.spaced = false;
    }

    fn emit_words(&mut self, words: &[u8]) {
        self.spaced = true;
        for &byte in words {
            match byte {
                ..=b' ' => self.spaced = true,
                _ => self.emit(byte),
            }
        }
    }

    /// The blanks from `from` on, and the byte after them unless the line ends there.
    fn lookahead(&self, from: usize) -> &'a [u8] {
        let rest = &self.rest[from..];
        match rest.iter().position(|&byte| byte > b' ' || byte == b'\n') {
            Some(at) if rest[at] == b'\n' => &rest[..at],
            Some(at) => &rest[..=at],
            None => rest,
        }
    }

    /// Records how indentation moves, not how wide it is.
    fn begin_line(&mut self) {
        let counts = match self.dialect {
            Dialect::Python => self.brackets.is_empty(),
            dialect => dialect == Dialect::Indented,
        };
        let ignored = |first| matches!(first, 0..=b' ' | b'#' | b')' | b']' | b'}');
        if !counts || self.lookahead(0).last().copied().is_none_or(ignored) {
            return;
        }
        let width = indentation(self.rest);
        while self.indents.pop_if(|open| *open > width).is_some() {
            self.out.push(DEDENT);
        }
        match self.indents.last() {
            Some(&open) if open == width => return,
            Some(_) => self.out.push(INDENT),
            None => {}
        }
        self.indents.push(width);
    }

    /// Neighbouring comment lines are joined, so that a comment can be wrapped anew.
    fn line_comment(&mut self) {
        let line = self.take(memchr(b'\n', self.rest).unwrap_or(self.rest.len()));
        let marker = line
            .iter()
            .take_while(|byte| matches!(byte, b'/' | b'!' | b'#'))
            .count();
        if self.out.pop_if(|last| *last == END).is_none() {
            self.out.push(COMMENT);
        }
        self.emit_words(&line[marker..]);
        self.out.push(END);
    }

    fn block_comment(&mut self) {
        let len = memmem::find(&self.rest[2..], b"*/").map_or(self.rest.len(), |at| at + 4);
        for line in self.take(len).split(|&byte| byte == b'\n') {
            let line = line.trim_ascii();
            let bare = line
                .strip_prefix(b"*")
                .filter(|bare| !bare.starts_with(b"/"));
            self.emit_words(bare.unwrap_or(line));
        }
    }

    fn opens_string(&self, quote: u8) -> bool {
        let after_word = !self.spaced && self.out.last().copied().is_some_and(is_word);
        match (quote, self.dialect) {
            (_, Dialect::Prose) => false,
            (b'`', dialect) => matches!(dialect, Dialect::Script | Dialect::Curly),
            // Otherwise it is a lifetime.
            (b'\'', Dialect::Rust) => {
                matches!(self.rest, [_, b'\\', ..] | [_, b' '..=b'~', b'\'', ..])
            }
            // Otherwise it is an apostrophe. Python's strings take prefixes.
            (b'\'', dialect) => dialect == Dialect::Python || !after_word,
            _ => true,
        }
    }

    fn string(&mut self, quote: u8) {
        let tripled = quote != b'`' && self.rest.starts_with(&[quote; 3]);
        let delimiter = self.take(if tripled { 3 } else { 1 });
        let spans_lines = tripled || quote == b'`' || self.dialect == Dialect::Rust;
        let mut len = 0;
        let closed = loop {
            match self.rest.get(len..).unwrap_or_default() {
                rest if rest.starts_with(delimiter) => break true,
                [] => break false,
                [b'\n', ..] if !spans_lines => break false,
                [b'\\', b'\r', b'\n', ..] => len += 3,
                [b'\\', ..] => len += 2,
                _ => len += 1,
            }
        };
        let body = self.take(len);
        let quote = if self.quotes_are_alike(quote, body) {
            b'"'
        } else {
            quote
        };
        self.emit(quote);
        if closed {
            self.take(delimiter.len());
            self.string_body(body);
            self.out.push(quote);
        } else {
            // More likely the end of a string that began above the range than the start of one.
            self.emit_words(body);
        }
    }

    fn quotes_are_alike(&self, quote: u8, body: &[u8]) -> bool {
        quote == b'\''
            && match self.dialect {
                Dialect::Python | Dialect::Script => true,
                Dialect::Ruby | Dialect::Indented => {
                    !body.iter().any(|byte| b"\\#$".contains(byte))
                }
                _ => false,
            }
    }

    /// Blanks count, except for a margin that all continuation lines share, and at their ends.
    fn string_body(&mut self, body: &[u8]) {
        let lines = || body.split_inclusive(|&byte| byte == b'\n');
        let depth = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let margin = lines()
            .skip(1)
            .filter(|line| !is_blank(line))
            .map(depth)
            .min();
        for (index, whole) in lines().enumerate() {
            let broken = whole.ends_with(b"\n");
            let mut line = if broken {
                whole.trim_ascii_end()
            } else {
                whole
            };
            if index > 0 {
                line = match margin {
                    Some(margin) if !is_blank(line) => &line[margin..],
                    _ => &[],
                };
            }
            for &byte in line {
                // Changing the quotes around a string changes which ones are escaped in it.
                if matches!(byte, b'"' | b'\'') {
                    self.out.pop_if(|last| *last == b'\\');
                }
                self.out.push(byte);
            }
            self.out.extend(broken.then_some(b'\n'));
        }
    }

    fn open(&mut self, opener: u8) {
        let after = |ending: &[u8]| self.out.ends_with(ending);
        let assigns = after(b"=") && !matches!(self.out[..], [.., b'=' | b'!' | b'<' | b'>', _]);
        let leads_value = assigns || (self.spaced && (after(b"return") || after(b"import")));
        let after_value = self
            .out
            .last()
            .is_some_and(|&last| is_word(last) || b")]>!".contains(&last));
        self.brackets.push(Bracket {
            opener,
            at: self.out.len(),
            commas: 0,
            applied: after_value && !self.spaced,
            leads_value,
        });
        self.copy(opener);
    }

    fn close(&mut self, closer: u8) {
        let bracket = self.brackets.pop();
        if !bracket
            .as_ref()
            .is_some_and(|bracket| self.makes_single_tuple(bracket))
        {
            self.out.pop_if(|last| *last == b',');
        }
        match bracket {
            Some(bracket) if closer == b')' && self.only_wraps(&bracket) => {
                let (before, inside) = self.out.split_at(bracket.at);
                let fuses = before.last().copied().is_some_and(is_word)
                    && inside.get(1).copied().is_some_and(is_word);
                self.out[bracket.at] = if fuses { b' ' } else { ERASED };
                self.skip(1);
            }
            _ => self.copy(closer),
        }
    }

    /// `(x,)` is not `(x)`, and in Python `a[x,]` is not `a[x]`.
    fn makes_single_tuple(&self, bracket: &Bracket) -> bool {
        bracket.commas == 1
            && !self.out[..bracket.at].ends_with(b"import")
            && matches!(
                (self.dialect, bracket.opener, bracket.applied),
                (Dialect::Python | Dialect::Rust, b'(', false) | (Dialect::Python, b'[', true)
            )
    }

    /// Whether these are the parentheses that a formatter puts around a whole value to wrap it.
    fn only_wraps(&self, bracket: &Bracket) -> bool {
        let next = self.rest[1..].trim_ascii_start().first();
        let ends_statement = match self.dialect {
            Dialect::Python => self.brackets.is_empty() && is_blank(self.lookahead(1)),
            Dialect::Script => bracket.commas == 0 && matches!(next, None | Some(b';' | b'}')),
            _ => false,
        };
        let holds_something = self.out.len() > bracket.at + 1;
        bracket.opener == b'(' && bracket.leads_value && holds_something && ends_statement
    }

    /// Only the semicolons in the head of a `for` are not.
    fn is_optional_semicolon(&self) -> bool {
        self.brackets
            .last()
            .is_none_or(|bracket| bracket.opener != b'(')
    }
}

/// Whether the last line assigns or returns. Keyword arguments have no blanks around their `=`.
fn is_assignment(code: &[u8]) -> bool {
    let line = code
        .trim_ascii_end()
        .rsplit(|&byte| byte == b'\n')
        .next()
        .unwrap_or(code);
    let target = memmem::find(line, b" = ").map(|at| &line[..at]);
    line.trim_ascii_start().starts_with(b"return ")
        || target.is_some_and(|target| !target.contains(&b':'))
}

fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|&byte| byte <= b' ')
}
