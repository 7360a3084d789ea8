//! The `[agents.NAME]` tables of the user's `config.toml`. A repository's file is never asked.

use toml_edit::Item;

use super::file::{ConfigFile, is_key};
use crate::env::Env;
use crate::error::{Error, Result};

/// The flags with which the user wants `agent` started: its `args`, and without a terminal its
/// `unattended_args` too.
pub fn own_arguments(env: &Env, agent: &str, is_unattended: bool) -> Result<Vec<String>> {
    let path = env.config_file();
    let file = ConfigFile::read(&path, true);
    let invalid =
        |line, message: &str| Error::Invalid(format!("{}:{line}: {message}", path.display()));
    // Starting an agent without flags that were meant to restrict it would be worse than not starting it.
    if let Some(problem) = file.problems.first() {
        return Err(invalid(problem.line, &problem.message));
    }
    let wrong = |item| {
        invalid(
            file.problem(item, String::new()).line,
            &format!("[agents.{agent}] takes `args` and `unattended_args`, each a list of texts"),
        )
    };
    let table = file
        .toml()
        .and_then(|toml| child(child(toml.as_item(), "agents")?, agent));
    let Some(table) = table else {
        return Ok(Vec::new());
    };
    let mut arguments = Vec::new();
    for (key, item) in table.as_table_like().ok_or_else(|| wrong(table))?.iter() {
        let texts = item.as_array().and_then(|list| {
            list.iter()
                .map(|it| it.as_str())
                .collect::<Option<Vec<_>>>()
        });
        match texts {
            Some(_) if is_key(key, "unattended_args") && !is_unattended => {}
            Some(texts) if is_key(key, "args") || is_key(key, "unattended_args") => {
                arguments.extend(texts.into_iter().map(str::to_owned));
            }
            _ => return Err(wrong(item)),
        }
    }
    Ok(arguments)
}

fn child<'i>(table: &'i Item, key: &str) -> Option<&'i Item> {
    let mut items = table.as_table_like()?.iter();
    items
        .find(|(typed, _)| is_key(typed, key))
        .map(|(_, item)| item)
}
