//! Every answer that is not a success: `{"error", "code"}`.

use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use crumbtrail_model::{mask, text};
use serde_json::json;

use super::log::Cause;
use crate::Error;

pub struct Refusal {
    status: StatusCode,
    code: &'static str,
    pub message: String,
    /// What the log says, if more than the code.
    cause: Option<String>,
    retry_after: Option<u64>,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code,
            message: message.into(),
            cause: None,
            retry_after: None,
        }
    }

    pub fn no_route(status: StatusCode) -> Self {
        let message = "there is no such route or method; GET /api/openapi.yaml lists them";
        Self::new(status, "NO_ROUTE", message)
    }

    pub fn too_many(rate: u32, whose: &str, wait: Duration) -> Self {
        let message = format!("{whose} is over its limit of {rate} requests a minute");
        Self {
            retry_after: Some(wait.as_secs() + 1),
            ..Self::new(StatusCode::TOO_MANY_REQUESTS, "RATE_LIMITED", message)
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let (status, message) = match &error {
            Error::Invalid(_) => (StatusCode::BAD_REQUEST, error.to_string()),
            Error::Forgotten => (StatusCode::CONFLICT, error.to_string()),
            Error::LanguageModel(_) => (StatusCode::BAD_GATEWAY, error.to_string()),
            // Its address and its complaints are the operator's business.
            Error::Database(_) | Error::Timeout => (
                StatusCode::SERVICE_UNAVAILABLE,
                "the database is not available; it is safe to send the request again".into(),
            ),
            _ => (
                StatusCode::INTERNAL_SERVER_ERROR,
                "the server failed; its log says why".into(),
            ),
        };
        Self {
            cause: Some(error.for_log()),
            // A parser's message quotes the input, which may be long or hold a secret.
            ..Self::new(status, error.code(), text::gist(&mask::mask(&message), 500))
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = json!({"error": self.message, "code": self.code});
        let mut response = super::json(self.status, &body);
        let extra: Option<(HeaderName, HeaderValue)> = match self.status {
            StatusCode::UNAUTHORIZED => {
                Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            _ => self
                .retry_after
                .map(|seconds| (header::RETRY_AFTER, seconds.into())),
        };
        response.headers_mut().extend(extra);
        let cause = self.cause.unwrap_or_else(|| self.code.to_owned());
        response.extensions_mut().insert(Cause(cause));
        response
    }
}
