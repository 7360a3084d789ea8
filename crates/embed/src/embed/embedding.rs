//! A document's vectors, in the form that is stored and searched.

use std::borrow::Cow;
use std::fmt;

use sha2::{Digest, Sha256};

use super::chunks::{chunks, passages};
use super::{EmbedError, Embedder};

/// Six bytes of the model name's hash, then the number of dimensions as a little-endian `u16`.
type Tag = [u8; 8];

/// The vectors of a document's chunks.
///
/// Every query reads all of them, so each dimension takes one byte, which moves a cosine by about
/// 0.001. The bytes are a tag for the model, then for each chunk a little-endian `f32` scale and
/// the signed bytes that it multiplies into a unit vector.
#[derive(Clone, PartialEq, Eq)]
pub struct Embedding(Vec<u8>);

impl Embedding {
    /// Embeds each document. A first line with a blank line after it is a title, and gets a
    /// vector of its own as well.
    ///
    /// It is all or nothing, so work through a backlog a few dozen documents at a time.
    pub fn of(embedder: &dyn Embedder, documents: &[&str]) -> Result<Vec<Self>, EmbedError> {
        let documents: Vec<Cow<str>> = documents.iter().map(|text| embedder.mask(text)).collect();
        let chunked: Vec<Vec<&str>> = documents.iter().map(|text| chunks(text)).collect();
        let vectors = checked(embedder, &chunked.concat())?;
        let tag = tag(embedder, vectors.first().map_or(0, Vec::len));
        let mut vectors = vectors.iter();
        let embedding = |chunks: &Vec<&str>| {
            let mut bytes = tag.to_vec();
            for vector in vectors.by_ref().take(chunks.len()) {
                let (scale, steps) = quantize(vector);
                bytes.extend(scale.to_le_bytes());
                bytes.extend(steps.iter().map(|&step| (step as i8).cast_unsigned()));
            }
            Self(bytes)
        };
        Ok(chunked.iter().map(embedding).collect())
    }

    /// What to store, and to hand back through [`Corpus::embeddings`](crate::Corpus::embeddings).
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Takes back stored bytes. Damaged ones are harmless: ranking ignores them.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// Each chunk's unit vector, for a database's vector index.
    pub fn vectors(&self) -> Vec<Vec<f32>> {
        let Some((&[.., low, high], chunks)) = self.0.split_first_chunk::<{ size_of::<Tag>() }>()
        else {
            return Vec::new();
        };
        stored_chunks(chunks, u16::from_le_bytes([low, high]).into())
            .map(|(scale, steps)| {
                steps
                    .iter()
                    .map(|step| f32::from(step.cast_signed()) * scale)
                    .collect()
            })
            .collect()
    }
}

impl fmt::Debug for Embedding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Embedding({} bytes)", self.0.len())
    }
}

/// A query's vector, ready to be held against embeddings.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    tag: Tag,
    scale: f32,
    steps: Vec<i16>,
    /// See [`Embedder::baseline`].
    pub baseline: f32,
}

impl Probe {
    /// Embeds the opening of `query`, unless it is blank.
    pub fn new(embedder: &dyn Embedder, query: &str) -> Result<Option<Self>, EmbedError> {
        let query = embedder.mask(query);
        let Some(opening) = passages(&query).next() else {
            return Ok(None);
        };
        let (scale, steps) = quantize(&checked(embedder, &[opening])?[0]);
        Ok(Some(Self {
            tag: tag(embedder, steps.len()),
            scale,
            steps,
            baseline: embedder.baseline(opening)?,
        }))
    }

    pub fn vector(&self) -> Vec<f32> {
        self.steps
            .iter()
            .map(|&step| f32::from(step) * self.scale)
            .collect()
    }

    /// The cosine of the closest chunk; `None` if the bytes are not this model's.
    pub fn similarity(&self, embedding: &[u8]) -> Option<f32> {
        let chunks = embedding.strip_prefix(&self.tag)?;
        let cosines = stored_chunks(chunks, self.steps.len()).filter_map(|(scale, steps)| {
            // Integer sums vectorise, where float sums have to keep their order.
            let dot = steps.iter().zip(&self.steps).fold(0_i32, |sum, (&a, &b)| {
                sum.wrapping_add(i32::from(a.cast_signed()) * i32::from(b))
            });
            let cosine = dot as f32 * scale * self.scale;
            // Only damaged bytes give more than rounding can.
            (cosine.abs() < 1.01).then(|| cosine.clamp(-1.0, 1.0))
        });
        cosines.reduce(f32::max)
    }
}

fn stored_chunks(bytes: &[u8], dimensions: usize) -> impl Iterator<Item = (f32, &[u8])> {
    bytes
        .chunks_exact(size_of::<f32>() + dimensions)
        .filter_map(<[u8]>::split_first_chunk)
        .map(|(scale, steps)| (f32::from_le_bytes(*scale), steps))
}

/// Embeds `texts`, and trusts no embedder to have done it right.
pub(super) fn checked(
    embedder: &dyn Embedder,
    texts: &[&str],
) -> Result<Vec<Vec<f32>>, EmbedError> {
    let vectors = embedder.embed(texts)?;
    let usable = |v: &Vec<f32>| v.len() == vectors[0].len() && norm(v.iter().copied()).is_normal();
    if vectors.len() == texts.len() && vectors.iter().all(usable) {
        Ok(vectors)
    } else {
        let model = embedder.model().to_owned();
        Err(EmbedError::BadVectors { model })
    }
}

/// Rounds to steps from -127 to 127, with the scale that makes them a unit vector.
fn quantize(vector: &[f32]) -> (f32, Vec<i16>) {
    let largest = vector.iter().map(|x| x.abs()).fold(0.0, f32::max);
    let steps: Vec<i16> = vector
        .iter()
        .map(|x| (x / largest * 127.0).round() as i16)
        .collect();
    (norm(steps.iter().copied().map(f32::from)).recip(), steps)
}

pub(super) fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    dot / norm(a.iter().copied()) / norm(b.iter().copied())
}

fn norm(vector: impl Iterator<Item = f32>) -> f32 {
    vector.map(|x| x * x).sum::<f32>().sqrt()
}

fn tag(embedder: &dyn Embedder, dimensions: usize) -> Tag {
    let hash = Sha256::digest(embedder.model());
    let mut tag: Tag = std::array::from_fn(|n| hash[n]);
    tag[6..].copy_from_slice(&(dimensions as u16).to_le_bytes());
    tag
}
