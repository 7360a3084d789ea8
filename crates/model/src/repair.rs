//! Repairs UTF-8 that was once read as Windows-1252, such as `â€”` for a dash.

use crate::doc::{Doc, Role};

/// What Windows-1252 shows for the bytes 0x80 to 0x9f. Its gaps come through as control characters.
const HIGH: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

fn byte(c: char) -> Option<u8> {
    let high = HIGH.chars().zip(0x80..).find(|&(shown, _)| shown == c);
    high.map(|(_, byte)| byte).or(u8::try_from(c).ok())
}

/// The character that the start of `text` was meant to be, and how many bytes stand for it.
fn meant(text: &str) -> Option<(char, usize)> {
    // Only leads that real words hardly put before a symbol: `É»` or `ß“` are left alone.
    let length = match text.chars().next()? {
        'Â' | 'Ã' => 2,
        'â' => 3,
        'ð' => 4,
        _ => return None,
    };
    let shown = text.chars().take(length);
    let bytes: Vec<u8> = shown.clone().map(byte).collect::<Option<_>>()?;
    let meant = std::str::from_utf8(&bytes).ok()?.chars().next()?;
    (!meant.is_control()).then(|| (meant, shown.map(char::len_utf8).sum()))
}

fn repaired(mut line: &str) -> String {
    let (mut out, mut in_code) = (String::new(), false);
    while let Some(first) = line.chars().next() {
        in_code ^= first == '`';
        let repaired = if in_code { None } else { meant(line) };
        let (c, length) = repaired.unwrap_or((first, first.len_utf8()));
        out.push(c);
        line = &line[length..];
    }
    out
}

/// Repairs `doc` outside code, where garbled text may be the subject, and returns how many lines changed.
pub fn repair(doc: &mut Doc) -> usize {
    let prose = (0..doc.len()).filter(|&i| doc.role(i) != Role::Code && !doc.line(i).is_ascii());
    let lines = prose.map(|index| (index, repaired(doc.line(index))));
    let changed: Vec<_> = lines.filter(|(i, new)| new != doc.line(*i)).collect();
    let count = changed.len();
    if count > 0 {
        doc.set_lines(changed);
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn garbled_characters_are_repaired_and_real_ones_kept() {
        assert_eq!(
            repaired("GrÃ¶ÃŸe â€” â€œokâ€\u{9d} ðŸš€"),
            "Größe — “ok” 🚀"
        );
        let real = "SÃO PAULO, âge, „Maß“, «CAFÉ», `CafÃ©`";
        assert_eq!(repaired(real), real);
    }
}
