//! What is remembered about a piece of code.

use crate::context::{self, Direction, Side};
use crate::copies::Shape;
use crate::digest::digest;
use crate::language::Dialect;
use crate::similar::{self, Pattern};
use crate::sketch::Sketch;
use crate::text::{self, Span};
use crate::{Error, Lines, Text, excerpt, symbols};

/// How much of the excerpt's skeleton is searched for.
const OPENING: usize = 48;

/// What an anchor was put on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A range of lines.
    Lines,
    /// A symbol, however it grows or shrinks.
    Symbol,
    /// A whole file.
    File,
}

/// Which of several equals something was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ordinal {
    pub index: usize,
    pub count: usize,
}

impl Ordinal {
    pub const ONLY: Self = Self { index: 0, count: 1 };

    fn of<T: PartialEq>(item: &T, all: &[T]) -> Self {
        let index = all.iter().position(|other| other == item);
        index.map_or(Self::ONLY, |index| Self {
            index,
            count: all.len(),
        })
    }
}

/// The other files that held look-alikes when the anchor was made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Elsewhere {
    /// Hashes of their paths.
    Files(Vec<u16>),
    /// Too many to list.
    Many,
}

/// A piece of code, remembered well enough to be found again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Anchor {
    pub(crate) kind: Kind,
    pub(crate) dialect: Dialect,
    pub(crate) digest: u64,
    pub(crate) shape: Shape,
    /// Its place among the exact copies in its file.
    pub(crate) copy: Ordinal,

    /// How far away the previous and the next of those copies began.
    pub(crate) pitch: (Option<u32>, Option<u32>),
    /// Its place among the symbols of the same name.
    pub(crate) namesake: Ordinal,
    /// How like it, in per cent, the likest other code in its file was. Code that is no more like
    /// it than that may be this look-alike rather than an edited original.
    pub(crate) nearest_likeness: u8,
    pub(crate) scope: u16,
    pub(crate) before: Side,
    pub(crate) after: Side,
    pub(crate) symbol: Option<String>,
    pub(crate) sketch: Option<Sketch>,
    pub(crate) elsewhere: Elsewhere,
    pub(crate) excerpt: String,
}

impl Anchor {
    /// Anchors a range of lines in any text. Blank lines at its ends are left out.
    pub fn on_lines(text: &Text, lines: Lines) -> Result<Self, Error> {
        if text.dialect == Dialect::Binary {
            return Err(Error::Binary);
        }
        if lines.start == 0 || lines.start > lines.end || lines.end > text.rows() {
            return Err(Error::OutOfRange {
                lines,
                count: text.rows(),
            });
        }
        let span = text.span_of(lines);
        if span.is_empty() {
            return Err(Error::Blank(lines));
        }
        let around = symbols::enclosing(text.symbols().unwrap_or_default(), text.lines_of(&span));
        Ok(Self {
            symbol: around.map(|symbol| symbol.name.clone()),
            ..Self::on_span(Kind::Lines, text, &span)
        })
    }

    /// Anchors a symbol. Parts of `name` are joined by `::`, `.` or `#`, and leading parts may be
    /// left out where that is unambiguous. `name@line` picks one of several overloads.
    pub fn on_symbol(text: &Text, name: &str) -> Result<Self, Error> {
        if text.dialect == Dialect::Binary {
            return Err(Error::Binary);
        }
        let all = text.symbols()?;
        let symbol = symbols::find(all, name)?;
        let span = text.span_of_symbol(symbol);
        if span.is_empty() {
            return Err(Error::Blank(symbol.lines));
        }
        let namesakes: Vec<_> = all
            .iter()
            .filter(|other| other.name == symbol.name)
            .collect();
        Ok(Self {
            symbol: Some(symbol.name.clone()),
            namesake: Ordinal::of(&symbol, &namesakes),
            ..Self::on_span(Kind::Symbol, text, &span)
        })
    }

    /// Anchors a whole file, which may be empty or binary.
    pub fn on_file(text: &Text) -> Self {
        if text.dialect == Dialect::Binary {
            let shape = Shape {
                size: text.bytes.len(),
                sum: 0,
            };
            return Self {
                shape,
                ..Self::bare(Kind::File, text.dialect, digest(&text.bytes, text.dialect))
            };
        }
        Self {
            shape: Shape {
                size: text.skeleton().len(),
                sum: 0,
            },
            sketch: Some(Sketch::of(text.tokens())),
            excerpt: excerpt::of(&text.bytes),
            ..Self::bare(Kind::File, text.dialect, digest(&text.bytes, text.dialect))
        }
    }

    /// What the anchor was put on.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The digest of the code as it was, to compare with [`Found::digest`](crate::Found::digest).
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// An anchor that knows nothing but its digest.
    pub(crate) fn bare(kind: Kind, dialect: Dialect, digest: u64) -> Self {
        Self {
            kind,
            dialect,
            digest,
            shape: Shape::default(),
            copy: Ordinal::ONLY,
            namesake: Ordinal::ONLY,
            pitch: (None, None),
            nearest_likeness: 0,
            scope: 0,
            before: Side::empty(Direction::Before),
            after: Side::empty(Direction::After),
            symbol: None,
            sketch: None,
            elsewhere: Elsewhere::Files(Vec::new()),
            excerpt: String::new(),
        }
    }

    fn on_span(kind: Kind, text: &Text, span: &Span) -> Self {
        let code = text.source(span);
        let excerpt = excerpt::of(code);
        let is_long = excerpt::parts(&excerpt).1.is_some();
        let mut anchor = Self {
            shape: Shape::of(&text.skeleton()[span.clone()]),
            scope: context::scope_hash(text, span),
            before: Side::record(text, span, Direction::Before),
            after: Side::record(text, span, Direction::After),
            sketch: is_long.then(|| Sketch::of(&text.tokens()[similar::indices(text, span)])),
            excerpt,
            ..Self::bare(kind, text.dialect, digest(code, text.dialect))
        };
        let copies = anchor.copies(text);
        anchor.copy = Ordinal::of(span, &copies);
        let pitch =
            |index: Option<usize>| Some(copies.get(index?)?.start.abs_diff(span.start) as u32);
        anchor.pitch = (
            pitch(anchor.copy.index.checked_sub(1)),
            pitch(Some(anchor.copy.index + 1)),
        );

        let look_alikes = anchor.pattern().search(text, span);
        let likest = look_alikes
            .iter()
            .map(|other| other.likeness)
            .fold(0.0, f32::max);
        anchor.nearest_likeness = if anchor.copy.count > 1 {
            100
        } else {
            (likest * 100.0).ceil() as u8
        };
        anchor
    }

    /// The places where the code recurs with the same skeleton.
    ///
    /// A copy may share a line with other code only if that is what touched it before. Then lines
    /// were joined; otherwise the code was extended, or commented out.
    pub(crate) fn copies(&self, text: &Text) -> Vec<Span> {
        let stands_free = |side: &Side, edge| text.is_line_break(edge) || side.touches(text, edge);
        let opening: Vec<_> = text::skeleton_of(self.excerpt.as_bytes())
            .take(OPENING)
            .collect();
        let mut copies = self.shape.find(text.skeleton(), &opening);
        copies.retain(|span| {
            stands_free(&self.before, span.start) && stands_free(&self.after, span.end)
        });
        copies
    }

    pub(crate) fn pattern(&self) -> Pattern {
        Pattern::new(&self.excerpt, self.shape.size, self.sketch)
    }
}
