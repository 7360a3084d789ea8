//! An anchor as plain strings.

use std::collections::HashMap;

use crate::anchor::{Elsewhere, Ordinal};
use crate::context::{Direction, Landmark, RANKS, Side};
use crate::copies::Shape;
use crate::language::Dialect;
use crate::sketch::Sketch;
use crate::{Anchor, Kind, Unreadable};

/// Covers the syntax of the fields and every hash in them.
const VERSION: u32 = 1;
const KINDS: [(Kind, &str); 3] = [
    (Kind::Lines, "lines"),
    (Kind::Symbol, "symbol"),
    (Kind::File, "file"),
];

/// An [`Anchor`] in the form in which it is stored.
///
/// Every field but `code` is one short line. A field that does not apply is empty, and need not be
/// stored. Only `symbol` and `code` quote the source.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fingerprint {
    /// The format's version, the kind of anchor, the dialect and a hash of the normalised code.
    pub digest: String,
    /// The code's size and rolling sum, and how it stood among the look-alikes in its file.
    pub shape: String,
    /// Hashes of what precedes the code.
    pub before: String,
    /// Hashes of what follows it.
    pub after: String,
    /// The full name of the anchored symbol, or of the one around the anchored lines.
    pub symbol: String,
    /// For whole files and long code, a summary from which likeness is estimated.
    pub sketch: String,
    /// Hashes of the paths that [`Anchor::rule_out`] found look-alikes in.
    pub elsewhere: String,
    /// At most 41 lines of the code. It may be masked, reindented or dropped: that costs some
    /// power to find *changed* code, and never makes unchanged code stale.
    pub code: String,
}

impl Anchor {
    /// The anchor in the form in which it is stored.
    pub fn fingerprint(&self) -> Fingerprint {
        let kind = KINDS
            .iter()
            .find(|(kind, _)| *kind == self.kind)
            .map_or("", |(_, name)| name);
        Fingerprint {
            digest: format!(
                "v{VERSION}-{kind}-{}-{:016x}",
                self.dialect.name(),
                self.digest
            ),
            shape: self.write_shape(),
            before: write_side(&self.before),
            after: write_side(&self.after),
            symbol: self.symbol.clone().unwrap_or_default(),
            sketch: self.sketch.as_ref().map(write_sketch).unwrap_or_default(),
            elsewhere: match &self.elsewhere {
                Elsewhere::Files(paths) => join(paths.iter().map(|path| format!("p{path:04x}"))),
                Elsewhere::Many => "many".to_owned(),
            },
            code: self.excerpt.clone(),
        }
    }

    /// Reads a stored anchor. Damage is refused rather than worked around, because a field that
    /// is lost may be the one that told the code from a look-alike.
    pub fn from_fingerprint(stored: &Fingerprint) -> Result<Self, Unreadable> {
        use Unreadable::Damaged;
        let mut anchor = read_digest(stored.digest.trim())?;
        anchor.read_shape(&stored.shape).ok_or(Damaged("shape"))?;
        if anchor.kind != Kind::File {
            anchor.before =
                read_side(&stored.before, Direction::Before).ok_or(Damaged("before"))?;
            anchor.after = read_side(&stored.after, Direction::After).ok_or(Damaged("after"))?;
        }
        anchor.symbol = match stored.symbol.trim() {
            "" if anchor.kind == Kind::Symbol => return Err(Damaged("symbol")),
            "" => None,
            name => Some(name.to_owned()),
        };
        anchor.sketch = match stored.sketch.trim() {
            "" => None,
            sketch => Some(read_sketch(sketch).ok_or(Damaged("sketch"))?),
        };
        anchor.elsewhere = read_elsewhere(stored.elsewhere.trim()).ok_or(Damaged("elsewhere"))?;
        anchor.excerpt.clone_from(&stored.code);
        Ok(anchor)
    }

    fn write_shape(&self) -> String {
        let Self {
            shape: Shape { size, sum },
            nearest_likeness,
            scope,
            ..
        } = self;
        if self.kind == Kind::File {
            return format!("size={size}");
        }
        let ordinals = [("copy", self.copy), ("name", self.namesake)]
            .into_iter()
            .filter(|(_, ordinal)| *ordinal != Ordinal::ONLY)
            .map(|(key, Ordinal { index, count })| format!("{key}={}/{count}", index + 1));
        let always =
            format!("size={size} sum={sum:08x} scope={scope:04x} rival={nearest_likeness}");
        let pitches = [("prev", self.pitch.0), ("next", self.pitch.1)]
            .into_iter()
            .filter_map(|(key, pitch)| Some(format!("{key}={}", pitch?)));
        join([always].into_iter().chain(ordinals).chain(pitches))
    }

    fn read_shape(&mut self, shape: &str) -> Option<()> {
        let pairs = shape.split_whitespace().map(|pair| pair.split_once('='));
        let values: HashMap<_, _> = pairs.collect::<Option<_>>()?;
        self.shape.size = values.get("size")?.parse().ok()?;
        if self.kind == Kind::File {
            return Some(());
        }
        let ordinal = |key| {
            values
                .get(key)
                .map_or(Some(Ordinal::ONLY), |value| read_ordinal(value))
        };
        self.shape.sum = hex(values.get("sum")?)?;
        self.scope = hex(values.get("scope")?)?;
        self.nearest_likeness = values.get("rival")?.parse().ok()?;
        self.copy = ordinal("copy")?;
        self.namesake = ordinal("name")?;
        let pitch = |key| values.get(key).map(|value| value.parse()).transpose().ok();
        self.pitch = (pitch("prev")?, pitch("next")?);
        (1..=i32::MAX as usize)
            .contains(&self.shape.size)
            .then_some(())
    }
}

fn join(words: impl Iterator<Item = String>) -> String {
    words.collect::<Vec<_>>().join(" ")
}

fn hex<T: TryFrom<u64>>(digits: &str) -> Option<T> {
    u64::from_str_radix(digits, 16).ok()?.try_into().ok()
}

fn read_digest(field: &str) -> Result<Anchor, Unreadable> {
    let mut parts = field.split('-');
    let version = parts
        .next()
        .and_then(|part| part.strip_prefix('v')?.parse().ok());
    let mut read_rest = || {
        let kind = parts
            .next()
            .and_then(|part| KINDS.iter().find(|(_, name)| *name == part))?
            .0;
        let dialect = Dialect::named(parts.next()?)?;
        let digest = hex(parts.next().filter(|digits| digits.len() == 16)?)?;
        parts
            .next()
            .is_none()
            .then(|| Anchor::bare(kind, dialect, digest))
    };
    match version {
        Some(VERSION) => read_rest().ok_or(Unreadable::Damaged("digest")),
        Some(version) if version > VERSION => Err(Unreadable::Newer(version)),
        _ => Err(Unreadable::Damaged("digest")),
    }
}

fn read_ordinal(value: &str) -> Option<Ordinal> {
    let (nth, count) = value.split_once('/')?;
    let (index, count) = (
        nth.parse::<usize>().ok()?.checked_sub(1)?,
        count.parse().ok()?,
    );
    (index < count).then_some(Ordinal { index, count })
}

fn write_side(side: &Side) -> String {
    if side.landmarks.is_empty() {
        return String::new();
    }
    let edge = format!("{:04x}/{:04x}", side.touching, side.near);
    let landmarks = side
        .landmarks
        .iter()
        .map(|mark| format!("{:06x}+{}", mark.hash, mark.distance));
    join([edge].into_iter().chain(landmarks))
}

fn read_side(field: &str, direction: Direction) -> Option<Side> {
    let mut words = field.split_whitespace();
    let (touching, near) = words.next()?.split_once('/')?;
    let landmark = |word: &str| {
        let (hash, distance) = word.split_once('+')?;
        Some(Landmark {
            hash: hex(hash)?,
            distance: distance.parse().ok()?,
        })
    };
    let landmarks: Vec<_> = words.map(landmark).collect::<Option<_>>()?;
    (1..=RANKS.len())
        .contains(&landmarks.len())
        .then_some(Side {
            direction,
            touching: hex(touching)?,
            near: hex(near)?,
            landmarks,
        })
}

/// The letter in front keeps YAML from reading digits as a number.
fn write_sketch(sketch: &Sketch) -> String {
    sketch
        .0
        .iter()
        .fold("m".to_owned(), |digits, bin| format!("{digits}{bin:02x}"))
}

fn read_sketch(field: &str) -> Option<Sketch> {
    let digits = field.strip_prefix('m')?;
    let bins = (0..digits.len())
        .step_by(2)
        .map(|at| hex(digits.get(at..at + 2)?));
    bins.collect::<Option<Vec<u8>>>()?
        .try_into()
        .ok()
        .map(Sketch)
}

fn read_elsewhere(field: &str) -> Option<Elsewhere> {
    if field == "many" {
        return Some(Elsewhere::Many);
    }
    let paths = field
        .split_whitespace()
        .map(|word| hex(word.strip_prefix('p')?));
    paths.collect::<Option<_>>().map(Elsewhere::Files)
}
