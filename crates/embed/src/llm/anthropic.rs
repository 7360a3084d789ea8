//! Anthropic's Messages API.

use serde::Deserialize;
use serde_json::json;

use super::{LlmError, MAX_OUTPUT_TOKENS, Request, Server};

#[derive(Deserialize)]
struct Reply {
    content: Vec<Block>,
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    /// Thinking, for one.
    #[serde(other)]
    Other,
}

pub(super) fn ask(llm: &Server, request: &Request) -> Result<String, LlmError> {
    let mut headers = vec![("anthropic-version", "2023-06-01".to_owned())];
    headers.extend(
        llm.key
            .iter()
            .map(|key| ("x-api-key", key.expose().to_owned())),
    );
    let mut body = json!({
        "model": llm.model,
        "max_tokens": MAX_OUTPUT_TOKENS,
        "system": request.system,
        "messages": request.messages(),
    });
    if let Some(schema) = &request.schema {
        body["output_config"] = json!({ "format": { "type": "json_schema", "schema": schema } });
    }

    let reply: Reply = llm
        .endpoint
        .post("/v1/messages", &headers, &body.to_string())?;
    // Both come with status 200, and in both the text need not follow the schema.
    match reply.stop_reason.as_deref() {
        Some("refusal") => return Err(LlmError::Refused),
        Some("max_tokens" | "model_context_window_exceeded") => return Err(LlmError::CutOff),
        _ => {}
    }
    let texts = reply.content.into_iter().filter_map(|block| match block {
        Block::Text { text } => Some(text),
        Block::Other => None,
    });
    Ok(texts.collect())
}
