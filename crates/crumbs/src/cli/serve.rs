use std::net::TcpListener;
use std::sync::Arc;

use crumbtrail_core::Error;
use crumbtrail_embed::LocalEmbedder;
use crumbtrail_model::team::Access;
use crumbtrail_recall::Models;
use crumbtrail_server::{Database, Log, Server, Settings};
use serde_json::json;

use crate::context::{Context, var};
use crate::report::{Outcome, Report, Result};
use crate::ui::Ui;
use crate::view::team::Tokens;

/// Run the team server on PostgreSQL or CockroachDB, or manage its tokens
///
/// The database is CRUMBS_DATABASE_URL, and its tables are made on first use. Also read are
/// CRUMBS_ALLOWED_ORIGINS (none), CRUMBS_RATE_LIMIT (600 requests a minute for each token) and
/// CRUMBS_DATABASE_CONNECTIONS (10).
#[derive(clap::Args)]
pub struct Args {
    /// In place of CRUMBS_DATABASE_URL, which keeps a password out of the list of processes
    #[arg(long, value_name = "URL", global = true)]
    database: Option<String>,
    /// Port 0 is any free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7878")]
    listen: String,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Give out, list and revoke tokens; no server needs to run
    #[command(subcommand)]
    Token(Token),
}

#[derive(clap::Subcommand)]
enum Token {
    /// Print a new token, once. A project comes to be with its first
    Add {
        /// The project's key, such as shop
        project: String,
        /// Whose it is; shown beside all that they push
        name: String,
        /// Let it push and forget, as well as read
        #[arg(long)]
        write: bool,
    },
    /// List the tokens of one project, or of all
    Ls { project: Option<String> },
    /// Have every server refuse a token from now on
    Revoke {
        /// Its id in `ls`, or the token itself
        id: String,
    },
}

pub fn run(ui: &mut Ui, context: &Context, args: Args) -> Result {
    let url = args.database.or_else(|| var(Settings::DATABASE));
    let url = url.ok_or_else(|| {
        let hint = format!(
            "set {} to postgresql://USER@HOST:PORT/NAME",
            Settings::DATABASE
        );
        Report::new(Report::USAGE, "no database is named").hint(hint)
    })?;
    crumbtrail_server::runtime()?.block_on(async {
        match args.command {
            Some(Command::Token(command)) => {
                token(ui, Database::open(&url, 1).await?, command).await
            }
            None => serve(ui, context, &url, &args.listen).await,
        }
    })
}

async fn serve(ui: &mut Ui, context: &Context, url: &str, listen: &str) -> Result {
    let (settings, models) = (Settings::read(var)?, Models::of(&context.env));
    // Every server of a database must make the same vectors, so the user's choice is not asked.
    let embedder = LocalEmbedder::open(&models.files())
        .map_err(|error| Report::from(Error::from(error)).hint("run `crumbs model fetch`"))?;
    let language_model = match models.language_model() {
        Err(Error::NoLanguageModel(_)) => None,
        model => Some(model?),
    };
    let database = Database::open(url, settings.connections).await?;
    let listener = TcpListener::bind(listen)
        .map_err(|error| Report::new("IO_FAILED", format!("cannot listen on {listen}: {error}")))?;
    let stop = crumbtrail_server::stop_signal()?;
    let url = format!("http://{}", listener.local_addr()?);
    ui.show_verbatim(&if ui.json {
        format!("{}\n", json!({"url": url}))
    } else {
        format!("{url}\n")
    })?;
    let server = Server::new(
        database,
        Arc::new(embedder),
        language_model,
        settings,
        Log::STDERR,
    );
    server.serve(listener, stop).await?;
    Ok(Outcome::Success)
}

async fn token(ui: &mut Ui, database: Database, command: Token) -> Result {
    let tokens = match command {
        Token::Add {
            project,
            name,
            write,
        } => {
            let access = if write { Access::Write } else { Access::Read };
            let issued = database.add_token(&project, &name, access).await?;
            // Not through `Ui::show`, which would mask the token as the secret that it is.
            if ui.json {
                return ui.show_verbatim(&format!("{:#}\n", json!(issued)));
            }
            ui.show_verbatim(&format!("{}\n", issued.token))?;
            let (id, access) = (issued.about.id, access.word());
            ui.say(&format!(
                "Token {id} may {access} {project}. It is not shown again."
            ));
            return Ok(Outcome::Success);
        }
        Token::Ls { project } => database.tokens(project.as_deref()).await?,
        Token::Revoke { id } => {
            let unknown = || {
                Report::new("NOT_FOUND", "there is no such token")
                    .hint("`crumbs serve token ls` lists them")
            };
            vec![database.revoke_token(&id).await?.ok_or_else(unknown)?]
        }
    };
    ui.show(&Tokens { tokens })
}

impl From<crumbtrail_server::Error> for Report {
    fn from(error: crumbtrail_server::Error) -> Self {
        Self::new(error.code(), error.to_string())
    }
}
