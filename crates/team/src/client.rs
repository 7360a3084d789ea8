//! Requests to one project on one server.

use std::time::Duration;

use crumbtrail_core::{Env, Error, Result};
use crumbtrail_embed::{Endpoint, Network, RemoteError, Secret};
use crumbtrail_model::mask;
use crumbtrail_model::team::{Addressed, Request};

/// How long one try may take, and how many more there are.
#[derive(Clone, Copy)]
pub struct Timeouts(Duration, u32);

impl Timeouts {
    /// The server embeds each batch, and may be starting up.
    pub const PUSH: Self = Self(Duration::from_secs(90), 3);
    pub const QUESTION: Self = Self(Duration::from_secs(15), 1);
    /// For what comes after local work, and can be made up for later.
    pub const ASIDE: Self = Self(Duration::from_secs(5), 0);
}

#[derive(Debug)]
pub struct Client {
    pub server: String,
    /// If it is known, the server refuses a token of any other.
    pub project: Option<String>,
    token: Secret,
    endpoint: Endpoint,
}

impl Client {
    pub fn new(
        env: &Env,
        server: &str,
        token: &str,
        Timeouts(timeout, retries): Timeouts,
    ) -> Result<Self> {
        let server = server.trim().trim_end_matches('/');
        let network = Network {
            timeout,
            retries,
            proxy: (env.proxy)(),
        };
        let endpoint = Endpoint::new(server, |text| mask::mask(text).into_owned(), &network);
        let endpoint = endpoint.map_err(|_| {
            Error::Invalid(
                "a team server's address is an https or http URL, without a password or a query"
                    .into(),
            )
        })?;
        if token.trim().is_empty() || !token.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Invalid(
                "that is no token: one is a single word that starts with crumbs_pat_".into(),
            ));
        }
        Ok(Self {
            server: server.to_owned(),
            project: None,
            token: Secret::new(token),
            endpoint,
        })
    }

    pub fn is_exposed(&self) -> bool {
        self.endpoint.is_exposed()
    }

    pub fn read_only(&self) -> Error {
        Error::TeamReadOnly(format!("the token for {} may only read", self.server))
    }

    pub fn ask<R: Request>(&self, request: &R) -> Result<R::Answer> {
        let project_id = self.project.clone();
        let body = serde_json::to_value(Addressed {
            project_id,
            request,
        });
        let body = body.map_err(|error| Error::Invalid(error.to_string()))?;
        self.endpoint
            .call(R::ROUTE, &self.token, body)
            .map_err(|error| {
                let server = &self.server;
                match error {
                    RemoteError::Status { code, .. } if code == "READ_ONLY" => self.read_only(),
                    RemoteError::Status {
                        status: 401 | 403,
                        message,
                        ..
                    } => Error::TeamRefused(format!("{server} refused: {message}")),
                    RemoteError::Status {
                        status: 300..=399 | 404 | 405,
                        ..
                    }
                    | RemoteError::BadReply { .. } => Error::TeamFailed(format!(
                        "{server} does not answer as a team server does; check the address"
                    )),
                    other => Error::TeamFailed(other.to_string()),
                }
            })
    }
}
