//! Tokens. Each is for one project, and only its hash is kept.

use crumbtrail_embed::CorpusSize;
use crumbtrail_model::team::{Access, Identity};
use crumbtrail_model::text;
use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};
use tokio_postgres::Row;

use super::sql::query;
use super::{Database, schema, statements};
use crate::{Error, Result};

/// Lets the masking of secrets know one.
const PREFIX: &str = "crumbs_pat_";
const RANDOM_BYTES: usize = 24;
/// A token is known by this much of the start of its hash.
const ID_DIGITS: usize = 12;
const COLUMNS: &str = "hash, project, name, may_write, created_at, revoked_at";

#[derive(Clone, Debug, Serialize)]
pub struct Token {
    pub id: String,
    pub project: String,
    pub name: String,
    pub access: Access,
    pub created: Timestamp,
    pub revoked: Option<Timestamp>,
}

/// A new token, with the only copy of its secret.
#[derive(Serialize)]
pub struct Issued {
    pub token: String,
    #[serde(flatten)]
    pub about: Token,
}

/// Whoever sent a request with a valid token.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub token_id: String,
    pub identity: Identity,
    /// Of the whole project, and of its goals. They come with the token to save a round trip.
    pub sizes: [CorpusSize; 2],
}

impl Caller {
    pub fn project(&self) -> &str {
        &self.identity.project_id
    }
}

impl Database {
    /// A project comes to be with its first token.
    pub async fn add_token(&self, project: &str, name: &str, access: Access) -> Result<Issued> {
        let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
        if !(1..=100).contains(&project.len()) || !project.bytes().all(fits) {
            return Err(Error::Invalid(
                "a project's key is 1 to 100 ASCII letters, digits and any of - _ . /".into(),
            ));
        }
        let name = &text::one_line(name);
        if !(1..=100).contains(&name.chars().count()) {
            return Err(Error::Invalid(
                "a token's name is 1 to 100 characters".into(),
            ));
        }
        let mut random = [0; RANDOM_BYTES];
        getrandom::fill(&mut random).map_err(|_| Error::Internal("getting random numbers"))?;
        let token = format!("{PREFIX}{}", hex(&random));
        let (hash, may_write) = (&hash(&token), access == Access::Write);
        let rows = self.retrying(|mut client| async move {
            let transaction = tokio_postgres::Client::transaction(&mut client).await?;
            schema::add_project(&transaction, self.dialect, project).await?;
            let add = "INSERT INTO crumbs_tokens (hash, project, name, may_write)
                       VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
            query(&transaction, add, &[hash, &project, name, &may_write]).await?;
            let read = format!("SELECT {COLUMNS} FROM crumbs_tokens WHERE hash = $1");
            let rows = query(&transaction, &read, &[hash]).await?;
            transaction.commit().await?;
            Ok(rows)
        });
        let about = read(rows.await?.first().ok_or(Error::Unreadable)?)?;
        Ok(Issued { token, about })
    }

    /// Those of one project or of all, revoked ones too.
    pub async fn tokens(&self, project: Option<&str>) -> Result<Vec<Token>> {
        let list = format!(
            "SELECT {COLUMNS} FROM crumbs_tokens WHERE $1 IN ('', project) ORDER BY project, created_at"
        );
        let rows = self.rows(&list, &[&project.unwrap_or_default()]).await?;
        rows.iter().map(read).collect()
    }

    /// Takes a token's id, or the token itself. Every server refuses it from its next request on.
    pub async fn revoke_token(&self, id: &str) -> Result<Option<Token>> {
        let id = match id.trim() {
            token if token.starts_with(PREFIX) => hash(token)[..ID_DIGITS].to_owned(),
            id => id.to_lowercase(),
        };
        let revoke = format!(
            "UPDATE crumbs_tokens SET revoked_at = coalesce(revoked_at, now())
             WHERE substr(hash, 1, {ID_DIGITS}) = $1 RETURNING {COLUMNS}"
        );
        self.rows(&revoke, &[&id])
            .await?
            .first()
            .map(read)
            .transpose()
    }

    /// `None` for a token that is unknown or revoked.
    pub(crate) async fn caller(&self, token: &str) -> Result<Option<Caller>> {
        if token.strip_prefix(PREFIX).map(str::len) != Some(RANDOM_BYTES * 2) {
            return Ok(None);
        }
        let hash = hash(token);
        let Some(row) = self.rows(statements::CALLER, &[&hash]).await?.pop() else {
            return Ok(None);
        };
        let size = |column| -> Result<_> {
            Ok(CorpusSize {
                documents: row.try_get::<_, i64>(column)?.unsigned_abs(),
                total_length: row.try_get::<_, i64>(column + 1)?.unsigned_abs(),
            })
        };
        Ok(Some(Caller {
            token_id: hash[..ID_DIGITS].to_owned(),
            identity: Identity {
                project_id: row.try_get(0)?,
                name: row.try_get(1)?,
                access: access(row.try_get(2)?),
            },
            sizes: [size(3)?, size(5)?],
        }))
    }
}

fn read(row: &Row) -> Result<Token> {
    Ok(Token {
        id: row.try_get::<_, &str>(0)?.chars().take(ID_DIGITS).collect(),
        project: row.try_get(1)?,
        name: row.try_get(2)?,
        access: access(row.try_get(3)?),
        created: row.try_get(4)?,
        revoked: row.try_get(5)?,
    })
}

fn access(may_write: bool) -> Access {
    if may_write {
        Access::Write
    } else {
        Access::Read
    }
}

/// With 192 random bits there is nothing to guess, so a slow hash would add nothing.
fn hash(token: &str) -> String {
    hex(&Sha256::digest(token))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
