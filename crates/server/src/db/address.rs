//! From a database's URL to a connection. TLS is either verified, name included, or not used.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::TIMEOUT;
use crate::{Error, Result};

/// libpq's parameters that the driver does not know, or not with all their values.
#[derive(Default)]
struct Tls {
    mode: Option<String>,
    roots: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

/// One connection, outside any pool.
pub async fn connect(url: &str) -> Result<Client> {
    let (config, tls) = parse(url)?;
    let connecting = tokio::time::timeout(TIMEOUT, config.connect(tls));
    let (client, connection) = connecting.await.map_err(|_| Error::Timeout)??;
    tokio::spawn(connection);
    Ok(client)
}

pub(super) fn parse(url: &str) -> Result<(Config, MakeRustlsConnect)> {
    let url = url.trim();
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(Error::Invalid(
            "the database's URL must look like postgresql://USER@HOST:PORT/NAME".into(),
        ));
    }
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let (mut tls, mut rest) = (Tls::default(), Vec::new());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let value = Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
        match name {
            "sslmode" => tls.mode = value,
            "sslrootcert" => tls.roots = value.filter(|path| path != "system"),
            "sslcert" => tls.certificate = value,
            "sslkey" => tls.key = value,
            _ => rest.push(pair),
        }
    }
    let mut config: Config = format!("{base}?{}", rest.join("&")).parse()?;
    let is_wanted = match tls.mode.as_deref() {
        Some("disable") => false,
        Some("require" | "verify-ca" | "verify-full") => true,
        // libpq would fall back on plain text, which anyone on the way can bring about.
        None | Some("allow" | "prefer") => tls.roots.is_some() || !is_local(&config),
        Some(other) => return Err(Error::Invalid(format!("there is no sslmode `{other}`"))),
    };
    config.ssl_mode(if is_wanted {
        SslMode::Require
    } else {
        SslMode::Disable
    });
    if config.get_application_name().is_none() {
        config.application_name("crumbtrail");
    }
    // A peer that vanishes without a word must not hold a request, or a pooled connection, for hours.
    config.keepalives_idle(Duration::from_secs(30));
    config.tcp_user_timeout(TIMEOUT);
    let client = tls.client(is_wanted).map_err(|cause| {
        Error::Invalid(format!("TLS to the database cannot be set up: {cause}"))
    })?;
    Ok((config, MakeRustlsConnect::new(client)))
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

impl Tls {
    fn client(&self, is_wanted: bool) -> Result<ClientConfig, Box<dyn std::error::Error>> {
        // The provider that the rest of Crumbtrail uses.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let mut roots = RootCertStore::empty();
        let builder = match &self.roots {
            _ if !is_wanted => {
                return Ok(builder.with_root_certificates(roots).with_no_client_auth());
            }
            None => builder.with_platform_verifier()?,
            Some(path) => {
                roots.add_parsable_certificates(certificates(path)?);
                builder.with_root_certificates(roots)
            }
        };
        match (&self.certificate, &self.key) {
            (None, None) => Ok(builder.with_no_client_auth()),
            (Some(certificate), Some(path)) => {
                let key = PrivateKeyDer::from_pem_file(path).map_err(|e| format!("{path}: {e}"))?;
                Ok(builder.with_client_auth_cert(certificates(certificate)?, key)?)
            }
            _ => Err("sslcert and sslkey go together".into()),
        }
    }
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match all {
        Ok(all) if all.is_empty() => Err(format!("{path} holds no certificate in PEM form")),
        other => other.map_err(|error| format!("{path}: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_spoken_to_in_plain_text_unasked() {
        for (rest, mode) in [
            ("localhost/db", SslMode::Disable),
            ("[::1]:5432/db?sslmode=prefer", SslMode::Disable),
            ("127.0.0.1/db?sslmode=verify-full", SslMode::Require),
            ("db.example.com/db", SslMode::Require),
            ("db.example.com/db?sslmode=prefer", SslMode::Require),
            ("localhost/db?hostaddr=192.0.2.1", SslMode::Require),
            ("db.example.com/db?sslmode=disable", SslMode::Disable),
        ] {
            let (config, _) = parse(&format!("postgresql://me:pw@{rest}")).unwrap();
            assert_eq!(config.get_ssl_mode(), mode, "{rest}");
        }
    }
}
