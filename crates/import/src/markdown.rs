//! Other tools' Markdown, taken apart by their rules: line by line, with fences as plain text.
//!
//! `Doc` and CommonMark parsers read the same lines differently: to them a line above `---` is a
//! heading, and what follows `<!--` is hidden. An import has to see what the other tool saw.

use crumbtrail_model::doc::Mark;
use crumbtrail_model::text;

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    /// A fence, or a line between two.
    pub is_code: bool,
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut fence: Option<&str> = None;
    let line = |text: &'_ str| {
        let content = text.trim();
        let sign = content.chars().next().filter(|c| matches!(c, '`' | '~'));
        let rest = sign.map_or(content, |sign| content.trim_start_matches(sign));
        (
            content.len() - rest.len(),
            rest.is_empty(),
            rest.contains('`'),
        )
    };
    let mut lines = Vec::new();
    for text in text.lines() {
        let (width, is_bare, is_inline) = line(text);
        let signs = &text.trim()[..width];
        let was_code = fence.is_some();
        fence = match fence {
            Some(open) if is_bare && signs.starts_with(open) => None,
            None if width >= 3 && !is_inline => Some(signs),
            same => same,
        };
        let is_code = was_code || fence.is_some();
        lines.push(Line { text, is_code });
    }
    lines
}

impl<'a> Line<'a> {
    pub fn is_blank(&self) -> bool {
        !self.is_code && self.text.trim().is_empty()
    }

    pub fn is_indented(&self) -> bool {
        self.text.starts_with("  ") || self.text.starts_with('\t')
    }

    /// Its level and words.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let line = self.text.trim();
        let words = line.trim_start_matches('#');
        let level = line.len() - words.len();
        let is_heading = (1..=6).contains(&level) && words.starts_with([' ', '\t']);
        let words = words.trim().trim_end_matches(" ##").trim_end_matches(" #");
        (is_heading && !self.is_code && !self.is_indented()).then_some((level, words))
    }

    /// The checkbox and the rest of a list item, at any depth.
    pub fn item(&self) -> Option<(Option<Mark>, &'a str)> {
        let line = self.text.trim();
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let rest = if after_number.len() < line.len() {
            after_number.strip_prefix(['.', ')'])
        } else {
            line.strip_prefix(['-', '*', '+', '•'])
        };
        if self.is_code {
            return None;
        }
        let rest = rest?.strip_prefix([' ', '\t'])?.trim_start();
        let boxed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let marked =
            boxed
                .filter(|(_, after)| !after.starts_with('('))
                .and_then(|(sign, after)| {
                    let mark = match sign.trim() {
                        "" => Mark::Pending,
                        "/" => Mark::InProgress,
                        "x" | "X" => Mark::Done,
                        "-" => Mark::Dropped,
                        _ => return None,
                    };
                    Some((Some(mark), after.trim_start()))
                });
        marked.or(Some((None, rest)))
    }
}

/// Gives ordinary spaces to the headings and items that were pasted with no-break ones.
pub fn with_plain_spaces(text: &str) -> String {
    let is_marked = |line: &Line| line.heading().is_some() || line.item().is_some();
    let mended = lines(text).into_iter().map(|line| {
        let plain = line.text.replace('\u{a0}', " ");
        if !is_marked(&line)
            && is_marked(&Line {
                text: &plain,
                ..line
            })
        {
            plain + "\n"
        } else {
            format!("{}\n", line.text)
        }
    });
    mended.collect()
}

/// The text of some lines, without blank ones at the ends or in a row.
pub fn join(lines: &[Line]) -> String {
    let mut lines = lines.to_vec();
    lines.dedup_by(|line, before| line.is_blank() && before.is_blank());
    let texts: Vec<_> = lines.iter().map(|line| line.text.trim_end()).collect();
    texts.join("\n").trim_matches('\n').to_owned()
}

/// A heading and what follows it.
#[derive(Clone, Debug)]
pub struct Block<'a> {
    /// 0 for what comes before any heading.
    pub level: usize,
    pub heading: &'a str,
    pub lines: Vec<Line<'a>>,
}

impl Block<'_> {
    pub fn is(&self, name: &str) -> bool {
        self.level > 0 && text::same_words(self.heading.trim_matches(['*', ':']), name)
    }

    pub fn body(&self) -> String {
        join(&self.lines)
    }
}

/// Splits at every heading down to `deepest`.
pub fn blocks<'a>(lines: &[Line<'a>], deepest: usize) -> Vec<Block<'a>> {
    let block = |(level, heading)| Block {
        level,
        heading,
        lines: Vec::new(),
    };
    let (mut blocks, mut open) = (Vec::new(), block((0, "")));
    for &line in lines {
        match line.heading().filter(|&(level, _)| level <= deepest) {
            Some(heading) => blocks.push(std::mem::replace(&mut open, block(heading))),
            None => open.lines.push(line),
        }
    }
    blocks.push(open);
    blocks
}

/// A list item with the lines indented below it, or a paragraph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mark: Option<Mark>,
    pub is_item: bool,
    pub text: String,
}

pub fn entries(lines: &[Line]) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut after_gap = true;
    for line in lines {
        let item = if line.is_indented() {
            None
        } else {
            line.item()
        };
        let text = line.text.trim_end();
        match (entries.last_mut(), item) {
            _ if line.is_blank() => {}
            (Some(last), None) if !after_gap || line.is_indented() || line.is_code => {
                last.text
                    .extend(["\n", text.strip_prefix("  ").unwrap_or(text)]);
            }
            _ => entries.push(Entry {
                mark: item.and_then(|(mark, _)| mark),
                is_item: item.is_some(),
                text: item.map_or(text.trim_start(), |(_, text)| text).to_owned(),
            }),
        }
        after_gap = line.is_blank();
    }
    entries
}

impl Entry {
    /// Its text with wrapped lines joined. Items and code below it keep their lines.
    pub fn unwrapped(&self) -> String {
        let lines = lines(&self.text);
        let wraps = |line: &&Line| !line.is_code && line.item().is_none();
        let wrapped = 1 + lines.iter().skip(1).take_while(wraps).count();
        let (first, rest) = lines.split_at(wrapped.min(lines.len()));
        format!("{}\n{}", text::one_line(&join(first)), join(rest))
            .trim_end()
            .to_owned()
    }
}

/// The cells of the table rows among `lines`, with the header and without the dashes below it.
pub fn table<'a>(lines: &[Line<'a>]) -> Vec<Vec<&'a str>> {
    let rows = lines.iter().filter(|line| !line.is_code);
    let rows = rows.filter_map(|line| line.text.trim().strip_prefix('|'));
    let rows = rows.filter(|row| row.contains(char::is_alphanumeric));
    let cells = |row: &'a str| {
        row.trim_end_matches('|')
            .split('|')
            .map(str::trim)
            .collect()
    };
    rows.map(cells).collect()
}
