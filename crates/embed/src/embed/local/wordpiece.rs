//! BERT's uncased tokenizer, put together from the model's `vocab.txt`.

use tokenizers::models::wordpiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::processors::bert::BertProcessing;
use tokenizers::{Model, Result, Tokenizer, TruncationParams};

/// The length the model was trained to embed, counting the two markers.
const MAX_TOKENS: usize = 256;

/// Reads a vocabulary of exactly `size` pieces, one a line.
pub fn tokenizer(vocabulary: &[u8], size: usize) -> Result<Tokenizer> {
    const WRONG: &str = "it is not the model's vocabulary";
    let pieces = wordpiece::WordPiece::read_bytes(vocabulary)?;
    if pieces.len() != size || pieces.values().any(|&id| id as usize >= size) {
        return Err(WRONG.into());
    }
    let model = wordpiece::WordPiece::builder().vocab(pieces).build()?;
    let marker = |name: &str| {
        model
            .token_to_id(name)
            .map(|id| (name.to_owned(), id))
            .ok_or(WRONG)
    };
    marker("[UNK]")?;
    let markers = BertProcessing::new(marker("[SEP]")?, marker("[CLS]")?);
    let mut tokenizer = Tokenizer::new(model);
    tokenizer.with_normalizer(Some(BertNormalizer::default()))?;
    tokenizer.with_pre_tokenizer(Some(BertPreTokenizer));
    tokenizer.with_post_processor(Some(markers));
    tokenizer.with_truncation(Some(TruncationParams {
        max_length: MAX_TOKENS,
        ..TruncationParams::default()
    }))?;
    Ok(tokenizer)
}
