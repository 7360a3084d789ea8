//! Keeps vectors between runs, since embedding the sets takes minutes and ranking them a second.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crumbtrail_embed::{EmbedError, Embedder, LocalEmbedder};
use sha2::{Digest, Sha256};

type Key = [u8; 32];
/// The file is a list of these: a text's hash, then its 384 floats.
const RECORD_BYTES: usize = size_of::<Key>() + size_of::<[f32; 384]>();

pub struct Cached {
    model: LocalEmbedder,
    path: PathBuf,
    vectors: Mutex<HashMap<Key, Vec<f32>>>,
}

impl Cached {
    pub fn open(model: LocalEmbedder, path: &Path) -> Self {
        let bytes = fs::read(path).unwrap_or_default();
        let records = bytes
            .chunks_exact(RECORD_BYTES)
            .filter_map(<[u8]>::split_first_chunk);
        let floats = |bytes: &[u8]| {
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&x| f32::from_le_bytes(x))
                .collect()
        };
        Self {
            model,
            path: path.to_owned(),
            vectors: Mutex::new(
                records
                    .map(|(key, vector)| (*key, floats(vector)))
                    .collect(),
            ),
        }
    }

    pub fn save(&self) -> io::Result<()> {
        let mut file = io::BufWriter::new(File::create(&self.path)?);
        for (key, vector) in self.vectors.lock().expect("one thread").iter() {
            file.write_all(key)?;
            vector
                .iter()
                .try_for_each(|x| file.write_all(&x.to_le_bytes()))?;
        }
        file.flush()
    }
}

impl Embedder for Cached {
    fn model(&self) -> &str {
        self.model.model()
    }

    fn is_offline(&self) -> bool {
        self.model.is_offline()
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
        let key = |text: &&str| Key::from(Sha256::digest(text));
        let mut vectors = self.vectors.lock().expect("one thread");
        let mut new = texts.to_vec();
        new.retain(|text| !vectors.contains_key(&key(text)));
        vectors.extend(new.iter().map(key).zip(self.model.embed(&new)?));
        Ok(texts
            .iter()
            .map(|text| vectors[&key(text)].clone())
            .collect())
    }

    fn baseline(&self, query: &str) -> Result<f32, EmbedError> {
        self.model.baseline(query)
    }
}
