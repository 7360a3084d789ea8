//! A stop's text, broken into lines. SVG does not wrap, and the reader's font is unknown, so widths
//! are estimated, on the wide side.

use crumbtrail_model::doc::Mark;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::Stop;
use crate::stored;

/// These sizes are also in `map.css`.
const TITLE_SIZE: f32 = 14.0;
const CHIP_SIZE: f32 = 11.0;
pub const LINE: i32 = 19;
const TAG_LINE: i32 = 17;
pub const CHIP_HEIGHT: i32 = 19;
const CHIP_GAP: i32 = 4;
const CHIP_PADDING: i32 = 6;

/// A title longer than this ends in `…`; its tooltip and its details have all of it.
const MAX_LINES: usize = 6;
const MAX_CHIPS: usize = 3;

#[derive(Debug)]
pub struct Label {
    /// The stop's state, where its shape alone does not say it, and the top of that line.
    pub tag: Option<(&'static str, i32)>,
    pub lines: Vec<String>,
    pub title_top: i32,
    pub chips: Vec<Chip>,
    pub width: i32,
    pub height: i32,
}

/// A file's name. Its place is from the label's top left corner.
#[derive(Debug)]
pub struct Chip {
    pub text: String,
    pub x: i32,
    pub y: i32,
    pub width: i32,
}

impl Label {
    pub fn of(stop: Stop, width: i32, is_centred: bool) -> Self {
        let (tag, files) = match stop {
            Stop::Task(task, _) if matches!(task.status, Mark::Pending | Mark::Done) => {
                (None, &task.files[..])
            }
            Stop::Task(task, _) => (Some(stop.words()), &task.files[..]),
            Stop::Detour(_) => (Some(stop.words()), &[][..]),
        };
        let lines = wrap(&stored::line(stop.title()), TITLE_SIZE, width);
        let title_height = LINE * lines.len() as i32;
        let text_height = title_height + tag.map_or(0, |_| TAG_LINE);
        // The titles of tasks line up with one another; a detour leads with its ending.
        let (tag_top, title_top) = match stop {
            Stop::Task(..) => (title_height + 3, 0),
            Stop::Detour(_) => (0, TAG_LINE),
        };
        let chips = chips(files, (width, text_height + CHIP_GAP + 1), is_centred);
        let height = chips
            .last()
            .map_or(text_height, |chip| chip.y + CHIP_HEIGHT);
        Self {
            tag: tag.map(|tag| (tag, tag_top)),
            lines,
            title_top,
            chips,
            width,
            height,
        }
    }
}

fn chips(files: &[String], (width, top): (i32, i32), is_centred: bool) -> Vec<Chip> {
    let shown = if files.len() > MAX_CHIPS {
        MAX_CHIPS - 1
    } else {
        MAX_CHIPS
    };
    let name = |path: &String| {
        let path = stored::line(path);
        let name = path.trim_end_matches('/').rsplit(['/', '\\']).next();
        shorten(
            name.unwrap_or_default(),
            width - 2 * CHIP_PADDING,
            monospaced,
        )
    };
    let more = (files.len() > shown).then(|| format!("+{}", files.len() - shown));
    let (mut chips, mut x, mut y) = (Vec::new(), 0, top);
    for text in files.iter().take(shown).map(name).chain(more) {
        let own = monospaced(&text) + 2 * CHIP_PADDING;
        if x > 0 && x + own > width {
            (x, y) = (0, y + CHIP_HEIGHT + CHIP_GAP);
        }
        chips.push(Chip {
            text,
            x,
            y,
            width: own,
        });
        x += own + CHIP_GAP;
    }
    if is_centred {
        for row in chips.chunk_by_mut(|a, b| a.y == b.y) {
            let spare = width - row.last().map_or(0, |last| last.x + last.width);
            row.iter_mut().for_each(|chip| chip.x += spare / 2);
        }
    }
    chips
}

/// Breaks at spaces and between wide characters, and within a word only if it fits no line.
pub fn wrap(text: &str, size: f32, width: i32) -> Vec<String> {
    let measure = |text: &str| proportional(text, size);
    let pieces = words(text).flat_map(|word| {
        if measure(word.trim_end()) > width {
            word.graphemes(true).collect()
        } else {
            vec![word]
        }
    });
    let (mut lines, mut line) = (Vec::new(), String::new());
    for piece in pieces {
        let longer = format!("{line}{piece}");
        if line.is_empty() || measure(longer.trim_end()) <= width {
            line = longer;
        } else if lines.len() + 1 == MAX_LINES {
            line = shorten(&longer, width, measure);
            break;
        } else {
            lines.push(line.trim_end().to_owned());
            line = piece.to_owned();
        }
    }
    lines.push(line.trim_end().to_owned());
    lines
}

/// The pieces between which a line may end, each with the space after it.
fn words(text: &str) -> impl Iterator<Item = &str> {
    const CLOSERS: &str = "，。、：；！？）」』】ー";
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut pairs = rest
            .graphemes(true)
            .zip(rest.grapheme_indices(true).skip(1));
        let next = pairs.find(|&(before, (at, after))| {
            // `/login` and `--flag` stay whole.
            let is_joint = ["/", "-"].contains(&before) && at > 2;
            let may_break = before == " " || is_joint || before.width() > 1;
            (may_break || after.width() > 1) && after != " " && !CLOSERS.contains(after)
        });
        let word;
        (word, rest) = rest.split_at(next.map_or(rest.len(), |(_, (at, _))| at));
        (!word.is_empty()).then_some(word)
    })
}

fn shorten(text: &str, width: i32, measure: impl Fn(&str) -> i32) -> String {
    if measure(text) <= width {
        return text.to_owned();
    }
    let ends = text.grapheme_indices(true).map(|(at, _)| at);
    let cuts = ends.map(|end| format!("{}…", text[..end].trim_end()));
    let fitting = cuts.take_while(|cut| measure(cut) <= width).last();
    fitting.unwrap_or_default()
}

fn proportional(text: &str, size: f32) -> i32 {
    let ems = |grapheme: &str| match grapheme.chars().next().unwrap_or(' ') {
        first if grapheme.width() > 1 => wide(first),
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '!' | '|' => 0.31,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '/' | '`' => 0.41,
        'm' | 'w' => 0.91,
        'M' | 'W' | '@' | '%' | '…' | '—' => 1.02,
        'a'..='z' => 0.6,
        'A'..='Z' => 0.74,
        other if other.is_ascii() => 0.66,
        _ => 0.8,
    };
    (text.graphemes(true).map(ems).sum::<f32>() * size).ceil() as i32
}

fn monospaced(text: &str) -> i32 {
    let ems = |grapheme: &str| match grapheme.chars().next() {
        Some(first) if grapheme.width() > 1 => wide(first),
        _ => 0.61,
    };
    (text.graphemes(true).map(ems).sum::<f32>() * CHIP_SIZE).ceil() as i32
}

/// An ideograph is square, and an emoji wider still.
fn wide(first: char) -> f32 {
    if ('\u{2e80}'..='\u{ffef}').contains(&first) {
        1.02
    } else {
        1.3
    }
}
