use std::sync::LazyLock;

use crumbtrail_embed::{
    EmbedError, Embedder, Embedding, Hit, MemoryCorpus, Prior, Query, Rejection, WorkState, rank,
};
use proptest::prelude::*;

use crate::MODEL;

const NOTES: [&str; 3] = [
    "Simplify the checkout header\nFold the three steps into one row",
    "Stop the nightly backup from filling the disk\nPrune old snapshots first",
    "Rewrite the opening chapter\nStart with the storm at sea",
];

/// Of the second note, in none of its words.
const PARAPHRASE: &str = "the hard drive is full of stale archive copies every morning";

fn corpus(texts: &[&str], model: Option<&dyn Embedder>) -> MemoryCorpus {
    let embeddings = model.map(|model| Embedding::of(model, texts).unwrap());
    let mut embeddings = embeddings.into_iter().flatten();
    let mut corpus = MemoryCorpus::default();
    for text in texts {
        corpus.add(text, Prior::Current, embeddings.next());
    }
    corpus
}

fn search(corpus: &MemoryCorpus, text: &str, model: Option<&dyn Embedder>) -> Vec<Hit<usize>> {
    let mut query = Query::new(text);
    if let Some(model) = model {
        query.add_meaning(model).unwrap();
    }
    let Ok(hits) = rank(corpus, &query, 10);
    hits
}

fn shown(hits: &[Hit<usize>]) -> Vec<usize> {
    hits.iter()
        .filter(|hit| !hit.weak)
        .map(|hit| hit.id)
        .collect()
}

fn real() -> Option<&'static dyn Embedder> {
    Some(&*MODEL)
}

#[test]
fn whatever_is_typed_is_found_as_typed() {
    let texts = [
        "我们修复了缓存的问题",
        "调用parseConfig失败后加锁",
        r#"grep for a-b "c in the log"#,
        "the column is NOT NULL",
        "reverted in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "La búsqueda ignora las tildes",
        "see src/auth/callback.ts",
    ];
    for model in [None, real()] {
        let corpus = corpus(&texts, model);
        for (query, id, matched) in [
            ("缓存", 0, &["缓存"][..]),
            ("缓存的问题", 0, &["缓存的问题"]),
            ("parseConfig", 1, &["parseConfig"]),
            ("parse_config", 1, &["parse_config"]),
            ("config", 1, &["config"]),
            ("锁", 1, &["锁"]),
            (r#"a-b "c"#, 2, &["a-b", "c"]),
            ("NOT", 3, &["NOT"]),
            ("not", 3, &["not"]),
            ("9fceb02d0a", 4, &["9fceb02d0a"]),
            ("Busqueda", 5, &["Busqueda"]),
            ("callback.ts", 6, &["callback", "ts"]),
        ] {
            let hit = search(&corpus, query, model).remove(0);
            assert_eq!((hit.id, hit.weak), (id, false), "{query}");
            assert_eq!(hit.matched, matched, "{query}");
        }
    }
}

#[test]
fn meaning_finds_a_note_that_shares_no_word_with_the_query() {
    let hits = search(&corpus(&NOTES, real()), PARAPHRASE, real());
    assert_eq!(shown(&hits), [1]);
    assert!(hits[0].matched.is_empty() && hits[0].distance < hits[1].distance);
}

#[test]
fn a_tiny_corpus_answers_what_is_related_and_nothing_else() {
    for model in [None, real()] {
        for size in [1, 3] {
            let corpus = corpus(&NOTES[..size], model);
            let shown = |query| shown(&search(&corpus, query, model));
            assert_eq!(shown("continue simplifying the checkout header"), [0]);
            for unrelated in [
                "book one table for the team dinner",
                "do it again",
                "the the of",
                "",
                "?!",
            ] {
                assert_eq!(shown(unrelated), [0; 0], "{unrelated}");
            }
        }
    }
}

#[test]
fn a_corpus_that_is_all_about_the_query_is_not_weak() {
    let versions: Vec<String> = (0..40).map(|n| format!("{}, take {n}", NOTES[1])).collect();
    let versions: Vec<&str> = versions.iter().map(String::as_str).collect();
    for (model, query) in [(None, "nightly backup"), (real(), PARAPHRASE)] {
        assert_eq!(
            shown(&search(&corpus(&versions, model), query, model)).len(),
            10
        );
    }
}

#[test]
fn sharing_a_script_is_not_being_related() {
    for (note, unrelated) in [
        ("修复登录页面的缓存问题", "明天中午和同事一起去吃饭"),
        (
            "Исправить кэш на странице входа",
            "Купить молоко и хлеб вечером",
        ),
    ] {
        assert!(
            search(&corpus(&[note], real()), unrelated, real())[0].weak,
            "{note}"
        );
    }
}

#[test]
fn one_document_stands_out_among_a_hundred_thousand() {
    let mut corpus = MemoryCorpus::default();
    for n in 0..100_000 {
        corpus.add(&format!("task {n}"), Prior::Current, None);
    }
    let needle = corpus.add("task fails with ENEEDAUTH", Prior::Current, None);
    assert_eq!(
        shown(&search(&corpus, "the ENEEDAUTH task", None)),
        [needle]
    );
    assert_eq!(shown(&search(&corpus, "the sourdough task", None)), [0; 0]);
}

#[test]
fn the_end_of_a_long_document_is_found_by_meaning() {
    let long = format!(
        "{}{}",
        "We argued about the colour of the logo.\n".repeat(70),
        [NOTES[1]; 6].join("\n")
    );
    let corpus = corpus(&[NOTES[0], &long], real());
    assert_eq!(shown(&search(&corpus, PARAPHRASE, real())), [1]);
}

#[test]
fn a_document_without_a_vector_competes_on_its_words() {
    let mut corpus = corpus(&NOTES, real());
    let fresh = corpus.add(
        "The checkout header flickers in Safari",
        Prior::Current,
        None,
    );
    let hits = search(&corpus, "checkout header flickers", real());
    assert_eq!(shown(&hits), [fresh, 0]);
    assert_eq!(hits[0].distance, None);
    assert_eq!(
        search(&corpus, "make the header of the shop less busy", real())[0].id,
        0
    );
}

#[test]
fn a_prior_orders_equals_but_does_not_bury_a_better_match() {
    let mut corpus = MemoryCorpus::default();
    let [old, finished, current] = [Prior::Superseded, Prior::Finished, Prior::Current]
        .map(|prior| corpus.add(NOTES[0], prior, None));
    assert_eq!(
        shown(&search(&corpus, "checkout", None)),
        [current, finished, old]
    );

    let exact = corpus.add("Checkout coupon field", Prior::Superseded, None);
    assert_eq!(search(&corpus, "checkout coupon", None)[0].id, exact);
}

#[test]
fn vectors_of_another_model_are_ignored() {
    struct Renamed;
    impl Embedder for Renamed {
        fn model(&self) -> &str {
            "another"
        }
        fn is_offline(&self) -> bool {
            true
        }
        fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
            MODEL.embed(texts)
        }
    }
    let mixed = search(&corpus(&NOTES, Some(&Renamed)), "backup", real());
    assert_eq!(mixed, search(&corpus(&NOTES, None), "backup", None));
}

#[test]
fn a_stored_distance_is_close_to_the_exact_one() {
    let query = "declutter the top of the payment page";
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    for hit in search(&corpus(&NOTES, real()), query, real()) {
        let v = MODEL.embed(&[query, NOTES[hit.id]]).unwrap();
        let exact = 1.0 - dot(&v[0], &v[1]) / (dot(&v[0], &v[0]) * dot(&v[1], &v[1])).sqrt();
        assert!((hit.distance.unwrap() - exact).abs() < 0.003);
    }
}

#[test]
fn a_database_gets_the_same_unit_vector_from_a_document_and_a_query() {
    let mut query = Query::new(NOTES[0]);
    assert_eq!(query.vector(), None);
    query.add_meaning(&*MODEL).unwrap();
    let vector = query.vector().unwrap();
    assert!((vector.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-4);
    assert_eq!(
        Embedding::of(&*MODEL, &NOTES[..1]).unwrap()[0].vectors(),
        [vector]
    );
}

#[test]
fn a_dead_end_is_found_by_a_restatement_and_by_its_error() {
    let dead_end = Rejection {
        approach: "Raise the connection pool size".to_owned(),
        reason: "Postgres refuses with too_many_connections".to_owned(),
    };
    let corpus = corpus(&[NOTES[0], NOTES[1], &dead_end.index_text()], real());
    for query in ["let's make the pool bigger", "too_many_connections"] {
        assert_eq!(shown(&search(&corpus, query, real())), [2], "{query}");
    }
}

#[test]
fn a_state_is_indexed_as_a_fact_a_line() {
    let state = WorkState {
        intent: "Shorten\n\nthe guide".to_owned(),
        done: vec!["Merged two chapters".to_owned()],
        rejected: vec![Rejection {
            approach: "A smaller font".to_owned(),
            reason: "unreadable".to_owned(),
        }],
        next: "Cut the preface".to_owned(),
        ..WorkState::default()
    };
    insta::assert_snapshot!(state.index_text(), @r"
    Shorten the guide
    A smaller font: unreadable
    Cut the preface
    Merged two chapters
    ");
}

proptest! {
    #[test]
    fn any_text_finds_itself(text in "(?s)(.|[a-cA-C0-9_./字ｶﾞ\u{301} ]){0,200}") {
        let text = format!("word {text}");
        let hits = search(&corpus(&[&text], None), &text, None);
        prop_assert_eq!(shown(&hits), [0]);
        prop_assert!(hits[0].matched.iter().all(|word| text.contains(word)));
    }

    #[test]
    fn damaged_vectors_do_no_harm(tail in prop::collection::vec(any::<u8>(), 0..1000)) {
        static TAG_AND_QUERY: LazyLock<(Vec<u8>, Query)> = LazyLock::new(|| {
            let mut query = Query::new("backup");
            query.add_meaning(&*MODEL).unwrap();
            (Embedding::of(&*MODEL, &["x"]).unwrap()[0].as_bytes()[..8].to_vec(), query)
        });
        let (tag, query) = &*TAG_AND_QUERY;
        let mut corpus = MemoryCorpus::default();
        corpus.add("backup", Prior::Current, Some(Embedding::from_bytes([&tag[..], &tail].concat())));
        let Ok(hits) = rank(&corpus, query, 10);
        prop_assert!(hits[0].score.is_finite());
    }
}
