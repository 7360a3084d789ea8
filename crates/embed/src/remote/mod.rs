//! Everything that leaves the machine goes through here.

mod endpoint;
mod retry;

use std::fmt;
use std::io::{self, Read};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

pub use ureq::Proxy;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

pub use self::endpoint::{Endpoint, Mask, RemoteError};
pub(crate) use self::endpoint::{Headers, Masked};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// How to reach other machines.
#[derive(Clone, Debug)]
pub struct Network {
    /// The limit for one request to a model, and for a silence in a download.
    pub timeout: Duration,
    /// How many times to repeat a request that failed in a way that may pass.
    pub retries: u32,
    /// The environment is not consulted: pass [`Proxy::try_from_env`] for that. Loopback
    /// addresses are always reached directly.
    pub proxy: Option<Proxy>,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(120),
            retries: 2,
            proxy: None,
        }
    }
}

impl Network {
    fn config(&self, url: &Uri) -> ConfigBuilder<AgentScope> {
        // rustls deprecates `ring` for lacking post-quantum key exchange. We accept that, as its
        // default provider is a far larger C library that every `cargo install` would compile.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        // The system's roots, because bundled ones fail behind a company's own authority.
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider)
            .build();
        ureq::Agent::config_builder()
            .tls_config(tls)
            .proxy(if is_loopback(url) {
                None
            } else {
                self.proxy.clone()
            })
            .user_agent(concat!("crumbtrail/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECT_TIMEOUT.min(self.timeout)))
    }
}

/// A key or token, which `Debug` does not show.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// Trims the line end that a key read from a file tends to have.
    pub fn new(secret: &str) -> Self {
        Self(secret.trim().to_owned())
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    pub(crate) fn bearer(&self) -> (&'static str, String) {
        ("authorization", format!("Bearer {}", self.0))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Streams a file, for as long as bytes keep coming.
pub(crate) fn download(url: &str, network: &Network) -> io::Result<impl Read + use<>> {
    let url: Uri = url.parse().map_err(io::Error::other)?;
    let config = network.config(&url).timeout_per_read(Some(network.timeout));
    let response = config.build().new_agent().get(url).call();
    Ok(response
        .map_err(ureq::Error::into_io)?
        .into_body()
        .into_reader())
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
