//! Our MCP server under `mcpServers`.

use jsonc_parser::cst::CstObject;
use serde_json::json;

use super::{Entry, Installed, Part, our_server};
use crate::SERVER_NAME;
use crate::install::format::json::{self, Document};
use crate::install::{Problem, Program};

const SERVERS: &str = "mcpServers";

pub struct JsonServer {
    pub program: Program,
    /// Whether to set Gemini CLI's `trust`, without which it asks before every call.
    pub trust: bool,
}

impl JsonServer {
    fn read(&self, server: &CstObject) -> Option<(Program, Vec<String>)> {
        our_server(
            &self.program,
            json::get_text(server, "command"),
            json::get_texts(server, "args"),
        )
    }
}

impl Entry for JsonServer {
    fn part(&self) -> Part {
        Part::Mcp
    }

    fn title(&self) -> String {
        format!("MCP server {SERVER_NAME}")
    }

    fn detail(&self) -> String {
        let trust = if self.trust {
            ", its tools allowed without a prompt"
        } else {
            ""
        };
        format!("`{} mcp`{trust}", self.program.as_str())
    }

    fn add(&self, text: &str) -> Result<String, Problem> {
        let document = Document::parse(text)?;
        let command = json!(self.program.as_str());
        match document.object(&[SERVERS, SERVER_NAME])? {
            // Arguments and options that the user has changed since stay as they are.
            Some(server) if self.read(&server).is_some() => {
                json::set(&server, "command", Some(&command));
            }
            Some(_) => return Err(Problem::Clash),
            None => {
                let mut server = json!({"command": command, "args": ["mcp"]});
                if self.trust {
                    server["trust"] = json!(true);
                }
                json::set(&document.section(SERVERS)?, SERVER_NAME, Some(&server));
            }
        }
        Ok(document.render())
    }

    fn remove(&self, text: &str) -> Result<String, Problem> {
        let document = Document::parse(text)?;
        let server = document.object(&[SERVERS, SERVER_NAME])?;
        if server.is_some_and(|server| self.read(&server).is_some()) {
            let servers = document.section(SERVERS)?;
            json::set(&servers, SERVER_NAME, None);
            json::prune(servers);
        }
        Ok(document.render())
    }

    fn inspect(&self, text: &str, found: &mut Installed) -> Result<(), Problem> {
        if let Some(server) = Document::parse(text)?.object(&[SERVERS, SERVER_NAME])? {
            found.server = self.read(&server);
            found.clash = found.server.is_none();
        }
        Ok(())
    }
}
