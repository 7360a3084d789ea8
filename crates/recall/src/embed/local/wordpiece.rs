//! BERT's uncased tokenizer.
//!
//! The `tokenizers` crate does this too, but parses half a megabyte of JSON first and brings a
//! regex engine. Reading the plain vocabulary takes a couple of milliseconds.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// The length the model was trained to embed, counting the two markers.
const MAX_TOKENS: usize = 256;
/// BERT gives up on longer words.
const MAX_WORD_CHARS: usize = 100;

pub struct WordPiece {
    ids: HashMap<Box<str>, u32>,
    unknown: u32,
    start: u32,
    end: u32,
}

impl WordPiece {
    /// Reads a vocabulary of exactly `size` pieces, one a line.
    pub fn parse(vocabulary: &str, size: usize) -> Option<Self> {
        let mut ids = HashMap::with_capacity(size);
        ids.extend(vocabulary.lines().take(size).map(Box::from).zip(0..));
        (ids.len() == size).then_some(Self {
            unknown: *ids.get("[UNK]")?,
            start: *ids.get("[CLS]")?,
            end: *ids.get("[SEP]")?,
            ids,
        })
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut ids = vec![self.start];
        let mut word = String::new();
        for c in normalize(text).chain([' ']) {
            let stands_alone = is_punctuation(c) || is_ideograph(c);
            if !stands_alone && !c.is_whitespace() {
                word.push(c);
                continue;
            }
            self.push_word(&word, &mut ids);
            word.clear();
            if stands_alone {
                self.push_word(c.encode_utf8(&mut [0; 4]), &mut ids);
            }
            if ids.len() >= MAX_TOKENS {
                break;
            }
        }
        ids.truncate(MAX_TOKENS - 1);
        ids.push(self.end);
        ids
    }

    fn push_word(&self, word: &str, ids: &mut Vec<u32>) {
        match self.pieces(word) {
            Some(pieces) => ids.extend(pieces),
            None => ids.push(self.unknown),
        }
    }

    /// Spells a word with the longest pieces first; all but the first are marked `##`.
    fn pieces(&self, word: &str) -> Option<Vec<u32>> {
        if word.chars().nth(MAX_WORD_CHARS).is_some() {
            return None;
        }
        let mut pieces = Vec::new();
        let mut rest = word;
        while !rest.is_empty() {
            let mark = if pieces.is_empty() { "" } else { "##" };
            let mut piece = [mark, rest].concat();
            let id = loop {
                if let Some(&id) = self.ids.get(piece.as_str()) {
                    break id;
                }
                piece.pop();
                if piece.len() == mark.len() {
                    return None;
                }
            };
            pieces.push(id);
            rest = &rest[piece.len() - mark.len()..];
        }
        Some(pieces)
    }
}

/// Drops control characters and accents, and lowers the case.
fn normalize(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|&c| !is_control(c))
        .nfd()
        .filter(|c| c.is_ascii() || c.general_category() != GeneralCategory::NonspacingMark)
        .flat_map(char::to_lowercase)
}

fn is_control(c: char) -> bool {
    match c {
        '\t' | '\n' | '\r' | ' '..='~' => false,
        char::REPLACEMENT_CHARACTER => true,
        _ => c.general_category_group() == GeneralCategoryGroup::Other,
    }
}

fn is_punctuation(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_punctuation()
    } else {
        c.general_category_group() == GeneralCategoryGroup::Punctuation
    }
}

/// BERT's own list, which leaves out kana and Hangul.
fn is_ideograph(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x20000..=0x2A6DF
            | 0x2A700..=0x2B81F
            | 0x2B920..=0x2CEAF
            | 0x2F800..=0x2FA1F
    )
}
