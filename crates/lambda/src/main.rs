//! The team server's router behind an AWS Lambda Function URL. It is a program of its own, so that
//! `crumbs`, which starts in every tool call, does not carry Lambda's runtime.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use crumbtrail_embed::{
    Endpoint, LanguageModel, LocalEmbedder, ModelFiles, Network, Provider, Secret,
};
use crumbtrail_model::mask;
use crumbtrail_server::{Database, Log, Server, Settings};
use lambda_http::Error;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = run().await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {}", mask::mask(&error.to_string()));
    ExitCode::FAILURE
}

async fn run() -> Result<(), Error> {
    // The package has the model beside the program.
    let models = match var("CRUMBS_MODELS") {
        Some(folder) => PathBuf::from(folder),
        None => std::env::current_exe()?.with_file_name("models"),
    };
    let embedder = Arc::new(LocalEmbedder::open(&ModelFiles::in_cache(&models))?);
    let settings = Settings::read(var)?;
    let database = Database::open(&required(Settings::DATABASE)?, settings.connections).await?;
    let server = Server::new(database, embedder, language_model()?, settings, Log::STDERR);
    lambda_http::run(server.router()).await
}

fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn required(name: &str) -> Result<String, Error> {
    Ok(var(name).ok_or_else(|| format!("{name} is not set"))?)
}

/// A function has no `config.toml`, so the keys of `[language_model]` are variables.
fn language_model() -> Result<Option<LanguageModel>, Error> {
    const URL: &str = "CRUMBS_LLM_URL";
    let (provider, url) = match var("CRUMBS_LLM_PROVIDER").as_deref() {
        None | Some("none") => return Ok(None),
        Some("openai") => (Provider::OpenAi, required(URL)?),
        Some("anthropic") => {
            let usual = || "https://api.anthropic.com".to_owned();
            (Provider::Anthropic, var(URL).unwrap_or_else(usual))
        }
        Some(_) => return Err("CRUMBS_LLM_PROVIDER must be anthropic, openai or none".into()),
    };
    // Within the function's own time limit, so that the caller is told what failed.
    let network = Network {
        timeout: Duration::from_secs(45),
        ..Network::default()
    };
    let endpoint = Endpoint::new(&url, |text| mask::mask(text).into_owned(), &network)?;
    let (model, key) = (required("CRUMBS_LLM_MODEL")?, var("CRUMBS_LLM_KEY"));
    let key = key.as_deref().map(Secret::new);
    Ok(Some(LanguageModel::new(provider, endpoint, &model, key)))
}
