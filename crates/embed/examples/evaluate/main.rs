//! Measures the shipped ranking, and exits with 1 if it misses a target.
//!
//! Usage: `evaluate EVAL_FOLDER MODEL_CACHE`. `docs/internals/ranking.md` describes the folder.

mod bar;
mod cache;
mod sets;

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use crumbtrail_embed::{
    CONVINCING_COVERAGE, Embedder, Embedding, LocalEmbedder, MemoryCorpus, ModelFiles, Network,
    Prior, Query, Source, rank,
};

use self::cache::Cached;
use self::sets::Set;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Each set's best MRR without a cross-encoder: of BM25, MiniLM and their rank fusion.
const BASELINES: [(&str, f64); 4] = [
    ("work-states", 0.817),
    ("duplicate-bugs", 0.590),
    ("locomo-session", 0.741),
    ("locomo-turn", 0.411),
];
const DEPTH: usize = 100;

/// How one question went.
struct Outcome {
    answerable: bool,
    /// Of the first right hit, from 1.
    rank: Option<usize>,
    /// Of the first right hit among those that are not weak.
    shown_rank: Option<usize>,
    quiet: bool,
    hits: Vec<bar::Signs>,
}

type Measure = fn(&[Outcome]) -> f64;

fn main() -> Result<ExitCode> {
    let args: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, models] = args.as_slice() else {
        return Err("usage: evaluate EVAL_FOLDER MODEL_CACHE".into());
    };
    let files = ModelFiles::in_cache(models);
    files.fetch(&Source::Hub, &Network::default(), |_| {})?;
    let model = Cached::open(
        LocalEmbedder::open(&files)?,
        &models.join("evaluate.vectors"),
    );

    // Columns: every document has vectors; every other one has; none has.
    let run = |set: &Set| -> Result<[Vec<Outcome>; 3]> {
        let outcomes = [
            ask(set, Some(&model), 1)?,
            ask(set, Some(&model), 2)?,
            ask(set, None, 1)?,
        ];
        model.save()?;
        Ok(outcomes)
    };
    let mut missed = false;
    let mut row = |name: &str, figures: [f64; 3], target: Option<f64>| {
        let [full, half, words] = figures;
        let met = target.is_none_or(|target| full >= target);
        missed |= !met;
        let target = target
            .map(|target| format!("{target:.3}"))
            .unwrap_or_default();
        let verdict = if met { "" } else { " MISSED" };
        println!("| {name} | {target} | {full:.3}{verdict} | {half:.3} | {words:.3} |");
    };
    let figures =
        |runs: &[Vec<Outcome>; 3], measure: Measure| runs.each_ref().map(|run| measure(run));

    bar::cross_validate(&run(&Set::read(&folder.join("work-states"))?)?[0]);
    println!("| Measure | Target | With the model | Half embedded | Words only |");
    println!("| --- | --- | --- | --- | --- |");
    let mut sets = Vec::new();
    let mut mrrs = Vec::new();
    for (name, baseline) in BASELINES {
        let set = Set::read(&folder.join(name))?;
        let mrr = figures(&run(&set)?, mrr);
        row(&format!("MRR, {name}"), mrr, Some(baseline));
        sets.push(set);
        mrrs.push(mrr);
    }
    let means = [0, 1, 2].map(|column| mean(mrrs.iter().map(|mrr| mrr[column])));
    row(
        "MRR, mean",
        means,
        Some(mean(BASELINES.iter().map(|set| set.1)) + 0.03),
    );

    let dead_ends = run(&Set::read_dead_ends(&folder.join("work-states"))?)?;
    row(
        "Restated dead end in the top three",
        figures(&dead_ends, top_three),
        Some(0.85),
    );

    let states = &sets[0];
    let crowd = states.among(&[&sets[1], &sets[3]]);
    for (set, size, targets) in [
        (states, states.documents.len(), Some((0.8, 0.65))),
        (&states.in_groups_of(1), 1, None),
        (&states.in_groups_of(3), 3, None),
        (&crowd, crowd.documents.len(), None),
    ] {
        let runs = run(set)?;
        let (quiet_target, shown_target) = targets.unzip();
        row(
            &format!("Quiet when unrelated, corpus of {size}"),
            figures(&runs, quiet),
            quiet_target,
        );
        row(
            &format!("Right state shown first, corpus of {size}"),
            figures(&runs, shown_first),
            shown_target,
        );
    }
    Ok(ExitCode::from(u8::from(missed)))
}

/// Asks every question in its scope. One document in `stride` has vectors.
fn ask(set: &Set, model: Option<&dyn Embedder>, stride: usize) -> Result<Vec<Outcome>> {
    let texts: Vec<&str> = set.documents.iter().map(|d| d.text.as_str()).collect();
    let embeddings = model
        .map(|model| Embedding::of(model, &texts))
        .transpose()?;
    let mut embeddings = embeddings.into_iter().flatten();
    let mut scopes: HashMap<&str, (MemoryCorpus, Vec<&String>)> = HashMap::new();
    for (n, document) in set.documents.iter().enumerate() {
        let (corpus, ids) = scopes.entry(&document.scope).or_default();
        let embedding = embeddings.next().filter(|_| n % stride == 0);
        corpus.add(&document.text, Prior::Current, embedding);
        ids.push(&document.id);
    }

    let mut outcomes = Vec::new();
    for question in &set.questions {
        let (corpus, ids) = scopes
            .get(question.scope.as_str())
            .ok_or("a scope has no documents")?;
        let mut query = Query::new(&question.query);
        if let Some(model) = model {
            query.add_meaning(model)?;
        }
        let baseline = model.map_or(Ok(0.0), |model| model.baseline(&question.query))?;
        let Ok(hits) = rank(corpus, &query, DEPTH);
        let right = |id: usize| question.relevant.contains(ids[id]);
        let shown = || hits.iter().filter(|hit| !hit.weak);
        outcomes.push(Outcome {
            answerable: !question.relevant.is_empty(),
            rank: hits.iter().position(|hit| right(hit.id)).map(|n| n + 1),
            shown_rank: shown().position(|hit| right(hit.id)).map(|n| n + 1),
            quiet: shown().next().is_none(),
            hits: Vec::from_iter(hits.iter().map(|hit| {
                bar::Signs {
                    is_right: right(hit.id),
                    has_words: hit.coverage >= CONVINCING_COVERAGE,
                    cosine: hit
                        .distance
                        .map_or(0.0, |distance| 1.0 - distance / (1.0 - baseline)),
                }
            })),
        });
    }
    Ok(outcomes)
}

fn mrr(outcomes: &[Outcome]) -> f64 {
    mean(answerable(outcomes).map(|o| o.rank.map_or(0.0, |rank| 1.0 / rank as f64)))
}

fn top_three(outcomes: &[Outcome]) -> f64 {
    mean(answerable(outcomes).map(|o| o.rank.is_some_and(|rank| rank <= 3)))
}

fn shown_first(outcomes: &[Outcome]) -> f64 {
    mean(answerable(outcomes).map(|o| o.shown_rank == Some(1)))
}

fn quiet(outcomes: &[Outcome]) -> f64 {
    mean(outcomes.iter().filter(|o| !o.answerable).map(|o| o.quiet))
}

fn answerable(outcomes: &[Outcome]) -> impl Iterator<Item = &Outcome> {
    outcomes.iter().filter(|outcome| outcome.answerable)
}

fn mean(values: impl Iterator<Item = impl Into<f64>>) -> f64 {
    let values: Vec<f64> = values.map(Into::into).collect();
    values.iter().sum::<f64>() / values.len() as f64
}
