//! Hermes: a plugin in place of hooks, switched on in `config.yaml` beside the MCP server.

use std::path::PathBuf;

use super::{Installer, skill};
use crate::SERVER_NAME;
use crate::install::entry::{EnabledPlugin, OwnFile, PASSED_ON, Placed, YamlServer};
use crate::install::{Machine, Platform, Scope, Site};

pub const INSTALLER: Installer = Installer {
    has_project_scope: false,
    ..Installer::plain("hermes", folder, entries)
};

const BRIDGE: &str = include_str!("../../../bridges/hermes/__init__.py");
const MANIFEST: &str = include_str!("../../../bridges/hermes/plugin.yaml");

fn folder(machine: &Machine) -> PathBuf {
    let default = || match machine.platform {
        Platform::Unix => machine.home.join(".hermes"),
        Platform::Windows => (machine.folder_in("LOCALAPPDATA"))
            .unwrap_or_else(|| machine.home.join("AppData").join("Local"))
            .join("hermes"),
    };
    machine.folder_in("HERMES_HOME").unwrap_or_else(default)
}

fn entries(site: &Site) -> Vec<Placed> {
    if site.scope != Scope::User {
        return Vec::new();
    }
    let folder = folder(site.machine);
    let (plugin, config) = (
        folder.join("plugins").join(SERVER_NAME),
        folder.join("config.yaml"),
    );
    // Values, since Hermes would pass a reference to an unset variable on as it is written.
    let ours = PASSED_ON.iter().filter(|name| name.starts_with("CRUMBS_"));
    let env = ours.filter_map(|&name| {
        let value = site.machine.var(name)?.to_str()?;
        (!value.is_empty()).then(|| (name.to_owned(), value.into()))
    });
    let server = YamlServer {
        program: site.program.clone(),
        env: env.collect(),
    };
    let bridge = OwnFile::bridge(BRIDGE, INSTALLER.name, &site.program);
    vec![
        Placed::new(plugin.join("__init__.py"), bridge),
        Placed::new(plugin.join("plugin.yaml"), OwnFile::manifest(MANIFEST)),
        Placed::new(config.clone(), EnabledPlugin),
        Placed::new(config, server),
        skill(&folder),
    ]
}
