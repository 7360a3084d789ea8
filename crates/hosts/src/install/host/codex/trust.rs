//! Whether the user has allowed Codex to run our hooks. We read that consent and never give it.
//!
//! Codex keeps it in the user's `config.toml` as a hash of each hook, under the key
//! `<file>:<event>:<group>:<hook>`.

use std::path::Path;

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};

use super::{CONFIG_FILE, HOOKS_FILE, INSTALLER, folder, folder_of, is_our_plugin};
use crate::install::format::toml;
use crate::install::machine::same_file;
use crate::install::plan::Drafts;
use crate::install::{Error, Installed, InstalledHook, Invocation, Site, disk};

/// Whether hooks at this site need the trust that this module is about.
pub fn applies_to(site: &Site) -> bool {
    site.installer.name == INSTALLER.name
}

/// A conversation in JSON lines whose last answer lists the hooks that Codex sees in a folder.
pub struct Inquiry {
    pub invocation: Invocation,
    pub messages: [Value; 3],
}

/// How to ask Codex itself, if it is on `PATH`.
pub fn inquiry(site: &Site, folder: &Path) -> Option<Inquiry> {
    let codex = site.machine.find_program(INSTALLER.name)?;
    let client = json!({"name": "crumbtrail", "version": env!("CARGO_PKG_VERSION")});
    Some(Inquiry {
        invocation: Invocation::new(codex.to_str()?, &["app-server"]),
        messages: [
            json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
            json!({"method": "initialized"}),
            json!({"id": 2, "method": "hooks/list", "params": {"cwds": [folder.to_str()?]}}),
        ],
    })
}

/// The events whose hook Codex will skip, by its answer to an [`Inquiry`]. `None` if that answer
/// is not a list of hooks.
pub fn skipped_by_answer<'a>(
    site: &Site,
    hooks: &'a [InstalledHook],
    answer: &Value,
) -> Option<Vec<&'a str>> {
    let listed = answer.pointer("/data/0/hooks")?.as_array()?;
    let allowed = listed
        .iter()
        .filter(|hook| is_allowed(hook))
        .filter_map(|hook| hook["key"].as_str());
    Some(skipped(site, hooks, &allowed.collect::<Vec<_>>()))
}

/// Whether Codex, by the same answer, will run all the hooks of our plugin.
pub fn runs_plugin(answer: &Value) -> Option<bool> {
    let listed = answer.pointer("/data/0/hooks")?.as_array()?.iter();
    let is_ours = |hook: &&Value| hook["pluginId"].as_str().is_some_and(is_our_plugin);
    let mut ours = listed.filter(is_ours).peekable();
    Some(ours.peek().is_some() && ours.all(is_allowed))
}

fn is_allowed(hook: &Value) -> bool {
    hook["enabled"] != false && hook["trustStatus"] == "trusted"
}

/// The events for whose hook no trust is on record. This cannot see that a hook has changed since
/// it was trusted: only Codex knows how it computes the hash.
pub fn skipped_by_record<'a>(
    site: &Site,
    hooks: &'a [InstalledHook],
) -> Result<Vec<&'a str>, Error> {
    let path = folder(site.machine).join(CONFIG_FILE);
    let text = disk::read(&path)?.unwrap_or_default();
    let config = toml::parse(&text).map_err(|problem| problem.at(&path))?;
    let allowed = records(&config)
        .filter(|(_, record)| record.get("enabled").and_then(Item::as_bool) != Some(false))
        .filter(|(_, record)| record.get("trusted_hash").is_some())
        .map(|(key, _)| key);
    Ok(skipped(site, hooks, &allowed.collect::<Vec<_>>()))
}

fn skipped<'a>(site: &Site, hooks: &'a [InstalledHook], allowed: &[&str]) -> Vec<&'a str> {
    let is_allowed = |hook: &InstalledHook| {
        allowed
            .iter()
            .any(|key| index_in_group(site, hook, key) == Some(hook.position.1))
    };
    hooks
        .iter()
        .filter(|hook| !is_allowed(hook))
        .map(|hook| hook.event.as_str())
        .collect()
}

/// A hook that the user put behind ours in our group moves up when ours goes. Its record moves
/// with it, or Codex would silently stop running it.
pub(super) fn follow_moved_hooks(
    site: &Site,
    installed: &Installed,
    drafts: &mut Drafts,
) -> Result<(), Error> {
    let path = folder(site.machine).join(CONFIG_FILE);
    for ours in installed
        .hooks
        .iter()
        .rev()
        .filter(|ours| ours.followers > 0)
    {
        let summary = format!("keep your trust in the other {} hooks", ours.event);
        drafts.open(&path)?.edit(summary, |text| {
            toml::edit(text, |config| {
                close_gap(site, ours, config);
                Ok(())
            })
        })?;
    }
    Ok(())
}

fn close_gap(site: &Site, ours: &InstalledHook, config: &mut DocumentMut) {
    let mut affected: Vec<_> = records(config)
        .filter_map(|(key, _)| Some((index_in_group(site, ours, key)?, key.to_owned())))
        .filter(|(index, _)| *index >= ours.position.1)
        .collect();
    affected.sort();
    for (index, key) in affected {
        if let Some(state) = config["hooks"]["state"].as_table_like_mut()
            && let Some(record) = state.remove(&key)
            && let Some((group, _)) = key.rsplit_once(':')
            && index > ours.position.1
        {
            state.insert(&format!("{group}:{}", index - 1), record);
        }
    }
}

fn records(config: &DocumentMut) -> impl Iterator<Item = (&str, &Item)> {
    let state = config
        .get("hooks")
        .and_then(|hooks| hooks.get("state")?.as_table_like());
    state.into_iter().flat_map(|state| state.iter())
}

/// Which hook `key` names in the group that holds `ours`, if it is about that group.
fn index_in_group(site: &Site, ours: &InstalledHook, key: &str) -> Option<usize> {
    let mut parts = key.rsplitn(4, ':');
    let (index, group, event, file) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
    let same_group = group.parse() == Ok(ours.position.0)
        && event.replace('_', "").eq_ignore_ascii_case(&ours.event)
        && same_file(Path::new(file), &folder_of(site).join(HOOKS_FILE));
    if same_group { index.parse().ok() } else { None }
}
