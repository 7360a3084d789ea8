//! Who gets an answer. Loopback keeps other machines out; this keeps out web pages, which can reach
//! loopback through the user's browser, and the machine's other users.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use crumbtrail_model::text;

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
    /// Browsers keep cookies by host, not by port, so each data folder's has a name of its own.
    cookie: String,
}

impl Guard {
    pub fn new(token: String, port: u16) -> Self {
        let cookie = format!("crumbs-{:.8}", text::digest(&token));
        Self {
            token,
            port,
            cookie,
        }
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

    /// Whether `name=<the token>` is among `pairs`. The time taken says nothing of how near a
    /// guess came.
    fn is_among<'a>(&self, name: &str, pairs: impl Iterator<Item = &'a str>) -> bool {
        let mut guesses =
            pairs.filter_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='));
        guesses.any(|guess| {
            let differences = guess.bytes().zip(self.token.bytes()).map(|(a, b)| a ^ b);
            guess.len() == self.token.len() && differences.fold(0, |all, one| all | one) == 0
        })
    }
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

/// Asks for the token. A browser that brings it in the address keeps it as a cookie.
pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let query = request.uri().query().unwrap_or_default();
    if guard.is_among("token", query.split('&')) {
        let Guard { cookie, token, .. } = &*guard;
        let cookie = format!("{cookie}={token}; Max-Age=31536000; Path=/; HttpOnly; SameSite=Lax");
        return ([(header::SET_COOKIE, cookie)], next.run(request).await).into_response();
    }
    let cookies = request.headers().get_all(header::COOKIE).iter();
    // Another local server's cookie need not be ASCII, and must not hide ours.
    let cookies: Vec<_> = cookies
        .map(|c| String::from_utf8_lossy(c.as_bytes()))
        .collect();
    let has_cookie = guard.is_among(&guard.cookie, cookies.iter().flat_map(|c| c.split(';')));
    if has_cookie {
        next.run(request).await
    } else {
        (StatusCode::UNAUTHORIZED, Html(pages::locked().0)).into_response()
    }
}
