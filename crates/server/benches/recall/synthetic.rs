//! Made-up work states, and an embedder for them that is no model.
//!
//! A text mixes the words of one of its project's topics with common ones, which follow Zipf's law.
//! Its vector is the sum of a fixed random vector for each word. So vectors form clusters, and
//! closeness goes with shared words, but not in step with their rarity.

use std::collections::HashMap;
use std::sync::Mutex;

use crumbtrail_embed::{EmbedError, Embedder, WorkState};
use fastrand::Rng;

const VOCABULARY: usize = 5000;
const TOPICS: u64 = 50;
const TOPIC_WORDS: u64 = 30;
const DIMENSIONS: usize = 384;

fn words(rng: &mut Rng, project: usize, topic: u64, count: usize) -> String {
    let mut word = || {
        if rng.bool() {
            let seed = (project as u64 * TOPICS + topic) * TOPIC_WORDS + rng.u64(..TOPIC_WORDS);
            Rng::with_seed(seed).usize(..VOCABULARY)
        } else {
            // The ten commonest would be stop words.
            (10.0 * (VOCABULARY as f64 / 10.0).powf(rng.f64())) as usize
        }
    };
    let words: Vec<String> = (0..count).map(|_| format!("w{}", word())).collect();
    words.join(" ")
}

/// Thirty words, the same in every run.
pub fn state(project: usize, nth: usize) -> WorkState {
    let rng = &mut Rng::with_seed((1 << 60) + ((project as u64) << 32) + nth as u64);
    let topic = rng.u64(..TOPICS);
    let [intent, direction, question, next, explored] =
        [(); 5].map(|()| words(rng, project, topic, 6));
    WorkState {
        intent,
        direction,
        question,
        next,
        explored: vec![explored],
        ..WorkState::default()
    }
}

pub fn query(rng: &mut Rng, project: usize) -> String {
    let topic = rng.u64(..TOPICS);
    words(rng, project, topic, 6)
}

pub struct Synthetic {
    words: Vec<Vec<f32>>,
    /// The last text, so that a query that is embedded ahead costs nothing when it is timed.
    last: Mutex<HashMap<String, Vec<f32>>>,
}

impl Synthetic {
    pub fn new() -> Self {
        let mut rng = Rng::with_seed(7);
        let mut vector = || (0..DIMENSIONS).map(|_| rng.f32() - 0.5).collect();
        Self {
            words: (0..VOCABULARY).map(|_| vector()).collect(),
            last: Mutex::default(),
        }
    }

    fn vector(&self, text: &str) -> Vec<f32> {
        if let Some(known) = self.last.lock().unwrap().get(text) {
            return known.clone();
        }
        let mut sum = vec![0.0; DIMENSIONS];
        for word in text.split_whitespace() {
            let vector = &self.words[word[1..].parse::<usize>().unwrap()];
            sum.iter_mut().zip(vector).for_each(|(sum, x)| *sum += x);
        }
        *self.last.lock().unwrap() = HashMap::from([(text.to_owned(), sum.clone())]);
        sum
    }
}

impl Embedder for Synthetic {
    fn model(&self) -> &str {
        "synthetic"
    }

    fn is_offline(&self) -> bool {
        true
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
        Ok(texts.iter().map(|text| self.vector(text)).collect())
    }
}
