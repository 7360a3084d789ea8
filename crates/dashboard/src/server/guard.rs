//! Who gets an answer. Loopback keeps other machines out; this keeps out web pages, which can reach
//! loopback through the user's browser, and the machine's other users.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};

use crate::pages;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

pub struct Guard {
    token: String,
    port: u16,
}

impl Guard {
    pub fn new(token: String, port: u16) -> Self {
        Self { token, port }
    }

    /// A name that a foreign page has pointed at loopback is still that page's name.
    fn is_own(&self, authority: &str) -> bool {
        let (host, port) = authority.rsplit_once(':').unwrap_or((authority, "80"));
        ["127.0.0.1", "localhost"].contains(&host) && port.parse() == Ok(self.port)
    }

    fn is_local(&self, headers: &HeaderMap) -> bool {
        let all = |name| (headers.get_all(name).iter()).map(|v| v.to_str().unwrap_or_default());
        let is_own_origin =
            |origin: &str| (origin.strip_prefix("http://")).is_some_and(|rest| self.is_own(rest));
        headers.contains_key(header::HOST)
            && all(header::HOST).all(|host| self.is_own(host))
            && all(header::ORIGIN).all(is_own_origin)
    }

    /// The time taken says nothing of how near a guess came.
    fn is_in(&self, query: &str) -> bool {
        tokens_in(query).any(|guess| {
            let differences = guess.bytes().zip(self.token.bytes()).map(|(a, b)| a ^ b);
            guess.len() == self.token.len() && differences.fold(0, |all, one| all | one) == 0
        })
    }
}

fn tokens_in(query: &str) -> impl Iterator<Item = &str> {
    let pairs = query.split('&');
    pairs.filter_map(|pair| pair.strip_prefix("token="))
}

/// Refuses a foreign `Host` or `Origin`, and confines whatever is answered.
pub async fn screen(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = if guard.is_local(request.headers()) {
        next.run(request).await
    } else {
        (
            StatusCode::FORBIDDEN,
            "This is not the dashboard's address.\n",
        )
            .into_response()
    };
    let headers = HEADERS.map(|(k, v)| (HeaderName::from_static(k), HeaderValue::from_static(v)));
    response.headers_mut().extend(headers);
    response
}

/// Asks for the token in the address. A cookie would go to every other server on 127.0.0.1, so the
/// page's script keeps the token in the storage of this port alone.
pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let query = request.uri().query().unwrap_or_default();
    if guard.is_in(query) {
        next.run(request).await
    } else {
        let page = pages::locked(tokens_in(query).next().is_some());
        (StatusCode::UNAUTHORIZED, Html(page.0)).into_response()
    }
}
