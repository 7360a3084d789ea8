//! A server that is sent the user's text.

use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::Agent;
use ureq::http::Uri;

use super::{Network, Secret, is_loopback, retry};
use crate::state::one_line;

const MAX_REPLY_BYTES: u64 = 32 << 20;
const MAX_MESSAGE_CHARS: usize = 300;

/// Hides the secrets in a text.
pub type Mask = fn(&str) -> String;

pub(crate) type Headers = Vec<(&'static str, String)>;

/// Text that has been through the [`Mask`]. Requests are built from nothing else of the user's.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Masked(String);

impl Masked {
    pub fn by(mask: fn(&str) -> String, text: &str) -> Self {
        Self(mask(text))
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

/// A server's address, with the mask for everything sent there.
///
/// Every remote embedder and language model is built on one, so none can exist without a mask.
#[derive(Clone, Debug)]
pub struct Endpoint {
    url: Uri,
    mask: Mask,
    agent: Agent,
    timeout: Duration,
    retries: u32,
}

/// Why a server gave no usable answer, after any retries.
#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error("a model's address must be an http or https URL without a password or a query")]
    BadUrl,
    #[error("could not reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("{host} did not answer within {after:?}")]
    Timeout { host: String, after: Duration },
    #[error("{host} answered {status}: {message}{}", advice(*status, *retry_after))]
    Status {
        host: String,
        status: u16,
        /// The provider's name for the error; may be empty.
        code: String,
        message: String,
        retry_after: Option<Duration>,
    },
    #[error("{host} sent a reply that makes no sense: {cause}")]
    BadReply { host: String, cause: String },
}

impl Endpoint {
    /// Checks the address. Nothing is sent yet.
    pub fn new(url: &str, mask: Mask, network: &Network) -> Result<Self, RemoteError> {
        let url: Uri = url.parse().map_err(|_| RemoteError::BadUrl)?;
        let plain = matches!(url.scheme_str(), Some("http" | "https"))
            && url.authority().is_some_and(|a| !a.as_str().contains('@'))
            && url.query().is_none();
        if !plain {
            return Err(RemoteError::BadUrl);
        }
        let config = network
            .config(&url)
            .timeout_global(Some(network.timeout))
            .http_status_as_error(false)
            // A redirect would take the key and the text to a server that nobody chose.
            .max_redirects(0);
        Ok(Self {
            url,
            mask,
            agent: config.build().new_agent(),
            timeout: network.timeout,
            retries: network.retries,
        })
    }

    /// Whether others on the network can read what is sent.
    pub fn is_exposed(&self) -> bool {
        self.url.scheme_str() == Some("http") && !is_loopback(&self.url)
    }

    /// Posts any JSON with a bearer token. Every text in it is masked.
    pub fn call<T: DeserializeOwned>(
        &self,
        route: &str,
        token: &Secret,
        mut body: Value,
    ) -> Result<T, RemoteError> {
        self.mask_all(&mut body);
        self.post(route, &vec![token.bearer()], &body.to_string())
    }

    fn mask_all(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = (self.mask)(text),
            Value::Array(values) => values.iter_mut().for_each(|value| self.mask_all(value)),
            Value::Object(fields) => fields.values_mut().for_each(|value| self.mask_all(value)),
            _ => {}
        }
    }

    pub(crate) fn mask(&self, text: &str) -> Masked {
        Masked((self.mask)(text))
    }

    pub(crate) fn host(&self) -> &str {
        self.url.authority().map_or("", |host| host.as_str())
    }

    /// The full path of `route` on the server.
    pub(crate) fn path(&self, route: &str) -> String {
        format!("{}{route}", self.url.path().trim_end_matches('/'))
    }

    pub(crate) fn bad_reply(&self, cause: impl ToString) -> RemoteError {
        RemoteError::BadReply {
            host: self.host().to_owned(),
            cause: cause.to_string(),
        }
    }

    /// Posts JSON, and again after failures that may pass.
    pub(crate) fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        headers: &Headers,
        body: &str,
    ) -> Result<T, RemoteError> {
        let mut attempt = 0;
        loop {
            let error = match self.post_once(route, headers, body) {
                Ok(reply) => return serde_json::from_slice(&reply).map_err(|e| self.bad_reply(e)),
                Err(error) => error,
            };
            match error.wait(attempt) {
                Some(wait) if attempt < self.retries => thread::sleep(wait),
                _ => return Err(error),
            }
            attempt += 1;
        }
    }

    fn post_once(
        &self,
        route: &str,
        headers: &Headers,
        body: &str,
    ) -> Result<Vec<u8>, RemoteError> {
        let scheme = self.url.scheme_str().unwrap_or_default();
        let url = format!("{scheme}://{}{}", self.host(), self.path(route));
        let mut request = self.agent.post(url).content_type("application/json");
        for (name, value) in headers {
            request = request.header(*name, value);
        }
        let mut response = request.send(body).map_err(|e| self.failed(e))?;
        let reader = response.body_mut().with_config().limit(MAX_REPLY_BYTES);
        let reply = reader.read_to_vec().map_err(|e| self.failed(e))?;
        if response.status().is_success() {
            return Ok(reply);
        }
        let (code, mut message) = explain(&reply);
        if response.status() == 404 {
            message = format!("{}: {message}", self.path(route));
        }
        let retry_after = response.headers().get("retry-after");
        Err(RemoteError::Status {
            host: self.host().to_owned(),
            status: response.status().as_u16(),
            code,
            // Some servers quote the key that they refuse, and the message ends up in a terminal.
            message: one_line(&self.mask(&message).0)
                .chars()
                .take(MAX_MESSAGE_CHARS)
                .collect(),
            retry_after: retry_after
                .and_then(|value| retry::parse_retry_after(value.to_str().ok()?, Timestamp::now())),
        })
    }

    fn failed(&self, error: ureq::Error) -> RemoteError {
        let host = self.host().to_owned();
        match error {
            ureq::Error::BodyExceedsLimit(_) => self.bad_reply(error),
            ureq::Error::Timeout(phase) if phase != ureq::Timeout::Connect => {
                let after = self.timeout;
                RemoteError::Timeout { host, after }
            }
            _ => {
                let cause = error.to_string();
                RemoteError::Unreachable { host, cause }
            }
        }
    }
}

fn is_out_of_money(code: &str) -> bool {
    matches!(code, "insufficient_quota" | "credit_balance_exhausted")
        || code.ends_with("_spend_limit_exceeded")
}

impl RemoteError {
    /// How long to wait before trying again, if that can help.
    fn wait(&self, attempt: u32) -> Option<Duration> {
        match self {
            // OpenAI answers 429 for an empty account too.
            Self::Status { code, .. } if is_out_of_money(code) => None,
            Self::Status {
                status,
                retry_after,
                ..
            } if retry::may_pass(*status) => {
                let wait = retry_after.unwrap_or_else(|| retry::backoff(attempt));
                (wait <= retry::LONGEST_WAIT).then_some(wait)
            }
            Self::Unreachable { .. } => Some(retry::backoff(attempt)),
            // A model that ran out of time is likely to again, and may be paid for each try.
            Self::Timeout { .. } => None,
            Self::Status { .. } | Self::BadUrl | Self::BadReply { .. } => None,
        }
    }
}

/// Finds the code and the message in the error body of any of the providers.
fn explain(reply: &[u8]) -> (String, String) {
    let json: Value = serde_json::from_slice(reply).unwrap_or_default();
    let first = |pointers: &[&str]| {
        let found = pointers.iter().find_map(|at| json.pointer(at)?.as_str());
        found.map(str::to_owned)
    };
    let code = first(&["/error/code", "/error/type", "/code"]).unwrap_or_default();
    let message = first(&["/error/message", "/error", "/message", "/Message"])
        .unwrap_or_else(|| String::from_utf8_lossy(reply).into_owned());
    (code, message)
}

fn advice(status: u16, retry_after: Option<Duration>) -> String {
    match (status, retry_after) {
        (401 | 403, _) => " (check the key)".to_owned(),
        (404, _) => " (check the address and the model's name)".to_owned(),
        (_, Some(wait)) => format!(" (try again in {} s)", wait.as_secs()),
        _ => String::new(),
    }
}
