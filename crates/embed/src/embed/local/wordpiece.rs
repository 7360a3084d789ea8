//! BERT's uncased tokenizer, put together from the model's `vocab.txt`.
//!
//! The library splits a text into words. Its own vocabulary would make two strings of each of the
//! 30,000 pieces, which takes longer than a query's way through the model.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer};

/// The length the model was trained to embed, counting the two markers.
const MAX_TOKENS: usize = 256;
/// A longer word is unknown to BERT.
const MAX_WORD_CHARS: usize = 100;

pub struct Tokenizer {
    vocabulary: Vocabulary,
    first: u32,
    last: u32,
    unknown: u32,
}

struct Vocabulary {
    text: String,
    /// Where in `text` each piece is, and its id.
    pieces: HashTable<(Range<usize>, u32)>,
    hasher: DefaultHashBuilder,
}

impl Vocabulary {
    fn new(text: String, size: usize) -> Self {
        let (mut pieces, hasher) = (
            HashTable::with_capacity(size),
            DefaultHashBuilder::default(),
        );
        let hash = |(place, _): &(Range<usize>, u32)| hasher.hash_one(&text[place.clone()]);
        let mut start = 0;
        for (line, id) in text.split_inclusive('\n').zip(0..) {
            let piece = (start..start + line.trim_end().len(), id);
            pieces.insert_unique(hash(&piece), piece, hash);
            start += line.len();
        }
        Self {
            text,
            pieces,
            hasher,
        }
    }

    fn id(&self, piece: &str) -> Option<u32> {
        let is_it = |(place, _): &(Range<usize>, u32)| self.text[place.clone()] == *piece;
        Some(self.pieces.find(self.hasher.hash_one(piece), is_it)?.1)
    }

    /// Always the longest piece that fits. Those after the first are spelled with `##` in front.
    fn split(&self, word: &str) -> Option<Vec<u32>> {
        let (mut ids, mut rest) = (Vec::new(), word);
        while !rest.is_empty() {
            let prefix = if ids.is_empty() { "" } else { "##" };
            let spelled = format!("{prefix}{rest}");
            let mut ends = rest.char_indices().rev().map(|(at, c)| at + c.len_utf8());
            let (id, end) =
                ends.find_map(|end| Some((self.id(&spelled[..prefix.len() + end])?, end)))?;
            ids.push(id);
            rest = &rest[end..];
        }
        Some(ids)
    }
}

impl Tokenizer {
    /// `None` unless `text` is a BERT vocabulary of exactly `size` pieces, one a line.
    pub fn new(text: String, size: usize) -> Option<Self> {
        let vocabulary = Some(Vocabulary::new(text, size)).filter(|it| it.pieces.len() == size)?;
        Some(Self {
            first: vocabulary.id("[CLS]")?,
            last: vocabulary.id("[SEP]")?,
            unknown: vocabulary.id("[UNK]")?,
            vocabulary,
        })
    }

    pub fn ids(&self, text: &str) -> Vec<u32> {
        let mut words = PreTokenizedString::from(text);
        // Neither step can fail.
        let _ = words.normalize(|text| BertNormalizer::default().normalize(text));
        let _ = BertPreTokenizer.pre_tokenize(&mut words);
        let words = words.get_splits(OffsetReferential::Original, OffsetType::None);
        let pieces = words.into_iter().flat_map(|(word, ..)| {
            let is_short = word.chars().count() <= MAX_WORD_CHARS;
            let known = is_short.then(|| self.vocabulary.split(word)).flatten();
            known.unwrap_or_else(|| vec![self.unknown])
        });
        [self.first]
            .into_iter()
            .chain(pieces.take(MAX_TOKENS - 2))
            .chain([self.last])
            .collect()
    }
}
