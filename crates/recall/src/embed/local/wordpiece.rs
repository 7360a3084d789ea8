//! BERT's uncased tokenizer.
//!
//! The `tokenizers` crate does this too, but parses half a megabyte of JSON first and brings a
//! regex engine. The plain vocabulary is used as it was read, with a hash table of its lines.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// The length the model was trained to embed, counting the two markers.
const MAX_TOKENS: usize = 256;
/// BERT gives up on longer words.
const MAX_WORD_CHARS: usize = 100;

pub struct WordPiece {
    vocabulary: Vocabulary,
    unknown: u32,
    start: u32,
    end: u32,
}

/// One piece a line, whose number is its id. A map of strings would take 30,000 allocations.
struct Vocabulary {
    text: String,
    pieces: HashTable<(Range<u32>, u32)>,
    hasher: DefaultHashBuilder,
}

impl Vocabulary {
    /// `None` unless it has `size` lines that all differ.
    fn parse(text: String, size: usize) -> Option<Self> {
        let (mut pieces, hasher) = (
            HashTable::with_capacity(size),
            DefaultHashBuilder::default(),
        );
        let mut start = 0;
        for (line, id) in text.as_bytes().split(|&b| b == b'\n').take(size).zip(0..) {
            let end = u32::try_from(start as usize + line.len()).ok()?;
            let is_same = |(known, _): &_| piece(&text, known) == line;
            let rehash = |(known, _): &_| hasher.hash_one(piece(&text, known));
            let entry = pieces.entry(hasher.hash_one(line), is_same, rehash);
            entry.or_insert((start..end, id));
            start = end + 1;
        }
        (pieces.len() == size).then_some(Self {
            text,
            pieces,
            hasher,
        })
    }

    fn id(&self, wanted: &str) -> Option<u32> {
        let is_same = |(known, _): &_| piece(&self.text, known) == wanted.as_bytes();
        let hash = self.hasher.hash_one(wanted.as_bytes());
        self.pieces.find(hash, is_same).map(|&(_, id)| id)
    }
}

fn piece<'t>(text: &'t str, at: &Range<u32>) -> &'t [u8] {
    &text.as_bytes()[at.start as usize..at.end as usize]
}

impl WordPiece {
    /// Reads a vocabulary of exactly `size` pieces, one a line.
    pub fn parse(vocabulary: String, size: usize) -> Option<Self> {
        let vocabulary = Vocabulary::parse(vocabulary, size)?;
        Some(Self {
            unknown: vocabulary.id("[UNK]")?,
            start: vocabulary.id("[CLS]")?,
            end: vocabulary.id("[SEP]")?,
            vocabulary,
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
                if let Some(id) = self.vocabulary.id(&piece) {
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
