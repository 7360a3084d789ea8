//! OpenCode and Hermes, which call us through a plugin of ours: the files in `bridges/`.
//!
//! A bridge speaks Claude Code's protocol, but passes tools on as its host reports them, so that
//! it needs no update when what we make of them changes. Neither host has a transcript for us,
//! so a bridge has two events more: `Message`, with a `role` and a `text`, and `Rewind`.

mod hermes;
mod opencode;

use crumbtrail_model::conversation::{Item, Kind, Message};
use crumbtrail_model::observed::Failure;
use serde_json::Value;

pub(super) use self::hermes::HERMES;
pub(super) use self::opencode::OPENCODE;
use crate::payload::{Fields, PayloadError};
use crate::transcript::Reader;
use crate::{Facts, Hook, HookEvent, Host, Start, Tool, protocol, request};

pub(super) struct Bridged {
    facts: Facts,
    /// Reads a call from its name, its arguments and its result, which is null before it has run.
    tool: fn(&str, &Value, &Value) -> Option<Tool>,
    /// Reads, from the same three, what a call adds to the conversation.
    tool_talk: fn(&str, &Value, &Value) -> Option<Item>,
}

const fn facts(
    name: &'static str,
    title: &'static str,
    session_variable: &'static str,
    one_shot_arguments: &'static [&'static str],
    start: Start,
) -> Facts {
    Facts {
        session_variable: Some(session_variable),
        pid_variable: Some("CRUMBS_HOST_PID"),
        one_shot_arguments,
        ..Facts::new(name, title, session_variable, start)
    }
}

impl Bridged {
    fn talk(&self, payload: &Value) -> Option<Item> {
        let message = |kind, text| {
            Item::Message(Message {
                id: payload.string("message_id"),
                parent: payload.string("history_id"),
                ..Message::new(kind, text)
            })
        };
        match payload.text("hook_event_name")? {
            // The prompt is kept anyway. This adds what a rewind finds it by.
            "UserPromptSubmit" => {
                payload.text("message_id").or(payload.text("history_id"))?;
                Some(message(
                    Kind::Request,
                    request::own_words(payload.text("prompt")?),
                ))
            }
            "Message" => {
                let kind = match payload.text("role")? {
                    "user" => Kind::Request,
                    "assistant" => Kind::Answer,
                    "summary" => Kind::Summary,
                    "subagent" => Kind::Report,
                    _ => return None,
                };
                Some(message(kind, payload.string("text")?))
            }
            "Rewind" => Some(Item::RewoundTo {
                id: payload.string("message_id")?,
            }),
            _ => (self.tool_talk)(
                payload.text("tool_name")?,
                &payload["tool_input"],
                &payload["tool_response"],
            ),
        }
    }
}

impl Host for Bridged {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn parse(&self, payload: &Value) -> Result<Option<Hook>, PayloadError> {
        let tool = || {
            let (input, result) = (&payload["tool_input"], &payload["tool_response"]);
            Ok((self.tool)(payload.required("tool_name")?, input, result))
        };
        let event = match payload.required("hook_event_name")? {
            "PreToolUse" => Some(HookEvent::BeforeTool(tool()?.unwrap_or(Tool::Other))),
            "PostToolUse" => Some(HookEvent::AfterTool(tool()?)),
            "Message" | "Rewind" => Some(HookEvent::Talk),
            "StopFailure" => Some(HookEvent::Failed(match payload.code("status") {
                Some(402 | 429) => Failure::UsageLimit,
                _ => Failure::ApiError,
            })),
            _ => protocol::lifecycle_event(payload)?,
        };
        let mut runtime = protocol::runtime_of(self.name());
        runtime.provider = payload.string("provider");
        let Some(event) = event else { return Ok(None) };
        Ok(Some(Hook {
            talk: Vec::from_iter(self.talk(payload)),
            ..protocol::hook(payload, event, runtime)?
        }))
    }

    fn delivers_context(&self, event: &HookEvent) -> bool {
        protocol::delivers_context(event) && !matches!(event, HookEvent::BeforeTool(_))
    }

    /// Both keep their sessions in a database, and the bridge reports what would be read there.
    fn reader(&self) -> Option<Box<dyn Reader>> {
        None
    }
}
