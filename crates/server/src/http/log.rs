//! The log: a JSON object on each line, and nothing in it that a caller wrote.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use serde_json::{Map, Value};

use crate::Server;
use crate::db::Caller;

/// Takes each line, without its end.
#[derive(Clone, Copy)]
pub struct Log(pub fn(&str));

impl Log {
    pub const STDERR: Self = Self(|line| {
        // In one write, so that lines do not mix. A closed stream must not fail a request.
        let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{line}\n").as_bytes());
    });

    pub(crate) fn event<const N: usize>(self, name: &str, fields: [(&str, Value); N]) {
        let time = ("time", format!("{:.3}", jiff::Timestamp::now()).into());
        let fields = [time, ("event", name.into())].into_iter().chain(fields);
        let fields = fields.filter(|(_, value)| !value.is_null());
        let line: Map<_, _> = fields
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        (self.0)(&Value::Object(line).to_string());
    }
}

/// Goes along with a request, to be told its project and its token's id.
#[derive(Clone, Default)]
pub struct Sender(Arc<OnceLock<[String; 2]>>);

impl Sender {
    pub fn note(request: &Parts, caller: &Caller) {
        if let Some(Self(cell)) = request.extensions.get() {
            let _ = cell.set([caller.project().to_owned(), caller.token_id.clone()]);
        }
    }
}

/// Comes back with a refusal.
#[derive(Clone)]
pub struct Cause(pub String);

pub async fn requests(
    State(server): State<Arc<Server>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (start, sender) = (Instant::now(), Sender::default());
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    request.extensions_mut().insert(sender.clone());
    let response = next.run(request).await;
    let (status, sender) = (response.status(), sender.0.get());
    // A path is the caller's own text until it is known to be a route.
    let is_route = status != StatusCode::NOT_FOUND
        && (sender.is_some() || (method != Method::OPTIONS && status != StatusCode::FORBIDDEN));
    let method = [Method::GET, Method::POST, Method::OPTIONS]
        .into_iter()
        .find(|known| *known == method);
    let cause = response.extensions().get::<Cause>();
    let fields = [
        ("method", method.as_ref().map(Method::as_str).into()),
        ("route", is_route.then_some(path).into()),
        ("status", status.as_u16().into()),
        ("ms", (start.elapsed().as_micros() as f64 / 1000.0).into()),
        (
            "project",
            sender.map(|[project, _]| project.as_str()).into(),
        ),
        ("token", sender.map(|[_, token]| token.as_str()).into()),
        ("cause", cause.map(|cause| cause.0.as_str()).into()),
    ];
    server.log.event("request", fields);
    response
}
