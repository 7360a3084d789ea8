//! The tables, and their versions. Migrations are only ever added.

use crumbtrail_model::text;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, GenericClient};

use super::sql::{column, only, query};
use super::{Dialect, TRIES, back_off, may_pass};
use crate::{Error, Result};

struct Migration {
    common: &'static str,
    postgres: &'static str,
    cockroach: &'static str,
}

const MIGRATIONS: [Migration; 2] = [
    Migration {
        common: include_str!("../../migrations/1.sql"),
        postgres: include_str!("../../migrations/1-postgresql.sql"),
        cockroach: include_str!("../../migrations/1-cockroachdb.sql"),
    },
    Migration {
        common: include_str!("../../migrations/2.sql"),
        postgres: "",
        cockroach: "",
    },
];

// Stored terms and vectors are of this version. Another needs a migration that makes them anew.
const _: () = assert!(crumbtrail_embed::INDEX_VERSION == 1);

const VERSIONS: &str = "CREATE TABLE IF NOT EXISTS crumbs_migrations (
    version INT8 PRIMARY KEY, applied_at TIMESTAMPTZ NOT NULL DEFAULT now())";
/// Whoever changes PostgreSQL's tables holds this to the end of the transaction. It spells "crumbs".
const LOCK: &str = "SELECT pg_advisory_xact_lock(109343046722163)";

/// Safe for any number of servers at once. Tables that are up to date need no right to change them.
pub async fn migrate(client: &mut Client, dialect: Dialect) -> Result {
    let mut tries = 0;
    while version(client).await? < MIGRATIONS.len() {
        tries += 1;
        let outcome = match dialect {
            Dialect::Postgres => under_lock(client).await,
            // It has no advisory locks, and commits each change of a table by itself. So every
            // statement can be repeated, and of two that collide one is told to.
            Dialect::Cockroach => apply(client, dialect).await,
        };
        match outcome {
            Err(error) if tries < TRIES && (may_pass(&error) || is_duplicate(&error)) => {
                back_off(tries).await;
            }
            other => other?,
        }
    }
    match dialect {
        Dialect::Postgres => check_pgvector(client).await,
        Dialect::Cockroach => Ok(()),
    }
}

fn is_duplicate(error: &Error) -> bool {
    matches!(error, Error::Database(error) if error.code() == Some(&SqlState::DUPLICATE_TABLE))
}

async fn version(client: &impl GenericClient) -> Result<usize> {
    let version = match query(client, "SELECT max(version) FROM crumbs_migrations", &[]).await {
        Err(Error::Database(error)) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => 0,
        rows => only::<Option<i64>>(&rows?)?.unwrap_or(0) as usize,
    };
    if version > MIGRATIONS.len() {
        return Err(Error::Unfit(format!(
            "the database's tables are of version {version}, which needs a newer release of Crumbtrail"
        )));
    }
    Ok(version)
}

async fn under_lock(client: &mut Client) -> Result {
    let transaction = client.transaction().await?;
    transaction.batch_execute(LOCK).await?;
    apply(&transaction, Dialect::Postgres).await?;
    Ok(transaction.commit().await?)
}

async fn apply(client: &impl GenericClient, dialect: Dialect) -> Result {
    client.batch_execute(VERSIONS).await?;
    for (nth, migration) in MIGRATIONS.iter().enumerate().skip(version(client).await?) {
        let own = match dialect {
            Dialect::Postgres => migration.postgres,
            Dialect::Cockroach => migration.cockroach,
        };
        for script in [migration.common, own] {
            let lines = script
                .lines()
                .filter(|line| !line.is_empty() && !line.starts_with("--"));
            let script: String = lines.flat_map(|line| [line, "\n"]).collect();
            for statement in script.split_terminator(";\n") {
                client.batch_execute(statement).await?;
            }
        }
        let applied = "INSERT INTO crumbs_migrations (version) VALUES ($1) ON CONFLICT DO NOTHING";
        query(client, applied, &[&(nth as i64 + 1)]).await?;
    }
    Ok(())
}

async fn check_pgvector(client: &Client) -> Result {
    let installed = "SELECT extversion FROM pg_extension WHERE extname = 'vector'";
    let rows = query(client, installed, &[]).await?;
    let version = column::<&str>(&rows)?.pop().unwrap_or("none");
    let numbers: Vec<u32> = version.split('.').map_while(|n| n.parse().ok()).collect();
    if numbers < vec![0, 8] {
        return Err(Error::Unfit(format!(
            "pgvector 0.8 or later is needed, and the database has {version}"
        )));
    }
    Ok(())
}

/// Makes room for a project, within a transaction. Its name has been checked, so it can be quoted.
pub async fn add_project(client: &impl GenericClient, dialect: Dialect, project: &str) -> Result {
    let add = "INSERT INTO crumbs_projects (project) VALUES ($1) ON CONFLICT DO NOTHING RETURNING project";
    let is_new = !query(client, add, &[&project]).await?.is_empty();
    if is_new && dialect == Dialect::Postgres {
        // Attaching a table lets searches go on, which creating it as a partition would not.
        let table = format!("crumbs_vectors_{}", text::digest(project));
        let statements = format!(
            "{LOCK}; CREATE TABLE {table} (LIKE crumbs_vectors);
             ALTER TABLE crumbs_vectors ATTACH PARTITION {table} FOR VALUES IN ('{project}')"
        );
        client.batch_execute(&statements).await?;
    }
    Ok(())
}
