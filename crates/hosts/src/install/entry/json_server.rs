//! Our MCP server in a JSON file.

use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use super::{Entry, Installed, Part, server};
use crate::SERVER_NAME;
use crate::install::format::json::{self, Document};
use crate::install::{Problem, Program};

pub struct JsonServer {
    program: Program,
    style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `command` and `args`, under `mcpServers`.
    Plain,
    /// The same with Gemini CLI's `trust`, without which it asks before every call.
    Trusted,
    /// One list for both, under `mcp`.
    OpenCode,
}

impl JsonServer {
    pub fn new(program: &Program, style: Style) -> Self {
        let program = program.clone();
        Self { program, style }
    }

    /// The file, and the key of its servers.
    fn open<'a>(&self, text: &'a str) -> Result<(Document<'a>, &'static str), Problem> {
        Ok(match self.style {
            Style::OpenCode => (Document::parse_with(text, true)?, "mcp"),
            _ => (Document::parse(text)?, "mcpServers"),
        })
    }

    fn command(&self, args: &[String]) -> Value {
        let program = self.program.as_str();
        match self.style {
            Style::OpenCode => [program]
                .into_iter()
                .chain(args.iter().map(String::as_str))
                .collect(),
            _ => json!(program),
        }
    }

    fn read(&self, server: &CstObject) -> Option<(Program, Vec<String>)> {
        if self.style == Style::OpenCode {
            let mut words = json::get_texts(server, "command")?.into_iter();
            return server::recognise(&self.program, words.next(), Some(words.collect()));
        }
        server::recognise(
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
        server::title()
    }

    fn detail(&self) -> String {
        let trust = if self.style == Style::Trusted {
            ", its tools allowed without a prompt"
        } else {
            ""
        };
        server::detail(&self.program) + trust
    }

    fn add(&self, text: &str) -> Result<String, Problem> {
        let (document, servers) = self.open(text)?;
        if let Some(server) = document.object(&[servers, SERVER_NAME])? {
            // Arguments and options that the user has changed since stay as they are.
            let (_, args) = self.read(&server).ok_or(Problem::Clash)?;
            let own = server::own_args(&args);
            json::set(&server, "command", Some(&self.command(own)));
            if own != args && self.style != Style::OpenCode {
                json::set(&server, "args", Some(&json!(own)));
            }
        } else {
            let args = ["mcp".to_owned()];
            let command = self.command(&args);
            let server = match self.style {
                Style::Plain => json!({"command": command, "args": args}),
                Style::Trusted => json!({"command": command, "args": args, "trust": true}),
                Style::OpenCode => json!({"type": "local", "command": command}),
            };
            json::set(&document.section(servers)?, SERVER_NAME, Some(&server));
        }
        Ok(document.render())
    }

    fn remove(&self, text: &str, before: &str) -> Result<String, Problem> {
        let before = json::value_of(before);
        let (document, servers) = self.open(text)?;
        let server = document.object(&[servers, SERVER_NAME])?;
        if server.is_some_and(|server| self.read(&server).is_some()) {
            let servers = document.section(servers)?;
            json::set(&servers, SERVER_NAME, None);
            json::prune(servers, &before);
        }
        Ok(document.render())
    }

    fn inspect(&self, text: &str, found: &mut Installed) -> Result<(), Problem> {
        let (document, servers) = self.open(text)?;
        if let Some(server) = document.object(&[servers, SERVER_NAME])? {
            let switch = |key| json::get(&server, key);
            let entry = json!({"enabled": switch("enabled"), "disabled": switch("disabled")});
            found.note_server(self.read(&server), &entry);
        }
        Ok(())
    }
}
