//! What an operator chooses. `crumbs serve` and the Lambda function read the same variables.

use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Settings {
    /// The origins whose pages may call the server; `*` is any.
    pub origins: Vec<String>,
    /// Requests a minute for each token; 0 is no limit.
    pub rate: u32,
    /// The most connections to the database.
    pub connections: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            origins: Vec::new(),
            rate: 600,
            connections: 10,
        }
    }
}

impl Settings {
    pub const DATABASE: &str = "CRUMBS_DATABASE_URL";
    pub const ORIGINS: &str = "CRUMBS_ALLOWED_ORIGINS";
    pub const RATE: &str = "CRUMBS_RATE_LIMIT";
    pub const CONNECTIONS: &str = "CRUMBS_DATABASE_CONNECTIONS";

    /// `var` looks up a variable that is set and not empty.
    pub fn read(var: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let number = |name: &str, least: u32| {
            let parsed = var(name).map(|text| text.trim().parse().ok().filter(|&n| n >= least));
            let wrong = || Error::Invalid(format!("{name} must be a whole number from {least} up"));
            parsed.map(|number| number.ok_or_else(wrong)).transpose()
        };
        let (usual, origins) = (Self::default(), var(Self::ORIGINS).unwrap_or_default());
        let origins = origins.split([',', ' ']).filter(|text| !text.is_empty());
        Ok(Self {
            origins: origins.map(origin).collect::<Result<_>>()?,
            rate: number(Self::RATE, 0)?.unwrap_or(usual.rate),
            connections: number(Self::CONNECTIONS, 1)?.map_or(usual.connections, |n| n as usize),
        })
    }

    pub(crate) fn allows(&self, origin: &[u8]) -> bool {
        let fits = |allowed: &String| allowed == "*" || allowed.as_bytes() == origin;
        self.origins.iter().any(fits)
    }
}

/// An origin as a browser would send it.
fn origin(typed: &str) -> Result<String> {
    let origin = typed.trim().trim_end_matches('/').to_lowercase();
    match origin.split_once("://") {
        Some((_, host)) if !host.contains(['/', '*']) => Ok(origin),
        None if origin == "*" => Ok(origin),
        _ => Err(Error::Invalid(format!(
            "`{typed}` is not an origin such as https://app.example.com"
        ))),
    }
}
