//! Words and punctuation: the units in which edited code is compared.

use xxhash_rust::xxh3::xxh3_64;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token {
    pub hash: u32,
    /// How much it says that two texts share this token.
    pub weight: i32,
    /// Where it begins in the skeleton.
    pub position: usize,
}

impl Token {
    /// A hash of this token followed by `next`.
    pub fn pair(&self, next: &Self) -> u64 {
        xxh3_64(&(u64::from(self.hash) << 32 | u64::from(next.hash)).to_le_bytes())
    }

    pub fn is_word(&self) -> bool {
        self.weight > 1
    }
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(crate) fn split(bytes: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(bytes.len() / 4);
    let mut position = 0;
    for piece in bytes.chunk_by(|&a, &b| is_word(a) && is_word(b)) {
        let (hash, weight) = match piece[0] {
            byte if !is_kept(byte) => continue,
            byte if is_word(byte) => (xxh3_64(piece) as u32, 3),
            b'\'' => (u32::from(b'"'), 1),
            byte => (u32::from(byte), 1),
        };
        tokens.push(Token {
            hash,
            weight,
            position,
        });
        position += piece.len();
    }
    tokens
}

pub(crate) fn is_kept(byte: u8) -> bool {
    fold(byte) != 0
}

/// What a byte becomes in the skeleton; zero for nothing.
pub(crate) fn fold(byte: u8) -> u8 {
    let is_dropped = (byte <= b' ') | (byte == b',') | (byte == b';');
    let folded = if byte == b'\'' { b'"' } else { byte };
    if is_dropped { 0 } else { folded }
}
