//! What we put into Hermes's `config.yaml`.

use serde_json::{Map, Value, json};

use super::{Entry, Installed, Part, server};
use crate::SERVER_NAME;
use crate::install::format::yaml;
use crate::install::{Problem, Program};

const SERVER: [&str; 2] = ["mcp_servers", SERVER_NAME];
const ENABLED: [&str; 2] = ["plugins", "enabled"];

pub struct YamlServer {
    pub program: Program,
    /// The variables that the server needs, with their values.
    pub env: Map<String, Value>,
}

impl YamlServer {
    fn read(&self, server: &Value) -> Option<(Program, Vec<String>)> {
        let command = server["command"].as_str().map(str::to_owned);
        let args = serde_json::from_value(server["args"].clone()).ok();
        server::recognise(&self.program, command, args)
    }
}

impl Entry for YamlServer {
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
        let command = json!(self.program.as_str());
        let [servers, name] = SERVER;
        let mut text = match yaml::get(text, &SERVER)? {
            Value::Null => {
                let server = json!({"command": command, "args": ["mcp"]});
                yaml::set(text, &SERVER, Some(server))?
            }
            server => {
                let (_, args) = self.read(&server).ok_or(Problem::Clash)?;
                let args = json!(server::own_args(&args));
                let text = yaml::set(text, &[servers, name, "command"], Some(command))?;
                yaml::set(&text, &[servers, name, "args"], Some(args))?
            }
        };
        for (variable, value) in &self.env {
            text = yaml::set(
                &text,
                &[servers, name, "env", variable],
                Some(value.clone()),
            )?;
        }
        Ok(text)
    }

    fn remove(&self, text: &str, before: &str) -> Result<String, Problem> {
        match self.read(&yaml::get(text, &SERVER)?) {
            Some(_) => yaml::set_keeping(text, &SERVER, None, before),
            None => Ok(text.to_owned()),
        }
    }

    fn inspect(&self, text: &str, found: &mut Installed) -> Result<(), Problem> {
        let server = yaml::get(text, &SERVER)?;
        found.note_server(self.read(&server), &server);
        Ok(())
    }
}

/// Hermes loads only the plugins that are listed.
pub struct EnabledPlugin;

fn enabled(text: &str) -> Result<Vec<Value>, Problem> {
    match yaml::get(text, &ENABLED)? {
        Value::Null => Ok(Vec::new()),
        Value::Array(names) => Ok(names),
        _ => Err(Problem::Shape {
            key: format!("`{}`", ENABLED.join(".")),
            expected: "a list",
        }),
    }
}

impl Entry for EnabledPlugin {
    fn part(&self) -> Part {
        Part::Hooks
    }

    fn title(&self) -> String {
        format!("{SERVER_NAME} in {}", ENABLED.join("."))
    }

    fn detail(&self) -> String {
        "switches the plugin on".to_owned()
    }

    fn add(&self, text: &str) -> Result<String, Problem> {
        let mut names = enabled(text)?;
        if !names.contains(&json!(SERVER_NAME)) {
            names.push(json!(SERVER_NAME));
        }
        yaml::set(text, &ENABLED, Some(names.into()))
    }

    fn remove(&self, text: &str, before: &str) -> Result<String, Problem> {
        let mut names = enabled(text)?;
        if !names.contains(&json!(SERVER_NAME)) {
            return Ok(text.to_owned());
        }
        names.retain(|name| name != SERVER_NAME);
        yaml::set_keeping(
            text,
            &ENABLED,
            (!names.is_empty()).then(|| names.into()),
            before,
        )
    }

    /// Comes after the bridge's own entry, which tells whether there is anything to switch on.
    fn inspect(&self, text: &str, found: &mut Installed) -> Result<(), Problem> {
        let disabled = yaml::get(text, &["plugins", "disabled"])?;
        let is_listed = |names: &[Value]| names.contains(&json!(SERVER_NAME));
        let is_off =
            !is_listed(&enabled(text)?) || disabled.as_array().is_some_and(|it| is_listed(it));
        if found.is_bridged && is_off {
            found.obstacles.push(format!(
                "our plugin is switched off; run `hermes plugins enable {SERVER_NAME}`"
            ));
        }
        Ok(())
    }
}
