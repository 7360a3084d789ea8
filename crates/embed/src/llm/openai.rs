//! OpenAI's chat completions, which Ollama and llama.cpp also serve.

use serde::Deserialize;
use serde_json::json;

use super::{LlmError, MAX_OUTPUT_TOKENS, Request, Server};
use crate::remote::{RemoteError, Secret};

#[derive(Deserialize)]
struct Reply {
    choices: (Choice,),
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    #[serde(default)]
    prompt_tokens: u32,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
    refusal: Option<String>,
}

pub(super) fn ask(llm: &Server, request: &Request) -> Result<String, LlmError> {
    // The limit has two names. Ollama silently ignores the new one, while OpenAI's reasoning
    // models reject the old one and say so. Only this order always gets the limit applied.
    let reply = match post(llm, request, "max_tokens") {
        Err(RemoteError::Status {
            status: 400,
            message,
            ..
        }) if message.contains("max_completion_tokens") => {
            post(llm, request, "max_completion_tokens")
        }
        reply => reply,
    };
    let Reply {
        choices: (choice,),
        usage,
    } = reply?;
    // Ollama cuts a prompt to its context without an error, and then counts just that many tokens.
    let tokens = usage.map_or(0, |usage| usage.prompt_tokens);
    if [2048, 4096].contains(&tokens) {
        return Err(LlmError::ContextFull { tokens });
    }
    let refused = choice.message.refusal.is_some_and(|why| !why.is_empty());
    match choice.finish_reason.as_deref() {
        _ if refused => Err(LlmError::Refused),
        Some("content_filter") => Err(LlmError::Refused),
        Some("length") => Err(LlmError::CutOff),
        _ => Ok(choice.message.content.unwrap_or_default()),
    }
}

fn post(llm: &Server, request: &Request, limit: &str) -> Result<Reply, RemoteError> {
    let mut messages = request.messages();
    messages.insert(0, json!({ "role": "system", "content": request.system }));
    let mut body = json!({ "model": llm.model, "messages": messages, limit: MAX_OUTPUT_TOKENS });
    if let Some(schema) = &request.schema {
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": { "name": "work_state", "strict": true, "schema": schema },
        });
    }
    let headers = llm.key.iter().map(Secret::bearer).collect();
    llm.endpoint
        .post("/chat/completions", &headers, &body.to_string())
}
