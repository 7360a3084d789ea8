//! Cuts a document into the stretches that get a vector each.

/// About the 256 tokens of English that the local model reads. It is in bytes so that it holds
/// for any model, and Chinese, at three bytes and one token a character, comes out much the same.
const PASSAGE_BYTES: usize = 1000;
/// Bounds the time that one record can take. Its words are indexed to the end.
const MAX_PASSAGES: usize = 32;

/// The passages, and the title if there is one: a first line with a blank line after it.
pub fn chunks(document: &str) -> Vec<&str> {
    let mut chunks: Vec<&str> = passages(document).take(MAX_PASSAGES).collect();
    let mut lines = document.trim().lines().map(str::trim);
    if let (Some(title), Some("")) = (lines.next(), lines.next()) {
        chunks.extend(passages(title).next());
    }
    chunks
}

/// Passages of similar length, since a scrap left at the end would match almost anything.
pub fn passages(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let end = match rest.len().div_ceil(PASSAGE_BYTES) {
            0 => return None,
            1 => rest.len(),
            count => break_before(rest, rest.len() / count),
        };
        let (passage, after) = rest.split_at(end);
        rest = after.trim_start();
        Some(passage.trim_end())
    })
}

/// The end of a line if there is one near `limit`, else of a word, else of a character.
fn break_before(text: &str, limit: usize) -> usize {
    let limit = (0..=limit)
        .rfind(|&at| text.is_char_boundary(at))
        .unwrap_or(0);
    let near = |separator| text[..limit].rfind(separator).filter(|&at| at > limit / 2);
    near('\n').or_else(|| near(' ')).unwrap_or(limit)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_line_set_apart_is_a_title() {
        assert_eq!(chunks("one\ntwo\n"), ["one\ntwo"]);
        assert_eq!(chunks("one\r\n\r\ntwo"), ["one\r\n\r\ntwo", "one"]);
        assert_eq!(chunks("one\n\n"), ["one"]);
        assert!(chunks(" \n").is_empty());
    }

    #[test]
    fn a_huge_document_has_a_bounded_number_of_chunks() {
        assert_eq!(chunks(&"word ".repeat(100_000)).len(), MAX_PASSAGES);
    }

    proptest! {
        #[test]
        fn passages_are_short_and_lose_nothing(text in "([a-z字é]{0,300}[ \n]){0,20}") {
            let passages: Vec<&str> = passages(&text).collect();
            prop_assert!(passages.iter().all(|p| (1..=PASSAGE_BYTES).contains(&p.len())));
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(solid(&passages.concat()), solid(&text));
        }
    }
}
