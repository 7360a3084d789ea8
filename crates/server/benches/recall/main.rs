//! How much of the exact top ten the index finds, and what a recall costs beside its bare SQL.
//!
//! ```sh
//! crates/server/scripts/with-postgres cargo bench -p crumbtrail-server -- [PROJECTS [MEMORIES_IN_EACH]]
//! ```
//!
//! It pushes synthetic memories through a real server into `CRUMBS_TEST_DATABASE_URL`, which should
//! be a database for nothing else, and exits with 1 if a target is missed.

#![allow(clippy::unwrap_used)]

mod synthetic;

use std::net::TcpListener;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crumbtrail_embed::{Embedding, MemoryCorpus, Prior, Query, rank};
use crumbtrail_model::team::{Access, Key, MAX_PUSHED, MemoryId};
use crumbtrail_server::db::{Dialect, connect, statements};
use crumbtrail_server::{Database, Log, Server, Settings};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use synthetic::Synthetic;
use tokio::runtime::Runtime;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

const QUERIES: usize = 500;
/// The local ranking needs a project's every vector, so it is asked about this many projects.
const RANKED_LOCALLY: usize = 10;
const TOP: usize = 10;
/// The candidates that the server takes from each side for that many hits.
const DEPTH: usize = 40;

struct Bench {
    runtime: Runtime,
    embedder: Arc<Synthetic>,
    agent: ureq::Agent,
    server: String,
    dialect: Dialect,
    /// Two, as a recall asks for words and for vectors at once.
    bare: [Client; 2],
    tokens: Vec<String>,
}

/// One query, with all that the statements need worked out ahead.
struct Asked {
    project: usize,
    text: String,
    query: Query,
    vector: String,
}

fn main() -> ExitCode {
    let mut sizes = std::env::args().filter_map(|argument| argument.parse().ok());
    let (projects, each) = (sizes.next().unwrap_or(100), sizes.next().unwrap_or(1000));
    let bench = Bench::start(projects);
    bench.load(each);

    let rng = &mut fastrand::Rng::with_seed(1);
    let queries: Vec<_> = (0..QUERIES).map(|n| bench.ask(rng, n % projects)).collect();
    println!(
        "{} synthetic memories in {projects} projects, {QUERIES} queries",
        projects * each
    );
    let found = bench.index_quality(&queries);
    bench.ranking_quality(&queries, each);
    let ratio = bench.cost(&queries);
    ExitCode::from(u8::from(found < 0.95 || ratio > 2.0))
}

fn name(project: usize) -> String {
    format!("bench-{project}")
}

fn share(found: &[i64], exact: &[i64]) -> f64 {
    exact.iter().filter(|key| found.contains(key)).count() as f64 / exact.len() as f64
}

fn mean(shares: impl Iterator<Item = f64>) -> f64 {
    let shares: Vec<_> = shares.collect();
    shares.iter().sum::<f64>() / shares.len() as f64
}

fn keys(rows: &[Row]) -> Vec<i64> {
    rows.iter().map(|row| row.get(0)).collect()
}

async fn run(client: &Client, statement: &str, values: &[(&(dyn ToSql + Sync), Type)]) -> Vec<Row> {
    client.query_typed(statement, values).await.unwrap()
}

impl Bench {
    fn start(projects: usize) -> Self {
        let url = std::env::var("CRUMBS_TEST_DATABASE_URL")
            .expect("CRUMBS_TEST_DATABASE_URL names a database");
        let (runtime, embedder) = (
            crumbtrail_server::runtime().unwrap(),
            Arc::new(Synthetic::new()),
        );
        let database = runtime.block_on(Database::open(&url, 4)).unwrap();
        let token = |n| {
            runtime
                .block_on(database.add_token(&name(n), "bench", Access::Write))
                .unwrap()
                .token
        };
        let (tokens, dialect) = ((0..projects).map(token).collect(), database.dialect());
        let bare = [(); 2].map(|()| {
            let client = runtime.block_on(connect(&url)).unwrap();
            runtime
                .block_on(client.batch_execute(dialect.session()))
                .unwrap();
            client
        });
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let settings = Settings {
            rate: 0,
            ..Settings::default()
        };
        let server = Server::new(database, embedder.clone(), None, settings, Log(|_| {}));
        runtime.spawn(server.serve(listener, std::future::pending()));
        Self {
            agent: ureq::Agent::config_builder()
                .proxy(None)
                .build()
                .new_agent(),
            server: address,
            runtime,
            embedder,
            dialect,
            bare,
            tokens,
        }
    }

    fn post(&self, project: usize, route: &str, body: &str) -> String {
        let request = self.agent.post(format!("{}{route}", self.server));
        let request = request.header("authorization", format!("Bearer {}", self.tokens[project]));
        request
            .send(body)
            .unwrap()
            .body_mut()
            .read_to_string()
            .unwrap()
    }

    fn sql(&self, statement: &str) {
        self.runtime
            .block_on(self.bare[0].batch_execute(statement))
            .unwrap();
    }

    /// The projects take turns, so that their rows lie mixed as they would in use. What an earlier
    /// run left in the database is not pushed again.
    fn load(&self, each: usize) {
        for first in (0..each).step_by(MAX_PUSHED) {
            eprint!("\rpushing: {first} of {each} in each project");
            let id = |project, nth| MemoryId::of(format!("{project} {nth}"));
            for project in 0..self.tokens.len() {
                let offer = json!({"memoryIds": [id(project, first)]}).to_string();
                if self
                    .post(project, "/api/offer", &offer)
                    .contains(r#""missing":[]"#)
                {
                    continue;
                }
                let memory = |nth: usize| {
                    let state = synthetic::state(project, nth);
                    json!({
                        "memoryId": id(project, nth), "recordId": nth.to_string(), "kind": "goal",
                        "title": state.intent, "at": "2026-03-01T09:00:00Z",
                        "workState": {
                            "intent": state.intent, "explored_directions": state.explored,
                            "current_direction": state.direction, "unresolved_question": state.question,
                            "next_experiment": state.next,
                        },
                    })
                };
                let memories: Vec<_> = (first..each.min(first + MAX_PUSHED)).map(memory).collect();
                self.post(
                    project,
                    "/api/push",
                    &json!({"memories": memories}).to_string(),
                );
            }
        }
        eprintln!();
        if self.dialect == Dialect::Postgres {
            self.sql("VACUUM ANALYZE");
        }
    }

    fn ask(&self, rng: &mut fastrand::Rng, project: usize) -> Asked {
        let text = synthetic::query(rng, project);
        let mut query = Query::new(&text);
        query.add_meaning(self.embedder.as_ref()).unwrap();
        let vector = format!("{:.5?}", query.vector().unwrap());
        Asked {
            project,
            text,
            query,
            vector,
        }
    }

    async fn nearest(&self, statement: &str, asked: &Asked, limit: usize) -> Vec<Row> {
        let (project, limit) = (name(asked.project), limit as i64);
        let values: [(&(dyn ToSql + Sync), _); 4] = [
            (&project, Type::TEXT),
            (&false, Type::BOOL),
            (&asked.vector, Type::TEXT),
            (&limit, Type::INT8),
        ];
        run(&self.bare[0], statement, &values).await
    }

    /// The keys of the server's hits, and how long it took.
    fn recall(&self, asked: &Asked) -> (Vec<i64>, Duration) {
        asked
            .query
            .clone()
            .add_meaning(self.embedder.as_ref())
            .unwrap();
        let body = json!({"context": asked.text, "limit": TOP}).to_string();
        let start = Instant::now();
        let answer = self.post(asked.project, "/api/recall", &body);
        let (took, answer): (_, Value) = (start.elapsed(), answer.parse().unwrap());
        let hits = answer["retrievedMemories"].as_array().unwrap().iter();
        (
            hits.map(|hit| Key::of(hit["recordId"].as_str().unwrap()).0)
                .collect(),
            took,
        )
    }

    /// The lower of the shares that are found as the database plans it, and through the index.
    fn index_quality(&self, queries: &[Asked]) -> f64 {
        let top =
            |statement: &str, asked| self.runtime.block_on(self.nearest(statement, asked, TOP));
        // No index can answer for an expression.
        let exhaustive = statements::NEAREST.replace(" LIMIT", " + 0 LIMIT");
        let exhaustive =
            exhaustive.replace("embedding <=> $3::VECTOR", "(embedding <=> $3::VECTOR)");
        let exact: Vec<_> = queries
            .iter()
            .map(|asked| keys(&top(&exhaustive, asked)))
            .collect();
        let measure = |how: &str| {
            let plan = top(&format!("EXPLAIN {}", statements::NEAREST), &queries[0]);
            let names_index = |line: &str| {
                line.contains("embedding_idx") || line.contains("crumbs_vectors_nearest")
            };
            let is_indexed = plan.iter().any(|row| names_index(row.get(0)));
            let pairs = queries.iter().zip(&exact);
            let found = mean(
                pairs.map(|(asked, exact)| share(&keys(&top(statements::NEAREST, asked)), exact)),
            );
            let by = if is_indexed {
                "the vector index"
            } else {
                "a scan of the project"
            };
            println!("exact top ten found {how}, by {by}: {:.1}%", found * 100.0);
            (found, is_indexed)
        };
        let (planned, mut is_indexed) = measure("as planned");
        let mut forced = planned;
        if !is_indexed && self.dialect == Dialect::Postgres {
            self.sql("SET enable_sort = off");
            (forced, is_indexed) = measure("with sorting forbidden");
            self.sql("RESET enable_sort");
        }
        assert!(is_indexed, "the vector index was never used");
        planned.min(forced)
    }

    fn ranking_quality(&self, queries: &[Asked], each: usize) {
        let mut shares = Vec::new();
        for project in 0..RANKED_LOCALLY.min(self.tokens.len()) {
            let mut corpus = MemoryCorpus::default();
            for text in (0..each).map(|nth| synthetic::state(project, nth).index_text()) {
                let embedding = Embedding::of(self.embedder.as_ref(), &[&text])
                    .unwrap()
                    .pop();
                corpus.add(&text, Prior::Current, embedding);
            }
            for asked in queries.iter().filter(|asked| asked.project == project) {
                let Ok(local) = rank(&corpus, &asked.query, TOP);
                let local: Vec<_> = local
                    .iter()
                    .map(|hit| Key::of(&hit.id.to_string()).0)
                    .collect();
                shares.push(share(&self.recall(asked).0, &local));
            }
        }
        println!(
            "top ten of the local ranking found by a recall: {:.1}%",
            mean(shares.into_iter()) * 100.0
        );
    }

    /// The five statements of a recall, with no HTTP, no pool, no ranking and no row decoded but for
    /// the nearest keys. It reads only those as candidates, so it does less than the server must.
    async fn bare_sql(&self, asked: &Asked, hits: &Vec<i64>) -> Duration {
        let hash = Sha256::digest(&self.tokens[asked.project]);
        let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        let (project, terms) = (name(asked.project), asked.query.terms().collect::<Vec<_>>());
        let project = (&project as &(dyn ToSql + Sync), Type::TEXT);
        let words = [
            project.clone(),
            (&false, Type::BOOL),
            (&terms, Type::TEXT_ARRAY),
        ];
        let [first, second] = &self.bare;

        let start = Instant::now();
        assert_eq!(
            run(first, statements::CALLER, &[(&hash, Type::TEXT)])
                .await
                .len(),
            1
        );
        let (nearest, _) = tokio::join!(
            self.nearest(statements::NEAREST, asked, DEPTH),
            run(second, statements::POSTINGS, &words)
        );
        run(
            first,
            statements::CANDIDATES,
            &[project.clone(), (&keys(&nearest), Type::INT8_ARRAY)],
        )
        .await;
        run(
            first,
            statements::MEMORIES,
            &[project, (hits, Type::INT8_ARRAY)],
        )
        .await;
        start.elapsed()
    }

    /// The sides take turns at going first, so that load and caches favour neither.
    fn cost(&self, queries: &[Asked]) -> f64 {
        let mut times = [const { Vec::new() }; 3];
        for (nth, asked) in queries.iter().enumerate() {
            let (hits, _) = self.recall(asked);
            for side in (0..3).map(|step| (nth + step) % 3) {
                let start = Instant::now();
                times[side].push(match side {
                    0 => self.recall(asked).1,
                    1 => self.runtime.block_on(self.bare_sql(asked, &hits)),
                    _ => {
                        self.runtime
                            .block_on(self.nearest(statements::NEAREST, asked, DEPTH));
                        start.elapsed()
                    }
                });
            }
        }
        let [recall, bare, nearest] = times.map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1000.0
        });
        println!("median recall over HTTP: {recall:.2} ms");
        println!("its bare SQL: {bare:.2} ms, ratio {:.2}", recall / bare);
        println!(
            "its vector statement alone: {nearest:.2} ms, ratio {:.2}",
            recall / nearest
        );
        recall / bare
    }
}
