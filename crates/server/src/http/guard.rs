//! Who and what is let in: origins, tokens, rates and sizes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use crumbtrail_model::team::{Access, Addressed, Identity, WhoAmI};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;

use super::Refusal;
use super::log::Sender;
use crate::db::Caller;
use crate::{Error, Server};

const BODY_PATIENCE: Duration = Duration::from_secs(30);

impl Server {
    /// Comes before the body is read, so that a stranger costs one look-up at most.
    pub(super) async fn admit(&self, request: &Parts, needed: Access) -> Result<Caller, Refusal> {
        let token = (request.headers.get(header::AUTHORIZATION))
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let Some(token) = token.map(|(_, token)| token.trim()) else {
            return Err(self
                .strangers
                .refuse("send a token, as `Authorization: Bearer TOKEN`"));
        };
        let turn = self.strangers.turn_for(token).await;
        let caller = self.database.caller(token).await?;
        drop(turn);
        self.strangers.note(token, caller.is_some());
        let caller = caller.ok_or_else(|| {
            self.strangers
                .refuse("the token is unknown or has been revoked")
        })?;
        Sender::note(request, &caller);
        if let Err(wait) = self.buckets.take(&caller.token_id, Instant::now()) {
            return Err(Refusal::too_many(self.settings.rate, "the token", wait));
        }
        if caller.identity.access < needed {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "READ_ONLY",
                "the token may only read",
            ));
        }
        Ok(caller)
    }

    pub(super) async fn who_am_i(&self, caller: &Caller, _: WhoAmI) -> crate::Result<Identity> {
        Ok(caller.identity.clone())
    }
}

pub async fn bytes(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    match tokio::time::timeout(BODY_PATIENCE, Limited::new(body, limit).collect()).await {
        Ok(Ok(all)) => Ok(all.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            let message = format!("the body is over this route's limit of {} KiB", limit >> 10);
            Err(Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                "TOO_LARGE",
                message,
            ))
        }
        _ => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "INCOMPLETE",
            "the body did not arrive whole",
        )),
    }
}

/// Reads a body that is meant for the caller's project.
pub async fn read<R: DeserializeOwned>(
    caller: &Caller,
    body: Body,
    limit: usize,
) -> Result<R, Refusal> {
    let bytes = bytes(body, limit).await?;
    let text = crumbtrail_model::doc::text_of(&bytes)
        .map_err(|line| Error::Invalid(format!("line {line} of the body is not valid UTF-8")))?;
    let json = if text.is_empty() { "{}" } else { &text };
    let Addressed {
        project_id,
        request,
    } = serde_json::from_str(json).map_err(|error| {
        Error::Invalid(format!(
            "the body is not the JSON that this route takes: {error}"
        ))
    })?;
    check_project(caller, project_id.as_deref())?;
    Ok(request)
}

/// The answer is the same whether or not the other project exists.
pub fn check_project(caller: &Caller, named: Option<&str>) -> Result<(), Refusal> {
    if named.is_none_or(|named| named == caller.project()) {
        return Ok(());
    }
    let message = format!("the token is for the project `{}` alone", caller.project());
    Err(Refusal::new(
        StatusCode::FORBIDDEN,
        "OTHER_PROJECT",
        message,
    ))
}

/// Refuses pages of origins that were not allowed, and tells browsers about those that were.
pub async fn origins(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let origin = request.headers().get(header::ORIGIN).cloned();
    let allowed = origin
        .clone()
        .filter(|origin| server.settings.allows(origin.as_bytes()));
    let mut response = match (&origin, &allowed, request.method()) {
        (Some(_), None, _) => {
            let message = "pages of this origin may not call this server";
            Refusal::new(StatusCode::FORBIDDEN, "ORIGIN_REFUSED", message).into_response()
        }
        (Some(_), _, &Method::OPTIONS) => preflight(&request),
        _ => next.run(request).await,
    };
    let headers = response.headers_mut();
    for (name, value) in [
        (header::VARY, "origin"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    if let Some(origin) = allowed {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(
            header::ACCESS_CONTROL_EXPOSE_HEADERS,
            HeaderValue::from_static("retry-after"),
        );
    }
    response
}

fn preflight(request: &Request) -> Response {
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"),
        (header::ACCESS_CONTROL_MAX_AGE, "7200"),
    ];
    // MCP clients add headers of their own, which differ with the protocol's version.
    let asked = request
        .headers()
        .get(header::ACCESS_CONTROL_REQUEST_HEADERS);
    let asked = asked.map(|names| [(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone())]);
    (StatusCode::NO_CONTENT, headers, asked, ()).into_response()
}
