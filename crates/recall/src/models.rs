//! The models that the user has chosen, made ready for use.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use crumbtrail_core::config::{ConfigFile, EmbedderSetting, ModelSetting, Server, Settings};
use crumbtrail_core::{Env, Error, Result, disk, files};
use crumbtrail_embed::{
    AwsCredentials, BedrockAuth, BedrockEmbedder, EmbedError, Embedder, Endpoint, LanguageModel,
    LocalEmbedder, ModelFiles, Network, OpenAiEmbedder, Progress, Secret, Source,
};
use crumbtrail_hosts::completion::complete;
use crumbtrail_model::doc::Problem;
use crumbtrail_model::mask;

/// A search waits for the embedder, and can do without it.
const EMBEDDER_TIMEOUT: Duration = Duration::from_secs(20);

/// How a user's texts get their meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Embedding {
    Local {
        installed: bool,
    },
    /// With the model's name.
    Remote(String),
    Off,
}

/// They belong to the user, not to a project.
pub struct Models<'e> {
    env: &'e Env,
    settings: Settings,
}

impl<'e> Models<'e> {
    pub fn of(env: &'e Env) -> Self {
        let mut file = ConfigFile::read(&env.config_file(), true);
        let settings = Settings::read(&mut file);
        Self { env, settings }
    }

    pub(super) fn sends_conversations(&self) -> bool {
        self.settings.sends_conversations
    }

    pub fn files(&self) -> ModelFiles {
        ModelFiles::in_cache(&self.env.models)
    }

    pub fn embedding(&self) -> Result<Embedding> {
        Ok(match self.setting(&self.settings.embedder)? {
            EmbedderSetting::Local(_) => Embedding::Local {
                installed: self.files().is_installed(),
            },
            EmbedderSetting::Off => Embedding::Off,
            EmbedderSetting::OpenAi(server) | EmbedderSetting::Bedrock { server, .. } => {
                Embedding::Remote(server.model.clone())
            }
        })
    }

    /// Installs or repairs the local model, `from` a mirror's address or a folder, else from where
    /// the settings say, else from its makers.
    pub fn fetch(&self, from: Option<&str>, progress: impl FnMut(Progress)) -> Result {
        let configured = match self.setting(&self.settings.embedder)? {
            EmbedderSetting::Local(source) => source.as_deref(),
            _ => None,
        };
        let source = match (from, configured) {
            (Some(url), _) | (None, Some(url)) if url.contains("://") => Source::Mirror(url.into()),
            (Some(folder), _) => Source::Folder(folder.into()),
            (None, Some(folder)) => Source::Folder(self.env.data.join(folder)),
            (None, None) => Source::Hub,
        };
        // The cache is in the data folder by default, and must not be what creates that.
        let _ = disk::create_private_dir(&self.env.data);
        let fetched = self.files().fetch(&source, &self.network(None), progress);
        fetched.map_err(|error| Error::Model(error.to_string()))
    }

    /// The chosen embedder. `None` if that is none, or the local one before it is fetched.
    pub fn embedder(&self) -> Result<Option<Box<dyn Embedder>>> {
        let endpoint = |server| self.endpoint(server, Some(EMBEDDER_TIMEOUT));
        Ok(Some(match self.setting(&self.settings.embedder)? {
            EmbedderSetting::Off => return Ok(None),
            EmbedderSetting::Local(_) => match LocalEmbedder::open(&self.files()) {
                Ok(local) => Box::new(local),
                Err(EmbedError::NotInstalled(_)) => return Ok(None),
                Err(error) => {
                    let message = format!("{error}; `crumbs model fetch` repairs it");
                    return Err(Error::Model(message));
                }
            },
            EmbedderSetting::OpenAi(server) => {
                let key = self.key(server)?;
                Box::new(OpenAiEmbedder::new(endpoint(server)?, &server.model, key))
            }
            EmbedderSetting::Bedrock { server, region } => {
                let auth = self.bedrock_auth(server, region)?;
                Box::new(BedrockEmbedder::new(endpoint(server)?, auth))
            }
        }))
    }

    /// The local model, even if a server is chosen: for hooks and saves, which use no network.
    pub(super) fn offline_embedder(&self) -> Option<LocalEmbedder> {
        match self.settings.embedder {
            Ok(EmbedderSetting::Off) => None,
            _ => LocalEmbedder::open(&self.files()).ok(),
        }
    }

    pub fn language_model(&self) -> Result<LanguageModel> {
        match self.setting(&self.settings.language_model)? {
            None => Err(Error::NoLanguageModel(self.env.config_file())),
            Some(ModelSetting::Server(provider, server)) => {
                let (endpoint, key) = (self.endpoint(server, None)?, self.key(server)?);
                Ok(LanguageModel::new(*provider, endpoint, &server.model, key))
            }
            Some(ModelSetting::Agent { name, model }) => {
                let (name, model) = (*name, model.clone());
                let answer = move |prompt: &str| {
                    let answer = tempfile::tempdir()
                        .and_then(|it| complete(name, model.as_deref(), prompt, it.path()));
                    answer.map_err(|error| format!("{name} gave no answer: {error}"))
                };
                Ok(LanguageModel::through_program(Arc::new(answer), |text| {
                    mask::mask(text).into_owned()
                }))
            }
        }
    }

    /// That the local model is missing, the first time that this is asked while it is.
    pub(super) fn missing_notice(&self) -> Option<String> {
        let is_missing = self.embedding().ok()? == Embedding::Local { installed: false };
        let told = self.env.data.join(files::TOLD_OF_MISSING_MODEL);
        if !is_missing || told.exists() {
            return None;
        }
        let _ = disk::create_private_dir(&self.env.data).and_then(|()| File::create(told));
        Some(
            "Searching by words alone, so a paraphrase will miss. `crumbs model fetch` downloads \
             the model that searches by meaning (91 MB)."
                .to_owned(),
        )
    }

    fn setting<'s, T>(&self, setting: &'s Result<T, Problem>) -> Result<&'s T> {
        setting.as_ref().map_err(|problem| {
            let file = self.env.config_file();
            let (line, message) = (problem.line, &problem.message);
            Error::Invalid(format!("{}:{line}: {message}", file.display()))
        })
    }

    fn network(&self, timeout: Option<Duration>) -> Network {
        let usual = Network::default();
        Network {
            timeout: timeout.unwrap_or(usual.timeout),
            proxy: (self.env.proxy)(),
            ..usual
        }
    }

    fn endpoint(&self, server: &Server, timeout: Option<Duration>) -> Result<Endpoint> {
        let network = self.network(server.timeout.or(timeout));
        Endpoint::new(&server.url, |text| mask::mask(text).into_owned(), &network).map_err(
            |error| Error::Invalid(format!("{}: {error}", self.env.config_file().display())),
        )
    }

    fn variable(&self, name: &str) -> Result<String> {
        let unset = || Error::Model(format!("the environment variable {name} is not set"));
        (self.env.var)(name).ok_or_else(unset)
    }

    fn key(&self, server: &Server) -> Result<Option<Secret>> {
        let key = server.key_env.as_deref().map(|name| self.variable(name));
        Ok(key.transpose()?.as_deref().map(Secret::new))
    }

    fn bedrock_auth(&self, server: &Server, region: &str) -> Result<BedrockAuth> {
        if let Some(key) = self.key(server)? {
            return Ok(BedrockAuth::ApiKey(key));
        }
        let token = (self.env.var)("AWS_SESSION_TOKEN");
        Ok(BedrockAuth::Signed {
            region: region.to_owned(),
            credentials: AwsCredentials {
                access_key_id: self.variable("AWS_ACCESS_KEY_ID")?,
                secret_access_key: Secret::new(&self.variable("AWS_SECRET_ACCESS_KEY")?),
                session_token: token.as_deref().map(Secret::new),
            },
        })
    }
}
