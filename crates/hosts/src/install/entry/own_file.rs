//! A file that is ours from the first line to the last: a bridge, or the skill.

use super::{Entry, Installed, InstalledHook, Part};
use crate::install::{Problem, Program};

/// What each of these files says of itself, followed by its format.
const MARK: &str = "Written by `crumbs setup` (format ";
const FORMAT: u32 = 1;
/// Followed by a JSON string, which JavaScript and Python read alike.
const PROGRAM: &str = "PROGRAM = ";
const SKILL: &str = include_str!("../../../plugin/skills/crumbtrail/SKILL.md");

pub struct OwnFile {
    part: Part,
    title: &'static str,
    detail: String,
    text: String,
    /// The value of `--agent`, if the file starts the hook.
    agent: Option<&'static str>,
}

impl OwnFile {
    /// A plugin that calls `program` on behalf of a host without command hooks.
    pub fn bridge(source: &str, agent: &'static str, program: &Program) -> Self {
        let named = |program: &str| format!("{PROGRAM}{}", serde_json::json!(program));
        Self {
            part: Part::Hooks,
            title: "plugin",
            detail: format!("calls `{} hook --agent {agent}`", program.as_str()),
            text: source.replacen(&named("crumbs"), &named(program.as_str()), 1),
            agent: Some(agent),
        }
    }

    pub fn manifest(text: &str) -> Self {
        Self {
            part: Part::Hooks,
            title: "manifest",
            detail: "names the plugin".to_owned(),
            text: text.to_owned(),
            agent: None,
        }
    }

    pub fn skill() -> Self {
        let mark = format!("<!-- {MARK}{FORMAT}), which replaces any change. -->");
        Self {
            part: Part::Mcp,
            title: "skill",
            detail: "when to checkpoint, detour and leave a note".to_owned(),
            text: format!("{SKILL}\n{mark}\n"),
            agent: None,
        }
    }
}

fn format_of(text: &str) -> Option<u32> {
    text.split_once(MARK)?.1.split_once(')')?.0.parse().ok()
}

fn program_in(text: &str) -> Option<String> {
    let value = text.split_once(PROGRAM)?.1.trim_start();
    let mut strings = serde_json::Deserializer::from_str(value).into_iter();
    strings.next()?.ok()
}

impl Entry for OwnFile {
    fn part(&self) -> Part {
        self.part
    }

    fn title(&self) -> String {
        self.title.to_owned()
    }

    fn detail(&self) -> String {
        self.detail.clone()
    }

    fn add(&self, text: &str) -> Result<String, Problem> {
        match format_of(text) {
            None if !text.is_empty() => Err(Problem::Taken),
            Some(format) if format > FORMAT => Err(Problem::Newer),
            // Git may have checked it out with other line ends.
            _ if text.lines().eq(self.text.lines()) => Ok(text.to_owned()),
            _ => Ok(self.text.clone()),
        }
    }

    fn remove(&self, text: &str, _: &str) -> Result<String, Problem> {
        Ok(format_of(text).map_or(text, |_| "").to_owned())
    }

    fn inspect(&self, text: &str, found: &mut Installed) -> Result<(), Problem> {
        if let (Some(agent), Some(_), Some(program)) =
            (self.agent, format_of(text), program_in(text))
        {
            found.is_bridged = true;
            found
                .hooks
                .push(InstalledHook::direct(Program(program), agent));
        }
        Ok(())
    }
}
