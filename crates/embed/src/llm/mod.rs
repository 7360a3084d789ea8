//! Language models: free text to a work state, and memories to a paragraph.

mod anthropic;
mod openai;
mod prompts;
mod validate;

use std::sync::Arc;

use serde_json::{Value, json};

use crate::remote::{Endpoint, Masked, RemoteError, Secret};
use crate::state::WorkState;

/// Room for a long state, and for a reasoning model's thoughts before it.
const MAX_OUTPUT_TOKENS: u32 = 4096;

/// The protocol that an [`Endpoint`] speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// The Messages API. The address has no version, as in `https://api.anthropic.com`.
    Anthropic,
    /// Chat completions. The address has the version, as in `http://localhost:11434/v1`.
    OpenAi,
}

/// A client for one model. Each call blocks until it has an answer or has given up.
#[derive(Clone)]
pub struct LanguageModel(Backend);

/// Answers one text, or says why it could not.
type Complete = dyn Fn(&str) -> Result<String, String> + Send + Sync;

#[derive(Clone)]
enum Backend {
    Server(Server),
    Program {
        complete: Arc<Complete>,
        mask: fn(&str) -> String,
    },
}

#[derive(Clone)]
struct Server {
    provider: Provider,
    endpoint: Endpoint,
    model: String,
    key: Option<Secret>,
}

/// Why a language model gave nothing usable. The caller still has the user's text, and keeps it.
#[derive(Debug, thiserror::Error)]
pub enum LlmError {
    #[error("there is no text to give the model")]
    EmptyInput,
    #[error(
        "the text has {chars} characters, and the limit is {}",
        LanguageModel::MAX_INPUT_CHARS
    )]
    InputTooLong { chars: usize },
    #[error(
        "the server read only {tokens} tokens of the text; shorten it, or give the model a larger context, as with OLLAMA_CONTEXT_LENGTH"
    )]
    ContextFull { tokens: u32 },
    #[error("the model declined to answer")]
    Refused,
    #[error("the model's reply was cut off; try a shorter text")]
    CutOff,
    #[error("the model's reply cannot be used: {0}")]
    Invalid(String),
    #[error("{0}")]
    Program(String),
    #[error(transparent)]
    Remote(#[from] RemoteError),
}

/// One question, in terms that both protocols can express.
struct Request<'a> {
    system: &'a str,
    /// A worked question and its answer. Small models need one.
    example: (&'a str, &'a str),
    input: Masked,
    schema: Option<Value>,
}

impl Request<'_> {
    fn as_one_text(&self) -> String {
        let (system, (question, answer), input) = (self.system, self.example, json!(self.input));
        let form = self
            .schema
            .iter()
            .map(|schema| format!("Answer only with JSON of this schema: {schema}\n\n"));
        let (form, input) = (form.collect::<String>(), input.as_str().unwrap_or_default());
        format!(
            "{system}\n\n{form}An example input:\n{question}\n\nIts answer:\n{answer}\n\nThe input:\n{input}"
        )
    }

    fn messages(&self) -> Vec<Value> {
        let (question, answer) = self.example;
        vec![
            json!({ "role": "user", "content": question }),
            json!({ "role": "assistant", "content": answer }),
            json!({ "role": "user", "content": self.input }),
        ]
    }
}

impl LanguageModel {
    /// Longer input is refused rather than cut, as only the caller knows which part matters.
    pub const MAX_INPUT_CHARS: usize = 20_000;

    pub fn new(provider: Provider, endpoint: Endpoint, model: &str, key: Option<Secret>) -> Self {
        Self(Backend::Server(Server {
            provider,
            endpoint,
            model: model.to_owned(),
            key,
        }))
    }

    /// A model behind another program. All that `complete` is given has been through `mask`.
    pub fn through_program(complete: Arc<Complete>, mask: fn(&str) -> String) -> Self {
        Self(Backend::Program { complete, mask })
    }

    /// Extracts the state of the work from notes or a transcript. Its intent is never empty.
    pub fn capture(&self, text: &str) -> Result<WorkState, LlmError> {
        let reply = self.ask(&Request {
            system: prompts::CAPTURE,
            example: prompts::CAPTURE_EXAMPLE,
            input: self.input(text)?,
            schema: Some(prompts::work_state_schema()),
        })?;
        validate::work_state(&reply)
    }

    /// Writes a paragraph for someone who returns to their work, from `memories` alone.
    ///
    /// They come best first, and those that do not fit the input limit are left out. A first one
    /// that is too long is refused.
    pub fn welcome_back(&self, memories: &[WorkState]) -> Result<String, LlmError> {
        let reply = self.ask(&Request {
            system: prompts::WELCOME_BACK,
            example: prompts::WELCOME_BACK_EXAMPLE,
            input: self.input(&prompts::memories(memories, Self::MAX_INPUT_CHARS))?,
            schema: None,
        })?;
        validate::paragraph(&reply)
    }

    fn input(&self, text: &str) -> Result<Masked, LlmError> {
        match text.trim().chars().count() {
            0 => Err(LlmError::EmptyInput),
            chars if chars > Self::MAX_INPUT_CHARS => Err(LlmError::InputTooLong { chars }),
            _ => Ok(match &self.0 {
                Backend::Server(server) => server.endpoint.mask(text.trim()),
                Backend::Program { mask, .. } => Masked::by(*mask, text.trim()),
            }),
        }
    }

    fn ask(&self, request: &Request) -> Result<String, LlmError> {
        match &self.0 {
            Backend::Server(server) if server.provider == Provider::Anthropic => {
                anthropic::ask(server, request)
            }
            Backend::Server(server) => openai::ask(server, request),
            Backend::Program { complete, .. } => {
                complete(&request.as_one_text()).map_err(LlmError::Program)
            }
        }
    }
}
