//! Our MCP server in Codex's `config.toml`.

use serde_json::json;
use toml_edit::{Array, DocumentMut, Item, Table, Value, value};

use super::{Entry, Installed, PASSED_ON, Part, server};
use crate::SERVER_NAME;
use crate::install::format::toml;
use crate::install::{Problem, Program};

const SERVERS: &str = "mcp_servers";

pub struct TomlServer {
    pub program: Program,
}

impl TomlServer {
    fn read(&self, server: &Item) -> Option<(Program, Vec<String>)> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let command = text(server.get("command")?.as_value()?);
        let args = server.get("args")?.as_array()?.iter().map(text).collect();
        server::recognise(&self.program, command, args)
    }

    fn create(&self, document: &mut DocumentMut) -> Result<(), Problem> {
        let mut server = Table::new();
        server["command"] = value(self.program.as_str());
        server["args"] = value(Array::from_iter(["mcp"]));
        // Names, unlike values, stay right when they change and suit a committed file.
        server["env_vars"] = value(Array::from_iter(PASSED_ON));

        // At the very end, so that a commented-out setting there stays in its own table.
        if !document.get(SERVERS).is_some_and(Item::is_value) {
            let gap = if document.to_string().is_empty() {
                ""
            } else {
                "\n"
            };
            let tail = document.trailing().as_str().unwrap_or_default();
            let open_line = if tail.is_empty() || tail.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            server
                .decor_mut()
                .set_prefix(format!("{tail}{open_line}{gap}"));
            server.set_position(Some(isize::MAX));
            document.set_trailing("");
        }

        let servers = document.entry(SERVERS).or_insert_with(|| {
            let mut servers = Table::new();
            servers.set_implicit(true);
            servers.into()
        });
        match servers {
            Item::Table(servers) => drop(servers.insert(SERVER_NAME, server.into())),
            Item::Value(Value::InlineTable(servers)) => {
                servers.insert(SERVER_NAME, server.into_inline_table().into());
            }
            _ => {
                return Err(Problem::Shape {
                    key: format!("`{SERVERS}`"),
                    expected: "a table",
                });
            }
        }
        Ok(())
    }
}

impl Entry for TomlServer {
    fn part(&self) -> Part {
        Part::Mcp
    }

    fn title(&self) -> String {
        server::title()
    }

    fn detail(&self) -> String {
        server::detail(&self.program)
    }

    fn add(&self, text: &str) -> Result<String, Problem> {
        toml::edit(text, |document| {
            let Some(server) = named(document) else {
                return self.create(document);
            };
            let (program, args) = self.read(server).ok_or(Problem::Clash)?;
            let server = &mut document[SERVERS][SERVER_NAME];
            if program != self.program
                && let Some(command) = server["command"].as_value_mut()
            {
                let comments = command.decor().clone();
                *command = self.program.as_str().into();
                *command.decor_mut() = comments;
            }
            let own = server::own_args(&args);
            if own != args {
                server["args"] = value(Array::from_iter(own));
            }
            server["env_vars"].or_insert(value(Array::from_iter(PASSED_ON)));
            Ok(())
        })
    }

    fn remove(&self, text: &str, _: &str) -> Result<String, Problem> {
        toml::edit(text, |document| {
            if named(document)
                .and_then(|server| self.read(server))
                .is_some()
                && let Some(servers) = document[SERVERS].as_table_like_mut()
            {
                servers.remove(SERVER_NAME);
            }
            Ok(())
        })
    }

    fn inspect(&self, text: &str, found: &mut Installed) -> Result<(), Problem> {
        if let Some(server) = named(&toml::parse(text)?) {
            let enabled = server.get("enabled").and_then(Item::as_bool);
            found.note_server(self.read(server), &json!({"enabled": enabled}));
        }
        Ok(())
    }
}

fn named(document: &DocumentMut) -> Option<&Item> {
    document.get(SERVERS)?.get(SERVER_NAME)
}
