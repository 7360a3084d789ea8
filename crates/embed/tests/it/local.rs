//! The local embedder against Python's `tokenizers` and onnxruntime; see `scripts/reference.py`.

use crumbtrail_embed::Embedder;
use proptest::prelude::*;
use serde::Deserialize;

use crate::MODEL;

#[derive(Deserialize)]
struct Reference {
    text: String,
    ids: Vec<u32>,
    vector: Vec<f32>,
}

fn references() -> Vec<Reference> {
    let lines = include_str!("../fixtures/reference.jsonl").lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn token_ids_match_the_reference() {
    for case in references() {
        assert_eq!(MODEL.token_ids(&case.text), case.ids, "{:?}", case.text);
    }
}

#[test]
fn vectors_match_the_reference_alone_and_in_a_batch() {
    let cases = references();
    let texts: Vec<&str> = cases.iter().map(|case| case.text.as_str()).collect();
    let batch = MODEL.embed(&texts).unwrap();
    assert_eq!(batch.len(), cases.len());
    for (case, together) in cases.iter().zip(batch) {
        for vector in [MODEL.embed(&[&case.text]).unwrap().remove(0), together] {
            assert_eq!(vector.len(), case.vector.len());
            let norm = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
            for (ours, theirs) in vector.iter().zip(&case.vector) {
                assert!((ours / norm - theirs).abs() < 5e-5, "{:?}", case.text);
            }
        }
    }
}

#[test]
fn a_vector_does_not_depend_on_the_other_texts() {
    // Enough for more than one pass, with texts that start at every place in a panel.
    let texts: Vec<String> = (0..118).map(|n| "cache feed ".repeat(n % 43)).collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let together = MODEL.embed(&texts).unwrap();
    assert_eq!(together.len(), texts.len());
    for (text, vector) in texts.iter().zip(together).step_by(9) {
        assert_eq!(MODEL.embed(&[text]).unwrap(), [vector]);
    }
    assert!(MODEL.embed(&[]).unwrap().is_empty());
}

proptest! {
    #[test]
    fn any_text_has_tokens_that_the_model_knows(text in "(?s).{0,400}") {
        let ids = MODEL.token_ids(&text);
        prop_assert!((2..=256).contains(&ids.len()));
        prop_assert!(ids.iter().all(|&id| id < 30_522));
    }
}
