//! The `[embedder]` and `[language_model]` tables of the user's `config.toml`.
//!
//! They say where the user's text may be sent, so a repository's file is never asked.

use std::time::Duration;

use crumbtrail_embed::{BedrockEmbedder, Provider};
use crumbtrail_hosts::completion::AGENTS;
use crumbtrail_model::doc::Problem;
use toml_edit::{Item, TableLike};

use super::file::{ConfigFile, is_key};

#[derive(Debug)]
pub struct Settings {
    pub embedder: Result<EmbedderSetting, Problem>,
    /// Whether an embedder on a server may be sent what was said in sessions.
    pub sends_conversations: bool,
    pub language_model: Result<Option<ModelSetting>, Problem>,
}

#[derive(Debug)]
pub enum EmbedderSetting {
    /// With the mirror or folder that its files come from.
    Local(Option<String>),
    Off,
    OpenAi(Server),
    Bedrock {
        server: Server,
        region: String,
    },
}

#[derive(Debug)]
pub enum ModelSetting {
    Server(Provider, Server),
    /// An installed agent, with its own login.
    Agent {
        name: &'static str,
        model: Option<String>,
    },
}

#[derive(Debug)]
pub struct Server {
    pub url: String,
    pub model: String,
    /// The variable that holds the key.
    pub key_env: Option<String>,
    pub timeout: Option<Duration>,
}

impl Settings {
    /// What is wrong is also added to the file's problems, where `check` finds it.
    pub fn read(user: &mut ConfigFile) -> Self {
        if let (None, Some(problem)) = (user.toml(), user.problems.first()) {
            return Self {
                embedder: Err(problem.clone()),
                sends_conversations: false,
                language_model: Err(problem.clone()),
            };
        }
        let embedder = Table::read(user, "embedder", embedder);
        let conversations = Table::read(user, "embedder", |table| table.flag("conversations"));
        let language_model = Table::read(user, "language_model", language_model);
        let problems = [embedder.as_ref().err(), language_model.as_ref().err()];
        user.problems
            .extend(problems.into_iter().flatten().cloned());
        Self {
            embedder: embedder.map(|set| set.unwrap_or(EmbedderSetting::Local(None))),
            sends_conversations: conversations == Ok(Some(true)),
            language_model: language_model.map(Option::flatten),
        }
    }
}

fn embedder(table: &Table) -> Result<EmbedderSetting, Problem> {
    table.allow_only(&["source", "region", "conversations"])?;
    table.flag("conversations")?;
    // An address without a provider must not quietly mean the local model.
    let provider = match table.get("url").or(table.get("region")) {
        Some(_) => table.required("provider")?,
        None => table.text("provider")?.unwrap_or("local"),
    };
    Ok(match provider.to_lowercase().as_str() {
        "local" => EmbedderSetting::Local(table.text("source")?.map(str::to_owned)),
        "none" => EmbedderSetting::Off,
        "openai" => EmbedderSetting::OpenAi(table.server(None, table.required("model")?)?),
        "bedrock" => {
            let region = table.required("region")?;
            let url = BedrockEmbedder::url(region)
                .ok_or_else(|| table.must_be("region", "a region such as us-east-1"))?;
            EmbedderSetting::Bedrock {
                server: table.server(Some(&url), "Titan Text Embeddings V2")?,
                region: region.to_owned(),
            }
        }
        _ => return Err(table.must_be("provider", "local, none, openai or bedrock")),
    })
}

fn language_model(table: &Table) -> Result<Option<ModelSetting>, Problem> {
    table.allow_only(&["agent"])?;
    let (provider, url) = match table.required("provider")?.to_lowercase().as_str() {
        "none" => return Ok(None),
        "anthropic" => (Provider::Anthropic, Some("https://api.anthropic.com")),
        "openai" => (Provider::OpenAi, None),
        "agent" => {
            let typed = table.required("agent")?;
            let name = AGENTS
                .into_iter()
                .find(|name| name.eq_ignore_ascii_case(typed));
            let name = name
                .ok_or_else(|| table.must_be("agent", &format!("one of {}", AGENTS.join(", "))))?;
            let model = table.text("model")?.map(str::to_owned);
            return Ok(Some(ModelSetting::Agent { name, model }));
        }
        _ => return Err(table.must_be("provider", "agent, anthropic, openai or none")),
    };
    let server = table.server(url, table.required("model")?)?;
    Ok(Some(ModelSetting::Server(provider, server)))
}

struct Table<'f> {
    file: &'f ConfigFile,
    name: &'static str,
    item: &'f Item,
    keys: &'f dyn TableLike,
}

impl<'f> Table<'f> {
    fn read<T>(
        file: &'f ConfigFile,
        name: &'static str,
        read: fn(&Self) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        let mut items = file.toml().into_iter().flat_map(|toml| toml.iter());
        let Some((_, item)) = items.find(|(typed, _)| is_key(typed, name)) else {
            return Ok(None);
        };
        let keys = item.as_table_like();
        let keys = keys.ok_or_else(|| file.problem(item, format!("`{name}` must be a table")))?;
        let table = Self {
            file,
            name,
            item,
            keys,
        };
        read(&table).map(Some)
    }

    fn get(&self, key: &str) -> Option<&'f Item> {
        let mut items = self.keys.iter();
        let (_, item) = items.find(|(typed, _)| is_key(typed, key))?;
        Some(item)
    }

    fn must_be(&self, key: &str, wanted: &str) -> Problem {
        let message = format!("`{key}` in [{}] must be {wanted}", self.name);
        self.file
            .problem(self.get(key).unwrap_or(self.item), message)
    }

    /// A misspelt `url` would otherwise send the text to the provider's default address.
    fn allow_only(&self, own: &[&str]) -> Result<(), Problem> {
        let known = [&["provider", "url", "model", "key_env", "timeout"], own].concat();
        let is_known = |typed| known.iter().any(|key| is_key(typed, key));
        match self.keys.iter().find(|(typed, _)| !is_known(typed)) {
            Some((typed, item)) => {
                let (name, known) = (self.name, known.join(", "));
                let message = format!("[{name}] has no `{typed}`; it takes {known}");
                Err(self.file.problem(item, message))
            }
            None => Ok(()),
        }
    }

    fn text(&self, key: &str) -> Result<Option<&'f str>, Problem> {
        let text = |item: &'f Item| {
            let text = item.as_str().map(str::trim).filter(|text| !text.is_empty());
            text.ok_or_else(|| self.must_be(key, "a text that is not empty"))
        };
        self.get(key).map(text).transpose()
    }

    fn flag(&self, key: &str) -> Result<bool, Problem> {
        let flag = self.get(key).map_or(Some(false), Item::as_bool);
        flag.ok_or_else(|| self.must_be(key, "true or false"))
    }

    fn required(&self, key: &str) -> Result<&'f str, Problem> {
        self.text(key)?.ok_or_else(|| self.must_be(key, "given"))
    }

    fn server(&self, default_url: Option<&str>, model: &str) -> Result<Server, Problem> {
        let url = self.text("url")?.or(default_url);
        let key_env = self.text("key_env")?;
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !key_env.is_none_or(is_name) {
            let wanted = "the name of an environment variable, not the key itself";
            return Err(self.must_be("key_env", wanted));
        }
        let timeout = self.get("timeout").map(|item| {
            let seconds = item.as_integer().filter(|n| (1..=3600).contains(n));
            seconds.ok_or_else(|| self.must_be("timeout", "a number of seconds from 1 to 3600"))
        });
        Ok(Server {
            url: url.ok_or_else(|| self.must_be("url", "given"))?.to_owned(),
            model: model.to_owned(),
            key_env: key_env.map(str::to_owned),
            timeout: (timeout.transpose()?).map(|n| Duration::from_secs(n.unsigned_abs())),
        })
    }
}
