//! A database of its own for each test, with real servers on it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crumbtrail_model::team::MemoryId;
use serde_json::{Value, json};

use crate::support::{CRUMBS, TestRepo};

pub const REJECTED: [&str; 2] = [
    "Hiding the logo (testers stopped trusting the page)",
    "A hamburger menu (it buried the cart)",
];
/// It shares one word with the work that [`save_header_work`] saves.
pub const PARTIAL_CONTEXT: &str = "tidying the top bar of the checkout";

static NUMBERS: AtomicUsize = AtomicUsize::new(0);

#[track_caller]
pub fn var(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run crates/server/scripts/test"))
}

/// Runs statements in one session, and returns the first column of the last, which must be text.
#[track_caller]
pub fn sql(url: &str, statements: &[&str]) -> Vec<String> {
    try_sql(url, statements, || ()).unwrap()
}

/// `meanwhile` runs before the session ends.
pub fn try_sql(
    url: &str,
    statements: &[&str],
    meanwhile: impl FnOnce(),
) -> Result<Vec<String>, String> {
    let runtime = crumbtrail_server::runtime().unwrap();
    let client = runtime.block_on(crumbtrail_server::db::connect(url));
    let (client, mut rows) = (client.map_err(|error| error.to_string())?, Vec::new());
    for &statement in statements {
        rows = runtime
            .block_on(client.query(statement, &[]))
            .map_err(|error| format!("{error:?}"))?;
    }
    meanwhile();
    Ok(rows.iter().map(|row| row.get(0)).collect())
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// An empty database, and the machine of whoever runs its servers.
pub struct Site {
    name: String,
    pub url: String,
    pub operator: TestRepo,
}

impl Site {
    pub fn new() -> Self {
        let (admin, nth) = (
            var("CRUMBS_TEST_DATABASE_URL"),
            NUMBERS.fetch_add(1, Ordering::Relaxed),
        );
        let name = format!("crumbs_test_{}_{nth}", std::process::id());
        sql(&admin, &[&format!("CREATE DATABASE {name}")]);
        let (address, query) = admin.split_once('?').unwrap_or((&admin, ""));
        Self {
            url: format!("{}/{name}?{query}", address.rsplit_once('/').unwrap().0),
            operator: TestRepo::plain().with_model(),
            name,
        }
    }

    pub fn command(&self) -> Command {
        let mut command = self.operator.command(CRUMBS);
        command.env("CRUMBS_DATABASE_URL", &self.url).arg("serve");
        command
    }

    #[track_caller]
    pub fn admin<const N: usize>(&self, arguments: [&str; N]) -> crate::support::Output {
        self.operator.run(self.command().args(arguments), b"")
    }

    pub fn writer(&self, project: &str, name: &str) -> String {
        self.admin(["token", "add", project, name, "--write"])
            .success()
            .stdout
            .trim()
            .into()
    }

    pub fn reader(&self, project: &str, name: &str) -> String {
        self.admin(["token", "add", project, name])
            .success()
            .stdout
            .trim()
            .into()
    }

    pub fn serve(&self) -> Served {
        self.serve_with("127.0.0.1:0", &[])
    }

    pub fn serve_with(&self, address: &str, variables: &[(&str, &str)]) -> Served {
        let log = self
            .operator
            .root
            .join(format!("{}.log", NUMBERS.fetch_add(1, Ordering::Relaxed)));
        let mut command = self.command();
        command
            .args(["--listen", address])
            .envs(variables.iter().copied());
        command
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap());
        let (mut process, mut url) = (Process::start(&mut command), String::new());
        BufReader::new(process.0.stdout.take().unwrap())
            .read_line(&mut url)
            .unwrap();
        assert!(
            url.starts_with("http://"),
            "{}",
            fs::read_to_string(&log).unwrap()
        );
        Served {
            api: Api(url.trim().to_owned()),
            process,
            log,
        }
    }

    #[track_caller]
    pub fn count(&self, from: &str) -> usize {
        sql(&self.url, &[&format!("SELECT count(*)::TEXT FROM {from}")])[0]
            .parse()
            .unwrap()
    }

    /// Every row that could hold text.
    pub fn dump(&self) -> String {
        let tables = [
            "projects",
            "tokens",
            "memories",
            "records",
            "terms",
            "forgotten",
        ];
        let rows = tables.map(|table| format!("SELECT row_to_json(t)::TEXT FROM crumbs_{table} t"));
        sql(&self.url, &[&rows.join(" UNION ALL ")]).join("\n")
    }

    /// Keeps every writer of the database waiting in its transaction.
    pub fn holding_writers(&self, meanwhile: impl FnOnce()) {
        let lock = ["BEGIN", "SELECT project FROM crumbs_projects FOR UPDATE"];
        try_sql(&self.url, &lock, meanwhile).unwrap();
    }

    /// No record is half indexed, and the tallies are those of the rows.
    #[track_caller]
    pub fn assert_whole(&self) {
        let records = self.count("crumbs_records");
        let of_memories = "(SELECT DISTINCT project, record_key FROM crumbs_memories) AS keys";
        let of_heads = "(SELECT DISTINCT project, coalesce(owner_key, record_key) FROM crumbs_records) AS keys";
        assert_eq!(self.count(of_memories), self.count(of_heads));
        for table in ["terms", "vectors"] {
            let keys = format!("(SELECT DISTINCT project, record_key FROM crumbs_{table}) AS keys");
            assert_eq!(self.count(&keys), records, "{table}");
        }
        let wrong = "crumbs_projects p WHERE (records, length) != (
            (SELECT count(*) FROM crumbs_records WHERE project = p.project AND goal_key IS NULL),
            (SELECT coalesce(sum(times), 0)::INT8 FROM crumbs_terms JOIN crumbs_records USING (project, record_key)
             WHERE project = p.project AND goal_key IS NULL))";
        assert_eq!(self.count(wrong), 0);
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let (admin, drop) = (
            var("CRUMBS_TEST_DATABASE_URL"),
            format!("DROP DATABASE {}", self.name),
        );
        let _ = try_sql(&admin, &[&drop], || ());
    }
}

/// A child that does not outlive its test.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdin(Stdio::null()).spawn().unwrap())
    }

    pub fn kill(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Served {
    pub api: Api,
    pub process: Process,
    log: PathBuf,
}

impl Served {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

/// A server's address. Each answer of a described route is held against `openapi.yaml`.
#[derive(Clone)]
pub struct Api(pub String);

pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: Value,
}

impl Api {
    /// `None` if the server is not there to answer.
    pub fn try_send(
        &self,
        method: &str,
        route: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Option<Answer> {
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None);
        let mut request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{route}", self.0))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let mut response = agent
            .build()
            .new_agent()
            .run(request.body(body).unwrap())
            .ok()?;
        let text = response.body_mut().read_to_string().ok()?;
        let answer = Answer {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: serde_json::from_str(&text).unwrap_or(Value::String(text)),
        };
        let responses = &OPENAPI["paths"][route][method.to_lowercase()]["responses"];
        let described = responses
            .get(answer.status.to_string())
            .unwrap_or(&responses["default"]);
        conform(
            &answer.body,
            &resolve(described)["content"]["application/json"]["schema"],
        );
        Some(answer)
    }

    pub fn try_post(&self, route: &str, token: &str, body: &Value) -> Option<Answer> {
        let bearer = format!("Bearer {token}");
        self.try_send(
            "POST",
            route,
            &[("authorization", &bearer)],
            &body.to_string(),
        )
    }

    #[track_caller]
    pub fn post(&self, route: &str, token: &str, body: Value) -> Answer {
        self.try_post(route, token, &body).unwrap()
    }

    #[track_caller]
    pub fn ok(&self, route: &str, token: &str, body: Value) -> Value {
        let answer = self.post(route, token, body);
        assert_eq!(answer.status, 200, "{}", answer.body);
        answer.body
    }

    #[track_caller]
    pub fn health(&self) -> Answer {
        self.try_send("GET", "/api/health", &[], "").unwrap()
    }

    #[track_caller]
    pub fn log_in(&self, user: &TestRepo, token: &str) -> crate::support::Output {
        let mut login = user.command(CRUMBS);
        user.run(
            login.args(["login", &self.0]),
            format!("{token}\n").as_bytes(),
        )
    }
}

pub static OPENAPI: LazyLock<Value> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../../../server/openapi.yaml")).unwrap()
});

fn resolve(node: &Value) -> &Value {
    node["$ref"]
        .as_str()
        .map_or(node, |path| OPENAPI.pointer(&path[1..]).unwrap())
}

/// A schema, with all that it is made of.
fn parts(schema: &Value) -> Vec<&Value> {
    let schema = resolve(schema);
    let inner = ["allOf", "oneOf"]
        .into_iter()
        .filter_map(|key| schema[key].as_array());
    [schema]
        .into_iter()
        .chain(inner.flatten().flat_map(parts))
        .collect()
}

/// The type is one that is named, every required key is there, and no other than those described.
fn conform(value: &Value, schema: &Value) {
    let parts = parts(schema);
    let kind = match value {
        _ if schema.is_null() => return,
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    assert!(
        parts
            .iter()
            .any(|part| part["type"].to_string().contains(kind)),
        "{value} is no {schema}"
    );
    let listed = |key| {
        parts
            .iter()
            .filter_map(move |part| part[key].as_array())
            .flatten()
    };
    assert!(
        listed("enum").count() == 0 || listed("enum").any(|word| word == value),
        "{value}"
    );
    for item in value.as_array().into_iter().flatten() {
        conform(item, &parts[0]["items"]);
    }
    if let Some(fields) = value.as_object().filter(|_| listed("required").count() > 0) {
        for key in listed("required") {
            assert!(
                fields.contains_key(key.as_str().unwrap()),
                "{key} is missing from {value}"
            );
        }
        for (key, field) in fields {
            let described = parts.iter().find_map(|part| part["properties"].get(key));
            conform(
                field,
                described.unwrap_or_else(|| panic!("{key} is not described")),
            );
        }
    }
}

/// A decision, as a program other than `crumbs` would push it.
pub fn decision(id: &str, text: &str) -> Value {
    json!({
        "memoryId": MemoryId::of(format!("{id} {text}")), "recordId": id, "kind": "decision",
        "title": text, "text": text, "at": "2026-03-01T09:00:00Z", "workState": {"intent": text},
    })
}

/// Returns the goal's ref.
pub fn save_header_work(user: &TestRepo) -> String {
    let state = [
        ["--intent", "Simplify the checkout header"],
        ["--direction", "Fold the three steps into one slim row"],
        ["--question", "Should the cart link stay?"],
        ["--next", "Mock up the phone layout"],
    ];
    let rejected = REJECTED.map(|line| {
        let (approach, reason) = line.trim_end_matches(')').split_once(" (").unwrap();
        ["--rejected", approach, reason]
    });
    user.add(
        [
            &["checkpoint", "--new"],
            state.as_flattened(),
            rejected.as_flattened(),
        ]
        .concat(),
    )
}

/// A server, and Ana, who has a shared shelf and is logged in to write `shop`.
pub fn with_ana() -> (Site, Served, TestRepo, String) {
    let (site, ana) = (Site::new(), TestRepo::initialised());
    let (served, token) = (site.serve(), site.writer("shop", "ana"));
    served.api.log_in(&ana, &token).success();
    (site, served, ana, token)
}

/// A clone of `ana`'s repository, whose user may push.
pub fn clone_for(name: &str, ana: &TestRepo, site: &Site, served: &Served) -> TestRepo {
    let clone = ana.teammate(name);
    served
        .api
        .log_in(&clone, &site.writer("shop", name))
        .success();
    clone
}

pub fn push(user: &TestRepo) -> Value {
    user.json(["push", "--yes"])
}

/// All that the team recalls for `query`.
pub fn recalled(user: &TestRepo, query: &str) -> String {
    user.crumbs(["recall", "--team", query]).success().stdout
}
